#include "nfsxdr/session/server/internal/back_channels.h"

#include <algorithm>
#include <utility>

#include "nfsxdr/nfsxdr.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr::internal {
namespace {

constexpr uint32_t kMaxCallbackSlots = 8;
constexpr size_t kMaxCallbackPaths = 16;
constexpr size_t kMaxWaitingHints = 256;
// Any recall fits these, with the longest credential and filehandle.
constexpr uint32_t kLeastCallbackSize = 1024;
constexpr uint32_t kLeastCallbackReplySize = 128;
constexpr unsigned kTicksUntilStalled = 5;
constexpr unsigned kMaxRefusals = 60;

void AddOperation(CallbackClient& compound, Clientid4 client, const Callback& call) {
  const NfsFh4 handle = Bytes(call.handle);
  if (call.operation == NfsCbOpnum4::kRecall) {
    compound.Add(CbRecall4Args{.stateid = call.stateid, .fh = handle});
  } else if (call.operation == NfsCbOpnum4::kLayoutrecall) {
    compound.Add(
        CbLayoutrecall4Args{.type = call.layout_type,
                            .iomode = Layoutiomode4::kAny,
                            .recall = Layoutrecall4::File({handle, 0, UINT64_MAX, call.stateid})});
  } else {
    compound.Add(CbNotifyLock4Args{handle, {client, call.lock_owner}});
  }
}

// kBadxdr if the reply does not hold the result.
Nfsstat4 StatusOfOperation(CallbackReply& reply, NfsCbOpnum4 operation) {
  if (operation == NfsCbOpnum4::kRecall) return reply.Get(OpHandle<CbRecall4Args>{1}).status();
  if (operation == NfsCbOpnum4::kLayoutrecall)
    return reply.Get(OpHandle<CbLayoutrecall4Args>{1}).status();
  return reply.Get(OpHandle<CbNotifyLock4Args>{1}).status();
}

}  // namespace

uint64_t BackChannels::WorkingPath(const Channel& channel) {
  const auto found = std::ranges::find(channel.paths, false, &Path::is_stalled);
  return found != channel.paths.end() && !channel.is_faulty ? found->connection : 0;
}

bool BackChannels::IsReachable(const Client& client) {
  return std::ranges::any_of(client.channels,
                             [](const Channel& channel) { return WorkingPath(channel) != 0; });
}

// RFC 5661 §18.46.3. A client that never offered a path is not told that it is down.
void BackChannels::ShowStatus(const Client& client) {
  const uint32_t of_client = IsReachable(client) ? 0 : kSeq4StatusCbPathDown;
  for (const Channel& channel : client.channels) {
    uint32_t flags = 0;
    if (channel.is_faulty) {
      flags = kSeq4StatusBackchannelFault;
    } else if (channel.had_path && WorkingPath(channel) == 0) {
      flags = kSeq4StatusCbPathDownSession | of_client;
    }
    if (channel.session->status_flags != flags) channel.session->status_flags = flags;
  }
}

void BackChannels::SetSecurity(Channel& channel, const List<CallbackSecParms4>& security) {
  channel.flavor = AuthFlavor::kNone;
  channel.credential.clear();
  for (const CallbackSecParms4& choice : security) {
    CredentialStorage storage;
    OpaqueAuth made;
    const AuthsysParms* user = choice.if_sys_cred();
    if (user == nullptr || !MakeCredential(*user, storage, made).ok()) continue;
    channel.flavor = made.flavor;
    channel.credential = ToString(made.body);
    return;
  }
}

BackChannels::Channel* BackChannels::FindChannel(const ServerSession& session) {
  const auto client = clients_.find(session.client->id);
  if (client == clients_.end()) return nullptr;
  const auto found = std::ranges::find(client->second.channels, &session, &Channel::session);
  return found != client->second.channels.end() ? &*found : nullptr;
}

void BackChannels::DropPath(Channel& channel, uint64_t connection) {
  std::erase_if(channel.paths, [&](const Path& path) { return path.connection == connection; });
  for (Slot& slot : channel.slots) {
    if (slot.sent_on == connection) slot.sent_on = 0;
  }
}

void BackChannels::Attach(uint64_t connection, CallbackPort& port) {
  const std::lock_guard lock(mutex_);
  ports_[connection] = {&port};
}

void BackChannels::Detach(uint64_t connection) {
  const std::lock_guard lock(mutex_);
  const auto port = ports_.extract(connection);
  if (port.empty() || !port.mapped().was_bound) return;
  for (auto& [id, client] : clients_) {
    for (Channel& channel : client.channels) DropPath(channel, connection);
    ShowStatus(client);
  }
}

bool BackChannels::IsAttached(uint64_t connection) {
  const std::lock_guard lock(mutex_);
  return ports_.contains(connection);
}

