#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <string>

#include "gtest/gtest.h"
#include "nfsxdr/nfsxdr.h"
#include "nfsxdr/posix/file_source.h"
#include "tests/nfs4/memory_source.h"
#include "tests/support/wire.h"

namespace nfsxdr::testing {
namespace {

struct Ask {
  uint64_t offset = 0;
  uint32_t count = 65536;
  ReadPlusPolicy policy{};
  Room room{};
  size_t limit = SIZE_MAX;
};

std::string ReplyFor(MemorySource source, const Ask& ask = {}) {
  DirtyMessage message(ask.room);
  message.encoder.SetLimit(ask.limit);
  const Nfsstat4 status = EncodeReadPlus(
      message.encoder, {.offset = ask.offset, .count = ask.count}, source, ask.policy);
  return status == Nfsstat4::kOk ? Describe(message.Finish(), source.contents)
                                 : std::string(Name(status));
}

std::string ReplyFor(const std::string& file, const Ask& ask = {}) {
  return ReplyFor(MemorySource(file), ask);
}

MemorySource WithHoles(const std::string& letters, std::vector<FileRange> holes) {
  MemorySource source(Blocks(letters));
  source.holes = std::move(holes);
  return source;
}

TEST(ReadPlus, TrimsAndPadsAShortFile) {
  DirtyMessage message;
  MemorySource source("hello");
  source.claimed_size = 4096;
  std::array<DataSlot, 1> slots;
  ReadPlusBuilder builder(message.encoder, {.count = 4096}, source.claimed_size, slots);
  DataSlot& slot = builder.Reserve().front();
  slot.EndOfFile(Fill(slot.fragments(), source.contents));
  ASSERT_EQ(builder.Commit(), Nfsstat4::kOk);
  message.encoder.Put(NfsOpnum4::kGetattr);
  EXPECT_EQ(message.Finish(), Words({1, 1, 0, 0, 0, 5, 0x68656c6c, 0x6f000000, 9}));
}

TEST(ReadPlus, SendsTheOneByteOfAOneByteFile) {
  EXPECT_EQ(ReplyFor("x", {.count = 1}), "data 0+1 eof");
}

TEST(ReadPlus, TurnsWrittenZerosIntoHolesWithoutMovingData) {
  MemorySource source(Blocks("d00d0d"));
  DirtyMessage message;
  ASSERT_EQ(EncodeReadPlus(message.encoder, {.count = 65536}, source), Nfsstat4::kOk);
  EXPECT_EQ(Describe(message.Finish(), source.contents),
            "data 0+4096 hole 4096+8192 data 12288+4096 hole 16384+4096 data 20480+4096 eof");
  ASSERT_EQ(message.buf.pages().size(), 5U);
  EXPECT_EQ(message.buf.pages()[2].iov_base, message.pages()[3].iov_base);
  EXPECT_EQ(message.buf.pages()[4].iov_base, message.pages()[5].iov_base);
}

TEST(ReadPlus, NeverCallsABlockWithOneSetBitAHole) {
  for (const size_t position : {0U, 7U, 8U, 2048U, 4095U}) {
    std::string file = Blocks("000");
    file[4096 + position] = 1;
    EXPECT_EQ(ReplyFor(file, {.room = {.page_size = 1000}}),
              "hole 0+4096 data 4096+4096 hole 8192+4096 eof");
  }
}

TEST(ReadPlus, ScansInBlocksOfTheFileNotOfTheRequest) {
  EXPECT_EQ(ReplyFor(Blocks("d0d"), {.offset = 5, .count = 9000}),
            "data 5+4091 hole 4096+4096 data 8192+813 more");
}

TEST(ReadPlus, SetsEofOnlyIfRequestAndReplyBothReachTheEnd) {
  EXPECT_EQ(ReplyFor(""), "eof");
  EXPECT_EQ(ReplyFor("abc", {.offset = 3}), "eof");
  EXPECT_EQ(ReplyFor("abc", {.offset = UINT64_MAX}), "eof");
  EXPECT_EQ(ReplyFor("abc", {.count = 0}), "more");
  EXPECT_EQ(ReplyFor("abc", {.count = 2}), "data 0+2 more");
  EXPECT_EQ(ReplyFor("abc", {.count = 3}), "data 0+3 eof");
  EXPECT_EQ(ReplyFor(WithHoles("d000", {{4096, UINT64_MAX}}), {.count = 8192}),
            "data 0+4096 hole 4096+12288 more");
}

TEST(ReadPlus, ClearsEofWhenTheLastHoleHasNoRoom) {
  constexpr size_t kDataOnly = 8 + 16 + 4096;
  EXPECT_EQ(ReplyFor(WithHoles("d0", {{4096, 4096}}), {.count = 8192, .limit = kDataOnly + 19}),
            "data 0+4096 more");
  EXPECT_EQ(ReplyFor(WithHoles("d0", {{4096, 4096}}), {.count = 8192, .limit = kDataOnly + 20}),
            "data 0+4096 hole 4096+4096 eof");
}

TEST(ReadPlus, NeverStartsAHoleBeforeTheRequest) {
  EXPECT_EQ(ReplyFor(WithHoles("000d", {{0, 12288}}), {.offset = 4096}),
            "hole 4096+8192 data 12288+4096 eof");
}

TEST(ReadPlus, ClipsHolesToTheRequestForADataServer) {
  constexpr uint32_t kMiB = 1 << 20;
  MemorySource source("");
  source.claimed_size = 64 * kMiB;
  source.holes = {{0, 64 * kMiB}};
  DirtyMessage message;
  ASSERT_EQ(EncodeReadPlus(message.encoder, {.offset = kMiB, .count = kMiB}, source,
                           {.clip_holes = true}),
            Nfsstat4::kOk);
  EXPECT_EQ(message.Finish(), Words({0, 1, 1, 0, kMiB, 0, kMiB}));
}

TEST(ReadPlus, FallsBackToDataWhenTheSourceContradictsItself) {
  EXPECT_EQ(ReplyFor(WithHoles("dd", {{4096, 0}, {4096, 0}}), {.count = 8192}), "data 0+8192 eof");
  EXPECT_EQ(ReplyFor(WithHoles("d0dd", {{4096, 4096}, {0, 4096}})),
            "data 0+4096 hole 4096+4096 data 8192+8192 eof");
}

TEST(ReadPlus, JoinsKnownHolesWithEachOtherAndWithScannedZeros) {
  EXPECT_EQ(ReplyFor(WithHoles("d0000d", {{8192, 4096}, {12288, 4096}})),
            "data 0+4096 hole 4096+16384 data 20480+4096 eof");
}

TEST(ReadPlus, EndsAtAShortOrFailedRead) {
  MemorySource source = WithHoles("d0d0", {{4096, 4096}, {12288, 4096}});
  source.longest_read = 101;
  EXPECT_EQ(ReplyFor(source), "data 0+101 more");
  source.longest_read = SIZE_MAX;
  source.fails_from = 8192;
  EXPECT_EQ(ReplyFor(source), "data 0+4096 hole 4096+4096 more");
  source.fails_from = 0;
  EXPECT_EQ(ReplyFor(source), "NFS4ERR_IO");
}

TEST(ReadPlus, CopesWithAFileThatHasShrunk) {
  MemorySource emptied("");
  emptied.claimed_size = 8192;
  EXPECT_EQ(ReplyFor(emptied), "eof");
  MemorySource cut = WithHoles("0", {{0, 4096}});
  cut.claimed_size = 8192;
  EXPECT_EQ(ReplyFor(cut), "hole 0+4096 more");
}

TEST(ReadPlus, TakesCompletionsInAnyOrderAndSendsNothingBeforeCommit) {
  MemorySource source(Blocks("d0d0d"));
  DirtyMessage message({.pages = 3});
  std::array<DataSlot, 3> storage;
  ReadPlusBuilder builder(message.encoder, {.count = 65536}, source.claimed_size, storage);
  EXPECT_TRUE(builder.AddHole({4096, 4096}));
  EXPECT_TRUE(builder.AddHole({12288, 4096}));
  const std::span<DataSlot> slots = builder.Reserve();
  ASSERT_EQ(slots.size(), 3U);
  EXPECT_FALSE(message.encoder.Finish());
  for (const size_t index : {2U, 0U, 1U}) source.Read(slots[index]);
  ASSERT_EQ(builder.Commit(), Nfsstat4::kOk);
  EXPECT_EQ(Describe(message.Finish(), source.contents),
            "data 0+4096 hole 4096+4096 data 8192+4096 hole 12288+4096 data 16384+4096 eof");
}

TEST(ReadPlus, SendsNoByteOfASlotThatNeverCompletedOrClaimsTooMuch) {
  for (const bool overclaim : {false, true}) {
    DirtyMessage message;
    std::array<DataSlot, 1> storage;
    ReadPlusBuilder builder(message.encoder, {.count = 100}, 100, storage);
    DataSlot& slot = builder.Reserve().front();
    if (overclaim) slot.Done(101);
    EXPECT_EQ(builder.Commit(), Nfsstat4::kServerfault);
    EXPECT_EQ(message.Finish(), "");
  }
}

TEST(ReadPlus, FollowsThePolicy) {
  const std::string file = Blocks("d0d00d");
  EXPECT_EQ(ReplyFor(file, {.policy = {.min_hole = 8192}}),
            "data 0+12288 hole 12288+8192 data 20480+4096 eof");
  EXPECT_EQ(ReplyFor(file, {.policy = {.max_segments = 4}}),
            "data 0+4096 hole 4096+4096 data 8192+16384 eof");
  EXPECT_EQ(ReplyFor(file, {.policy = {.scan_for_zeros = false}}), "data 0+24576 eof");
  EXPECT_EQ(ReplyFor(WithHoles("0d", {{0, 4096}}), {.policy = {.single_segment = true}}),
            "data 0+8192 eof");
  EXPECT_EQ(ReplyFor(Blocks("00"), {.policy = {.single_segment = true}}), "hole 0+8192 eof");
  EXPECT_EQ(ReplyFor("", {.policy = {.single_segment = true}}), "data 0+0 eof");
}

TEST(ReadPlus, LeavesTheRestAsDataWhenHeadersOrDescriptorsRunOut) {
  const std::string file = Blocks("d0d0d0d");
  const std::string one_hole = "data 0+4096 hole 4096+4096 data 8192+20480 eof";
  EXPECT_EQ(ReplyFor(file, {.room = {.scratch = 80}}), one_hole);
  EXPECT_EQ(ReplyFor(file, {.room = {.pages = 1, .page_size = 65536, .fragments = 5}}), one_hole);
  EXPECT_EQ(ReplyFor(file, {.room = {.pages = 1, .page_size = 65536, .fragments = 4}}),
            "data 0+28672 eof");
}

TEST(ReadPlus, PlansNoHoleThatTheDescriptorsCannotAfford) {
  const MemorySource source = WithHoles("d0d0d", {{4096, 4096}, {12288, 4096}});
  EXPECT_EQ(ReplyFor(source, {.room = {.pages = 1, .page_size = 65536, .fragments = 5}}),
            "data 0+4096 hole 4096+4096 data 8192+12288 eof");
}

TEST(ReadPlus, SplitsInPlaceWithNoDescriptorToSpare) {
  EXPECT_EQ(ReplyFor(Blocks("d0d0d"), {.room = {.fragments = 7}}),
            "data 0+4096 hole 4096+4096 data 8192+4096 hole 12288+4096 data 16384+4096 eof");
}

TEST(ReadPlus, ShrinksToThePagesDescriptorsAndLimit) {
  const std::string file = Blocks("dddd");
  EXPECT_EQ(ReplyFor(file, {.room = {.pages = 2}}), "data 0+8192 more");
  EXPECT_EQ(ReplyFor(file, {.room = {.fragments = 5}}), "data 0+12288 more");
  EXPECT_EQ(ReplyFor(file, {.limit = 8 + 16 + 103}), "data 0+100 more");
  EXPECT_EQ(ReplyFor(file, {.limit = 8 + 16 + 3}), "NFS4ERR_REP_TOO_BIG");
  EXPECT_EQ(ReplyFor(file, {.limit = 7}), "NFS4ERR_REP_TOO_BIG");
  EXPECT_EQ(ReplyFor(file, {.room = {.pages = 0}}), "NFS4ERR_REP_TOO_BIG");
}

std::string Explain(MemorySource source, const Ask& ask) {
  DirtyMessage message(ask.room);
  message.encoder.SetLimit(ask.limit);
  const Nfsstat4 status = EncodeReadPlus(
      message.encoder, {.offset = ask.offset, .count = ask.count}, source, ask.policy);
  const Problem problem = ProblemOf(message.encoder);
  EXPECT_EQ(status != Nfsstat4::kOk, problem.effect == Problem::Effect::kFailed);
  const std::string text = ToString(problem);
  return text.substr(text.find(')') + 1);
}

TEST(ReadPlus, SaysWhatBoundTheReply) {
  const MemorySource mixed(Blocks("d0d0d0d0d0d0d0d0"));
  EXPECT_EQ(Explain(mixed, {}), "no problem");
  EXPECT_EQ(Explain(mixed, {.room = {.scratch = 256}}),
            " sends zeros as data: the buffer's scratch memory ran out");
  EXPECT_EQ(Explain(mixed, {.room = {.pages = 1, .page_size = 65536, .fragments = 8}}),
            " sends zeros as data: the buffer's descriptors (fragments) ran out");
  EXPECT_EQ(Explain(mixed, {.policy = {.max_segments = 4}}),
            " sends zeros as data: the policy allows no more segments");
  EXPECT_EQ(Explain(mixed, {.room = {.fragments = 8}}),
            " is short: the buffer's descriptors (fragments) ran out");
  EXPECT_EQ(Explain(mixed, {.room = {.pages = 2}}), " is short: the buffer's pages ran out");
  EXPECT_EQ(Explain(mixed, {.limit = 9000}), " is short: the message has reached its size limit");
  EXPECT_EQ(Explain(mixed, {.room = {.pages = 0}}), " failed: the buffer's pages ran out");
  EXPECT_EQ(Explain(mixed, {.room = {.fragments = 1}}),
            " failed: the buffer's descriptors (fragments) ran out");
  MemorySource faulty = WithHoles("0d", {{0, 4096}});
  faulty.fails_from = 4096;
  EXPECT_EQ(Explain(faulty, {}), " is short: a read failed");
}

// Pages of exactly the sizes asked for, aligned to 4096.
class AlignedMessage {
 public:
  AlignedMessage(const ReadMemory& sizes, size_t page_size)
      : scratch_(sizes.scratch),
        blocks_(sizes.pages * page_size / sizeof(Block) + 1),
        pages_(sizes.pages),
        fragments_(sizes.fragments),
        buf_({.scratch = scratch_, .fragments = fragments_, .pages = pages_}),
        encoder(buf_) {
    for (size_t index = 0; index < sizes.pages; ++index)
      pages_[index] = {reinterpret_cast<char*>(blocks_.data()) + index * page_size, page_size};
  }

