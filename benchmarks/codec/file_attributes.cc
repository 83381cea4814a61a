#include "benchmarks/codec/file_attributes.h"

namespace nfsxdr::bench {
namespace {

struct Values {
  bool Code(XDR* stream) {
    return xdr_nfs_ftype4(stream, &type) != 0 && xdr_changeid4(stream, &change) != 0 &&
           xdr_uint64_t(stream, &size) != 0 && xdr_uint64_t(stream, &id) != 0 &&
           xdr_mode4(stream, &mode) != 0 && xdr_uint32_t(stream, &links) != 0 &&
           xdr_utf8string(stream, &owner) != 0 && xdr_utf8string(stream, &group) != 0 &&
           xdr_uint64_t(stream, &used) != 0 && xdr_nfstime4(stream, &times[0]) != 0 &&
           xdr_nfstime4(stream, &times[1]) != 0 && xdr_nfstime4(stream, &times[2]) != 0;
  }

  nfs_ftype4 type;
  uint64_t change;
  uint64_t size;
  uint64_t id;
  uint32_t mode;
  uint32_t links;
  utf8string owner;
  utf8string group;
  uint64_t used;
  nfstime4 times[3];
};

}  // namespace

const fattr4& TirpcFattr::Encode(const FileInfo& file) {
  const nfstime4 time = {file.seconds, file.nanoseconds};
  Values given = {static_cast<nfs_ftype4>(file.type),
                  file.change,
                  file.size,
                  file.id,
                  file.mode,
                  file.links,
                  Borrow<utf8string>(file.owner),
                  Borrow<utf8string>(file.group),
                  file.size,
                  {time, time, time}};
  TirpcStream stream(values, XDR_ENCODE);
  given.Code(stream.get());
  mask[0] = kListed.word(0);
  mask[1] = kListed.word(1);
  return fattr = {{2, mask}, {static_cast<u_int>(stream.done().size()), Chars(values)}};
}

uint64_t Sum(const fattr4& fattr) {
  Values got{};
  TirpcStream stream(
      std::as_bytes(std::span(fattr.attr_vals.attrlist4_val, fattr.attr_vals.attrlist4_len)),
      XDR_DECODE);
  if (fattr.attrmask.bitmap4_len != 2 || fattr.attrmask.bitmap4_val[0] != kListed.word(0) ||
      fattr.attrmask.bitmap4_val[1] != kListed.word(1) || !got.Code(stream.get())) {
    return 0;
  }
  const uint64_t sum = got.type + got.change + got.size + got.id + got.mode + got.links +
                       Glance(got.owner.utf8string_val, got.owner.utf8string_len) +
                       Glance(got.group.utf8string_val, got.group.utf8string_len) + got.used +
                       SumOfTime(got.times[0]) + SumOfTime(got.times[1]) + SumOfTime(got.times[2]);
  TirpcFree(xdr_utf8string, got.owner);
  TirpcFree(xdr_utf8string, got.group);
  return sum;
}

}  // namespace nfsxdr::bench