bool BackChannels::Open(ServerSession& session, const CreateSession4Args& args,
                        const CreateSession4Resok& created, uint32_t minor_version,
                        uint64_t connection) {
  const ChannelAttrs4& limits = created.back_chan_attrs;
  const std::lock_guard lock(mutex_);
  if (!ports_.contains(connection) || limits.maxrequests == 0 || limits.maxoperations < 2 ||
      limits.maxrequestsize < kLeastCallbackSize ||
      limits.maxresponsesize < kLeastCallbackReplySize) {
    return false;
  }
  const size_t slots = std::min(limits.maxrequests, kMaxCallbackSlots);
  Channel channel = {.session = &session,
                     .id = created.sessionid,
                     .minor_version = minor_version,
                     .max_size = limits.maxrequestsize,
                     .slots = std::vector<Slot>(slots),
                     .usable_slots = slots,
                     .program = args.cb_program};
  SetSecurity(channel, args.sec_parms);
  Client& client = clients_[args.clientid];
  client.id = args.clientid;
  client.channels.push_back(std::move(channel));
  return true;
}

// What waits goes at the next tick, and so behind the reply that tells the client of the binding.
void BackChannels::Bind(const ServerSession& session, uint64_t connection) {
  const std::lock_guard lock(mutex_);
  const auto port = ports_.find(connection);
  Channel* channel = FindChannel(session);
  if (channel == nullptr || port == ports_.end()) return;
  const auto known = std::ranges::find(channel->paths, connection, &Path::connection);
  if (known != channel->paths.end() && !known->is_stalled) return;
  DropPath(*channel, connection);
  if (channel->paths.size() == kMaxCallbackPaths) DropPath(*channel, channel->paths[0].connection);
  channel->paths.push_back({connection});
  channel->had_path = port->second.was_bound = true;
  ShowStatus(clients_[session.client->id]);
}

void BackChannels::SetProgram(const ServerSession& session, uint32_t program,
                              const List<CallbackSecParms4>& security) {
  const std::lock_guard lock(mutex_);
  Channel* channel = FindChannel(session);
  if (channel == nullptr) return;
  channel->program = program;
  SetSecurity(*channel, security);
  channel->is_faulty = false;
  ShowStatus(clients_[session.client->id]);
}

void BackChannels::Vacate(Slot& slot) {
  if (slot.call) awaited_.erase(slot.xid);
  slot = {.sequence = slot.sequence};
}

void BackChannels::Requeue(Client& client, Slot& slot) {
  if (slot.serial != 0 && slot.call->operation != NfsCbOpnum4::kNotifyLock)
    client.waiting[slot.serial] = *slot.call;
  slot.serial = 0;
}

void BackChannels::Close(Clientid4 client, const ServerSession& session) {
  const std::lock_guard lock(mutex_);
  const auto found = clients_.find(client);
  if (found == clients_.end()) return;
  std::vector<Channel>& channels = found->second.channels;
  const auto channel = std::ranges::find(channels, &session, &Channel::session);
  if (channel == channels.end()) return;
  for (Slot& slot : channel->slots) {
    Requeue(found->second, slot);
    Vacate(slot);
  }
  channels.erase(channel);
  ShowStatus(found->second);
}

void BackChannels::EndClient(Clientid4 client) {
  const std::lock_guard lock(mutex_);
  clients_.erase(client);
}

bool BackChannels::CanReach(Clientid4 client) {
  const std::lock_guard lock(mutex_);
  const auto found = clients_.find(client);
  return found != clients_.end() && IsReachable(found->second);
}

void BackChannels::Transmit(const Client& client, Channel& channel, Slot& slot) {
  const uint64_t connection = WorkingPath(channel);
  if (connection == 0) return;
  const Callback& call = *slot.call;
  InlineXdrBuf<2048> buffer;
  Encoder encoder(buffer);
  const auto mark = BeginRecord(encoder);
  encoder.Put(CallHeader{.xid = slot.xid,
                         .prog = channel.program,
                         .vers = kNfsCb,
                         .proc = kCbCompound,
                         .cred = {channel.flavor, channel.credential}});
  CallbackClient compound(encoder, {.minor_version = channel.minor_version});
  // If the reply that granted it is still on its way, the client then waits for that.
  const CallName grant = call.granted_by.value_or(CallName());
  const ReferringCallList4 referring = {grant.session, std::span(&grant.call, 1)};
  compound.Add(
      CbSequence4Args{.sessionid = channel.id,
                      .sequenceid = slot.sequence,
                      .slotid = static_cast<Slotid4>(&slot - channel.slots.data()),
                      .highest_slotid = static_cast<Slotid4>(channel.slots.size() - 1),
                      .referring_call_lists = std::span(&referring, call.granted_by ? 1 : 0)});
  AddOperation(compound, client.id, call);
  // Only a hint with a long owner can be too large.
  if (encoder.size() > channel.max_size || !FinishRecord(encoder, mark)) return Vacate(slot);
  ports_.at(connection).port->SendCallback(ToString(buffer.bytes()));
  slot.sent_on = connection;
  slot.silent_ticks = 0;
}

void BackChannels::Dispatch(Client& client) {
  for (Channel& channel : client.channels) {
    for (Slot& slot : std::span(channel.slots).first(channel.usable_slots)) {
      if (client.waiting.empty()) return;
      if (slot.call || WorkingPath(channel) == 0) continue;
      while (!awaited_.try_emplace(++last_xid_, client.id).second) continue;
      auto next = client.waiting.extract(client.waiting.begin());
      slot.xid = last_xid_;
      slot.serial = next.key();
      slot.call = std::move(next.mapped());
      Transmit(client, channel, slot);
    }
  }
}

