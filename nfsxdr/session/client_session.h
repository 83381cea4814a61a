// ClientSession: the client's side of an NFSv4.1 or 4.2 session (RFC 5661 §2.10), with no socket,
// thread or clock. Give it the bytes that came and the time; it gives the bytes to send.
#ifndef NFSXDR_SESSION_CLIENT_SESSION_H_
#define NFSXDR_SESSION_CLIENT_SESSION_H_

#include <sys/uio.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "nfsxdr/rpc/credential.h"
#include "nfsxdr/session/client/client_call.h"
#include "nfsxdr/session/client/client_error.h"
#include "nfsxdr/session/client/internal/input.h"

namespace nfsxdr {

namespace internal {
class BackChannel;
class ClientSetup;
}  // namespace internal

// Settings for a ClientSession.
struct ClientOptions {
  static constexpr uint32_t kMaxIoSize = 8 << 20;  // the most that `io_size` may be
  static constexpr uint32_t kMaxSlots = 64;        // the most that `slots` may be
  static constexpr uint32_t kMaxConnections = 16;  // the most that `connections` may be

  // Names this client to the server, in at most 1024 bytes. If it is empty, a unique name is made.
  // Of two clients with one name, the server drops the state of the earlier.
  std::string owner{};
  // Tells the runs of one `owner` apart. If it is 0, a random one is made.
  uint64_t incarnation = 0;
  // From MakeCredential(); it is copied. The default is AUTH_NONE, which most servers refuse.
  OpaqueAuth credential{};
  // The largest read or write, in bytes. It is kept from 1 to kMaxIoSize, and the server may grant
  // less.
  uint32_t io_size = 1 << 20;
  // The most calls in flight, up to kMaxSlots; the server may grant fewer. With 0 it is kMaxSlots,
  // of which one SparseReader or SparseWriter takes 8.
  uint32_t slots = 0;
  // How long a call is tried again while the server is busy, or losing sessions.
  std::chrono::milliseconds patience = std::chrono::seconds(120);
  // For EXCHANGE_ID, such as kExchgid4FlagUsePnfsMds.
  uint32_t exchange_flags = 0;
  // For testing servers: unless it is 0, the ca_maxresponsesize to ask for, which must be over
  // 1024. A reply that exceeds it is still taken.
  uint32_t max_reply_size = 0;
  // How long a call waits for the grace period of a restarted server, if longer than `patience`.
  std::chrono::milliseconds grace_patience = std::chrono::minutes(15);
  // How many connections the session is spread over. It is kept from 1 to kMaxConnections.
  uint32_t connections = 1;
  // If set, a pNFS metadata server is asked for a back channel. This is then given each callback,
  // such as CB_LAYOUTRECALL, and returns its status; the operation borrows the session's memory. It
  // may submit calls. The session itself answers replays, and all that is about slots or
  // delegations.
  std::function<Nfsstat4(const NfsCbArgop4&)> on_callback{};
  // For sessions that share an `owner`, as those with pNFS data servers do: whether another has
  // this id(). A server with two addresses may grant both the same, and is then asked again.
  std::function<bool(const Sessionid4&)> is_id_taken{};
};

// The client's side of an NFSv4.1 or 4.2 session, with no socket, thread or clock. Send what
// Output() gives, and read what arrives into InputBuffers(). For a client that needs no
// sockets of yours, use RemoteClient.
//
// It sets itself up when the first call is submitted, renews its lease, waits out DELAY and GRACE,
// and sends calls again after a reconnect. After a restart of the server it makes a new session,
// and opens every ClientFile again; so too a file whose open the server has dropped. Failures go to
// each call's OnFailure(). A call that is put off holds up no other.
//
// Where a method takes a `connection`, that is a number below `options().connections`.
//
// It allocates when it is made, to open files, and after a failure. One thread at a time may use
// it, and it must outlive its calls, files, readers and writers.
class ClientSession : private internal::ClientInput::Streams {
 public:
  // Copies `options`. Nothing is sent until a call is submitted.
  explicit ClientSession(const ClientOptions& options);
  ClientSession(const ClientSession&) = delete;
  ClientSession& operator=(const ClientSession&) = delete;
  ~ClientSession();

  // Queues a call, which is borrowed until it ends and must not be submitted again before that.
  // If it reads or writes a `file`, name that: it then fails unsent while a lock of that is lost.
  void Submit(ClientCall& call, ClientCall::Effect effect, const ClientFile* file = nullptr) {
    call.effect_ = effect;
    call.file_ = file;
    call.withdrawn_ = false;
    call.retries_.reset();
    Enqueue(call);
  }
  // Fails a call with kCancelled, at once if it waits to be sent. One that is on the wire ends as
  // usual, but is not tried again. It does nothing to a call that has ended.
  void Withdraw(ClientCall& call);
  // Ends the session and the client ID once no call is left; drive it until idle(). Close every
  // file first.
  void Close();
  // Fails every call with `why`, and makes the connection broken(). Those that were sent may still
  // run, so a later call, or Close(), first makes sure that they no longer can.
  void Abort(const ClientError& why);
  // Whether a call with an effect has failed, and may still run.
  bool has_call_in_doubt() const;
  // Whether a ClientFile holds a lock, which depends on the lease.
  bool has_locks() const;
  // Whether there is nothing to send and no reply to wait for.
  bool idle() const;

