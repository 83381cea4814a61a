// ClientCall: one COMPOUND that a ClientSession is to run.
#ifndef NFSXDR_SESSION_CLIENT_CLIENT_CALL_H_
#define NFSXDR_SESSION_CLIENT_CLIENT_CALL_H_

#include <chrono>
#include <cstdint>
#include <optional>

#include "nfsxdr/session/client/client_error.h"    // IWYU pragma: export
#include "nfsxdr/session/client/client_reply.h"    // IWYU pragma: export
#include "nfsxdr/session/client/client_request.h"  // IWYU pragma: export

namespace nfsxdr {

class ClientFile;

namespace internal {
class ResultStream;
}  // namespace internal

// A time, from any clock that does not go back. The library never reads one.
using ClientTime = std::chrono::steady_clock::time_point;

// One COMPOUND of your own: derive from it, and pass it to ClientSession::Submit(). Each submission
// ends in one OnReply() or one OnFailure(). Either may submit calls, this one too.
class ClientCall {
 public:
  // Says what the session may do when it cannot tell whether the call has run.
  enum class Effect : uint8_t {
    kNone,        // it changes nothing: its reply is not cached, and it is sent again at will
    kRepeatable,  // it runs once in a session, and again in the next if the server restarts
    kOnce,        // it fails with kUncertain if the session is lost while it is under way
  };

  // Returns kNone for an operation that changes nothing, and kOnce for any other.
  static Effect EffectOf(NfsOpnum4 operation);

  ClientCall() = default;
  ClientCall(const ClientCall&) = delete;
  ClientCall& operator=(const ClientCall&) = delete;
  virtual ~ClientCall() = default;

  // Adds the operations that follow SEQUENCE. It is called anew for each try, so take stateids from
  // their ClientFile here. Payloads are borrowed until the call ends.
  virtual void Encode(ClientRequest& request) = 0;

  // Takes the reply, in which operations may have failed. The status is DELAY or GRACE only if an
  // operation before the one that failed had an effect, so that the whole could not be tried again.
  virtual void OnReply(const ClientReply& reply) = 0;
  // Says why there will be no reply. `error` is valid only during this call.
  virtual void OnFailure(const ClientError& error) = 0;

 private:
  friend class ClientSession;

  virtual internal::ResultStream* stream() { return nullptr; }

  // Since the call was first put off.
  struct Retries {
    ClientTime since;
    ClientTime next_try{};
    bool met_grace = false;
    std::optional<uint64_t> reopens{};  // the session's count of them, when it last lacked an open
  };

  ClientCall* next_ = nullptr;  // in the session's queue
  const ClientFile* file_ = nullptr;
  Effect effect_ = Effect::kOnce;
  bool withdrawn_ = false;
  std::optional<Retries> retries_;
};

}  // namespace nfsxdr

#endif  // NFSXDR_SESSION_CLIENT_CLIENT_CALL_H_
