// A client whose file others use too, and whose server misleads it or loses its state.
#include <string>

#include "gtest/gtest.h"
#include "tests/client/scenarios.h"
#include "tests/client/sessions_fixture.h"

namespace nfsxdr::testing {
namespace {

constexpr auto kNoReadPlus = ServerHabits::ReadPlus::kNotSupported;

// Runs `check` once for each place among a job's calls, with `intrude` run there.
void AtEveryCall(std::optional<Simulation>& run, const std::function<void()>& begin,
                 const std::function<void()>& intrude, const std::function<void()>& check) {
  for (int place = 1, calls = 1; place <= calls; ++place) {
    begin();
    calls = 0;
    run->after_call = [&] {
      if (++calls == place) intrude();
    };
    check();
  }
}

TEST_F(Sessions, AWriteThatEndsInZerosKeepsWhatAnotherWroteFurtherOn) {
  for (const bool holes : {false, true}) {
    const std::string mine = Stripes(4096, 4096, 1);
    const std::string other(4096, 'B');
    AtEveryCall(
        run, [&] { Begin(""); },
        [&] { run->server.cached.append(8192 - run->server.cached.size(), '\0').append(other); },
        [&] {
          EXPECT_EQ(run->Write(0, mine, {.holes = holes, .min_hole = 4096}), "");
          EXPECT_TRUE(run->server.cached == mine + other);
        });
  }
}

TEST_F(Sessions, AWriteIsNotMixedWithOneThatCameJustBefore) {
  for (const bool holes : {false, true}) {
    const std::string mine = Stripes(4096, 4096, 1).append(4096, 'A');
    const std::string other(mine.size(), 'B');
    AtEveryCall(
        run, [&] { Begin(""); }, [&] { run->server.cached = other; },
        [&] {
          EXPECT_EQ(run->Write(0, mine, {.holes = holes}), "");
          EXPECT_TRUE(run->server.cached == mine || run->server.cached == other);
        });
  }
}

TEST_F(Sessions, WritesZerosAsZerosUnlessAskedForHoles) {
  const std::string zeros(16 * kIo, '\0');
  for (const bool holes : {false, true}) {
    Begin(std::string(kIo, 'x'));
    EXPECT_EQ(run->Write(0, zeros, {.holes = holes}), "");
    EXPECT_TRUE(run->server.durable == zeros);
    EXPECT_EQ(run->writer.stats().deallocates != 0, holes);
    EXPECT_EQ(WireBytes() < kIo, holes);
  }
}

TEST_F(Sessions, SendsShortRunsOfZerosAsData) {
  const std::string mixed = Stripes(4096, 4096, 128);
  run.emplace(entropy, ServerHabits(), ClientOptions());
  ASSERT_EQ(run->Open(), "");
  EXPECT_EQ(run->Write(0, mixed, {.holes = true}), "");
  EXPECT_EQ(run->writer.stats().calls, 1);
  EXPECT_EQ(run->Copy(mixed), "");
  EXPECT_EQ(run->writer.stats().calls, 1);
  EXPECT_TRUE(run->server.durable == mixed);
}

TEST_F(Sessions, ACallThatTimedOutNeverRunsAfterALaterOne) {
  Begin("");
  run->clients_give_up = true;
  run->delivers_held_calls = false;
  // More often than the server allows a client sessions.
  for (int times = 0; times < 20; ++times) {
    Removal removal;
    removal.name = "late";
    run->hold_next_call = true;
    run->session.Submit(removal, ClientCall::Effect::kOnce);
    ASSERT_TRUE(run->RunUntil([&] { return removal.outcome.has_value(); }));
    ASSERT_EQ(removal.outcome->kind, ClientError::Kind::kConnection);
    ASSERT_EQ(run->Write(0, "new"), "");
    run->DeliverHeldCalls();
    ASSERT_EQ(run->server.removals["late"], 0);
  }
}

TEST_F(Sessions, ReadsToWhereTheFileEndsNow) {
  Begin("abcd");
  run->server.cached.append(40 * kIo, '\0').append("appended");
  EXPECT_EQ(run->Walk(kWhole, kScaled), "");
  run->server.cached.append("more");
  EXPECT_EQ(run->Read({0, 41 * kIo}, kScaled), "");
  run->server.cached.resize(kIo);
  EXPECT_EQ(run->Read({0, 20 * kIo}, kScaled), "");
  run->server.cached.resize(5);
  EXPECT_EQ(run->Walk({0, 100}), "");
  EXPECT_EQ(run->reader.stats().method, ReadMethod::kReadPlus);
}

TEST_F(Sessions, FindsDataThatTheServersSeekSeesOnlyAfterACommit) {
  for (const bool commit : {true, false}) {
    Begin(Stripes(4096, 30 * kIo, 2),
          {.read_plus = kNoReadPlus, .seeks_on_disk = true, .commit = commit});
    run->server.cached.replace(8 * kIo, 5, "dirty");
    EXPECT_EQ(run->Walk(kWhole, kScaled), "");
    EXPECT_EQ(run->reader.stats().unproved.empty(), commit);
    EXPECT_EQ(WireBytes() < 10 * kIo, commit);
  }
}

TEST_F(Sessions, SkipsUnprovedHolesOnRequest) {
  Begin(Stripes(4096, 30 * kIo, 2), {.read_plus = kNoReadPlus, .commit = false});
  EXPECT_EQ(run->Walk(kWhole, {.min_seek_hole = kIo, .trust_seeks = true}), "");
  EXPECT_LT(WireBytes(), 10 * kIo);
}

TEST_F(Sessions, BelievesNoServerThatFindsNeitherDataNorHole) {
  Begin(Stripes(4096, 30 * kIo, 3), {.read_plus = kNoReadPlus, .seek_finds_nothing = true});
  EXPECT_EQ(run->Walk(kWhole, kScaled), "");
  EXPECT_EQ(run->reader.stats().unproved, "the server's SEEK contradicts itself");
}

// Opens the file and denies writes to others, or closes it again.
struct Denial final : ClientCall {
  void Encode(ClientRequest& request) override {
    request.Add(Putfh4Args{"file"});
    if (stateid) return request.Add(Close4Args{.open_stateid = *stateid});
    request.Add(Open4Args{.share_access = kOpen4ShareAccessRead,
                          .share_deny = kOpen4ShareDenyWrite,
                          .owner = {0, "denier"},
                          .claim = OpenClaim4(OpenClaimType4::kFh)});
  }
  void OnReply(const ClientReply& reply) override {
    Open4Res opened;
    if (!stateid && reply.Decode(Putfh4Res(), opened).ok()) stateid = opened.if_resok4()->stateid;
  }
  void OnFailure(const ClientError& error) override { ADD_FAILURE() << error.message; }

