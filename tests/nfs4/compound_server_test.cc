#include <array>
#include <functional>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "nfsxdr/nfsxdr.h"
#include "tests/nfs4/memory_source.h"
#include "tests/support/wire.h"

namespace nfsxdr::testing {
namespace {

template <class... Args>
std::string Request(const CompoundHeader& header, const Args&... args) {
  DirtyMessage message({.pages = 0});
  [[maybe_unused]] CompoundClient client(message.encoder, header);
  (client.Add(args), ...);
  return message.Finish();
}

// For example "SEQUENCE OK, PUTFH BADXDR". Also checks that the reply is well formed.
template <class Res = Compound4Res>
std::string Results(const std::string& reply) {
  Decoder decoder(reply, {.strict_padding = true});
  Res all;
  if (!decoder.Get(all) || !decoder.Finish()) return ToString(decoder.error());
  const auto after_underscore = [](std::string_view name) {
    return std::string(name.substr(name.find('_') + 1));
  };
  if (all.resarray.empty()) return "none " + after_underscore(Name(all.status));
  std::string text;
  Nfsstat4 status = Nfsstat4::kOk;
  for (const auto& result : all.resarray) {
    EXPECT_EQ(status, Nfsstat4::kOk) << "a result follows a failure";
    DirtyMessage alone({.pages = 0});
    alone.encoder.Put(result);
    const std::string bytes = alone.Finish();
    EXPECT_TRUE(Decoder(Bytes(bytes).Slice(4)).Get(status));
    text += (text.empty() ? "" : ", ") + after_underscore(Name(result.resop())) + " " +
            after_underscore(Name(status));
  }
  EXPECT_EQ(all.status, status);
  return text;
}

constexpr size_t kRpcReplyHeader = 24;

struct Server {
  // Returns the reply without its RPC header.
  std::string Answer(const Bytes& request) {
    DirtyMessage message(room);
    message.encoder.SetLimit(limit);
    message.encoder.Put(ReplyHeader{});
    Decoder decoder(request);
    CompoundServer compound(decoder, message.encoder, options);
    effects = 0;
    while (const NfsArgop4* op = compound.Next()) Run(compound, *op);
    error = decoder.error();
    const bool finished = compound.Finish();
    problem = ToString(compound.problem());
    if (!finished) return "no reply";
    std::string copy(8192, 0);
    copy.resize(compound.CopyReplyTo(std::as_writable_bytes(std::span(copy))).value_or(0));
    const std::string reply = message.Finish().substr(kRpcReplyHeader);
    EXPECT_EQ(copy, reply);
    return reply;
  }
  std::string operator()(const std::string& request) { return Results(Answer(request)); }

  void Run(CompoundServer& compound, const NfsArgop4& op) {
    if (instead && op.argop() == instead_of) return instead(compound);
    if (const auto* sequence = op.if_sequence()) {
      const Nfsstat4 status = compound.ApplySessionLimits(channel, sequence->cachethis);
      return status == Nfsstat4::kOk ? compound.Reply(Sequence4Res::Ok({})) : compound.Fail(status);
    }
    if (const auto* read = op.if_read_plus()) {
      MemorySource source(Pattern(90) + std::string(102, 0) + Pattern(31));
      return compound.EndResult(
          EncodeReadPlus(compound.BeginResult(), *read, source, {.min_hole = 64}));
    }
    switch (op.argop()) {
      case NfsOpnum4::kPutfh:
        return compound.Reply(Putfh4Res{});
      case NfsOpnum4::kGetfh:
        return compound.Reply(Getfh4Res::Ok({"0123456789abcdef"}));
      case NfsOpnum4::kReadlink:
        return compound.Reply(Readlink4Res::Ok({"a/long/way/to/another/file"}));
      case NfsOpnum4::kDestroyClientid:
        return compound.Reply(DestroyClientid4Res{});
      case NfsOpnum4::kOpen:
        return Effect(compound, Open4Res::Ok({}));
      case NfsOpnum4::kWrite:
        return Effect(compound, Write4Res::Ok({}));
      case NfsOpnum4::kRename:
        return Effect(compound, Rename4Res::Ok({}));
      case NfsOpnum4::kSetattr:
        return Effect(compound, Setattr4Res{.attrsset = {4, 33}});
      default:
        return compound.Fail(Nfsstat4::kNotsupp);
    }
  }

