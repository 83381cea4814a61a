#include "nfsxdr/session/server/internal/clients.h"

#include <algorithm>
#include <string>

#include "nfsxdr/xdr/text.h"

namespace nfsxdr::internal {
namespace {

// RFC 5661 §18.35.3, and RFC 7862 §14.1.
Nfsstat4 CheckExchangeId(const ExchangeId4Args& args, uint32_t minor_version) {
  const uint32_t defined = kExchgid4FlagSuppMovedRefer | kExchgid4FlagSuppMovedMigr |
                           kExchgid4FlagBindPrincStateid | kExchgid4FlagMaskPnfs |
                           kExchgid4FlagUpdConfirmedRecA |
                           (minor_version >= 2 ? kExchgid4FlagSuppFenceOps : 0);
  // Both kinds of state protection need RPCSEC_GSS.
  return (args.flags & ~defined) == 0 && args.state_protect.how() == StateProtectHow4::kNone
             ? Nfsstat4::kOk
             : Nfsstat4::kInval;
}

Nfsstat4 CheckCreateSession(const CreateSession4Args& args) {
  // The least messages: RPC and COMPOUND headers, and SEQUENCE or CB_SEQUENCE.
  constexpr uint32_t kLeastCall = 40 + 12 + 36;
  constexpr uint32_t kLeastReply = 24 + 12 + 44;
  constexpr uint32_t kLeastCallback = 40 + 16 + 40;
  constexpr uint32_t kLeastCallbackReply = 24 + 12 + 40;
  constexpr uint32_t kDefinedFlags =
      kCreateSession4FlagPersist | kCreateSession4FlagConnBackChan | kCreateSession4FlagConnRdma;
  const ChannelAttrs4& fore = args.fore_chan_attrs;
  const ChannelAttrs4& back = args.back_chan_attrs;
  if ((args.flags & ~kDefinedFlags) != 0 || fore.maxrequests == 0 || fore.maxoperations == 0) {
    return Nfsstat4::kInval;
  }
  if (fore.maxrequestsize < kLeastCall || fore.maxresponsesize < kLeastReply ||
      back.maxrequestsize < kLeastCallback || back.maxresponsesize < kLeastCallbackReply) {
    return Nfsstat4::kToosmall;
  }
  return CheckCallbackSecurity(args.sec_parms);
}

// No padding, and no RDMA. The counts of a back channel must stay as they were offered.
ChannelAttrs4 GrantChannel(const ChannelAttrs4& asked, const SessionServerOptions& most,
                           bool is_fore) {
  return {
      .maxrequestsize = std::min(asked.maxrequestsize, most.max_message_size),
      .maxresponsesize = std::min(asked.maxresponsesize, most.max_message_size),
      .maxresponsesize_cached = std::min(asked.maxresponsesize_cached, most.max_cached_reply_size),
      .maxoperations = std::min(asked.maxoperations, is_fore ? most.max_operations : UINT32_MAX),
      .maxrequests = std::min(asked.maxrequests, is_fore ? most.max_slots : UINT32_MAX)};
}

}  // namespace

Nfsstat4 CheckCallbackSecurity(const List<CallbackSecParms4>& choices) {
  for (const CallbackSecParms4& choice : choices) {
    if (choice.if_gss_handles() != nullptr) return Nfsstat4::kNoent;
  }
  return Nfsstat4::kOk;
}

ClientTable::ClientTable(const SessionServerOptions& options, SessionTable& sessions,
                         StateTable& state, Grace& grace, BackChannels& back_channels)
    : options_(options),
      sessions_(sessions),
      state_(state),
      grace_(grace),
      back_channels_(back_channels) {}

ClientTable::Record* ClientTable::FindOwner(std::string_view owner, bool confirmed) {
  const auto found = by_owner_.find({owner, confirmed});
  return found != by_owner_.end() ? found->second : nullptr;
}

bool ClientTable::HoldsState(const Record& record) {
  return !record.sessions.empty() || StateTable::HasStateids(*record.client);
}

// A client that waits for this server is not silent.
bool ClientTable::HasExpired(const Record& record, ServerTime now) const {
  return now > record.client->lease_start.load() + options_.lease &&
         std::ranges::none_of(record.sessions, [](const ServerSession* session) {
           return SessionTable::IsBusy(*session);
         });
}

bool ClientTable::EndSession(const Record& record, ServerSession& session, ServerSlot* own) {
  if (!sessions_.Destroy(session, own)) return false;
  back_channels_.Close(record.client->id, session);
  return true;
}

Nfsstat4 ClientTable::Forget(Record& record, ServerTime now, ServerSlot* own) {
  const std::shared_ptr<ServerClient> client = record.client;
  for (; !record.sessions.empty(); record.sessions.pop_back()) {
    if (!EndSession(record, *record.sessions.back(), own)) return Nfsstat4::kDelay;
  }
  // Before its state ends, so that no restart lets it reclaim what another client has had since.
  const Nfsstat4 status = record.confirmed ? grace_.Unlist(*client, now) : Nfsstat4::kOk;
  if (status != Nfsstat4::kOk) return status;
  state_.EndClient(*client);
  by_owner_.erase({client->owner, record.confirmed});
  records_.erase(client->id);
  return Nfsstat4::kOk;
}

size_t ClientTable::ExpireLocked(ServerTime now) {
  const size_t before = records_.size();
  for (auto next = records_.begin(); next != records_.end();) {
    Record& record = (next++)->second;
    if (HasExpired(record, now)) Forget(record, now);
  }
  sessions_.Sweep();
  return before - records_.size();
}

size_t ClientTable::Expire(ServerTime now) {
  const std::lock_guard lock(mutex_);
  return ExpireLocked(now);
}

std::vector<ClientInfo> ClientTable::List() {
  std::vector<ClientInfo> all;
  const std::lock_guard lock(mutex_);
  for (const auto& [id, record] : records_) {
    if (!record.confirmed) continue;
    ServerClient& client = *record.client;
    const std::lock_guard client_lock(client.mutex);
    all.push_back(
        {id, client.owner, record.sessions.size(), client.opens.size(), client.lease_start});
  }
  return all;
}

Nfsstat4 ClientTable::Evict(Clientid4 id, ServerTime now) {
  const std::lock_guard lock(mutex_);
  const auto found = records_.find(id);
  return found != records_.end() ? Forget(found->second, now) : Nfsstat4::kStaleClientid;
}

// If the table is full, the client that holds nothing and has been silent longest gives way.
Nfsstat4 ClientTable::MakeRoom(ServerTime now) {
  if (records_.size() < options_.max_clients) return Nfsstat4::kOk;
  const auto age = [](const Record& record) {
    return std::pair(record.client->lease_start.load(), record.serial);
  };
  Record* idlest = nullptr;
  for (auto& [id, record] : records_) {
    if (!HoldsState(record) && (idlest == nullptr || age(record) < age(*idlest))) idlest = &record;
  }
  if (idlest != nullptr) return Forget(*idlest, now);
  options_.report("a new client gets DELAY: max_clients is reached");
  return Nfsstat4::kDelay;
}

ClientTable::Record& ClientTable::AddRecord(const ClientOwner4& owner,
                                            const RequestOrigin& origin) {
  const auto client = std::make_shared<ServerClient>();
  while (client->id == 0 || records_.contains(client->id)) client->id = secrets_.Next();
  client->owner = ToString(owner.ownerid);
  client->RenewLease(origin.now);
  // The entry is made first, so that nothing can fail once the record exists.
  decltype(by_owner_) entry = {{{client->owner, false}, nullptr}};
  Record& record =
      records_[client->id] = {client, owner.verifier, origin.principal, ++last_serial_};
  // A denied LOCK tells the holder's id, and that alone must not get anyone a session.
  record.sequence = static_cast<Sequenceid4>(secrets_.Next() & INT32_MAX);
  entry.begin()->second = &record;
  by_owner_.merge(entry);
  return record;
}

// The cases are those of RFC 5661 §18.35.4.
ExchangeId4Res ClientTable::ExchangeId(const ExchangeId4Args& args, const RequestOrigin& origin,
                                       uint32_t minor_version) {
  if (const Nfsstat4 status = CheckExchangeId(args, minor_version); status != Nfsstat4::kOk) {
    return ExchangeId4Res(status);
  }
  const std::string owner = ToString(args.clientowner.ownerid);
  const std::lock_guard lock(mutex_);
  ExpireLocked(origin.now);
  Record* record = FindOwner(owner, /*confirmed=*/true);
  const bool same_verifier = record != nullptr && record->verifier == args.clientowner.verifier;
  const bool same_principal = record != nullptr && record->principal == origin.principal;
  if ((args.flags & kExchgid4FlagUpdConfirmedRecA) != 0) {
    if (record == nullptr) return ExchangeId4Res(Nfsstat4::kNoent);  // 7
    if (!same_verifier) return ExchangeId4Res(Nfsstat4::kNotSame);   // 8
    if (!same_principal) return ExchangeId4Res(Nfsstat4::kPerm);     // 9
  }
  Nfsstat4 status = Nfsstat4::kOk;
  if (record != nullptr && !same_principal) {  // 3
    status = HoldsState(*record) ? Nfsstat4::kClidInuse : Forget(*record, origin.now);
    if (status != Nfsstat4::kOk) return ExchangeId4Res(status);
  }
  if (!same_verifier || !same_principal) {  // 1, 3, 4 and 5
    if (Record* unconfirmed = FindOwner(owner, /*confirmed=*/false))
      Forget(*unconfirmed, origin.now);
    status = MakeRoom(origin.now);
    if (status != Nfsstat4::kOk) return ExchangeId4Res(status);
    record = &AddRecord(args.clientowner, origin);
  }
  return ExchangeId4Res::Ok(
      {.clientid = record->client->id,
       .sequenceid = record->sequence + 1,
       .flags = options_.roles | (record->confirmed ? kExchgid4FlagConfirmedR : 0),
       .state_protect = StateProtect4R(StateProtectHow4::kNone),
       .server_owner = {.major_id = options_.owner},
       .server_scope = options_.owner});
}

void ClientTable::BindCreator(const CreateSession4Resok& created, uint64_t connection) {
  using Channels = ChannelDirFromServer4;
  ServerSession* session = sessions_.Find(created.sessionid);
  if (session == nullptr) return;
  const bool takes_both = (created.flags & kCreateSession4FlagConnBackChan) != 0;
  if (session->Bind(connection, takes_both ? Channels::kBoth : Channels::kFore) != Channels::kFore)
    back_channels_.Bind(*session, connection);
}

// The phases are those of RFC 5661 §18.36.4.
CreateSession4Res ClientTable::CreateSession(const CreateSession4Args& args,
                                             const RequestOrigin& origin, ServerSlot* own,
                                             uint32_t minor_version) {
  const std::lock_guard lock(mutex_);
  ExpireLocked(origin.now);
  const auto found = records_.find(args.clientid);
  if (found == records_.end()) return CreateSession4Res(Nfsstat4::kStaleClientid);
  Record& record = found->second;
  if (args.sequence == record.sequence) {
    if (const CreateSession4Resok* created = record.last_created.if_resok4())
      BindCreator(*created, origin.connection);
    return record.last_created;
  }
  if (args.sequence != record.sequence + 1) return CreateSession4Res(Nfsstat4::kSeqMisordered);
  if (!record.confirmed && record.principal != origin.principal) {
    return CreateSession4Res(Nfsstat4::kClidInuse);
  }
  const CreateSession4Res result = MakeSession(record, args, origin, own, minor_version);
  // Clients send the same sequence id again after DELAY, so it must not be kept.
  if (result.status() != Nfsstat4::kDelay) {
    record.sequence = args.sequence;
    record.last_created = result;
  }
  return result;
}

CreateSession4Res ClientTable::MakeSession(Record& record, const CreateSession4Args& args,
                                           const RequestOrigin& origin, ServerSlot* own,
                                           uint32_t minor_version) {
  Nfsstat4 status = CheckCreateSession(args);
  if (status != Nfsstat4::kOk) return CreateSession4Res(status);
  if (record.sessions.size() >= options_.max_sessions_per_client) {
    options_.report("a new session gets NOSPC: max_sessions_per_client is reached");
    return CreateSession4Res(Nfsstat4::kNospc);
  }
  CreateSession4Resok created = {
      .sequence = args.sequence,
      .fore_chan_attrs = GrantChannel(args.fore_chan_attrs, options_, /*is_fore=*/true),
      .back_chan_attrs = GrantChannel(args.back_chan_attrs, options_, /*is_fore=*/false)};
  ServerClient& client = *record.client;
  if (!record.confirmed && options_.make_client_data) client.data = options_.make_client_data();
  Record* before_restart = record.confirmed ? nullptr : FindOwner(client.owner, /*confirmed=*/true);
  if (before_restart != nullptr) status = Forget(*before_restart, origin.now, own);
  if (status != Nfsstat4::kOk) return CreateSession4Res(status);
  record.sessions.reserve(record.sessions.size() + 1);
  status = sessions_.Create(record.client, created.fore_chan_attrs, created.sessionid);
  if (status == Nfsstat4::kDelay)
    options_.report("a new session gets DELAY: max_sessions is reached");
  if (status != Nfsstat4::kOk) return CreateSession4Res(status);

  record.sessions.push_back(sessions_.Find(created.sessionid));
  auto entry = by_owner_.extract({client.owner, record.confirmed});
  entry.key().second = record.confirmed = true;
  by_owner_.insert(std::move(entry));
  // No other flag is granted: nothing is persistent, and there is no RDMA.
  if (back_channels_.Open(*record.sessions.back(), args, created, minor_version, origin.connection))
    created.flags = args.flags & kCreateSession4FlagConnBackChan;
  BindCreator(created, origin.connection);
  client.RenewLease(origin.now);
  return CreateSession4Res::Ok(created);
}

BindConnToSession4Res ClientTable::BindConnection(const BindConnToSession4Args& args,
                                                  uint64_t connection) {
  using Asked = ChannelDirFromClient4;
  using Channels = ChannelDirFromServer4;
  const std::lock_guard lock(mutex_);
  ServerSession* session = sessions_.Find(args.sessid);
  if (session == nullptr) return BindConnToSession4Res(Nfsstat4::kBadsession);
  const bool takes_both = args.dir == Asked::kForeOrBoth || args.dir == Asked::kBackOrBoth;
  const Channels least = args.dir == Asked::kFore || args.dir == Asked::kForeOrBoth
                             ? Channels::kFore
                             : Channels::kBack;
  const Channels bound = session->Bind(connection, takes_both ? Channels::kBoth : least);
  if (bound != least && !(takes_both && bound == Channels::kBoth)) {
    return BindConnToSession4Res(Nfsstat4::kInval);
  }
  if (bound != Channels::kFore) back_channels_.Bind(*session, connection);
  return BindConnToSession4Res::Ok({.sessid = args.sessid, .dir = bound});
}

Nfsstat4 ClientTable::DestroySession(const Sessionid4& id, uint64_t connection, ServerSlot* own) {
  const std::lock_guard lock(mutex_);
  ServerSession* session = sessions_.Find(id);
  if (session == nullptr) return Nfsstat4::kBadsession;
  if (!session->IsBound(connection)) return Nfsstat4::kConnNotBoundToSession;
  Record& record = records_[session->client->id];
  if (!EndSession(record, *session, own)) return Nfsstat4::kDelay;
  std::erase(record.sessions, session);
  return Nfsstat4::kOk;
}

Nfsstat4 ClientTable::DestroyClient(Clientid4 id, ServerTime now) {
  const std::lock_guard lock(mutex_);
  const auto found = records_.find(id);
  if (found == records_.end()) return Nfsstat4::kStaleClientid;
  if (HoldsState(found->second) && !HasExpired(found->second, now)) return Nfsstat4::kClientidBusy;
  return Forget(found->second, now);
}

}  // namespace nfsxdr::internal
