// What the library does for any FileSystem, on a ServerConnection.
#include <fstream>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "nfsxdr/xdr/text.h"
#include "tests/server/directory_fixture.h"
#include "tests/server/memory_files.h"

namespace nfsxdr::server {
namespace {

class ConnectionTest : public ::testing::Test {
 protected:
  void SetUp() override {
    files_.Add("file", "hello");
    options_.sessions.report = [this](std::string_view line) { reports_ += line; };
    Start(files_);
  }

  void Start(FileSystemRef files) {
    transport_.reset();
    core_.emplace(files, options_);
    client_.emplace(transport_.emplace(*core_), TestClient::kAmple, "first");
    file_ = {client().HandleOf("file")};
  }
  TestClient& client() { return *client_; }
  Putfh4Args At(const std::string& path) { return {client().HandleOf(path)}; }
  static Create4Args Directory(const Bytes& name) { return {Createtype4(NfsFtype4::kDir), name}; }

  MemoryFiles files_;
  ServerOptions options_;
  std::string reports_;
  std::optional<ServerCore> core_;
  std::optional<DirectTransport> transport_;
  std::optional<TestClient> client_;
  Putfh4Args file_;
};

TEST_F(ConnectionTest, ACallThatWaitsHoldsUpNoOther) {
  files_.holds_answers = true;
  client().Send(file_, Read4Args{.count = 9});
  EXPECT_TRUE(transport_->Receive().empty());
  files_.holds_answers = false;
  EXPECT_TRUE(TestClient(*transport_, client(), 1).Call(file_, Getattr4Args{}).ok());
  files_.Release();
  EXPECT_EQ((client().Receive<Putfh4Args, Read4Args>()->data), Bytes("hello"));
}

TEST_F(ConnectionTest, ACallOutlastsItsConnection) {
  files_.holds_answers = true;
  client().Send(file_, Write4Args{.data = "j"});
  EXPECT_TRUE(transport_->Receive().empty());
  transport_->connection.Close();
  EXPECT_EQ(transport_->connection.status().calls, 1U);
  files_.holds_answers = false;
  const std::jthread storage([&] { files_.Release(); });
  transport_.reset();
  EXPECT_EQ(files_.files[2].bytes, "jello");
}

TEST_F(ConnectionTest, WritesAndCommitsThatArriveTogetherShareASync) {
  for (int slot = 1; slot < 8; ++slot)
    TestClient(*transport_, client(), slot)
        .Send(file_, Write4Args{{}, 0, StableHow4::kFileSync, "j"});
  client().Send(file_, Commit4Args{});
  for (int i = 0; i < 8; ++i) EXPECT_TRUE((client().Receive<Putfh4Args>().ok()));
  EXPECT_EQ(files_.synced.size(), 1U);
}

TEST_F(ConnectionTest, ASyncThatIsRunningDoesNotCoverALaterWrite) {
  files_.holds_answers = true;
  client().Send(file_, Commit4Args{});
  while (transport_->Receive().empty() && files_.synced.empty()) files_.Release();
  files_.holds_answers = false;
  TestClient(*transport_, client(), 1).Send(file_, Write4Args{{}, 0, StableHow4::kFileSync, "j"});
  EXPECT_TRUE(transport_->Receive().empty());
  files_.Release();
  for (int i = 0; i < 2; ++i) EXPECT_FALSE(transport_->Receive().empty());
  EXPECT_EQ(files_.synced.size(), 2U);
}

TEST_F(ConnectionTest, AFailedSyncChangesTheWriteVerifier) {
  const Verifier4 before = client().Call(file_, Write4Args{.data = "j"})->writeverf;
  EXPECT_EQ(client().Call(file_, Commit4Args{})->writeverf, before);
  files_.sync_error = ENOSPC;
  EXPECT_STATUS(kNospc, file_, Write4Args{{}, 0, StableHow4::kDataSync, "j"});
  files_.sync_error = 0;
  EXPECT_NE(client().Call(file_, Commit4Args{})->writeverf, before);
}

TEST_F(ConnectionTest, AChangeToADirectoryIsSyncedBeforeItsReply) {
  using Synced = std::vector<uint64_t>;
  EXPECT_STATUS(kOk, kRoot, Directory("dir"));
  EXPECT_EQ(std::exchange(files_.synced, {}), (Synced{3, 1}));
  EXPECT_STATUS(kOk, kRoot,
                client().OpenArgs("new", kOpen4ShareAccessBoth, Createhow4::Guarded({})));
  EXPECT_EQ(std::exchange(files_.synced, {}), (Synced{4, 1}));
  EXPECT_STATUS(kOk, kRoot, Savefh4Args{}, At("dir"), Rename4Args{"new", "moved"});
  EXPECT_EQ(std::exchange(files_.synced, {}), (Synced{3, 1}));
  files_.sync_error = EIO;
  EXPECT_STATUS(kIo, At("dir"), Remove4Args{"moved"});
}

TEST_F(ConnectionTest, KeepsTheRulesOfRemoveAndRename) {
  EXPECT_STATUS(kOk, kRoot, Directory("a"), Directory("b"), kRoot, Directory("empty"));
  EXPECT_STATUS(kNotempty, kRoot, Remove4Args{"a"});
  EXPECT_STATUS(kInval, kRoot, Savefh4Args{}, At("a/b"), Rename4Args{"a", "loop"});
  EXPECT_STATUS(kExist, kRoot, Savefh4Args{}, Rename4Args{"empty", "a"});
  EXPECT_STATUS(kExist, kRoot, Savefh4Args{}, Rename4Args{"file", "empty"});
  EXPECT_STATUS(kExist, kRoot, Savefh4Args{}, Rename4Args{"empty", "file"});
  const Putfh4Args replaced = At("empty");
  EXPECT_STATUS(kOk, kRoot, Savefh4Args{}, Rename4Args{"a", "empty"});
  EXPECT_STATUS(kStale, replaced);
}

TEST_F(ConnectionTest, AFileThatIsRemovedWhileOpenIsForgottenAtItsClose) {
  const Stateid4 open =
      client().Call(kRoot, client().OpenArgs("file", kOpen4ShareAccessRead))->stateid;
  EXPECT_TRUE(TestClient(*transport_).Call(kRoot, Remove4Args{"file"}).ok());
  EXPECT_EQ(client().Call(file_, Read4Args{open, 0, 9})->data, Bytes("hello"));
  EXPECT_STATUS(kOk, file_, Close4Args{0, open});
  EXPECT_STATUS(kStale, file_);
}

TEST_F(ConnectionTest, AWriteByAUserDropsSetIdBits) {
  files_.files[2].stat.mode = 06777;
  client().Become(0, 0);
  EXPECT_STATUS(kOk, file_, Write4Args{.data = "j"});
  EXPECT_EQ(files_.files[2].stat.mode, 06777U);
  client().Become(1000, 1000);
  EXPECT_STATUS(kOk, file_, Write4Args{.data = "j"});
  EXPECT_EQ(files_.files[2].stat.mode, 0777U);
}

TEST_F(ConnectionTest, CopiesWithNothingButReadAndWrite) {
  const std::string bytes = std::string(600'000, '\0') + "end";
  files_.Add("source", bytes);
  EXPECT_STATUS(kNotsupp, At("source"), Savefh4Args{}, file_, Clone4Args{});
  EXPECT_EQ(client().Call(At("source"), Savefh4Args{}, file_, Copy4Args{})->response.count,
            bytes.size());
  EXPECT_TRUE(files_.files[2].bytes == bytes);
}

TEST_F(ConnectionTest, AdvertisesOnlyWhatIsImplementedAndKeepsTheChangeAttributeStill) {
  const auto get = [&] {
    const Bitmap wanted = {Attr::kLinkSupport, Attr::kSymlinkSupport, Attr::kXattrSupport,
                           Attr::kSpaceTotal, Attr::kChange};
    Attributes got;
    EXPECT_TRUE(
        DecodeAttributes(client().Call(file_, Getattr4Args{wanted})->obj_attributes, got).ok());
    return got;
  };
  const Attributes before = get();
  EXPECT_FALSE(*before.if_link_support() || *before.if_symlink_support() ||
               *before.if_xattr_support());
  EXPECT_EQ(before.if_space_total(), nullptr);
  EXPECT_EQ(*get().if_change(), *before.if_change());
  EXPECT_STATUS(kOk, file_, Write4Args{.data = "j"});
  EXPECT_NE(*get().if_change(), *before.if_change());
}

TEST_F(ConnectionTest, NamesTheMistakesOfAFileSystem) {
  struct Careless : MemoryFiles {
    void Read(const Caller&, FileId, uint64_t offset, std::span<std::byte>,
              Done<size_t> done) override {
      if (offset == 1) done(99);
      if (offset == 2) throw std::runtime_error("thrown");
    }
  };
  static Careless careless;
  careless.Add("file", "hello");
  careless.Add("nameless", "").stat.id = {};
  Start(careless);
  for (const auto& [offset, text] :
       {std::pair(0U, "dropped its Done"), {1, "count"}, {2, "Done"}}) {
    EXPECT_STATUS(kServerfault, file_, Read4Args{{}, offset, 2});
    EXPECT_NE(std::exchange(reports_, "").find(text), std::string::npos) << offset;
  }
  EXPECT_STATUS(kServerfault, kRoot, Lookup4Args{"nameless"});
  EXPECT_NE(reports_.find("no id"), std::string::npos);
}

TEST_F(ConnectionTest, ItsOwnerObservesOperationsAndEvictsClients) {
  std::vector<std::pair<NfsOpnum4, Nfsstat4>> seen;
  options_.observe = [&](const OperationEvent& event) {
    seen.emplace_back(event.operation, event.status);
  };
  Start(files_);
  seen.clear();
  EXPECT_STATUS(kNoent, kRoot, client().OpenArgs("file", kOpen4ShareAccessRead), kRoot,
                Lookup4Args{"none"});
  using enum NfsOpnum4;
  EXPECT_EQ(seen, (decltype(seen){{kSequence, kOk},
                                  {kPutrootfh, kOk},
                                  {kOpen, kOk},
                                  {kPutrootfh, kOk},
                                  {kLookup, kNoent}}));
  const std::vector<ClientInfo> clients = core_->Clients();
  ASSERT_EQ(clients.size(), 1U);
  EXPECT_EQ(std::tie(clients[0].owner, clients[0].opens), std::tuple("first", 1U));
  EXPECT_TRUE(core_->Evict(clients[0].id));
  EXPECT_FALSE(core_->Evict(clients[0].id));
  EXPECT_STATUS(kBadsession, kRoot);
}

TEST_F(ConnectionTest, APeerThatDoesNotReadIsNotReadFrom) {
  files_.Add("big", std::string(1 << 20, 'x'));
  const Putfh4Args big = At("big");
  struct Deaf : Transport {
    void Send(const Bytes& record) override { stream += ToString(record); }
    Bytes Receive() override { return {}; }
    std::string stream;
  } deaf;
  TestClient reader(deaf, client(), 1);
  for (int i = 0; i < 100; ++i) reader.Send(big, Read4Args{.count = 1 << 20});
  ServerConnection& connection = transport_->connection;
  connection.Received(Bytes(deaf.stream).CopyTo(connection.Input()));
  while (connection.RunOne()) {
  }
  EXPECT_EQ(connection.status().calls, 98U);
  EXPECT_TRUE(connection.Input().empty());
}

class RestartTest : public ConnectionTest {
 protected:
  void SetUp() override {
    options_.state_directory = top_ / "state";
    ConnectionTest::SetUp();
  }
  void Crash() {
    transport_.reset();
    transport_.emplace(core_.emplace(files_, options_));
  }
  Nfsstat4 Reclaim(TestClient& client) {
    Open4Args open = client.OpenArgs("", kOpen4ShareAccessBoth);
    open.claim = OpenClaim4::Previous(OpenDelegationType4::kNone);
    return client.Call(file_, open).status();
  }
  TestClient Returning(const char* owner) {
    return TestClient(*transport_, TestClient::kAmple, owner, false);
  }

  testing::TempDirectory top_;
};

TEST_F(RestartTest, GraceLastsUntilAllHaveReclaimed) {
  Crash();
  Crash();
  TestClient stranger = Returning("stranger");
  EXPECT_EQ(Reclaim(stranger), kNoGrace);
  const Open4Args open = stranger.OpenArgs("file", kOpen4ShareAccessRead);
  EXPECT_EQ(stranger.Call(ReclaimComplete4Args{}, kRoot, open).status(), kGrace);
  TestClient first = Returning("first");
  EXPECT_EQ(Reclaim(first), kOk);
  EXPECT_TRUE(first.Call(ReclaimComplete4Args{}).ok());
  EXPECT_EQ(stranger.Call(kRoot, open).status(), kOk);
}

TEST_F(RestartTest, AClientThatMissedOneGraceGetsNoOther) {
  Crash();
  const TestClient other(*transport_);
  core_->Tick(std::chrono::steady_clock::now() + options_.sessions.lease - std::chrono::seconds(1));
  Crash();
  TestClient first = Returning("first");
  EXPECT_EQ(Reclaim(first), kNoGrace);
}

TEST_F(RestartTest, RefusesAListThatIsInUseDamagedOrOfAnotherVersion) {
  const auto expect_error = [&](const char* text) {
    const ServerCore core(files_, options_);
    EXPECT_NE(core.error().find(text), std::string::npos) << core.error();
  };
  expect_error("another server uses it");
  transport_.reset();
  core_.reset();
  for (const char* damaged :
       {"", "nfsxdr clients 1\nname\n90\n66\n", "nfsxdr clients 1\nname\n90\n6\nend\n"}) {
    std::ofstream(top_ / "state/clients") << damaged;
    expect_error("damaged");
  }
  std::ofstream(top_ / "state/clients") << "nfsxdr clients 2\n";
  expect_error("another version");
  std::ofstream(top_ / "state/clients") << "nfsxdr clients 1\nname\n90\n6f6c64\nend\n";
  Crash();
  TestClient old = Returning("old");
  EXPECT_EQ(Reclaim(old), kOk);
}

}  // namespace
}  // namespace nfsxdr::server
