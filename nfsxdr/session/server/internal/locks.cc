// The StateTable's byte-range locks (RFC 5661 §9.5, §18.10-18.12).
#include <algorithm>
#include <iterator>
#include <utility>

#include "nfsxdr/session/server/internal/state.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr::internal {
namespace {

// A length of all ones reaches to the end of any file.
std::optional<LockedRange> RangeToLock(NfsLockType4 type, uint64_t offset, uint64_t length) {
  if (length == 0 || (length != UINT64_MAX && length > UINT64_MAX - offset)) return std::nullopt;
  return LockedRange{offset, length == UINT64_MAX ? UINT64_MAX : offset + length - 1,
                     type == NfsLockType4::kWrite || type == NfsLockType4::kWritew};
}

LockIndex& IndexOf(const LockedRange& range) {
  return range.is_write ? range.holder->file->write_locks : range.holder->file->read_locks;
}

bool FindLockConflict(const FileState& file, LockedRange wanted, const ServerClient& client,
                      const std::string& owner, StateTable::Conflict conflict) {
  const auto known = file.lock_owners.find({client.id, owner});
  wanted.owner = known != file.lock_owners.end() ? &known->second : nullptr;
  const LockedRange* held = file.write_locks.FindOverlap(wanted);
  if (held == nullptr && wanted.is_write) held = file.read_locks.FindOverlap(wanted);
  if (held == nullptr) return false;
  conflict.owner = held->holder->owner;
  conflict.denied = {.offset = held->first,
                     .length = held->last == UINT64_MAX ? UINT64_MAX : held->last - held->first + 1,
                     .locktype = held->is_write ? NfsLockType4::kWrite : NfsLockType4::kRead,
                     .owner = {held->holder->client->id, conflict.owner}};
  return true;
}

const LockedRange* LockAt(const LockOwner& owner, uint64_t offset) {
  const auto after = owner.ranges.upper_bound(offset);
  if (after == owner.ranges.begin()) return nullptr;
  const LockedRange& range = *std::prev(after)->second;
  return range.last >= offset ? &range : nullptr;
}

void EraseLock(LockList::iterator range) {
  HeldState& holder = *range->holder;
  IndexOf(*range).Erase(*range);
  holder.lock_owner->second.ranges.erase(range->first);
  holder.ranges.erase(range);
}

}  // namespace

Nfsstat4 StateTable::RoomForLocks(const ServerClient& client, ptrdiff_t more) const {
  if (more <= 0) return Nfsstat4::kOk;
  if (client.lock_count + more > options_.max_locks_per_client) return kOverLimit;
  return lock_count_ + more > options_.max_locks ? kOverLimit : Nfsstat4::kOk;
}

void StateTable::CountLocks(ServerClient& client, ptrdiff_t more) {
  client.lock_count += more;
  lock_count_ += more;
}

// Past the limits, the client only polls.
void StateTable::AwaitLock(HeldState& open, const std::string& owner, const LockedRange& range) {
  constexpr size_t kMaxWaitersOfFile = 256;
  constexpr size_t kMaxWaiters = 16384;
  std::vector<LockWaiter>& waiters = open.file->lock_waiters;
  lock_waiter_count_ -= std::erase_if(waiters, [&](const LockWaiter& waiter) {
    return waiter.open == &open && waiter.owner == owner && waiter.first == range.first &&
           waiter.last == range.last;
  });
  if (waiters.size() == kMaxWaitersOfFile || lock_waiter_count_ == kMaxWaiters ||
      !back_channels_.CanReach(open.client->id)) {
    return;
  }
  waiters.push_back({&open, owner, range.first, range.last});
  ++lock_waiter_count_;
}

// RFC 5661 §20.11. It is only a hint: those who are still denied wait anew.
void StateTable::NotifyLockWaiters(FileState& file, uint64_t first, uint64_t last) {
  lock_waiter_count_ -= std::erase_if(file.lock_waiters, [&](const LockWaiter& waiter) {
    if (waiter.last < first || waiter.first > last) return false;
    back_channels_.Hint(waiter.open->client->id, {.operation = NfsCbOpnum4::kNotifyLock,
                                                  .handle = std::string(file.handle),
                                                  .lock_owner = waiter.owner});
    return true;
  });
}

