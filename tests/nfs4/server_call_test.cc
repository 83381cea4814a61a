#include "nfsxdr/nfs4/server_call.h"

#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "gtest/gtest.h"
#include "nfsxdr/nfsxdr.h"
#include "tests/nfs4/memory_source.h"
#include "tests/support/wire.h"

namespace nfsxdr::testing {
namespace {

template <class... Args>
std::string CallOf(const Args&... args) {
  DirtyMessage message({.pages = 0});
  message.encoder.Put(CallHeader{.xid = 9, .prog = kNfs4Program, .vers = 4, .proc = 1});
  CompoundClient client(message.encoder);
  (client.Add(args), ...);
  return message.Finish();
}

std::string Record(const std::string& message) {
  return Words({0x80000000 | static_cast<uint32_t>(message.size())}) + message;
}

std::string ReplyOf(Nfsstat4 status, const std::vector<NfsResop4>& results) {
  return Record(
      Encoded(ReplyHeader{.xid = 9}, Compound4Res{.status = status, .resarray = results}));
}

NfsResop4 Sequenced() { return NfsResop4::Sequence(Sequence4Res::Ok({.sequenceid = 5})); }

constexpr Verifier4 kVerifier = {std::byte{7}};

// Serves one operation in each form, and writes down what it is asked.
struct OneFileServer {
  AuthStat OnCall(const CallHeader& /*call*/, const AuthsysParms* user) {
    log += "call ";
    return user != nullptr && user->uid == 0 ? AuthStat::kTooweak : AuthStat::kOk;
  }
  void OnReply(const FinishedReply& reply) {
    log += Name(reply.status());
    stored_size = reply.CopyTo(stored);
  }
  Step On(const Sequence4Args& args, Answer<Sequence4Res>& answer) {
    log += "sequence ";
    const Nfsstat4 status = answer.ApplySessionLimits(channel, args.cachethis);
    if (status != Nfsstat4::kOk) return answer.Fail(status);
    if (replays) return answer.Replay(Bytes(stored, stored_size.value_or(0)));
    return answer.Reply(Sequence4Res::Ok({.sequenceid = 5}));
  }
  Nfsstat4 On(const Putfh4Args& args) {
    log += "putfh ";
    return args.object.empty() ? Nfsstat4::kStale : Nfsstat4::kOk;
  }
  Write4Res On(const Write4Args& args) {
    log += "write ";
    return Write4Res::Ok(
        {.count = static_cast<uint32_t>(args.data.size()), .writeverf = kVerifier});
  }
  Step On(const Read4Args& args, Answer<Read4Res>& answer) const {
    return answer.From(args, file.size(), Bytes(file).Slice(args.offset));
  }
  Step On(const ReadPlus4Args& args, Answer<ReadPlus4Res>& answer) const {
    MemorySource source(file);
    return answer.From(args, source);
  }
  Step On(const Getfh4Args& /*args*/, Answer<Getfh4Res>& answer) {
    log += "getfh ";
    return pending = answer.Pause();
  }

  std::string file = Pattern(1001);
  ChannelAttrs4 channel = {
      .maxrequestsize = 1 << 20, .maxresponsesize = 1 << 20, .maxoperations = 16};
  bool replays = false;
  std::byte stored[2048] = {};
  std::optional<size_t> stored_size;
  PendingAnswer<Getfh4Res> pending;
  std::string log;
};

class ServerCallTest : public ::testing::Test {
 protected:
  std::string Serve(const std::string& message, size_t split = SIZE_MAX) {
    server_.log.clear();
    const Pieces pieces(message, split);
    return call_.Serve(pieces.bytes(), server_) == Served::kReply ? ToString(memory_.buf.bytes())
                                                                  : "no reply";
  }

