// Our side of an exchange, through the calls that the manual teaches: the record mark, the RPC
// header, SEQUENCE and PUTFH. Each exchange adds its own operations.
#ifndef BENCHMARKS_CODEC_EXCHANGE_OURS_H_
#define BENCHMARKS_CODEC_EXCHANGE_OURS_H_

#include <cstdint>

#include "benchmarks/codec/exchange.h"
#include "nfsxdr/nfs4/server_call.h"
#include "nfsxdr/nfsxdr.h"

namespace nfsxdr::bench {

inline uint64_t Sum(const Stateid4& stateid) {
  return stateid.seqid + Ends(stateid.other.data(), stateid.other.size());
}

template <class... Args>
inline Message CallWith(const Scene& scene, Workspace& space, const Args&... operations) {
  XdrBuf buf({.scratch = space.scratch, .fragments = space.fragments});
  const Error error = EncodeCall(buf, {.xid = scene.xid, .cred = scene.credential}, scene.sequence,
                                 Putfh4Args{scene.handle}, operations...);
  return error.ok() ? buf.fragments() : Message();
}

// Zero unless all results are successes.
template <class... Results>
inline uint64_t ReadWith(const Scene& scene, const Bytes& reply, Results&... results) {
  Sequence4Res result;
  if (!DecodeReply(reply, scene.xid, result, Putfh4Res(), results...).ok()) return 0;
  const Sequence4Resok& sequence = *result.if_resok4();
  return scene.xid + Ends(sequence.sessionid.data(), 16) + sequence.sequenceid + sequence.slotid +
         sequence.highest_slotid + sequence.target_highest_slotid + sequence.status_flags;
}

struct BaseHandler {
  void OnCall(const CallHeader& /*call*/, const AuthsysParms* user) {
    if (user != nullptr)
      sum += Glance(user->machinename) + user->uid + user->gid + user->gids.size();
  }
  Step On(const Sequence4Args& args, Answer<Sequence4Res>& answer) const {
    const Nfsstat4 status = answer.ApplySessionLimits(scene.channel, args.cachethis);
    if (status != Nfsstat4::kOk) return answer.Fail(status);
    return answer.Reply(Sequence4Res::Ok({args.sessionid, args.sequenceid, args.slotid,
                                          args.highest_slotid, args.highest_slotid, 0}));
  }
  Nfsstat4 On(const Putfh4Args& args) {
    sum += Glance(args.object.span().data(), args.object.size());
    return Nfsstat4::kOk;
  }

  const Scene& scene;
  uint64_t sum = 0;
};

// `Ops` has Call(), Read() and a Handler.
template <class Ops>
struct Ours {
  template <class Input>
  static Message Serve(const Scene& scene, Input message, Workspace& space) {
    XdrBuf buf({.scratch = space.scratch, .fragments = space.fragments});
    typename Ops::Handler handler{{scene}};
    ServerCall call(buf);
    if (call.Serve(message, handler) != Served::kReply) return {};
    space.sum = handler.sum;
    return buf.fragments();
  }

  static Exchange Against(const char* name, const Legs& tirpc, const Legs& floor = {}) {
    using Flat = std::span<const std::byte>;
    return {name,
            {Ops::Call, Serve<Flat>, Ops::template Read<Flat>},
            tirpc,
            floor,
            Serve<const Bytes&>,
            Ops::template Read<const Bytes&>};
  }
};

}  // namespace nfsxdr::bench

#endif  // BENCHMARKS_CODEC_EXCHANGE_OURS_H_
