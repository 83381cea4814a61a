// `check --write` finds each fault that is planted in a FileSystem or on the wire, and the rules of
// recorded traffic find those that show in a capture of it.

#include "nfsxdr/check/live/write_check.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "nfsxdr/capture/traffic.h"
#include "nfsxdr/check/recording.h"
#include "nfsxdr/check/report.h"
#include "nfsxdr/server/nfs_server.h"
#include "tests/check/faulty_files.h"
#include "tests/check/faulty_wire.h"
#include "tests/check/script.h"
#include "tests/support/subprocess.h"

namespace nfsxdr::testing::script {
namespace {

using check::Findings;
using check::Rule;

#ifdef SANITIZED
constexpr bool kIsSanitized = true;
#else
constexpr bool kIsSanitized = false;
#endif

struct WriteRun {
  Findings live;
  Findings recorded;
  bool left_all_as_found = false;
};

// NFSXDR_SEED tries another.
uint32_t TestSeed() {
  const char* seed = std::getenv("NFSXDR_SEED");
  return seed != nullptr ? std::stoul(seed) : 1;
}

WriteRun RunAgainst(StorageFault in_storage, WireFault on_wire,
                    const check::WriteCheck& what = {.seed = TestSeed()},
                    const RemoteOptions& options = {}) {
  FaultyFiles files(in_storage);
  NfsServer server(files, {.port = 0, .threads = 1});
  EXPECT_TRUE(server.Start()) << server.error();
  FaultyWire wire(server.port(), on_wire);
  WriteRun run;
  check::CheckWrites("nfs://127.0.0.1:" + std::to_string(wire.port()), options, what, run.live);
  run.left_all_as_found = files.IsAsFound();
  const TempFile file(wire.Finish());
  check::RecordingCheck recording(nullptr, run.recorded);
  EXPECT_TRUE(
      capture::ReadTraffic({&file.path(), 1}, capture::InputFormat::kBinary, recording).ok());
  recording.Finish();
  return run;
}

struct Planted {
  const char* name;
  StorageFault in_storage;
  WireFault on_wire;
  Rule rule;
  bool shows_in_capture;
  size_t most_steps = 0;  // of the shortest sequence; with 0 none is sought, which saves time
};

void PrintTo(const Planted& planted, std::ostream* out) { *out << planted.name; }

#define IN_STORAGE(fault) #fault, StorageFault::k##fault, WireFault::kNone
#define ON_WIRE(fault) #fault, StorageFault::kNone, WireFault::k##fault
// A capture cannot prove what a folder should hold, since another client may have made or removed
// any name; nor that an error is needless.
constexpr Planted kPlanted[] = {
    {IN_STORAGE(WritesOneByteOff), Rule::kReadBack, true, 3},
    {IN_STORAGE(DropsLastByteOfOddWrites), Rule::kReadBack, true},
    {IN_STORAGE(StopsAtBlockEdge), Rule::kReadBack, true, 3},
    {IN_STORAGE(ZeroesRestOfBlock), Rule::kReadBack, true},
    {IN_STORAGE(SkipsWrittenZeros), Rule::kReadBack, true},
    {IN_STORAGE(WrapsOffsetsAt32Bits), Rule::kReadBack, true},
    {IN_STORAGE(WriteSetsSize), Rule::kSize, true, 6},
    {IN_STORAGE(TruncationKeepsTail), Rule::kReadBack, true},
    {IN_STORAGE(TruncationCannotExtend), Rule::kSize, true, 2},
    {IN_STORAGE(PunchRoundsOutwards), Rule::kReadBack, true},
    {IN_STORAGE(PunchLeavesEdges), Rule::kReadBack, true},
    {IN_STORAGE(PunchExtends), Rule::kSize, true},
    {IN_STORAGE(AllocateKeepsSize), Rule::kSize, true},
    {IN_STORAGE(AllocateZeroes), Rule::kReadBack, true},
    {IN_STORAGE(CloneIgnoresSourceOffset), Rule::kReadBack, true},
    {IN_STORAGE(CallsPartlyFilledBlocksHoles), Rule::kReadBack, true},
    {IN_STORAGE(ReadsFromStaleCache), Rule::kReadBack, true},
    {IN_STORAGE(ChangeNeverMoves), Rule::kChange, true, 2},
    {IN_STORAGE(TruncationKeepsChange), Rule::kChange, true},
    {IN_STORAGE(NamesKeepChange), Rule::kChange, true},
    {IN_STORAGE(NewFileGetsOldBlocks), Rule::kReadBack, true},
    {IN_STORAGE(NewFileGetsUsedId), Rule::kNewHandle, false},
    {IN_STORAGE(RenameKeepsOldName), Rule::kEntries, false, 3},
    {IN_STORAGE(RenameKeepsTarget), Rule::kEntries, false},
    {IN_STORAGE(CutsLongNames), Rule::kEntries, false},
    {IN_STORAGE(FoldsCase), Rule::kEntries, false, 4},
    {IN_STORAGE(ListingSkipsAfterPause), Rule::kEntries, false},
    {IN_STORAGE(LinkIsNotCounted), Rule::kEntries, false},
    {IN_STORAGE(LargeWritesFail), Rule::kOutcome, false},
    {IN_STORAGE(RestlessChangeAndEarlyEnd), Rule::kReadEof, false},
    {ON_WIRE(WritesNothing), Rule::kOutcome, false},
    {ON_WIRE(CommitVerifierIsZero), Rule::kVerifier, true, 4},
    {ON_WIRE(VerifierNeverStays), Rule::kVerifier, true},
    {ON_WIRE(CreateKeepsDirectoryHandle), Rule::kNewHandle, true, 1},
    {ON_WIRE(OpenKeepsDirectoryHandle), Rule::kNewHandle, true, 1},
    {ON_WIRE(TakesAnyName), Rule::kName, true, 1},
    {ON_WIRE(WriteCountTooHigh), Rule::kWrite, true},
    {ON_WIRE(WriteLessStable), Rule::kWrite, true},
};
#undef IN_STORAGE
#undef ON_WIRE

class PlantedInTheWritePath : public ::testing::TestWithParam<Planted> {};

TEST_P(PlantedInTheWritePath, IsFound) {
  const Planted& planted = GetParam();
  check::WriteCheck what = {.seed = TestSeed()};
  what.shrink_time = std::chrono::hours(planted.most_steps != 0 ? 1 : 0);
  // These faults end no round, and show at the start of a default run.
  if (planted.rule == Rule::kChange || planted.rule == Rule::kWrite) what.steps = 100;
  const WriteRun run = RunAgainst(planted.in_storage, planted.on_wire, what);
  // A fault of names shows in a LOOKUP or in a creation, whichever comes first.
  const bool is_of_names = planted.rule == Rule::kEntries;
  const auto sequence = std::ranges::find_if(run.live.sequences(), [&](const check::Sequence& one) {
    return one.rule == planted.rule ||
           (is_of_names && (one.rule == Rule::kEntries || one.rule == Rule::kOutcome ||
                            one.rule == Rule::kNewHandle));
  });
  ASSERT_NE(sequence, run.live.sequences().end()) << AsText(run.live);
  EXPECT_EQ(VerdictOf(run.live), check::Verdict::kBroken);
  if (planted.most_steps != 0) {
    EXPECT_LE(sequence->steps.size(), planted.most_steps) << AsText(run.live);
  }
  EXPECT_EQ(run.recorded.broken(planted.rule) != 0, planted.shows_in_capture)
      << AsText(run.recorded);
  EXPECT_TRUE(run.left_all_as_found) << AsText(run.live);
}

// Under a sanitizer, which is seven times slower, one fault of each rule stands for the rest.
std::vector<Planted> PlantedToRun() {
  std::vector<Planted> chosen;
  for (const Planted& planted : kPlanted) {
    if (!kIsSanitized || std::ranges::count(chosen, planted.rule, &Planted::rule) == 0) {
      chosen.push_back(planted);
    }
  }
  return chosen;
}

INSTANTIATE_TEST_SUITE_P(, PlantedInTheWritePath, ::testing::ValuesIn(PlantedToRun()),
                         ::testing::PrintToStringParamName());

TEST(WriteCheck, ARetryThatRunsAgainIsFound) {
  const WriteRun run = RunAgainst(StorageFault::kNone, WireFault::kRetryRunsAgain);
  EXPECT_EQ(VerdictText(run.live), "outcome");
  ASSERT_EQ(run.live.sequences().size(), 1);
  EXPECT_FALSE(run.live.sequences()[0].repeats);
  EXPECT_EQ(VerdictText(run.recorded), "replay");
}

TEST(WriteCheck, ARightServerPasses) {
  for (const WireFault mishap :
       {WireFault::kNone, WireFault::kLosesOneReply, WireFault::kShortWrites}) {
    const WriteRun run = RunAgainst(StorageFault::kNone, mishap, {.seed = TestSeed(), .steps = 60});
    for (const Findings* findings : {&run.live, &run.recorded}) {
      EXPECT_EQ(VerdictText(*findings), "passed") << AsText(*findings);
      for (const Rule rule :
           {Rule::kReadBack, Rule::kSize, Rule::kChange, Rule::kVerifier, Rule::kNewHandle}) {
        EXPECT_TRUE(findings->counts().contains(rule)) << AsText(*findings);
      }
    }
    EXPECT_EQ(run.recorded.counts().contains(Rule::kReplay), mishap == WireFault::kLosesOneReply);
    EXPECT_TRUE(run.left_all_as_found);
  }
}

TEST(WriteCheck, AServerThatOwnsUpToALossIsNotAccused) {
  const WriteRun run =
      RunAgainst(StorageFault::kNone, WireFault::kVerifierChangesOnce, {.seed = 1});
  EXPECT_EQ(run.live.why_no_verdict(), "the server's verifier says that it has lost writes");
  EXPECT_EQ(run.live.broken() + run.recorded.broken(), 0)
      << AsText(run.live) << AsText(run.recorded);
  EXPECT_TRUE(run.left_all_as_found);
}

TEST(WriteCheck, ASeedGivesTheSameSequence) {
  const auto steps = [](uint32_t seed) {
    const WriteRun run = RunAgainst(StorageFault::kStopsAtBlockEdge, WireFault::kNone,
                                    {.seed = seed, .shrink_time = {}});
    return run.live.sequences().at(0).steps;
  };
  EXPECT_EQ(steps(5), steps(5));
  EXPECT_NE(steps(5), steps(6));
}

TEST(WriteCheck, AnIgnoredRuleDoesNotHideAnother) {
  const WriteRun run =
      RunAgainst(StorageFault::kPunchExtends, WireFault::kWriteLessStable,
                 {.seed = TestSeed(), .ignored = {Rule::kWrite}, .shrink_time = {}});
  ASSERT_EQ(run.live.sequences().size(), 1);
  EXPECT_EQ(run.live.sequences()[0].rule, Rule::kSize);
}

TEST(WriteCheck, AnInterruptAtAnyTimeLeavesNothing) {
  for (int first = 0; first < 400; first += 1 + first / 2) {
    const auto interrupted = [left = std::make_shared<int>(first)] { return --*left < 0; };
    const WriteRun run = RunAgainst(StorageFault::kNone, WireFault::kNone, {.seed = TestSeed()},
                                    {.interrupted = interrupted});
    EXPECT_EQ(VerdictText(run.live), "none") << first;
    EXPECT_TRUE(run.left_all_as_found) << first;
  }
}

}  // namespace
}  // namespace nfsxdr::testing::script
