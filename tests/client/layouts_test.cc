// The client's layouts and its back channel, against a SimulatedCluster.
#include <cstdlib>
#include <string>

#include "gtest/gtest.h"
#include "nfsxdr/rpc/whole_message.h"
#include "nfsxdr/xdr/text.h"
#include "tests/client/cluster_simulation.h"
#include "tests/client/scenarios.h"

namespace nfsxdr::testing {
namespace {

namespace op = remote::op;

ClusterTally CheckLayoutSeeds(uint64_t usual, bool garbles) {
  const char* const asked = std::getenv("NFSXDR_SEEDS");
  ClusterTally tally;
  for (uint64_t seed = 1; seed <= (asked != nullptr ? std::stoull(asked) : usual); ++seed) {
    Entropy entropy(seed);
    EXPECT_EQ(CheckManyLayouts(entropy, tally, garbles), "") << "seed " << seed;
  }
  return tally;
}

TEST(ManyLayouts, LoseNoByteAndNeverHang) {
  const ClusterTally tally = CheckLayoutSeeds(100, /*garbles=*/false);
  EXPECT_GT(tally.recalls_answered, 50);
  EXPECT_GT(tally.recalls_crossed, 10);
  EXPECT_GT(tally.replays, 3);
  EXPECT_GT(tally.binds, 25);
  EXPECT_GT(tally.revocations, 10);
  EXPECT_GT(tally.errors_reported, 10);
  EXPECT_GT(tally.delegations_returned, 25);
  EXPECT_GT(tally.late_writes_fenced, 0);
  EXPECT_GT(tally.through_data_servers, tally.through_metadata / 2);
}

TEST(ManyLayouts, ComeToAnEndWhateverTheServersSend) {
  EXPECT_GT(CheckLayoutSeeds(30, /*garbles=*/true).layouts, 25);
}

class OneLayout : public ::testing::Test {
 protected:
  using Health = ClusterSimulation::Health;

  void Start(const ClusterHabits& habits, const OpenMode& mode = {.write = true}) {
    file.reset();
    tally = {};
    run.emplace(entropy, habits, tally);
    run->cluster.storage.Store(contents);
    file = *run->Finish(op::Open(run->engine, "file", mode));
  }
  void TearDown() override { EXPECT_EQ(run->cluster.fault, ""); }

  std::string Read() {
    std::string memory(contents.size() + 100, '?');
    const auto count =
        run->Finish(op::Read(file, 0, std::as_writable_bytes(std::span(memory)), {}));
    return count.ok() ? memory.substr(0, *count) : count.error().message;
  }
  std::string Write(bool stable) {
    for (char& byte : contents) ++byte;
    return run->Finish(op::Write(file, 0, contents, stable)).message;
  }

  static constexpr ClusterHabits kMirrored = {
      .type = Layouttype4::kFlexFiles, .mirrors = 2, .nfs3 = 0b0110};

