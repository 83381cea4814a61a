// The server on loopback: bad connections, sendfile, and many clients at once.
#include <fcntl.h>
#include <sys/fsuid.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <deque>
#include <string>
#include <thread>
#include <vector>

#include "gtest/gtest.h"
#include "nfsxdr/server/directory_file_system.h"
#include "nfsxdr/server/nfs_server.h"
#include "nfsxdr/testing/entropy.h"
#include "tests/server/callbacks.h"
#include "tests/server/memory_files.h"
#include "tests/server/test_client.h"
#include "tests/support/files.h"
#include "tests/support/subprocess.h"

namespace nfsxdr::server {
namespace {

constexpr uint32_t kMiB = 1 << 20;

class NetworkTest : public ::testing::Test {
 protected:
  void Start(ServerOptions options, const DirectoryOptions& how = {},
             const std::string& contents = std::string(kMiB, 'x')) {
    testing::WriteFileAt(root_ / "file", 0, contents);
    options.port = 0;
    const bool started = server_.emplace(files_.emplace(root_.path(), how), options).Start();
    Insist(started, server_->error());
    transport_.emplace(server_->port());
    file_ = {client_.emplace(*transport_).HandleOf("file")};
  }

  bool StillServes() { return client_->Call(file_, Read4Args{.count = 1}).ok(); }

  testing::TempDirectory root_;
  std::optional<DirectoryFileSystem> files_;
  std::optional<NfsServer> server_;
  std::optional<SocketTransport> transport_;
  std::optional<TestClient> client_;
  Putfh4Args file_;
};

TEST_F(NetworkTest, ClosesMalformedAndOversizedConnectionsOnly) {
  Start({});
  const std::string streams[] = {
      "GET / HTTP/1.1\r\n\r\n",
      std::string("\x80\0\0\0", 4),  // an empty record
      std::string("\x80\0\0\x08"
                  "xid!\0\0\0\1",
                  12),                     // a reply
      std::string("\xff\xff\xff\xff", 4),  // 2 GiB to come
      std::string(4 * 20000, '\0'),        // empty fragments without end
  };
  for (const std::string& stream : streams) {
    SocketTransport bad(server_->port());
    bad.Send(stream);
    EXPECT_TRUE(bad.Receive().empty());
    EXPECT_TRUE(StillServes());
  }
}

// Puts aside the callbacks that come before a reply.
struct TwoWaySocket : Transport {
  explicit TwoWaySocket(uint16_t port) : socket(port) {}
  bool has_back_channel() const override { return true; }
  void Send(const Bytes& record) override { socket.Send(record); }
  Bytes Receive() override {
    for (;;) {
      const Bytes message = socket.Receive();
      if (PeekMessage(message).value_or(MessageStart{0, MsgType::kReply}).type == MsgType::kReply)
        return message;
      callbacks.emplace_back(message);
    }
  }
  ReceivedCallback AwaitCallback() {
    if (callbacks.empty()) callbacks.emplace_back(socket.Receive());
    const ReceivedCallback first = callbacks.front();
    callbacks.pop_front();
    return first;
  }