// Takes `range` out of the locks of the state's owner, and puts it in if it has a holder.
Nfsstat4 StateTable::ChangeLocks(HeldState& state, LockedRange range) {
  auto& held = state.lock_owner->second.ranges;
  range.owner = &state.lock_owner->second;
  const auto joins = [&](const LockedRange& other) {
    return other.holder == range.holder && other.is_write == range.is_write;
  };
  auto begin = held.lower_bound(range.first);
  auto end = held.upper_bound(range.last);
  if (begin != held.begin()) {
    const LockedRange& before = *std::prev(begin)->second;
    if (before.last >= range.first || (joins(before) && before.last + 1 == range.first)) --begin;
  }
  if (end != held.end() && joins(*end->second) && end->first - 1 == range.last) ++end;

  // All is allocated first, so that nothing is half changed if memory runs out.
  LockList added;
  if (begin != end) {
    const LockedRange& head = *begin->second;
    const LockedRange& tail = *std::prev(end)->second;
    if (head.first < range.first && joins(head)) range.first = head.first;
    if (head.first < range.first) added.emplace_back(head).last = range.first - 1;
    if (tail.last > range.last && joins(tail)) range.last = tail.last;
    if (tail.last > range.last) added.emplace_back(tail).first = range.last + 1;
  }
  if (range.holder != nullptr) added.push_back(range);
  decltype(LockOwner::ranges) entries;
  for (auto each = added.begin(); each != added.end(); ++each) entries[each->first] = each;
  const ptrdiff_t more = std::ssize(added) - std::distance(begin, end);
  if (const Nfsstat4 room = RoomForLocks(*state.client, more); room != Nfsstat4::kOk) return room;

  const bool frees = std::any_of(begin, end, [&](const auto& entry) {
    return range.holder == nullptr || (entry.second->is_write && !range.is_write);
  });
  while (begin != end) EraseLock((begin++)->second);
  for (const auto& [first, each] : entries) {
    each->holder->ranges.splice(each->holder->ranges.end(), added, each);
    IndexOf(*each).Insert(*each);
  }
  held.merge(entries);
  CountLocks(*state.client, more);
  Advance(state);
  if (frees) NotifyLockWaiters(*state.file, range.first, range.last);
  return Nfsstat4::kOk;
}

HeldState& StateTable::AddLocks(HeldState& open, std::string owner) {
  // The entries are made first, so that nothing can fail once the state exists.
  ServerClient& client = *open.client;
  LockOwners entry = {{{client.id, owner}, {}}};
  decltype(open.lock_states) name = {{{}, nullptr}};
  HeldState& state = Add(client, *open.file, std::move(owner), &open);
  state.lock_owner = open.file->lock_owners.insert(entry.extract(entry.begin())).position;
  ++state.lock_owner->second.state_count;
  auto named = name.extract(name.begin());
  named.key() = state.owner;
  named.mapped() = &state;
  open.lock_states.insert(std::move(named));
  CountLocks(client, 1);
  return state;
}

void StateTable::RemoveLocks(HeldState& state) {
  CountLocks(*state.client, -1 - std::ssize(state.ranges));
  if (!state.ranges.empty()) NotifyLockWaiters(*state.file, 0, UINT64_MAX);
  while (!state.ranges.empty()) EraseLock(state.ranges.begin());
  if (--state.lock_owner->second.state_count == 0) state.file->lock_owners.erase(state.lock_owner);
  state.open->lock_states.erase(state.owner);
  Remove(state);
}

