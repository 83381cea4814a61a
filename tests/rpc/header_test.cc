// Headers, screening, credentials and GSS framing. libtirpc is the peer.
#include <gtest/gtest.h>
#include <rpc/rpc.h>

#include <string>
#include <utility>
#include <vector>

#include "nfsxdr/nfs4/serving/compound_server.h"
#include "nfsxdr/rpc/rpc.h"
#include "nfsxdr/rpc/universal_address.h"
#include "tests/support/wire.h"

namespace nfsxdr::testing {
namespace {

constexpr RpcService kService = {.program = 100003, .versions = {3, 4}, .last_procedure = 1};

template <class Value>
std::string TirpcEncoded(bool_t (*codec)(XDR*, Value*), Value value) {
  alignas(4) char memory[1024];
  XDR xdr;
  xdrmem_create(&xdr, memory, sizeof memory, XDR_ENCODE);
  EXPECT_TRUE(codec(&xdr, &value));
  return {memory, xdr_getpos(&xdr)};
}

bool_t NoResults(XDR*, ...) { return TRUE; }

opaque_auth TirpcAuth(int flavor, std::string& body) {
  return {flavor, body.data(), static_cast<u_int>(body.size())};
}

template <class Header>
std::string DecodeError(const std::string& wire, DecodeOptions options = {}) {
  Decoder decoder(wire, options);
  Header header;
  EXPECT_FALSE(decoder.Get(header));
  return ToString(decoder.error());
}

// Checks both tiers, in both directions, at every edge.
template <class Header>
void ExpectWireForm(const Header& header, const std::string& wire) {
  EXPECT_GE(wire.size(), kMinEncodedSize<Header>);
  EXPECT_LE(wire.size(), kMaxEncodedSize<Header>);
  for (size_t at = 0; at <= wire.size(); ++at) {
    SCOPED_TRACE(at);
    const Pieces split(wire, at);
    Decoder decoder(split.bytes());
    Header decoded;
    ASSERT_TRUE(decoder.Get(decoded) && decoder.Finish()) << ToString(decoder.error());
    ASSERT_EQ(Encoded(decoded), wire);

    const std::vector<char> start(wire.data(), wire.data() + at);
    Decoder cut(start);
    if (at < wire.size()) {
      ASSERT_FALSE(cut.Get(decoded));
      ASSERT_EQ(cut.error().code(), ErrorCode::kTruncated);
      ASSERT_LE(at + cut.error().value(), wire.size());
    }

    std::vector<std::byte> scratch(at);
    std::byte page[1024];
    const iovec pages[] = {{page, sizeof page}};
    iovec fragments[4];
    XdrBuf buf({.scratch = scratch, .fragments = fragments, .pages = pages});
    Encoder encoder(buf);
    ASSERT_TRUE(encoder.Put(header) && encoder.Finish());
    ASSERT_EQ(ToString(buf.bytes()), wire);
  }
}

TEST(CallHeader, AgreesWithLibtirpcForEveryKindOfCredential) {
  for (const int flavor : {0, 1, 6, 390003}) {
    for (const size_t size : {0, 1, 18, 400}) {
      std::string cred(size, 'c');
      std::string verf(size / 2, 'v');
      rpc_msg message{};
      message.rm_xid = 0xfedcba98;
      message.rm_direction = CALL;
      message.rm_call = {2, 100003, 4, 1, TirpcAuth(flavor, cred), TirpcAuth(flavor, verf)};
      const auto ours = static_cast<AuthFlavor>(flavor);
      const CallHeader call = {0xfedcba98, 100003, 4, 1, {ours, cred}, {ours, verf}};
      // libtirpc leaves the padding of a call's auth bodies unwritten.
      std::string wire = TirpcEncoded(xdr_callmsg, message);
      wire.replace(32 + size, -size & 3, -size & 3, '\0');
      const size_t verf_padding = -verf.size() & 3;
      wire.replace(wire.size() - verf_padding, verf_padding, verf_padding, '\0');
      ExpectWireForm(call, wire);
    }
  }
}

TEST(CallHeader, NamesWhatIsWrong) {
  EXPECT_EQ(DecodeError<CallHeader>(Words({7, 1, 0, 0, 0, 0, 0, 0, 0, 0})),
            "offset 4, mtype: the value 1 is not allowed here");
  EXPECT_EQ(DecodeError<CallHeader>(Words({7, 0, 3, 0, 0, 0, 0, 0, 0, 0})),
            "offset 8, rpcvers: the value 3 is not allowed here");
  EXPECT_EQ(DecodeError<CallHeader>(Words({7, 0, 2, 0, 0, 0, 1, 401}) + std::string(500, '\0')),
            "offset 28, cred.body: length 401 exceeds its bound");
  const std::string too_long(401, 'x');
  EXPECT_EQ(Encoded(CallHeader{.verf = {.body = too_long}}),
            "offset 36, verf.body: length 401 exceeds its bound");
}

TEST(ReplyHeader, AcceptedFormsAgreeWithLibtirpc) {
  std::string verf = "verifier!";
  for (int stat = SUCCESS; stat <= SYSTEM_ERR; ++stat) {
    rpc_msg message{};
    message.rm_xid = 9;
    message.rm_direction = REPLY;
    message.acpted_rply.ar_verf = TirpcAuth(6, verf);
    message.acpted_rply.ar_stat = static_cast<accept_stat>(stat);
    if (stat == SUCCESS) {
      message.acpted_rply.ar_results.proc = NoResults;
    } else {
      message.acpted_rply.ar_vers = {3, 4};
    }
    const ReplyHeader reply = {.xid = 9,
                               .verf = {AuthFlavor::kRpcsecGss, verf},
                               .accept_stat = static_cast<AcceptStat>(stat),
                               .supported = {3, 4}};
    EXPECT_EQ(reply.ok(), stat == SUCCESS);
    ExpectWireForm(reply, TirpcEncoded(xdr_replymsg, message));
  }
  ExpectWireForm(ReplyHeader{.xid = 9}, Words({9, 1, 0, 0, 0, 0}));
  ExpectWireForm(ReplyHeader::ProgMismatch(9, {3, 4}), Words({9, 1, 0, 0, 0, 2, 3, 4}));
}

TEST(ReplyHeader, DeniedFormsAgreeWithLibtirpc) {
  rpc_msg message{};
  message.rm_xid = 9;
  message.rm_direction = REPLY;
  message.rm_reply.rp_stat = MSG_DENIED;
  message.rjcted_rply.rj_stat = RPC_MISMATCH;
  message.rjcted_rply.rj_vers = {2, 2};
  ExpectWireForm(ReplyHeader::RpcMismatch(9), TirpcEncoded(xdr_replymsg, message));
  message.rjcted_rply.rj_stat = AUTH_ERROR;
  message.rjcted_rply.rj_why = AUTH_TOOWEAK;
  ExpectWireForm(ReplyHeader::AuthError(9, AuthStat::kTooweak),
                 TirpcEncoded(xdr_replymsg, message));
  EXPECT_FALSE(ReplyHeader::RpcMismatch(9).ok());
}

TEST(ReplyHeader, KeepsNothingOfTheReplyDecodedBefore) {
  const std::string wire = Words({9, 1, 0, 0, 0, 0});
  ReplyHeader reply = ReplyHeader::RpcMismatch(1);
  ASSERT_TRUE(Decoder(wire).Get(reply));
  EXPECT_TRUE(reply.ok());
  EXPECT_EQ(reply.supported.high, 0U);
}

TEST(ReplyHeader, NamesWhatIsWrong) {
  constexpr DecodeOptions kLenient = {.keep_unknown_enums = true};
  EXPECT_EQ(DecodeError<ReplyHeader>(Words({7, 0, 2, 0, 0, 0})),
            "offset 4, mtype: the value 0 is not allowed here");
  EXPECT_EQ(DecodeError<ReplyHeader>(Words({7, 1, 2, 0, 0, 0}), kLenient),
            "offset 8, stat: the union has no arm for 2");
  EXPECT_EQ(DecodeError<ReplyHeader>(Words({7, 1, 1, 2, 0, 0}), kLenient),
            "offset 12, reject_stat: the union has no arm for 2");
  EXPECT_EQ(Encoded(ReplyHeader{.reply_stat = static_cast<ReplyStat>(2)}),
            "offset 0, stat: the union has no arm for 2");
}

TEST(ReplyHeader, AnUnknownRefusalIsKeptOnRequest) {
  const std::string wire = Words({7, 1, 0, 0, 0, 77});
  ReplyHeader reply;
  ASSERT_TRUE(Decoder(wire, {.keep_unknown_enums = true}).Get(reply));
  EXPECT_FALSE(reply.ok());
  EXPECT_EQ(DecodeError<ReplyHeader>(wire),
            "offset 20, accept_stat: 77 is not a value of this enum");
}

TEST(PeekMessage, NeedsEightBytesAndAKnownType) {
  const std::string reply = Words({0x01020304, 1});
  for (size_t at = 0; at <= 8; ++at) {
    const MessageStart start = PeekMessage(Pieces(reply, at).bytes()).value();
    EXPECT_EQ(start.xid, 0x01020304U);
    EXPECT_EQ(start.type, MsgType::kReply);
    EXPECT_EQ(PeekMessage(Bytes(reply.data(), at)).has_value(), at == 8);
  }
  const std::string neither = Words({1, 2});
  EXPECT_FALSE(PeekMessage(neither).has_value());
}

TEST(ScreenCall, GivesEachCallItsAnswerHoweverItIsSplit) {
  using enum CallVerdict;
  const std::string none = Words({0, 0});
  const std::string start = Words({5, 0, 2, 100003, 4, 1});
  const struct {
    const char* name;
    std::string call;
    CallVerdict verdict;
    std::string reply;
  } cases[] = {
      {"highest", start + none + none + "args", kServe, Words({5, 1, 0, 0, 0, 0})},
      {"lowest", Words({5, 0, 2, 100003, 3, 0, 99, 4, 1}) + none + "args", kServe,
       Words({5, 1, 0, 0, 0, 0})},
      {"program", Words({5, 0, 2, 100005, 9, 9}) + none + none, kRefuse, Words({5, 1, 0, 0, 0, 1})},
      {"too old", Words({5, 0, 2, 100003, 2, 9}) + none + none, kRefuse,
       Words({5, 1, 0, 0, 0, 2, 3, 4})},
      {"too new", Words({5, 0, 2, 100003, 5, 0}) + none + none, kRefuse,
       Words({5, 1, 0, 0, 0, 2, 3, 4})},
      {"procedure", Words({5, 0, 2, 100003, 4, 2}) + none + none, kRefuse,
       Words({5, 1, 0, 0, 0, 3})},
      {"rpcvers", Words({5, 0, 3}), kRefuse, Words({5, 1, 1, 0, 2, 2})},
      {"no rpcvers", Words({5, 0}), kRefuse, Words({5, 1, 0, 0, 0, 4})},
      {"no procedure", Words({5, 0, 2, 100003, 4}), kRefuse, Words({5, 1, 0, 0, 0, 4})},
      {"long cred", start + Words({1, 404}) + std::string(412, '\0'), kRefuse,
       Words({5, 1, 1, 1, 1})},
      {"cut verf", start + none + Words({6, 8, 0}), kRefuse, Words({5, 1, 1, 1, 3})},
      {"a reply", Words({5, 1, 0, 0, 0, 0}), kDrop, ""},
      {"an xid", Words({5}), kDrop, ""},
      {"empty", "", kDrop, ""},
  };
  for (const auto& expected : cases) {
    SCOPED_TRACE(expected.name);
    for (size_t at = 0; at <= expected.call.size(); ++at) {
      const Pieces split(expected.call, at);
      Decoder decoder(split.bytes());
      CallHeader call;
      ReplyHeader reply = ReplyHeader::RpcMismatch(1);
      ASSERT_EQ(ScreenCall(decoder, kService, call, reply), expected.verdict);
      if (expected.verdict == kDrop) continue;
      ASSERT_EQ(Encoded(reply), expected.reply);
      if (expected.verdict == kServe) {
        ASSERT_EQ(Encoded(call) + ToString(decoder.rest()), expected.call);
      }
    }
  }
}

TEST(Credential, AuthSysAtItsLimitsAgreesWithLibtirpc) {
  std::string name(255, 'm');
  std::vector<uint32_t> gids(16, 0x80000001);
  CredentialStorage storage;
  OpaqueAuth cred;
  ASSERT_TRUE(MakeCredential(AuthsysParms{1, name, 1000, 100, gids}, storage, cred).ok());
  EXPECT_EQ(cred.flavor, AuthFlavor::kSys);
  const std::string wire =
      TirpcEncoded(xdr_authunix_parms, authunix_parms{1, name.data(), 1000, 100, 16, gids.data()});
  EXPECT_EQ(ToString(cred.body), wire);

  const Pieces split(wire, 101);
  AuthsysParms parms;
  ASSERT_TRUE(ParseCredential({AuthFlavor::kSys, split.bytes()}, parms).ok());
  EXPECT_EQ(ToString(parms.machinename), name);
  EXPECT_EQ(parms.uid, 1000U);
  EXPECT_EQ(parms.gid, 100U);
  EXPECT_EQ(std::vector<uint32_t>(parms.gids.begin(), parms.gids.end()), gids);
}

TEST(Credential, AFailureLeavesTheOldOneWhole) {
  CredentialStorage storage;
  OpaqueAuth cred;
  ASSERT_TRUE(MakeCredential(AuthsysParms{.machinename = "host", .uid = 7}, storage, cred).ok());
  const std::string before = Encoded(cred);
  const std::vector<uint32_t> gids(17);
  const std::string text(381, 'x');
  EXPECT_EQ(ToString(MakeCredential(AuthsysParms{.stamp = 9, .gids = gids}, storage, cred)),
            "offset 16, gids: length 17 exceeds its bound");
  EXPECT_EQ(
      MakeCredential(AuthsysParms{.machinename = Bytes(text.data(), 256)}, storage, cred).code(),
      ErrorCode::kTooLong);
  EXPECT_EQ(MakeCredential(RpcGssCredVers1T{.handle = text}, storage, cred).code(),
            ErrorCode::kOverLimit);
  EXPECT_EQ(Encoded(cred), before);
  EXPECT_TRUE(
      MakeCredential(RpcGssCredVers1T{.handle = Bytes(text.data(), 380)}, storage, cred).ok());
}

TEST(Credential, ParsingRejectsBadBodies) {
  const auto parse = [](AuthFlavor flavor, const std::string& body, auto parms) {
    return ToString(ParseCredential({flavor, body}, parms));
  };
  EXPECT_EQ(parse(AuthFlavor::kNone, Words({0, 0, 0, 0, 0}), AuthsysParms()),
            "offset 0, flavor: the value 0 is not allowed here");
  EXPECT_EQ(
      parse(AuthFlavor::kSys, Words({0, 0, 0, 0, 17}) + std::string(68, '\0'), AuthsysParms()),
      "offset 16, gids: length 17 exceeds its bound");
  EXPECT_EQ(parse(AuthFlavor::kSys, Words({0, 0, 0, 0, 0, 0}), AuthsysParms()),
            "offset 20: 4 bytes are left over");
  EXPECT_EQ(parse(AuthFlavor::kRpcsecGss, Words({3, 0, 0, 1, 0}), RpcGssCredVers1T()),
            "offset 0, version: the union has no arm for 3");
}

TEST(Gss, ACredentialMustFitItsVersion) {
  // The version, the procedure and the service; and whether version 1's and any version's take it.
  constexpr std::array<uint32_t, 5> kCases[] = {
      {1, 1, 0, true, true},   {1, 2, 9, true, true},   {1, 0, 0, false, false},
      {1, 0, 4, false, false}, {1, 4, 1, false, false}, {2, 4, 4, false, true},
      {2, 5, 1, false, false}, {3, 6, 2, false, true},  {4, 0, 1, false, false}};
  for (const auto& [version, procedure, service, as_first, as_any] : kCases) {
    const std::string body = Words({version, procedure, 0, service, 0});
    const OpaqueAuth cred = {AuthFlavor::kRpcsecGss, body};
    RpcGssCredVers1T first;
    RpcGssCredT any;
    EXPECT_EQ(ParseCredential(cred, first).ok(), as_first) << version << procedure << service;
    EXPECT_EQ(ParseCredential(cred, any).ok(), as_any) << version << procedure << service;
  }
}

TEST(Tls, AProbeIsAnsweredWithStartTls) {
  const CallHeader probe = TlsProbe(9, 100003, 4);
  EXPECT_EQ(Encoded(probe), Words({9, 0, 2, 100003, 4, 0, 7, 0, 0, 0}));
  EXPECT_EQ(Encoded(AnswerTlsProbe(probe)), Words({9, 1, 0, 0, 8}) + "STARTTLS" + Words({0}));
  EXPECT_TRUE(OffersTls(AnswerTlsProbe(probe)));
  EXPECT_FALSE(OffersTls({.xid = 9}));
  EXPECT_EQ(AnswerTlsProbe({.proc = 1, .cred = probe.cred}).auth_stat, AuthStat::kBadcred);
  EXPECT_EQ(AnswerTlsProbe({.cred = {AuthFlavor::kTls, "x"}}).auth_stat, AuthStat::kBadcred);
  EXPECT_EQ(AnswerTlsProbe({.cred = probe.cred, .verf = probe.cred}).auth_stat, AuthStat::kBadverf);
}

TEST(UniversalAddress, ParsesAndPrintsAsLibtirpcDoes) {
  for (const char* text : {"192.0.2.7.203.81", "0.0.0.0.0.0", "2001:db8::1.8.1", "::.255.255",
                           "::ffff:192.0.2.7.8.1"}) {
    SocketAddress address;
    ASSERT_TRUE(ParseUniversalAddress(Pieces(text, 3, 2).bytes(), address).ok()) << text;
    UniversalAddressStorage storage;
    EXPECT_EQ(PrintUniversalAddress(address.get(), storage), text);

    netconfig transport = {};
    const bool is_v6 = address.get()->sa_family == AF_INET6;
    transport.nc_netid = const_cast<char*>(is_v6 ? "tcp6" : "tcp");
    transport.nc_semantics = NC_TPI_COTS_ORD;
    netbuf theirs = {address.size(), address.size(), &address.storage};
    char* printed = taddr2uaddr(&transport, &theirs);
    EXPECT_STREQ(printed, text);
    std::free(printed);
  }
  const sockaddr local = {AF_UNIX, {}};
  UniversalAddressStorage storage;
  EXPECT_FALSE(PrintUniversalAddress(&local, storage));
}

TEST(UniversalAddress, NamesThePartThatIsWrong) {
  const std::pair<std::string, const char*> cases[] = {
      {"", "port"},
      {"192.0.2.7:2049", "port"},
      {"192.0.2.7.256.1", "port"},
      {"192.0.2.7.8.", "port"},
      {"192.0.2.7.8.-1", "port"},
      {"192.0.2.7.8.1 ", "port"},
      {"192.0.2.7", "host"},
      {"server.8.1", "host"},
      {"[::1].8.1", "host"},
      {std::string("192.0.2.7\0x.8.1", 15), "host"},
      {std::string(200, '1'), ""},
  };
  for (const auto& [text, part] : cases) {
    SocketAddress address;
    const Error error = ParseUniversalAddress(text, address);
    EXPECT_FALSE(error.ok()) << text;
    EXPECT_EQ(PathOf(error), part) << text;
  }
}

TEST(Gss, ACallsVerifierIsFilledFromTheEncodedHeader) {
  CredentialStorage storage;
  CallHeader call = {.xid = 5, .prog = 100003, .vers = 4, .proc = 1};
  const RpcGssCredVers1T gss = {RpcGssProcT::kData, 77, RpcGssServiceT::kIntegrity, "ctx"};
  ASSERT_TRUE(MakeCredential(gss, storage, call.cred).ok());

  InlineXdrBuf<256> buf;
  Encoder encoder(buf);
  const auto mark = BeginRecord(encoder);
  const std::span<std::byte> verifier = PutWithLateVerifier(encoder, call, 5);
  encoder.Put(uint32_t{42});
  ASSERT_TRUE(FinishRecord(encoder, mark));
  const Bytes message = buf.bytes().Slice(kRecordMarkSize);
  const std::string header =
      Words({5, 0, 2, 100003, 4, 1, 6, 24, 1, 0, 77, 2, 3}) + std::string("ctx", 4);
  EXPECT_EQ(ToString(GssSignedHeader(message, call)), header);
  ASSERT_EQ(Bytes("12345").CopyTo(verifier), 5U);
  EXPECT_EQ(ToString(message), header + Words({6, 5, 0x31323334, 0x35000000, 42}));

  CallHeader received;
  RpcGssCredVers1T parsed;
  ASSERT_TRUE(Decoder(message).Get(received));
  ASSERT_TRUE(ParseCredential(received.cred, parsed).ok());
  EXPECT_EQ(Encoded(parsed), Encoded(gss));
  EXPECT_EQ(ToString(GssSignedHeader(message, received)), header);
}

TEST(Gss, TheSignedHeaderIncludesTheCredentialsPadding) {
  const CallHeader call = {.cred = {AuthFlavor::kRpcsecGss, "12345"}};
  const std::string wire = Encoded(call);
  EXPECT_EQ(GssSignedHeader(wire, call).size(), 40U);
}

TEST(Gss, TheVerifierOfAReplyPrecedesItsStatus) {
  InlineXdrBuf<64> buf;
  Encoder encoder(buf);
  const auto verifier = PutWithLateVerifier(encoder, ReplyHeader::ProgMismatch(5, {3, 4}), 4);
  ASSERT_TRUE(encoder.Finish());
  Bytes("abcd").CopyTo(verifier);
  EXPECT_EQ(ToString(buf.bytes()), Words({5, 1, 0, 6, 4, 0x61626364, 2, 3, 4}));
}

TEST(Gss, AnImpossibleVerifierFailsTheMessage) {
  const auto put = [](const auto& header, size_t size) {
    InlineXdrBuf<1024> buf;
    Encoder encoder(buf);
    const size_t room = PutWithLateVerifier(encoder, header, size).size();
    EXPECT_EQ(room, encoder.ok() ? size : 0);
    return encoder.error().code();
  };
  EXPECT_EQ(put(CallHeader(), 400), ErrorCode::kOk);
  EXPECT_EQ(put(CallHeader(), 401), ErrorCode::kTooLong);
  EXPECT_EQ(put(CallHeader(), 0), ErrorCode::kMisuse);
  EXPECT_EQ(put(ReplyHeader::RpcMismatch(1), 4), ErrorCode::kMisuse);
}

// A reply whose results are a borrowed payload, encoded up to the point of protecting it.
class GssBody : public ::testing::Test {
 protected:
  GssBody() { encoder.Put(Payload(data)); }

