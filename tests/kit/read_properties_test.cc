#include "tests/kit/read_properties.h"

#include <cstdint>
#include <string>

#include "gtest/gtest.h"

namespace nfsxdr::testing {
namespace {

void ExpectHoldsForSeeds(std::string (*check)(Entropy&), uint64_t seeds) {
  std::string shortest;
  uint64_t failures = 0;
  for (uint64_t seed = 0; seed < seeds; ++seed) {
    Entropy entropy(seed);
    const std::string failure = check(entropy);
    if (failure.empty()) continue;
    if (failures++ == 0 || failure.size() < shortest.size()) {
      shortest = std::string("seed ").append(std::to_string(seed)).append(": ").append(failure);
    }
  }
  EXPECT_EQ(failures, 0U) << shortest;
}

TEST(ReadProperties, ReadPlusBuilder) { ExpectHoldsForSeeds(CheckReadPlusBuilder, 2500); }
TEST(ReadProperties, EncodeReadPlus) { ExpectHoldsForSeeds(CheckEncodeReadPlus, 1000); }
TEST(ReadProperties, SegmentWriter) { ExpectHoldsForSeeds(CheckSegmentWriter, 1000); }
TEST(ReadProperties, Read) { ExpectHoldsForSeeds(CheckRead, 1000); }
TEST(ReadProperties, Write) { ExpectHoldsForSeeds(CheckWrite, 500); }
TEST(ReadProperties, Landing) { ExpectHoldsForSeeds(CheckLanding, 1000); }

}  // namespace
}  // namespace nfsxdr::testing
