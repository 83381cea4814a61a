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

struct SessionServerOptions {
  // The server's owner and scope (RFC 5661 §2.10.4), of which 1024 bytes are sent. No other server
  // may share it, and clients reclaim only if it outlasts a restart. Empty is a name for this run.
  std::string owner{};
  // Keeps the ids of one run apart from those of every other. It is random unless given.
  std::optional<uint64_t> instance{};
  // The EXCHGID4_FLAG_USE_* flags.
  uint32_t roles = kExchgid4FlagUseNonPnfs;
  std::chrono::seconds lease{90};

  // The most that a session is granted. maxread and maxwrite default to `max_io_size`.
  uint32_t max_io_size = 1 << 20;
  uint32_t max_message_size = (1 << 20) + (16 << 10);
  uint32_t max_cached_reply_size = 4096;
  uint32_t max_operations = 64;
  uint32_t max_slots = 64;

  uint32_t max_clients = 1024;
  uint32_t max_sessions = 1024;
  uint32_t max_sessions_per_client = 16;
  uint32_t max_opens = 8192;
  uint32_t max_opens_per_client = 1024;
  // Each locked range counts, and each lock stateid.
  uint32_t max_locks = 65536;
  uint32_t max_locks_per_client = 4096;

  // No function below may call the SessionServer. Any thread that serves may call them.

  // Makes what SessionRequest::client_data() gives. It is called with a client's first session.
  std::function<std::shared_ptr<void>()> make_client_data{};

  // Reclaims after a restart need a list of clients in stable storage (RFC 5661 §8.4.3). Without
  // these three, every reclaim is NO_GRACE, and clients open their files anew.
  // Until this time only reclaims are granted.
  std::chrono::steady_clock::time_point grace_end{};
  // Whether the last run left this client on the list.
  std::function<bool(std::string_view client_owner)> may_reclaim{};
  // Puts a client on this run's list, or takes it off both lists, before it returns.
  std::function<void(std::string_view client_owner, bool listed)> record_client{};
};

}  // namespace nfsxdr

#endif  // NFSXDR_SESSION_SERVER_OPTIONS_H_
