// For code that calls a handler itself. ServerCall says what a handler is.
#ifndef NFSXDR_NFS4_SERVING_HANDLER_H_
#define NFSXDR_NFS4_SERVING_HANDLER_H_

#include <cstdint>
#include <type_traits>

#include "nfsxdr/nfs4/internal/op_rules.h"
#include "nfsxdr/nfs4/serving/answer.h"
#include "nfsxdr/nfs4/serving/compound_server.h"
#include "nfsxdr/nfs4/serving/internal/handler_checks.h"
#include "nfsxdr/proto/nfs4_ops.h"

namespace nfsxdr {

// The result type of an operation: ResultOf<Getfh4Args> is Getfh4Res.
template <class Args>
using ResultOf = typename internal::OpTraits<Args>::Res;

// Whether Handler has an On() for the operation whose arguments are Args.
template <class Handler, class Args>
concept Serves = internal::TakesAnswer<Handler, Args> || internal::ReturnsResult<Handler, Args>;

// Calls the On() that `handler` has for `args`, whichever of the three forms it takes, and answers
// with what that returns. With no such On(), it answers NOTSUPP. Use it in a handler that wraps
// another.
template <class Handler, class Args>
NFSXDR_INLINE Step Dispatch(Handler& handler, const Args& args, Answer<ResultOf<Args>>& answer) {
  using Res = ResultOf<Args>;
  internal::CheckOperations<Handler>();
  if constexpr (internal::TakesAnswer<Handler, Args>) {
    constexpr bool kIsStep = std::is_convertible_v<decltype(handler.On(args, answer)), Step>;
    static_assert(kIsStep, "An On() that takes an Answer returns Step: return answer.Reply(...)");
    if constexpr (kIsStep && internal::kIsFrequent<Args>) {  // NOLINT(bugprone-branch-clone)
      NFSXDR_INLINE_CALL return handler.On(args, answer);
    } else if constexpr (kIsStep) {
      return handler.On(args, answer);
    }
  } else if constexpr (internal::ReturnsResult<Handler, Args>) {
    using Given = std::remove_cvref_t<decltype(handler.On(args))>;
    constexpr bool kIsStatus = std::is_same_v<Given, Nfsstat4> && kMaxEncodedSize<Res> == 4;
    static_assert(kIsStatus || std::is_same_v<Given, Res>,
                  "On(const X4Args&) returns X4Res, such as X4Res::Ok(...). It may return "
                  "Nfsstat4 only if that result is nothing but a status");
    if constexpr (kIsStatus) return answer.Reply(internal::ResultWith<Res>(handler.On(args)));
    if constexpr (std::is_same_v<Given, Res>) return answer.Reply(handler.On(args));
  }
  return answer.Fail(Nfsstat4::kNotsupp);
}

namespace internal {

// Does not compile unless Handler serves an operation of the program, and declares each rightly.
template <class Opcode, class Handler>
constexpr void CheckHandler() {
  CheckOperations<Handler>();
  constexpr bool kServesAny = [] {
    const auto serves = []<class Args>(OpTag<Args>) { return Serves<Handler, Args>; };
    for (int32_t opcode = 0; opcode < 256; ++opcode) {
      if (VisitOpcode(static_cast<Opcode>(opcode), serves, [] { return false; })) return true;
    }
    return false;
  }();
  static_assert(kServesAny, "The handler has no public On(const X4Args&) for any operation");
}

}  // namespace internal

// Tells ServeOperations() that its caller has called the handler's OnCall(), and will call its
// OnReply() or do that work some other way.
struct CallerRunsHooks {};

// Answers the operations of a CompoundServer or CallbackServer with `handler`. Use ServerCall
// instead, unless you do the RPC layer yourself, as RPCSEC_GSS and callbacks need. Returns true
// when the COMPOUND is over: call the server's Finish(). Returns false if the handler paused: call
// this again once that operation is answered. It sees no RPC header, so a handler with an OnCall()
// or OnReply() compiles only with CallerRunsHooks.
template <class Program, class Handler>
bool ServeOperations(internal::BasicCompoundServer<Program>& server, Handler& handler,
                     CallerRunsHooks) {
  internal::CheckHandler<typename Program::Opcode, Handler>();
  const auto unserved = [&] {
    server.Fail(Nfsstat4::kNotsupp);
    return false;
  };
  while (const auto* op = server.Next()) {
    const auto pauses = [&]<class Args>(internal::OpTag<Args>) {
      if constexpr (Serves<Handler, Args>) {
        Answer<ResultOf<Args>> answer(server);
        static_cast<void>(Dispatch(handler, internal::ArgumentsOf<Args>(*op), answer));
        return answer.step().paused();
      } else {
        return unserved();
      }
    };
    if (internal::VisitOpcode(op->argop(), pauses, unserved)) return false;
  }
  return true;
}
template <class Program, class Handler>
bool ServeOperations(internal::BasicCompoundServer<Program>& server, Handler& handler) {
  internal::CheckHooks<Handler>();
  static_assert(!internal::HasOnCall<Handler> && !internal::HasOnReply<Handler>,
                "ServeOperations() cannot call OnCall() or OnReply(). Call them yourself, and "
                "write ServeOperations(server, handler, CallerRunsHooks())");
  return ServeOperations(server, handler, CallerRunsHooks());
}

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_SERVING_HANDLER_H_
