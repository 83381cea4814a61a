// LockIndex: finds a lock of another owner in a range, in logarithmic time however they overlap.
#ifndef NFSXDR_SESSION_SERVER_INTERNAL_LOCK_INDEX_H_
#define NFSXDR_SESSION_SERVER_INTERNAL_LOCK_INDEX_H_

#include <array>
#include <cstdint>

namespace nfsxdr::internal {

struct HeldState;
struct LockOwner;

struct LockedRange {
  uint64_t first = 0;
  uint64_t last = 0;
  bool is_write = false;
  HeldState* holder = nullptr;
  const LockOwner* owner = nullptr;

  // The rest belongs to the LockIndex.
  uint64_t serial = 0;  // orders those that start together
  std::array<LockedRange*, 2> children{};
  int height = 0;
  // Of this subtree: the range that ends last, and the same among the other owners' ranges.
  std::array<const LockedRange*, 2> furthest{};
};

// An AVL tree of the ranges themselves, ordered by their first bytes. It allocates nothing.
class LockIndex {
 public:
  // `range` must stay where and as it is until Erase().
  void Insert(LockedRange& range);
  void Erase(const LockedRange& range);
  // The first range that overlaps `wanted` and has another owner, or null.
  const LockedRange* FindOverlap(const LockedRange& wanted) const;
  // The most ranges that FindOverlap() descends through.
  int height() const { return root_ != nullptr ? root_->height : 0; }

 private:
  LockedRange* root_ = nullptr;
  uint64_t last_serial_ = 0;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_SESSION_SERVER_INTERNAL_LOCK_INDEX_H_
