// A client's requests against the simulated server: unstable writes, cancelling and locks.
#include <cstdlib>
#include <string>

#include "gtest/gtest.h"
#include "tests/client/engine_simulation.h"
#include "tests/client/scenarios.h"

namespace nfsxdr::testing {
namespace {

TEST(ManyRequests, KeepEveryPromiseThroughMishaps) {
  const char* const asked = std::getenv("NFSXDR_SEEDS");
  SimulationTally tally;
  for (uint64_t seed = 1; seed <= (asked != nullptr ? std::stoull(asked) : 200); ++seed) {
    Entropy entropy(seed);
    ASSERT_EQ(CheckManyRequests(entropy, tally), "") << "seed " << seed;
  }
  EXPECT_GT(tally.rewrites, 20);
  EXPECT_GT(tally.cancelled_requests, 200);
  EXPECT_GT(tally.refusals_for_lost_locks, 20);
}

class Requests : public ::testing::Test {
 protected:
  static constexpr size_t kPiece = 4096;

  void Begin(const ServerHabits& habits = {}, uint32_t connections = 1) {
    run.emplace(entropy, habits);
    peer = &run->AddPeer({.io_size = kPiece, .connections = connections}, 4 * kPiece);
    other = &run->AddPeer({.io_size = kPiece});
    file = run->Open(*peer);
    others = run->Open(*other);
    ASSERT_TRUE(file && others);
  }

  ClientError Do(remote::Task<ClientError> task) { return run->Finish(*peer, std::move(task)); }
  ClientError Write(uint64_t offset, const std::string& data) {
    return Do(remote::op::Write(file, offset, data, /*stable=*/false));
  }
  std::string Read() {
    std::string memory(64, '?');
    const auto count = run->Finish(
        *peer, remote::op::Read(file, 0, std::as_writable_bytes(std::span(memory)), {}));
    return count.ok() ? memory.substr(0, *count) : count.error().message;
  }
  Nfsstat4 OtherLocks(FileRange range) {
    return run->Finish(*other, remote::op::Lock(others, range, LockKind::kShared)).status;
  }

