// Both sides of a session through mishaps, layouts and callbacks, and the incremental parser
// against landing.

#include "tests/client/parser_check.h"
#include "tests/client/scenarios.h"
#include "tests/fuzz/seeds.h"
#include "tests/support/require.h"

NFSXDR_FUZZ_SEEDS(nfsxdr::testing::RandomSeed)

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  nfsxdr::testing::Entropy entropy(data, size);
  nfsxdr::testing::SimulationTally tally;
  nfsxdr::testing::ClusterTally of_layouts;
  const uint64_t kind = entropy.UpTo(5);
  NFSXDR_REQUIRE_NO_FAULT(kind == 0   ? CheckParser(entropy)
                          : kind == 1 ? CheckOneWriter(entropy, tally)
                          : kind == 2 ? CheckManyWriters(entropy, tally)
                          : kind == 3 ? CheckManyRequests(entropy, tally)
                                      : CheckManyLayouts(entropy, of_layouts, kind == 5));
  return 0;
}
