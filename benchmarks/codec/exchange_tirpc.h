// rpcgen's side of an exchange: the RPC header, SEQUENCE and PUTFH, around `Ops`, which does the
// rest.
#ifndef BENCHMARKS_CODEC_EXCHANGE_TIRPC_H_
#define BENCHMARKS_CODEC_EXCHANGE_TIRPC_H_

#include <cstdint>
#include <cstring>

#include "benchmarks/codec/exchange.h"
#include "benchmarks/codec/tirpc.h"

namespace nfsxdr::bench {

inline stateid4 TirpcStateid(const Stateid4& ours) {
  stateid4 theirs = {.seqid = ours.seqid, .other = {}};
  std::memcpy(theirs.other, ours.other.data(), sizeof theirs.other);
  return theirs;
}
inline uint64_t Sum(const stateid4& stateid) {
  return stateid.seqid + Ends(stateid.other, sizeof stateid.other);
}

template <class Ops>
struct Tirpc {
  static constexpr u_int kCount = 2 + Ops::kCount;

  static Message Call(const Scene& scene, Workspace& space) {
    rpc_msg header;
    header.rm_xid = scene.xid;
    header.rm_direction = CALL;
    header.rm_call = {2,
                      100003,
                      4,
                      1,
                      {AUTH_SYS, Chars(scene.credential_storage.data()),
                       static_cast<u_int>(scene.credential_size)},
                      {}};
    nfs_argop4 ops[kCount];
    ops[0].argop = OP_SEQUENCE;
    SEQUENCE4args& sequence = ops[0].nfs_argop4_u.opsequence;
    sequence = {
        {}, scene.sequence.sequenceid, scene.sequence.slotid, scene.sequence.highest_slotid, FALSE};
    std::memcpy(sequence.sa_sessionid, scene.sequence.sessionid.data(), 16);
    ops[1].argop = OP_PUTFH;
    ops[1].nfs_argop4_u.opputfh = {
        {static_cast<u_int>(scene.handle.size()), Chars(scene.handle.span().data())}};
    typename Ops::Storage storage;
    Ops::Add(scene, ops + 2, storage);
    COMPOUND4args compound = {{}, 2, {kCount, ops}};
    TirpcStream out(std::span(space.scratch).subspan(4), XDR_ENCODE);
    return xdr_callmsg(out.get(), &header) != 0 && xdr_COMPOUND4args(out.get(), &compound) != 0
               ? Sent(out, space)
               : Message();
  }

  static Message Serve(const Scene& scene, std::span<const std::byte> call, Workspace& space) {
    // As libtirpc's own servers do, it offers memory for the credential.
    char auth[2][MAX_AUTH_BYTES];
    rpc_msg header;
    header.rm_call.cb_cred.oa_base = auth[0];
    header.rm_call.cb_verf.oa_base = auth[1];
    COMPOUND4args request{};
    TirpcStream in(call, XDR_DECODE);
    if (xdr_callmsg(in.get(), &header) == 0 || xdr_COMPOUND4args(in.get(), &request) == 0)
      return {};
    TirpcUser user;
    if (!user.Parse(header.rm_call.cb_cred)) return {};
    const nfs_argop4* ops = request.argarray.argarray_val;
    const SEQUENCE4args& sequence = ops[0].nfs_argop4_u.opsequence;
    const nfs_fh4& handle = ops[1].nfs_argop4_u.opputfh.object;

    nfs_resop4 results[kCount];
    results[0].resop = OP_SEQUENCE;
    SEQUENCE4res& answer = results[0].nfs_resop4_u.opsequence;
    answer = {NFS4_OK,
              {{{},
                sequence.sa_sequenceid,
                sequence.sa_slotid,
                sequence.sa_highest_slotid,
                sequence.sa_highest_slotid,
                0}}};
    std::memcpy(answer.SEQUENCE4res_u.sr_resok4.sr_sessionid, sequence.sa_sessionid, 16);
    results[1].resop = OP_PUTFH;
    results[1].nfs_resop4_u.opputfh = {NFS4_OK};
    typename Ops::Storage storage;
    space.sum = Glance(user.name, std::strlen(user.name)) + user.parms.aup_uid +
                user.parms.aup_gid + user.parms.aup_len +
                Glance(handle.nfs_fh4_val, handle.nfs_fh4_len) +
                Ops::Answer(scene, ops + 2, results + 2, storage);

    COMPOUND4res compound = {NFS4_OK, request.tag, {kCount, results}};
    rpc_msg reply = ReplyAround(compound);
    reply.rm_xid = header.rm_xid;
    TirpcStream out(std::span(space.scratch).subspan(4), XDR_ENCODE);
    const bool encoded = xdr_replymsg(out.get(), &reply) != 0;
    TirpcFree(xdr_COMPOUND4args, request);
    return encoded ? Sent(out, space) : Message();
  }

  static uint64_t ReadReply(const Scene& /*scene*/, std::span<const std::byte> bytes) {
    COMPOUND4res compound{};
    rpc_msg reply = ReplyAround(compound);
    if (xdr_replymsg(TirpcStream(bytes, XDR_DECODE).get(), &reply) == 0 ||
        compound.status != NFS4_OK)
      return 0;
    const nfs_resop4* results = compound.resarray.resarray_val;
    const SEQUENCE4resok& sequence = results[0].nfs_resop4_u.opsequence.SEQUENCE4res_u.sr_resok4;
    const uint64_t sum = reply.rm_xid + Ends(sequence.sr_sessionid, 16) + sequence.sr_sequenceid +
                         sequence.sr_slotid + sequence.sr_highest_slotid +
                         sequence.sr_target_highest_slotid + sequence.sr_status_flags +
                         Ops::Read(results + 2);
    TirpcFree(xdr_COMPOUND4res, compound);
    return sum;
  }

  static constexpr Legs kLegs = {Call, Serve, ReadReply};

 private:
  static Message Sent(TirpcStream& out, Workspace& space) {
    space.fragments[0] = MarkedRecord(space.scratch, out.done().size());
    return {space.fragments, 1};
  }
};

}  // namespace nfsxdr::bench

#endif  // BENCHMARKS_CODEC_EXCHANGE_TIRPC_H_
