// Block and SCSI layouts on the client: validation, plans, and commits.

#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "tests/pnfs/models.h"
#include "tests/pnfs/samples.h"
#include "tests/support/allocations.h"
#include "tests/support/wire.h"

namespace nfsxdr::testing {
namespace {

using R = LayoutRule;
using ExtentList = std::vector<BlockExtent>;
using VolumeList = std::vector<PnfsBlockVolume4>;
constexpr Layoutiomode4 kForReading = Layoutiomode4::kRead;
constexpr Layoutiomode4 kForWriting = Layoutiomode4::kRw;
constexpr uint64_t kLastBlock = UINT64_MAX - 4095;

class BlockMapTest : public ::testing::Test, protected Samples {
 protected:
  LayoutOr<BlockMap> Create(const Layout4& layout, const VolumeList& volumes = {Leaf()},
                            std::span<const uint64_t> sizes = {}) {
    Device devices[] = {Volumes(volumes, layout.content.type),
                        Volumes({Leaf()}, layout.content.type, 1)};
    devices[0].volume_sizes = sizes;
    return BlockMap::Create(layout, devices, {});
  }

  WriteTracker Track(const Layout4& layout, const VolumeList& volumes = {Leaf()},
                     std::span<const uint64_t> sizes = {}) {
    const LayoutOr<BlockMap> map = Create(layout, volumes, sizes);
    EXPECT_EQ(ToString(map.error()), "no error");
    return WriteTracker(*map);
  }

  // Blocks 0 and 1 are stored, 2 and 3 new, and 4 and 5 copied on write from another device.
  WriteTracker TrackMixed() {
    return Track(Extents({Extent(kReadWrite, 0, 8 * kK, 100 * kK),
                          Extent(kInvalid, 8 * kK, 16 * kK, 200 * kK),
                          Extent(kReadOnly, 16 * kK, 8 * kK, 300 * kK, 1)}));
  }

