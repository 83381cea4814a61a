// The client's side of the session layer against the server's side, with no socket between them.

#include <cstdlib>
#include <functional>
#include <optional>
#include <string>

#include "gtest/gtest.h"
#include "nfsxdr/nfs4/calling/encode_call.h"
#include "tests/client/parser_check.h"
#include "tests/client/scenarios.h"
#include "tests/client/sessions_fixture.h"
#include "tests/support/allocations.h"

namespace nfsxdr::testing {
namespace {

using enum ServerHabits::ReadPlus;

// For a long run: scripts/test -c opt --test_env=NFSXDR_SEEDS=10000 //tests/client:simulation_test
SimulationTally CheckSeeds(std::string (*check)(Entropy&, SimulationTally&)) {
  const char* const wanted = std::getenv("NFSXDR_SEEDS");
  const uint64_t seeds = wanted != nullptr ? std::stoull(wanted) : 200;
  SimulationTally tally;
  for (uint64_t seed = 0; seed < seeds && !::testing::Test::HasFailure(); ++seed) {
    Entropy entropy(seed);
    EXPECT_EQ(check(entropy, tally), "") << "seed " << seed;
  }
  for (const uint64_t count : {tally.cuts, tally.drops, tally.orphan_calls, tally.restarts,
                               tally.expiries, tally.opens_dropped, tally.rewrites}) {
    EXPECT_GE(count, 3);
  }
  return tally;
}

TEST(Simulation, RunsNothingTwiceAndLosesNoCommittedByte) {
  EXPECT_GE(CheckSeeds(CheckOneWriter).uncertain_calls, 1);
}

TEST(Simulation, LosesNoAcknowledgedByteOfManyWritersAndRunsNoCallLate) {
  EXPECT_GE(CheckSeeds(CheckManyWriters).calls_after_giving_up, 20);
}

TEST(ReadParser, AgreesWithLandingHoweverTheResultIsCut) {
  int valid_results = 0;
  for (uint64_t seed = 0; seed < 5000; ++seed) {
    Entropy entropy(seed);
    bool valid = false;
    ASSERT_EQ(CheckParser(entropy, &valid), "") << "seed " << seed;
    valid_results += valid ? 1 : 0;
  }
  EXPECT_GT(valid_results, 2000);
  EXPECT_LT(valid_results, 4500);
}

TEST_F(Sessions, KeepsLongHolesOffTheWireInTheBestWayThatTheServerHas) {
  const struct {
    ServerHabits habits;
    ReadMethod method;
    const char* reason;
  } cases[] = {
      {{}, ReadMethod::kReadPlus, ""},
      {{kOnlyData}, ReadMethod::kSeekAndRead, "the server's READ_PLUS sends holes as data"},
      {{kEmpty}, ReadMethod::kSeekAndRead, "the server's READ_PLUS returns no bytes"},
      {{kNotSupported}, ReadMethod::kSeekAndRead, "the server does not support READ_PLUS"},
      {{kNotSupported, false}, ReadMethod::kRead, "the server does not support READ_PLUS"},
  };
  const std::string contents = Stripes(2 * kIo, 30 * kIo, 4);
  for (const auto& [habits, method, reason] : cases) {
    Begin(contents, habits);
    EXPECT_EQ(run->Walk(kWhole, kScaled), "");
    EXPECT_EQ(run->reader.stats().method, method);
    EXPECT_EQ(run->reader.stats().reason, reason);
    EXPECT_EQ(WireBytes() < contents.size() / 8, habits.seek) << WireBytes();
    // What it has learnt saves the trial.
    EXPECT_EQ(run->Read({0, contents.size()}, kScaled), "");
    const ReadStats& again = run->reader.stats();
    EXPECT_EQ(method == ReadMethod::kReadPlus ? again.seek_calls : again.read_plus_calls, 0);
  }
}

TEST_F(Sessions, SeeksRarelyAmongSmallHolesAndNeverInADenseFile) {
  Begin(Stripes(4096, 4096, 256), {kOnlyData});
  EXPECT_EQ(run->Walk(kWhole, kScaled), "");
  const ReadStats& stats = run->reader.stats();
  EXPECT_LE(stats.seek_calls, 14);
  EXPECT_LE(stats.read_plus_calls + stats.read_calls, 128);
  Begin(Stripes(kIo, 0, 32), {kOnlyData});
  EXPECT_EQ(run->Walk(kWhole, kScaled), "");
  EXPECT_EQ(run->reader.stats().seek_calls, 0);
}

TEST_F(Sessions, TakesNoTruncatedFileForAHole) {
  for (const ServerHabits& habits : {ServerHabits{}, {kOnlyData}, {kEmpty}}) {
    Begin(Stripes(2 * kIo, 30 * kIo, 2), habits);
    run->after_call = [&] { run->server.cached.resize(3 * kIo); };
    EXPECT_NE(run->Walk(kWhole, kScaled), "");
    EXPECT_EQ(run->reader.error().kind, ClientError::Kind::kChanged);
  }
}

TEST_F(Sessions, LeavesOutPunchesOrWritesZeros) {
  const std::string sparse = Stripes(4096, 8 * kIo, 8);
  const std::string dense(sparse.size() + 1, 'x');
  const struct {
    std::string before;
    bool can_deallocate;
    uint64_t deallocates;
    uint64_t most_bytes;
    uint64_t most_calls;
  } cases[] = {{"", true, 8, 10 * 4096, 3},
               {dense, true, 8, 10 * 4096, 3},
               {"", false, 0, 20 * 4096, 5},
               {dense, false, 0, 2 * sparse.size(), 80}};
  for (const auto& [before, can_deallocate, deallocates, most_bytes, most_calls] : cases) {
    Begin(before, {.deallocate = can_deallocate});
    EXPECT_EQ(run->Copy(sparse, {.pack_writes = true}), "");
    EXPECT_TRUE(run->server.durable == sparse);
    EXPECT_EQ(run->writer.stats().deallocates, deallocates);
    EXPECT_LT(WireBytes(), most_bytes);
    EXPECT_LE(run->writer.stats().calls, most_calls);
  }
}

// Linux 6.12 stores wrong bytes for the second.
TEST_F(Sessions, SendsOneLargeWriteToACallUnlessToldOtherwise) {
  Begin(std::string(16 * 4096, 'x'));
  EXPECT_EQ(run->Copy(Stripes(4096, 4096, 8), {.min_hole = 4096}), "");
  EXPECT_EQ(run->writer.stats().writes, 8);
  EXPECT_EQ(run->writer.stats().deallocates, 8);
  EXPECT_EQ(run->writer.stats().calls, 8);
}

TEST_F(Sessions, ZeroesWhatAnotherClientHasAppended) {
  Begin("");
  run->server.cached.assign(kIo, 'x');
  const std::string zeros(2 * kIo, '\0');
  EXPECT_EQ(run->Write(0, zeros, {.holes = true}), "");
  EXPECT_TRUE(run->server.durable == zeros);
}

TEST_F(Sessions, RenewsItsLeaseWhileIdle) {
  Begin("contents");
  const ClientTime until = run->now + 10 * SimulatedServer::kLease;
  ASSERT_TRUE(run->RunUntil([&] {
    run->server.ExpireLeases(run->now);
    return run->now > until;
  }));
  EXPECT_EQ(run->Read({0, 8}), "");
  EXPECT_EQ(run->session.sessions_made(), 1);
  run->Stall();
  EXPECT_EQ(run->Read({0, 8}), "");
  EXPECT_EQ(run->session.sessions_made(), 2);
}

TEST_F(Sessions, WorksAgainAfterAnAbort) {
  Begin(Stripes(kIo, 0, 20));
  ASSERT_TRUE(run->reader.Start(run->file, kWhole));
  EXPECT_FALSE(run->reader.Start(run->file, kWhole));
  ASSERT_TRUE(run->RunUntil([&] { return run->reader.Next().has_value(); }));
  run->session.Abort({ClientError::Kind::kConnection, "timed out"});
  EXPECT_FALSE(run->reader.busy());
  EXPECT_EQ(run->reader.error().kind, ClientError::Kind::kConnection);
  EXPECT_EQ(run->Walk(kWhole), "");
}

struct OwnCall final : ClientCall {
  void Encode(ClientRequest& request) override { encode(request); }
  void OnReply(const ClientReply& reply) override {
    const ReplyOutcome got = reply.Decode(Putrootfh4Res(), Lookup4Res(), handle);
    successes = got.successes();
    outcome = ClientError::Of(got);
  }
  void OnFailure(const ClientError& error) override { outcome = error; }