  Entropy entropy{1};
  std::optional<EngineSimulation> run;
  EngineSimulation::Peer* peer = nullptr;
  EngineSimulation::Peer* other = nullptr;
  remote::FilePtr file;
  remote::FilePtr others;
};

TEST_F(Requests, ReadTheirOwnWritesAfterARestart) {
  Begin();
  ASSERT_TRUE(Write(0, "aaaaaa").ok() && Write(2, "bb").ok());
  EXPECT_EQ(run->server.durable, "");
  run->Restart();
  EXPECT_EQ(Read(), "aabbaa");
  ASSERT_TRUE(Write(6, "c").ok());
  run->Restart();
  EXPECT_EQ(run->Finish(*peer, remote::op::Stat(peer->engine, "dir/file", true))->size, 7);
}

TEST_F(Requests, BringBackNothingThatWasCutOffByName) {
  Begin();
  ASSERT_TRUE(Write(0, "abcdef").ok());
  ASSERT_TRUE(Do(remote::op::SetAttributes(peer->engine, "dir/file", {.size = 2}, true)).ok());
  run->Restart();
  EXPECT_EQ(Do(remote::op::Flush(file)).message, "");
  EXPECT_EQ(run->server.durable, "ab");
}

TEST_F(Requests, BringBackNothingThatALaterWriteReplaced) {
  Begin();
  for (int steps = 0; steps < 120; ++steps) {
    ASSERT_TRUE(Write(0, "aaaa").ok());
    run->Restart();
    peer->engine.Spawn(remote::op::Flush(file));
    for (int step = 0; step < steps && !peer->engine.idle(); ++step) run->Step();
    ASSERT_TRUE(Do(remote::op::Write(file, 1, "bb", /*stable=*/steps % 2 == 0)).ok());
    ASSERT_TRUE(Do(remote::op::Flush(file)).ok());
    ASSERT_EQ(run->server.durable, "abba") << steps;
  }
}

TEST_F(Requests, KeepNoMoreUnflushedThanTheyMay) {
  Begin();
  const std::string data(40 * kPiece, 'x');
  ASSERT_TRUE(Write(0, data).ok());
  EXPECT_LE(file->shared->journal.entries().size(), 4);
  run->Restart();
  EXPECT_EQ(Do(remote::op::Close(file)).message, "");
  EXPECT_TRUE(run->server.durable == data);
}

TEST_F(Requests, ReportALateErrorAtEveryFlushAndAtClose) {
  Begin({.commit = false});
  ASSERT_TRUE(Write(0, std::string(kPiece, 'x')).ok() &&
              Write(kPiece, std::string(kPiece, 'y')).ok());
  // The commit in the background fails, with no request waiting for it.
  ASSERT_TRUE(run->RunUntil([&] { return peer->engine.idle(); }));
  ASSERT_TRUE(file->shared->journal.empty());
  EXPECT_EQ(Do(remote::op::Flush(file)).ToErrno(), EROFS);
  EXPECT_EQ(Do(remote::op::Flush(file)).ToErrno(), EROFS);
  EXPECT_EQ(Do(remote::op::Close(file)).ToErrno(), EROFS);
}

TEST_F(Requests, WaitForACancelledWriteThatIsOnItsWay) {
  Begin({}, 2);
  ClientError cancelled;
  run->holds_calls = true;
  const RequestId id = peer->engine.Start(remote::op::Write(file, 0, "old", false),
                                          [&](const ClientError& error) { cancelled = error; });
  ASSERT_TRUE(run->RunUntil([&] { return run->calls_on_their_way() == 1; }));
  peer->engine.Cancel(id, {ClientError::Kind::kCancelled});
  EXPECT_EQ(cancelled.ToErrno(), ECANCELED);
  const uint64_t sent = peer->engine.session.bytes_sent();
  peer->engine.Start(remote::op::Ping(peer->engine), [](const ClientError&) {});
  for (int steps = 0; steps < 20; ++steps) run->Step();
  EXPECT_EQ(peer->engine.session.bytes_sent(), sent);
  run->holds_calls = false;
  EXPECT_EQ(Read(), "old");
}

TEST_F(Requests, UseEveryConnection) {
  Begin({}, 3);
  ASSERT_TRUE(Write(0, std::string(40 * kPiece, 'x')).ok());
  for (const auto& connection : peer->connections) EXPECT_GT(connection.calls, 3);
}

TEST_F(Requests, ReclaimWhatIsLeftOfTheirLocks) {
  Begin({.reclaims = true});
  ASSERT_TRUE(Do(remote::op::Lock(file, {0, 30}, LockKind::kExclusive)).ok());
  ASSERT_TRUE(Do(remote::op::Unlock(file, {10, 10})).ok());
  run->Restart();
  EXPECT_EQ(Write(0, "mine").message, "");
  EXPECT_EQ(OtherLocks({9, 1}), Nfsstat4::kDenied);
  EXPECT_EQ(OtherLocks({20, 1}), Nfsstat4::kDenied);
  EXPECT_EQ(OtherLocks({10, 10}), Nfsstat4::kOk);
  EXPECT_EQ(Do(remote::op::Close(file)).message, "");
  EXPECT_EQ(OtherLocks({0, 30}), Nfsstat4::kOk);
}

TEST_F(Requests, ReclaimOneLockThoughAnotherIsUnlockedMeanwhile) {
  for (int steps = 0; steps < 80; steps += 2) {
    file = others = nullptr;
    Begin({.reclaims = true});
    for (const uint64_t offset : {0, 20})
      ASSERT_TRUE(Do(remote::op::Lock(file, {offset, 10}, LockKind::kExclusive)).ok());
    run->Restart();
    peer->engine.Spawn(remote::op::Ping(peer->engine));
    for (int step = 0; step < steps && !peer->engine.idle(); ++step) run->Step();
    ASSERT_EQ(Do(remote::op::Unlock(file, {20, 10})).message, "");
    EXPECT_EQ(OtherLocks({0, 1}), Nfsstat4::kDenied) << steps;
    EXPECT_EQ(OtherLocks({20, 1}), Nfsstat4::kOk) << steps;
  }
}

TEST_F(Requests, CopyThroughTheClientFromAFileThatIsClosedRightAfter) {
  Begin();
  ASSERT_TRUE(Write(0, "abc").ok());
  const remote::FilePtr source = run->Open(*peer);
  peer->engine.Start(remote::op::CopyRange(file, 3, source, {0, UINT64_MAX}),
                     [](const ClientOr<uint64_t>& count) { EXPECT_EQ(count.error().message, ""); });
  EXPECT_EQ(Do(remote::op::Close(source)).message, "");
  EXPECT_EQ(run->server.durable, "abcabc");
}

TEST_F(Requests, WriteNothingUnderALostLockNotEvenAgain) {
  Begin();
  ASSERT_TRUE(Do(remote::op::Lock(file, {0, 10}, LockKind::kExclusive)).ok() &&
              Write(0, "mine").ok());
  run->Restart();
  ASSERT_EQ(OtherLocks({0, 10}), Nfsstat4::kOk);
  EXPECT_EQ(Write(0, "more").kind, ClientError::Kind::kLockLost);
  EXPECT_EQ(Do(remote::op::PunchHole(file, {0, 1})).kind, ClientError::Kind::kLockLost);
  EXPECT_NE(Read().find("lost a lock"), std::string::npos);
  EXPECT_EQ(Do(remote::op::Flush(file)).kind, ClientError::Kind::kLockLost);
  EXPECT_EQ(Do(remote::op::Unlock(file, {0, 10})).message, "");
  EXPECT_EQ(Read(), "");
  EXPECT_EQ(Do(remote::op::Close(file)).kind, ClientError::Kind::kLockLost);
}

}  // namespace
}  // namespace nfsxdr::testing
