#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "nfsxdr/nfsxdr.h"
#include "tests/support/wire.h"

namespace nfsxdr::testing {
namespace {

std::string Hyper(uint64_t value) {
  return Words({static_cast<uint32_t>(value >> 32), static_cast<uint32_t>(value)});
}
std::string Hole(uint64_t offset, uint64_t length) {
  return Words({1}) + Hyper(offset) + Hyper(length);
}
std::string Data(uint64_t offset, const std::string& bytes) {
  return Words({0}) + Hyper(offset) + Words({static_cast<uint32_t>(bytes.size())}) + bytes +
         std::string(-bytes.size() & 3, '\xff');
}
std::string Reply(bool eof, const std::vector<std::string>& segments) {
  std::string bytes = Words({eof ? 1U : 0U, static_cast<uint32_t>(segments.size())});
  for (const std::string& segment : segments) bytes += segment;
  return bytes;
}

// The destination, with '0' for a zero and '.' for an untouched byte, and then the outcome.
std::string Summary(std::string landed, const ReadOutcome& outcome) {
  for (char& byte : landed) byte = byte == 0 ? '0' : byte;
  if (!outcome.ok()) return landed + " " + ToString(outcome.error);
  return landed + " " + std::to_string(outcome.bytes) +
         (outcome.eof ? " eof" : " next " + std::to_string(outcome.next_offset));
}

// Also checks that every split, and the walk in one pass, give the same outcome.
std::string Land(const std::string& reply, FileRange request) {
  std::string first;
  for (size_t split = 0; split <= reply.size(); ++split) {
    const Pieces pieces(reply, split);
    Decoder decoder(pieces.bytes(), {.keep_unknown_enums = true});
    ReadPlusRes4 result;
    EXPECT_TRUE(decoder.Get(result));
    std::string landed(static_cast<size_t>(request.length), '.');
    const size_t cut = split % (landed.size() + 1);
    const iovec destination[] = {{landed.data(), cut}, {landed.data() + cut, landed.size() - cut}};
    const ReadOutcome outcome = LandReadPlus(result, request, destination);
    if (split == 0) first = Summary(landed, outcome);
    EXPECT_EQ(Summary(landed, outcome), first) << split;

    Decoder once(pieces.bytes());
    std::string walked;
    const ReadOutcome streamed = WalkReadPlus(once, request, [&](const Segment& segment) {
      EXPECT_EQ(segment.offset, request.offset + walked.size());
      walked += segment.is_hole ? std::string(segment.length, 0) : ToString(segment.data);
    });
    EXPECT_EQ(Summary("", streamed), Summary("", outcome)) << split;
    EXPECT_EQ(walked.substr(0, outcome.bytes), landed.substr(0, outcome.bytes));

    Decoder direct(pieces.bytes());
    landed.assign(landed.size(), '.');
    const ReadOutcome landed_directly = LandReadPlus(direct, request, destination);
    EXPECT_EQ(Summary(landed, landed_directly), first) << split;

    const std::vector<ReadPlusContent> contents(result.contents.begin(), result.contents.end());
    const ReadOutcome built =
        WalkReadPlus(ReadPlusRes4{result.eof, contents}, request, [](const Segment&) {});
    EXPECT_EQ(built.error.code(), outcome.error.code());
    EXPECT_EQ(built.next_offset, outcome.next_offset);
  }
  return first;
}

TEST(Landing, SkipsThePadBetweenSegments) {
  EXPECT_EQ(Land(Words({0, 2, 0, 0, 0, 1, 0x41000000, 1, 0, 1, 0, 7}), {0, 8}),
            "A0000000 8 next 8");
}

TEST(Landing, ClipsAHoleThatStartsBeforeTheRequest) {
  EXPECT_EQ(Land(Reply(true, {Hole(0, 8), Data(8, "abcd")}), {4, 8}), "0000abcd 8 eof");
}

TEST(Landing, ClipsAnOverhangClearsEofAndReportsTheEnd) {
  EXPECT_EQ(Land(Reply(true, {Data(4, "ab"), Hole(6, uint64_t{1} << 40)}), {4, 4}),
            "ab00 4 next 1099511627782");
  EXPECT_EQ(Land(Reply(true, {Hole(0, 100)}), {4, 4}), "0000 4 next 100");
  EXPECT_EQ(Land(Reply(false, {Hole(4, 8), Hole(12, 8)}), {4, 4}), "0000 4 next 20");
}

TEST(Landing, AcceptsShortRepliesAndLikeNeighbours) {
  EXPECT_EQ(
      Land(Reply(false, {Data(0, "a"), Data(1, "b"), Data(2, ""), Hole(2, 1), Hole(3, 1)}), {0, 6}),
      "ab00.. 4 next 4");
}

TEST(Landing, AcceptsEachWayOfSayingNoBytes) {
  for (const std::string& reply : {Reply(true, {}), Reply(true, {Data(9, "")}),
                                   Reply(true, {Data(0, "")}), Reply(true, {Hole(9, 0)})}) {
    EXPECT_EQ(Land(reply, {9, 2}), ".. 0 eof");
  }
}

TEST(Landing, RejectsABadReplyAndTouchesNothing) {
  const std::string second = ".... offset 28, rpr_contents[1]: ";
  const std::string first = ".... offset 8, rpr_contents[0]: ";
  EXPECT_EQ(Land(Reply(false, {Data(4, "a"), Hole(6, 1)}), {4, 4}),
            second + "a gap precedes the segment at file offset 6");
  EXPECT_EQ(Land(Reply(false, {Data(5, "a")}), {4, 4}),
            first + "a gap precedes the segment at file offset 5");
  EXPECT_EQ(Land(Reply(false, {Data(4, "ab"), Hole(5, 2)}), {4, 4}),
            second + "the segment at file offset 5 overlaps the one before");
  EXPECT_EQ(Land(Reply(false, {Data(4, "a"), Hole(5, UINT64_MAX)}), {4, 4}),
            second + "the segment at file offset 5 ends past 2^64");
  EXPECT_EQ(Land(Reply(false, {Data(4, "a"), Words({2})}), {4, 4}),
            second + "segment type 2 is neither data nor hole");
  EXPECT_EQ(Land(Reply(false, {Data(4, "abcde")}), {4, 4}),
            first + "the segment at file offset 4 is outside the requested range");
  EXPECT_EQ(Land(Reply(false, {Data(3, "ab")}), {4, 4}),
            first + "the segment at file offset 3 is outside the requested range");
  EXPECT_EQ(Land(Reply(true, {Hole(0, 3)}), {4, 4}),
            first + "the segment at file offset 0 is outside the requested range");
  EXPECT_EQ(Land(Reply(false, {Hole(4, 9), Data(13, "a")}), {4, 4}),
            second + "the segment at file offset 13 is outside the requested range");
}

TEST(Landing, DoesNotWrapAtTheTopOfTheFile) {
  EXPECT_EQ(Land(Reply(true, {Data(UINT64_MAX - 2, "ab")}), {UINT64_MAX - 2, 4}), "ab.. 2 eof");
  EXPECT_NE(
      Land(Reply(true, {Data(UINT64_MAX - 2, "abc")}), {UINT64_MAX - 2, 4}).find("ends past 2^64"),
      std::string::npos);
}

TEST(Landing, ReportsHolesInsteadOfFillingThem) {
  const std::vector<ReadPlusContent> contents = {ReadPlusContent::Hole({0, 3}),
                                                 ReadPlusContent::Data({3, "ab"}),
                                                 ReadPlusContent::Hole({5, 90})};
  std::string landed(6, '.');
  const iovec destination = {landed.data(), landed.size()};
  std::vector<FileRange> holes;
  const ReadOutcome outcome = LandReadPlus({.contents = contents}, {1, 6}, {&destination, 1},
                                           [&](FileRange hole) { holes.push_back(hole); });
  EXPECT_EQ(Summary(landed, outcome), "..ab.. 6 next 95");
  EXPECT_EQ(holes, (std::vector<FileRange>{{1, 2}, {5, 2}}));
  EXPECT_EQ(LandReadPlus({.contents = contents}, {1, 7}, {&destination, 1}).error.code(),
            ErrorCode::kNoMemory);
}

TEST(Landing, LandsARead) {
  const auto land = [](const char* data, uint64_t count) {
    std::string landed(4, '.');
    const iovec destination = {landed.data(), landed.size()};
    const ReadOutcome outcome =
        LandRead({.eof = false, .data = data}, {10, count}, {&destination, 1});
    return Summary(landed, outcome);
  };
  EXPECT_EQ(land("ab", 4), "ab.. 2 next 12");
  EXPECT_EQ(land("abc", 2), ".... offset 4, data: length 3 exceeds its bound");
  EXPECT_EQ(land("ab", 5), ".... offset 0: the buffer has no memory for 5 more bytes");
}

TEST(Walk, NamesWhereATruncatedReplyEnds) {
  const std::string reply = Reply(false, {Hole(0, 1), Data(1, "abcdefgh")}).substr(0, 48);
  Decoder decoder(reply);
  EXPECT_EQ(ToString(WalkReadPlus(decoder, {0, 9}, [](const Segment&) {}).error),
            "offset 40, rpr_contents[1].d_data: input ends 4 or more bytes too early");
}

TEST(WalkReadPlus, VisitsNothingOfAFaultyResultInEitherForm) {
  const ReadPlusContent contents[] = {ReadPlusContent::Hole({0, 4}), ReadPlusContent::Hole({5, 4})};
  const ReadPlusRes4 result = {.contents = contents};
  const std::string wire = Encoded(result);
  Decoder decoder(wire);
  size_t visits = 0;
  const auto visit = [&](const Segment&) { ++visits; };
  EXPECT_EQ(WalkReadPlus(result, {0, 9}, visit).error.code(), ErrorCode::kSegmentGap);
  EXPECT_EQ(WalkReadPlus(decoder, {0, 9}, visit).error.code(), ErrorCode::kSegmentGap);
  EXPECT_EQ(visits, 0U);
}

}  // namespace
}  // namespace nfsxdr::testing
