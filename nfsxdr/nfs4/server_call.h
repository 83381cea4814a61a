// ServerCall: answers one NFSv4 call, from its RPC header to the reply's record mark, through a
// handler (see handler.h). docs/server.md shows it in use.
#ifndef NFSXDR_NFS4_SERVER_CALL_H_
#define NFSXDR_NFS4_SERVER_CALL_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "nfsxdr/nfs4/handler.h"  // IWYU pragma: export
#include "nfsxdr/nfs4/internal/call_state.h"
#include "nfsxdr/nfs4/internal/flat_loop.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

enum class Served : uint8_t {
  kReply,    // the XdrBuf holds a whole record: send it
  kPaused,   // touch nothing of the call, which another thread may own by now
  kNoReply,  // the message is no call, or not even an error had room
};

// What a handler's OnReply() is shown.
class FinishedReply {
 public:
  // The COMPOUND's.
  Nfsstat4 status() const { return status_; }

  // Copies the reply, without its RPC header, for Answer::Replay(). Returns its size, or nothing if
  // there is no reply, it is longer than `storage`, or it holds an external payload.
  std::optional<size_t> CopyTo(std::span<std::byte> storage) const {
    constexpr size_t kHeaders = internal::FlatRecord::kMarkSize + internal::kPlainReplyHeaderSize;
    if (buf_.size() == 0 || buf_.size() - kHeaders > storage.size() || !buf_.externals().empty())
      return std::nullopt;
    return buf_.bytes().Slice(kHeaders).CopyTo(storage);
  }

 private:
  friend class ServerCall;

  FinishedReply(const XdrBuf& buf, Nfsstat4 status) : buf_(buf), status_(status) {}

  const XdrBuf& buf_;
  Nfsstat4 status_;
};

// One call in flight. It uses no heap, and may be used again for the next call.
//
// It answers the NULL procedure, a wrong program, version or procedure, and any credential but
// AUTH_NONE and AUTH_SYS; and all that CompoundServer answers. A handler may also have these:
//
//   AuthStat OnCall(const CallHeader&, const AuthsysParms* user);
//     Before a COMPOUND's first operation. `user` is null for AUTH_NONE. It may return void.
//   void OnReply(const FinishedReply&);
//     When a COMPOUND that OnCall() accepted is over, before Serve() or Resume() returns.
class ServerCall {
 public:
  // `reply` must outlive the call.
  NFSXDR_INLINE explicit ServerCall(XdrBuf& reply, const ServeOptions& options = {})
      : state_(reply, options) {}
  ServerCall(const ServerCall&) = delete;
  ServerCall& operator=(const ServerCall&) = delete;

  // `message` is one record without its marks. Its memory must stay until the reply is sent.
  template <class Handler>
  [[nodiscard]] Served Serve(const Bytes& message, Handler& handler) {
    Nfsstat4 status = Nfsstat4::kOk;
    switch (internal::RunFlat(state_, message, handler, status)) {
      case internal::FlatEnd::kFinished:
        Tell(handler, status);
        return Served::kReply;
      case internal::FlatEnd::kPaused:
        return Served::kPaused;
      case internal::FlatEnd::kRefused:
        return Outcome();
      case internal::FlatEnd::kNotStarted:
        if (!state_.StartCarefully(message, internal::HookOf(handler))) return Outcome();
        break;
      case internal::FlatEnd::kHandedOver:
        break;
    }
    return Resume(handler);
  }

  // Goes on after the paused operation has been answered; on any thread, even before the handler
  // that paused has returned. With no call paused it does nothing, and returns kNoReply.
  template <class Handler>
  [[nodiscard]] NFSXDR_NOINLINE Served Resume(Handler& handler) {
    if (state_.stage != internal::CallState::Stage::kCareful) return Served::kNoReply;
    if (!ServeOperations(state_.server, handler)) return Served::kPaused;
    const Nfsstat4 status = state_.FinishCarefully();
    const Served served = Outcome();
    Tell(handler, status);
    return served;
  }

  // As CompoundServer::problem(), for the latest call. Not while the call is paused.
  Problem problem() const {
    // The flat loop hands over whatever it cannot answer in full.
    return state_.stage == internal::CallState::Stage::kFlat ? Problem() : state_.server.problem();
  }

  // Where the latest COMPOUND was malformed, if it was answered with BADXDR for that.
  Error request_error() const {
    return state_.stage == internal::CallState::Stage::kFlat ? Error() : state_.decoder().error();
  }

 private:
  template <class Handler>
  NFSXDR_INLINE void Tell(Handler& handler, Nfsstat4 status) {
    if constexpr (
        requires { &Handler::OnReply; } ||
        requires(const FinishedReply& reply) { handler.OnReply(reply); }) {
      handler.OnReply(FinishedReply(state_.record.buf(), status));
    }
  }

  Served Outcome() const {
    return state_.record.buf().size() != 0 ? Served::kReply : Served::kNoReply;
  }

  internal::CallState state_;
};

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_SERVER_CALL_H_
