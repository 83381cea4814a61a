// Counts heap allocations. Linking this replaces operator new.
#ifndef TESTS_SUPPORT_ALLOCATIONS_H_
#define TESTS_SUPPORT_ALLOCATIONS_H_

#include <cstddef>

namespace nfsxdr::testing {

// By this thread, so far.
size_t AllocationsMade();

template <class Work>
size_t CountAllocations(Work work) {
  const size_t before = AllocationsMade();
  work();
  return AllocationsMade() - before;
}

}  // namespace nfsxdr::testing

#endif  // TESTS_SUPPORT_ALLOCATIONS_H_
