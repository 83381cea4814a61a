#include <gtest/gtest.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

#include "nfsxdr/c/nfsxdr.h"
#include "nfsxdr/c/oracle.h"
#include "tests/c_api/exercise.h"
#include "tests/support/allocations.h"
#include "tests/support/wire.h"

// Structs are filled in as a C caller does, by naming only some fields.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

namespace nfsxdr::testing {
namespace {

constexpr uint32_t kIo = 5;
constexpr uint32_t kDenied = 10010;
constexpr uint32_t kServerfault = 10006;
constexpr uint32_t kMinorVersMismatch = 10021;
constexpr uint32_t kBadxdr = 10036;
constexpr uint32_t kRepTooBig = 10066;
constexpr uint32_t kTooManyOps = 10070;
constexpr uint32_t kAccess = 3;
constexpr uint32_t kLockt = 13;
constexpr uint32_t kPutrootfh = 24;

iovec FragmentOf(std::string& bytes) { return {bytes.data(), bytes.size()}; }
std::string Data(uint32_t offset, const std::string& bytes) {
  return Words({0, 0, offset, static_cast<uint32_t>(bytes.size())}) + bytes +
         std::string(-bytes.size() % 4, 0);
}
std::string Hole(uint32_t offset, uint32_t length) { return Words({1, 0, offset, 0, length}); }
template <size_t kSize>
std::string TextOf(const unsigned char (&bytes)[kSize]) {
  return {bytes, bytes + kSize};
}

// Programs that are already compiled depend on these.
TEST(CAbi, SizesNeverChange) {
  EXPECT_EQ(nfsxdr_version(), NFSXDR_VERSION);
  EXPECT_EQ(sizeof(nfsxdr_buffer), 2048U);
  EXPECT_EQ(sizeof(nfsxdr_server), 4096U);
  EXPECT_EQ(sizeof(nfsxdr_read), 6144U);
  EXPECT_EQ(sizeof(nfsxdr_mark), 192U);
  EXPECT_EQ(sizeof(nfsxdr_policy), 48U);
  if (sizeof(void*) != 8) return;
  const std::vector<size_t> sizes = {
      sizeof(nfsxdr_error),   sizeof(nfsxdr_bytes),     sizeof(nfsxdr_reservation),
      sizeof(nfsxdr_memory),  sizeof(nfsxdr_message),   sizeof(nfsxdr_request),
      sizeof(nfsxdr_landing), sizeof(nfsxdr_landed),    sizeof(nfsxdr_facts),
      sizeof(nfsxdr_verdict), offsetof(nfsxdr_op, args)};
  EXPECT_EQ(sizes, (std::vector<size_t>{272, 64, 256, 96, 56, 72, 80, 72, 96, 80, 72}));
}

TEST(CBuffer, ReservesAttachesCommitsAndTruncates) {
  CBuffer message({.page_size = 4});
  nfsxdr_buffer* buffer = message.get();
  void* early = nfsxdr_buffer_reserve_space(buffer, 3);
  EXPECT_TRUE(nfsxdr_buffer_put_u64(buffer, 0x100000002));
  std::string borrowed = "hello";
  const iovec fragment = FragmentOf(borrowed);
  EXPECT_TRUE(nfsxdr_buffer_attach(buffer, &fragment, 1));
  nfsxdr_mark mark;
  nfsxdr_buffer_mark(buffer, &mark);
  nfsxdr_buffer_put_u32(buffer, 7);
  nfsxdr_buffer_truncate(buffer, &mark);
  EXPECT_EQ(nfsxdr_buffer_size(buffer), 20U);

  nfsxdr_reservation pages;
  ASSERT_TRUE(nfsxdr_buffer_reserve_space_vec(buffer, 12, 0, &pages));
  ASSERT_EQ(pages.fragment_count, 3U);
  Fill({pages.fragments, pages.fragment_count}, "short read");
  nfsxdr_buffer_put_u32(buffer, 8);
  EXPECT_TRUE(nfsxdr_buffer_commit(buffer, &pages, 5));
  EXPECT_FALSE(nfsxdr_buffer_commit(buffer, &pages, 5));
  EXPECT_TRUE(nfsxdr_buffer_put_bytes(buffer, "z", 1));
  std::memcpy(early, "abc", 3);  // NOLINT(bugprone-not-null-terminated-result)
  borrowed[0] = 'j';
  EXPECT_EQ(message.Finish(), std::string("abc\0", 4) + Words({1, 2}) +
                                  std::string("jello\0\0\0short\0\0\0z\0\0\0", 20));
}

TEST(CBuffer, KeepsTheFirstErrorUntilTruncated) {
  CBuffer buffer({.limit = 8});
  nfsxdr_buffer_put_u32(buffer.get(), 1);
  nfsxdr_mark mark;
  nfsxdr_buffer_mark(buffer.get(), &mark);
  EXPECT_EQ(nfsxdr_buffer_reserve_space(buffer.get(), 8), nullptr);
  EXPECT_FALSE(nfsxdr_buffer_put_u32(buffer.get(), 2));
  nfsxdr_message message = {.size = 1};
  nfsxdr_error error;
  EXPECT_EQ(nfsxdr_buffer_finish(buffer.get(), &message, &error), NFSXDR_NO_ROOM);
  EXPECT_EQ(message.size, 0U);
  EXPECT_EQ(error.offset, 4U);
  EXPECT_STREQ(error.text, "offset 4: 8 more bytes would pass the size limit");

  nfsxdr_buffer_truncate(buffer.get(), &mark);
  nfsxdr_reservation open;
  nfsxdr_buffer_reserve_space_vec(buffer.get(), 4, 1, &open);
  EXPECT_EQ(nfsxdr_buffer_finish(buffer.get(), &message, nullptr), NFSXDR_MISUSE);
  nfsxdr_buffer_truncate(buffer.get(), &mark);
  EXPECT_EQ(buffer.Finish(), Words({1}));
}

TEST(CRead, FromMemoryCutsToTheRequest) {
  const nfsxdr_segment segments[] = {{"abc", 3}, {nullptr, 0}, {nullptr, 7}, {"defgh", 5}};
  CBuffer plus;
  EXPECT_EQ(nfsxdr_read_plus_from_memory(plus.get(), 10, 12, 25, segments, 4), 0U);
  EXPECT_EQ(plus.Finish(), Words({0, 3}) + Data(10, "abc") + Hole(13, 7) + Data(20, "de"));

  std::string data = "abcdef";
  const iovec fragment = FragmentOf(data);
  CBuffer plain;
  EXPECT_EQ(nfsxdr_read_from_memory(plain.get(), 10, 100, 14, &fragment, 1), 0U);
  EXPECT_EQ(plain.Finish(), Words({1, 4}) + "abcd");
}

TEST(CRead, FromAFileFollowsThePolicy) {
  const std::string content = "abcd" + std::string(8188, 0) + "efgh";
  std::FILE* file = std::tmpfile();
  ASSERT_NE(file, nullptr);
  std::fwrite(content.data(), 1, content.size(), file);
  std::fflush(file);
  const auto read_plus = [&](const nfsxdr_policy* policy) {
    CBuffer buffer;
    EXPECT_EQ(nfsxdr_read_plus_from_fd(buffer.get(), 0, 9000, fileno(file), policy), 0U);
    return buffer.Finish();
  };
  EXPECT_EQ(read_plus(nullptr), Words({1, 3}) + Data(0, content.substr(0, 4096)) +
                                    Hole(4096, 4096) + Data(8192, "efgh"));
  const nfsxdr_policy zeroed = {};
  EXPECT_EQ(read_plus(&zeroed), read_plus(nullptr));
  for (const nfsxdr_policy& dense : {nfsxdr_policy{.min_hole = 8192},
                                     {.max_segments = 1},
                                     {.flags = NFSXDR_POLICY_SINGLE_SEGMENT},
                                     {.flags = NFSXDR_POLICY_NO_ZERO_SCAN}}) {
    EXPECT_EQ(read_plus(&dense), Words({1, 1}) + Data(0, content));
  }
  CBuffer plain;
  EXPECT_EQ(nfsxdr_read_from_fd(plain.get(), 8192, 100, fileno(file)), 0U);
  EXPECT_EQ(plain.Finish(), Words({1, 4}) + "efgh");
  std::fclose(file);
}

TEST(CRead, SlotsCompleteInAnyOrder) {
  CBuffer buffer;
  const nfsxdr_policy policy = {.min_hole = 8, .align = 64};
  nfsxdr_read read;
  nfsxdr_read_plus_begin(&read, buffer.get(), 0, 100, 100, &policy);
  EXPECT_TRUE(nfsxdr_read_add_hole(&read, 4, 8));
  ASSERT_EQ(nfsxdr_read_reserve(&read), 2U);
  for (const size_t index : {1, 0}) {
    const nfsxdr_slot slot = nfsxdr_read_slot(&read, index);
    EXPECT_EQ(slot.offset, index * 12);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(slot.fragments[0].iov_base) % 64, 0U);
    Fill({slot.fragments, slot.fragment_count}, "abcd");
  }
  nfsxdr_read_end_of_file(&read, 1, 2);
  nfsxdr_read_done(&read, 0, 4);
  EXPECT_EQ(nfsxdr_read_slot(&read, 2).fragments, nullptr);
  nfsxdr_read_fail(&read, 2, kIo);
  EXPECT_EQ(nfsxdr_read_commit(&read), 0U);
  EXPECT_EQ(nfsxdr_read_commit(&read), kServerfault);
  EXPECT_EQ(buffer.Finish(), Words({1, 3}) + Data(0, "abcd") + Hole(4, 8) + Data(12, "ab"));
}

TEST(CRead, HolesPastTheLastSlotAreRead) {
  CBuffer buffer;
  const nfsxdr_policy policy = {.min_hole = 4};
  nfsxdr_read read;
  nfsxdr_read_plus_begin(&read, buffer.get(), 0, 1000, 1000, &policy);
  for (uint64_t offset = 4; nfsxdr_read_add_hole(&read, offset, 4);) offset += 8;
  ASSERT_EQ(nfsxdr_read_reserve(&read), size_t{NFSXDR_MAX_SLOTS});
  const nfsxdr_slot last = nfsxdr_read_slot(&read, NFSXDR_MAX_SLOTS - 1);
  EXPECT_EQ(last.offset + last.size, 1000U);
}

TEST(CRead, AFailureAppendsNothing) {
  CBuffer buffer({.limit = 16});
  nfsxdr_buffer_put_u32(buffer.get(), 9);
  const nfsxdr_segment hole = {nullptr, 10};
  EXPECT_EQ(nfsxdr_read_plus_from_memory(buffer.get(), 0, 10, 10, &hole, 1), kRepTooBig);
  EXPECT_NE(nfsxdr_read_plus_from_fd(buffer.get(), 0, 10, -1, nullptr), 0U);
  nfsxdr_read read;
  nfsxdr_read_begin(&read, buffer.get(), 0, 10, 10, nullptr);
  ASSERT_EQ(nfsxdr_read_reserve(&read), 1U);
  nfsxdr_read_fail(&read, 0, nfsxdr_status_of_errno(EIO));
  EXPECT_EQ(nfsxdr_read_commit(&read), kIo);
  const nfsxdr_policy misaligned = {.align = 3};
  for (const auto begin : {nfsxdr_read_begin, nfsxdr_read_plus_begin}) {
    begin(&read, buffer.get(), 0, 10, 10, &misaligned);
    EXPECT_EQ(nfsxdr_read_reserve(&read), 0U);
    EXPECT_EQ(nfsxdr_read_commit(&read), kServerfault);
  }
  EXPECT_EQ(buffer.Finish(), Words({9}));
}

class CLanding : public ::testing::Test {
 protected:
  nfsxdr_code Land(const std::string& result, decltype(nfsxdr_land_read)* land) {
    std::string reply = "head" + result + "next";
    const iovec fragment = FragmentOf(reply);
    return land(&fragment, 1, 4, &landing, &landed, &error);
  }