  template <class Res>
  void Effect(CompoundServer& compound, const Res& result) {
    ++effects;
    compound.Reply(result);
    EXPECT_EQ(compound.status(), Nfsstat4::kOk)
        << "an operation took effect, and then its result had no room";
  }

  Room room = {.scratch = 1024, .pages = 1};
  size_t limit = SIZE_MAX;
  CompoundServerOptions options{};
  ChannelAttrs4 channel = {.maxrequestsize = 4096,
                           .maxresponsesize = 4096,
                           .maxresponsesize_cached = 4096,
                           .maxoperations = 16};
  NfsOpnum4 instead_of{};
  std::function<void(CompoundServer&)> instead{};
  size_t effects = 0;
  Error error{};
  std::string problem{};
};

const Sequence4Args kSequence;

TEST(CompoundServer, RunsInOrderStopsAtAFailureAndEchoesTheTag) {
  const std::string request =
      Request({.tag = "create_session"}, kSequence, Putfh4Args{"fh"}, Lookupp4Args{}, Getfh4Args{});
  EXPECT_EQ(Server()(request), "SEQUENCE OK, PUTFH OK, LOOKUPP NOTSUPP");
  EXPECT_EQ(Server().Answer(request).substr(4, 20),
            Words({14}) + "create_session" + std::string(2, 0));
  EXPECT_EQ(Server()(Request({})), "none OK");
}

TEST(CompoundServer, RefusesAWrongMinorVersionBeforeAnythingElse) {
  EXPECT_EQ(Server()(Words({0, 3, 1, 9999})), "none MINOR_VERS_MISMATCH");
  EXPECT_EQ(Server()(Words({0, 3})), "none MINOR_VERS_MISMATCH");
  EXPECT_EQ(
      Server{.options = {.min_minor_version = 1}}(Request({.minor_version = 0}, Getfh4Args{})),
      "none MINOR_VERS_MISMATCH");
}

TEST(CompoundServer, AnswersUndefinedAndTooNewOpcodesAsIllegal) {
  for (const uint32_t opcode : {0U, 1U, 2U, 76U, 10044U, 0xffffffffU}) {
    EXPECT_EQ(Server()(Words({0, 2, 1, opcode})), "ILLEGAL OP_ILLEGAL");
  }
  EXPECT_EQ(Server()(Request({.minor_version = 1}, kSequence, ReadPlus4Args{})),
            "SEQUENCE OK, ILLEGAL OP_ILLEGAL");
  EXPECT_EQ(Server()(Request({.minor_version = 0}, kSequence)), "ILLEGAL OP_ILLEGAL");
}

TEST(CompoundServer, AnswersBadXdrAtEveryTruncationHoweverItIsSplit) {
  const std::string whole = Request({.tag = "t"}, kSequence, Putfh4Args{"fh"}, Setattr4Args{},
                                    Write4Args{.data = "abcde"});
  for (size_t size = 0; size <= whole.size(); ++size) {
    const std::string request = whole.substr(0, size);
    const std::string reply = Server().Answer(request);
    EXPECT_EQ(Results(reply).ends_with("BADXDR"), size != whole.size()) << Results(reply);
    for (const size_t piece : {1U, 6U, 41U})
      EXPECT_EQ(Server().Answer(Pieces(request, piece, piece).bytes()), reply);
  }
  Server server;
  EXPECT_EQ(server(whole.substr(0, whole.size() - 4)),
            "SEQUENCE OK, PUTFH OK, SETATTR OK, WRITE BADXDR");
  EXPECT_EQ(PathOf(server.error), "argarray[3].data");
}

TEST(CompoundServer, AnswersBadXdrForAnUndeclaredEnumOrAnArmOfALaterVersion) {
  EXPECT_EQ(Server()(Request({}, kSequence, Write4Args{.stable = static_cast<StableHow4>(3)})),
            "SEQUENCE OK, WRITE BADXDR");
  const Open4Args by_handle = {.claim = OpenClaim4(OpenClaimType4::kFh)};
  EXPECT_EQ(Server()(Request({.minor_version = 0}, by_handle)), "OPEN BADXDR");
  EXPECT_EQ(Server()(Request({.minor_version = 1}, kSequence, by_handle)), "SEQUENCE OK, OPEN OK");
}

TEST(CompoundServer, EnforcesThePlaceOfSequence) {
  EXPECT_EQ(Server()(Request({}, Putfh4Args{})), "PUTFH OP_NOT_IN_SESSION");
  EXPECT_EQ(Server()(Request({}, kSequence, kSequence)), "SEQUENCE OK, SEQUENCE SEQUENCE_POS");
  EXPECT_EQ(Server()(Request({}, DestroyClientid4Args{})), "DESTROY_CLIENTID OK");
  EXPECT_EQ(Server()(Request({}, DestroyClientid4Args{}, Getfh4Args{})),
            "DESTROY_CLIENTID NOT_ONLY_OP");
  EXPECT_EQ(Server()(Request({.minor_version = 0}, Putfh4Args{})), "PUTFH OK");
}

TEST(CompoundServer, EnforcesTheRequestLimits) {
  const std::string request = Request({}, kSequence, Putfh4Args{});
  Server server;
  server.channel.maxrequestsize = static_cast<uint32_t>(request.size());
  server.channel.maxoperations = 2;
  EXPECT_EQ(server(request), "SEQUENCE OK, PUTFH OK");
  server.channel.maxoperations = 1;
  EXPECT_EQ(server(request), "SEQUENCE TOO_MANY_OPS");
  server.options.request_overhead = 1;
  EXPECT_EQ(server(request), "SEQUENCE REQ_TOO_BIG");
}

TEST(CompoundServer, EnforcesTheReplyLimitsToTheByte) {
  const auto answer = [](uint32_t most, uint32_t most_cached, bool cache_this,
                         uint32_t overhead = 0) {
    Server server{.options = {.reply_overhead = overhead}};
    server.channel.maxresponsesize = most;
    server.channel.maxresponsesize_cached = most_cached;
    return server(Request({}, Sequence4Args{.cachethis = cache_this}, Putfh4Args{}, Getfh4Args{}));
  };
  const std::string before = "SEQUENCE OK, PUTFH OK, GETFH ";
  EXPECT_EQ(answer(116, 116, true), before + "OK");
  EXPECT_EQ(answer(115, 116, true), before + "REP_TOO_BIG");
  EXPECT_EQ(answer(116, 115, true), before + "REP_TOO_BIG_TO_CACHE");
  EXPECT_EQ(answer(116, 115, false), before + "OK");
  EXPECT_EQ(answer(116, 116, false, 1), before + "REP_TOO_BIG");
  EXPECT_EQ(answer(0, 0, false), "SEQUENCE REP_TOO_BIG");
}

TEST(CompoundServer, SaysResourceOnlyInMinorVersionZero) {
  EXPECT_EQ(Server{.limit = 50}(Request({.minor_version = 0}, Getfh4Args{})), "GETFH RESOURCE");
  Server server{.instead_of = NfsOpnum4::kGetfh,
                .instead = [](CompoundServer& c) { c.Reply(Getfh4Res(Nfsstat4::kResource)); }};
  EXPECT_EQ(server(Request({}, kSequence, Getfh4Args{})), "SEQUENCE OK, GETFH REP_TOO_BIG");
}

std::string MixedRequest() {
  return Request({.tag = "mixed"}, kSequence, Putfh4Args{}, Open4Args{}, Getfh4Args{},
                 Setattr4Args{}, Readlink4Args{}, Write4Args{}, ReadPlus4Args{.count = 4096},
                 Setattr4Args{}, Rename4Args{}, Getfh4Args{});
}

// Every effect is reported, and OPEN never runs unless GETFH can follow.
void ExpectSound(const Server& server, const std::string& results) {
  EXPECT_TRUE(results.ends_with("REP_TOO_BIG") || results.ends_with("RENAME OK, GETFH OK"))
      << results;
  EXPECT_EQ(results.find("OPEN OK") != std::string::npos,
            results.find("OPEN OK, GETFH OK") != std::string::npos)
      << results;
  size_t reported = 0;
  for (const char* effect : {"OPEN OK", "SETATTR OK", "WRITE OK", "RENAME OK"}) {
    for (size_t at = results.find(effect); at != std::string::npos;
         at = results.find(effect, at + 1))
      ++reported;
  }
  EXPECT_EQ(server.effects, reported) << results;
}

TEST(CompoundServer, GivesASoundReplyAtEverySessionLimit) {
  const std::string request = MixedRequest();
  const std::string whole = Server().Answer(request);
  ASSERT_TRUE(Results(whole).ends_with("RENAME OK, GETFH OK"));
  for (uint32_t limit = 0; limit <= kRpcReplyHeader + whole.size() + 64; ++limit) {
    SCOPED_TRACE(limit);
    Server server;
    server.channel.maxresponsesize = limit;
    const std::string reply = server.Answer(request);
    ExpectSound(server, Results(reply));
    EXPECT_TRUE(kRpcReplyHeader + reply.size() <= limit ||
                Results(reply) == "SEQUENCE REP_TOO_BIG");
    EXPECT_TRUE(limit < kRpcReplyHeader + whole.size() || reply == whole);
  }
}

TEST(CompoundServer, GivesASoundReplyInEveryAmountOfMemory) {
  const std::string request = MixedRequest();
  for (size_t size = 0; size < 760; ++size) {
    for (Server server :
         {Server{.limit = size}, Server{.room = {.scratch = size, .pages = 0}},
          Server{
              .room = {
                  .scratch = 0, .pages = 12, .page_size = size / 8, .fragments = 4 + size % 11}}}) {
      SCOPED_TRACE(size);
      const std::string reply = server.Answer(request);
      if (reply != "no reply") ExpectSound(server, Results(reply));
      EXPECT_TRUE(reply != "no reply" ||
                  size < (server.room.scratch == 0 ? 128 : kRpcReplyHeader + 12));
    }
  }
}

// The room kept for the next failure may be a page of its own, which needs a descriptor.
TEST(CompoundServer, AnswersEveryOperationThatItHandsOutWhenDescriptorsRunShort) {
  const std::string request =
      Request({.minor_version = 0}, Putfh4Args{}, Getfh4Args{}, Putfh4Args{}, Setattr4Args{},
              Putfh4Args{}, Readlink4Args{}, Putfh4Args{});
  for (size_t scratch = kRpcReplyHeader + 20; scratch <= 128; ++scratch) {
    for (const size_t page_size : {4U, 7U, 8U, 9U, 12U, 13U, 20U}) {
      for (size_t fragments = 1; fragments <= 4; ++fragments) {
        Server server{
            .room = {
                .scratch = scratch, .pages = 6, .page_size = page_size, .fragments = fragments}};
        const std::string results = server(request);
        ASSERT_TRUE(results.ends_with(" RESOURCE") || results.ends_with("READLINK OK, PUTFH OK"))
            << results << ": scratch " << scratch << ", " << fragments << " fragments, pages of "
            << page_size;
      }
    }
  }
}

TEST(CompoundServer, WritesTheBodyThatEachFailureNeeds) {
  const auto fail = [](const auto& args, Nfsstat4 status, uint32_t minor_version = 2) {
    Server server{.instead_of = internal::OpTraits<std::decay_t<decltype(args)>>::kOpcode,
                  .instead = [&](CompoundServer& compound) { compound.Fail(status); }};
    const std::string results = server(minor_version == 0 ? Request({.minor_version = 0}, args)
                                                          : Request({}, kSequence, args));
    return results.substr(results.rfind(' ') + 1);
  };
  EXPECT_EQ(fail(Setattr4Args{}, Nfsstat4::kInval), "INVAL");
  EXPECT_EQ(fail(Lock4Args{.locktype = NfsLockType4::kRead}, Nfsstat4::kDenied), "DENIED");
  EXPECT_EQ(fail(Lockt4Args{.locktype = NfsLockType4::kRead}, Nfsstat4::kDenied), "DENIED");
  EXPECT_EQ(fail(Setclientid4Args{}, Nfsstat4::kClidInuse, 0), "CLID_INUSE");
  EXPECT_EQ(fail(Getdeviceinfo4Args{}, Nfsstat4::kToosmall), "TOOSMALL");
  EXPECT_EQ(fail(Layoutget4Args{.iomode = Layoutiomode4::kRead}, Nfsstat4::kLayouttrylater),
            "LAYOUTTRYLATER");
  EXPECT_EQ(fail(Copy4Args{}, Nfsstat4::kOffloadNoReqs), "OFFLOAD_NO_REQS");
}

TEST(CompoundServer, TurnsTheCallersMistakesIntoServerFaultAndNamesThem) {
  const std::pair<std::function<void(CompoundServer&)>, std::string> mistakes[] = {
      {[](CompoundServer&) {}, "it was not answered"},
      {[](CompoundServer& c) { c.Reply(Putfh4Res{}); },
       "it was given a result or a builder that is not its own"},
      {[](CompoundServer& c) { c.Fail(Nfsstat4::kOk); },
       "NFS4_OK was given as the status of a failure"},
      {[](CompoundServer& c) { c.BeginResult().Put(uint32_t{1}); },
       "its result was begun, but not ended"},
      {[](CompoundServer& c) { c.EndResult(Nfsstat4::kOk); },
       "its result was ended, but not begun"},
      {[](CompoundServer& c) {
         c.BeginResult();
         c.EndResult(Nfsstat4::kOk);
       },
       "it was to succeed, but nothing was written or appended"},
      {[](CompoundServer& c) { c.Reply(Getfh4Res::Ok({std::string_view(Pattern(129))})); },
       "a value cannot be encoded: object"},
      {[](CompoundServer& c) {
         const Nfsstat4 status = EncodeRead(c.BeginResult(), {.count = 1}, 1, "a");
         c.CancelResult();
         c.Fail(status);
       },
       "it was given a result or a builder that is not its own"},
      {[](CompoundServer& c) { c.Replay("abcd"); },
       "only the first operation can be replayed, and only from a stored reply"},
  };
  for (const auto& [mistake, cause] : mistakes) {
    Server server{.instead_of = NfsOpnum4::kGetfh, .instead = mistake};
    EXPECT_EQ(server(Request({}, kSequence, Getfh4Args{}, Putfh4Args{})),
              "SEQUENCE OK, GETFH SERVERFAULT");
    EXPECT_EQ(server.problem, "GETFH (operation 1) failed: " + cause);
  }
}

TEST(CompoundServer, KeepsTheFirstAnswer) {
  const std::function<void(CompoundServer&)> seconds[] = {
      [](CompoundServer& c) { c.Reply(Putfh4Res{}); },
      [](CompoundServer& c) { c.Fail(Nfsstat4::kIo); },
      [](CompoundServer& c) { c.BeginResult().Put(uint32_t{1}); },
      [](CompoundServer& c) { c.EndResult(EncodeRead(c.BeginResult(), {.count = 1}, 1, "a")); },
  };
  for (const auto& second : seconds) {
    Server server{.instead_of = NfsOpnum4::kPutfh, .instead = [&](CompoundServer& c) {
                    c.Reply(Putfh4Res{});
                    second(c);
                  }};
    EXPECT_EQ(server(Request({}, kSequence, Putfh4Args{}, Getfh4Args{})),
              "SEQUENCE OK, PUTFH OK, GETFH OK");
    EXPECT_EQ(server.problem,
              "PUTFH (operation 1) keeps its first answer: an answer or a builder came when no "
              "operation was open for it");
  }
}

TEST(CompoundServer, NamesWhatRanOut) {
  const auto problem_of = [](Server server, const auto& args) {
    server(Request({}, kSequence, args));
    return server.problem;
  };
  const ReadPlus4Args read = {.count = 4096};
  EXPECT_EQ(problem_of({}, read), "no problem");
  EXPECT_EQ(problem_of({.room = {.pages = 0}}, read),
            "READ_PLUS (operation 1) failed: the buffer's pages ran out");
  EXPECT_EQ(problem_of({.room = {.fragments = 1}}, read),
            "READ_PLUS (operation 1) failed: the buffer's descriptors (fragments) ran out");
  EXPECT_EQ(problem_of({.room = {.pages = 1, .page_size = 50}}, read),
            "READ_PLUS (operation 1) is short: the buffer's pages ran out");
  EXPECT_EQ(problem_of({.room = {.scratch = 100, .pages = 0}}, Getfh4Args{}),
            "GETFH (operation 1) failed: the buffer's scratch memory and pages ran out");
  Server limited;
  limited.limit = 100;
  EXPECT_EQ(problem_of(limited, Rename4Args{}),
            "RENAME (operation 1) failed: the message has reached its size limit");
}

TEST(CompoundServer, DropsABegunResultThatFails) {
  Server server{.instead_of = NfsOpnum4::kRead, .instead = [](CompoundServer& compound) {
                  compound.BeginResult().ReserveSpaceVec(100);
                  compound.EndResult(Nfsstat4::kIo);
                }};
  EXPECT_EQ(server(Request({}, kSequence, Read4Args{}, Getfh4Args{})), "SEQUENCE OK, READ IO");
}

TEST(CompoundServer, ReplaysAStoredReply) {
  const std::string stored = Server().Answer(Pieces(MixedRequest(), 3).bytes());
  const std::string retry = Request({.tag = "another tag"}, kSequence, Putfh4Args{});
  Server server{.instead_of = NfsOpnum4::kSequence,
                .instead = [&](CompoundServer& c) { c.Replay(stored); }};
  EXPECT_EQ(server.Answer(retry), stored);
  EXPECT_EQ(server.Answer(Pieces(retry, 1, 1).bytes()), stored);
  server.limit = 100;
  EXPECT_EQ(server(retry), "SEQUENCE REP_TOO_BIG");
}

TEST(CallbackServer, FollowsTheSameRules) {
  const auto answer = [](uint32_t minor_version, const auto&... args) {
    DirtyMessage request;
    CallbackClient client(request.encoder, {.minor_version = minor_version, .callback_ident = 7});
    (client.Add(args), ...);
    const std::string bytes = request.Finish();
    Decoder decoder(bytes);
    DirtyMessage reply;
    CallbackServer server(decoder, reply.encoder);
    while (const NfsCbArgop4* op = server.Next()) {
      op->if_sequence() != nullptr ? server.Reply(CbSequence4Res::Ok({}))
                                   : server.Reply(CbRecall4Res{});
    }
    EXPECT_TRUE(server.Finish());
    return Results<CbCompound4Res>(reply.Finish());
  };
  EXPECT_EQ(answer(1, CbSequence4Args{}, CbRecall4Args{}), "CB_SEQUENCE OK, CB_RECALL OK");
  EXPECT_EQ(answer(0, CbRecall4Args{}), "CB_RECALL OK");
  EXPECT_EQ(answer(1, CbRecall4Args{}), "CB_RECALL OP_NOT_IN_SESSION");
  EXPECT_EQ(answer(1, CbSequence4Args{}, CbOffload4Args{}),
            "CB_SEQUENCE OK, CB_ILLEGAL OP_ILLEGAL");
}

}  // namespace
}  // namespace nfsxdr::testing
