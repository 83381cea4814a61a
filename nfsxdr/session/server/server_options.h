// What the embedder of a SessionServer chooses, and the limits that bound its memory.
#ifndef NFSXDR_SESSION_SERVER_SERVER_OPTIONS_H_
#define NFSXDR_SESSION_SERVER_SERVER_OPTIONS_H_

#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "nfsxdr/proto/nfs4.h"

namespace nfsxdr {

// One client of a server, as SessionServer::Clients() lists it.
struct ClientInfo {
  Clientid4 id = 0;     // what Evict() takes
  std::string owner{};  // the name that the client gave itself: any bytes, so escape it to print it
  size_t sessions = 0;  // how many it has
  size_t opens = 0;     // how many it holds
  std::chrono::steady_clock::time_point last_heard{};  // to a tenth of a second
};

// The type of SessionServerOptions::record_client.
class ClientRecorder {
 public:
  // Records nothing.
  ClientRecorder() = default;
  // `record` returns an Nfsstat4, or nothing if it cannot fail.
  template <std::invocable<std::string_view, bool> Function>
  ClientRecorder(Function record)  // NOLINT(*-explicit-*)
      : record_([record = std::move(record)](std::string_view owner, bool listed) mutable {
          if constexpr (std::is_void_v<decltype(record(owner, listed))>) {
            record(owner, listed);
            return Nfsstat4::kOk;
          } else {
            return record(owner, listed);
          }
        }) {}

  // Calls the function, and returns its status.
  Nfsstat4 operator()(std::string_view client_owner, bool listed) const {
    return record_ ? record_(client_owner, listed) : Nfsstat4::kOk;
  }

 private:
  std::function<Nfsstat4(std::string_view, bool)> record_;
};

// Settings for a SessionServer, and the limits that bound its memory. Any thread that serves may
// call the functions in it, and those must not call the SessionServer.
struct SessionServerOptions {
  // The server's owner and scope (RFC 5661 §2.10.4), of which 1024 bytes are sent. No other server
  // may share it, and clients reclaim only if it stays the same after a restart. If it is empty, a
  // name is made for this run.
  std::string owner{};
  // The number in the default `owner`. It is random unless given, and no id depends on it.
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
  uint32_t max_sessions = 1024;             // in all; past it, DELAY
  uint32_t max_sessions_per_client = 16;    // past it, NOSPC
  uint32_t max_opens = 1 << 20;             // in all; past it, SERVERFAULT
  uint32_t max_opens_per_client = 1 << 18;  // past it, SERVERFAULT
  // Past max_locks or max_locks_per_client, SERVERFAULT. Each locked range counts, and each lock
  // stateid.
  uint32_t max_locks = 1 << 21;
  uint32_t max_locks_per_client = 1 << 19;

  // Makes what SessionRequest::client_data() returns. It is called for a client's first session.
  std::function<std::shared_ptr<void>()> make_client_data{};

  // Until this time only reclaims are granted. Reclaims after a restart need a list of clients in
  // stable storage (RFC 5661 §8.4.3). Unless this and the next two are set, every reclaim is
  // NO_GRACE, and clients open their files anew.
  std::chrono::steady_clock::time_point grace_end{};
  // Returns whether the last run left this client on the list.
  std::function<bool(std::string_view client_owner)> may_reclaim{};
  // Puts a client on this run's list or, if `listed` is false, takes it off both lists. It returns
  // kOk once that is in stable storage. Any other status, such as kNospc, is the client's answer.
  ClientRecorder record_client{};
  // How many clients the last run left on the list. Grace ends once all have sent RECLAIM_COMPLETE.
  std::optional<size_t> recorded_clients{};

  // Is given one line each time that a limit above is reached, or that the server's own code makes
  // a mistake. By default each different line goes to stderr, once in a process.
  std::function<void(std::string_view line)> report{};

  // For the server of a FileSystem. Past these, or past a quarter of them for one client, no more
  // are granted. Each LAYOUTGET counts.
  uint32_t max_delegations = 1 << 16;
  uint32_t max_layouts = 1 << 16;  // likewise
};

}  // namespace nfsxdr

#endif  // NFSXDR_SESSION_SERVER_SERVER_OPTIONS_H_
