// What a handler declares. A method that is private, or has other parameters, must be a compiler
// error: if it were passed over, a handler that refuses callers would let everyone in.
#ifndef NFSXDR_NFS4_SERVING_INTERNAL_HANDLER_CHECKS_H_
#define NFSXDR_NFS4_SERVING_INTERNAL_HANDLER_CHECKS_H_

#include <type_traits>
#include <utility>

#include "nfsxdr/nfs4/internal/op_rules.h"
#include "nfsxdr/nfs4/serving/answer.h"
#include "nfsxdr/rpc/header.h"

namespace nfsxdr {

class FinishedReply;

namespace internal {

template <class Handler, class Args>
concept TakesAnswer =
    requires(Handler& handler, const Args& args, Answer<typename OpTraits<Args>::Res>& answer) {
      handler.On(args, answer);
    };
template <class Handler, class Args>
concept ReturnsResult = requires(Handler& handler, const Args& args) { handler.On(args); };

template <class Handler>
concept HasOnCall = requires(Handler& handler, const CallHeader& call, const AuthsysParms* user) {
  handler.OnCall(call, user);
};
template <class Handler>
concept HasOnReply =
    requires(Handler& handler, const FinishedReply& reply) { handler.OnReply(reply); };

// Overload resolution looks at private methods too. Passed to a method's name, this instantiates
// Check::For<T> with the type T of each overload's first parameter, and then converts to nothing.
template <class Check>
struct ParameterProbe {
  template <class T>
    requires(sizeof(typename Check::template For<std::remove_cv_t<std::remove_pointer_t<T>>>) == 0)
  operator T&() const volatile;  // NOLINT(*-explicit-*)
};
// A volatile rvalue does not bind to `const auto&`, so no generic method is instantiated with it.
template <class Check>
volatile ParameterProbe<Check>&& Probe();

#define NFSXDR_PROBE_OVERLOADS(method, Check)                                    \
  (                                                                              \
      requires(std::remove_cv_t<Handler>& h) { h.method(Probe<Check>()); } ||    \
      requires(std::remove_cv_t<Handler>& h) { h.method(Probe<Check>(), 0); } || \
      requires(std::remove_cv_t<Handler>& h) { h.method(Probe<Check>(), 0, 0); })

// A hook of any kind hides these, or is ambiguous with them. A base class of handlers derives from
// this, so that the same holds for a final handler.
struct HookNames {
  static constexpr HookNames* OnCall = nullptr;   // NOLINT(*-identifier-naming)
  static constexpr HookNames* OnReply = nullptr;  // NOLINT(*-identifier-naming)
};
template <class Handler>
struct WithHookNames : Handler, HookNames {};

template <class Handler>
using HookScope = std::conditional_t<
    std::is_base_of_v<HookNames, Handler>, Handler,
    std::conditional_t<std::is_final_v<Handler> || !std::is_destructible_v<Handler>, HookNames,
                       WithHookNames<std::remove_cv_t<Handler>>>>;

template <class Handler>
concept NamesOnCall = !requires { static_cast<HookNames* const*>(&HookScope<Handler>::OnCall); } ||
                      (!std::is_base_of_v<HookNames, Handler> && requires { &Handler::OnCall; });
template <class Handler>
concept NamesOnReply = !requires {
  static_cast<HookNames* const*>(&HookScope<Handler>::OnReply);
} || (!std::is_base_of_v<HookNames, Handler> && requires { &Handler::OnReply; });

// Each is instantiated only for a handler that has a method of that name.
template <class Handler>
struct OnCallCheck {
  static_assert(HasOnCall<Handler>,
                "OnCall() would never be called. Make it public, and write "
                "AuthStat OnCall(const CallHeader&, const AuthsysParms* user)");
};
template <class Handler>
struct OnReplyCheck {
  static_assert(HasOnReply<Handler>,
                "OnReply() would never be called. Make it public, and write "
                "void OnReply(const FinishedReply&)");
};
template <class Check>
struct ForAnyParameter {
  template <class>
  using For = Check;
};

template <class T>
inline constexpr bool kIsAnswer = false;
template <class Res>
inline constexpr bool kIsAnswer<Answer<Res>> = true;

template <class Handler>
struct OnCheck {
  template <class First>
  struct For {
    static_assert(IsArguments<First> ? TakesAnswer<Handler, First> || ReturnsResult<Handler, First>
                                     : !kIsAnswer<First>,
                  "This On() would never be called. Make it public, and write On(const X4Args&), "
                  "or On(const X4Args&, Answer<X4Res>&) with the same X");
  };
};

// Does not compile if Handler has an On() for an operation that it does not serve.
template <class Handler>
constexpr void CheckOperations() {
  static_cast<void>(NFSXDR_PROBE_OVERLOADS(On, OnCheck<Handler>));
}

// Does not compile if Handler has an OnCall() or OnReply() that cannot be called.
template <class Handler>
constexpr void CheckHooks() {
  if constexpr (NamesOnCall<Handler>) static_cast<void>(sizeof(OnCallCheck<Handler>));
  if constexpr (NamesOnReply<Handler>) static_cast<void>(sizeof(OnReplyCheck<Handler>));
  if constexpr (!HasOnCall<Handler>)
    static_cast<void>(NFSXDR_PROBE_OVERLOADS(OnCall, ForAnyParameter<OnCallCheck<Handler>>));
  if constexpr (!HasOnReply<Handler>)
    static_cast<void>(NFSXDR_PROBE_OVERLOADS(OnReply, ForAnyParameter<OnReplyCheck<Handler>>));
}

#undef NFSXDR_PROBE_OVERLOADS

// Calls the handler's OnCall(), if it has one, and returns whether the call may run.
template <class Handler>
NFSXDR_INLINE AuthStat RunOnCall(Handler& handler, const CallHeader& call,
                                 const AuthsysParms* user) {
  CheckHooks<Handler>();
  if constexpr (HasOnCall<Handler>) {
    using Verdict = std::remove_cvref_t<decltype(handler.OnCall(call, user))>;
    static_assert(std::is_void_v<Verdict> || std::is_same_v<Verdict, AuthStat>,
                  "OnCall() returns AuthStat, or void if it refuses no call");
    if constexpr (std::is_same_v<Verdict, AuthStat>) return handler.OnCall(call, user);
    if constexpr (std::is_void_v<Verdict>) handler.OnCall(call, user);
  }
  return AuthStat::kOk;
}

// Calls the handler's OnReply(), if it has one.
template <class Handler>
NFSXDR_INLINE void RunOnReply(Handler& handler, const FinishedReply& reply) {
  CheckHooks<Handler>();
  if constexpr (HasOnReply<Handler>) handler.OnReply(reply);
}

}  // namespace internal
}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_SERVING_INTERNAL_HANDLER_CHECKS_H_
