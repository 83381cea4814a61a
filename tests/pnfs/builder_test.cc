// What a server sends and checks: LAYOUTGET, GETDEVICEINFO, LAYOUTCOMMIT, and typed bodies.

#include <string>
#include <tuple>
#include <vector>

#include "gtest/gtest.h"
#include "nfsxdr/nfsxdr.h"
#include "tests/pnfs/samples.h"
#include "tests/support/allocations.h"
#include "tests/support/wire.h"

namespace nfsxdr::testing {
namespace {

using R = LayoutRule;
using S = Nfsstat4;
constexpr Layouttype4 kBlock = Layouttype4::kBlockVolume;
constexpr auto kPrivateType = static_cast<Layouttype4>(0x80000001);

Layoutget4Args Request(Layouttype4 type, Layoutiomode4 iomode, uint64_t minlength,
                       uint32_t maxcount = 1 << 20) {
  return {.layout_type = type,
          .iomode = iomode,
          .length = kToTheEnd,
          .minlength = minlength,
          .maxcount = maxcount};
}

std::string ResultOf(const std::vector<Layout4>& segments) {
  return Encoded(Layoutget4Resok{.layout = segments});
}

class BuilderTest : public ::testing::Test, protected Samples {
 protected:
  struct Built {
    Nfsstat4 status;
    std::string wire;
    uint64_t needed;
    LayoutRule rule;
  };

  template <class Builder>
  static Built Finish(Builder& builder, DirtyMessage& message) {
    const Nfsstat4 status = builder.Finish();
    EXPECT_TRUE(status == S::kOk || message.encoder.size() == 0);
    return {status, message.Finish(), builder.needed(), builder.error().rule};
  }

  static Built Build(const Layoutget4Args& request, const std::vector<BlockExtent>& extents,
                     const LayoutGrant& grant = {}, const Room& room = {}) {
    DirtyMessage message(room);
    ExtentBuilder builder(message.encoder, request, grant, {});
    EXPECT_EQ(CountAllocations([&] {
                for (const BlockExtent& extent : extents) {
                  if (!builder.Add(extent)) break;
                }
              }),
              0U);
    Built built = Finish(builder, message);

    DirtyMessage other(room);
    ExtentBuilder all_at_once(other.encoder, request, grant, {});
    all_at_once.AddAll(extents);
    const Built same = Finish(all_at_once, other);
    EXPECT_EQ(std::tie(same.status, same.wire, same.needed, same.rule),
              std::tie(built.status, built.wire, built.needed, built.rule));
    return built;
  }

  // Segments of a private type, each of 32 bytes on the wire.
  static Built BuildOpaque(const Layoutget4Args& request, const std::vector<FileRange>& ranges,
                           const Room& room = {}) {
    DirtyMessage message(room);
    LayoutBuilder builder(message.encoder, request, {});
    for (const FileRange range : ranges) {
      if (!builder.Add(range, "abc")) break;
    }
    return Finish(builder, message);
  }

  template <class Body, class Devices>
  static Built BuildStriped(Layouttype4 type, const Body& layout, const Devices& devices) {
    DirtyMessage message;
    LayoutBuilder builder(message.encoder, Request(type, Layoutiomode4::kRw, kToTheEnd), {});
    builder.Add({0, kToTheEnd}, layout, devices);
    return Finish(builder, message);
  }

  std::string ExtentResult(const std::vector<BlockExtent>& extents, uint64_t length,
                           Layoutiomode4 iomode, Layouttype4 type = kBlock) {
    Layout4 layout = Extents(extents, iomode, type);
    layout.length = length;
    return ResultOf({layout});
  }

