// ClientList: the clients that may reclaim after a restart, in stable storage (RFC 5661 §8.4.3).
//
// The file "clients" is text: "nfsxdr clients 1", which is the format's version; the server's name;
// its lease in seconds; a line of hex for each client's owner string; and "end".
#ifndef NFSXDR_SERVER_INTERNAL_CLIENT_LIST_H_
#define NFSXDR_SERVER_INTERNAL_CLIENT_LIST_H_

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

#include "nfsxdr/server/internal/system.h"
#include "nfsxdr/session/server/server_options.h"

namespace nfsxdr::internal::serving {

// Thread-safe.
class ClientList {
 public:
  // Reads the list, and sets what `options` says of the owner and of grace. Returns why it cannot.
  std::string Open(const std::string& directory, SessionServerOptions& options);
  // Once grace is over, drops the clients that have not come back. Others may then get what those
  // held, but only after this has succeeded.
  Nfsstat4 DropAbsentees(std::chrono::steady_clock::time_point now);

 private:
  using Owners = std::set<std::string, std::less<>>;

  std::string Parse(const std::string& text, std::chrono::seconds& last_lease);
  Nfsstat4 Record(std::string_view owner, bool listed);
  Nfsstat4 Store(const Owners& awaited, const Owners& present);

  OwnedFd directory_;
  std::string server_name_;
  std::chrono::seconds lease_{};
  std::chrono::steady_clock::time_point grace_end_{};
  std::atomic<bool> awaits_any_ = false;
  std::mutex mutex_;
  Owners awaited_;  // of the last run
  Owners present_;
};

}  // namespace nfsxdr::internal::serving

#endif  // NFSXDR_SERVER_INTERNAL_CLIENT_LIST_H_
