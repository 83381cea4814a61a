// pNFS files layouts for reading (RFC 5661 §13). The data servers are other instances on the same
// directory, so the striping is sparse and one filehandle serves them all. Such a layout is never
// out of date, and so the server neither recalls nor records it.
#include <algorithm>
#include <cstring>
#include <numeric>
#include <vector>

#include "examples/server/operations.h"
#include "nfsxdr/pnfs/device_info.h"
#include "nfsxdr/pnfs/layout_builder.h"

namespace nfsxdr::server {
namespace {

// The one device: each data server in turn.
class Stripes {
 public:
  explicit Stripes(const Options& options) : indices_(options.data_servers.size()) {
    std::iota(indices_.begin(), indices_.end(), 0);
    for (const std::string& address : options.data_servers) addresses_.push_back({"tcp", address});
    for (const Netaddr4& address : addresses_) paths_.emplace_back(std::span(&address, 1));
  }

  Nfsv41FileLayoutDsAddr4 device() const { return {indices_, paths_}; }

 private:
  std::vector<uint32_t> indices_;
  std::vector<Netaddr4> addresses_;
  std::vector<MultipathList4> paths_;
};

// It differs from run to run, as the data servers may.
Deviceid4 DeviceIdOf(const Service& service) {
  Deviceid4 id = {};
  const uint64_t run = StableHash(service.identity);
  std::memcpy(id.data(), &run, sizeof run);
  return id;
}

Stateid4 FirstLayoutStateid(const Request& request) {
  Stateid4 stateid = {.seqid = 1};
  const uint64_t file = request.node().id.inode;
  std::memcpy(stateid.other.data(), DeviceIdOf(request.service).data(), 4);
  std::memcpy(stateid.other.data() + 4, &file, sizeof file);
  return stateid;
}

Nfsstat4 CheckType(const Request& request, Layouttype4 type) {
  if (request.service.options.data_servers.empty()) return Nfsstat4::kNotsupp;
  return type == Layouttype4::kFiles ? Nfsstat4::kOk : Nfsstat4::kUnknownLayouttype;
}

}  // namespace

Nfsstat4 Layoutget(Request& request, const Layoutget4Args& args) {
  RETURN_IF_FAILED(CheckType(request, args.layout_type));
  RETURN_IF_FAILED(CheckLayoutGet(args));
  if (request.node().type != S_IFREG) return Nfsstat4::kWrongType;
  // The client then writes through this server.
  if (args.iomode != Layoutiomode4::kRead) return Nfsstat4::kLayoutunavailable;
  Stateid4 stateid = FirstLayoutStateid(request);
  if (args.stateid.other == stateid.other) {
    stateid.seqid = std::max(args.stateid.seqid + 1, 1U);
  } else {
    RETURN_IF_FAILED(CheckStateid(request, args.stateid, /*to_write=*/false));
  }

  const Options& options = request.service.options;
  const NfsFh4 handles[] = {request.service.tree.HandleOf(request.node().id)};
  LayoutBuilder builder(request.out, args, {.stateid = stateid, .return_on_close = true});
  builder.Add(
      {0, UINT64_MAX},
      Nfsv41FileLayout4{
          .deviceid = DeviceIdOf(request.service), .util = options.stripe_unit, .fh_list = handles},
      Stripes(options).device());
  RETURN_IF_FAILED(builder.Finish());
  ++request.counters.layouts;
  return Nfsstat4::kOk;
}

Nfsstat4 Layoutreturn(Request& request, const Layoutreturn4Args& args) {
  RETURN_IF_FAILED(CheckType(request, args.layout_type));
  return Succeed(request, LayoutreturnStateid(false));
}

void Getdeviceinfo(Request& request, const Getdeviceinfo4Args& args) {
  const Nfsstat4 status = CheckType(request, args.layout_type);
  if (status != Nfsstat4::kOk) return request.compound.Fail(status);
  if (args.device_id != DeviceIdOf(request.service)) return request.compound.Fail(Nfsstat4::kNoent);
  ReplyDeviceInfo(request.compound, args, Stripes(request.service.options).device());
}

}  // namespace nfsxdr::server