Nfsstat4 StateTable::Lock(Subject subject, const Lock4Args& args, Stateid4& stateid,
                          Conflict conflict) {
  std::optional<LockedRange> range = RangeToLock(args.locktype, args.offset, args.length);
  if (!range) return Nfsstat4::kInval;
  ServerClient& client = subject.client;
  const OpenToLockOwner4* first_lock = args.locker.if_open_owner();
  const std::lock_guard lock(mutex_);
  const std::lock_guard client_lock(client.mutex);
  HeldState* state = nullptr;
  Nfsstat4 status =
      Find(client, subject.handle, stateid,
           KindsOf(first_lock != nullptr ? StateKind::kOpen : StateKind::kLock), state);
  if (status != Nfsstat4::kOk) return status;
  HeldState& open = first_lock != nullptr ? *state : *state->open;
  const std::string owner =
      first_lock != nullptr ? ToString(first_lock->lock_owner.owner) : state->owner;
  const uint32_t needed = range->is_write ? kOpen4ShareAccessWrite : kOpen4ShareAccessRead;
  if ((open.share.access & needed) == 0) return Nfsstat4::kOpenmode;
  if (FindLockConflict(*open.file, *range, client, owner, conflict)) {
    if (args.locktype == NfsLockType4::kReadw || args.locktype == NfsLockType4::kWritew)
      AwaitLock(open, owner, *range);
    return Nfsstat4::kDenied;
  }

  const auto known = open.lock_states.find(owner);
  const bool is_new = known == open.lock_states.end();
  status = RoomForLocks(client, is_new ? 1 : 0);
  if (status != Nfsstat4::kOk) return status;
  range->holder = state = is_new ? &AddLocks(open, owner) : known->second;
  status = ChangeLocks(*state, *range);
  if (status == Nfsstat4::kOk) stateid = state->stateid;
  if (status != Nfsstat4::kOk && is_new) RemoveLocks(*state);
  return status;
}

Nfsstat4 StateTable::TestLock(Subject subject, const Lockt4Args& args, Conflict conflict) {
  const std::optional<LockedRange> range = RangeToLock(args.locktype, args.offset, args.length);
  if (!range) return Nfsstat4::kInval;
  const std::string owner = ToString(args.owner.owner);
  const std::lock_guard lock(mutex_);
  const auto file = files_.find(subject.handle);
  if (file == files_.end()) return Nfsstat4::kOk;
  if (FindLockConflict(file->second, *range, subject.client, owner, conflict))
    return Nfsstat4::kDenied;
  // Under a delegation, a client keeps its read locks to itself.
  Nfsstat4 status = Nfsstat4::kOk;
  for (HeldState* state : file->second.loans) {
    if (!range->is_write || state->kind != StateKind::kDelegation ||
        state->client == &subject.client || state->loan->parts.empty()) {
      continue;
    }
    StartRecall(*state);
    status = Nfsstat4::kDelay;
  }
  return status;
}

Nfsstat4 StateTable::Unlock(Subject subject, const Locku4Args& args, Stateid4& stateid) {
  const std::optional<LockedRange> range = RangeToLock(args.locktype, args.offset, args.length);
  if (!range) return Nfsstat4::kInval;
  const std::lock_guard lock(mutex_);
  const std::lock_guard client_lock(subject.client.mutex);
  HeldState* state = nullptr;
  Nfsstat4 status = Find(subject.client, subject.handle, stateid, KindsOf(StateKind::kLock), state);
  if (status == Nfsstat4::kOk) status = ChangeLocks(*state, *range);
  if (status == Nfsstat4::kOk) stateid = state->stateid;
  return status;
}

std::optional<HoleBounds> StateTable::BoundsOfHoles(Subject subject, const Stateid4& stateid,
                                                    FileRange read) {
  const std::lock_guard lock(subject.client.mutex);
  HeldState* state = nullptr;
  if (read.length == 0 || Find(subject.client, subject.handle, stateid, KindsOf(StateKind::kLock),
                               state) != Nfsstat4::kOk) {
    return std::nullopt;
  }
  const LockedRange* head = LockAt(state->lock_owner->second, read.offset);
  const LockedRange* tail = LockAt(state->lock_owner->second, read.end() - 1);
  if (head == nullptr || tail == nullptr) return std::nullopt;
  return HoleBounds{head->first, tail->last};
}

}  // namespace nfsxdr::internal
