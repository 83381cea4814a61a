// HeldLocks: the byte-range locks of one open file, as the server should have them.
#ifndef NFSXDR_SESSION_CLIENT_INTERNAL_LOCKS_H_
#define NFSXDR_SESSION_CLIENT_INTERNAL_LOCKS_H_

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "nfsxdr/nfsxdr.h"
#include "nfsxdr/session/client/client_error.h"

namespace nfsxdr::internal {

inline ClientError LostLock() {
  return {ClientError::Kind::kLockLost,
          "the server has lost a lock on the file; unlock it to go on"};
}

// The length by which the server is told of `range`. All ones reaches to any end of the file.
inline uint64_t LockLength(FileRange range) {
  return range.end() == UINT64_MAX ? UINT64_MAX : range.length;
}

struct HeldLocks {
  struct Lock {
    FileRange range;
    NfsLockType4 type;
  };

  void Remove(FileRange range) {
    std::vector<Lock> kept;
    for (const auto& [each, type] : held) {
      if (each.end() <= range.offset || each.offset >= range.end()) {
        kept.push_back({each, type});
        continue;
      }
      if (each.offset < range.offset)
        kept.push_back({{each.offset, range.offset - each.offset}, type});
      if (each.end() > range.end()) kept.push_back({{range.end(), each.end() - range.end()}, type});
    }
    held = std::move(kept);
    to_reclaim = to_reclaim != 0 ? held.size() : 0;
    lost = lost && !held.empty();
  }

  // With a seqid of zero, which stays valid while other locks come and go (RFC 5661 §8.2.2).
  void SetStateid(const Stateid4& given) { stateid = Stateid4{.other = given.other}; }

  // The server no longer knows the stateid.
  void Forget() {
    stateid.reset();
    to_reclaim = lost ? 0 : held.size();
  }
  // What has not been reclaimed by now may have been another's meanwhile.
  void EndReclaim() { lost = std::exchange(to_reclaim, 0) != 0 || lost; }

  std::vector<Lock> held;
  std::optional<Stateid4> stateid;
  size_t to_reclaim = 0;  // so many at the start of `held`
  bool lost = false;      // until all are unlocked
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_SESSION_CLIENT_INTERNAL_LOCKS_H_