  GssBodyWriter Begin() {
    encoder.Put(ReplyHeader{.xid = 5});
    return {encoder, 77};
  }

  const std::string data = std::string(101, 'd');
  const std::string header = Words({5, 1, 0, 0, 0, 0});
  const std::string plain = Words({77, 101}) + data + std::string(3, '\0');
  InlineXdrBuf<256> buf;
  Encoder encoder{buf};
  Slot<uint32_t> mark = BeginRecord(encoder);
  GssBodyWriter writer = Begin();
};

TEST_F(GssBody, IntegrityAppendsTheChecksumWithinItsBudget) {
  encoder.SetLimit(encoder.size() + GssTrailerSize(RpcGssServiceT::kIntegrity, 3));
  EXPECT_EQ(ToString(writer.Close(buf).value()), plain);
  EXPECT_EQ(buf.size(), 0U);
  ASSERT_TRUE(writer.AppendChecksum("mic") && FinishRecord(encoder, mark));
  EXPECT_EQ(encoder.room(), 0U);
  EXPECT_EQ(ToString(buf.bytes()),
            Words({0x80000094}) + header + Words({112}) + plain + Words({3, 0x6d696300}));

  Decoder decoder(buf.bytes().Slice(kRecordMarkSize + header.size()));
  GssIntegrityData received;
  ASSERT_TRUE(decoder.Get(received) && decoder.Finish());
  EXPECT_EQ(header + Encoded(received), ToString(buf.bytes().Slice(kRecordMarkSize)));
  EXPECT_EQ(ToString(received.checksum), "mic");
  Decoder body(received.body);
  Bytes results;
  ASSERT_TRUE(ExpectGssSequence(body, 77) && body.Get(results));
  EXPECT_EQ(ToString(results), data);

  Decoder replayed(received.body);
  EXPECT_FALSE(ExpectGssSequence(replayed, 78));
  EXPECT_EQ(ToString(replayed.error()), "offset 0, seq_num: the value 77 is not allowed here");
}

TEST_F(GssBody, PrivacyLeavesOnlyTheToken) {
  encoder.SetLimit(encoder.size() + GssTrailerSize(RpcGssServiceT::kPrivacy, 61));
  const std::string token(writer.Close(buf).value().size() + 61, 't');
  ASSERT_TRUE(writer.ReplaceWithToken(token) && FinishRecord(encoder, mark));
  EXPECT_EQ(encoder.room(), 0U);
  EXPECT_EQ(ToString(buf.bytes()),
            Words({0x800000cc}) + header + Words({173}) + token + std::string(3, '\0'));
}

TEST_F(GssBody, MustBeClosedFirst) {
  EXPECT_FALSE(writer.AppendChecksum("mic"));
  EXPECT_EQ(encoder.error().code(), ErrorCode::kMisuse);
}

TEST_F(GssBody, TakesNothingAfterItIsClosed) {
  ASSERT_TRUE(writer.Close(buf).has_value());
  encoder.Put(true);
  EXPECT_FALSE(writer.ReplaceWithToken("token"));
  EXPECT_EQ(encoder.error().code(), ErrorCode::kMisuse);
}

// The status and size of a signed reply to SEQUENCE + GETFH, in a session with this reply limit.
std::pair<Nfsstat4, size_t> SignedCompoundReply(uint32_t limit) {
  const std::string mic(28, 'm');
  const NfsArgop4 ops[] = {NfsArgop4::Sequence({}), NfsArgop4(NfsOpnum4::kGetfh)};
  const std::string request = Encoded(Compound4Args{"", 2, ops});
  Decoder decoder(request);
  InlineXdrBuf<512> buf;
  Encoder encoder(buf);
  PutWithLateVerifier(encoder, ReplyHeader(), mic.size());
  GssBodyWriter body(encoder, 1);

  CompoundServer server(decoder, encoder,
                        {.reply_overhead = GssTrailerSize(RpcGssServiceT::kIntegrity, 28)});
  const ChannelAttrs4 channel = {
      .maxrequestsize = 1024, .maxresponsesize = limit, .maxoperations = 2};
  EXPECT_NE(server.Next(), nullptr);
  EXPECT_EQ(server.ApplySessionLimits(channel, false), Nfsstat4::kOk);
  server.Reply(Sequence4Res::Ok({}));
  if (server.Next() != nullptr) server.Reply(Getfh4Res::Ok({"a filehandle"}));
  EXPECT_TRUE(server.Finish() && body.Close(buf) && body.AppendChecksum(mic) && encoder.Finish());
  return {server.status(), buf.size()};
}

TEST(Gss, ASessionsLimitCountsTheChecksumToTheByte) {
  constexpr uint32_t kWhole = 52 + 8 + 12 + 44 + 24 + 32;
  EXPECT_EQ(SignedCompoundReply(kWhole), std::pair(Nfsstat4::kOk, size_t{kWhole}));
  EXPECT_EQ(SignedCompoundReply(kWhole - 1), std::pair(Nfsstat4::kRepTooBig, size_t{kWhole - 16}));
}

TEST(Gss, AnExternalPayloadCannotBeProtected) {
  std::byte scratch[64];
  iovec fragments[4];
  ExternalPayload externals[1];
  XdrBuf buf({.scratch = scratch, .fragments = fragments, .externals = externals});
  Encoder encoder(buf);
  GssBodyWriter writer(encoder, 1);
  ASSERT_TRUE(encoder.Attach(ExternalPayload{.handle = 3, .length = 8}));
  EXPECT_FALSE(writer.Close(buf).has_value());
  EXPECT_FALSE(encoder.Finish());
}

}  // namespace
}  // namespace nfsxdr::testing