  std::function<void(ClientRequest&)> encode;
  Getfh4Res handle;
  uint32_t successes = 0;
  std::optional<ClientError> outcome;
};

TEST_F(Sessions, BuildsTheRequestThatEncodeCallDoesHoweverItIsFilled) {
  const Lookup4Args lookup = {"dir"};
  for (const std::string& data : {std::string(5, 'd'), std::string(4097, 'd')}) {
    const Write4Args write = {.offset = 7, .data = data};
    const std::function<void(ClientRequest&)> ways[] = {
        [&](ClientRequest& to) { to.Add(Putrootfh4Args{}, write, lookup); },
        [&](ClientRequest& to) {
          to.Add(Putrootfh4Args{});
          to.Add(write, lookup);
        },
        [&](ClientRequest& to) {
          to.Add(Putrootfh4Args{});
          EXPECT_EQ(to.compound().Add(write).index, 2);
          to.Add(lookup);
        },
    };
    for (const auto& way : ways) {
      Begin("");
      OwnCall call;
      call.encode = way;
      run->session.Submit(call, ClientCall::Effect::kOnce);
      const Bytes record = run->session.Output(run->now);
      Decoder decoder(record.Slice(kRecordMarkSize));
      CallHeader header;
      Compound4Args compound;
      ASSERT_TRUE(decoder.Get(header) && decoder.Get(compound));
      const Sequence4Args sequence = *(*compound.argarray.begin()).if_sequence();
      InlineXdrBuf<512> expected;
      ASSERT_TRUE(
          EncodeCall(expected, {.xid = header.xid}, sequence, Putrootfh4Args{}, write, lookup)
              .ok());
      EXPECT_TRUE(record == expected.bytes());
      run->session.Abort({ClientError::Kind::kCancelled});
    }
  }
}

TEST_F(Sessions, TellsHowACallOfTheCallersOwnEnded) {
  const struct {
    std::string name;
    ClientError::Kind kind;
    uint32_t successes;
  } cases[] = {{std::string(17 << 10, 'n'), ClientError::Kind::kMisuse, 0},
               {"dir", ClientError::Kind::kNone, 4},
               {"..", ClientError::Kind::kRefused, 2}};
  Begin("");
  for (const auto& expected : cases) {
    OwnCall call;
    call.encode = [&](ClientRequest& to) {
      to.Add(Putrootfh4Args{}, Lookup4Args{expected.name}, Getfh4Args{});
    };
    run->session.Submit(call, ClientCall::Effect::kNone);
    ASSERT_TRUE(run->RunUntil([&] { return call.outcome.has_value(); }));
    EXPECT_EQ(call.outcome->kind, expected.kind) << call.outcome->message;
    EXPECT_EQ(call.successes, expected.successes);
    if (call.outcome->ok()) {
      EXPECT_FALSE(call.handle.if_resok4()->object.empty());
    }
  }
}

TEST_F(Sessions, AllocatesNothingToReadOrWrite) {
  const std::string contents = Stripes(kIo + 4096, 5 * kIo, 4);
  for (const ServerHabits& habits : {ServerHabits{}, {kOnlyData}}) {
    Begin(contents, habits);
    run->count_allocations = AllocationsMade;
    EXPECT_EQ(run->Walk(kWhole, kScaled), "");
    EXPECT_EQ(run->Read({5, contents.size()}, kScaled), "");
    EXPECT_EQ(run->Write(7, contents), "");
    EXPECT_EQ(run->Write(7, contents, {.holes = true}), "");
    EXPECT_EQ(run->Copy(contents), "");
    EXPECT_EQ(run->client_allocations, 0);
  }
}

}  // namespace
}  // namespace nfsxdr::testing