  OneFileServer server_;
  DirtyMessage memory_;
  ServerCall call_{memory_.buf};
};

TEST_F(ServerCallTest, RunsEachHandlerOnceWhereverTheRequestIsSplit) {
  const std::string data = Pattern(100);
  const std::string call = CallOf(Sequence4Args{}, Putfh4Args{"f"}, Write4Args{.data = data},
                                  Read4Args{.offset = 900, .count = 4096}, Putfh4Args{"g"});
  const std::string tail = server_.file.substr(900);
  const std::string expected = ReplyOf(
      Nfsstat4::kOk, {Sequenced(), NfsResop4::Putfh({}),
                      NfsResop4::Write(Write4Res::Ok({.count = 100, .writeverf = kVerifier})),
                      NfsResop4::Read(Read4Res::Ok({true, tail})), NfsResop4::Putfh({})});
  for (size_t split = 0; split <= call.size(); ++split) {
    ASSERT_EQ(Serve(call, split), expected) << split;
    ASSERT_EQ(server_.log, "call sequence putfh write putfh NFS4_OK") << split;
  }
}

TEST_F(ServerCallTest, StopsAtAFailureOrAnOperationThatIsNotServed) {
  EXPECT_EQ(Serve(CallOf(Sequence4Args{}, Putfh4Args{}, Write4Args{})),
            ReplyOf(Nfsstat4::kStale, {Sequenced(), NfsResop4::Putfh({Nfsstat4::kStale})}));
  EXPECT_EQ(server_.log, "call sequence putfh NFS4ERR_STALE");
  EXPECT_EQ(Serve(CallOf(Sequence4Args{}, Setattr4Args{}, Write4Args{})),
            ReplyOf(Nfsstat4::kNotsupp, {Sequenced(), NfsResop4::Setattr({Nfsstat4::kNotsupp})}));
  EXPECT_EQ(Serve(CallOf(Putfh4Args{"f"})),
            ReplyOf(Nfsstat4::kOpNotInSession, {NfsResop4::Putfh({Nfsstat4::kOpNotInSession})}));
  EXPECT_EQ(server_.log, "call NFS4ERR_OP_NOT_IN_SESSION");
}

TEST_F(ServerCallTest, AWriteWhoseResultWouldNotFitDoesNotRun) {
  constexpr uint32_t kWholeReply = 24 + 12 + 44 + 24;
  server_.channel.maxresponsesize = kWholeReply;
  EXPECT_EQ(Serve(CallOf(Sequence4Args{}, Write4Args{})).size(), 4 + kWholeReply);
  EXPECT_EQ(server_.log, "call sequence write NFS4_OK");
  server_.channel.maxresponsesize = kWholeReply - 1;
  Serve(CallOf(Sequence4Args{}, Write4Args{}));
  EXPECT_EQ(server_.log, "call sequence NFS4ERR_REP_TOO_BIG");
}

TEST_F(ServerCallTest, AReadShrinksToTheSessionsLimit) {
  server_.channel.maxresponsesize = 24 + 12 + 44 + 16 + 400;
  const std::string start = server_.file.substr(0, 400);
  EXPECT_EQ(Serve(CallOf(Sequence4Args{}, Read4Args{.count = 4096})),
            ReplyOf(Nfsstat4::kOk, {Sequenced(), NfsResop4::Read(Read4Res::Ok({false, start}))}));
}

TEST_F(ServerCallTest, ReadsHolesFromASource) {
  server_.file = Blocks("d..d");
  const std::string reply = Serve(CallOf(Sequence4Args{}, ReadPlus4Args{.count = 1 << 20}));
  EXPECT_EQ(Describe(reply.substr(4 + 24 + 12 + 44 + 8), server_.file),
            "data 0+4096 hole 4096+8192 data 12288+4096 eof");
}

TEST_F(ServerCallTest, ResumesOnAnotherThread) {
  const std::string call = CallOf(Sequence4Args{}, Getfh4Args{}, Putfh4Args{"f"});
  ASSERT_EQ(call_.Serve(call, server_), Served::kPaused);
  EXPECT_EQ(memory_.buf.size(), 0U);
  std::thread([&] {
    server_.pending.Reply(Getfh4Res::Ok({"handle"}));
    EXPECT_EQ(call_.Resume(server_), Served::kReply);
  }).join();
  EXPECT_EQ(ToString(memory_.buf.bytes()),
            ReplyOf(Nfsstat4::kOk, {Sequenced(), NfsResop4::Getfh(Getfh4Res::Ok({"handle"})),
                                    NfsResop4::Putfh({})}));
  EXPECT_EQ(call_.Resume(server_), Served::kNoReply);
  EXPECT_EQ(server_.log, "call sequence getfh putfh NFS4_OK");
}

TEST_F(ServerCallTest, ResumingWithNoAnswerIsAServerFault) {
  const std::string call = CallOf(Sequence4Args{}, Getfh4Args{});
  ASSERT_EQ(call_.Serve(call, server_), Served::kPaused);
  ASSERT_EQ(call_.Resume(server_), Served::kReply);
  EXPECT_EQ(server_.log, "call sequence getfh NFS4ERR_SERVERFAULT");
}

TEST_F(ServerCallTest, SaysWhereARequestIsMalformed) {
  const std::string call = CallOf(Sequence4Args{}, Putfh4Args{"handle"});
  Serve(call.substr(0, call.size() - 4));
  EXPECT_EQ(ToString(call_.request_error()),
            "offset 92, argarray[1].object: input ends 4 or more bytes too early");
  Serve(call);
  EXPECT_TRUE(call_.request_error().ok());
}

TEST_F(ServerCallTest, ReplaysAStoredReply) {
  const std::string call = CallOf(Sequence4Args{}, Write4Args{}, Read4Args{.count = 500});
  const std::string first = Serve(call);
  server_.replays = true;
  EXPECT_EQ(Serve(call), first);
  EXPECT_EQ(server_.log, "call sequence NFS4_OK");
}

TEST_F(ServerCallTest, AnswersTheRpcLayerItself) {
  const auto with = [](uint32_t proc, const OpaqueAuth& cred) {
    return Encoded(
        CallHeader{.xid = 9, .prog = kNfs4Program, .vers = 4, .proc = proc, .cred = cred},
        Compound4Args{});
  };
  const auto denied = [](AuthStat why) { return Record(Encoded(ReplyHeader::AuthError(9, why))); };
  EXPECT_EQ(Serve(with(0, {})), Record(Encoded(ReplyHeader{.xid = 9})));
  EXPECT_EQ(Serve(with(2, {})),
            Record(Encoded(ReplyHeader{.xid = 9, .accept_stat = AcceptStat::kProcUnavail})));
  EXPECT_EQ(Serve(with(1, {AuthFlavor::kSys, "junk"})), denied(AuthStat::kBadcred));
  EXPECT_EQ(Serve(with(1, {AuthFlavor::kRpcsecGss})), denied(AuthStat::kBadcred));
  EXPECT_EQ(Serve(Encoded(ReplyHeader{})), "no reply");
  EXPECT_EQ(server_.log, "");
  const std::string root = Encoded(AuthsysParms{.uid = 0});
  EXPECT_EQ(Serve(with(1, {AuthFlavor::kSys, root})), denied(AuthStat::kTooweak));
  EXPECT_EQ(server_.log, "call ");
}

TEST(ServerCall, GetattrSendsWhatTheMinorVersionHas) {
  struct Described {
    static Sequence4Res On(const Sequence4Args&) { return {}; }
    static Step On(const Getattr4Args& args, Answer<Getattr4Res>& answer) {
      Attributes attributes;
      attributes.set_size(6);
      attributes.set_clone_blksize(512);
      return answer.From(args, attributes);
    }
  } handler;
  const auto told = [&](uint32_t minor_version, const Bitmap& wanted) {
    DirtyMessage call;
    DirtyMessage reply;
    Getattr4Res result;
    EXPECT_TRUE(EncodeCall(call.buf, {.minor_version = minor_version}, Sequence4Args{},
                           Getattr4Args{wanted})
                    .ok());
    EXPECT_EQ(ServerCall(reply.buf).Serve(call.buf.bytes().Slice(4), handler), Served::kReply);
    const ReplyOutcome outcome = DecodeReply(reply.buf.bytes().Slice(4), 0, Sequence4Res(), result);
    return outcome.ok() ? ToString(result.if_resok4()->obj_attributes.attr_vals)
                        : std::string(Name(outcome.status()));
  };
  EXPECT_EQ(told(2, {Attr::kSize, Attr::kCloneBlksize}), Words({0, 6, 512}));
  EXPECT_EQ(told(1, {Attr::kSize, Attr::kCloneBlksize}), Words({0, 6}));
  EXPECT_EQ(told(2, {Attr::kSize, Attr::kTimeModifySet}), "NFS4ERR_INVAL");
}

TEST(ServeOperations, ServesCallbacksThroughTheSameHandlers) {
  struct Callbacks {
    static CbSequence4Res On(const CbSequence4Args&) { return CbSequence4Res(Nfsstat4::kOk); }
    static Nfsstat4 On(const CbRecall4Args&) { return Nfsstat4::kDelay; }
  } callbacks;
  DirtyMessage request;
  CallbackClient client(request.encoder);
  client.Add(CbSequence4Args{});
  client.Add(CbRecall4Args{});
  const std::string bytes = request.Finish();
  Decoder decoder(bytes);
  DirtyMessage reply;
  CallbackServer server(decoder, reply.encoder);
  ASSERT_TRUE(ServeOperations(server, callbacks) && server.Finish());
  const NfsCbResop4 results[] = {NfsCbResop4::Sequence(CbSequence4Res(Nfsstat4::kOk)),
                                 NfsCbResop4::Recall({Nfsstat4::kDelay})};
  EXPECT_EQ(reply.Finish(),
            Encoded(CbCompound4Res{.status = Nfsstat4::kDelay, .resarray = results}));
}

// Gives no verifier, unless it has one for WRITE.
struct ForgetfulServer {
  static Sequence4Res On(const Sequence4Args& /*args*/) { return {}; }
  Write4Res On(const Write4Args& /*args*/) const { return Write4Res::Ok({.writeverf = of_write}); }
  static Copy4Res On(const Copy4Args& /*args*/) { return {}; }
  static WriteSame4Res On(const WriteSame4Args& /*args*/) { return {}; }
  static Step On(const Commit4Args& /*args*/, Answer<Commit4Res>& answer) {
    const PendingAnswer<Commit4Res> pending = answer.Pause();
    pending.Reply(Commit4Res(Nfsstat4::kOk));
    return pending;
  }

