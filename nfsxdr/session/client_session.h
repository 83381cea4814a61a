// ClientSession: the client's side of an NFSv4.1 or 4.2 session (RFC 5661 §2.10), with no socket,
// thread or clock. Give it the bytes that came and the time; it gives the bytes to send.
#ifndef NFSXDR_SESSION_CLIENT_SESSION_H_
#define NFSXDR_SESSION_CLIENT_SESSION_H_

#include <sys/uio.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "nfsxdr/rpc/credential.h"
#include "nfsxdr/session/client_call.h"
#include "nfsxdr/session/client_error.h"
#include "nfsxdr/session/internal/client_input.h"

namespace nfsxdr {

namespace internal {
class ClientSetup;
}  // namespace internal

struct ClientOptions {
  static constexpr uint32_t kMaxIoSize = 8 << 20;
  static constexpr uint32_t kMaxSlots = 64;

  // Names this client to the server, in 1 to 1024 bytes. No two that run at once may share one.
  std::string owner{};
  // With an owner that is used again, a new value tells the server to drop the old state.
  uint64_t incarnation = 0;
  // From MakeCredential(); it is copied. The default is AUTH_NONE.
  OpaqueAuth credential{};
  // The largest read or write, and the calls in flight. Each is kept from 1 to its limit above, and
  // the server may grant less.
  uint32_t io_size = 1 << 20;
  uint32_t slots = 8;
  // How long a call is tried again while the server is busy, in grace, or losing sessions.
  std::chrono::milliseconds patience = std::chrono::seconds(120);
  // For EXCHANGE_ID, such as kExchgid4FlagUsePnfsMds.
  uint32_t exchange_flags = 0;
};

// It sets itself up when the first call is submitted, renews its lease, waits out DELAY and GRACE,
// replays calls on their slots after a reconnect, and after a restart of the server makes a new
// session and opens every ClientFile again. It allocates when it is made, and to describe an error.
// One thread at a time may use it, and it must outlive its calls, files, readers and writers.
class ClientSession : private internal::ClientInput::Streams {
 public:
  explicit ClientSession(const ClientOptions& options);
  ClientSession(const ClientSession&) = delete;
  ClientSession& operator=(const ClientSession&) = delete;
  ~ClientSession();

  // Queues a call, which is borrowed until it ends and must not be submitted again before that.
  void Submit(ClientCall& call, ClientCall::Effect effect);
  // Ends the session and the client ID once no call is left. Close every file first.
  void Close();
  // Fails every call with `why`, and makes the connection broken(). A later call starts afresh.
  void Abort(const ClientError& why);
  // Whether there is nothing to send and no reply to wait for.
  bool idle() const;

  // The next bytes to send, record marks included; they last until the next call of any method that
  // is not const. Send any number of them, tell Sent(), and ask again until there are none. Ask
  // after everything that you do to the session, and at wake_time().
  Bytes Output(ClientTime now);
  void Sent(size_t count);
  // When Output() has more to give even if nothing arrives; max() if never.
  ClientTime wake_time() const;

  // To receive in place, read into these and tell Received() at once. The data of a SparseReader
  // then goes straight to where it belongs. Both forms run the handlers of calls.
  std::span<const iovec> InputBuffers() { return input_.Buffers(); }
  void Received(size_t count, ClientTime now);
  // For bytes that are already in memory.
  void Receive(Bytes input, ClientTime now);

  // Whether a reply is due. If none comes for too long, close the connection or Abort().
  bool awaits_reply() const;
  // Whether the connection must be closed. Until Disconnected() nothing is sent or received.
  bool broken() const { return broken_; }
  // Call it whenever the connection ends. What Output() gives next is for a new one.
  void Disconnected();

  // What the server has granted. Until there is a session, what will be asked for.
  uint32_t minor_version() const { return minor_version_; }
  uint32_t io_size() const { return io_size_; }
  uint32_t max_operations() const { return max_operations_; }  // with SEQUENCE
  Clientid4 clientid() const { return clientid_; }

  const ClientOptions& options() const { return options_; }
  // Goes up with each new session.
  uint64_t sessions_made() const { return sessions_made_; }
  uint64_t replies_received() const { return replies_received_; }
  uint64_t bytes_sent() const { return bytes_sent_; }
  uint64_t bytes_received() const { return bytes_received_; }

 private:
  friend class ClientFile;
  friend class internal::ClientSetup;
  struct Slot;

  void Adopt(const CreateSession4Resok& granted);

  void Enqueue(ClientCall& call);
  ClientCall& Dequeue();
  void StartCalls();
  void Start(Slot& slot, ClientCall& call, bool in_session);
  ClientCall& Release(Slot& slot);

  internal::ResultStream* StreamOf(uint32_t xid) override;
  Slot* SlotAwaiting(uint32_t xid);
  void TakeInput(Bytes input, ClientTime now);
  void TakeMessage(const Bytes& message, ClientTime now);
  bool TakeSequence(Slot& slot, CompoundReply& results, ClientTime now);
  void SequenceFailed(Slot& slot, Nfsstat4 status, ClientTime now);
  bool Pause(ClientCall& call, ClientTime now);
  ClientError GaveUp(Nfsstat4 why) const;
  void TryAgain(ClientCall& call, Nfsstat4 why, ClientTime now);

  ClientOptions options_;
  CredentialStorage credential_{};
  std::unique_ptr<internal::ClientSetup> setup_;
  internal::ClientInput input_;

  uint32_t minor_version_ = 2;
  Clientid4 clientid_ = 0;
  Sessionid4 id_{};
  uint32_t io_size_;
  uint32_t max_request_;
  uint32_t max_operations_;
  uint32_t granted_slots_ = 1;
  uint32_t usable_slots_ = 1;

  std::vector<Slot> slots_;
  uint32_t busy_slots_ = 0;
  Slot* sending_ = nullptr;
  ClientCall* first_queued_ = nullptr;
  ClientCall* last_queued_ = nullptr;
  uint32_t last_xid_;
  ClientTime paused_until_ = ClientTime::min();
  ClientTime renewed_at_{};
  bool broken_ = false;

  uint64_t sessions_made_ = 0;
  uint64_t replies_received_ = 0;
  uint64_t bytes_sent_ = 0;
  uint64_t bytes_received_ = 0;
};

}  // namespace nfsxdr

#endif  // NFSXDR_SESSION_CLIENT_SESSION_H_
