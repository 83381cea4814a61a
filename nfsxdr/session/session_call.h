// SessionCall: one call in flight on a server with sessions. See docs/servers.md.
#ifndef NFSXDR_SESSION_SESSION_CALL_H_
#define NFSXDR_SESSION_SESSION_CALL_H_

#include <chrono>
#include <cstdint>
#include <string>
#include <type_traits>

#include "nfsxdr/nfs4/server_call.h"  // IWYU pragma: export
#include "nfsxdr/session/server/internal/operations.h"
#include "nfsxdr/session/session_request.h"  // IWYU pragma: export
#include "nfsxdr/session/session_server.h"   // IWYU pragma: export

namespace nfsxdr {

// One call in flight on a server whose sessions the library keeps. Derive `Server` from
// SessionCall<Server>, and override the pure virtual methods of SessionRequest. Add a public On()
// for each further operation, and OnCall() and OnReply() if you need them, as for ServerCall. An
// On() for an operation that the library would answer replaces the library's, except for SEQUENCE.
//
// An object serves one call at a time, of any client, and may be used again once that is over.
template <class Server>
class SessionCall : public SessionRequest, public internal::HookNames {
 public:
  // `server` and `reply` must outlive this object. `reply` may be a member of `Server`, since only
  // Serve() touches it.
  // NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility)
  SessionCall(SessionServer& server, XdrBuf& reply)
      : SessionRequest(server, reply, AbilitiesOfServer()),
        call_(reply, {.min_minor_version = 1,
                      .max_reply_size = server.options().max_message_size,
                      .write_verifier = &server.write_verifier_}) {
    static_assert(!Serves<Server, Sequence4Args>, "SessionCall answers SEQUENCE itself");
  }

  // Runs the call in `message`, and returns what to do next, as ServerCall::Serve() does. The
  // memory of `message` must stay until the reply is sent. `connection` is any number that no other
  // connection has had; with zero, the rules that depend on a call's connection are not enforced.
  Served Serve(const Bytes& message, std::chrono::steady_clock::time_point now,
               uint64_t connection = 0) {
    internal::CheckOperations<Server>();
    if (NFSXDR_UNLIKELY(has_session())) EndRequest();
    origin_.now = now;
    origin_.connection = connection;
    Handler handler{static_cast<Server&>(*this)};
    return call_.Serve(message, handler);
  }

  // Runs the rest of the call, once the paused operation has been answered. Any thread may call it.
  Served Resume() {
    Handler handler{static_cast<Server&>(*this)};
    return call_.Resume(handler);
  }

  // The ServerCall underneath, for its problem() and request_error().
  const ServerCall& server_call() const { return call_; }

 protected:
  // Answers as the library would without your On(), and so calls Lookup(), Describe() and their
  // like. An On() that pauses uses it once it has fetched what those will be asked for.
  template <class Args>
  auto AnswerByDefault(const Args& args) {
    return Operations(*this).On(args);
  }
  // For such an OPEN: returns what the library can refuse it with before its file is created.
  Nfsstat4 CheckOpen(const Open4Args& args, std::string& name) {
    return Operations(*this).CheckOpen(args, name);
  }
  // Takes back the open that AnswerByDefault() has just granted.
  void UndoOpen() { Operations(*this).UndoOpen(current()); }
  // Internal. For the library's own handler.
  internal::SessionOperations layer() { return Operations(*this); }

 private:
  using Operations = internal::SessionOperations;

  template <class... Args>
  static constexpr bool kServesAny = (Serves<Server, Args> || ...);

  static constexpr Abilities AbilitiesOfServer() {
    return {.write = kServesAny<Write4Args, WriteSame4Args, Allocate4Args, Deallocate4Args,
                                Copy4Args, Clone4Args>,
            .add_names = kServesAny<Create4Args, Link4Args, Rename4Args>,
            .remove_names = kServesAny<Remove4Args, Rename4Args>,
            .link = kServesAny<Link4Args>,
            .readlink = kServesAny<Readlink4Args>,
            .setattr = kServesAny<Setattr4Args>,
            .get_xattr = kServesAny<Getxattr4Args>,
            .list_xattrs = kServesAny<Listxattrs4Args>,
            .change_xattr = kServesAny<Setxattr4Args, Removexattr4Args>};
  }

  struct Handler {
    NFSXDR_INLINE AuthStat OnCall(const CallHeader& call, const AuthsysParms* user) {
      Operations(server).Begin(user);
      return internal::RunOnCall(server, call, user);
    }

    template <class Args>
      requires Serves<Server, Args> || Serves<Operations, Args>
    NFSXDR_INLINE Step On(const Args& args, Answer<ResultOf<Args>>& answer) {
      if constexpr (std::is_base_of_v<internal::WatchesOperations, Server>) {
        server.BeginOperation(internal::OpTraits<Args>::kOpcode);
        const Step step = Run(args, answer);
        if (!step.paused()) server.EndOperation(step.status());
        return step;
      } else {
        return Run(args, answer);
      }
    }

    template <class Args>
    NFSXDR_INLINE Step Run(const Args& args, Answer<ResultOf<Args>>& answer) {
      Operations operations(server);
      const Nfsstat4 status = operations.Admit(args);
      if (NFSXDR_UNLIKELY(status != Nfsstat4::kOk)) return answer.Fail(status);
      // A server with a LOOKUP of its own may have a Lookup() that knows nothing.
      if constexpr (std::is_same_v<Args, Rename4Args> && !Serves<Server, Lookup4Args>) {
        if (const auto result = operations.RenameOntoItself(args))
          return answer.Reply(Rename4Res::Ok(*result));
      }
      if constexpr (Serves<Server, Args>) {
        operations.Prepare<Server>(args, answer.operation_index());
        return Dispatch(server, args, answer);
      } else if constexpr (std::is_same_v<Args, Sequence4Args> ||
                           std::is_same_v<Args, Putfh4Args>) {
        return Dispatch(operations, args, answer);
      } else {
        return DispatchApart(operations, args, answer);
      }
    }

    // Keeps the loop small, so that what every read and write passes through stays in registers.
    template <class Args>
    NFSXDR_NOINLINE static Step DispatchApart(Operations operations, const Args& args,
                                              Answer<ResultOf<Args>>& answer) {
      return Dispatch(operations, args, answer);
    }

    NFSXDR_INLINE void OnReply(const FinishedReply& reply) {
      Operations(server).Amend();
      internal::RunOnReply(server, reply);
      Operations(server).End(reply);
    }

    Server& server;
  };

  ServerCall call_;
};

}  // namespace nfsxdr

#endif  // NFSXDR_SESSION_SESSION_CALL_H_