  std::string Finish() { return encoder.Finish() ? ToString(buf_.bytes()) : "failed"; }

 private:
  struct alignas(4096) Block {
    char bytes[4096];
  };

  std::vector<std::byte> scratch_;
  std::vector<Block> blocks_;
  std::vector<iovec> pages_;
  std::vector<iovec> fragments_;
  XdrBuf buf_;

 public:
  Encoder encoder;
};

TEST(MemoryForRead, IsEnoughForTheFinestHolesWhetherKnownOrScanned) {
  const ReadPlusPolicy policies[] = {
      {}, {.align = 4096}, {.min_hole = 512, .align = 4096}, {.min_hole = 512}};
  for (const ReadPlusPolicy& policy : policies) {
    for (const size_t data : {size_t{1}, size_t{policy.min_hole}}) {
      MemorySource source("");
      std::vector<FileRange> holes;
      while (source.contents.size() < 80000) {
        source.contents += Pattern(data);
        holes.push_back({source.contents.size(), policy.min_hole});
        source.contents.append(policy.min_hole, 0);
      }
      for (const uint32_t offset : {0U, 1U, 4095U, 4097U}) {
        for (const size_t page_size : {size_t{4096}, size_t{1} << 17}) {
          for (const size_t known : {size_t{0}, holes.size()}) {
            AlignedMessage message(MemoryForRead(65536, page_size, policy), page_size);
            std::vector<DataSlot> slots(known + 1);
            ReadPlusBuilder builder(message.encoder, {.offset = offset, .count = 65536},
                                    source.contents.size(), slots, policy);
            for (const FileRange hole : std::span(holes).first(known)) builder.AddHole(hole);
            for (DataSlot& slot : builder.Reserve()) source.Read(slot);
            ASSERT_EQ(builder.Commit(), Nfsstat4::kOk);
            EXPECT_EQ(ToString(ProblemOf(message.encoder)), "no problem");
            EXPECT_EQ(Describe(message.Finish(), source.contents).find("WRONG"), std::string::npos);
          }
        }
      }
    }
  }
  const ReadMemory usual = MemoryForRead(1 << 20, 4096);
  EXPECT_EQ(usual.scratch, 8 + 512 * 20 + 512U);
  EXPECT_EQ(usual.fragments, 256 + 512 + 2U);
  EXPECT_EQ(usual.pages, 256U);
}

TEST(DirectIo, ReadsAtAnyOffsetLengthAndLimit) {
  const std::string file = Pattern(4096) + std::string(4096, 0) + Pattern(4808, 7);
  std::string path = ::testing::TempDir() + "direct-XXXXXX";
  const int fd = mkstemp(path.data());
  ASSERT_EQ(write(fd, file.data(), file.size()), 13000);
  unlink(path.c_str());
  char byte = 0;
  if (fcntl(fd, F_SETFL, O_DIRECT) != 0 || pread(fd, &byte, 1, 1) >= 0) {
    close(fd);
    GTEST_SKIP() << "the temporary folder has no O_DIRECT that demands alignment";
  }
  FileSource source(fd);
  for (const uint32_t offset : {0U, 100U, 4095U, 8193U, 12999U}) {
    for (const uint32_t count : {1U, 4096U, 5001U, 65536U}) {
      for (const size_t limit : {size_t{100}, size_t{6000}, size_t{1} << 20}) {
        SCOPED_TRACE(::testing::Message() << offset << "+" << count << " within " << limit);
        const auto expected = [&](size_t header) {
          return file.substr(offset, std::min<size_t>(count, limit - header));
        };
        const auto encode = [&](const auto& write) {
          AlignedMessage message(MemoryForRead(count + 512, 4096, {.align = 4096}), 4096);
          message.encoder.SetLimit(limit);
          EXPECT_EQ(write(message.encoder), Nfsstat4::kOk);
          return message.Finish();
        };
        const std::string read = expected(8);
        EXPECT_EQ(encode([&](Encoder& out) {
                    return EncodeRead(out, {.offset = offset, .count = count}, source, 4096);
                  }),
                  Encoded(Read4Resok{offset + read.size() == file.size(), read}));

        const std::string written = expected(32);
        EXPECT_EQ(encode([&](Encoder& out) {
                    WriteBuilder builder(out, {.offset = offset}, count,
                                         WriteBuilder::WholeBlocks{4096});
                    source.Read(builder.slot());
                    EXPECT_EQ(builder.Commit(), written.size());
                    return builder.status();
                  }),
                  Encoded(Write4Args{.offset = offset, .data = written}));

        const std::string plus = encode([&](Encoder& out) {
          return EncodeReadPlus(out, {.offset = offset, .count = count}, source, {.align = 4096});
        });
        EXPECT_EQ(Describe(plus, file), ReplyFor(file, {offset, count, {}, {}, limit}));
        EXPECT_EQ(Describe(plus, file).find("WRONG"), std::string::npos);
      }
    }
  }
  close(fd);
}

TEST(SegmentWriter, WritesWhatItIsGivenAndCutsDataAtTheRequest) {
  const std::string file = "A" + std::string(7, 0) + Pattern(200);
  DirtyMessage message;
  SegmentWriter writer(message.encoder, {.count = 108}, file.size());
  EXPECT_TRUE(writer.AppendData("A"));
  EXPECT_TRUE(writer.AppendHole(7));
  EXPECT_TRUE(writer.AppendHole(0));
  EXPECT_FALSE(writer.AppendData(Bytes(file).Slice(8)));
  ASSERT_EQ(writer.Finish(), Nfsstat4::kOk);
  EXPECT_EQ(Describe(message.Finish(), file), "data 0+1 hole 1+7 data 8+100 more");
  EXPECT_EQ(message.buf.pages().back().iov_base, &file[8]);
}

TEST(SegmentWriter, AddsNothingAfterASegmentThatDidNotFit) {
  const std::string file = Pattern(200) + std::string(100, 0);
  for (size_t limit = 0; limit <= 8 + 216 + 20; ++limit) {
    DirtyMessage message({.pages = 0});
    message.encoder.SetLimit(limit);
    SegmentWriter writer(message.encoder, {.count = 300}, file.size());
    writer.AppendData(Bytes(file).Slice(0, 200));
    writer.AppendHole(100);
    const Nfsstat4 status = writer.Finish();
    ASSERT_EQ(status, limit < 28 ? Nfsstat4::kRepTooBig : Nfsstat4::kOk) << limit;
    if (limit < 28) continue;
    const std::string data =
        "data 0+" + std::to_string(std::min<size_t>((limit - 24) / 4 * 4, 200));
    EXPECT_EQ(Describe(message.Finish(), file),
              data + (limit < 244 ? " more" : " hole 200+100 eof"));
  }
}

TEST(SegmentWriter, LeavesTheEncoderAloneOnceFinished) {
  DirtyMessage message;
  SegmentWriter writer(message.encoder, {.count = 100}, 100);
  EXPECT_TRUE(writer.AppendHole(4));
  ASSERT_EQ(writer.Finish(), Nfsstat4::kOk);
  message.encoder.Put(7U);
  EXPECT_FALSE(writer.AppendHole(4));
  EXPECT_FALSE(writer.AppendData("data"));
  EXPECT_FALSE(writer.AppendData(ExternalPayload{.handle = 3, .length = 4}));
  EXPECT_EQ(message.Finish(), Words({0, 1, 1, 0, 0, 0, 4, 7}));
}

TEST(SegmentWriter, FitsShortDataOfEverySizeToTheByte) {
  for (size_t size = 1; size <= 12; ++size) {
    const std::string file = Pattern(size);
    const size_t needed = 8 + 16 + (size + 3) / 4 * 4;
    for (size_t scratch = needed - 4; scratch <= needed + 8; ++scratch) {
      DirtyMessage message({.scratch = scratch, .pages = 0, .fragments = 1});
      SegmentWriter writer(message.encoder, {.count = 12}, size);
      ASSERT_EQ(writer.AppendData(file), scratch >= needed) << size << " in " << scratch;
      if (scratch < needed) continue;
      ASSERT_EQ(writer.Finish(), Nfsstat4::kOk);
      EXPECT_EQ(message.Finish(), Words({1, 1, 0, 0, 0, static_cast<uint32_t>(size)}) + file +
                                      std::string(-size % 4, 0));
    }
  }
}

TEST(SegmentWriter, NeverSucceedsWithoutProgress) {
  DirtyMessage message;
  EXPECT_EQ(SegmentWriter(message.encoder, {.count = 1}, 1).Finish(), Nfsstat4::kServerfault);
}

TEST(SegmentWriter, LeavesExternalDataToTheTransport) {
  DirtyMessage message;
  SegmentWriter writer(message.encoder, {.offset = 10, .count = 100}, 15 + 10);
  EXPECT_FALSE(writer.AppendData(ExternalPayload{.handle = 3, .offset = 10, .length = 100}));
  ASSERT_EQ(writer.Finish(), Nfsstat4::kOk);
  EXPECT_EQ(message.Finish(), Words({1, 1, 0, 0, 10, 15}));
  ASSERT_EQ(message.buf.externals().size(), 1U);
  EXPECT_EQ(message.buf.externals()[0].length, 15U);
  EXPECT_EQ(ToString(message.buf.tail()), std::string(1, 0));
}

std::string AnswerRead(MemorySource source, const Ask& ask = {}) {
  DirtyMessage message(ask.room);
  message.encoder.SetLimit(ask.limit);
  const Nfsstat4 status =
      EncodeRead(message.encoder, {.offset = ask.offset, .count = ask.count}, source);
  return status == Nfsstat4::kOk ? message.Finish() : std::string(Name(status));
}

TEST(Read, PadsItsPayloadAndSetsEof) {
  const MemorySource source("abcdef");
  EXPECT_EQ(AnswerRead(source), Words({1, 6, 0x61626364, 0x65660000}));
  EXPECT_EQ(AnswerRead(source, {.room = {.scratch = 0, .pages = 1}}),
            Words({1, 6, 0x61626364, 0x65660000}));
  EXPECT_EQ(AnswerRead(source, {.count = 5}), Words({0, 5, 0x61626364, 0x65000000}));
  EXPECT_EQ(AnswerRead(source, {.count = 0}), Words({0, 0}));
  EXPECT_EQ(AnswerRead(source, {.offset = 7}), Words({1, 0}));
  EXPECT_EQ(AnswerRead(source, {.limit = 15}), Words({0, 4, 0x61626364}));
  EXPECT_EQ(AnswerRead(source, {.limit = 11}), "NFS4ERR_REP_TOO_BIG");
}

TEST(Read, ReportsShortAndFailedReads) {
  MemorySource source("abcdef");
  source.longest_read = 1;
  EXPECT_EQ(AnswerRead(source), Words({0, 1, 0x61000000}));
  source.contents.clear();
  EXPECT_EQ(AnswerRead(source), Words({1, 0}));
  source.fails_from = 0;
  EXPECT_EQ(AnswerRead(source), "NFS4ERR_IO");
}

TEST(Read, PadsBorrowedAndExternalPayloads) {
  const std::string file = Pattern(102);
  DirtyMessage borrowed;
  ASSERT_EQ(EncodeRead(borrowed.encoder, {.count = 4096}, file.size(), Bytes(file)), Nfsstat4::kOk);
  EXPECT_EQ(borrowed.Finish(), Words({1, 102}) + file + std::string(2, 0));
  EXPECT_EQ(borrowed.buf.pages().front().iov_base, file.data());

  DirtyMessage external;
  ASSERT_EQ(EncodeRead(external.encoder, {.count = 4096}, 6, ExternalPayload{.length = 4096}),
            Nfsstat4::kOk);
  EXPECT_EQ(external.Finish(), Words({1, 6}));
  EXPECT_EQ(external.buf.size(), 16U);
}

TEST(Write, FromPagesEqualsWriteFromMemory) {
  const std::string data = Pattern(5001);
  const Write4Args args = {.offset = 9, .stable = StableHow4::kFileSync, .data = data};
  DirtyMessage plain;
  plain.encoder.Put(args);
  const std::string expected = plain.Finish();

  DirtyMessage paged;
  WriteBuilder builder(paged.encoder, args, 65536);
  builder.slot().Done(Fill(builder.slot().fragments(), data));
  EXPECT_EQ(builder.Commit(), data.size());
  EXPECT_EQ(paged.Finish(), expected);

  DirtyMessage external;
  EXPECT_TRUE(EncodeWrite(external.encoder, args, {.length = 5001}));
  EXPECT_EQ(external.Finish(), expected.substr(0, 32));
  EXPECT_EQ(external.buf.size(), expected.size());
}

TEST(Write, TellsAFailedReadFromTheEndOfTheFile) {
  DirtyMessage ended;
  WriteBuilder at_end(ended.encoder, {}, 4096);
  at_end.slot().Done(0);
  EXPECT_EQ(at_end.Commit(), 0U);
  EXPECT_EQ(at_end.status(), Nfsstat4::kOk);
  EXPECT_TRUE(at_end.eof());
  EXPECT_EQ(ended.Finish(), Encoded(Write4Args{}));

  DirtyMessage failed;
  WriteBuilder unread(failed.encoder, {}, 4096);
  unread.slot().Fail(Nfsstat4::kIo);
  EXPECT_EQ(unread.Commit(), 0U);
  EXPECT_EQ(unread.status(), Nfsstat4::kIo);
  EXPECT_FALSE(unread.eof());
  EXPECT_EQ(failed.Finish(), "offset 0: reading the data to be written failed with NFS status 5");

  DirtyMessage full({.pages = 0});
  WriteBuilder no_room(full.encoder, {}, 4096);
  no_room.slot().Done(0);
  EXPECT_EQ(no_room.Commit(), 0U);
  EXPECT_EQ(no_room.status(), Nfsstat4::kRepTooBig);
  EXPECT_FALSE(no_room.eof() || full.encoder.Finish());
}

}  // namespace
}  // namespace nfsxdr::testing
