// The kit finds each fault that plant_faults.sh puts in the example's codec, and none without.

#include "examples/fuzz_encoder/harness.h"
#include "gtest/gtest.h"

extern "C" {
decltype(my_encode_reply) untrimmed_encode_reply, stale_pad_encode_reply, missing_pad_encode_reply,
    stale_tag_pad_encode_reply, eof_kept_encode_reply, trusts_old_seek_encode_reply,
    looks_empty_encode_reply, unflushed_hole_encode_reply, misplaced_patch_encode_reply,
    wrong_room_encode_reply, page_base_lost_encode_reply;
decltype(my_land) hole_offset_ignored_land, pad_not_skipped_land, slice_ignores_range_land;
}

namespace nfsxdr::testing {
namespace {

constexpr uint64_t kSeeds = 3000;

// Whether some seed breaks `rule`, or any rule if that is kNone.
template <class Judge, class Codec>
::testing::AssertionResult Breaks(Judge judge, Codec codec, Rule rule) {
  for (uint64_t seed = 0; seed < kSeeds; ++seed) {
    Entropy entropy(seed);
    ReadScenario scenario(entropy);
    const Verdict verdict = judge(codec, scenario, entropy);
    if (!verdict.ok() && (rule == Rule::kNone || rule == verdict.rule)) {
      return ::testing::AssertionSuccess() << ToString(verdict) << "\n" << scenario.ToString();
    }
  }
  return ::testing::AssertionFailure() << "no seed breaks: " << Explain(rule);
}

::testing::AssertionResult Breaks(decltype(my_encode_reply)* encode, Rule rule) {
  return Breaks(example::JudgeEncoder, encode, rule);
}
::testing::AssertionResult Breaks(decltype(my_land)* land, Rule rule) {
  return Breaks(example::JudgeClient, land, rule);
}

TEST(PlantedFaults, TheCodecAsWrittenPasses) {
  EXPECT_FALSE(Breaks(my_encode_reply, Rule::kNone));
  EXPECT_FALSE(Breaks(my_land, Rule::kNone));
}

// What follows the data is then read as the next segment.
TEST(PlantedFaults, ReservationNotTrimmedAfterShortRead) {
  EXPECT_TRUE(Breaks(untrimmed_encode_reply, Rule::kUnknownSegment));
}
TEST(PlantedFaults, DataPadNotZeroed) {
  EXPECT_TRUE(Breaks(stale_pad_encode_reply, Rule::kBadPadding));
}
// The next word's leading zeros pass for the pad.
TEST(PlantedFaults, PadMissingAfterPayload) {
  EXPECT_TRUE(Breaks(missing_pad_encode_reply, Rule::kWrongCompound));
}
TEST(PlantedFaults, TagPadNotZeroed) {
  EXPECT_TRUE(Breaks(stale_tag_pad_encode_reply, Rule::kBadPadding));
}
TEST(PlantedFaults, EofLeftSetOnShortenedReply) {
  EXPECT_TRUE(Breaks(eof_kept_encode_reply, Rule::kEarlyEof));
}
TEST(PlantedFaults, FileChangesBetweenSeeks) {
  EXPECT_TRUE(Breaks(trusts_old_seek_encode_reply, Rule::kNoProgress));
}
TEST(PlantedFaults, UnsupportedLooksLikeEmptyFile) {
  EXPECT_TRUE(Breaks(looks_empty_encode_reply, Rule::kEarlyEof));
}
TEST(PlantedFaults, UnflushedDataSentAsHole) {
  EXPECT_TRUE(Breaks(unflushed_hole_encode_reply, Rule::kHoleOverData));
}
TEST(PlantedFaults, BackPatchLandsOnAnotherWord) {
  EXPECT_TRUE(Breaks(misplaced_patch_encode_reply, Rule::kNoProgress));
}
TEST(PlantedFaults, RoomMiscounted) {
  EXPECT_TRUE(Breaks(wrong_room_encode_reply, Rule::kOverBudget));
}
TEST(PlantedFaults, StartingOffsetIgnored) {
  EXPECT_TRUE(Breaks(page_base_lost_encode_reply, Rule::kWrongData));
}
TEST(PlantedFaults, ClientIgnoresHoleOffset) {
  EXPECT_TRUE(Breaks(hole_offset_ignored_land, Rule::kWrongLanding));
}
TEST(PlantedFaults, ClientDoesNotSkipPad) {
  EXPECT_TRUE(Breaks(pad_not_skipped_land, Rule::kWrongLanding));
}
TEST(PlantedFaults, ClientSliceIgnoresItsRange) {
  EXPECT_TRUE(Breaks(slice_ignores_range_land, Rule::kWrongLanding));
}

}  // namespace
}  // namespace nfsxdr::testing
