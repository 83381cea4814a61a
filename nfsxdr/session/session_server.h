// SessionServer: the clients, sessions, opens and locks of one NFSv4.1 or 4.2 server.
#ifndef NFSXDR_SESSION_SESSION_SERVER_H_
#define NFSXDR_SESSION_SESSION_SERVER_H_

#include <atomic>
#include <chrono>
#include <cstddef>
#include <vector>

#include "nfsxdr/nfs4/serving/write_verifier.h"
#include "nfsxdr/session/server/internal/back_channels.h"
#include "nfsxdr/session/server/internal/clients.h"
#include "nfsxdr/session/server/internal/grace.h"
#include "nfsxdr/session/server/internal/slots.h"
#include "nfsxdr/session/server/internal/state.h"
#include "nfsxdr/session/server/server_options.h"  // IWYU pragma: export

namespace nfsxdr {

namespace internal {
class SessionOperations;
}  // namespace internal

// Holds the clients, sessions, opens and locks of one NFSv4.1 or 4.2 server. Make one, and give it
// to each SessionCall, which it must outlive. It is thread-safe. Nothing in it survives a restart.
class SessionServer {
 public:
  // Starts with no clients.
  explicit SessionServer(SessionServerOptions options = {});
  SessionServer(const SessionServer&) = delete;
  SessionServer& operator=(const SessionServer&) = delete;
  ~SessionServer() { state_.Retire(); }

  // The options, with `owner`, `instance` and `report` filled in.
  const SessionServerOptions& options() const { return options_; }

  // Ends the clients whose leases have run out, with their sessions, opens and locks, and returns
  // how many. The server does so itself when they are in another client's way. Call it every few
  // seconds to have the objects of their opens released sooner.
  size_t ExpireLeases(std::chrono::steady_clock::time_point now) { return clients_.Expire(now); }

  // The clients that have had a session, and have not ended.
  std::vector<ClientInfo> Clients() { return clients_.List(); }
  // Ends a client, with its sessions, opens and locks. Returns kOk; kStaleClientid if there is no
  // such client; kDelay while one of its calls is running; or the status of `record_client`.
  Nfsstat4 Evict(Clientid4 id, std::chrono::steady_clock::time_point now) {
    return clients_.Evict(id, now);
  }

  // Internal. For the library's own handler.
  internal::StateTable& state() { return state_; }
  // Internal. For the library's own connections.
  internal::BackChannels& back_channels() { return back_channels_; }

 private:
  template <class Server>
  friend class SessionCall;
  friend class SessionRequest;
  friend class internal::SessionOperations;

  const SessionServerOptions options_;
  internal::SessionTable sessions_;
  internal::BackChannels back_channels_;
  internal::StateTable state_;
  internal::Grace grace_;
  internal::ClientTable clients_;
  WriteVerifier write_verifier_;
  alignas(64) std::atomic<Changeid4> last_change_;  // given for a file that has none of its own
};

}  // namespace nfsxdr

#endif  // NFSXDR_SESSION_SESSION_SERVER_H_
