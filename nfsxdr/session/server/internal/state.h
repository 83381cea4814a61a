// StateTable: stateids, and the opens, share reservations, byte-range locks and loans that they
// stand for (RFC 5661 §8.2, §9). Locks are advisory, and split and merge as in POSIX.
#ifndef NFSXDR_SESSION_SERVER_INTERNAL_STATE_H_
#define NFSXDR_SESSION_SERVER_INTERNAL_STATE_H_

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/session/server/internal/amendments.h"
#include "nfsxdr/session/server/internal/back_channels.h"
#include "nfsxdr/session/server/internal/records.h"
#include "nfsxdr/session/server/internal/secrets.h"
#include "nfsxdr/session/server/server_options.h"

namespace nfsxdr::internal {

// RFC 5661 §8.2.3.
inline constexpr Stateid4 kCurrentStateid = {.seqid = 1};
inline constexpr Stateid4 kInvalidStateid = {.seqid = UINT32_MAX};

// While it lives, a file is being changed, and gets no new loan.
struct EndOfChange {
  void operator()(std::atomic<uint64_t>* changes) const { --*changes; }
};
using ChangeGuard = std::array<std::unique_ptr<std::atomic<uint64_t>, EndOfChange>, 2>;

// A change that waits for loans to come back.
struct RecallWaiter {
  std::string handle;
  StateKinds kinds = 0;
  uint64_t connection = 0;
  // Is called once, outside all locks: with kOk, or within two ticks with kDelay.
  std::function<void(Nfsstat4)> tell{};
  unsigned ticks = 0;
};

struct RecallTimes {
  std::chrono::seconds lease{};     // as clients are told it
  std::chrono::seconds patience{};  // from the recall of a delegation to its revocation
};

// Thread-safe. The static functions take only the client's lock.
class StateTable {
 public:
  // The client that asks, and the file.
  struct Subject {
    ServerClient& client;
    std::string_view handle;
  };
  // An OPEN that has been granted, and what it takes to undo it.
  struct Granted {
    Stateid4 stateid{};
    uint32_t seqid_before = 0;  // zero if the open is new
    ShareModes share_before{};
  };
  // The lock that stands in the way. `denied.owner` borrows from `owner`.
  struct Conflict {
    Lock4Denied& denied;
    std::string& owner;
  };

  // The answer past a limit on opens or locks. Linux tries again without end after DELAY, even for
  // a lock that must not block, and takes NOSPC for a full disk.
  static constexpr Nfsstat4 kOverLimit = Nfsstat4::kServerfault;

  StateTable(const SessionServerOptions& options, BackChannels& back_channels);

  static bool HasStateids(ServerClient& client);
  static std::shared_ptr<void> OpenObject(Subject subject);
  // Without a `handle`, of any file.
  static Nfsstat4 Test(ServerClient& client, const Stateid4& stateid, StateKinds kinds = kAnyKind,
                       std::optional<std::string_view> handle = {});
  // The access that a stateid of this file gives.
  static Nfsstat4 AccessOf(Subject subject, const Stateid4& stateid, uint32_t& access,
                           bool& is_lock);

  // Whether an open, other than that of `own`, denies `access`. It takes the table's lock only if
  // some open of a file with the same hash denies something.
  bool IsDenied(Subject subject, uint32_t access, const Stateid4& own);

  // kOk if the limits allow one more open.
  Nfsstat4 CheckRoomToOpen(const ServerClient& client);
  Nfsstat4 Open(Subject subject, const Open4Args& args, const std::shared_ptr<void>& object,
                Granted& granted);
  void UndoOpen(Subject subject, const Granted& granted);
  Nfsstat4 Downgrade(Subject subject, Stateid4& stateid, uint32_t access, uint32_t deny);
  Nfsstat4 Close(Subject subject, const Stateid4& stateid);
  Nfsstat4 Free(ServerClient& client, const Stateid4& stateid);
  void EndClient(ServerClient& client);

  // locks.cc. `stateid` goes in as that of the arguments, and comes out as the result's.
  Nfsstat4 Lock(Subject subject, const Lock4Args& args, Stateid4& stateid, Conflict conflict);
  Nfsstat4 TestLock(Subject subject, const Lockt4Args& args, Conflict conflict);
  Nfsstat4 Unlock(Subject subject, const Locku4Args& args, Stateid4& stateid);
  // Nothing unless `stateid` is a lock's, whose owner has locked both ends of `read`.
  static std::optional<HoleBounds> BoundsOfHoles(Subject subject, const Stateid4& stateid,
                                                 FileRange read);

  // ---- loans.cc. A loan takes a ticket, then the storage's word, then Delegate() or GetLayout().

  std::shared_ptr<LoanTicket> MakeTicket(std::string_view handle, StateKind kind);
  // A function that recalls the ticket's loan. It destroys nothing, and does nothing after
  // Retire().
  std::function<void()> RecallOf(const std::shared_ptr<LoanTicket>& ticket);
  void Retire();

  bool MayDelegate(Subject subject);
  std::optional<Stateid4> Delegate(Subject subject, const LoanPart& part, const CallName& call);
  Nfsstat4 ReturnDelegation(Subject subject, const Stateid4& stateid);
  // Grants no more. Returns whether all are back.
  bool RecallAllDelegations();