  // Returns the next bytes to send, record marks included. They are valid until the next call of
  // any method that is not const. Send any number of them, call Sent(), and ask again until there
  // are none. Ask after everything that you do to the session, and at wake_time().
  Bytes Output(ClientTime now, uint32_t connection = 0);
  // Reports that the first `count` bytes of Output() have been sent.
  void Sent(size_t count, uint32_t connection = 0) {
    Lane& lane = lanes_[connection];
    count = internal::Min(count, lane.unsent);
    lane.unsent -= count;
    if (lane.unsent == 0) sending_slots_ &= ~std::exchange(lane.sending_bit, 0);
    bytes_sent_ += count;
  }
  // When Output() will have more to give even if nothing arrives; ClientTime::max() if never.
  ClientTime wake_time() const;

  // The memory to read the socket into. Call Received() before anything else. The data of a
  // SparseReader then goes straight to where it belongs.
  std::span<const iovec> InputBuffers(uint32_t connection = 0) {
    return lanes_[connection].input.Buffers();
  }
  // Reports that `count` bytes have been read into InputBuffers(), and runs OnReply() or
  // OnFailure() of each call that this ends. A malformed reply aborts the session with kBadReply.
  void Received(size_t count, ClientTime now, uint32_t connection = 0);

  // Whether a reply is due. If none comes for too long, close the connection or Abort().
  bool awaits_reply() const;
  // The same for one connection.
  bool awaits_reply(uint32_t connection) const;
  // Whether the connection must be closed. Until Disconnected() nothing is sent or received.
  bool broken() const { return broken_; }
  // Call it whenever a connection ends, and close the others. What Output() gives next is for new
  // connections.
  void Disconnected();

  // The minor version in use: 2, unless the server has only 1.
  uint32_t minor_version() const { return minor_version_; }
  // The largest read or write that the server has granted. Until there is a session, what will be
  // asked for.
  uint32_t io_size() const { return io_size_; }
  // The same for the operations in one call, SEQUENCE included.
  uint32_t max_operations() const { return max_operations_; }
  // How many calls one SparseReader or SparseWriter keeps in flight.
  uint32_t transfer_depth() const { return transfer_depth_; }
  // The server's number for this client; 0 until it has given one.
  Clientid4 clientid() const { return clientid_; }
  // The server's name for the latest session; all zeros before the first.
  const Sessionid4& id() const { return id_; }
  // The EXCHGID4_FLAG_* that the server gave, which name its pNFS roles.
  uint32_t server_flags() const { return server_flags_; }

  // The options, after they were brought within their limits.
  const ClientOptions& options() const { return options_; }
  // How many sessions there have been. When it goes up, locks and layouts that your own calls took
  // may be lost.
  uint64_t sessions_made() const { return sessions_made_; }
  // The SEQ4_STATUS_* flags of the latest reply. They tell when such locks and layouts are revoked.
  uint32_t status_flags() const { return status_flags_; }
  // How often the server has lost or revoked state of this client's, or said that its callbacks do
  // not get through. When it goes up, stop using layouts.
  uint64_t state_losses() const { return state_losses_; }
  // Whether the lease has a third of its time left, and the server has answered since the last
  // connection ended. If not, make a call before you use a layout.
  bool has_fresh_lease(ClientTime now) const;
  // How many replies have arrived, those of the set-up included.
  uint64_t replies_received() const { return replies_received_; }
  // bytes_sent() and bytes_received() count all traffic, record marks included.
  uint64_t bytes_sent() const { return bytes_sent_; }
  uint64_t bytes_received() const { return bytes_received_; }

 private:
  friend class ClientFile;
  friend class internal::BackChannel;
  friend class internal::ClientSetup;
  friend class SparseReader;
  struct Slot;

  // One connection.
  struct Lane {
    // The request that Output() gave last, and how much of it is still to be sent.
    Slot* sending = nullptr;
    uint64_t sending_bit = 0;
    size_t unsent = 0;
    internal::ClientInput input;
    // Records that take no slot, such as replies to callbacks: those that wait, and the one that
    // Output() gave last, if `sending` is null.
    std::vector<std::vector<std::byte>> waiting_records{};
    std::vector<std::byte> record{};
  };

