// SEQUENCE + PUTFH + READ_PLUS, and + WRITE, each of 4 KiB, with AUTH_SYS.

#include <cstdint>
#include <cstring>

#include "benchmarks/codec/exchange_ours.h"
#include "benchmarks/codec/exchange_tirpc.h"
#include "benchmarks/codec/io_floor.h"

namespace nfsxdr::bench {
namespace {

struct OurReadPlus {
  NFSXDR_INLINE static void Add(const Scene& scene, CompoundClient& client) {
    client.Add(
        ReadPlus4Args{scene.stateid, scene.offset, static_cast<uint32_t>(scene.payload.size())});
  }
  NFSXDR_INLINE static uint64_t Answer(const Scene& scene, const NfsArgop4& op,
                                       CompoundServer& server) {
    const ReadPlus4Args* args = op.if_read_plus();
    if (args == nullptr) return 0;
    SegmentWriter writer(server.BeginResult(), *args, scene.file_size);
    writer.AppendData(scene.payload);
    server.EndResult(writer.Finish());
    return Sum(args->stateid);
  }
  NFSXDR_INLINE static uint64_t Read(const Scene& scene, Decoder& decoder, CompoundReply& reply) {
    if (!reply.Enter(OpHandle<ReadPlus4Args>{2}).ok()) return 0;
    uint64_t sum = 0;
    const ReadOutcome outcome =
        WalkReadPlus(decoder, {scene.offset, scene.payload.size()}, [&](const Segment& segment) {
          sum += segment.offset + (segment.is_hole ? segment.length : Glance(segment.data));
        });
    return outcome.ok() ? sum + (outcome.eof ? 1 : 0) : 0;
  }
};

struct OurWrite {
  NFSXDR_INLINE static void Add(const Scene& scene, CompoundClient& client) {
    client.Add(Write4Args{scene.stateid, scene.offset, StableHow4::kUnstable, scene.payload});
  }
  NFSXDR_INLINE static uint64_t Answer(const Scene& scene, const NfsArgop4& op,
                                       CompoundServer& server) {
    const Write4Args* args = op.if_write();
    if (args == nullptr) return 0;
    Write4Resok result = {.count = static_cast<uint32_t>(args->data.size()),
                          .committed = args->stable};
    std::memcpy(result.writeverf.data(), scene.stateid.other.data(), 8);
    server.Reply(Write4Res::Ok(result));
    return Sum(args->stateid) + args->offset + Glance(args->data);
  }
  NFSXDR_INLINE static uint64_t Read(const Scene& /*scene*/, Decoder& /*decoder*/,
                                     CompoundReply& reply) {
    const auto write = reply.Get(OpHandle<Write4Args>{2});
    return write.ok() ? write->count + static_cast<uint32_t>(write->committed) +
                            Ends(write->writeverf.data(), 8)
                      : 0;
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