uint64_t BackChannels::Send(Clientid4 client, Callback callback) {
  const std::lock_guard lock(mutex_);
  Client& to = clients_[client];
  to.id = client;
  to.waiting[++last_serial_] = std::move(callback);
  Dispatch(to);
  return last_serial_;
}

void BackChannels::Hint(Clientid4 client, Callback callback) {
  const std::lock_guard lock(mutex_);
  const auto found = clients_.find(client);
  if (found == clients_.end() || !IsReachable(found->second) ||
      found->second.waiting.size() >= kMaxWaitingHints) {
    return;
  }
  found->second.waiting[++last_serial_] = std::move(callback);
  Dispatch(found->second);
}

void BackChannels::Cancel(Clientid4 client, uint64_t serial) {
  const std::lock_guard lock(mutex_);
  const auto found = clients_.find(client);
  if (found == clients_.end()) return;
  found->second.waiting.erase(serial);
  for (Channel& channel : found->second.channels) {
    for (Slot& slot : channel.slots) {
      if (slot.serial == serial) slot.serial = 0;
    }
  }
}

// RFC 5661 §20.9.3: an error of CB_SEQUENCE leaves the slot as it was.
std::optional<BackChannels::Outcome> BackChannels::Conclude(Client& client, Channel& channel,
                                                            Slot& slot, const Bytes& message) {
  Decoder decoder(message);
  ReplyHeader header;
  Nfsstat4 status = Nfsstat4::kBadxdr;
  std::optional<Nfsstat4> result;
  if (decoder.Get(header) && header.ok()) {
    CallbackReply reply(decoder);
    const auto sequence = reply.Get(OpHandle<CbSequence4Args>{0});
    status = sequence.status();
    if (sequence.ok() && sequence->sessionid == channel.id &&
        sequence->sequenceid == slot.sequence &&
        sequence->slotid == static_cast<Slotid4>(&slot - channel.slots.data())) {
      channel.usable_slots =
          1 + std::min<size_t>(sequence->target_highest_slotid, channel.slots.size() - 1);
      result = StatusOfOperation(reply, slot.call->operation);
    }
  }
  // It ran, but its result is lost.
  if (status == Nfsstat4::kRetryUncachedRep) result = status;
  if (result) {
    std::optional<Outcome> outcome;
    if (slot.serial != 0 && slot.call->operation != NfsCbOpnum4::kNotifyLock)
      outcome = {slot.call->key, *result};
    ++slot.sequence;
    Vacate(slot);
    return outcome;
  }
  slot.sent_on = 0;
  // A client knows no session until it has read the reply to CREATE_SESSION.
  const bool may_pass = status == Nfsstat4::kDelay || status == Nfsstat4::kBadsession;
  if (may_pass && ++slot.refusals < kMaxRefusals) return std::nullopt;
  channel.is_faulty = true;
  for (Slot& each : channel.slots) Requeue(client, each);
  return std::nullopt;
}

std::optional<BackChannels::Outcome> BackChannels::TakeReply(uint64_t connection,
                                                             const Bytes& message) {
  const std::optional<MessageStart> start = PeekMessage(message);
  const std::lock_guard lock(mutex_);
  const auto awaited = start ? awaited_.find(start->xid) : awaited_.end();
  if (awaited == awaited_.end()) return std::nullopt;
  Client& client = clients_.at(awaited->second);
  for (Channel& channel : client.channels) {
    const auto path = std::ranges::find(channel.paths, connection, &Path::connection);
    const auto slot = std::ranges::find_if(
        channel.slots, [&](const Slot& each) { return each.call && each.xid == start->xid; });
    if (path == channel.paths.end() || slot == channel.slots.end()) continue;
    path->is_stalled = false;
    const std::optional<Outcome> outcome = Conclude(client, channel, *slot, message);
    Dispatch(client);
    ShowStatus(client);
    return outcome;
  }
  return std::nullopt;
}

// A call is not repeated on the connection that it took, until the client binds that anew
// (RFC 5661 §2.9.2).
void BackChannels::Tick() {
  const std::lock_guard lock(mutex_);
  for (auto& [id, client] : clients_) {
    for (Channel& channel : client.channels) {
      for (Slot& slot : channel.slots) {
        if (slot.sent_on == 0 || ++slot.silent_ticks < kTicksUntilStalled) continue;
        std::ranges::find(channel.paths, slot.sent_on, &Path::connection)->is_stalled = true;
        slot.sent_on = 0;
      }
    }
    const bool is_reachable = IsReachable(client);
    for (Channel& channel : client.channels) {
      for (Slot& slot : channel.slots) {
        if (slot.call && slot.sent_on == 0) Transmit(client, channel, slot);
        if (slot.call && slot.sent_on == 0 && is_reachable) Requeue(client, slot);
      }
    }
    Dispatch(client);
    ShowStatus(client);
  }
}

}  // namespace nfsxdr::internal
