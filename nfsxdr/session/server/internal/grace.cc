#include "nfsxdr/session/server/internal/grace.h"

namespace nfsxdr::internal {

bool Grace::MayReclaim(const ServerClient& client, ServerTime now) const {
  return Lasts(now) && options_.may_reclaim && options_.may_reclaim(client.owner);
}

Nfsstat4 Grace::Record(ServerClient& client, bool listed) const {
  const Nfsstat4 status = options_.record_client(client.owner, listed);
  if (status == Nfsstat4::kOk) client.listed = listed;
  return status;
}

Nfsstat4 Grace::Settle(ServerClient& client, bool listed, ServerTime now) {
  const bool was_awaited = options_.recorded_clients && MayReclaim(client, now);
  const Nfsstat4 status = Record(client, listed);
  if (was_awaited && (listed || status == Nfsstat4::kOk)) {
    const std::lock_guard lock(mutex_);
    settled_.insert(client.owner);
    if (settled_.size() >= options_.recorded_clients) ended_early_ = true;
  }
  return status;
}

// RFC 5661 §18.51.3.
Nfsstat4 Grace::Admit(ServerClient& client, bool reclaims, ServerTime now) {
  const bool complete = client.reclaim_complete;
  if (reclaims) return !complete && MayReclaim(client, now) ? Nfsstat4::kOk : Nfsstat4::kNoGrace;
  if (!complete) return Nfsstat4::kGrace;
  if (Lasts(now)) {
    if (options_.may_reclaim && !options_.recorded_clients)
      options_.report("new opens wait until grace_end: set recorded_clients to end grace sooner");
    return Nfsstat4::kGrace;
  }
  // A client need not heed a failed RECLAIM_COMPLETE, so its opens fail as long as the list does.
  return client.listed ? Nfsstat4::kOk : Record(client, true);
}

Nfsstat4 Grace::Complete(ServerClient& client, ServerTime now) {
  if (client.reclaim_complete.exchange(true) && client.listed) return Nfsstat4::kCompleteAlready;
  return Settle(client, true, now);
}

Nfsstat4 Grace::Unlist(ServerClient& client, ServerTime now) { return Settle(client, false, now); }

}  // namespace nfsxdr::internal
