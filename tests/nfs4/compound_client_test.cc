#include <array>
#include <memory>
#include <string>

#include "gtest/gtest.h"
#include "nfsxdr/nfsxdr.h"
#include "tests/nfs4/memory_source.h"
#include "tests/support/allocations.h"
#include "tests/support/wire.h"

namespace nfsxdr::testing {
namespace {

constexpr OpHandle<Putfh4Args> kPutfh{0};
constexpr OpHandle<Read4Args> kRead{1};
constexpr OpHandle<Getfh4Args> kGetfh{2};

std::string Told(const OpStatus& op) {
  if (!op.error().ok()) return ToString(op.error());
  return std::string(Name(op.status())) + (op.executed() ? "" : ", not executed");
}

// Also checks that Enter(), and any split, tell the same.
template <class Args>
std::string Outcome(const std::string& bytes, OpHandle<Args> handle) {
  Decoder decoder(bytes);
  const std::string told = Told(CompoundReply(decoder).Get(handle));
  const Pieces pieces(bytes, 3, 5);
  Decoder split(pieces.bytes());
  EXPECT_EQ(Told(CompoundReply(split).Get(handle)), told);
  if (decoder.ok()) {
    Decoder again(bytes);
    EXPECT_EQ(Told(CompoundReply(again).Enter(handle)), told);
  }
  return told;
}

TEST(CompoundClient, EncodesAndCountsOperations) {
  for (const size_t scratch : {0U, 8U, 20U, 256U}) {
    DirtyMessage message({.scratch = scratch});
    CompoundClient client(message.encoder, {.minor_version = 1, .tag = "t"});
    EXPECT_EQ(client.Add(Putfh4Args{"fh"}).index, 0U);
    EXPECT_EQ(client.Add(Getfh4Args{}).index, 1U);
    EXPECT_EQ(client.Begin<Access4Args>().index, 2U);
    message.encoder.Put(uint32_t{63});
    EXPECT_EQ(message.Finish(), Words({1, 0x74000000, 1, 3, 22, 2, 0x66680000, 10, 3, 63}));
  }
}

TEST(CompoundClient, NamesTheOperationThatDoesNotEncode) {
  const std::string too_long = Pattern(129);
  DirtyMessage message;
  CompoundClient client(message.encoder);
  client.Add(Getfh4Args{});
  client.Add(Putfh4Args{too_long});
  client.Add(Getfh4Args{});
  EXPECT_EQ(message.Finish(), "offset 20, argarray[1].object: length 129 exceeds its bound");
}

TEST(CompoundClient, TruncationTakesOperationsOutOfTheCount) {
  DirtyMessage message;
  const Mark empty = message.encoder.mark();
  CompoundClient client(message.encoder);
  client.Add(Getfh4Args{});
  const Mark after_one = message.encoder.mark();
  client.Add(Putfh4Args{"fh"});
  message.encoder.Truncate(after_one);
  EXPECT_EQ(message.Finish(), Words({0, 2, 1, 10}));
  EXPECT_EQ(client.Add(NfsArgop4::Access({63})).index, 1U);
  EXPECT_EQ(message.Finish(), Words({0, 2, 2, 10, 3, 63}));
  message.encoder.Truncate(empty);
  client.Add(Getfh4Args{});
  EXPECT_EQ(message.encoder.error().code(), ErrorCode::kMisuse);
}

TEST(CompoundClient, TriesAnOperationThatMayNotFit) {
  const std::string too_long = Pattern(129);
  DirtyMessage message;
  message.encoder.SetLimit(24);
  CompoundClient client(message.encoder);
  EXPECT_TRUE(client.TryAdd(Getfh4Args{}));
  EXPECT_FALSE(client.TryAdd(Putfh4Args{"fh"}));
  EXPECT_EQ(client.TryAdd(Access4Args{63}).value_or(OpHandle<Access4Args>()).index, 1U);
  EXPECT_EQ(message.Finish(), Words({0, 2, 2, 10, 3, 63}));
  message.encoder.SetLimit(1000);
  EXPECT_FALSE(client.TryAdd(Putfh4Args{too_long}));
  EXPECT_EQ(message.encoder.error().code(), ErrorCode::kTooLong);
}

TEST(CompoundReply, GivesTypedResultsAndPassesOverTheRest) {
  const std::string bytes = Words({0, 0, 3, 22, 0, 25, 0, 1, 4, 0x61626364, 10, 0, 2, 0x66680000});
  Decoder decoder(bytes);
  CompoundReply reply(decoder);
  const Result<Read4Res> read = reply.Get(kRead);
  ASSERT_TRUE(read.ok());
  EXPECT_TRUE(read->eof);
  EXPECT_EQ(read->data, "abcd");
  EXPECT_EQ(reply.Get(kGetfh)->object, NfsFh4("fh"));
  EXPECT_TRUE(decoder.Finish());
  EXPECT_EQ(reply.Get(kPutfh).error().code(), ErrorCode::kMisuse);
}

TEST(CompoundReply, TellsAFailureFromWhatNeverRan) {
  const std::string bytes = Words({5, 0, 2, 22, 0, 25, 5});
  EXPECT_EQ(Outcome(bytes, kPutfh), "NFS4_OK");
  EXPECT_EQ(Outcome(bytes, kRead), "NFS4ERR_IO");
  EXPECT_EQ(Outcome(bytes, kGetfh), "NFS4ERR_IO, not executed");
  EXPECT_EQ(Outcome(Words({10021, 0, 0}), kRead), "NFS4ERR_MINOR_VERS_MISMATCH, not executed");
  EXPECT_EQ(Outcome(Words({10044, 0, 2, 22, 0, 10044, 10044}), kRead),
            "NFS4ERR_OP_ILLEGAL, not executed");
  EXPECT_EQ(Outcome(Words({10036, 0, 1, 22, 10036}), kPutfh), "NFS4ERR_BADXDR");
}

TEST(CompoundReply, TrustsNoResultAfterAFailure) {
  EXPECT_EQ(Outcome(Words({0, 0, 2, 22, 70, 25, 0, 1, 0}), kRead), "NFS4ERR_STALE, not executed");
}

TEST(CompoundReply, GivesTheBodyOfAnError) {
  const std::string bytes = Words({10005, 0, 1, 47, 10005, 512});
  Decoder decoder(bytes);
  const auto result = CompoundReply(decoder).Get(OpHandle<Getdeviceinfo4Args>{0});
  ASSERT_EQ(result.status(), Nfsstat4::kToosmall);
  EXPECT_EQ(*result.response().if_mincount(), 512U);
}

TEST(CompoundReply, KeepsAnEnumValueOfALaterVersion) {
  const std::string bytes = Words({0, 0, 1, 38, 0, 4, 9, 0, 0});
  Decoder decoder(bytes);
  EXPECT_EQ(CompoundReply(decoder).Get(OpHandle<Write4Args>{0})->committed,
            static_cast<StableHow4>(9));
}

TEST(CompoundReply, RejectsAReplyThatDoesNotAnswerTheRequest) {
  EXPECT_EQ(Outcome(Words({0, 0, 2, 22, 0, 68, 0, 1, 0}), kRead),
            "offset 20, resarray[1]: operation 68 is not the one that was sent");
  EXPECT_EQ(Outcome(Words({0, 0, 1, 22, 0}), kRead),
            "offset 20, resarray[1]: a successful reply ends after only 1 results");
  EXPECT_EQ(Outcome(Words({0, 8}), kRead), "offset 4, tag: input ends 8 or more bytes too early");
  EXPECT_EQ(Outcome(Words({0, 0, 2, 999, 0}), kRead),
            "offset 12, resarray[0].resop: the union has no arm for 999");
  EXPECT_EQ(
      Outcome(Words({0, 0, 1, 68, 0, 0, 2, 1, 0, 0, 0, 4, 0, 0, 4, 9}), OpHandle<ReadPlus4Args>{0}),
      "offset 60, resarray[0].rpr_contents[1].d_data: input ends 12 or more bytes too early");
}

TEST(RoundTrip, AllocatesNothing) {
  MemorySource source(Blocks("d00d"));
  std::string landed(source.contents.size(), '.');
  const iovec destination = {landed.data(), landed.size()};
  DirtyMessage call;
  DirtyMessage reply;
  ReadOutcome outcome;
  std::unique_ptr<int> kept;
  ASSERT_EQ(CountAllocations([&] { kept = std::make_unique<int>(); }), 1U);

  const size_t allocations = CountAllocations([&] {
    call.encoder.Put(CallHeader{.xid = 1});
    CompoundClient client(call.encoder);
    client.Add(Sequence4Args{});
    const auto read = client.Add(ReadPlus4Args{.count = 16384});
    client.Add(Lookup4Args{"name"});
    ASSERT_TRUE(call.encoder.Finish());

    Decoder request(call.buf.bytes());
    CallHeader header;
    ASSERT_TRUE(request.Get(header));
    CompoundServer server(request, reply.encoder);
    while (const NfsArgop4* op = server.Next()) {
      if (op->if_sequence() != nullptr) {
        server.Reply(Sequence4Res::Ok({}));
      } else if (const auto* args = op->if_read_plus()) {
        server.EndResult(EncodeReadPlus(server.BeginResult(), *args, source));
      } else {
        server.Fail(Nfsstat4::kNoent);
      }
    }
    ASSERT_TRUE(server.Finish() && reply.encoder.Finish());

    Decoder response(reply.buf.bytes());
    const auto result = CompoundReply(response).Get(read);
    ASSERT_TRUE(result.ok());
    outcome = LandReadPlus(*result, {0, landed.size()}, {&destination, 1});

    Decoder damaged(reply.buf.bytes().Slice(0, 100));
    EXPECT_FALSE(CompoundReply(damaged).Get(read).error().ok());
  });
  EXPECT_EQ(allocations, 0U);
  EXPECT_TRUE(outcome.eof);
  EXPECT_EQ(landed, source.contents);
}

}  // namespace
}  // namespace nfsxdr::testing
