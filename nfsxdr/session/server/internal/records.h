// What a SessionServer keeps about a client and a file. Locks are taken in this order: the
// ClientTable's, the StateTable's, a client's, that of the BackChannels.
#ifndef NFSXDR_SESSION_SERVER_INTERNAL_RECORDS_H_
#define NFSXDR_SESSION_SERVER_INTERNAL_RECORDS_H_

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/session/server/internal/lock_index.h"

namespace nfsxdr::internal {

using ServerTime = std::chrono::steady_clock::time_point;

struct FileState;
struct ServerClient;

struct ShareModes {
  uint32_t access = 0;
  uint32_t deny = 0;
  // Bit n is set if an OPEN that is still in effect asked for exactly n.
  uint32_t accesses_asked = 0;
  uint32_t denials_asked = 0;
};

using LockList = std::list<LockedRange>;

// One owner's locks on a file. It may hold them under several opens, and so with several stateids.
struct LockOwner {
  std::map<uint64_t, LockList::iterator> ranges;  // by their first bytes; none overlap
  size_t state_count = 0;
};
using LockOwners = std::map<std::pair<Clientid4, std::string>, LockOwner>;

enum class StateKind : uint8_t { kOpen, kLock, kDelegation, kLayout };
using StateKinds = uint32_t;
constexpr StateKinds KindsOf(auto... kinds) { return ((1U << static_cast<int>(kinds)) | ...); }
inline constexpr StateKinds kAnyKind = UINT32_MAX;

// One request of a client.
struct CallName {
  Sessionid4 session{};
  ReferringCall4 call{};
};

// Is made before the storage is asked for a loan, and tells whether its answer still holds.
struct LoanTicket {
  std::string handle;
  uint64_t changes = 0;      // of the file's bucket, at that time
  bool is_recalled = false;  // under the StateTable's lock
};

// A delegation, or what one LAYOUTGET has granted.
struct LoanPart {
  std::shared_ptr<LoanTicket> ticket{};
  std::shared_ptr<void> object{};  // the storage's
  FileRange range{};
  bool is_writable = false;
  uint32_t seqid = 0;  // with which it was granted
};

// A client's delegation or layout of a file. But for `stage`, only the StateTable's lock guards it.
struct Loan {
  enum class Stage : uint8_t { kHeld, kRecalled, kRevoked };

  Stage stage = Stage::kHeld;
  std::vector<LoanPart> parts;  // empty once a revoked one is out of the way
  std::list<HeldState*>::iterator place;
  Layouttype4 layout_type{};
  CallName granted_by;

  uint64_t recall_number = 0;
  uint32_t recall_seqid = 0;
  uint64_t callback = 0;  // while the BackChannels have it
  bool is_acknowledged = false;
  std::optional<ServerTime> since;  // the first tick of this stage
  uint64_t revocation = 0;
};

// What a stateid stands for: an open, one owner's locks under an open, or a loan.
struct HeldState {
  StateKind kind = StateKind::kOpen;
  Stateid4 stateid{};
  bool seqid_wrapped = false;
  ServerClient* client = nullptr;
  FileState* file = nullptr;
  std::string owner{};
  HeldState* open = nullptr;  // of locks

  // Of an open.
  ShareModes share{};
  std::shared_ptr<void> object{};
  std::map<std::string_view, HeldState*> lock_states{};  // by owner
  // Of locks.
  LockOwners::iterator lock_owner{};
  LockList ranges{};
  // Of a delegation or layout.
  std::unique_ptr<Loan> loan{};
};

// An owner whose blocking lock was denied.
struct LockWaiter {
  HeldState* open = nullptr;
  std::string owner;
  uint64_t first = 0;
  uint64_t last = 0;
};

// Counts the opens of a file that have each of the two bits of a share mode.
class ShareCounts {
 public:
  void Change(uint32_t from, uint32_t to) {
    for (size_t bit = 0; bit < 2; ++bit) counts_[bit] += (to >> bit & 1) - (from >> bit & 1);
  }
  // The modes of all together, without one whose mode is `own`.
  uint32_t Union(uint32_t own = 0) const {
    return (counts_[0] > (own & 1) ? 1 : 0) | (counts_[1] > own >> 1 ? 2 : 0);
  }

 private:
  std::array<uint32_t, 2> counts_{};
};

// It exists while the file has a stateid.
struct FileState {
  std::string_view handle;  // never changes, and so needs no lock
  ShareCounts accesses;
  ShareCounts denials;
  LockOwners lock_owners;
  LockIndex read_locks;
  LockIndex write_locks;
  std::vector<LockWaiter> lock_waiters;
  std::list<HeldState*> loans;
  size_t state_count = 0;
};

// A filehandle, whether the open is only for reading, and its owner.
using OpenKey = std::tuple<std::string_view, bool, std::string_view>;

struct ServerClient {
  // The lease runs from a little after `now`, so that most calls leave its cache line alone.
  NFSXDR_INLINE void RenewLease(ServerTime now) {
    if (NFSXDR_UNLIKELY(now.time_since_epoch().count() >
                        lease_start.load(std::memory_order_relaxed).time_since_epoch().count())) {
      lease_start.store(now + std::chrono::milliseconds(100), std::memory_order_relaxed);
    }
  }

  // Fixed before the client's first session.
  Clientid4 id = 0;
  std::string owner;
  std::shared_ptr<void> data;

  std::atomic<ServerTime> lease_start = ServerTime::min();
  std::atomic<bool> reclaim_complete = false;
  std::atomic<bool> listed = false;  // by SessionServerOptions::record_client
  // Moves with every change to `states`.
  std::atomic<uint64_t> state_version = 1;
  // The number of the latest revocation, or zero once all revoked loans are gone; and of one that
  // the client is known to have heard of.
  std::atomic<uint64_t> revocation = 0;
  std::atomic<uint64_t> revocation_heard = 0;

  // To change these takes this lock and the StateTable's; to read them takes either.
  std::mutex mutex;
  std::map<uint64_t, HeldState> states;
  std::map<OpenKey, HeldState*> opens;
  std::map<std::pair<std::string_view, StateKind>, HeldState*> loans;

  // Under the StateTable's lock.
  std::array<size_t, 2> loan_parts{};  // of delegations, and of layouts
  size_t revoked_loans = 0;
  size_t lock_count = 0;
  bool ended = false;
};

NFSXDR_INLINE std::string_view HandleText(const NfsFh4& handle) {
  return {reinterpret_cast<const char*>(handle.span().data()), handle.size()};
}

// Calling memcmp costs more than comparing a handle of the usual size.
NFSXDR_INLINE bool IsSameHandle(const NfsFh4& a, const NfsFh4& b) {
  constexpr size_t kStep = 16;
  const size_t size = a.size();
  if (NFSXDR_UNLIKELY(size - kStep > kStep || size != b.size()))
    return HandleText(a) == HandleText(b);
  const std::byte* const x = a.span().data();
  const std::byte* const y = b.span().data();
  return NFSXDR_LIKELY(std::memcmp(x, y, kStep) == 0) &&
         std::memcmp(x + size - kStep, y + size - kStep, kStep) == 0;
}

}  // namespace nfsxdr::internal

#endif  // NFSXDR_SESSION_SERVER_INTERNAL_RECORDS_H_
