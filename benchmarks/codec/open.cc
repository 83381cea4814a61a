// SEQUENCE + PUTFH + OPEN + GETATTR, with AUTH_SYS.

#include <cstdint>

#include "benchmarks/codec/exchange_ours.h"
#include "benchmarks/codec/exchange_tirpc.h"
#include "benchmarks/codec/file_attributes.h"

namespace nfsxdr::bench {
namespace {

// Not constants, for the reason that Scene gives.
std::string_view owner_name = "open id:0123456789abcdef";
std::string_view file_name = "quarterly-report.pdf";
FileInfo opened = {.id = 77, .change = 5, .size = 123456};

struct OurOpen {
  static Message Call(const Scene& scene, Workspace& space) {
    return CallWith(scene, space,
                    Open4Args{.share_access = 1,
                              .owner = {scene.offset, owner_name},
                              .claim = OpenClaim4::Null(file_name)},
                    Getattr4Args{kListed});
  }

  struct Handler : BaseHandler {
    using BaseHandler::On;
    Open4Res On(const Open4Args& open) {
      const Bytes* name = open.claim.if_file();
      if (name == nullptr) return Open4Res(Nfsstat4::kNotsupp);
      sum += open.seqid + open.share_access + open.share_deny + open.owner.clientid +
             Glance(open.owner.owner) + static_cast<uint32_t>(open.openhow.opentype()) +
             Glance(*name);
      return Open4Res::Ok(
          {.stateid = scene.stateid, .cinfo = {true, opened.change, opened.change}, .rflags = 4});
    }
    Step On(const Getattr4Args& args, Answer<Getattr4Res>& answer) {
      sum += args.attr_request.word(0) + uint64_t{args.attr_request.word(1)};
      Attributes attributes;
      Describe(opened, attributes);
      return answer.From(args, attributes);
    }
  };

  template <class Input>
  static uint64_t Read(const Scene& scene, Input reply) {
    Open4Res result;
    Getattr4Res getattr;
    const uint64_t start = ReadWith(scene, reply, result, getattr);
    if (start == 0) return 0;
    const Open4Resok& open = *result.if_resok4();
    return start + Sum(open.stateid) + (open.cinfo.atomic ? 1 : 0) + open.cinfo.before +
           open.cinfo.after + open.rflags + open.attrset.width() +
           static_cast<uint32_t>(open.delegation.delegation_type()) +
           Sum(getattr.if_resok4()->obj_attributes);
  }
};

struct TirpcOpen {
  static constexpr u_int kCount = 2;
  using Storage = TirpcFattr;

  static void Add(const Scene& scene, nfs_argop4* ops, Storage& storage) {
    ops[0].argop = OP_OPEN;
    ops[0].nfs_argop4_u.opopen = {0,
                                  1,
                                  0,
                                  {scene.offset, Borrow<decltype(state_owner4::owner)>(owner_name)},
                                  {OPEN4_NOCREATE, {}},
                                  {CLAIM_NULL, {Borrow<utf8string>(file_name)}}};
    storage.mask[0] = kListed.word(0);
    storage.mask[1] = kListed.word(1);
    ops[1].argop = OP_GETATTR;
    ops[1].nfs_argop4_u.opgetattr = {{2, storage.mask}};
  }
  static uint64_t Answer(const Scene& scene, const nfs_argop4* ops, nfs_resop4* results,
                         Storage& storage) {
    results[0].resop = OP_OPEN;
    results[0].nfs_resop4_u.opopen = {
        NFS4_OK, {{TirpcStateid(scene.stateid), {TRUE, opened.change, opened.change}, 4, {}, {}}}};
    results[1].resop = OP_GETATTR;
    results[1].nfs_resop4_u.opgetattr = {NFS4_OK, {{storage.Encode(opened)}}};
    const OPEN4args& open = ops[0].nfs_argop4_u.opopen;
    const uint32_t* requested = ops[1].nfs_argop4_u.opgetattr.attr_request.bitmap4_val;
    const component4& name = open.claim.open_claim4_u.file;
    return open.seqid + open.share_access + open.share_deny + open.owner.clientid +
           Glance(open.owner.owner.owner_val, open.owner.owner.owner_len) + open.openhow.opentype +
           Glance(name.utf8string_val, name.utf8string_len) + requested[0] + requested[1];
  }
  static uint64_t Read(const nfs_resop4* results) {
    const OPEN4resok& open = results[0].nfs_resop4_u.opopen.OPEN4res_u.resok4;
    return Sum(open.stateid) + static_cast<uint32_t>(open.cinfo.atomic) + open.cinfo.before +
           open.cinfo.after + open.rflags + open.attrset.bitmap4_len +
           open.delegation.delegation_type +
           Sum(results[1].nfs_resop4_u.opgetattr.GETATTR4res_u.resok4.obj_attributes);
  }
};

}  // namespace

void AddOpenRows() {
  AddExchangeRows(
      Ours<OurOpen>::Against("SEQUENCE + PUTFH + OPEN + GETATTR", Tirpc<TirpcOpen>::kLegs));
}

}  // namespace nfsxdr::bench