  SocketTransport socket;
  std::deque<ReceivedCallback> callbacks;
};

TEST_F(NetworkTest, RecallsForLocalProgramsOtherClientsAndItsStop) {
  constexpr int kFiles = 21;
  const testing::TempDirectory state;
  Start({.state_directory = state / "state", .threads = 2}, {.writable = true});
  if (files_->traits().max_hold.count() < 15)
    GTEST_SKIP() << "the file system of the test's directory has no leases";
  TwoWaySocket link(server_->port());
  TestClient holder(link);
  for (int i = 0; i < kFiles; ++i) {
    const std::string name = std::to_string(i);
    testing::WriteFileAt(root_ / name, 0, "old");
    const auto opened = holder.Call(Putrootfh4Args{}, holder.OpenArgs(name, kOpen4ShareAccessRead));
    ASSERT_NE(opened->delegation.if_read(), nullptr);
  }
  const std::jthread changes([&] {
    std::jthread local([&] {
      for (int i = 1; i < kFiles; i += 2) testing::WriteFileAt(root_ / std::to_string(i), 0, "new");
    });
    for (int i = 2; i < kFiles; i += 2) {
      const std::string name = std::to_string(i);
      Nfsstat4 status = Nfsstat4::kDelay;
      while (status == Nfsstat4::kDelay)
        status =
            client_->Call(Putrootfh4Args{}, Lookup4Args{name}, Write4Args{.data = "new"}).status();
      EXPECT_EQ(status, Nfsstat4::kOk);
    }
    local.join();
    server_->Stop();
  });
  for (int i = 0; i < kFiles; ++i) {
    const ReceivedCallback recall = link.AwaitCallback();
    const std::string answer = recall.Reply();
    link.Send(answer);
    const Putfh4Args file = {recall.handle};
    EXPECT_EQ(holder.Call(file, Read4Args{recall.stateid, 0, 9})->data, Bytes("old"));
    EXPECT_TRUE(holder.Call(file, Delegreturn4Args{recall.stateid}).ok());
  }
  EXPECT_EQ(server_->counters().recalls, uint64_t{kFiles});
}

TEST_F(NetworkTest, ClosesStalledConnectionsButNotQuietOnes) {
  Start({.stall_limit = std::chrono::seconds(1)});
  constexpr int kRequests = 64;
  SocketTransport deaf(server_->port(), 4096);
  TestClient deaf_client(deaf);
  for (int i = 0; i < kRequests; ++i) deaf_client.Send(file_, Read4Args{.count = kMiB});
  deaf.AwaitFirstByte();
  // Each stalls after the deaf one has, so once they are closed it is too.
  for (const char* start : {"\x80\x01", "\x80\x01\x01\x01half"}) {
    SocketTransport mute(server_->port());
    mute.Send(start);
    EXPECT_TRUE(StillServes());
    EXPECT_TRUE(mute.Receive().empty());
  }
  EXPECT_TRUE(StillServes());
  int replies = 0;
  while (replies < kRequests && !deaf.Receive().empty()) ++replies;
  EXPECT_LT(replies, kRequests);
}

TEST_F(NetworkTest, SurvivesConnectionsDroppedInMidMessage) {
  Start({}, {.zero_copy = true});
  for (int round = 0; round < 8; ++round) {
    SocketTransport(server_->port()).Send("\x80\x01\x01\x01half");
    SocketTransport dropped(server_->port(), 4096);
    TestClient reader(dropped);
    for (int i = 0; i < 16; ++i) reader.Send(file_, Read4Args{.count = kMiB});
    dropped.AwaitFirstByte();
  }
  EXPECT_TRUE(StillServes());
}

TEST_F(NetworkTest, IdleConnectionsLockNobodyOut) {
  Start({.max_connections = 4});
  std::deque<SocketTransport> idle;
  for (int i = 0; i < 12; ++i) {
    if (i >= 4) {
      ASSERT_TRUE(idle[i - 4].Receive().empty());
    }
    idle.emplace_back(server_->port());
  }
  ASSERT_TRUE(idle[8].Receive().empty());
  SocketTransport late(server_->port());
  EXPECT_TRUE(TestClient(late).Call(file_).ok());
  EXPECT_TRUE(StillServes());
}

TEST_F(NetworkTest, ClientsThatArriveTogetherDoNotPushOneAnotherOut) {
  Start({.max_connections = 64});
  std::deque<SocketTransport> idle;
  for (int i = 0; i < 64; ++i) TestClient(idle.emplace_back(server_->port())).Call(file_);
  std::deque<SocketTransport> late;
  for (int i = 0; i < 20; ++i) late.emplace_back(server_->port());
  for (SocketTransport& transport : late) EXPECT_TRUE(TestClient(transport).Call(file_).ok());
}

TEST_F(NetworkTest, ClientsThatHoardMemoryGiveWay) {
  Start({.max_memory = 16 * kMiB});
  std::deque<SocketTransport> hoarders;
  for (int i = 0; i < 12; ++i) {
    TestClient deaf(hoarders.emplace_back(server_->port(), 4096));
    for (int j = 0; j < 16; ++j) deaf.Send(file_, Read4Args{.count = kMiB});
    hoarders.emplace_back(server_->port()).Send("\x80\x0f\xff\xffhalf");
  }
  EXPECT_TRUE(StillServes());
}

TEST_F(NetworkTest, BelievesOnlySocketsOfRootAndOfItsOwnUser) {
  if (chown(root_.path().c_str(), 1000, 0) != 0 || geteuid() != 0)
    GTEST_SKIP() << "a socket of another user needs root";
  Start({});
  ASSERT_EQ(chmod((root_ / "file").c_str(), 0600), 0);
  EXPECT_TRUE(StillServes());
  setfsuid(1000);
  SocketTransport strangers(server_->port());
  setfsuid(0);
  EXPECT_EQ(TestClient(strangers).Call(file_, Read4Args{.count = 1}).status(), Nfsstat4::kAccess);
}

TEST_F(NetworkTest, SaysWhyItCannotStart) {
  Start({});
  NfsServer second(*files_, {.port = server_->port()});
  EXPECT_FALSE(second.Start());
  EXPECT_NE(second.error().find("Address already in use"), std::string::npos);
  NfsServer named(*files_, {.address = "here"});
  EXPECT_FALSE(named.Start());
  EXPECT_EQ(named.error(), "cannot listen on here:2049: not an IPv4 or IPv6 address");
}

// Its reads block until `kReads` of them are under way.
struct Rendezvous : MemoryFiles {
  static constexpr int kReads = 16;

