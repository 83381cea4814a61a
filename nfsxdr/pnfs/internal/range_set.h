// Disjoint file ranges, merged where they touch. Each change and look-up is O(log n).
#ifndef NFSXDR_PNFS_INTERNAL_RANGE_SET_H_
#define NFSXDR_PNFS_INTERNAL_RANGE_SET_H_

#include <cstdint>
#include <map>

#include "nfsxdr/pnfs/plan.h"

namespace nfsxdr::internal {

class RangeSet {
 public:
  void Add(Interval added);
  void Remove(Interval removed);

  // The first range that ends after `offset`. If there is none, an empty one at 2^64 - 1.
  Interval From(uint64_t offset) const;
  bool empty() const { return begin_by_end_.empty(); }

 private:
  std::map<uint64_t, uint64_t> begin_by_end_;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_PNFS_INTERNAL_RANGE_SET_H_