  // The entries of a batch, which the server then accepts.
  static std::vector<FileRange> Commit(WriteTracker& tracker, size_t limit) {
    DirtyMessage message({.scratch = 0});
    message.encoder.SetLimit(limit);
    const std::optional<CommitBatch> batch = tracker.EncodeCommit(message.encoder, {});
    if (!batch) return {};
    EXPECT_TRUE(message.encoder.Finish());
    Decoder decoder(message.buf.bytes());
    Layoutcommit4Args request;
    EXPECT_TRUE(decoder.Get(request) && decoder.Finish());
    std::vector<FileRange> ranges;
    EXPECT_TRUE(
        WalkCommitList(request, {}, [&](FileRange range) { ranges.push_back(range); }).ok());
    tracker.RecordCommit(*batch);
    EXPECT_EQ(batch->complete(), !tracker.NeedsCommit());
    return ranges;
  }
};

TEST_F(BlockMapTest, NamesTheRuleAndTheExtent) {
  const struct {
    Layoutiomode4 iomode;
    ExtentList extents;
    LayoutRule rule;
    uint32_t index;
  } cases[] = {
      {kForReading, {}, R::kNoExtents, 0},
      {kForReading,
       {Extent(kReadOnly, 0, 4 * kK), Extent(kReadOnly, 8 * kK, 4 * kK)},
       R::kExtentGap,
       1},
      {kForWriting,
       {Extent(kReadWrite, 0, 8 * kK), Extent(kReadWrite, 0, 12 * kK)},
       R::kExtentOverlap,
       1},
      {kForReading,
       {Extent(kReadOnly, 4 * kK, 4 * kK), Extent(kReadOnly, 0, 4 * kK)},
       R::kExtentOrder,
       1},
      {kForWriting,
       {Extent(kInvalid, 0, 4 * kK), Extent(kReadOnly, 0, 4 * kK)},
       R::kExtentOrder,
       1},
      {kForReading, {Extent(kReadWrite, 0, 4 * kK)}, R::kExtentState, 0},
      {kForReading, {Extent(kNone, 0, 512), Extent(kInvalid, 512, 4 * kK)}, R::kExtentState, 1},
      {kForWriting, {Extent(kNone, 0, 4 * kK)}, R::kExtentState, 0},
      {kForWriting,
       {Extent(kInvalid, 0, 4 * kK), Extent(ExtentState{4}, 4 * kK, 4 * kK)},
       R::kExtentState,
       1},
      {kForReading, {Extent(kReadOnly, 0, 512), Extent(kReadOnly, 512, 0)}, R::kExtentEmpty, 1},
      {kForReading,
       {Extent(kReadOnly, 0, 512), Extent(kReadOnly, 512, 100)},
       R::kExtentAlignment,
       1},
      {kForReading,
       {Extent(kReadOnly, 0, 512), Extent(kReadOnly, 512, 512, 1)},
       R::kExtentAlignment,
       1},
      {kForWriting, {Extent(kInvalid, 512, 4 * kK)}, R::kExtentAlignment, 0},
      {kForReading,
       {Extent(kNone, 0, kLastBlock), Extent(kNone, kLastBlock, 4 * kK)},
       R::kExtentOverflow,
       1},
      {kForReading,
       {Extent(kNone, 0, 512), Extent(kReadOnly, 512, 8 * kK, kLastBlock)},
       R::kExtentOverflow,
       1},
      {kForWriting,
       {Extent(kReadOnly, 0, 8 * kK), Extent(kInvalid, 0, 4 * kK)},
       R::kSourceUncovered,
       0},
      {kForWriting,
       {Extent(kReadWrite, 0, 8 * kK), Extent(kReadOnly, 512, 512)},
       R::kSourceUncovered,
       1},
      {kForReading,
       {Extent(kReadOnly, 0, 512), Extent(kReadOnly, 512, 512, 0, 7)},
       R::kMissingDevice,
       1},
  };
  for (const auto& [iomode, extents, rule, index] : cases) {
    for (const Layouttype4 type : {Layouttype4::kBlockVolume, Layouttype4::kScsi}) {
      const LayoutError error = Create(Extents(extents, iomode, type)).error();
      EXPECT_EQ(error.rule, rule) << ToString(error);
      EXPECT_EQ(error.index, index) << ToString(error);
    }
  }
  EXPECT_EQ(ToString(Create(Extents(cases[2].extents)).error()),
            "extent 1: overlaps an earlier one, at file offset 0 (RFC 5663 section 2.3.1)");
  EXPECT_EQ(ToString(Create(Extents(cases[1].extents, kForReading, Layouttype4::kScsi)).error()),
            "extent 1: a gap precedes it, at file offset 4096 (RFC 8154 section 2.4.1)");
}

TEST_F(BlockMapTest, RejectsBodiesOfTheWrongSizeAndBadBlockSizes) {
  Layout4 layout = Extents({Extent(kReadWrite, 0, 4 * kK)});
  for (const BlockGeometry geometry :
       {BlockGeometry{0, 512}, {1536, 512}, {512, 4096}, {4096, 256}}) {
    EXPECT_EQ(BlockMap::Create(layout, {}, geometry).error().rule, R::kBadBlockSize);
  }
  const std::string body = ToString(layout.content.body);
  for (size_t size = 0; size < body.size() + 8; ++size) {
    layout.content.body = Keep((body + Words({0, 0})).substr(0, size));
    EXPECT_EQ(Create(layout).error().rule, size == body.size() ? R::kOk : R::kXdr) << size;
  }
  layout.content.body = Keep(Words({0xffffffff}));
  EXPECT_EQ(ToString(Create(layout).error()),
            "malformed body at its offset 0, blo_extents: input ends 188978560980 or more bytes "
            "too early");
}

TEST_F(BlockMapTest, NamesTheRuleAndTheVolume) {
  VolumeList deep = {Leaf()};
  for (uint32_t index = 0; index < 10000; ++index) deep.push_back(Concat({index}));
  const PnfsBlockVolume4 huge = Slice(0, 0, uint64_t{1} << 63);
  const struct {
    VolumeList volumes;
    LayoutRule rule;
    uint32_t index;
  } cases[] = {
      {{}, R::kNoVolumes, 0},
      {{Slice(0, 0, 8 * kK)}, R::kVolumeReference, 0},
      {{Concat({1}), Concat({0})}, R::kVolumeReference, 0},
      {{Leaf(), Stripe(512, {0, 9})}, R::kVolumeReference, 1},
      {{Leaf(), Stripe(0, {0})}, R::kZeroVolumeStripeUnit, 1},
      {{Leaf(), Stripe(512, {})}, R::kNoMembers, 1},
      {{Leaf(), Concat({})}, R::kNoMembers, 1},
      {{Leaf(), Slice(0, 0, 8 * kK), Slice(0, 8 * kK, 4 * kK), Stripe(512, {1, 2})},
       R::kUnequalMembers,
       3},
      {{Leaf(), Slice(0, 0, 8 * kK), Slice(1, 512, 8 * kK)}, R::kSliceOutsideVolume, 2},
      {{Leaf(), Slice(0, kLastBlock, 8 * kK)}, R::kVolumeOverflow, 1},
      {{Leaf(), huge, Concat({1, 1})}, R::kVolumeOverflow, 2},
      {{Leaf(), huge, Stripe(512, {1, 1})}, R::kVolumeOverflow, 2},
      {{Leaf(), Leaf(), Concat({0, 1})}, R::kUnknownVolumeSize, 2},
      {deep, R::kVolumeDepth, 64},
      {{Leaf(), Slice(0, 0, 4 * kK)}, R::kExtentOutsideVolume, 0},
      // The second member has no room for the second unit.
      {{Leaf(), Leaf(), Slice(0, 0, 4 * kK), Slice(1, 0, 4 * kK), Stripe(6 * kK, {2, 3})},
       R::kExtentOutsideVolume,
       0},
  };
  for (const auto& [volumes, rule, index] : cases) {
    const LayoutError error = Create(Extents({Extent(kReadWrite, 0, 8 * kK)}), volumes).error();
    EXPECT_EQ(error.rule, rule) << ToString(error);
    EXPECT_EQ(error.index, index) << ToString(error);
  }
}

TEST_F(BlockMapTest, ResolvesSlicesConcatenationsAndStripes) {
  const uint64_t sizes[] = {0, 0, 4 * kK};
  const WriteTracker tracker = Track(
      Extents({Extent(kReadWrite, 0, 12 * kK)}),
      {Leaf(), Leaf(), Leaf(), Slice(1, 100 * kK, 64 * kK), Stripe(2 * kK, {0, 3}), Concat({2, 4})},
      sizes);
  EXPECT_EQ(Show(tracker.PlanRead({4000, 7000})),
            "read 4000:96 2@4000; read 4096:2048 0@0; read 6144:2048 1@102400; read 8192:2048 "
            "0@2048; read 10240:760 1@104448");
}

TEST_F(BlockMapTest, ReadsHolesAsZerosAndStopsAtTheEndOfTheFile) {
  const Layout4 layout = Extents(
      {Extent(kReadOnly, 4 * kK, 4 * kK, 512), Extent(kNone, 8 * kK, 4 * kK, 77, 9)}, kForReading);
  const BlockMap map = *Create(layout);
  EXPECT_EQ(Show(map.PlanRead({0, 16 * kK})),
            "unmapped 0:4096; read 4096:4096 0@512; zero 8192:4096; unmapped 12288:4096");
  EXPECT_EQ(Show(map.PlanRead({5000, kToTheEnd}, {.size = 9000})),
            "read 5000:3192 0@1416; zero 8192:808");
  EXPECT_EQ(Show(map.PlanRead({5000, 0})), "");
  EXPECT_EQ(Show(WriteTracker(map).PlanWrite({4 * kK, 4 * kK})), "unmapped 4096:4096");
  EXPECT_EQ(*DevicesOf(layout), std::vector{Id(0)});
}

TEST_F(BlockMapTest, WholeBlocksNeedNoRead) {
  EXPECT_EQ(Show(TrackMixed().PlanWrite({4 * kK, 20 * kK}, {.whole_sectors = true})),
            "write 4096:4096 0@106496; write 8192:16384 0@204800");
}

TEST_F(BlockMapTest, FillsAnEdgeFromTheCheapestPlaceThatHasIt) {
  const WriteTracker tracker = TrackMixed();
  const FileRange cached[] = {{0, 50}, {150, 4000}};
  EXPECT_EQ(Show(tracker.PlanWrite({100, 50})),
            "read 0:100 0@102400; read 150:3946 0@102550; write 0:4096 0@102400");
  EXPECT_EQ(Show(tracker.PlanWrite({100, 50}, {.whole_sectors = true})),
            "read 0:4096 0@102400; write 0:4096 0@102400");
  EXPECT_EQ(Show(tracker.PlanWrite({100, 50}, {.cached = cached})),
            "cached 0:50; read 50:50 0@102450; cached 150:3946; write 0:4096 0@102400");
  EXPECT_EQ(Show(tracker.PlanWrite({100, 50}, {.size = 70})),
            "read 0:70 0@102400; zero 70:30; zero 150:3946; write 0:4096 0@102400");
  EXPECT_EQ(Show(tracker.PlanWrite({9000, 100})),
            "zero 8192:808; zero 9100:3188; write 8192:4096 0@204800");
  EXPECT_EQ(Show(tracker.PlanWrite({16 * kK, 100})),
            "read 16484:3996 0@307300 on 1; write 16384:4096 0@212992");
}

TEST_F(BlockMapTest, AWrittenBlockIsReadFromItsNewPlaceEvenAfterItsCommit) {
  WriteTracker tracker = TrackMixed();
  tracker.RecordWrite({16000, 1000});
  for (int pass = 0; pass < 2; ++pass) {
    EXPECT_EQ(Show(tracker.PlanRead({8 * kK, 16 * kK})),
              "zero 8192:4096; read 12288:8192 0@208896; read 20480:4096 0@311296 on 1");
    EXPECT_EQ(Show(tracker.PlanWrite({17000, 10}, {.size = 0})),
              "read 16384:616 0@212992; zero 17010:3470; write 16384:4096 0@212992");
    EXPECT_EQ(Commit(tracker, 4096).size(), pass == 0 ? 1U : 0U);
  }
}

TEST_F(BlockMapTest, WritesOnlyBlocksThatTheLayoutHoldsWhole) {
  Layout4 layout = Extents({Extent(kReadWrite, 0, 16 * kK)});
  layout.offset = 1000;
  layout.length = 10000;
  const WriteTracker tracker = Track(layout);
  EXPECT_EQ(Show(tracker.PlanRead({0, 12000})),
            "unmapped 0:1000; read 1000:10000 0@1000; unmapped 11000:1000");
  EXPECT_EQ(Show(tracker.PlanWrite({2000, 8000})),
            "unmapped 2000:2096; write 4096:4096 0@4096; unmapped 8192:1808");
}

TEST_F(BlockMapTest, AScsiExtentMayEndInsideABlock) {
  const ExtentList extents = {Extent(kReadWrite, 512, 512, 512),
                              Extent(kReadWrite, 1024, 512, 8192)};
  EXPECT_EQ(Create(Extents(extents)).error().rule, R::kExtentAlignment);
  EXPECT_EQ(Show(Track(Extents(extents, kForWriting, Layouttype4::kScsi)).PlanWrite({600, 900})),
            "read 512:88 0@512; read 1500:36 0@8668; write 512:512 0@512; write 1024:512 0@8192");
}

TEST_F(BlockMapTest, NothingWrapsAtTheTopOfTheOffsets) {
  const uint64_t block = kLastBlock - 4096;
  WriteTracker tracker = Track(Extents({Extent(kInvalid, block, 4096, block)}));
  EXPECT_EQ(Show(tracker.PlanWrite({block + 1, kToTheEnd})),
            "zero 18446744073709543424:1; write 18446744073709543424:4096 0@18446744073709543424; "
            "unmapped 18446744073709547520:4095");
  tracker.RecordWrite({block + 1, kToTheEnd});
  EXPECT_EQ(Commit(tracker, 4096), (std::vector<FileRange>{{block, 4096}}));
}

TEST_F(BlockMapTest, MergesCommittedRangesButNotAcrossDevices) {
  WriteTracker tracker = Track(Extents(
      {Extent(kInvalid, 0, 8 * kK), Extent(kInvalid, 8 * kK, 4 * kK, 64 * kK),
       Extent(kInvalid, 12 * kK, 4 * kK, 0, 1), Extent(kReadWrite, 16 * kK, 4 * kK, 96 * kK)}));
  for (const uint64_t offset : {12 * kK, 0 * kK, 16 * kK, 8 * kK, 4 * kK})
    tracker.RecordWrite({offset + 1, 1});
  EXPECT_EQ(Commit(tracker, 4096), (std::vector<FileRange>{{0, 12 * kK}, {12 * kK, 4 * kK}}));
}

TEST_F(BlockMapTest, ALongCommitListTakesSeveralCallsAndAFailedOneChangesNothing) {
  for (const auto& [type, count] :
       {std::pair{Layouttype4::kBlockVolume, 94U}, {Layouttype4::kScsi, 256U}}) {
    WriteTracker tracker = Track(Extents({Extent(kInvalid, 0, 4096 * kK)}, kForWriting, type));
    std::vector<FileRange> written;
    while (written.size() < count)
      tracker.RecordWrite(written.emplace_back(FileRange{written.size() * 8 * kK, 4 * kK}));
    WriteTracker copy = tracker;
    EXPECT_EQ(Commit(copy, 8192), written) << "in one call, across pages";

    DirtyMessage message;
    message.encoder.Put(uint32_t{7});
    message.encoder.SetLimit(200);
    EXPECT_FALSE(tracker.EncodeCommit(message.encoder, {.reserve = 120}));
    EXPECT_EQ(message.encoder.limit(), 200U);
    EXPECT_EQ(message.Finish(), Words({7}));
    EXPECT_TRUE(tracker.EncodeCommit(message.encoder, {})) << "its reply never comes";

    std::vector<FileRange> committed = Commit(tracker, 4096);
    EXPECT_LT(committed.size(), count);
    for (const FileRange range : Commit(tracker, 4096)) committed.push_back(range);
    EXPECT_EQ(committed, written);
    EXPECT_FALSE(tracker.NeedsCommit());
  }
}

TEST_F(BlockMapTest, PlanningAllocatesNothing) {
  WriteTracker tracker = TrackMixed();
  tracker.RecordWrite({9000, 1});
  size_t steps = 0;
  EXPECT_EQ(CountAllocations([&] {
              for ([[maybe_unused]] const IoStep& step : tracker.PlanRead({0, 32 * kK})) ++steps;
              for ([[maybe_unused]] const IoStep& step :
                   tracker.PlanWrite({1, 20000}, {.whole_sectors = true}))
                ++steps;
            }),
            0U);
  EXPECT_EQ(steps, 9U);
}

TEST(BlockModelTest, RandomWritesMatchAnArrayOfBytes) {
  for (uint64_t seed = 0; seed < 50; ++seed) {
    Entropy entropy(seed);
    RunDiskModel(entropy);
  }
}

TEST(BlockModelTest, RandomExtentListsAreJudgedAndBuiltRightly) {
  size_t valid = 0;
  for (uint64_t seed = 0; seed < 1000; ++seed) {
    Entropy entropy(seed);
    valid += RunExtentModel(entropy) ? 1 : 0;
  }
  EXPECT_GT(valid, 250U);
  EXPECT_LT(valid, 750U);
}

}  // namespace
}  // namespace nfsxdr::testing
