// What the embedder of a SessionServer chooses, and the limits that bound its memory.
#ifndef NFSXDR_SESSION_SERVER_OPTIONS_H_
#define NFSXDR_SESSION_SERVER_OPTIONS_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "nfsxdr/proto/nfs4.h"

namespace nfsxdr {

// Settings for a SessionServer, and the limits that bound its memory. Any thread that serves may
// call the functions in it, and those must not call the SessionServer.
struct SessionServerOptions {
  // The server's owner and scope (RFC 5661 §2.10.4), of which 1024 bytes are sent. No other server
  // may share it, and clients reclaim only if it stays the same after a restart. If it is empty, a
  // name is made for this run.
  std::string owner{};
  // Keeps the ids of one run apart from those of every other. It is random unless given.
  std::optional<uint64_t> instance{};
  // The EXCHGID4_FLAG_USE_* flags: whether it is a plain, metadata or data server.
  uint32_t roles = kExchgid4FlagUseNonPnfs;
  // How long a silent client keeps its sessions, opens and locks.
  std::chrono::seconds lease{90};

  // The default for the attributes maxread and maxwrite.
  uint32_t max_io_size = 1 << 20;
  // The largest request and reply that a session is granted. Size the reply's XdrBuf for it.
  uint32_t max_message_size = (1 << 20) + (16 << 10);
  uint32_t max_cached_reply_size = 4096;  // the same for a reply that is kept for a retry
  uint32_t max_operations = 64;           // the most in one COMPOUND
  uint32_t max_slots = 64;                // the most calls in flight in one session

  // Past this, the longest silent client that holds nothing is forgotten, or else the answer is
  // DELAY.
  uint32_t max_clients = 1024;
  uint32_t max_sessions = 1024;           // in all; past it, DELAY
  uint32_t max_sessions_per_client = 16;  // past it, NOSPC
  uint32_t max_opens = 8192;              // in all; past it, DELAY
  uint32_t max_opens_per_client = 1024;   // past it, NOSPC
  // Past max_locks or max_locks_per_client, DELAY. Each locked range counts, and each lock stateid.
  uint32_t max_locks = 65536;
  uint32_t max_locks_per_client = 4096;

  // Makes what SessionRequest::client_data() returns. It is called for a client's first session.
  std::function<std::shared_ptr<void>()> make_client_data{};

  // Until this time only reclaims are granted. Reclaims after a restart need a list of clients in
  // stable storage (RFC 5661 §8.4.3). Unless this and the next two are set, every reclaim is
  // NO_GRACE, and clients open their files anew.
  std::chrono::steady_clock::time_point grace_end{};
  // Returns whether the last run left this client on the list.
  std::function<bool(std::string_view client_owner)> may_reclaim{};
  // Puts a client on this run's list or, if `listed` is false, takes it off both lists. That must
  // be in stable storage before it returns.
  std::function<void(std::string_view client_owner, bool listed)> record_client{};
};

}  // namespace nfsxdr

#endif  // NFSXDR_SESSION_SERVER_OPTIONS_H_
