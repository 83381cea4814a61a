// StateTable: stateids, and the opens, share reservations and byte-range locks that they stand for
// (RFC 5661 §8.2, §9). Locks are advisory, and split and merge as in POSIX.
#ifndef NFSXDR_SESSION_SERVER_INTERNAL_STATE_H_
#define NFSXDR_SESSION_SERVER_INTERNAL_STATE_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/session/server/internal/amendments.h"
#include "nfsxdr/session/server/internal/records.h"
#include "nfsxdr/session/server/internal/secrets.h"
#include "nfsxdr/session/server/server_options.h"

namespace nfsxdr::internal {

// RFC 5661 §8.2.3.
inline constexpr Stateid4 kCurrentStateid = {.seqid = 1};
inline constexpr Stateid4 kInvalidStateid = {.seqid = UINT32_MAX};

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

  explicit StateTable(const SessionServerOptions& options);

  static bool HasOpens(ServerClient& client);
  static std::shared_ptr<void> OpenObject(Subject subject);
  // Of any file and kind, as for TEST_STATEID.
  static Nfsstat4 Test(ServerClient& client, const Stateid4& stateid);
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

  // server_locks.cc. `stateid` goes in as that of the arguments, and comes out as the result's.
  Nfsstat4 Lock(Subject subject, const Lock4Args& args, Stateid4& stateid, Conflict conflict);
  Nfsstat4 TestLock(Subject subject, const Lockt4Args& args, Conflict conflict);
  Nfsstat4 Unlock(Subject subject, const Locku4Args& args, Stateid4& stateid);
  // Nothing unless `stateid` is a lock's, whose owner has locked both ends of `read`.
  static std::optional<HoleBounds> BoundsOfHoles(Subject subject, const Stateid4& stateid,
                                                 FileRange read);

 private:
  enum class Kind : uint8_t { kAny, kOpen, kLock };

  // Without a `handle`, any file will do.
  static Nfsstat4 Find(ServerClient& client, std::optional<std::string_view> handle,
                       const Stateid4& stateid, Kind kind, HeldState*& state);
  static HeldState* FindOpen(Subject subject, std::string_view owner);

  // These need the table's lock, and the client's too if they change a state.
  Nfsstat4 RoomForOpen(const ServerClient& client) const;
  Nfsstat4 RoomForLocks(const ServerClient& client, ptrdiff_t more) const;
  void CountLocks(ServerClient& client, ptrdiff_t more);
  HeldState& Add(ServerClient& client, FileState& file, std::string owner, HeldState* open);
  static void Remove(HeldState& state);
  HeldState& AddLocks(HeldState& open, std::string owner);
  Nfsstat4 ChangeLocks(HeldState& state, LockedRange range);
  static void Advance(HeldState& state);
  void SetShare(HeldState& open, const ShareModes& share);
  void RemoveLocks(HeldState& state);
  // Returns the open's object, so that the caller can drop it outside the locks.
  std::shared_ptr<void> RemoveOpen(HeldState& open);
  std::atomic<uint32_t>& DenialsOf(std::string_view handle);

  const SessionServerOptions& options_;
  // How many opens deny something, by the hash of their file's handle.
  std::array<std::atomic<uint32_t>, 1024> denials_{};

  alignas(64) std::mutex mutex_;
  std::map<std::string, FileState, std::less<>> files_;
  Secrets secrets_;
  size_t open_count_ = 0;
  size_t lock_count_ = 0;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_SESSION_SERVER_INTERNAL_STATE_H_