  std::string memory = std::string(8, '?');
  iovec destination = FragmentOf(memory);
  nfsxdr_range hole{};
  nfsxdr_landing landing = {.offset = 10,
                            .count = 8,
                            .destination = &destination,
                            .destination_count = 1,
                            .holes = &hole,
                            .hole_capacity = 1};
  nfsxdr_landed landed{};
  nfsxdr_error error{};
};

TEST_F(CLanding, ListsTheHolesThatFitAndZeroesTheRest) {
  ASSERT_EQ(
      Land(Words({1, 3}) + Hole(0, 12) + Data(12, "abc") + Hole(15, 85), nfsxdr_land_read_plus),
      NFSXDR_OK);
  EXPECT_EQ(memory, std::string("??abc\0\0\0", 8));
  EXPECT_EQ(landed.hole_count, 1U);
  EXPECT_EQ(hole.offset, 10U);
  EXPECT_EQ(hole.length, 2U);
  EXPECT_EQ(landed.bytes, 8U);
  EXPECT_FALSE(landed.eof);
  EXPECT_EQ(landed.next_offset, 100U);
  EXPECT_EQ(landed.end, 72U);
}

TEST_F(CLanding, NoBytesOfAFileThatHasSomeMeansUseRead) {
  landing.file_size = 11;
  ASSERT_EQ(Land(Words({1, 1}) + Data(0, ""), nfsxdr_land_read_plus), NFSXDR_OK);
  EXPECT_TRUE(landed.use_read && !landed.eof);
  landing.file_size = 10;
  ASSERT_EQ(Land(Words({1, 1}) + Data(0, ""), nfsxdr_land_read_plus), NFSXDR_OK);
  EXPECT_TRUE(!landed.use_read && landed.eof);
}

TEST_F(CLanding, LandsARead) {
  ASSERT_EQ(Land(Words({1, 4}) + "abcd", nfsxdr_land_read), NFSXDR_OK);
  EXPECT_EQ(memory, "abcd????");
  EXPECT_TRUE(landed.eof);
  EXPECT_EQ(landed.end, 16U);
}

TEST_F(CLanding, SaysWhyItRefuses) {
  EXPECT_EQ(Land(Words({7, 0}), nfsxdr_land_read_plus), NFSXDR_BAD_XDR);
  EXPECT_STREQ(error.text, "offset 0, rpr_eof: 7 is not a bool");
  EXPECT_EQ(Land(Words({0, 2}) + Data(10, "ab") + Hole(13, 1), nfsxdr_land_read_plus),
            NFSXDR_BAD_REPLY);
  EXPECT_STREQ(error.text,
               "offset 28, rpr_contents[1]: a gap precedes the segment at file offset 13");
  EXPECT_EQ(Land(Words({0, 12}) + "twelve bytes", nfsxdr_land_read), NFSXDR_BAD_REPLY);
  EXPECT_EQ(error.code, NFSXDR_BAD_REPLY);
  landing.count = 9;
  EXPECT_EQ(Land(Words({1, 0}), nfsxdr_land_read_plus), NFSXDR_NO_ROOM);
  EXPECT_EQ(memory, "????????");
}

class CServer : public ::testing::Test {
 protected:
  // The request comes after a header, and each of its bytes is a fragment.
  void Start(uint32_t minor_version, uint32_t count, const std::string& operations) {
    bytes = "rpc" + Words({0, minor_version, count}) + operations;
    for (char& byte : bytes) fragments.push_back({&byte, 1});
    const nfsxdr_request request = {.fragments = fragments.data(),
                                    .fragment_count = fragments.size(),
                                    .start = 3,
                                    .max_minor_version = 2};
    nfsxdr_server_init(&server, &request, buffer.get());
  }
  const nfsxdr_op& Next(uint32_t code) {
    static constexpr nfsxdr_op kNone = {};
    const nfsxdr_op* op = nfsxdr_server_next(&server);
    EXPECT_TRUE(op != nullptr && op->code == code) << code;
    return op != nullptr ? *op : kNone;
  }
  nfsxdr_code ReplyRaw(const std::string& result) {
    return nfsxdr_server_reply_raw(&server, result.data(), result.size(), &error);
  }
  std::string Finish(uint32_t status) {
    EXPECT_EQ(nfsxdr_server_next(&server), nullptr);
    EXPECT_EQ(nfsxdr_server_finish(&server), status);
    return buffer.Finish();
  }

