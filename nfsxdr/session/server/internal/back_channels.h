// BackChannels: the calls that a server makes to its clients, on connections that those have opened
// (RFC 5661 §2.10.3.1, §2.10.6, §20.9).
#ifndef NFSXDR_SESSION_SERVER_INTERNAL_BACK_CHANNELS_H_
#define NFSXDR_SESSION_SERVER_INTERNAL_BACK_CHANNELS_H_

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/session/server/internal/records.h"
#include "nfsxdr/session/server/internal/slots.h"

namespace nfsxdr::internal {

// A connection that can carry callbacks.
class CallbackPort {
 public:
  // Takes a whole record. It is called under locks, and must not call the SessionServer.
  virtual void SendCallback(std::string record) = 0;

 protected:
  ~CallbackPort() = default;
};

// CB_RECALL, CB_LAYOUTRECALL or CB_NOTIFY_LOCK. None does harm if it runs twice.
struct Callback {
  NfsCbOpnum4 operation{};
  uint64_t key = 0;  // for its Outcome
  std::string handle{};
  Stateid4 stateid{};
  Layouttype4 layout_type{};
  std::optional<CallName> granted_by{};
  std::string lock_owner{};
};

// Thread-safe. Its lock comes after all others of the session layer.
class BackChannels {
 public:
  struct Outcome {
    uint64_t key = 0;
    Nfsstat4 status{};
  };

  void Attach(uint64_t connection, CallbackPort& port);
  void Detach(uint64_t connection);
  bool IsAttached(uint64_t connection);

  // Gives a new session a channel, unless `connection` is not attached or the limits are too low.
  bool Open(ServerSession& session, const CreateSession4Args& args,
            const CreateSession4Resok& created, uint32_t minor_version, uint64_t connection);
  void Bind(const ServerSession& session, uint64_t connection);
  void SetProgram(const ServerSession& session, uint32_t program,
                  const List<CallbackSecParms4>& security);
  // Its unanswered callbacks go to the client's other sessions, or to its next.
  void Close(Clientid4 client, const ServerSession& session);
  void EndClient(Clientid4 client);

  bool CanReach(Clientid4 client);
  // Returns a number for Cancel(). Unless cancelled, it is tried until it has an Outcome.
  uint64_t Send(Clientid4 client, Callback callback);
  // The same for a mere hint, which is dropped if it cannot go soon.
  void Hint(Clientid4 client, Callback callback);
  void Cancel(Clientid4 client, uint64_t serial);
  std::optional<Outcome> TakeReply(uint64_t connection, const Bytes& message);
  // Once a second.
  void Tick();

 private:
  struct Slot {
    Sequenceid4 sequence = 1;
    // Until CB_SEQUENCE has passed, the slot may carry nothing else: the client may have run it.
    std::optional<Callback> call{};
    uint64_t serial = 0;  // zero once cancelled
    uint32_t xid = 0;
    uint64_t sent_on = 0;  // zero if it is to be sent again
    unsigned silent_ticks = 0;
    unsigned refusals = 0;
  };
  struct Path {
    uint64_t connection = 0;
    bool is_stalled = false;  // a callback on it is overdue
  };
  struct Channel {
    ServerSession* session = nullptr;
    Sessionid4 id{};
    uint32_t minor_version = 0;
    uint32_t max_size = 0;
    std::vector<Slot> slots{};
    size_t usable_slots = 0;
    uint32_t program = 0;
    AuthFlavor flavor = AuthFlavor::kNone;
    std::string credential{};
    std::vector<Path> paths{};
    bool had_path = false;
    bool is_faulty = false;
  };
  struct Client {
    Clientid4 id = 0;
    std::vector<Channel> channels{};
    std::map<uint64_t, Callback> waiting{};
  };
  struct Port {
    CallbackPort* port = nullptr;
    bool was_bound = false;
  };

  static uint64_t WorkingPath(const Channel& channel);
  static bool IsReachable(const Client& client);
  static void ShowStatus(const Client& client);
  static void SetSecurity(Channel& channel, const List<CallbackSecParms4>& security);
  Channel* FindChannel(const ServerSession& session);
  static void DropPath(Channel& channel, uint64_t connection);
  void Transmit(const Client& client, Channel& channel, Slot& slot);
  void Dispatch(Client& client);
  void Requeue(Client& client, Slot& slot);
  void Vacate(Slot& slot);
  std::optional<Outcome> Conclude(Client& client, Channel& channel, Slot& slot,
                                  const Bytes& message);

  std::mutex mutex_;
  std::map<uint64_t, Port> ports_;
  std::map<Clientid4, Client> clients_;
  std::map<uint32_t, Clientid4> awaited_;  // by xid
  uint64_t last_serial_ = 0;
  uint32_t last_xid_ = 0;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_SESSION_SERVER_INTERNAL_BACK_CHANNELS_H_