  void Read(const Caller&, FileId, uint64_t, std::span<std::byte>, Done<size_t> done) override {
    ++arrived;
    arrived.notify_all();
    for (int count = 0; (count = arrived) < kReads;) arrived.wait(count);
    done(0);
  }

  std::atomic<int> arrived = 0;
};

TEST(BlockingStorageTest, CallsOfOneConnectionRunSideBySideAndAStopAnswersThem) {
  Rendezvous files;
  files.Add("file", "text");
  NfsServer server(files, {.port = 0, .threads = 1});
  ASSERT_TRUE(server.Start());
  SocketTransport transport(server.port());
  TestClient first(transport);
  const Putfh4Args file = {first.HandleOf("file")};
  for (int slot = 1; slot < Rendezvous::kReads; ++slot)
    TestClient(transport, first, slot).Send(file, Read4Args{.count = 4});
  for (int count = 0; (count = files.arrived) < Rendezvous::kReads - 1;) files.arrived.wait(count);
  EXPECT_TRUE(first.Call(file, Getattr4Args{}).ok());
  first.Send(file, Read4Args{.count = 4});
  files.arrived.wait(Rendezvous::kReads - 1);
  server.Stop();
  for (int i = 0; i < Rendezvous::kReads; ++i)
    EXPECT_TRUE((first.Receive<Putfh4Args, Read4Args>().ok()));
  EXPECT_TRUE(transport.Receive().empty());
}

// Opening a file on which another holds a lease waits, as a slow disk would, until it is given up.
TEST_F(NetworkTest, RequestsThatWaitForTheDiskHoldNobodyElseUp) {
  Start({.threads = 1});
  testing::WriteFileAt(root_ / "slow", 0, "slow");
  const Putfh4Args slow = {client_->HandleOf("slow")};
  std::signal(SIGIO, SIG_IGN);
  const OwnedFd leased(open((root_ / "slow").c_str(), O_RDONLY));
  if (fcntl(leased.get(), F_SETLEASE, F_WRLCK) != 0) GTEST_SKIP() << "no file leases here";
  std::deque<SocketTransport> transports;
  std::deque<TestClient> waiters;
  for (int i = 0; i < 8; ++i)
    waiters.emplace_back(transports.emplace_back(server_->port()))
        .Send(slow, Read4Args{.count = 9});
  while (fcntl(leased.get(), F_GETLEASE) == F_WRLCK) usleep(1000);
  EXPECT_TRUE(StillServes());
  ASSERT_EQ(fcntl(leased.get(), F_SETLEASE, F_UNLCK), 0);
  for (TestClient& waiter : waiters) {
    const auto read = waiter.Receive<Putfh4Args, Read4Args>();
    EXPECT_TRUE(read.ok() && read->data == Bytes("slow"));
  }
}

// The program, under `ulimit LIMIT`, gets 300 connections, half of which stay silent.
void ExpectToOutlast(const std::string& limit) {
  const testing::TempDirectory root;
  testing::WriteFileAt(root / "file", 0, std::string(kMiB, 'x'));
  testing::RunningProgram program(
      {"sh", "-c",
       "ulimit " + limit + R"( && exec nfsxdr/cli/nfsxdr serve --port=0 --threads=8 "$0")",
       "--root=" + root.path()});
  const std::string line = program.FirstLine().value_or("");
  ASSERT_NE(line, "") << program.Wait().err;
  const int port = std::stoi(line.substr(line.rfind(':') + 1));
  std::deque<SocketTransport> transports;
  for (int i = 0; i < 300; ++i) {
    SocketTransport& transport = transports.emplace_back(port);
    if (i < 150) continue;
    TestClient client(transport);
    ASSERT_TRUE(client
                    .Call(Putrootfh4Args{}, client.OpenArgs("file", kOpen4ShareAccessRead),
                          Read4Args{.count = 4096}, Close4Args{.open_stateid = {.seqid = 1}})
                    .ok())
        << i;
  }
  program.Signal(SIGTERM);
  EXPECT_NE(program.Wait().out.find("served"), std::string::npos);
}

TEST(ServerProgramTest, FitsItsLimitOnDescriptors) { ExpectToOutlast("-n 64"); }

TEST(ServerProgramTest, FitsItsLimitOnMemory) {
#ifdef SANITIZED
  GTEST_SKIP() << "a sanitizer needs more address space";
#endif
  ExpectToOutlast("-v 262144");
  ExpectToOutlast("-d 262144");
}

TEST_F(NetworkTest, SendsDenseDataWithSendfileUntilZerosAppear) {
  constexpr uint32_t kCount = 64 << 10;
  Start({}, {.zero_copy = true}, std::string(kCount, 'x') + std::string(kCount, '\0'));
  const auto first_segment = [&](uint64_t offset) {
    return *client_->Call(file_, ReadPlus4Args{{}, offset, kCount})->contents.begin();
  };
  const std::string dense(kCount, 'x');
  for (int i = 0; i < 10; ++i) EXPECT_EQ(first_segment(0).if_data()->data, Bytes(dense));
  EXPECT_NE(first_segment(kCount).if_hole(), nullptr);
  EXPECT_EQ(server_->counters().sendfiles, 10U);
}

TEST_F(NetworkTest, LendsNoPagesByDefault) {
  Start({});
  for (int i = 0; i < 3; ++i) ASSERT_TRUE(client_->Call(file_, ReadPlus4Args{.count = kMiB}).ok());
  ASSERT_TRUE(client_->Call(file_, Read4Args{.count = kMiB}).ok());
  EXPECT_EQ(server_->counters().sendfiles, 0U);
}

TEST_F(NetworkTest, AReadIsNotChangedByAWriteLaterInItsCompound) {
  Start({}, {.writable = true, .zero_copy = true});
  ASSERT_TRUE(client_->Call(file_, Read4Args{.count = kMiB}, Write4Args{.data = "y"}).ok());
  EXPECT_EQ(server_->counters().sendfiles, 0U);
}

// The pace keeps the server in the middle of a reply.
TEST_F(NetworkTest, NeverFillsAReplyWhoseFileHasShrunk) {
  Start({.pace_bits_per_second = 80'000'000}, {.zero_copy = true});
  constexpr int kRequests = 16;
  SocketTransport slow(server_->port(), 4096);
  TestClient reader(slow);
  for (int i = 0; i < kRequests; ++i) reader.Send(file_, Read4Args{.count = kMiB});
  slow.AwaitFirstByte();
  ASSERT_TRUE(StillServes());
  ASSERT_EQ(truncate((root_ / "file").c_str(), 0), 0);
  const std::string old_contents(kMiB, 'x');
  for (int i = 0; i < kRequests; ++i) {
    const auto read = reader.Receive<Putfh4Args, Read4Args>();
    if (!read.ok()) break;
    EXPECT_TRUE(read->data.empty() || read->data == Bytes(old_contents));
  }
  EXPECT_TRUE(StillServes());
}

// A file whose odd blocks a writer punches and fills. A block in an odd generation is a hole; in an
// even one, each of its words holds its offset and that generation.
class ChangingFile {
 public:
  static constexpr size_t kBlock = 4096;
  static constexpr size_t kBlocks = 64;
  static constexpr size_t kWords = kBlock / sizeof(uint64_t);

