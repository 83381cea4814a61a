#include "tests/client/scenarios.h"

namespace nfsxdr::testing {

ServerHabits AnyHabits(Entropy& entropy) {
  return {.read_plus = static_cast<ServerHabits::ReadPlus>(entropy.UpTo(3)),
          .seek = !entropy.OneIn(4),
          .deallocate = !entropy.OneIn(4),
          .max_operations = entropy.OneIn(2) ? 5U : 64U,
          .max_slots = static_cast<uint32_t>(8 - entropy.UpTo(7)),
          .reclaims = entropy.OneIn(2),
          .moody = entropy.OneIn(2),
          .seek_finds_nothing = entropy.OneIn(8)};
}

// A fuzzer's server may be busy for as long as its input lasts.
ClientOptions AnyClientOptions(Entropy& entropy) {
  return {.io_size = entropy.OneIn(8) ? 3001U : 4096U << entropy.UpTo(3),
          .slots = static_cast<uint32_t>(8 - entropy.UpTo(7)),
          .patience = std::chrono::hours(24)};
}

SparseReadOptions AnyReadOptions(Entropy& entropy) {
  return {.read_plus = !entropy.OneIn(8),
          .seek = !entropy.OneIn(8),
          .skip_holes = !entropy.OneIn(8),
          .min_seek_hole = 4096U << entropy.UpTo(2)};
}

SparseWriteOptions AnyWriteOptions(Entropy& entropy) {
  return {.commit_bytes = SimulatedServer::kBlock << (5 - entropy.UpTo(5)),
          .pack_writes = entropy.OneIn(2),
          .holes = !entropy.OneIn(3),
          .min_hole = 4096U << entropy.UpTo(3)};
}

std::string MakeContents(Entropy& entropy) {
  constexpr size_t kBlock = SimulatedServer::kBlock;
  std::string contents;
  for (uint64_t runs = entropy.UpTo(6); runs != 0; --runs) {
    const bool zeros = entropy.OneIn(2);
    const size_t length =
        entropy.OneIn(4) ? entropy.UpTo(2 * kBlock) : (1 + entropy.UpTo(zeros ? 9 : 3)) * kBlock;
    const size_t start = contents.size();
    contents.resize(start + length, zeros ? '\0' : static_cast<char>(1 + entropy.UpTo(254)));
    for (size_t at = start; !zeros && at < contents.size(); at += 61)
      contents[at] = static_cast<char>(at);
  }
  return contents;
}

}  // namespace nfsxdr::testing
