// Both sides of a session through mishaps, and the incremental parser against landing.

#include "tests/client/parser_check.h"
#include "tests/client/simulation.h"
#include "tests/fuzz/seeds.h"
#include "tests/support/require.h"

NFSXDR_FUZZ_SEEDS(nfsxdr::testing::RandomSeed)

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  nfsxdr::testing::Entropy entropy(data, size);
  nfsxdr::testing::SimulationTally tally;
  NFSXDR_REQUIRE_NO_FAULT(entropy.OneIn(3) ? CheckParser(entropy)
                                           : CheckSimulation(entropy, tally));
  return 0;
}
