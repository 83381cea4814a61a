// A server for all operations. It is a file of its own, so that its size and compile time show.

#include "benchmarks/codec/linux_traffic.h"
#include "nfsxdr/nfs4/server_call.h"

namespace nfsxdr::bench {
namespace {

// Not a constant, so that the limits are really checked.
ChannelAttrs4 channel = {.maxrequestsize = 1 << 20,
                         .maxresponsesize = 1 << 20,
                         .maxresponsesize_cached = 8192,
                         .maxoperations = 16};

struct ReadyAnswers {
  static void OnCall(const CallHeader& /*call*/, const AuthsysParms* user) {
    if (user != nullptr) Use(*user);
  }
  Step On(const Sequence4Args& args, Answer<Sequence4Res>& answer) {
    Use(args);
    Use(channel);
    const Nfsstat4 status = answer.ApplySessionLimits(channel, args.cachethis);
    return status == Nfsstat4::kOk ? answer.Reply(*next++->if_sequence()) : answer.Fail(status);
  }
  // It stands for 72 methods, each of which would name its own arm.
  template <class Args>
    requires(!std::is_same_v<Args, Sequence4Args>)
  const ResultOf<Args>& On(const Args& args) {
    Use(args);
    return *(next++->*internal::OpTraits<Args>::kResult)();
  }

  const NfsResop4* next;
};

}  // namespace

bool ServeWithResults(const Bytes& call, const NfsResop4* results, XdrBuf& reply) {
  ReadyAnswers handler{results};
  return ServerCall(reply).Serve(call, handler) == Served::kReply;
}

}  // namespace nfsxdr::bench