  Entropy entropy{1};
  ClusterTally tally;
  std::string contents = std::string(10'000, 'a') + std::string(10'001, 'b');
  std::optional<ClusterSimulation> run;
  remote::FilePtr file;
};

TEST_F(OneLayout, KeepsAllDataOffTheMetadataServer) {
  for (const ClusterHabits& habits :
       {ClusterHabits{}, ClusterHabits{.dense = true, .commits_through_metadata = true},
        ClusterHabits{.segment = 5000}, kMirrored}) {
    Start(habits);
    contents += "more";
    EXPECT_EQ(Write(/*stable=*/false), "");
    EXPECT_TRUE(Read() == contents);
    EXPECT_TRUE(run->Finish(op::Close(file)).ok());
    EXPECT_TRUE(run->cluster.storage.Contents() == contents);
    EXPECT_EQ(tally.through_metadata, 0);
    EXPECT_EQ(tally.through_data_servers, (habits.mirrors + 1) * contents.size());
    EXPECT_EQ(run->cluster.fault, "");
  }
}

TEST_F(OneLayout, MovesNoZerosOfAHole) {
  contents.replace(2048, 16384, 16384, '\0');
  Start({});
  EXPECT_TRUE(Read() == contents);
  EXPECT_EQ(tally.through_data_servers + tally.through_metadata, contents.size() - 16384);
}

TEST_F(OneLayout, ReadsAnotherMirrorAndReportsTheFirst) {
  Start(kMirrored);
  run->health = {Health::kWell, Health::kRefuses, Health::kWell, Health::kWell, Health::kSleeps};
  for (int layouts = 0; layouts < 8; ++layouts) {
    EXPECT_TRUE(Read() == contents);
    run->engine.layouts.GiveBack(file->shared);
  }
  EXPECT_EQ(tally.through_metadata, 0);
  EXPECT_GT(tally.errors_reported, 0);
}

TEST_F(OneLayout, WritesAgainWhatADeadServerHadNotCommitted) {
  Start({});
  EXPECT_EQ(Write(/*stable=*/false), "");
  run->health[1] = Health::kRefuses;
  run->Restart(1);
  EXPECT_TRUE(run->Finish(op::Flush(file)).ok());
  EXPECT_TRUE(run->cluster.storage.Contents() == contents);
  EXPECT_GT(tally.errors_reported, 0);

  // It is tried again after a while.
  run->health[1] = Health::kWell;
  run->cluster.now += remote::Layouts::kDownTime + std::chrono::seconds(1);
  tally.through_metadata = 0;
  EXPECT_EQ(Write(/*stable=*/true), "");
  EXPECT_EQ(tally.through_metadata, 0);
}

TEST_F(OneLayout, IsNotWrittenUnderWhatACancelledWriteLeftInAnotherCache) {
  Start({});
  file->shared->layout.rest_until(StepKind::kWrite) = run->cluster.now + std::chrono::seconds(1);
  const std::string earlier(contents.size(), '?');
  const RequestId request = run->engine.Start(op::WriteBorrowed(file, 0, earlier, nullptr, {}),
                                              [](const ClientError&) {});
  EXPECT_TRUE(run->RunUntil([&] { return tally.through_metadata != 0; }));
  run->engine.Cancel(request, {ClientError::Kind::kCancelled});
  EXPECT_TRUE(run->Settle());
  run->cluster.now += std::chrono::seconds(1);
  EXPECT_EQ(Write(/*stable=*/true), "");
  EXPECT_EQ(tally.through_data_servers, contents.size());
  EXPECT_TRUE(run->Finish(remote::CommitFile(run->engine.session, file->shared->handle)).ok());
  EXPECT_TRUE(run->cluster.storage.Contents() == contents);
}

TEST_F(OneLayout, IsReturnedBeforeAnythingIsWrittenPastALateWrite) {
  Start({});
  EXPECT_EQ(Write(/*stable=*/true), "");
  run->health = {Health::kRefuses, Health::kSleeps, Health::kWell};
  EXPECT_NE(Write(/*stable=*/true), "");
  run->health[SimulatedCluster::kMetadata] = Health::kWell;
  EXPECT_EQ(Write(/*stable=*/true), "");
  run->health[1] = Health::kWell;
  EXPECT_TRUE(run->Settle() && run->Finish(op::Close(file)).ok());
  EXPECT_GT(tally.late_writes_fenced, 0);
  EXPECT_TRUE(run->cluster.storage.Contents() == contents);
}

TEST_F(OneLayout, TellsTheEndOfADataFileFromThatOfTheFile) {
  contents.replace(3000, std::string::npos, 9000, '\0');
  Start(kMirrored);
  EXPECT_TRUE(Read() == contents);
  contents.resize(5000);
  run->cluster.storage.Store(contents);
  EXPECT_TRUE(Read() == contents);
}

TEST_F(OneLayout, IsNotUsedOnceTheLeaseMayHaveRunOut) {
  Start({});
  run->cluster.fences = false;
  std::string first(10, '?');
  const auto read = [&] { return op::Read(file, 0, std::as_writable_bytes(std::span(first)), {}); };
  EXPECT_TRUE(run->Finish(read()).ok());
  run->cluster.now += 2 * SimulatedCluster::kLease;
  run->cluster.ExpireLease();
  // The first stripe moves, and its old server keeps the old bytes.
  StripedStorage& storage = run->cluster.storage;
  storage.first_stripe = 1;
  storage.Store("new bytes!");
  storage.disks[0].stable = "stale ones";
  EXPECT_TRUE(run->Finish(read()).ok());
  EXPECT_EQ(first, "new bytes!");
}

TEST_F(OneLayout, GivesAnOpenForReadingNoWrite) {
  Start(kMirrored);
  EXPECT_EQ(Write(/*stable=*/true), "");
  const remote::FilePtr writer =
      std::exchange(file, *run->Finish(op::Open(run->engine, "file", {})));
  tally.through_data_servers = 0;
  static_cast<void>(Write(/*stable=*/true));  // this metadata server does not mind
  EXPECT_EQ(tally.through_data_servers, 0);
}

TEST_F(OneLayout, IsRecalledOnANewConnectionAndInANewSession) {
  Start({});
  EXPECT_EQ(Write(/*stable=*/false), "");
  run->Cut(SimulatedCluster::kMetadata);
  run->cluster.Recall();
  EXPECT_TRUE(run->Settle());
  EXPECT_EQ(tally.binds, 1);
  EXPECT_EQ(tally.recalls_answered, 1);
  EXPECT_TRUE(run->cluster.storage.Contents() == contents);

  run->cluster.status_flags = kSeq4StatusBackchannelFault;
  EXPECT_TRUE(run->Finish(op::Ping(run->engine)).ok());
  run->cluster.status_flags = 0;
  run->cluster.now += std::chrono::seconds(1);
  EXPECT_EQ(Write(/*stable=*/false), "");
  EXPECT_EQ(run->cluster.sessions_made, 2);
  run->cluster.Recall();
  EXPECT_TRUE(run->Settle());
  EXPECT_EQ(tally.recalls_answered, 2);
}

TEST_F(OneLayout, IsFreedOnceItIsRevoked) {
  Start({});
  EXPECT_EQ(Write(/*stable=*/false), "");
  run->cluster.Revoke();
  EXPECT_TRUE(run->Finish(op::Flush(file)).ok() && run->Finish(op::Ping(run->engine)).ok());
  EXPECT_TRUE(run->cluster.storage.Contents() == contents);
  EXPECT_EQ(run->engine.session.status_flags(), 0);
}

// Bytes go straight to the session, and back.
class BackChannel : public OneLayout {
 protected:
  BackChannel() { Start({}); }