  std::optional<Stateid4> stateid;
};

TEST_F(Sessions, WritesAgainOnceAnotherClientStopsDenyingIt) {
  Begin("");
  run->Restart();
  ClientSession& other = run->AddClient({}).session;
  Denial denial;
  const auto toggle = [&] {
    other.Submit(denial, ClientCall::Effect::kOnce);
    return run->RunUntil([&] { return other.idle(); });
  };
  ASSERT_TRUE(toggle() && denial.stateid);
  EXPECT_EQ(run->Write(0, "a"),
            "the server lost the open, and refuses another: NFS4ERR_SHARE_DENIED");
  ASSERT_TRUE(toggle());
  EXPECT_EQ(run->Write(0, "b"), "");
  EXPECT_EQ(run->server.durable, "b");
}

TEST_F(Sessions, OpensAFileAgainWhoseOpenWasDropped) {
  Begin("contents");
  for (int times = 0; times < 8; ++times) {
    run->server.drop_an_open = true;
    EXPECT_EQ(times % 2 == 0 ? run->Write(0, "C") : run->Read({0, 8}), "");
  }
  EXPECT_EQ(run->server.opens_dropped, 8);
  EXPECT_EQ(run->session.sessions_made(), 1);
}

TEST_F(Sessions, WaitsOutALongGracePeriod) {
  Begin("", {.reclaims = true, .grace = std::chrono::seconds(135)});
  run->Restart();
  ClientFile& file = run->AddClient({}).file;
  file.Open("dir/file");
  const ClientTime start = run->now;
  // The first client keeps silent, so that the period cannot end early.
  run->session.Abort({ClientError::Kind::kCancelled});
  ASSERT_TRUE(run->RunUntil([&] { return !file.busy(); }));
  EXPECT_EQ(file.error().message, "");
  EXPECT_GE(run->now - start, std::chrono::seconds(135));
}

}  // namespace
}  // namespace nfsxdr::testing
