#include "nfsxdr/nfs4/payload_locator.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <string>
#include <vector>

#include "nfsxdr/rpc/rpc.h"
#include "tests/support/subprocess.h"
#include "tests/support/wire.h"

namespace nfsxdr::testing {
namespace {

using Positions = std::vector<PayloadPosition>;

constexpr CallHeader kCompound = {.xid = 1, .prog = 100003, .vers = 4, .proc = 1};

std::string Call(const std::vector<NfsArgop4>& ops, const CallHeader& header = kCompound) {
  return Encoded(header, Compound4Args{"tag", 2, ops});
}

std::string Reply(const std::vector<NfsResop4>& results) {
  return Encoded(ReplyHeader{.xid = 1}, Compound4Res{Nfsstat4::kOk, "tag", results});
}

NfsArgop4 Write(const Bytes& data) { return NfsArgop4::Write({.data = data}); }
NfsResop4 Read(const Bytes& data) {
  return NfsResop4::Read(Read4Res::Ok({.eof = true, .data = data}));
}

// Where `text` is, found without the codec.
PayloadPosition At(NfsOpnum4 op, uint32_t index, const std::string& wire, const std::string& text) {
  return {op, index, wire.find(text), static_cast<uint32_t>(text.size())};
}

Positions Locate(const Bytes& message, const std::string& error = "no error") {
  PayloadLocator locator(message);
  Positions found;
  while (const auto payload = locator.Next()) found.push_back(*payload);
  EXPECT_FALSE(locator.Next().has_value());
  EXPECT_EQ(ToString(locator.error()), error);
  return found;
}

void ExpectPositions(const std::string& wire, const Positions& expected) {
  for (size_t at = 0; at <= wire.size(); ++at) {
    ASSERT_EQ(Locate(Pieces(wire, at).bytes()), expected) << at;
  }
}

// Every prefix gives the answer, or asks for bytes that exist and precede the payload.
void ExpectFromPrefixes(const std::string& wire, const std::optional<PayloadPosition>& expected) {
  const size_t enough = expected ? expected->offset : wire.size();
  for (size_t size = 0; size <= wire.size(); ++size) {
    SCOPED_TRACE(size);
    const std::vector<char> prefix(wire.data(), wire.data() + size);
    const PrefixSearch search = FindPayloadInPrefix(prefix);
    ASSERT_EQ(search.payload, size >= enough ? expected : std::nullopt);
    ASSERT_EQ(search.bytes_needed == 0, size >= enough);
    ASSERT_LE(size + search.bytes_needed, std::max(size, enough));
  }
}

TEST(PayloadLocator, ACallHasWriteDataAndLinkText) {
  const std::string wire = Call({
      NfsArgop4::Sequence({}),
      NfsArgop4::Putfh({"handle"}),
      NfsArgop4::Create({.objtype = Createtype4::Lnk("../target"), .objname = "link"}),
      NfsArgop4::Create({.objtype = Createtype4(NfsFtype4::kDir), .objname = "dir"}),
      Write("first"),
      NfsArgop4::Read({}),
      Write("second!"),
  });
  const PayloadPosition first = At(NfsOpnum4::kWrite, 4, wire, "first");
  ExpectPositions(wire, {At(NfsOpnum4::kCreate, 2, wire, "../target"), first,
                         At(NfsOpnum4::kWrite, 6, wire, "second!")});
  ExpectFromPrefixes(wire, first);
}

TEST(PayloadLocator, AReplyHasReadDataAndLinkTextButNotReadPlusData) {
  const ReadPlusContent segments[] = {ReadPlusContent::Data({.offset = 0, .data = "segment"})};
  const std::string wire = Reply({
      NfsResop4::ReadPlus(ReadPlus4Res::Ok({.eof = true, .contents = segments})),
      NfsResop4::Readlink(Readlink4Res::Ok({"../target"})),
      Read("first"),
      NfsResop4::Write(Write4Res::Ok({})),
      NfsResop4::Read(Read4Res(Nfsstat4::kIo)),
  });
  const PayloadPosition first = At(NfsOpnum4::kRead, 2, wire, "first");
  ExpectPositions(wire, {At(NfsOpnum4::kReadlink, 1, wire, "../target"),
                         first,
                         {.op = NfsOpnum4::kRead, .op_index = 4, .offset = wire.size()}});
  ExpectFromPrefixes(wire, first);
}

TEST(PayloadLocator, MessagesWithoutOne) {
  for (const std::string& wire : {
           Call({}),
           Call({NfsArgop4::Sequence({}), NfsArgop4::Read({})}),
           Encoded(CallHeader{.prog = 100003, .vers = 4, .proc = 0}),
           Encoded(ReplyHeader::AuthError(1, AuthStat::kBadcred)),
           Encoded(ReplyHeader{.accept_stat = AcceptStat::kGarbageArgs}),
       }) {
    ExpectPositions(wire, {});
    ExpectFromPrefixes(wire, std::nullopt);
  }
  ExpectPositions(Call({Write("data")}, {.prog = 0x40000000, .vers = 4, .proc = 1}), {});
  ExpectPositions(Call({Write("data")}, {.prog = 100003, .vers = 3, .proc = 1}), {});
}

TEST(PayloadLocator, AProtectedBodyIsLeftAlone) {
  for (const auto service :
       {RpcGssServiceT::kNone, RpcGssServiceT::kIntegrity, RpcGssServiceT::kPrivacy}) {
    CredentialStorage storage;
    CallHeader header = kCompound;
    ASSERT_TRUE(MakeCredential(RpcGssCredVers1T{.service = service}, storage, header.cred).ok());
    const std::string wire = Call({Write("data")}, header);
    EXPECT_EQ(Locate(wire).size(), service == RpcGssServiceT::kNone ? 1U : 0U);
  }
}

TEST(PayloadLocator, NamesAFault) {
  const std::string unknown = Encoded(kCompound) + Words({0, 2, 0xffffffff, 24, 9999});
  EXPECT_EQ(Locate(unknown, "offset 56, argarray[1].argop: the union has no arm for 9999"),
            Positions());
  EXPECT_EQ(FindPayloadInPrefix(unknown).bytes_needed, 0U);

  const std::string wire = Reply({Read("12345678")});
  EXPECT_EQ(Locate(Bytes(wire.data(), wire.size() - 8),
                   "offset 52, resarray[0].data: input ends 8 or more bytes too early"),
            Positions{At(NfsOpnum4::kRead, 0, wire, "12345678")});
}

TEST(FindPayloadInPrefix, LooksNoFurtherThanItsLimit) {
  const auto with_payload_at = [](size_t offset) {
    const std::string name(offset - 100, 'n');
    return Call({NfsArgop4::Lookup({name}), Write("data")});
  };
  const std::string at_limit = with_payload_at(kMaxPayloadPrefix);
  EXPECT_EQ(FindPayloadInPrefix(at_limit).payload.value().offset, kMaxPayloadPrefix);

  const std::string beyond = with_payload_at(kMaxPayloadPrefix + 4);
  EXPECT_EQ(Locate(beyond).size(), 1U);
  EXPECT_FALSE(FindPayloadInPrefix(beyond).payload.has_value());
  EXPECT_EQ(FindPayloadInPrefix(beyond).bytes_needed, 0U);

  const std::string huge_tag = Encoded(kCompound) + Words({0xffffffff});
  EXPECT_EQ(FindPayloadInPrefix(huge_tag).bytes_needed, 0U);
}

// The data of each WRITE in a call, by decoding all of it.
std::vector<Bytes> DecodedWrites(const Bytes& message) {
  Decoder decoder(message);
  CallHeader header;
  Compound4Args args;
  std::vector<Bytes> writes;
  EXPECT_TRUE(decoder.Get(header) && (header.proc == 0 || decoder.Get(args)) && decoder.Finish());
  for (const NfsArgop4& op : args.argarray) {
    if (const Write4Args* write = op.if_write()) writes.push_back(write->data);
  }
  return writes;
}

TEST(PayloadLocator, FindsTheWritesOfALinuxClient) {
  const auto stream = ReadWholeFile("tests/captures/v4.2.calls");
  ASSERT_TRUE(stream);

  RecordStream records(*stream, {});
  size_t total = 0;
  while (const auto message = records.Next()) {
    if (PeekMessage(*message).value().type != MsgType::kCall) continue;
    std::vector<Bytes> located;
    for (const PayloadPosition& at : Locate(*message)) {
      if (at.op == NfsOpnum4::kWrite) located.push_back(message->Slice(at.offset, at.length));
    }
    EXPECT_TRUE(located == DecodedWrites(*message));
    EXPECT_EQ(FindPayloadInPrefix(message->Slice(0, 512)).payload.has_value(), !located.empty());
    total += located.size();
  }
  EXPECT_TRUE(records.ok()) << ToString(records.error());
  EXPECT_GT(total, 0U);
}

}  // namespace
}  // namespace nfsxdr::testing