  // The result of a COMPOUND of one GETDEVICEINFO, from its status on.
  template <class Address>
  static std::string DeviceReply(const Getdeviceinfo4Args& request, const Address& address,
                                 size_t limit = 4096) {
    DirtyMessage call;
    CompoundClient client(call.encoder);
    client.Add(Sequence4Args{});
    client.Add(request);
    const std::string wire = call.Finish();
    Decoder decoder(wire);
    DirtyMessage reply;
    reply.encoder.SetLimit(limit);
    CompoundServer server(decoder, reply.encoder);
    server.Next();
    server.Reply(Sequence4Res());
    ReplyDeviceInfo(server, *server.Next()->if_getdeviceinfo(), address, {1, 2});
    server.Finish();
    return reply.Finish().substr(12 + 44 + 4);
  }
};

TEST_F(BuilderTest, ChecksTheRequest) {
  const auto check = [](uint64_t offset, uint64_t length, uint64_t minlength) {
    return CheckLayoutGet(
        {.iomode = Layoutiomode4::kRw, .offset = offset, .length = length, .minlength = minlength});
  };
  EXPECT_EQ(check(5, kToTheEnd, kToTheEnd), S::kOk);
  EXPECT_EQ(check(5, UINT64_MAX - 5, 0), S::kOk);
  EXPECT_EQ(check(5, UINT64_MAX - 4, 0), S::kInval);
  EXPECT_EQ(check(5, kToTheEnd, UINT64_MAX - 4), S::kInval);
  EXPECT_EQ(check(0, 1, 2), S::kInval);
  EXPECT_EQ(Build(Request(kBlock, Layoutiomode4::kAny, 0), {Extent(kReadOnly, 0, 512)}).status,
            S::kBadiomode);
}

TEST_F(BuilderTest, StreamsExtentsAcrossAnyEdge) {
  const std::vector extents = {Extent(kReadOnly, 0, 4 * kK, 512), Extent(kNone, 4 * kK, 4 * kK),
                               Extent(kReadOnly, 8 * kK, 4 * kK, 8 * kK)};
  for (const Layouttype4 type : {kBlock, Layouttype4::kScsi}) {
    for (size_t scratch = 0; scratch < 200; ++scratch) {
      EXPECT_EQ(
          Build(Request(type, Layoutiomode4::kRead, 12 * kK), extents, {}, {.scratch = scratch})
              .wire,
          ExtentResult(extents, 12 * kK, Layoutiomode4::kRead, type));
    }
  }
}

TEST_F(BuilderTest, NeverEmitsAGapOrAnOverlap) {
  const Built gap = Build(Request(kBlock, Layoutiomode4::kRead, 1),
                          {Extent(kReadOnly, 0, 4 * kK), Extent(kReadOnly, 8 * kK, 4 * kK)});
  EXPECT_EQ(gap.status, S::kServerfault);
  EXPECT_EQ(gap.rule, R::kExtentGap);
  Layoutget4Args request = Request(kBlock, Layoutiomode4::kRw, 1);
  EXPECT_EQ(Build(request, {Extent(kReadWrite, 0, 8 * kK), Extent(kReadWrite, 0, 12 * kK)}).rule,
            R::kExtentOverlap);
  EXPECT_EQ(Build(request, {Extent(kReadOnly, 0, 8 * kK), Extent(kInvalid, 0, 4 * kK)}).rule,
            R::kSourceUncovered);
  EXPECT_EQ(Build(request, {Extent(kReadWrite, 4 * kK, 4 * kK)}).rule, R::kStartsAfterRequest);
  request.offset = 4 * kK;
  EXPECT_EQ(
      Build(request, {Extent(kReadWrite, 0, 4 * kK), Extent(kReadWrite, 4 * kK, 4 * kK)}).rule,
      R::kFirstExtent);
  EXPECT_EQ(
      Build(Request(Layouttype4::kFiles, Layoutiomode4::kRw, 1), {Extent(kReadWrite, 0, 4 * kK)})
          .rule,
      R::kWrongType);
}

TEST_F(BuilderTest, ALayoutMustReachTheMinimumOrForReadingTheEndOfTheFile) {
  const std::vector stored = {Extent(kReadOnly, 0, 4 * kK)};
  const Layoutget4Args request = Request(kBlock, Layoutiomode4::kRead, 8 * kK);
  EXPECT_EQ(Build(request, stored).status, S::kBadlayout);
  EXPECT_EQ(Build(request, stored, {.file_size = 4000}).status, S::kOk);
  EXPECT_EQ(
      Build(request, {Extent(kReadWrite, 0, 4 * kK)}, {.upgrade = true, .file_size = 4000}).status,
      S::kBadlayout);
  EXPECT_EQ(Build(Request(kBlock, Layoutiomode4::kRw, 0), {}).status, S::kLayouttrylater);
}

TEST_F(BuilderTest, HonoursMaxcountAndNeverPartsAnExtentFromItsSource) {
  const std::vector extents = {Extent(kReadWrite, 0, 4 * kK), Extent(kInvalid, 4 * kK, 8 * kK),
                               Extent(kReadOnly, 8 * kK, 512), Extent(kInvalid, 12 * kK, 4 * kK)};
  constexpr uint32_t kTwo = 36 + 2 * 44;
  EXPECT_EQ(Build(Request(kBlock, Layoutiomode4::kRw, 4 * kK, kTwo), extents).wire,
            ExtentResult({extents[0]}, 4 * kK, Layoutiomode4::kRw));
  const Built refused = Build(Request(kBlock, Layoutiomode4::kRw, 8 * kK, kTwo), extents);
  EXPECT_EQ(refused.status, S::kToosmall);
  EXPECT_EQ(refused.needed, kTwo + 44);
  EXPECT_EQ(Build(Request(kBlock, Layoutiomode4::kRw, 8 * kK, kTwo + 44), extents).wire,
            ExtentResult({extents[0], extents[1], extents[2]}, 12 * kK, Layoutiomode4::kRw));
  EXPECT_EQ(
      Build(Request(kBlock, Layoutiomode4::kRw, 8 * kK), extents, {}, {.scratch = 150, .pages = 0})
          .status,
      S::kRepTooBig);
}

TEST_F(BuilderTest, PassesUnknownTypesThroughAndKeepsSegmentsInLine) {
  const auto segment = [](uint64_t offset) {
    return Layout4{offset, 10, Layoutiomode4::kRw, {kPrivateType, "abc"}};
  };
  const std::vector<FileRange> ranges = {{0, 10}, {10, 10}, {20, 10}, {30, 10}};
  const auto request = [](uint64_t minlength, uint32_t maxcount) {
    return Request(kPrivateType, Layoutiomode4::kRw, minlength, maxcount);
  };
  EXPECT_EQ(BuildOpaque(request(20, 99), ranges).wire, ResultOf({segment(0), segment(10)}));
  EXPECT_EQ(BuildOpaque(request(20, 999), ranges, {.scratch = 100, .pages = 0}).wire,
            ResultOf({segment(0), segment(10)}));
  EXPECT_EQ(BuildOpaque(request(30, 999), ranges, {.scratch = 100, .pages = 0}).status,
            S::kRepTooBig);
  EXPECT_EQ(BuildOpaque(request(30, 40), ranges).status, S::kToosmall);
  EXPECT_EQ(BuildOpaque(request(30, 40), ranges).needed, 100U);
  EXPECT_EQ(BuildOpaque(request(1, 999), {{0, 10}, {11, 10}}).rule, R::kSegmentGap);
  EXPECT_EQ(BuildOpaque(request(1, 999), {{0, kToTheEnd}, {UINT64_MAX, kToTheEnd}}).rule,
            R::kSegmentOverlap);
  EXPECT_EQ(BuildOpaque(request(1, 999), {{0, 0}}).rule, R::kSegmentRange);
  EXPECT_EQ(BuildOpaque(Request(kBlock, Layoutiomode4::kRw, 1), ranges).rule, R::kWrongType);
}

TEST_F(BuilderTest, ChecksStripedLayoutsAgainstTheirDevices) {
  FilesExample files;
  const auto build_files = [&] {
    return BuildStriped(Layouttype4::kFiles, files.layout(), files.device());
  };
  EXPECT_EQ(build_files().wire, ResultOf({LayoutOf(files.layout())}));
  files.first_stripe = 4;
  EXPECT_EQ(build_files().rule, R::kFirstStripeIndex);
  files.pattern_offset = 1;
  EXPECT_EQ(build_files().rule, R::kPatternOffset);

  FlexExample flex;
  const auto build_flex = [&](size_t devices) {
    return BuildStriped(Layouttype4::kFlexFiles, flex.layout(),
                        std::vector(devices, flex.device()));
  };
  EXPECT_EQ(build_flex(4).wire, ResultOf({LayoutOf(flex.layout())}));
  EXPECT_EQ(build_flex(3).rule, R::kMissingDevice);
  flex.filehandles[0] = Pattern(129);
  EXPECT_EQ(build_flex(4).rule, R::kXdr);
  flex.second[0].stateid.seqid = 1;
  EXPECT_EQ(build_flex(4).rule, R::kLooseStateid);
  flex.mirrors = {{std::span(flex.first).first(1)}};
  EXPECT_EQ(build_flex(1).rule, R::kNeedlessStripeUnit);
}

TEST_F(BuilderTest, DeviceInfoDerivesItsLengthsAndAsksForWhatItNeeds) {
  const FlexExample flex;
  Getdeviceinfo4Args request{
      .layout_type = Layouttype4::kFlexFiles, .maxcount = 0, .notify_types = {2, 3}};
  EXPECT_EQ(DeviceReply(request, flex.device()), Words({0, 4, 0, 1, 4}));
  request.maxcount = 71;
  EXPECT_EQ(DeviceReply(request, flex.device()), Encoded(Getdeviceinfo4Res::Toosmall(72)));
  request.maxcount = 72;
  EXPECT_EQ(DeviceReply(request, flex.device()),
            Words({0, 4, 56}) + Encoded(flex.device()) + Words({1, 4}));
  EXPECT_EQ(DeviceReply(request, flex.device(), 100), Encoded(S::kRepTooBig));
  EXPECT_EQ(DeviceReply(request, FilesExample().device()), Encoded(S::kUnknownLayouttype));
  EXPECT_EQ(DeviceReply(request, Bytes("raw")), Encoded(S::kServerfault));
  request.layout_type = kPrivateType;
  EXPECT_EQ(DeviceReply(request, Bytes("raw")), Words({0, 0x80000001, 3, 0x72617700, 1, 4}));
}

TEST_F(BuilderTest, DeviceInfoRefusesABadTopology) {
  const auto rule_of = [](const std::vector<PnfsBlockVolume4>& volumes) {
    DirtyMessage message;
    DeviceInfoDetails details;
    const S status = EncodeDeviceInfo(message.encoder, {.layout_type = kBlock, .maxcount = 4096},
                                      PnfsBlockDeviceaddr4{volumes}, {}, details);
    EXPECT_EQ(status, details.error.ok() ? S::kOk : S::kServerfault);
    return details.error.rule;
  };
  EXPECT_EQ(rule_of({Leaf(), Leaf(), Concat({0, 1})}), R::kOk);
  EXPECT_EQ(rule_of({Leaf(), Concat({0, 1})}), R::kVolumeReference);
  EXPECT_EQ(rule_of({Leaf(), Slice(0, 0, 512), Slice(0, 512, 1024), Stripe(512, {1, 2})}),
            R::kUnequalMembers);
  EXPECT_EQ(rule_of({PnfsBlockVolume4(PnfsBlockVolumeType4{4})}), R::kVolumeType);
  EXPECT_EQ(rule_of(std::vector(1025, Leaf())), R::kTooManyVolumes);
}

TEST_F(BuilderTest, AClientChecksTheResultAgainstItsRequest) {
  Layoutget4Args request = Request(kBlock, Layoutiomode4::kRead, 8 * kK);
  const auto rule_of = [&](const std::vector<Layout4>& segments, uint64_t file_size = UINT64_MAX) {
    return CheckLayoutGetResult(request, {.layout = segments}, file_size).rule;
  };
  Layout4 first = Extents({Extent(kReadOnly, 0, 4 * kK)}, Layoutiomode4::kRead);
  Layout4 second = Extents({Extent(kNone, 4 * kK, 4 * kK)}, Layoutiomode4::kRead);
  EXPECT_EQ(rule_of({}), R::kNoSegments);
  EXPECT_EQ(rule_of({first}), R::kShorterThanMinimum)
      << "its range says more than its extents give";
  EXPECT_EQ(rule_of({first}, 4000), R::kOk);
  EXPECT_EQ(rule_of({second}), R::kFirstExtent);
  first.length = second.offset = 4 * kK;
  EXPECT_EQ(rule_of({first, second}), R::kOk);
  EXPECT_EQ(rule_of({second}), R::kStartsAfterRequest);
  second.iomode = Layoutiomode4::kRw;
  EXPECT_EQ(rule_of({first, second}), R::kSegmentIomode);
  request.iomode = Layoutiomode4::kRw;
  EXPECT_EQ(rule_of({first}), R::kSegmentIomode);
  request.layout_type = Layouttype4::kScsi;
  EXPECT_EQ(rule_of({first}), R::kWrongType);
}

TEST_F(BuilderTest, AClientTakesTheExtentsThatLinuxGrants) {
  for (const Layouttype4 type : {kBlock, Layouttype4::kScsi}) {
    // It answers a request for 16 KiB at 12 KiB with one extent, and gives the layout its range.
    const auto plan_under = [&](const BlockExtent& extent) {
      Layoutget4Args request = Request(type, Layoutiomode4::kRead, 16 * kK);
      request.offset = 12 * kK;
      Layout4 segments[] = {Extents({extent}, Layoutiomode4::kRead, type)};
      segments[0].offset = extent.file_offset;
      segments[0].length = extent.length;
      const LayoutError error = CheckLayoutGetResult(request, {.layout = segments}, UINT64_MAX);
      if (!error.ok()) return std::pair(error.rule, StepKind::kUnmapped);
      const Device devices[] = {Volumes({Leaf()}, type)};
      const LayoutOr<BlockMap> map = BlockMap::Create(segments[0], devices, {});
      if (!map.ok()) return std::pair(map.error().rule, StepKind::kUnmapped);
      return std::pair(R::kOk, map->PlanRead({24 * kK, 4 * kK}).begin()->kind);
    };
    EXPECT_EQ(plan_under(Extent(kReadOnly, 0, 28 * kK)), std::pair(R::kOk, StepKind::kRead));
    EXPECT_EQ(plan_under(Extent(kNone, 12 * kK, (uint64_t{1} << 63) - 12 * kK)),
              std::pair(R::kOk, StepKind::kZero));
    EXPECT_EQ(plan_under(Extent(kReadOnly, 0, 16 * kK)), std::pair(R::kOk, StepKind::kUnmapped));
    EXPECT_EQ(plan_under(Extent(kReadOnly, 4 * kK, 12 * kK)).first, R::kShorterThanMinimum);
    EXPECT_EQ(plan_under(Extent(kReadOnly, 12 * kK, 12 * kK)).first, R::kShorterThanMinimum);
  }
}

TEST_F(BuilderTest, AServerTakesTheCommitsOfLinuxAndFreeBsd) {
  // Linux names no range when it has no last write, though its list may still have entries.
  const Bytes list = Extents({Extent(kReadWrite, 8 * kK, 4 * kK)}).content.body;
  EXPECT_EQ(CheckLayoutCommit({.layoutupdate = {kBlock, list}}).rule, R::kOk);
  // FreeBSD names the rest of the file by its length, and not by all ones.
  EXPECT_EQ(CheckLayoutCommit({.offset = 4 * kK,
                               .length = UINT64_MAX - 4 * kK,
                               .last_write_offset = Newoffset4::Offset(4 * kK),
                               .layoutupdate = {Layouttype4::kFlexFiles, {}}})
                .rule,
            R::kOk);
}

TEST_F(BuilderTest, AnAbsentLastWriteOffsetIsNotUsed) {
  Layoutcommit4Args request{
      .offset = 4096, .length = 4096, .layoutupdate = {kBlock, Keep(Words({0}))}};
  EXPECT_TRUE(CheckLayoutCommit(request).ok());
  EXPECT_EQ(Encoded(SizeAfterCommit(request, 0)), Words({0}));
  request.last_write_offset = Newoffset4::Offset(8191);
  EXPECT_TRUE(CheckLayoutCommit(request).ok());
  EXPECT_EQ(Encoded(SizeAfterCommit(request, 8191)), Words({1, 0, 8192}));
  EXPECT_EQ(Encoded(SizeAfterCommit(request, 8192)), Words({0}));
  for (const uint64_t outside : {4095, 8192}) {
    request.last_write_offset = Newoffset4::Offset(outside);
    EXPECT_EQ(CheckLayoutCommit(request).rule, R::kLastWriteOutside);
  }
}

TEST_F(BuilderTest, AServerSeesNothingOfABadCommitList) {
  const auto rule_of = [&](const BlockExtent& second) {
    const Layoutcommit4Args request{
        .length = kToTheEnd,
        .layoutupdate = {kBlock,
                         Extents({Extent(kReadWrite, 8 * kK, 4 * kK), second}).content.body}};
    size_t visited = 0;
    const LayoutError error = WalkCommitList(request, {}, [&](FileRange) { ++visited; });
    EXPECT_EQ(visited, error.ok() ? 2U : 0U);
    return error.rule;
  };
  EXPECT_EQ(rule_of(Extent(kReadWrite, 12 * kK, 4 * kK, 1)), R::kOk);
  EXPECT_EQ(rule_of(Extent(kInvalid, 12 * kK, 4 * kK)), R::kCommitState);
  EXPECT_EQ(rule_of(Extent(kReadWrite, 12 * kK, 512)), R::kCommitAlignment);
  EXPECT_EQ(rule_of(Extent(kReadWrite, UINT64_MAX - 4095, 4 * kK)), R::kCommitAlignment);
  EXPECT_EQ(rule_of(Extent(kReadWrite, 8 * kK, 8 * kK)), R::kCommitOrder);
  EXPECT_EQ(CheckLayoutCommit({.layoutupdate = {Layouttype4::kFlexFiles, "body"}}).rule,
            R::kBodyNotEmpty);
  EXPECT_EQ(CheckLayoutCommit({.layoutupdate = {kPrivateType, "body"}}).rule, R::kOk);
  EXPECT_EQ(CheckLayoutCommit({.offset = 2, .length = UINT64_MAX - 1}).rule, R::kCommitRange);
}

template <class Body>
void ExpectRoundTrip(const Body& body, Layouttype4 type) {
  std::byte storage[512];
  internal::CarrierOf<Body> carrier;
  EXPECT_EQ(EncodeBody(body, std::span(storage, 3), carrier).xdr_code, ErrorCode::kNoMemory);
  ASSERT_TRUE(EncodeBody(body, storage, carrier).ok());
  EXPECT_EQ(internal::Unwrap(carrier).type, type);
  Body decoded;
  ASSERT_TRUE(DecodeBody(carrier, decoded).ok());
  EXPECT_EQ(Encoded(decoded), Encoded(body));
  EXPECT_EQ(DecodeBody({}, decoded).rule, R::kWrongType);
}

TEST(BodyTest, HintsStatisticsAndReturnsGoBothWays) {
  ExpectRoundTrip(Nfsv41FileLayouthint4{0xc1, 65537, 4}, Layouttype4::kFiles);
  ExpectRoundTrip(PnfsBlockLayouthint4{30}, kBlock);
  ExpectRoundTrip(FfLayouthint4{FfMirrorsHint::Mirrors(2)}, Layouttype4::kFlexFiles);
  ExpectRoundTrip(FfLayoutupdate4{.addr = {"tcp", "A"}, .fhandle = "fh", .local = true},
                  Layouttype4::kFlexFiles);
  const DeviceError4 errors[] = {{Id(3), S::kNxio, NfsOpnum4::kWrite}};
  const FfIoerr4 reports[] = {{.offset = 5, .errors = errors}};
  ExpectRoundTrip(FfLayoutreturn4{.ioerr_report = reports}, Layouttype4::kFlexFiles);
}

TEST(BodyTest, ALayoutReturnBodySuitsItsType) {
  const auto rule_of = [](Layouttype4 type, const std::string& body) {
    return CheckLayoutReturn(
               {.layout_type = type, .layoutreturn = Layoutreturn4::File({.body = body})})
        .rule;
  };
  EXPECT_EQ(rule_of(kBlock, ""), R::kOk);
  EXPECT_EQ(rule_of(Layouttype4::kScsi, Words({0})), R::kBodyNotEmpty);
  EXPECT_EQ(rule_of(Layouttype4::kFlexFiles, Words({0, 0})), R::kOk);
  EXPECT_EQ(rule_of(Layouttype4::kFlexFiles, Words({0, 0, 0})), R::kXdr);
  EXPECT_EQ(rule_of(kPrivateType, "x"), R::kOk);
}

}  // namespace
}  // namespace nfsxdr::testing