  explicit ChangingFile(const std::string& path) : fd_(open(path.c_str(), O_WRONLY)) {
    for (size_t block = 0; block < kBlocks; ++block) Fill(block, 0);
  }

  void Change(size_t block) {
    const uint32_t generation = ++begun_[block];
    if (generation % 2 == 0) {
      Fill(block, generation);
    } else {
      Insist(fallocate(fd_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, block * kBlock,
                       kBlock) == 0,
             "punching");
    }
    done_[block] = generation;
  }

  uint32_t done(size_t block) const { return done_[block]; }

  // Word by word, since Linux lets a read see part of a write that is under way.
  bool HeldSince(uint32_t oldest, size_t block, std::span<const uint64_t> words) const {
    const uint32_t newest = begun_[block];
    for (size_t i = 0; i < kWords; ++i) {
      const auto generation = static_cast<uint32_t>(words[i] >> 32);
      const bool held = words[i] == 0 ? oldest % 2 == 1 || newest > oldest
                                      : words[i] == Word(block, i, generation) &&
                                            generation >= oldest && generation <= newest;
      if (!held) return false;
    }
    return true;
  }

 private:
  static uint64_t Word(size_t block, size_t index, uint64_t generation) {
    return generation << 32 | (block * kBlock + index * sizeof(uint64_t) + 1);
  }

