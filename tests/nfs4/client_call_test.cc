#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "nfsxdr/nfsxdr.h"
#include "tests/support/wire.h"

namespace nfsxdr::testing {
namespace {

constexpr uint32_t kXid = 9;

std::string Marked(const std::string& message) {
  return Words({0x80000000 | static_cast<uint32_t>(message.size())}) + message;
}

std::string CallWith(const std::vector<NfsArgop4>& operations, const OpaqueAuth& cred = {}) {
  return Encoded(CallHeader{.xid = kXid, .prog = kNfs4Program, .vers = 4, .proc = 1, .cred = cred},
                 Compound4Args{.minorversion = 2, .argarray = operations});
}

// SEQUENCE and PUTFH succeed, and `rest` follows.
std::string ReplyWith(std::vector<NfsResop4> rest, Nfsstat4 status = Nfsstat4::kOk) {
  rest.insert(rest.begin(),
              {NfsResop4::Sequence(Sequence4Res::Ok({.slotid = 3})), NfsResop4::Putfh({})});
  return Encoded(ReplyHeader{.xid = kXid}, Compound4Res{.status = status, .resarray = rest});
}

std::string ReadPlusReply(bool eof, const std::vector<ReadPlusContent>& segments) {
  return ReplyWith({NfsResop4::ReadPlus(ReadPlus4Res::Ok({eof, segments}))});
}

std::string Said(const ReplyOutcome& outcome) {
  if (!outcome.error().ok()) return ToString(outcome.error());
  return std::string(Name(outcome.status())) + " after " + std::to_string(outcome.successes());
}

// What landing `range` of a file leaves in memory that held '?', wherever the reply is split.
std::string Landed(const std::string& reply, FileRange range, uint64_t file_size) {
  std::string first;
  for (size_t split = reply.size(); split != 0; --split) {
    const Pieces pieces(reply, split);
    std::string memory(range.length, '?');
    ReadPlusLanding read(range, file_size, std::as_writable_bytes(std::span(memory)));
    const ReplyOutcome outcome =
        DecodeReply(pieces.bytes(), kXid, Sequence4Res(), Putfh4Res(), read);
    const std::string told =
        outcome.ok() ? memory + " " + std::to_string(read.bytes()) + (read.eof() ? " eof" : " more")
                     : Said(outcome) + (read.use_read() ? ", use READ" : "");
    if (first.empty()) first = told;
    EXPECT_EQ(told, first) << split;
  }
  return first;
}

TEST(EncodeCall, GivesTheSameRecordInAnyMemoryThatHoldsIt) {
  const std::string data = Pattern(101);
  const std::string user = Encoded(AuthsysParms{.machinename = "host", .uid = 7});
  const OpaqueAuth cred = {AuthFlavor::kSys, user};
  const Write4Args write = {.offset = 5, .data = data};
  const std::string expected =
      Marked(CallWith({NfsArgop4::Putfh({"fh"}), NfsArgop4::Write(write), NfsArgop4::Write(write),
                       NfsArgop4(NfsOpnum4::kGetfh)},
                      cred));
  const std::string one_write = Marked(CallWith({NfsArgop4::Write(write)}, cred));
  for (size_t scratch = 0; scratch < 400; ++scratch) {
    DirtyMessage message({.scratch = scratch, .pages = 1, .fragments = 6 + scratch % 4});
    const CallOptions options = {.xid = kXid, .cred = cred};
    ASSERT_TRUE(EncodeCall(message.buf, options, write).ok()) << scratch;
    ASSERT_EQ(ToString(message.buf.bytes()), one_write) << scratch;
    ASSERT_TRUE(
        EncodeCall(message.buf, options, Putfh4Args{"fh"}, write, write, Getfh4Args{}).ok());
    ASSERT_EQ(ToString(message.buf.bytes()), expected) << scratch;
  }
}

TEST(EncodeCall, KeepsToTheLimitAndLeavesNothingAfterAnError) {
  const std::string data = Pattern(1000);
  const auto size = static_cast<size_t>(CallWith({NfsArgop4::Write({.data = data})}).size());
  DirtyMessage message;
  EXPECT_TRUE(EncodeCall(message.buf, {.max_size = size}, Write4Args{.data = data}).ok());
  EXPECT_EQ(message.buf.size(), kRecordMarkSize + size);
  EXPECT_EQ(EncodeCall(message.buf, {.max_size = size - 1}, Write4Args{.data = data}).code(),
            ErrorCode::kOverLimit);
  EXPECT_EQ(message.buf.size(), 0U);
  EXPECT_EQ(ToString(EncodeCall(message.buf, {}, Getfh4Args{}, Putfh4Args{data})),
            "offset 60, argarray[1].object: length 1000 exceeds its bound");
}

TEST(DecodeReply, FillsResultsAndNamesTheFirstFailure) {
  Sequence4Res sequence;
  Lockt4Res lock;
  const std::string denied = ReplyWith(
      {NfsResop4::Lockt(Lockt4Res::Denied({.offset = 8, .locktype = NfsLockType4::kRead}))},
      Nfsstat4::kDenied);
  EXPECT_EQ(Said(DecodeReply(denied, kXid, sequence, Putfh4Res())), "NFS4_OK after 2");
  EXPECT_EQ(sequence.if_resok4()->slotid, 3U);
  EXPECT_EQ(Said(DecodeReply(denied, kXid, sequence, Putfh4Res(), lock, Getfh4Res())),
            "NFS4ERR_DENIED after 2");
  EXPECT_EQ(lock.if_denied()->offset, 8U);
}

TEST(DecodeReply, RefusesAReplyToAnotherCall) {
  const std::string reply = ReplyWith({});
  EXPECT_EQ(DecodeReply(reply, kXid + 1, Sequence4Res()).error().code(), ErrorCode::kBadValue);
  EXPECT_EQ(DecodeReply(reply, kXid, Sequence4Res(), Savefh4Res()).error().code(),
            ErrorCode::kWrongOperation);
  EXPECT_EQ(DecodeReply(reply, kXid, Sequence4Res(), Putfh4Res(), Getfh4Res()).error().code(),
            ErrorCode::kMissingResult);
  const std::string refused = Encoded(ReplyHeader::AuthError(kXid, AuthStat::kTooweak));
  const ReplyOutcome outcome = DecodeReply(refused, kXid, Sequence4Res());
  EXPECT_FALSE(outcome.ok());
  EXPECT_EQ(outcome.refusal().value_or(ReplyHeader()).auth_stat, AuthStat::kTooweak);
}

TEST(ReadPlusLanding, CopiesDataAndFillsHoles) {
  using std::string_literals::operator""s;
  EXPECT_EQ(Landed(ReadPlusReply(true, {ReadPlusContent::Data({2, "abcde"})}), {2, 8}, 7),
            "abcde??? 5 eof");
  EXPECT_EQ(Landed(ReadPlusReply(false, {ReadPlusContent::Hole({2, 3})}), {2, 4}, 99),
            "\0\0\0? 3 more"s);
  EXPECT_EQ(Landed(ReadPlusReply(
                       false, {ReadPlusContent::Data({2, "ab"}), ReadPlusContent::Hole({4, 90})}),
                   {2, 4}, 99),
            "ab\0\0 4 more"s);
  EXPECT_EQ(Landed(ReadPlusReply(false, {ReadPlusContent::Data({3, "ab"})}), {2, 4}, 99),
            "offset 104, resarray[2].rpr_contents[0]: a gap precedes the segment at file offset 3");
}

TEST(ReadPlusLanding, RefusesMemoryThatIsTooShort) {
  std::byte memory[3] = {};
  ReadPlusLanding read({0, 4}, 4, memory);
  const std::string reply = ReadPlusReply(true, {ReadPlusContent::Data({0, "abcd"})});
  EXPECT_EQ(DecodeReply(reply, kXid, Sequence4Res(), Putfh4Res(), read).error().code(),
            ErrorCode::kNoMemory);
}

// NFS-Ganesha 4.3 sends one empty segment, with eof for a small file and without for a large one.
TEST(ReadPlusLanding, AnEmptyReplyForAFileThatHasBytesMeansUseRead) {
  const std::vector<ReadPlusContent> empty = {ReadPlusContent::Data({})};
  EXPECT_EQ(Landed(ReadPlusReply(true, empty), {0, 8}, 6), "NFS4ERR_NOTSUPP after 2, use READ");
  EXPECT_EQ(Landed(ReadPlusReply(false, empty), {0, 8}, 1 << 30),
            "NFS4ERR_NOTSUPP after 2, use READ");
  EXPECT_EQ(Landed(ReadPlusReply(true, empty), {6, 2}, 6), "?? 0 eof");
  EXPECT_EQ(Landed(ReadPlusReply(true, {}), {0, 2}, 0), "?? 0 eof");
}

TEST(ReadPlusLanding, AServerWithoutReadPlusMeansUseRead) {
  const auto failed = [](Nfsstat4 status) {
    return ReplyWith({NfsResop4::ReadPlus(ReadPlus4Res(status))}, status);
  };
  EXPECT_EQ(Landed(failed(Nfsstat4::kNotsupp), {0, 8}, 6), "NFS4ERR_NOTSUPP after 2, use READ");
  EXPECT_EQ(Landed(ReplyWith({NfsResop4::Illegal({Nfsstat4::kOpIllegal})}, Nfsstat4::kOpIllegal),
                   {0, 8}, 6),
            "NFS4ERR_OP_ILLEGAL after 2, use READ");
  EXPECT_EQ(Landed(failed(Nfsstat4::kIo), {0, 8}, 6), "NFS4ERR_IO after 2");
}

TEST(ReadPlusWalk, VisitsOnceEvenIfALaterResultFails) {
  const ReadPlusContent segments[] = {ReadPlusContent::Data({0, "abcd"})};
  const std::string reply = ReplyWith({NfsResop4::ReadPlus(ReadPlus4Res::Ok({true, segments})),
                                       NfsResop4::Getattr(Getattr4Res(Nfsstat4::kIo))},
                                      Nfsstat4::kIo);
  std::string seen;
  ReadPlusWalk read({0, 4}, 4, [&](const Segment& segment) { seen += ToString(segment.data); });
  EXPECT_EQ(Said(DecodeReply(reply, kXid, Sequence4Res(), Putfh4Res(), read, Getattr4Res())),
            "NFS4ERR_IO after 3");
  EXPECT_EQ(seen, "abcd");
}

std::string Listed(const std::vector<Entry4>& entries) {
  const std::string reply =
      ReplyWith({NfsResop4::Readdir(Readdir4Res::Ok({.reply = {entries, true}}))}) +
      std::string(400, 0);
  std::string first;
  for (size_t split = reply.size(); split != 0; --split) {
    const Pieces pieces(reply, split);
    std::string told;
    ReaddirWalk walk([&](const Entry4& entry, const Attributes& attributes) {
      told += ToString(entry.name) + "=" + std::to_string(*attributes.if_size()) + " ";
    });
    told += Said(DecodeReply(pieces.bytes(), kXid, Sequence4Res(), Putfh4Res(), walk));
    told += walk.eof() ? ", eof" : "";
    if (first.empty()) first = told;
    EXPECT_EQ(told, first) << split;
  }
  return first;
}

TEST(ReaddirWalk, DecodesEachEntrysAttributes) {
  const std::string plain = Words({0, 5});
  const std::string rare = Words({0, 6, 1});
  const std::string cut = Words({0});
  const Entry4 first = {3, "a", {{Attr::kSize}, plain}};
  EXPECT_EQ(Listed({}), "NFS4_OK after 3, eof");
  EXPECT_EQ(Listed({first, {4, "b", {{Attr::kSize, Attr::kHidden}, rare}}, first}),
            "a=5 b=6 a=5 NFS4_OK after 3, eof");
  EXPECT_EQ(
      Listed({first, {4, "b", {{Attr::kSize}, cut}}, first}),
      "a=5 offset 176, resarray[2].entries[1].attrs.size: input ends 4 or more bytes too early");
}

TEST(Relay, PassesACallOnWithItsEdits) {
  const std::string data = Pattern(200);
  const auto call = [&](const char* handle) {
    return CallWith({NfsArgop4::Putfh({handle}), NfsArgop4::Write({.data = data})});
  };
  const auto edit = [](NfsArgop4& operation) {
    if (Putfh4Args* putfh = operation.if_putfh()) putfh->object = "upstream";
  };
  const std::string given = call("mine");
  DirtyMessage out;
  for (size_t split = 0; split <= given.size(); ++split) {
    const Pieces pieces(given, split);
    ASSERT_TRUE(RelayCall(pieces.bytes(), out.buf, edit).ok()) << split;
    ASSERT_EQ(ToString(out.buf.bytes()), Marked(call("upstream"))) << split;
  }
  EXPECT_EQ(ToString(RelayCall(Bytes(given).Slice(0, 60), out.buf, edit)),
            "offset 56, argarray[0].object: input ends 4 or more bytes too early");
  EXPECT_EQ(out.buf.size(), 0U);
}

TEST(Relay, PassesEveryKindOfReply) {
  const auto renumber = []<class Part>(Part& part) {
    if constexpr (std::is_same_v<Part, ReplyHeader>) part.xid = 1;
  };
  DirtyMessage out;
  for (const std::string& reply :
       {ReadPlusReply(true, {ReadPlusContent::Data({0, "abc"}), ReadPlusContent::Hole({3, 9})}),
        Encoded(ReplyHeader{.xid = kXid}), Encoded(ReplyHeader::RpcMismatch(kXid))}) {
    ASSERT_TRUE(RelayReply(reply, out.buf, renumber).ok());
    EXPECT_EQ(ToString(out.buf.bytes()), Marked(Words({1}) + reply.substr(4)));
  }
}

TEST(Relay, AServerAnswersWithTheResultsOfAnother) {
  const std::string upstream = ReplyWith({NfsResop4::Getfh(Getfh4Res::Ok({"fh"}))}).substr(24);
  const std::string call =
      CallWith({NfsArgop4::Sequence({}), NfsArgop4::Putfh({}), NfsArgop4(NfsOpnum4::kGetfh)})
          .substr(40);
  Decoder request(call);
  Decoder response(upstream);
  DirtyMessage out;
  CompoundServer server(request, out.encoder);
  CompoundReply results(response);
  for (NfsResop4 result; server.Next() != nullptr && results.Next(result);) server.Reply(result);
  ASSERT_TRUE(server.Finish());
  EXPECT_EQ(out.Finish(), upstream);
}

TEST(LateWrite, IsRefusedUnlessItIsAllowed) {
  // The headers take 52 bytes, LOOKUP 8 and its name, and WRITE 36 before its data.
  const std::string longest(4096 - 52 - 8 - 36, 'n');
  const std::string longer = longest + "n";
  const Write4Args write = {.data = "data"};
  InlineXdrBuf<8192> buf;
  EXPECT_TRUE(EncodeCall(buf, {}, Lookup4Args{longest}, write).ok());
  const Error late = EncodeCall(buf, {}, Lookup4Args{longer}, write);
  EXPECT_EQ(late.code(), ErrorCode::kLateWrite);
  EXPECT_EQ(late.value(), 4100U);
  const std::string page(4096, 'd');
  EXPECT_EQ(EncodeCall(buf, {}, Write4Args{.data = page}, write).code(), ErrorCode::kLateWrite);

  Encoder encoder(buf);
  CompoundClient client(encoder);
  client.Add(Write4Args{.data = page});
  EXPECT_FALSE(client.TryAdd(write).has_value());
  const Mark before = encoder.mark();
  client.Begin<Write4Args>();
  EXPECT_EQ(encoder.error().code(), ErrorCode::kLateWrite);
  encoder.Truncate(before);
  client.AllowLateWrites();
  client.Add(write);
  EXPECT_TRUE(encoder.Finish());
}

}  // namespace
}  // namespace nfsxdr::testing
