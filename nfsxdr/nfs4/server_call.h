// ServerCall: answers one NFSv4 call, from its RPC header to the reply's record mark.
#ifndef NFSXDR_NFS4_SERVER_CALL_H_
#define NFSXDR_NFS4_SERVER_CALL_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "nfsxdr/nfs4/serving/handler.h"  // IWYU pragma: export
#include "nfsxdr/nfs4/serving/internal/call_state.h"
#include "nfsxdr/nfs4/serving/internal/flat_loop.h"
#include "nfsxdr/nfs4/serving/serve_options.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// What to do after ServerCall::Serve() or Resume().
enum class Served : uint8_t {
  kReply,    // the XdrBuf holds a whole record: send it
  kPaused,   // a handler will answer later: leave the call alone, as another thread may have it
  kNoReply,  // send nothing: the message is no call, or not even an error had room
};

// The reply to a COMPOUND, as a handler's OnReply() sees it. It is valid only during that call.
class FinishedReply {
 public:
  // The COMPOUND's status.
  Nfsstat4 status() const { return status_; }

  // Copies the reply, without its RPC header, into `storage`, for Answer::Replay(). Returns its
  // size, or nullopt if there is no reply, it is longer than `storage`, or it holds an external
  // payload.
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

// Answers one NFSv4 call with a handler, from the RPC header to the reply's record mark. It uses no
// heap, and may be used again for the next call.
//
// A handler is a class with one public On() for each operation that it serves; any other operation
// gets NOTSUPP. The arguments are valid until On() returns, and the names and data in them as long
// as the request. On() takes one of three forms:
//
//   Nfsstat4 On(const Putfh4Args&);                // a result that is only a status
//   Getfh4Res On(const Getfh4Args&);               // a result that is a value
//   Step On(const Read4Args&, Answer<Read4Res>&);  // one that is streamed, or comes later
//
// The library itself answers the NULL procedure; a wrong program, version or procedure; any
// credential but AUTH_NONE and AUTH_SYS; and all that CompoundServer does. A handler may also have
// these methods:
//
//   // Before a COMPOUND's first operation. `user` is null for AUTH_NONE, and what the two point to
//   // lasts until the call is over. Any status but kOk refuses the call. It may return void.
//   AuthStat OnCall(const CallHeader&, const AuthsysParms* user);
//   // When a COMPOUND that OnCall() accepted is over, before Serve() or Resume() returns.
//   void OnReply(const FinishedReply&);
//
// An On(), OnCall() or OnReply() that is private, or has other parameters, does not compile.
class ServerCall {
 public:
  // Replies go into `reply`, which must outlive this object.
  explicit ServerCall(XdrBuf& reply, const ServeOptions& options = {}) : state_(reply, options) {}
  ServerCall(const ServerCall&) = delete;
  ServerCall& operator=(const ServerCall&) = delete;

  // Runs the call in `message`, which is one record without its marks, and returns what to do next.
  // The memory of `message` must stay until the reply is sent, and a handler that pauses until the
  // call is over. A malformed call is answered with the error that the protocol has for it.
  template <class Handler>
  [[nodiscard]] Served Serve(const Bytes& message, Handler& handler) {
    internal::Cursor request = internal::CursorOf(message);
    state_.Begin(request);
    return Run({request.pos, request.end}, handler);
  }

  // Runs the rest of the call, once the paused operation has been answered. Any thread may call it,
  // even before the On() that paused has returned. With no call paused it does nothing, and returns
  // kNoReply.
  template <class Handler>
  [[nodiscard]] Served Resume(Handler& handler) {
    return state_.is_handed_over ? Run({nullptr, nullptr}, handler) : Served::kNoReply;
  }

  // Why the library answered the latest call with SERVERFAULT or REP_TOO_BIG, or sent a result that
  // is shorter or less sparse than it could be. It tests false if there was no problem. Do not call
  // it while the call is paused.
  Problem problem() const {
    return state_.record.has_encoder ? state_.server.problem() : Problem();
  }

  // Where the latest COMPOUND was malformed, if it was answered with BADXDR for that; else ok().
  Error request_error() const {
    return state_.record.has_encoder ? state_.decoder.error() : Error();
  }

 private:
  template <class Handler>
  Served Run(internal::FlatReader in, Handler& handler) {
    const internal::LoopStep next = internal::RunCall(state_, in, handler);
    if (next == internal::LoopStep::kWait) return Served::kPaused;
    const XdrBuf& reply = state_.record.buf();
    const Served served = reply.size() != 0 ? Served::kReply : Served::kNoReply;
    if (next == internal::LoopStep::kFinish)
      internal::RunOnReply(handler, FinishedReply(reply, state_.status));
    return served;
  }

  internal::CallState state_;
};

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_SERVER_CALL_H_