  // What readers have learnt of the server, which may be another program after a restart.
  struct ReadHabits {
    uint64_t of_session = 0;
    bool sends_holes = false;
    bool read_plus_fails = false;
    std::string_view lasting_reason{};
  };

  void Adopt(const CreateSession4Resok& granted);

  void Enqueue(ClientCall& call) {
    call.next_ = nullptr;
    (last_queued_ != nullptr ? last_queued_->next_ : first_queued_) = &call;
    last_queued_ = &call;
  }
  bool HasFreeSlot() const;
  ClientCall& Dequeue();
  bool has_waiting_calls() const { return first_queued_ != nullptr || first_put_off_ != nullptr; }
  ClientTime RenewalTime() const;
  Bytes AnyOutput(ClientTime now, Lane& lane);
  void EndPauses(ClientTime now);
  void ChooseOutput(ClientTime now, Lane& lane);
  bool has_waiting_records() const;
  void ChooseRecord(Lane& lane);
  bool SetupGoesNext(ClientTime now);
  void BeginToSend(Slot& slot, size_t size, Lane& lane);
  void ResetLanes();
  void Prepare(Slot& slot, bool in_session);
  Slot* Start(ClientCall& call, bool in_session, Lane& lane, ClientTime now);
  ClientCall& Release(Slot& slot);

  internal::ResultStream* StreamOf(uint32_t xid) override;
  uint64_t AwaitedSlots() const;
  Slot* SlotAwaiting(uint32_t xid);
  void TakePieces(size_t count, ClientTime now);
  bool TakeUsualMessage(std::span<const std::byte> message, ClientTime now);
  void TakeAnyMessage(const Bytes& message, ClientTime now);
  void TakeCallback(const Bytes& message);
  bool TakeSequence(Slot& slot, CompoundReply& results, ClientTime now);
  bool AcceptSequence(Slot& slot, const Sequence4Resok& sequence, ClientTime now);
  void UseFewerSlots(uint32_t answered, Slotid4 highest, Slotid4 target);
  void SequenceFailed(Slot& slot, Nfsstat4 status, ClientTime now);
  void TakeStatusFlags(uint32_t flags);
  void Doubt(const Slot& slot);
  bool MayWorkLater(ClientCall& call, Nfsstat4 status, ClientTime now);
  std::chrono::milliseconds PatienceOf(const ClientCall& call, Nfsstat4 why) const;
  bool Pause(ClientCall& call, Nfsstat4 why, ClientTime now);
  ClientError GaveUp(const ClientCall& call, Nfsstat4 why) const;
  void TryAgain(ClientCall& call, Nfsstat4 why, ClientTime now);

  ClientOptions options_;
  CredentialStorage credential_{};
  std::unique_ptr<internal::ClientSetup> setup_;
  std::unique_ptr<internal::BackChannel> back_channel_;
  std::vector<Lane> lanes_;
  Lane* receiving_ = nullptr;
  uint32_t transfer_depth_;
  ReadHabits read_habits_;

  uint32_t minor_version_ = 2;
  Clientid4 clientid_ = 0;
  Sessionid4 id_{};
  uint32_t io_size_;
  uint32_t max_operations_;
  uint32_t max_request_size_;
  uint32_t granted_slots_ = 1;
  uint32_t usable_slots_ = 1;
  uint32_t status_flags_ = 0;
  uint32_t server_flags_ = 0;

  std::vector<Slot> slots_;
  // One bit for each slot: those that have a call, and those whose request is to be sent again.
  uint64_t busy_slots_ = 0;
  uint64_t slots_to_resend_ = 0;
  uint64_t paused_slots_ = 0;   // those of the latter that must wait first
  uint64_t sending_slots_ = 0;  // those whose request has not been sent whole
  ClientCall* first_queued_ = nullptr;
  ClientCall* last_queued_ = nullptr;
  ClientCall* first_put_off_ = nullptr;  // in the order of their next try
  uint32_t last_xid_;
  ClientTime paused_until_ = ClientTime::min();  // for the set-up, which all else waits for
  ClientTime renewed_at_{};
  // When the call that was answered last was begun. Its reply may have waited long to be read.
  ClientTime surely_renewed_at_{};
  bool broken_ = false;
  // The usual state: set up, connected, and with nothing paused or to send again. False is always
  // safe. Whatever may end that state clears it, and AnyOutput() finds it anew.
  bool flowing_ = false;

  uint64_t sessions_made_ = 0;
  uint64_t state_losses_ = 0;
  uint64_t replies_received_ = 0;
  uint64_t replies_when_disconnected_ = 0;
  uint64_t bytes_sent_ = 0;
  uint64_t bytes_received_ = 0;
};

}  // namespace nfsxdr

#endif  // NFSXDR_SESSION_CLIENT_SESSION_H_
