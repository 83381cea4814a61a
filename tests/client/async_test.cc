// The client on an event loop and on several threads, over a real socket.
#include <poll.h>

#include <atomic>
#include <thread>

#include "nfsxdr/remote/c.h"
#include "nfsxdr/remote/remote_client.h"
#include "tests/client/client_fixture.h"

namespace nfsxdr::testing {
namespace {

// It leaves out timeout(), since the descriptor alone must do.
void Serve(RemoteClient& client, const std::function<bool()>& until) {
  while (!until()) {
    pollfd watched = {client.fd(), client.events(), 0};
    ASSERT_EQ(poll(&watched, 1, 30'000), 1);
    client.Service();
  }
}

std::span<std::byte> MemoryOf(std::string& text) { return std::as_writable_bytes(std::span(text)); }

TEST_F(Client, HasManyReadsInFlightOnALoop) {
  server->reads_to_gather = 32;
  server->Start();
  auto client = RemoteClient::Create(server->Url(""));
  ASSERT_TRUE(client.ok());
  std::optional<ClientOr<RemoteFile>> file;
  client->StartOpen("file", {}, [&](ClientOr<RemoteFile> opened) { file = std::move(opened); });
  Serve(*client, [&] { return file.has_value(); });
  ASSERT_TRUE(file->ok());
  // More than can run at once.
  std::string memory(size_t{300} * 1000, '?');
  size_t done = 0;
  for (size_t offset = 0; offset < memory.size(); offset += 1000) {
    (*file)->StartRead(offset, MemoryOf(memory).subspan(offset, 1000),
                       [&](const ClientOr<size_t>& count) { done += count.ok() ? *count : 0; });
  }
  Serve(*client, [&] { return done == memory.size(); });
  EXPECT_TRUE(contents.starts_with(memory));
}

TEST_F(Client, OverlapsTheBlockingCallsOfThreadsBesideALoop) {
  constexpr size_t kThreads = 4;
  server->reads_to_gather = kThreads;
  server->Start();
  auto file = RemoteFile::Open(server->Url("file"), {.write = true}, {.max_unflushed = 16 << 10});
  ASSERT_TRUE(file.ok());
  std::atomic<size_t> ended = 0;
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (size_t index = 0; index < kThreads; ++index) {
    threads.emplace_back([&, offset = index * 5000] {
      std::string memory(5000, '?');
      for (char byte = 'a'; byte <= 'z'; ++byte) {
        EXPECT_TRUE(file->Read(offset, MemoryOf(memory)).ok());
        EXPECT_TRUE(byte == 'a' || memory == std::string(5000, static_cast<char>(byte - 1)));
        memory.assign(5000, byte);
        EXPECT_TRUE(
            (byte % 3 == 0 ? file->Write(offset, memory) : file->WriteUnstable(offset, memory))
                .ok());
        file->client().Cancel(file->StartFlush({}));
      }
      file->StartFlush([&](const ClientError& error) { ended += error.ok() ? 1 : 0; });
    });
  }
  Serve(file->client(), [&] { return ended == kThreads; });
}

TEST_F(Client, GoesOnBesideARequestThatIsToldToWaitUntilItsDeadline) {
  On(Op::kReadPlus, [&](const NfsArgop4& op, CompoundServer& compound) {
    op.if_read_plus()->offset == 0 ? compound.Fail(Nfsstat4::kDelay) : server->Answer(op, compound);
  });
  server->Start();
  {
    auto file = RemoteFile::Open(server->Url("file"));
    ASSERT_TRUE(file.ok());
    std::string delayed(10, '?');
    std::string other(10, '?');
    int number = 0;
    const RequestId request =
        file->StartRead(0, MemoryOf(delayed),
                        [&](const ClientOr<size_t>& count) { number = count.error().ToErrno(); });
    for (int reads = 0; reads < 100; ++reads) ASSERT_TRUE(file->Read(10, MemoryOf(other)).ok());
    file->client().SetDeadline(request, std::chrono::milliseconds(20));
    Serve(file->client(), [&] { return number != 0; });
    EXPECT_EQ(number, ETIMEDOUT);
  }
  server->Stop();
  // If the others had waited with it, there would be a try between any two of them.
  EXPECT_LT(server->seen[Op::kReadPlus], 150);
}

TEST_F(Client, LeavesTheMemoryOfACancelledReadAlone) {
  server->reads_to_gather = 2;
  server->Start();
  auto file = RemoteFile::Open(server->Url("file"));
  ASSERT_TRUE(file.ok());
  std::string memory(kChunk, '?');
  std::string other(kChunk, '?');
  ClientError error;
  file->client().Cancel(file->StartRead(
      0, MemoryOf(memory), [&](const ClientOr<size_t>& count) { error = count.error(); }));
  Serve(file->client(), [&] { return !error.ok(); });
  EXPECT_EQ(error.kind, ClientError::Kind::kCancelled);
  EXPECT_TRUE(file->Read(0, MemoryOf(other)).ok() && file->Close().ok());
  EXPECT_EQ(memory, std::string(kChunk, '?'));
  EXPECT_EQ(file->Read(0, MemoryOf(other)).error().ToErrno(), EBADF);
}

TEST_F(Client, TellsOfLostWritesEvenIfTheFileIsOnlyDestroyed) {
  FailOn(Op::kCommit, Nfsstat4::kNospc);
  server->Start();
  std::vector<int> numbers;
  {
    auto file = RemoteFile::Open(
        server->Url("file"), {.write = true},
        {.on_lost_writes = [&](const ClientError& error) { numbers.push_back(error.ToErrno()); }});
    ASSERT_TRUE(file.ok());
    file->StartWriteUnstable(0, "never serviced",
                             [&](const ClientError& error) { numbers.push_back(error.ToErrno()); });
  }
  EXPECT_EQ(numbers, (std::vector{ENOSPC, 0}));
}

TEST_F(Client, KeepsItsLeaseWhileItIsIdleWithALock) {
  std::atomic<int> sequences = 0;
  On(Op::kSequence, [&](const NfsArgop4& op, CompoundServer& compound) {
    ++sequences;
    server->Answer(op, compound);
  });
  On(Op::kGetattr, [&](const NfsArgop4& op, CompoundServer& compound) {
    if (!op.if_getattr()->attr_request.Has(Attr::kLeaseTime)) return server->Answer(op, compound);
    Attributes attributes;
    attributes.set_lease_time(1);
    compound.EndResult(EncodeAttributes(compound.BeginResult(), attributes, attributes.mask()));
  });
  for (const Op op : {Op::kLock, Op::kLocku}) AnswerWith(op, std::string(16, '\1'));
  server->Start();
  {
    auto file = RemoteFile::Open(server->Url("file"), {.write = true});
    ASSERT_TRUE(file.ok() && file->Lock({0, 1}).ok());
    const int before = sequences;
    for (int naps = 0; naps < 3000 && sequences < before + 2; ++naps) usleep(10'000);
    EXPECT_GE(sequences, before + 2);
  }
  server->Stop();
}

TEST_F(Client, AsksForABackChannelUnlessPnfsIsOff) {
  std::vector<uint32_t> flags;
  AnswerWith(Op::kExchangeId, std::string(13, '\0') + '\2' + std::string(26, '\0'));  // an MDS
  On(Op::kCreateSession, [&](const NfsArgop4& op, CompoundServer& compound) {
    flags.push_back(op.if_create_session()->flags);
    server->Answer(op, compound);
  });
  server->connections = 5;
  server->Start();
  EXPECT_TRUE(RemoteClient::Connect(server->Url("")).ok());
  EXPECT_TRUE(RemoteClient::Connect(server->Url("?pnfs=off")).ok());
  EXPECT_TRUE(RemoteClient::Connect(server->Url("?pnfs=on"), {.pnfs = false}).ok());
  // A program that gets layouts of its own must not have their recalls answered for it.
  EXPECT_TRUE(RemoteClient::Connect(server->Url(""),
                                    {.session = {.exchange_flags = kExchgid4FlagUsePnfsMds}})
                  .ok());
  nfsxdr_remote_options options = {};
  options.no_pnfs = 1;
  nfsxdr_remote_disconnect(nfsxdr_remote_connect(server->Url("").c_str(), &options, nullptr));
  EXPECT_FALSE(RemoteClient::Create(server->Url("?pnfs=no")).ok());
  server->Stop();
  EXPECT_EQ(flags, (std::vector<uint32_t>{kCreateSession4FlagConnBackChan, 0, 0, 0, 0}));
}

TEST_F(Client, AsksAgainForASessionWhoseIdIsTaken) {
  int asked = 0;
  server->Start();
  EXPECT_TRUE(RemoteClient::Connect(
                  server->Url(""),
                  {.session = {.is_id_taken = [&](const Sessionid4&) { return ++asked == 1; }},
                   .pnfs = false})
                  .ok());
  server->Stop();
  EXPECT_EQ(server->seen[Op::kCreateSession], 2);
}

TEST_F(Client, OpensReadsAndClosesASmallFileInThreeCalls) {
  server->files = {{"dir", ""}, {"small", "text"}};
  server->Start();
  auto client = RemoteClient::Connect(server->Url("dir"));
  ASSERT_TRUE(client.ok());
  const uint64_t before = client->session().replies_received();
  auto file = client->Open("small");
  ASSERT_TRUE(file.ok());
  std::string memory(1 << 20, '?');
  EXPECT_EQ(*file->Read(0, MemoryOf(memory)), 4);
  EXPECT_TRUE(memory.starts_with("text?") && file->Close().ok());
  EXPECT_EQ(client->session().replies_received() - before, 3);
}

}  // namespace
}  // namespace nfsxdr::testing
