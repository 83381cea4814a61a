#include "nfsxdr/pnfs/internal/range_set.h"

namespace nfsxdr::internal {

void RangeSet::Add(Interval added) {
  auto next = begin_by_end_.lower_bound(added.begin);
  for (; next != begin_by_end_.end() && next->second <= added.end;
       next = begin_by_end_.erase(next)) {
    added = {Min(added.begin, next->second), Max(added.end, next->first)};
  }
  begin_by_end_.emplace_hint(next, added.end, added.begin);
}

void RangeSet::Remove(Interval removed) {
  auto next = begin_by_end_.upper_bound(removed.begin);
  while (next != begin_by_end_.end() && next->second < removed.end) {
    if (next->second < removed.begin) begin_by_end_.emplace_hint(next, removed.begin, next->second);
    if (next->first > removed.end) {
      next->second = removed.end;
      return;
    }
    next = begin_by_end_.erase(next);
  }
}

Interval RangeSet::From(uint64_t offset) const {
  const auto found = begin_by_end_.upper_bound(offset);
  if (found == begin_by_end_.end()) return {UINT64_MAX, UINT64_MAX};
  return {found->second, found->first};
}

}  // namespace nfsxdr::internal