  void Fill(size_t block, uint32_t generation) {
    uint64_t words[kWords];
    for (size_t i = 0; i < kWords; ++i) words[i] = Word(block, i, generation);
    Insist(pwrite(fd_.get(), words, kBlock, block * kBlock) == kBlock, "filling");
  }

  OwnedFd fd_;
  std::array<std::atomic<uint32_t>, kBlocks> begun_ = {};
  std::array<std::atomic<uint32_t>, kBlocks> done_ = {};
};

// Returns how many blocks were holes.
size_t ReadAndJudge(TestClient& client, const Putfh4Args& handle, const ChangingFile& file,
                    size_t first_block, bool plus) {
  constexpr size_t kBlocks = 8;
  constexpr uint32_t kCount = kBlocks * ChangingFile::kBlock;
  const FileRange range = {first_block * ChangingFile::kBlock, kCount};
  uint32_t oldest[kBlocks];
  for (size_t i = 0; i < kBlocks; ++i) oldest[i] = file.done(first_block + i);

  uint64_t words[kBlocks][ChangingFile::kWords];
  const iovec target[] = {{words, sizeof words}};
  ReadOutcome outcome;
  if (plus) {
    const auto read = client.Call(handle, ReadPlus4Args{{}, range.offset, kCount});
    if (read.ok()) outcome = LandReadPlus(*read, range, target);
  } else {
    const auto read = client.Call(handle, Read4Args{{}, range.offset, kCount});
    if (read.ok()) outcome = LandRead(*read, range, target);
  }
  EXPECT_EQ(outcome.bytes, kCount);
  size_t holes = 0;
  for (size_t i = 0; i < outcome.bytes / ChangingFile::kBlock; ++i) {
    EXPECT_TRUE(file.HeldSince(oldest[i], first_block + i, words[i]))
        << "block " << first_block + i;
    holes += words[i][0] == 0;
  }
  return holes;
}

TEST_F(NetworkTest, ManyClientsReadAFileThatIsPunchedAndFilled) {
  constexpr int kClients = 128;
  Start({.threads = 4}, {.zero_copy = true}, "");
  ChangingFile file(root_ / "file");
  std::atomic<int> connected = 0;
  std::atomic<int> finished = 0;
  std::atomic<size_t> changes = 0;
  std::atomic<size_t> holes = 0;
  std::vector<std::jthread> clients;
  clients.reserve(kClients);
  for (int i = 0; i < kClients; ++i) {
    clients.emplace_back([&, i] {
      SocketTransport transport(server_->port());
      TestClient client(transport);
      testing::Entropy entropy(i);
      ++connected;
      while (connected < kClients) usleep(10'000);
      for (int round = 0; (round < 20 || changes < 200) && !HasFailure(); ++round) {
        holes += ReadAndJudge(client, file_, file, entropy.UpTo(ChangingFile::kBlocks - 8),
                              !entropy.OneIn(4));
      }
      ++finished;
    });
  }
  while (connected < kClients) usleep(1000);
  for (testing::Entropy entropy(kClients); finished < kClients; ++changes) {
    file.Change(1 + 2 * entropy.UpTo(ChangingFile::kBlocks / 2 - 1));
  }
  EXPECT_GT(holes, 0U);
}

}  // namespace
}  // namespace nfsxdr::server
