#include <algorithm>
#include <cmath>
#include <list>
#include <random>

#include "gtest/gtest.h"
#include "nfsxdr/session/server/internal/records.h"

namespace nfsxdr::internal {
namespace {

TEST(LockIndex, FindsWhatASearchOfAllFinds) {
  const LockOwner owners[3];
  std::mt19937 random(1);
  const auto any_range = [&] {
    const uint64_t first = random() % 300;
    return LockedRange{.first = first,
                       .last = random() % 50 == 0 ? UINT64_MAX : first + random() % 20,
                       .owner = &owners[random() % 8 == 0 ? 1 + random() % 2 : 0]};
  };
  LockIndex index;
  std::list<LockedRange> all;
  for (int round = 0; round < 5000; ++round) {
    if (random() % 100 < all.size()) {
      const auto gone = std::next(all.begin(), static_cast<int>(random() % all.size()));
      index.Erase(*gone);
      all.erase(gone);
    } else {
      index.Insert(all.emplace_back(any_range()));
    }
    const LockedRange wanted = any_range();
    const LockedRange* first = nullptr;
    for (const LockedRange& held : all) {
      if (held.owner != wanted.owner && held.first <= wanted.last && wanted.first <= held.last &&
          (first == nullptr || held.first < first->first)) {
        first = &held;
      }
    }
    ASSERT_EQ(index.FindOverlap(wanted), first) << round;
  }
}

TEST(LockIndex, HasLogarithmicHeightInAnyOrder) {
  constexpr uint64_t kCount = 3000;
  for (const uint64_t stride : {uint64_t{0}, uint64_t{1}, kCount - 1, kCount / 2 + 1}) {
    LockIndex index;
    std::list<LockedRange> all;
    for (uint64_t count = 0; count < kCount; ++count)
      index.Insert(all.emplace_back(LockedRange{count * stride % kCount, UINT64_MAX}));
    for (; !all.empty(); all.pop_front()) {
      ASSERT_LE(index.height(), 1.45 * std::log2(all.size() + 2)) << stride;
      index.Erase(all.front());
    }
  }
}

}  // namespace
}  // namespace nfsxdr::internal