  // Here too `stateid` goes in and comes out.
  Nfsstat4 MayGetLayout(Subject subject, const Stateid4& stateid, bool to_write);
  Nfsstat4 GetLayout(Subject subject, Stateid4& stateid, Layouttype4 type, const LoanPart& part,
                     const CallName& call);
  void UndoLayout(Subject subject, const LoanPart& part, const Stateid4& granted);
  Nfsstat4 ReturnLayout(Subject subject, FileRange range, Layoutiomode4 iomode,
                        std::optional<Stateid4>& stateid);
  void ReturnAllLayouts(ServerClient& client, Layoutiomode4 iomode);
  // With `written`, the layout must allow a write that ends there; any write, if that is zero.
  Nfsstat4 CheckLayout(Subject subject, const Stateid4& stateid, std::optional<uint64_t> written);

  // Takes no lock. If it returns false, AwaitRecalls() before the change.
  bool BeginChange(std::string_view handle, StateKinds kinds, ChangeGuard& guard);
  void AwaitRecalls(RecallWaiter waiter);
  void TakeCallbackReply(uint64_t connection, const Bytes& message);
  void Disconnect(uint64_t connection);
  // Once a second. It is the only clock of recalls.
  void Tick(ServerTime now, RecallTimes times);
  uint64_t recalls() const { return recalls_; }
  uint64_t revocations() const { return revocations_; }

 private:
  // What must happen outside the locks. Make it before they are taken.
  struct Aftermath {
    ~Aftermath();

    std::vector<std::shared_ptr<void>> objects;
    std::vector<std::pair<std::function<void(Nfsstat4)>, Nfsstat4>> answers;
  };
  // Of the files whose handles have one hash.
  struct LoanBucket {
    std::atomic<uint64_t> changes = 0;  // how many have begun, and below that how many are running
    std::atomic<uint32_t> parts = 0;
    std::atomic<ServerTime> quiet_until = ServerTime::min();
  };
  struct Anchor {
    std::mutex mutex;
    StateTable* table = nullptr;
  };

  // Without a `handle`, any file will do.
  static Nfsstat4 Find(ServerClient& client, std::optional<std::string_view> handle,
                       const Stateid4& stateid, StateKinds kinds, HeldState*& state);
  static HeldState* FindOpen(Subject subject, std::string_view owner);

  // These need the table's lock, and the client's too if they change a state.
  Nfsstat4 RoomForOpen(const ServerClient& client) const;
  Nfsstat4 RoomForLocks(const ServerClient& client, ptrdiff_t more) const;
  void CountLocks(ServerClient& client, ptrdiff_t more);
  HeldState& Add(ServerClient& client, FileState& file, std::string owner, HeldState* open);
  void Remove(HeldState& state);
  HeldState& AddLocks(HeldState& open, std::string owner);
  Nfsstat4 ChangeLocks(HeldState& state, LockedRange range);
  static void Advance(HeldState& state);
  void SetShare(HeldState& open, const ShareModes& share);
  void RemoveLocks(HeldState& state);
  void RemoveOpen(HeldState& open, Aftermath& aftermath);
  void AwaitLock(HeldState& open, const std::string& owner, const LockedRange& range);
  void NotifyLockWaiters(FileState& file, uint64_t first, uint64_t last);
  std::atomic<uint32_t>& DenialsOf(std::string_view handle);

  LoanBucket& BucketOf(std::string_view handle, StateKind kind);
  Nfsstat4 MayLend(Subject subject, StateKind kind, Nfsstat4 over_limit);
  bool MayDelegateLocked(Subject subject);
  Nfsstat4 MayGetLayoutLocked(Subject subject, const Stateid4& stateid, bool to_write);
  HeldState* Lend(Subject subject, StateKind kind, const LoanPart& part, const CallName& call);
  void CountParts(HeldState& state, ptrdiff_t more);
  void DropParts(HeldState& state, const std::function<bool(const LoanPart&)>& ends,
                 Aftermath& aftermath);
  void ReleaseLoan(HeldState& state, Aftermath& aftermath);
  void RemoveLoan(HeldState& state, Aftermath& aftermath);
  void FitLayout(Subject subject, Aftermath& aftermath);
  // These need the table's lock, and take the client's themselves.
  void StartRecall(HeldState& state);
  void SendRecall(HeldState& state);
  void Revoke(HeldState& state);
  void Pursue(HeldState& state, RecallTimes times, Aftermath& aftermath);
  void PutOff(const RecallWaiter& waiter, Aftermath& aftermath);
  void StopWaiting(const std::function<bool(RecallWaiter&)>& stops, Aftermath& aftermath);

  const SessionServerOptions& options_;
  BackChannels& back_channels_;
  const std::shared_ptr<Anchor> anchor_ = std::make_shared<Anchor>();
  std::array<std::array<LoanBucket, 1024>, 2> buckets_{};  // for delegations, and for layouts
  // How many opens deny something, by the hash of their file's handle.
  std::array<std::atomic<uint32_t>, 1024> denials_{};

  alignas(64) std::mutex mutex_;
  std::map<std::string, FileState, std::less<>> files_;
  Secrets secrets_;
  size_t open_count_ = 0;
  size_t lock_count_ = 0;
  size_t lock_waiter_count_ = 0;
  std::array<size_t, 2> loan_parts_{};
  std::map<uint64_t, HeldState*> recalled_;  // by recall_number, and revoked ones too
  std::atomic<uint64_t> recalls_ = 0;
  std::atomic<uint64_t> revocations_ = 0;
  std::list<RecallWaiter> waiters_;
  ServerTime now_{};  // of the last tick
  bool is_stopping_ = false;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_SESSION_SERVER_INTERNAL_STATE_H_