  ClientSession& session() { return run->engine.session; }

  void Give(const Bytes& record) {
    const iovec buffer = session().InputBuffers().front();
    session().Received(record.CopyTo({static_cast<std::byte*>(buffer.iov_base), buffer.iov_len}),
                       run->cluster.now);
  }
  std::string Take() {
    const std::string record = ToString(session().Output(run->cluster.now));
    session().Sent(record.size());
    return record.substr(std::min(kRecordMarkSize, record.size()));
  }
  void Call(const CbSequence4Args& sequence, const NfsCbArgop4& operation) {
    const NfsCbArgop4 operations[] = {NfsCbArgop4::Sequence(sequence), operation};
    InlineXdrBuf<1024> buf;
    ASSERT_TRUE(EncodeRecord(buf, CallHeader{1, kNfs4Callback, kNfsCb, kCbCompound},
                             CbCompound4Args{.minorversion = 2, .argarray = operations})
                    .ok());
    Give(buf.bytes());
  }
  Nfsstat4 StatusOf(const CbSequence4Args& sequence,
                    const NfsCbArgop4& operation = Recall(Layouttype4::kFiles)) {
    Call(sequence, operation);
    const std::string reply = Take();
    CbCompound4Res result;
    EXPECT_TRUE(DecodeResult(reply, 1, result).ok());
    return result.status;
  }
  static NfsCbArgop4 Recall(Layouttype4 type) {
    return NfsCbArgop4::Layoutrecall(
        {type, Layoutiomode4::kAny, false, Layoutrecall4::File({"file", 0, UINT64_MAX})});
  }
};

TEST_F(BackChannel, KeepsTheRulesOfItsSlots) {
  using enum Nfsstat4;
  const Sessionid4 id = session().id();
  EXPECT_EQ(StatusOf({{}, 1, 0}), kBadsession);
  EXPECT_EQ(StatusOf({id, 1, 4}), kBadslot);
  EXPECT_EQ(StatusOf({id, 0, 3}), kSeqMisordered);
  EXPECT_EQ(StatusOf({id, 2, 3}), kSeqMisordered);
  EXPECT_EQ(StatusOf({id, 1, 3}), kNomatchingLayout);
  // A replay does not run, and so leaves the layout that has come since.
  EXPECT_TRUE(Read() == contents);
  EXPECT_EQ(StatusOf({id, 1, 3}), kNomatchingLayout);
  EXPECT_TRUE(run->Settle() && run->cluster.holds_state());
  EXPECT_EQ(StatusOf({id, 2, 3}, Recall(Layouttype4::kScsi)), kUnknownLayouttype);
  EXPECT_EQ(StatusOf({id, 1, 0}, NfsCbArgop4::RecallAny({})), kOk);
  EXPECT_TRUE(run->Settle() && !run->cluster.holds_state());
}

TEST_F(BackChannel, AnswersNullAndRefusesOtherPrograms) {
  for (const uint32_t program : {kNfs4Callback, kNfs4Program}) {
    InlineXdrBuf<128> buf;
    ASSERT_TRUE(EncodeRecord(buf, CallHeader{1, program, kNfsCb, kCbNull}, uint32_t{0}).ok());
    Give(buf.bytes());
    EXPECT_FALSE(session().idle());
    const std::string reply = Take();
    ReplyHeader header;
    ASSERT_TRUE(Decoder(Bytes(reply)).Get(header));
    EXPECT_EQ(header.ok(), program == kNfs4Callback);
  }
  EXPECT_TRUE(session().idle());
}

TEST_F(BackChannel, KeepsNoEndlessQueueOfReplies) {
  for (uint32_t sent = 1; sent < 100 && !session().broken(); ++sent)
    Call({session().id(), sent}, Recall(Layouttype4::kFiles));
  EXPECT_TRUE(session().broken());
}

TEST_F(BackChannel, CountsTheLeaseFromACallAndNotFromItsReply) {
  run->engine.Start(op::Ping(run->engine), [](const ClientError&) {});
  run->engine.Run(run->cluster.now);
  const std::string call = Take();
  const std::string reply = run->cluster.Serve(SimulatedCluster::kMetadata, call, 1, false);
  EXPECT_TRUE(session().has_fresh_lease(run->cluster.now));
  run->cluster.now += SimulatedCluster::kLease;
  Give(reply);
  EXPECT_TRUE(session().idle());
  EXPECT_FALSE(session().has_fresh_lease(run->cluster.now));
}

// The pool only keeps addresses: nothing here connects.
TEST(ServerPool, TakesOnlyAddressesThatAServerMayName) {
  const ClientSession session({});
  remote::ServerPool pool(session, std::chrono::seconds(1));
  const auto takes = [&](std::string_view netid, const std::string& text) {
    const Netaddr4 address = {netid, text};
    return pool.Find(std::span(&address, 1), 3, std::nullopt).ok();
  };
  EXPECT_TRUE(takes("tcp", "192.0.2.1.8.1") && takes("tcp6", "2001:db8::1.8.1"));
  EXPECT_FALSE(takes("udp", "192.0.2.1.8.1") || takes("rdma", "192.0.2.1.8.1"));
  for (const char* text :
       {"127.0.0.1.8.1", "::1.8.1", "::ffff:127.0.0.1.8.1", "0.0.0.0.8.1", "::.8.1",
        "169.254.0.1.8.1", "fe80::1.8.1", "224.0.0.1.8.1", "192.0.2.1.0.0", "name.8.1"}) {
    EXPECT_FALSE(takes("tcp", text)) << text;
  }
  pool.allows_loopback = true;
  EXPECT_TRUE(takes("tcp", "127.0.0.1.8.1"));
  for (int host = 1; host < 600; ++host)
    EXPECT_TRUE(takes("tcp", "2001:db8::" + std::to_string(host) + ".8.1"));
  EXPECT_LE(pool.all().size(), remote::ServerPool::kMaxServers);
}

}  // namespace
}  // namespace nfsxdr::testing
