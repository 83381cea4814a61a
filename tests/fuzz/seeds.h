// NFSXDR_FUZZ_SEEDS(make): lets scripts/fuzz ask a target for its first inputs.
#ifndef TESTS_FUZZ_SEEDS_H_
#define TESTS_FUZZ_SEEDS_H_

#include <cstddef>
#include <vector>

#include "nfsxdr/testing/entropy.h"

namespace nfsxdr::testing {

// Writes files into the folder that NFSXDR_WRITE_SEEDS names, if it is set.
void WriteSeedsIfAsked(std::vector<std::byte> (*make)(Entropy&), size_t count = 256);

// For a target that takes all its choices from an Entropy.
std::vector<std::byte> RandomSeed(Entropy& entropy);

}  // namespace nfsxdr::testing

#define NFSXDR_FUZZ_SEEDS(...)                         \
  extern "C" int LLVMFuzzerInitialize(int*, char***) { \
    ::nfsxdr::testing::WriteSeedsIfAsked(__VA_ARGS__); \
    return 0;                                          \
  }

#endif  // TESTS_FUZZ_SEEDS_H_
