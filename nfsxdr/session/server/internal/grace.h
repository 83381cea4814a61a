// Grace: the time after a restart in which only reclaims are granted, and the embedder's list of
// the clients that may make them (RFC 5661 §8.4.2.1, §8.4.3).
#ifndef NFSXDR_SESSION_SERVER_INTERNAL_GRACE_H_
#define NFSXDR_SESSION_SERVER_INTERNAL_GRACE_H_

#include <atomic>
#include <mutex>
#include <set>
#include <string>

#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/session/server/internal/records.h"
#include "nfsxdr/session/server/server_options.h"

namespace nfsxdr::internal {

// Thread-safe.
class Grace {
 public:
  explicit Grace(const SessionServerOptions& options)
      : options_(options), ended_early_(options.recorded_clients == 0U) {}

  bool Lasts(ServerTime now) const { return now < options_.grace_end && !ended_early_; }
  // kOk if the client may now open or lock, anew or as a reclaim.
  Nfsstat4 Admit(ServerClient& client, bool reclaims, ServerTime now);
  // For RECLAIM_COMPLETE.
  Nfsstat4 Complete(ServerClient& client, ServerTime now);
  // Takes the client off the lists. Unless that succeeds, what it holds must go to no other.
  Nfsstat4 Unlist(ServerClient& client, ServerTime now);

 private:
  bool MayReclaim(const ServerClient& client, ServerTime now) const;
  Nfsstat4 Record(ServerClient& client, bool listed) const;
  // Records a client that will reclaim no more.
  Nfsstat4 Settle(ServerClient& client, bool listed, ServerTime now);

  const SessionServerOptions& options_;
  std::atomic<bool> ended_early_;
  std::mutex mutex_;
  std::set<std::string> settled_;  // of the last run's list
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_SESSION_SERVER_INTERNAL_GRACE_H_
