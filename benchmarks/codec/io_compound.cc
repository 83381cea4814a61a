// SEQUENCE + PUTFH + READ_PLUS, and + WRITE, each of 4 KiB, with AUTH_SYS.

#include <cstdint>
#include <cstring>

#include "benchmarks/codec/exchange_ours.h"
#include "benchmarks/codec/exchange_tirpc.h"
#include "benchmarks/codec/io_floor.h"

namespace nfsxdr::bench {
namespace {

struct OurReadPlus {
  static Message Call(const Scene& scene, Workspace& space) {
    const auto count = static_cast<uint32_t>(scene.payload.size());
    return CallWith(scene, space, ReadPlus4Args{scene.stateid, scene.offset, count});
  }

  struct Handler : BaseHandler {
    using BaseHandler::On;
    Step On(const ReadPlus4Args& args, Answer<ReadPlus4Res>& answer) {
      sum += Sum(args.stateid);
      return answer.From(args, scene.file_size, scene.payload);
    }
  };

  template <class Input>
  static uint64_t Read(const Scene& scene, Input reply) {
    uint64_t sum = 0;
    ReadPlusWalk read(
        {scene.offset, scene.payload.size()}, scene.file_size, [&](const Segment& segment) {
          sum += segment.offset + (segment.is_hole ? segment.length : Glance(segment.data));
        });
    const uint64_t start = ReadWith(scene, reply, read);
    return start != 0 ? start + sum + (read.eof() ? 1 : 0) : 0;
  }
};

struct OurWrite {
  static Message Call(const Scene& scene, Workspace& space) {
    return CallWith(scene, space,
                    Write4Args{scene.stateid, scene.offset, StableHow4::kUnstable, scene.payload});
  }

  struct Handler : BaseHandler {
    using BaseHandler::On;
    Write4Res On(const Write4Args& args) {
      sum += Sum(args.stateid) + args.offset + Glance(args.data);
      Write4Resok result = {.count = static_cast<uint32_t>(args.data.size()),
                            .committed = args.stable};
      std::memcpy(result.writeverf.data(), scene.stateid.other.data(), 8);
      return Write4Res::Ok(result);
    }
  };

  template <class Input>
  static uint64_t Read(const Scene& scene, Input reply) {
    Write4Res result;
    const uint64_t start = ReadWith(scene, reply, result);
    if (start == 0) return 0;
    const Write4Resok& write = *result.if_resok4();
    return start + write.count + static_cast<uint32_t>(write.committed) +
           Ends(write.writeverf.data(), 8);
  }
};

struct TirpcReadPlus {
  static constexpr u_int kCount = 1;
  using Storage = read_plus_content;

  static void Add(const Scene& scene, nfs_argop4* op, Storage& /*storage*/) {
    op->argop = OP_READ_PLUS;
    op->nfs_argop4_u.opread_plus = {TirpcStateid(scene.stateid), scene.offset,
                                    static_cast<u_int>(scene.payload.size())};
  }
  static uint64_t Answer(const Scene& scene, const nfs_argop4* op, nfs_resop4* result,
                         Storage& content) {
    const READ_PLUS4args& args = op->nfs_argop4_u.opread_plus;
    content = {NFS4_CONTENT_DATA,
               {{args.rpa_offset, {args.rpa_count, Chars(scene.payload.data())}}}};
    result->resop = OP_READ_PLUS;
    result->nfs_resop4_u.opread_plus = {
        NFS4_OK,
        {{args.rpa_offset + args.rpa_count >= scene.file_size ? TRUE : FALSE, {1, &content}}}};
    return Sum(args.rpa_stateid);
  }
  static uint64_t Read(const nfs_resop4* result) {
    const read_plus_res4& read = result->nfs_resop4_u.opread_plus.READ_PLUS4res_u.rp_resok4;
    const data4& data = read.rpr_contents.rpr_contents_val->read_plus_content_u.rpc_data;
    return data.d_offset + Glance(data.d_data.d_data_val, data.d_data.d_data_len) +
           static_cast<uint32_t>(read.rpr_eof);
  }
};

struct TirpcWrite {
  static constexpr u_int kCount = 1;
  struct Storage {};

  static void Add(const Scene& scene, nfs_argop4* op, Storage& /*storage*/) {
    op->argop = OP_WRITE;
    op->nfs_argop4_u.opwrite = {
        TirpcStateid(scene.stateid),
        scene.offset,
        UNSTABLE4,
        {static_cast<u_int>(scene.payload.size()), Chars(scene.payload.data())}};
  }
  static uint64_t Answer(const Scene& scene, const nfs_argop4* op, nfs_resop4* result,
                         Storage& /*storage*/) {
    const WRITE4args& args = op->nfs_argop4_u.opwrite;
    result->resop = OP_WRITE;
    WRITE4res& answer = result->nfs_resop4_u.opwrite;
    answer = {NFS4_OK, {{args.data.data_len, args.stable, {}}}};
    std::memcpy(answer.WRITE4res_u.resok4.writeverf, scene.stateid.other.data(), 8);
    return Sum(args.stateid) + args.offset + Glance(args.data.data_val, args.data.data_len);
  }
  static uint64_t Read(const nfs_resop4* result) {
    const WRITE4resok& write = result->nfs_resop4_u.opwrite.WRITE4res_u.resok4;
    return write.count + write.committed + Ends(write.writeverf, 8);
  }
};

}  // namespace

void AddIoCompoundRows() {
  AddExchangeRows(Ours<OurReadPlus>::Against("SEQUENCE + PUTFH + READ_PLUS",
                                             Tirpc<TirpcReadPlus>::kLegs, kReadPlusFloor));
  AddExchangeRows(
      Ours<OurWrite>::Against("SEQUENCE + PUTFH + WRITE", Tirpc<TirpcWrite>::kLegs, kWriteFloor));
}

}  // namespace nfsxdr::bench
