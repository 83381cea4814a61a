// READ_PLUS from the caller's own buffers, in C++ and in C.
#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "nfsxdr/c/nfsxdr.h"
#include "nfsxdr/nfsxdr.h"
#include "tests/nfs4/memory_source.h"

namespace nfsxdr::testing {
namespace {

std::vector<iovec> BuffersOf(std::string& file, size_t offset, size_t each) {
  std::vector<iovec> buffers;
  for (; offset < file.size(); offset += each)
    buffers.push_back({&file[offset], std::min(each, file.size() - offset)});
  return buffers;
}

bool InWholeWords(std::span<const iovec> fragments) {
  return std::ranges::all_of(fragments, [](const iovec& piece) { return piece.iov_len % 4 == 0; });
}

TEST(FilledBuffers, AreSplitAtTheirZeros) {
  const struct {
    std::string file;
    uint32_t offset;
    uint32_t count;
    bool eof;
    ReadPlusPolicy policy;
    const char* reply;
  } cases[] = {
      {Blocks("d00d"), 0, 16384, false, {}, "data 0+4096 hole 4096+8192 data 12288+4096 more"},
      {Blocks("0") + "abcde", 0, 9999, true, {}, "hole 0+4096 data 4096+5 eof"},
      {Blocks("0") + "a", 0, 9999, true, {}, "hole 0+4096 data 4096+1 eof"},
      {Blocks("d00d"), 1, 99999, true, {}, "data 1+4096 hole 4097+4096 data 8193+8191 eof"},
      {Blocks("d00d"), 0, 8192, true, {}, "data 0+4096 hole 4096+4096 more"},
      {Blocks("d0d"), 0, 99999, true, {.single_segment = true}, "data 0+12288 eof"},
      {Blocks("00"), 0, 99999, true, {.single_segment = true}, "hole 0+8192 eof"},
      {Blocks("00"), 0, 99999, true, {.scan_for_zeros = false}, "data 0+8192 eof"},
      {"", 0, 5, true, {}, "eof"},
      {"", 0, 5, true, {.single_segment = true}, "data 0+0 eof"},
      {"", 0, 0, false, {}, "more"},
      {"", 0, 5, false, {}, "NFS4ERR_SERVERFAULT"},
  };
  for (auto [file, offset, count, eof, policy, reply] : cases) {
    for (const size_t each : {100U, 4096U, 99999U}) {
      const std::vector<iovec> buffers = BuffersOf(file, offset, each);
      DirtyMessage message({.pages = 0});
      const Nfsstat4 status = EncodeReadPlus(message.encoder, {.offset = offset, .count = count},
                                             FilledBuffers{buffers, eof}, policy);
      const std::string sent = message.Finish();
      EXPECT_EQ(status == Nfsstat4::kOk ? Describe(sent, file) : std::string(Name(status)) + sent,
                reply);
      EXPECT_TRUE(InWholeWords(message.buf.fragments())) << reply;
    }
  }
}

TEST(FilledBuffers, GiveARightReplyWhateverRunsShort) {
  std::mt19937 random(1);  // NOLINT(*-random-generator-seed, cert-*)
  const auto below = [&](size_t bound) { return static_cast<uint32_t>(random() % bound); };
  int with_holes = 0;
  int shortened = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string file;
    for (size_t runs = 1 + below(12); runs != 0; --runs)
      file += below(2) == 0 ? Pattern(1 + below(150), file.size()) : std::string(1 + below(150), 0);
    const uint32_t offset = below(file.size());
    const size_t each = 1 + below(120);
    std::vector<iovec> buffers = BuffersOf(file, offset, each);
    if (below(2) == 0) buffers.insert(buffers.begin() + below(buffers.size()), 2, {nullptr, 0});
    DirtyMessage message(
        {.scratch = below(400), .pages = below(2), .page_size = 64, .fragments = below(40)});
    if (below(2) == 0) message.encoder.SetLimit(below(1000));
    const ReadPlusPolicy policy = {.min_hole = below(50), .max_segments = below(12)};
    const Nfsstat4 status = EncodeReadPlus(message.encoder, {.offset = offset, .count = 9999},
                                           FilledBuffers{buffers, true}, policy);
    const std::string sent = message.Finish();
    if (status != Nfsstat4::kOk) {
      ASSERT_EQ(status, Nfsstat4::kRepTooBig) << round;
      ASSERT_EQ(sent, "") << round;
      continue;
    }
    Decoder decoder(sent, {.strict_padding = true});
    ReadPlusRes4 result;
    ASSERT_TRUE(decoder.Get(result) && decoder.Finish()) << round << ": " << sent;
    std::string landed(9999, 'x');
    const iovec target = {landed.data(), landed.size()};
    const size_t size = LandReadPlus(result, {offset, 9999}, {&target, 1}).bytes;
    ASSERT_NE(size, 0U) << round;
    ASSERT_EQ(landed.substr(0, size), file.substr(offset, size)) << round;
    ASSERT_EQ(result.eof, offset + size == file.size()) << round;
    ASSERT_LE(result.contents.size(), std::max(policy.max_segments, 1U)) << round;
    ASSERT_TRUE(each % 4 != 0 || InWholeWords(message.buf.fragments())) << round;
    with_holes += result.contents.size() > 2 ? 1 : 0;
    shortened += result.eof ? 0 : 1;
  }
  EXPECT_GT(with_holes, 300);
  EXPECT_GT(shortened, 300);
}

TEST(FilledBuffers, HaveACForm) {
  std::string file = Blocks("dd0d00") + "x";
  const std::vector<iovec> filled = BuffersOf(file, 4096, 1000);
  nfsxdr_range run = {};
  ASSERT_TRUE(nfsxdr_find_zeros(filled.data(), filled.size(), 4096, 0, 0, &run));
  EXPECT_EQ((FileRange{run.offset, run.length}), (FileRange{8192, 4096}));
  ASSERT_TRUE(nfsxdr_find_zeros(filled.data(), filled.size(), 4096, 12288, 0, &run));
  EXPECT_EQ((FileRange{run.offset, run.length}), (FileRange{16384, 8192}));
  EXPECT_FALSE(nfsxdr_find_zeros(filled.data(), filled.size(), 4096, 24576, 0, &run));
  EXPECT_FALSE(nfsxdr_find_zeros(filled.data(), filled.size(), 4096, UINT64_MAX, 0, &run));
  EXPECT_TRUE(nfsxdr_is_all_zero(&file[8192], 4096));
  EXPECT_FALSE(nfsxdr_is_all_zero(&file[8192], 4097));

  std::byte scratch[256];
  iovec fragments[64];
  nfsxdr_memory memory = {};
  memory.scratch = scratch;
  memory.scratch_size = sizeof scratch;
  memory.fragments = fragments;
  memory.fragment_capacity = std::size(fragments);
  nfsxdr_buffer buffer;
  nfsxdr_buffer_init(&buffer, &memory);
  ASSERT_EQ(nfsxdr_read_plus_from_buffers(&buffer, 4096, 99999, filled.data(), filled.size(), true,
                                          nullptr),
            0U);
  nfsxdr_message message;
  ASSERT_EQ(nfsxdr_buffer_finish(&buffer, &message, nullptr), NFSXDR_OK);
  const std::span sent(message.fragments, message.fragment_count);
  EXPECT_EQ(Describe(ToString(Bytes(sent)), file),
            "data 4096+4096 hole 8192+4096 data 12288+4096 hole 16384+8192 data 24576+1 eof");
  EXPECT_TRUE(InWholeWords(sent));
}

}  // namespace
}  // namespace nfsxdr::testing
