// READ_PLUS, READ and WRITE through scenarios and geometries, judged by the oracle; and landing.

#include "tests/fuzz/seeds.h"
#include "tests/kit/read_properties.h"
#include "tests/support/require.h"

namespace nfsxdr::testing {
namespace {

constexpr std::string (*kChecks[])(Entropy&) = {
    CheckReadPlusBuilder, CheckReadPlusBuilder, CheckEncodeReadPlus, CheckSegmentWriter, CheckRead,
    CheckWrite,           CheckLanding};

}  // namespace
}  // namespace nfsxdr::testing

NFSXDR_FUZZ_SEEDS(nfsxdr::testing::RandomSeed)

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  nfsxdr::testing::Entropy entropy(data, size);
  NFSXDR_REQUIRE_NO_FAULT(entropy.Pick(nfsxdr::testing::kChecks)(entropy));
  return 0;
}
