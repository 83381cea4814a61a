#include "nfsxdr/session/server/internal/state.h"

#include <cstring>
#include <utility>

#include "nfsxdr/xdr/text.h"

namespace nfsxdr::internal {
namespace {

// The "other" of a stateid is random. Its first eight bytes are unique among its client's.
uint64_t KeyOf(const Stateid4& stateid) {
  uint64_t key = 0;
  std::memcpy(&key, stateid.other.data(), sizeof key);
  return key;
}

OpenKey KeyOfOpen(const HeldState& open) {
  return {open.file->handle, (open.share.access & kOpen4ShareAccessWrite) == 0, open.owner};
}

// Drops from `asked` the modes that `mode` does not cover. False unless the rest make up `mode`.
bool NarrowShareMode(uint32_t mode, uint32_t& asked) {
  uint32_t together = 0;
  for (uint32_t earlier = 0; earlier <= kOpen4ShareAccessBoth; ++earlier) {
    if ((earlier & ~mode) != 0) asked &= ~(1U << earlier);
    if ((asked >> earlier & 1) != 0) together |= earlier;
  }
  return together == mode;
}

}  // namespace

StateTable::StateTable(const SessionServerOptions& options, BackChannels& back_channels)
    : options_(options), back_channels_(back_channels) {
  anchor_->table = this;
}

// RFC 5661 §8.2.4.
Nfsstat4 StateTable::Find(ServerClient& client, std::optional<std::string_view> handle,
                          const Stateid4& stateid, StateKinds kinds, HeldState*& state) {
  const auto found = client.states.find(KeyOf(stateid));
  if (found == client.states.end()) return Nfsstat4::kBadStateid;
  state = &found->second;
  if (state->stateid.other != stateid.other || (handle && *handle != state->file->handle) ||
      (KindsOf(state->kind) & kinds) == 0) {
    return Nfsstat4::kBadStateid;
  }
  if (state->loan != nullptr && state->loan->stage == Loan::Stage::kRevoked)
    return Nfsstat4::kDelegRevoked;
  const auto ahead = static_cast<int32_t>(stateid.seqid - state->stateid.seqid);
  if (stateid.seqid == 0 || ahead == 0) return Nfsstat4::kOk;
  // A seqid that is behind only by wrapping around has been issued only if the state's has wrapped.
  return ahead < 0 && (stateid.seqid < state->stateid.seqid || state->seqid_wrapped)
             ? Nfsstat4::kOldStateid
             : Nfsstat4::kBadStateid;
}

HeldState* StateTable::FindOpen(Subject subject, std::string_view owner) {
  for (const bool only_reads : {false, true}) {
    const auto found = subject.client.opens.find({subject.handle, only_reads, owner});
    if (found != subject.client.opens.end()) return found->second;
  }
  return nullptr;
}

bool StateTable::HasStateids(ServerClient& client) {
  const std::lock_guard lock(client.mutex);
  return !client.states.empty();
}

std::shared_ptr<void> StateTable::OpenObject(Subject subject) {
  const std::lock_guard lock(subject.client.mutex);
  const auto first = subject.client.opens.lower_bound({subject.handle, false, {}});
  if (first == subject.client.opens.end() || first->second->file->handle != subject.handle)
    return nullptr;
  return first->second->object;
}

Nfsstat4 StateTable::Test(ServerClient& client, const Stateid4& stateid, StateKinds kinds,
                          std::optional<std::string_view> handle) {
  const std::lock_guard lock(client.mutex);
  HeldState* state = nullptr;
  return Find(client, handle, stateid, kinds, state);
}

Nfsstat4 StateTable::AccessOf(Subject subject, const Stateid4& stateid, uint32_t& access,
                              bool& is_lock) {
  const std::lock_guard lock(subject.client.mutex);
  HeldState* state = nullptr;
  const Nfsstat4 status =
      Find(subject.client, subject.handle, stateid, ~KindsOf(StateKind::kLayout), state);
  if (status != Nfsstat4::kOk) return status;
  is_lock = state->open != nullptr;
  access = (is_lock ? state->open : state)->share.access;
  if (state->kind == StateKind::kDelegation) access = kOpen4ShareAccessRead;
  return status;
}

std::atomic<uint32_t>& StateTable::DenialsOf(std::string_view handle) {
  return denials_[std::hash<std::string_view>()(handle) % denials_.size()];
}

bool StateTable::IsDenied(Subject subject, uint32_t access, const Stateid4& own) {
  if (DenialsOf(subject.handle) == 0) return false;
  const std::lock_guard lock(mutex_);
  const auto file = files_.find(subject.handle);
  if (file == files_.end()) return false;
  HeldState* mine = nullptr;
  if (Find(subject.client, subject.handle, own, kAnyKind, mine) != Nfsstat4::kOk) mine = nullptr;
  if (mine != nullptr && mine->open != nullptr) mine = mine->open;
  return (file->second.denials.Union(mine != nullptr ? mine->share.deny : 0) & access) != 0;
}

HeldState& StateTable::Add(ServerClient& client, FileState& file, std::string owner,
                           HeldState* open) {
  uint64_t secret[] = {secrets_.Next(), secrets_.Next()};
  while (client.states.contains(secret[0])) secret[0] = secrets_.Next();
  HeldState& state =
      client.states[secret[0]] = {.kind = open != nullptr ? StateKind::kLock : StateKind::kOpen,
                                  .client = &client,
                                  .file = &file,
                                  .owner = std::move(owner),
                                  .open = open};
  std::memcpy(state.stateid.other.data(), secret, sizeof state.stateid.other);
  ++file.state_count;
  return state;
}

void StateTable::Remove(HeldState& state) {
  FileState& file = *state.file;
  ++state.client->state_version;
  state.client->states.erase(KeyOf(state.stateid));
  if (--file.state_count == 0) files_.erase(files_.find(file.handle));
}

// Zero is kept for "the latest" (RFC 5661 §8.2.2).
void StateTable::Advance(HeldState& state) {
  if (++state.stateid.seqid == 0) {
    state.stateid.seqid = 1;
    state.seqid_wrapped = true;
  }
  ++state.client->state_version;
}

void StateTable::SetShare(HeldState& open, const ShareModes& share) {
  if (share.deny != 0) ++DenialsOf(open.file->handle);
  if (open.share.deny != 0) --DenialsOf(open.file->handle);
  open.file->accesses.Change(open.share.access, share.access);
  open.file->denials.Change(open.share.deny, share.deny);
  auto entry = open.client->opens.extract(KeyOfOpen(open));
  open.share = share;
  entry.key() = KeyOfOpen(open);
  open.client->opens.insert(std::move(entry));
  ++open.client->state_version;
}

void StateTable::RemoveOpen(HeldState& open, Aftermath& aftermath) {
  aftermath.objects.push_back(open.object);
  lock_waiter_count_ -= std::erase_if(
      open.file->lock_waiters, [&](const LockWaiter& waiter) { return waiter.open == &open; });
  while (!open.lock_states.empty()) RemoveLocks(*open.lock_states.begin()->second);
  SetShare(open, {});
  open.client->opens.erase(KeyOfOpen(open));
  --open_count_;
  FitLayout({*open.client, open.file->handle}, aftermath);
  Remove(open);
}

Nfsstat4 StateTable::RoomForOpen(const ServerClient& client) const {
  if (client.ended) return Nfsstat4::kExpired;
  if (client.opens.size() >= options_.max_opens_per_client) return kOverLimit;
  return open_count_ < options_.max_opens ? Nfsstat4::kOk : kOverLimit;
}

Nfsstat4 StateTable::CheckRoomToOpen(const ServerClient& client) {
  const std::lock_guard lock(mutex_);
  return RoomForOpen(client);
}

// RFC 5661 §9.7: the owner's own open counts as any other.
Nfsstat4 StateTable::Open(Subject subject, const Open4Args& args,
                          const std::shared_ptr<void>& object, Granted& granted) {
  const uint32_t access = args.share_access & kOpen4ShareAccessBoth;
  std::string owner = ToString(args.owner.owner);
  std::shared_ptr<void> replaced;
  const std::lock_guard lock(mutex_);
  const std::lock_guard client_lock(subject.client.mutex);
  auto file = files_.find(subject.handle);
  if (file != files_.end() && ((access & file->second.denials.Union()) != 0 ||
                               (args.share_deny & file->second.accesses.Union()) != 0)) {
    return Nfsstat4::kShareDenied;
  }
  HeldState* open = FindOpen(subject, owner);
  if (open == nullptr) {
    if (const Nfsstat4 room = RoomForOpen(subject.client); room != Nfsstat4::kOk) return room;
    if (file == files_.end()) {
      file = files_.emplace(subject.handle, FileState{}).first;
      file->second.handle = file->first;
    }
    // The entry is made first, so that nothing can fail once the state exists.
    decltype(ServerClient::opens) spare = {{{}, nullptr}};
    auto entry = spare.extract(spare.begin());
    open = entry.mapped() = &Add(subject.client, file->second, std::move(owner), nullptr);
    entry.key() = KeyOfOpen(*open);
    subject.client.opens.insert(std::move(entry));
    ++open_count_;
  }
  const ShareModes before = open->share;
  if (before.access == 0 || (access & ~before.access & kOpen4ShareAccessWrite) != 0) {
    replaced = std::exchange(open->object, object);
  }
  granted = {.seqid_before = open->stateid.seqid, .share_before = before};
  SetShare(*open,
           {before.access | access, before.deny | args.share_deny,
            before.accesses_asked | 1U << access, before.denials_asked | 1U << args.share_deny});
  Advance(*open);
  granted.stateid = open->stateid;
  return Nfsstat4::kOk;
}

// If the owner has opened the file again meanwhile, the client knows a later stateid, which stays.
void StateTable::UndoOpen(Subject subject, const Granted& granted) {
  Aftermath aftermath;
  const std::lock_guard lock(mutex_);
  const std::lock_guard client_lock(subject.client.mutex);
  HeldState* open = nullptr;
  if (Find(subject.client, subject.handle, granted.stateid, KindsOf(StateKind::kOpen), open) !=
      Nfsstat4::kOk) {
    return;
  }
  if (granted.seqid_before == 0) {
    RemoveOpen(*open, aftermath);
  } else {
    open->stateid.seqid = granted.seqid_before;
    SetShare(*open, granted.share_before);
    FitLayout(subject, aftermath);
  }
}

Nfsstat4 StateTable::Downgrade(Subject subject, Stateid4& stateid, uint32_t access, uint32_t deny) {
  Aftermath aftermath;
  const std::lock_guard lock(mutex_);
  const std::lock_guard client_lock(subject.client.mutex);
  HeldState* open = nullptr;
  const Nfsstat4 status =
      Find(subject.client, subject.handle, stateid, KindsOf(StateKind::kOpen), open);
  if (status != Nfsstat4::kOk) return status;
  ShareModes share = {access, deny, open->share.accesses_asked, open->share.denials_asked};
  if (!NarrowShareMode(access, share.accesses_asked) ||
      !NarrowShareMode(deny, share.denials_asked)) {
    return Nfsstat4::kInval;
  }
  SetShare(*open, share);
  FitLayout(subject, aftermath);
  Advance(*open);
  stateid = open->stateid;
  return Nfsstat4::kOk;
}

// The open's locks end with it (RFC 5661 §18.2.3).
Nfsstat4 StateTable::Close(Subject subject, const Stateid4& stateid) {
  Aftermath aftermath;
  const std::lock_guard lock(mutex_);
  const std::lock_guard client_lock(subject.client.mutex);
  HeldState* open = nullptr;
  const Nfsstat4 status =
      Find(subject.client, subject.handle, stateid, KindsOf(StateKind::kOpen), open);
  if (status == Nfsstat4::kOk) RemoveOpen(*open, aftermath);
  return status;
}

Nfsstat4 StateTable::Free(ServerClient& client, const Stateid4& stateid) {
  Aftermath aftermath;
  const std::lock_guard lock(mutex_);
  const std::lock_guard client_lock(client.mutex);
  HeldState* state = nullptr;
  const Nfsstat4 status = Find(client, std::nullopt, stateid, kAnyKind, state);
  if (status == Nfsstat4::kDelegRevoked) {
    const std::string handle(state->file->handle);
    RemoveLoan(*state, aftermath);
    FitLayout({client, handle}, aftermath);
    return Nfsstat4::kOk;
  }
  if (status != Nfsstat4::kOk) return status;
  if (state->open == nullptr || !state->ranges.empty()) return Nfsstat4::kLocksHeld;
  RemoveLocks(*state);
  return Nfsstat4::kOk;
}

void StateTable::EndClient(ServerClient& client) {
  Aftermath aftermath;
  const std::lock_guard lock(mutex_);
  const std::lock_guard client_lock(client.mutex);
  client.ended = true;
  while (!client.loans.empty()) RemoveLoan(*client.loans.begin()->second, aftermath);
  while (!client.opens.empty()) RemoveOpen(*client.opens.begin()->second, aftermath);
  back_channels_.EndClient(client.id);
}

}  // namespace nfsxdr::internal
