#include "examples/server/registry.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <vector>

#include "examples/server/options.h"

namespace nfsxdr::server {
namespace {

// A call or reply that holds only SEQUENCE.
constexpr uint32_t kMinMessageSize = 88;

ChannelAttrs4 Grant(const ChannelAttrs4& asked) {
  return {.maxrequestsize = std::min(asked.maxrequestsize, kMaxMessageSize),
          .maxresponsesize = std::min(asked.maxresponsesize, kMaxMessageSize),
          .maxresponsesize_cached = std::min(asked.maxresponsesize_cached, kMaxCachedReplySize),
          .maxoperations = std::min(asked.maxoperations, kMaxOperations),
          .maxrequests = std::min(asked.maxrequests, kMaxSlots)};
}

}  // namespace

std::string ToStdString(const Bytes& bytes) {
  std::string text(bytes.size(), '\0');
  bytes.CopyTo(std::as_writable_bytes(std::span(text)));
  return text;
}

Registry::Record* Registry::FindOwner(const Bytes& owner, bool confirmed) {
  for (auto& [id, record] : records_) {
    if (record.last_created.has_value() == confirmed && Bytes(record.owner) == owner)
      return &record;
  }
  return nullptr;
}

// A client without a session gives way, the oldest first.
bool Registry::MakeRoomForClient() {
  if (records_.size() < kMaxClients) return true;
  const auto idle = std::find_if(records_.begin(), records_.end(),
                                 [](const auto& entry) { return entry.second.sessions == 0; });
  if (idle == records_.end()) return false;
  Forget(idle->first);
  return true;
}

void Registry::Forget(Clientid4 id) {
  std::erase_if(sessions_, [&](const auto& entry) {
    if (entry.second->client().id() == id) entry.second->Destroy();
    return entry.second->destroyed();
  });
  records_.at(id).client->CloseAll();
  records_.erase(id);
}

Nfsstat4 Registry::ExchangeId(const ExchangeId4Args& args, ExchangeId4Resok& result) {
  const ClientOwner4& owner = args.clientowner;
  const std::lock_guard lock(mutex_);
  const Record* record = FindOwner(owner.ownerid, /*confirmed=*/true);
  if (record != nullptr && record->verifier == owner.verifier) {
    result.flags |= kExchgid4FlagConfirmedR;
  } else if ((args.flags & kExchgid4FlagUpdConfirmedRecA) != 0) {
    return record == nullptr ? Nfsstat4::kNoent : Nfsstat4::kNotSame;
  } else {
    if (const Record* earlier = FindOwner(owner.ownerid, /*confirmed=*/false)) {
      Forget(earlier->client->id());
    }
    if (!MakeRoomForClient()) return Nfsstat4::kDelay;
    const Clientid4 id = ++last_id_;
    record = &(
        records_[id] = {std::make_shared<Client>(id), ToStdString(owner.ownerid), owner.verifier});
  }
  result.clientid = record->client->id();
  result.sequenceid = record->next_sequence();
  return Nfsstat4::kOk;
}

Nfsstat4 Registry::CreateSession(const CreateSession4Args& args, CreateSession4Resok& result) {
  const std::lock_guard lock(mutex_);
  const auto found = records_.find(args.clientid);
  if (found == records_.end()) return Nfsstat4::kStaleClientid;
  Record& record = found->second;
  if (record.last_created && args.sequence == record.last_created->sequence) {
    result = *record.last_created;
    return Nfsstat4::kOk;
  }
  if (args.sequence != record.next_sequence()) return Nfsstat4::kSeqMisordered;

  const ChannelAttrs4 limits = Grant(args.fore_chan_attrs);
  if (limits.maxrequests == 0 || limits.maxoperations == 0) return Nfsstat4::kInval;
  if (std::min(limits.maxrequestsize, limits.maxresponsesize) < kMinMessageSize) {
    return Nfsstat4::kToosmall;
  }
  // The client has restarted, and what it held before is void.
  const Record* earlier = FindOwner(record.owner, /*confirmed=*/true);
  if (earlier != nullptr && earlier != &record) Forget(earlier->client->id());
  if (record.sessions == kMaxSessionsPerClient) return Nfsstat4::kNospc;
  if (sessions_.size() == kMaxSessions) return Nfsstat4::kDelay;

  // No flag is granted: nothing is persistent, and with nothing to recall there is no back channel.
  result = {.sequence = args.sequence,
            .fore_chan_attrs = limits,
            .back_chan_attrs = Grant(args.back_chan_attrs)};
  const uint64_t id[] = {args.clientid, ++last_id_};
  std::memcpy(result.sessionid.data(), id, sizeof id);
  sessions_[result.sessionid] = std::make_shared<Session>(result.sessionid, record.client, limits);
  ++record.sessions;
  record.last_created = result;
  record.client->RenewLease();
  return Nfsstat4::kOk;
}

std::shared_ptr<Session> Registry::FindSession(const Sessionid4& id) {
  const std::lock_guard lock(mutex_);
  const auto found = sessions_.find(id);
  return found != sessions_.end() ? found->second : nullptr;
}

Nfsstat4 Registry::DestroySession(const Sessionid4& id) {
  const std::lock_guard lock(mutex_);
  const auto found = sessions_.find(id);
  if (found == sessions_.end()) return Nfsstat4::kBadsession;
  found->second->Destroy();
  --records_.at(found->second->client().id()).sessions;
  sessions_.erase(found);
  return Nfsstat4::kOk;
}

Nfsstat4 Registry::DestroyClient(Clientid4 id) {
  const std::lock_guard lock(mutex_);
  const auto found = records_.find(id);
  if (found == records_.end()) return Nfsstat4::kStaleClientid;
  if (found->second.sessions != 0 || found->second.client->HasOpens())
    return Nfsstat4::kClientidBusy;
  Forget(id);
  return Nfsstat4::kOk;
}

void Registry::Tick() {
  const std::lock_guard lock(mutex_);
  std::vector<Clientid4> expired;
  for (const auto& [id, record] : records_) {
    record.client->Tick();
    if (record.client->idle_seconds() > kLeaseSeconds) expired.push_back(id);
  }
  for (const Clientid4 id : expired) Forget(id);
}

}  // namespace nfsxdr::server