  Verifier4 of_write{};
};

// The verifier that all four operations must send.
Verifier4 VerifierSent(ForgetfulServer server, const ServeOptions& options) {
  const std::string request =
      CallOf(Sequence4Args{}, Write4Args{}, Commit4Args{}, Copy4Args{}, WriteSame4Args{});
  InlineXdrBuf<1024> reply;
  ServerCall call(reply, options);
  EXPECT_EQ(call.Serve(request, server), Served::kPaused);
  EXPECT_EQ(call.Resume(server), Served::kReply);
  Write4Res write;
  Commit4Res commit;
  Copy4Res copy;
  WriteSame4Res same;
  EXPECT_TRUE(
      DecodeReply(reply.bytes().Slice(4), 9, Sequence4Res(), write, commit, copy, same).ok());
  const Verifier4 sent = write.if_resok4()->writeverf;
  EXPECT_EQ(commit.if_resok4()->writeverf, sent);
  EXPECT_EQ(copy.if_resok4()->response.writeverf, sent);
  EXPECT_EQ(same.if_resok4()->writeverf, sent);
  return sent;
}

TEST(WriteVerifier, TakesThePlaceOfZerosAndChangesWithARestart) {
  const Verifier4 of_process = VerifierSent({}, {});
  EXPECT_NE(of_process, Verifier4{});
  EXPECT_EQ(VerifierSent({}, {}), of_process);

  WriteVerifier before;
  WriteVerifier after;
  const Verifier4 sent = VerifierSent({}, {.write_verifier = &before});
  EXPECT_EQ(sent, before.value());
  EXPECT_NE(VerifierSent({}, {.write_verifier = &after}), sent);
  EXPECT_EQ(VerifierSent({kVerifier}, {.write_verifier = &after}), kVerifier);
}

}  // namespace
}  // namespace nfsxdr::testing