  const std::string sequence = Words({53}) + "0123456789abcdef" + Words({1, 2, 3, 1});
  const std::string stateid = Words({9}) + "twelve bytes";
  std::string bytes;
  std::vector<iovec> fragments;
  CBuffer buffer;
  nfsxdr_server server{};
  nfsxdr_error error{};
};

TEST_F(CServer, TypesTheIoOperations) {
  Start(2, 9,
        sequence + Words({22, 4}) + "file" + Words({38}) + stateid + Words({1, 2, 1, 4}) + "data" +
            Words({5, 0, 3, 4, 69}) + stateid + Words({0, 5, 1, 59}) + stateid +
            Words({0, 6, 0, 7, 62}) + stateid + Words({0, 8, 0, 9, 25}) + stateid +
            Words({0, 10, 11, 68}) + stateid + Words({0, 12, 13}));
  EXPECT_EQ(nfsxdr_server_minor_version(&server), 2U);
  const unsigned char verifier[8] = {'v', 'e', 'r', 'i', 'f', 'i', 'e', 'r'};

  const nfsxdr_sequence_args session = Next(NFSXDR_OP_SEQUENCE).args.sequence;
  EXPECT_TRUE(session.cachethis);
  nfsxdr_sequence_result slot = {{}, session.sequenceid, session.slotid, session.highest_slotid, 4,
                                 5};
  std::memcpy(slot.sessionid, session.sessionid, sizeof slot.sessionid);
  nfsxdr_server_reply_sequence(&server, &slot);

  const nfsxdr_putfh_args putfh = Next(NFSXDR_OP_PUTFH).args.putfh;
  EXPECT_EQ(std::string(putfh.object, putfh.object + putfh.size), "file");
  nfsxdr_server_reply_status(&server, 0);

  const nfsxdr_write_args write = Next(NFSXDR_OP_WRITE).args.write;
  EXPECT_EQ(Words({write.stateid.seqid}) + TextOf(write.stateid.other), stateid);
  EXPECT_EQ(write.offset, 0x100000002U);
  iovec pieces[3] = {};
  EXPECT_EQ(nfsxdr_bytes_fragments(&write.data, pieces, 2), 4U);
  EXPECT_EQ(nfsxdr::ToString(pieces), "da");
  unsigned char start[3];
  EXPECT_EQ(nfsxdr_bytes_copy(&write.data, start, sizeof start), 3U);
  EXPECT_EQ(TextOf(start), "dat");
  nfsxdr_server_reply_write(&server, write.data.size, write.stable, verifier);

  const nfsxdr_op& commit = Next(NFSXDR_OP_COMMIT);
  EXPECT_EQ(commit.index, 3U);
  std::vector<uint64_t> numbers = {commit.args.commit.offset, commit.args.commit.count};
  nfsxdr_server_reply_commit(&server, verifier);
  const nfsxdr_seek_args seek = Next(NFSXDR_OP_SEEK).args.seek;
  nfsxdr_server_reply_seek(&server, seek.what == 1, seek.offset);
  for (const uint32_t code : {NFSXDR_OP_ALLOCATE, NFSXDR_OP_DEALLOCATE}) {
    const nfsxdr_allocate_args range = Next(code).args.allocate;
    numbers.insert(numbers.end(), {range.offset, range.length});
    nfsxdr_server_reply_status(&server, 0);
  }
  for (const uint32_t code : {NFSXDR_OP_READ, NFSXDR_OP_READ_PLUS}) {
    const nfsxdr_read_args read = Next(code).args.read;
    numbers.insert(numbers.end(), {read.offset, read.count});
    nfsxdr_buffer_put_u64(nfsxdr_server_begin_result(&server), 0);
    nfsxdr_server_end_result(&server, code == NFSXDR_OP_READ ? 0 : kIo);
  }
  EXPECT_EQ(numbers, (std::vector<uint64_t>{3, 4, 6, 7, 8, 9, 10, 11, 12, 13}));
  EXPECT_EQ(Finish(kIo), Words({kIo, 0, 9, 53, 0}) + "0123456789abcdef" +
                             Words({1, 2, 3, 4, 5, 22, 0, 38, 0, 4, 1}) + "verifier" +
                             Words({5, 0}) + "verifier" +
                             Words({69, 0, 1, 0, 5, 59, 0, 62, 0, 25, 0, 0, 0, 68, kIo}));
}

TEST_F(CServer, PassesOtherOperationsThroughWithErrorBodies) {
  const std::string lockt = Words({kLockt, 1, 0, 0, 0, 9, 0, 1, 0});
  Start(0, 4, Words({kPutrootfh, kAccess, 3}) + lockt + Words({kPutrootfh}));
  Next(kPutrootfh);
  nfsxdr_server_reply_status(&server, 0);
  Next(kAccess);
  EXPECT_EQ(ReplyRaw(Words({kAccess, 0, 3, 1})), NFSXDR_OK);
  const nfsxdr_bytes raw = Next(kLockt).raw;
  std::string copy(raw.size, 0);
  nfsxdr_bytes_copy(&raw, copy.data(), copy.size());
  EXPECT_EQ(copy, lockt);
  const std::string denied = Words({kLockt, kDenied, 0, 1, 0, 2, 2, 0, 7, 4}) + "mine";
  EXPECT_EQ(ReplyRaw(denied), NFSXDR_OK);
  EXPECT_EQ(Finish(kDenied), Words({kDenied, 0, 3, kPutrootfh, 0, kAccess, 0, 3, 1}) + denied);
}

TEST(CServerFaults, AWrongResultNeverReachesTheWire) {
  const struct {
    std::string result;
    nfsxdr_code code;
  } cases[] = {{"", NFSXDR_BAD_XDR},
               {Words({kAccess, 0}), NFSXDR_BAD_XDR},
               {Words({kAccess, 0, 1, 1, 1}), NFSXDR_BAD_XDR},
               {Words({kPutrootfh, 0}), NFSXDR_BAD_REPLY}};
  for (const auto& [result, code] : cases) {
    std::string bytes = Words({0, 0, 1, kAccess, 1});
    const iovec fragment = FragmentOf(bytes);
    const nfsxdr_request request = {.fragments = &fragment, .fragment_count = 1};
    CBuffer buffer;
    nfsxdr_server server;
    nfsxdr_server_init(&server, &request, buffer.get());
    nfsxdr_server_next(&server);
    EXPECT_EQ(nfsxdr_server_reply_raw(&server, result.data(), result.size(), nullptr), code);
    nfsxdr_server_finish(&server);
    EXPECT_EQ(buffer.Finish(), Words({kServerfault, 0, 1, kAccess, kServerfault}));
  }
}

TEST_F(CServer, ExplainsBadXdrWithoutTheHeap) {
  Start(2, 1, sequence.substr(0, 32) + Words({777777}));
  nfsxdr_code code = NFSXDR_OK;
  EXPECT_EQ(CountAllocations([&] {
              nfsxdr_server_next(&server);
              code = nfsxdr_server_request_error(&server, &error);
            }),
            0U);
  EXPECT_EQ(code, NFSXDR_BAD_XDR);
  EXPECT_STREQ(error.text, "offset 44, argarray[0].sa_cachethis: 777777 is not a bool");
  EXPECT_EQ(Finish(kBadxdr), Words({kBadxdr, 0, 1, 53, kBadxdr}));
}

TEST_F(CServer, RefusesOtherMinorVersions) {
  Start(3, 1, sequence);
  EXPECT_EQ(Finish(kMinorVersMismatch), Words({kMinorVersMismatch, 0, 0}));
  EXPECT_EQ(nfsxdr_server_request_error(&server, &error), NFSXDR_OK);
}

TEST_F(CServer, AppliesSessionLimits) {
  Start(1, 2, sequence + Words({kAccess, 1}));
  Next(NFSXDR_OP_SEQUENCE);
  nfsxdr_session_limits limits = {1000, 70, 70, 1};
  EXPECT_EQ(nfsxdr_server_apply_limits(&server, &limits, false), kTooManyOps);
  limits.maxoperations = 2;
  EXPECT_EQ(nfsxdr_server_apply_limits(&server, &limits, false), 0U);
  const nfsxdr_sequence_result slot = {};
  nfsxdr_server_reply_sequence(&server, &slot);
  Next(kAccess);
  EXPECT_TRUE(nfsxdr_server_has_room(&server, 12));
  EXPECT_FALSE(nfsxdr_server_has_room(&server, 16));
  EXPECT_EQ(ReplyRaw(Words({kAccess, 0, 1, 1})), NFSXDR_OK);
  EXPECT_EQ(Finish(kRepTooBig).substr(56), Words({kAccess, kRepTooBig}));
}

TEST_F(CServer, ReplaysAndCopiesAReply) {
  const std::string stored = Words({kIo, 0, 1, 53, kIo});
  Start(1, 1, sequence);
  Next(NFSXDR_OP_SEQUENCE);
  nfsxdr_server_replay(&server, stored.data(), stored.size());
  EXPECT_EQ(Finish(kIo), stored);
  std::string copy(stored.size(), 0);
  EXPECT_EQ(nfsxdr_server_copy_reply(&server, copy.data(), copy.size() - 1), 0U);
  EXPECT_EQ(nfsxdr_server_copy_reply(&server, copy.data(), copy.size()), copy.size());
  EXPECT_EQ(copy, stored);
}

TEST(COracle, JudgesByTheFactsGiven) {
  nfsxdr_facts facts = {.file = {.size = 10, .offset = 6, .bytes = "abcd", .length = 4},
                        .count = 100};
  nfsxdr_verdict verdict;
  const auto judge = [&](std::string result) {
    const iovec fragment = FragmentOf(result);
    return nfsxdr_judge_read_plus(&fragment, 1, &facts, &verdict);
  };
  const std::string right = Words({0, 1, 2}) + Hole(0, 6) + Data(6, "abcd");
  EXPECT_TRUE(judge(right));
  EXPECT_TRUE(verdict.rule == nullptr && verdict.eof && verdict.bytes == 10);
  EXPECT_TRUE(verdict.data_segments == 1 && verdict.hole_segments == 1);
  const std::string all_hole = Words({0, 1, 1}) + Hole(0, 10);
  EXPECT_FALSE(judge(all_hole));
  EXPECT_NE(verdict.rule, nullptr);
  EXPECT_EQ(verdict.file_offset, 6U);
  const nfsxdr_file_image punched = {.size = 10};
  facts.changed_file = &punched;
  EXPECT_TRUE(judge(all_hole));

  EXPECT_TRUE(judge(Words({kIo})) && verdict.status == kIo);
  EXPECT_TRUE(judge(Words({0, 0, 0})));
  facts.flags = NFSXDR_FORBID_ERROR | NFSXDR_FORBID_EMPTY;
  EXPECT_FALSE(judge(Words({kIo})));
  EXPECT_FALSE(judge(Words({0, 0, 0})));
  facts.budget = right.size() - 4;
  EXPECT_FALSE(judge(right));

  facts.offset = 6;
  std::string read = Words({0, 1, 4}) + "abcd";
  const iovec fragment = FragmentOf(read);
  EXPECT_TRUE(nfsxdr_judge_read(&fragment, 1, &facts, nullptr));
  read.back() = 'x';
  EXPECT_FALSE(nfsxdr_judge_read(&fragment, 1, &facts, nullptr));
}

TEST(CApi, HoldsForArbitraryInput) {
  for (uint64_t seed = 0; seed < 500; ++seed) {
    Entropy entropy(seed);
    ASSERT_EQ(ExerciseServer(entropy), "") << seed;
    ASSERT_EQ(ExerciseRead(entropy), "") << seed;
    ASSERT_EQ(ExerciseLanding(entropy), "") << seed;
  }
}

}  // namespace
}  // namespace nfsxdr::testing
