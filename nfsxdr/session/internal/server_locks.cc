// The StateTable's byte-range locks (RFC 5661 §9.5, §18.10-18.12).
#include <algorithm>
#include <iterator>
#include <utility>

#include "nfsxdr/session/internal/server_state.h"

namespace nfsxdr::internal {
namespace {

// A length of all ones reaches to the end of any file.
std::optional<LockedRange> RangeToLock(NfsLockType4 type, uint64_t offset, uint64_t length) {
  if (length == 0 || (length != UINT64_MAX && length > UINT64_MAX - offset)) return std::nullopt;
  return LockedRange{offset, length == UINT64_MAX ? UINT64_MAX : offset + length - 1,
                     type == NfsLockType4::kWrite || type == NfsLockType4::kWritew};
}

bool RangesOverlap(const LockedRange& a, const LockedRange& b) {
  return a.first <= b.last && b.first <= a.last;
}

// One owner may hold locks under several opens, and so with several stateids.
bool IsLockOf(const LockedRange& range, const ServerClient& client, const Bytes& owner) {
  return range.holder->client == &client && Bytes(range.holder->owner) == owner;
}

bool FindLockConflict(const FileState& file, const LockedRange& wanted, const ServerClient& client,
                      const Bytes& owner, StateTable::Conflict conflict) {
  const auto held = std::ranges::find_if(file.locks, [&](const LockedRange& other) {
    return RangesOverlap(other, wanted) && (other.is_write || wanted.is_write) &&
           !IsLockOf(other, client, owner);
  });
  if (held == file.locks.end()) return false;
  conflict.owner = held->holder->owner;
  conflict.denied = {.offset = held->first,
                     .length = held->last == UINT64_MAX ? UINT64_MAX : held->last - held->first + 1,
                     .locktype = held->is_write ? NfsLockType4::kWrite : NfsLockType4::kRead,
                     .owner = {held->holder->client->id, conflict.owner}};
  return true;
}

// The file's locks, once the owner's have been cut out of `cut`.
std::vector<LockedRange> LocksWithout(const FileState& file, const LockedRange& cut,
                                      const ServerClient& client, const Bytes& owner) {
  std::vector<LockedRange> rest;
  rest.reserve(file.locks.size() + 2);
  for (const LockedRange& held : file.locks) {
    if (!RangesOverlap(held, cut) || !IsLockOf(held, client, owner)) {
      rest.push_back(held);
      continue;
    }
    if (held.first < cut.first)
      rest.push_back({held.first, cut.first - 1, held.is_write, held.holder});
    if (held.last > cut.last) rest.push_back({cut.last + 1, held.last, held.is_write, held.holder});
  }
  return rest;
}

// Takes out of `locks` the neighbours that `range` continues, and widens it by them.
void JoinNeighbours(std::vector<LockedRange>& locks, LockedRange& range) {
  const LockedRange asked = range;
  std::erase_if(locks, [&](const LockedRange& held) {
    if (held.holder != asked.holder || held.is_write != asked.is_write) return false;
    const bool precedes = held.last < asked.first && held.last + 1 == asked.first;
    const bool follows = held.first > asked.last && held.first - 1 == asked.last;
    if (precedes) range.first = held.first;
    if (follows) range.last = held.last;
    return precedes || follows;
  });
}

}  // namespace

bool StateTable::HasRoomForLocks(const ServerClient& client, ptrdiff_t more) const {
  return more <= 0 || (client.lock_count + more <= options_.max_locks_per_client &&
                       lock_count_ + more <= options_.max_locks);
}

void StateTable::CountLocks(ServerClient& client, ptrdiff_t more) {
  client.lock_count += more;
  lock_count_ += more;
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
  const Nfsstat4 status = Find(client, subject.handle, stateid,
                               first_lock != nullptr ? Kind::kOpen : Kind::kLock, state);
  if (status != Nfsstat4::kOk) return status;
  HeldState* open = first_lock != nullptr ? state : state->open;
  const Bytes owner =
      first_lock != nullptr ? Bytes(first_lock->lock_owner.owner) : Bytes(state->owner);
  FileState& file = *open->file;
  if (first_lock != nullptr) {
    const auto known = std::ranges::find_if(file.states, [&](const HeldState* other) {
      return other->open == open && Bytes(other->owner) == owner;
    });
    state = known != file.states.end() ? *known : nullptr;
  }

  const uint32_t needed = range->is_write ? kOpen4ShareAccessWrite : kOpen4ShareAccessRead;
  if ((open->share.access & needed) == 0) return Nfsstat4::kOpenmode;
  if (FindLockConflict(file, *range, client, owner, conflict)) return Nfsstat4::kDenied;
  std::vector<LockedRange> locks = LocksWithout(file, *range, client, owner);
  range->holder = state;
  JoinNeighbours(locks, *range);
  const ptrdiff_t more =
      std::ssize(locks) + 1 - std::ssize(file.locks) + (state == nullptr ? 1 : 0);
  if (!HasRoomForLocks(client, more)) return Nfsstat4::kDelay;

  if (state == nullptr) range->holder = state = &Add(client, file, owner, open);
  locks.push_back(*range);
  file.locks = std::move(locks);
  CountLocks(client, more);
  Advance(*state);
  stateid = state->stateid;
  return Nfsstat4::kOk;
}

Nfsstat4 StateTable::TestLock(Subject subject, const Lockt4Args& args, Conflict conflict) {
  const std::optional<LockedRange> range = RangeToLock(args.locktype, args.offset, args.length);
  if (!range) return Nfsstat4::kInval;
  const std::lock_guard lock(mutex_);
  const auto file = files_.find(subject.handle);
  return file != files_.end() &&
                 FindLockConflict(file->second, *range, subject.client, args.owner.owner, conflict)
             ? Nfsstat4::kDenied
             : Nfsstat4::kOk;
}

Nfsstat4 StateTable::Unlock(Subject subject, const Locku4Args& args, Stateid4& stateid) {
  const std::optional<LockedRange> range = RangeToLock(args.locktype, args.offset, args.length);
  if (!range) return Nfsstat4::kInval;
  const std::lock_guard lock(mutex_);
  const std::lock_guard client_lock(subject.client.mutex);
  HeldState* state = nullptr;
  const Nfsstat4 status = Find(subject.client, subject.handle, stateid, Kind::kLock, state);
  if (status != Nfsstat4::kOk) return status;
  FileState& file = *state->file;
  std::vector<LockedRange> locks = LocksWithout(file, *range, subject.client, state->owner);
  const ptrdiff_t more = std::ssize(locks) - std::ssize(file.locks);
  if (!HasRoomForLocks(subject.client, more)) return Nfsstat4::kDelay;
  file.locks = std::move(locks);
  CountLocks(subject.client, more);
  Advance(*state);
  stateid = state->stateid;
  return Nfsstat4::kOk;
}

}  // namespace nfsxdr::internal
