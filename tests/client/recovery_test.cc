// The blocking client, where a server's answer or the client's own memory could mislead it.
#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>

#include "nfsxdr/posix/file_source.h"
#include "nfsxdr/remote/remote_client.h"
#include "tests/client/client_fixture.h"

namespace nfsxdr::testing {
namespace {

// A scripted SEEK, in a file with no holes but those of its zeros.
Handler SeekIn(const std::string& file) {
  return [&file](const NfsArgop4& op, CompoundServer& compound) {
    const Seek4Args& args = *op.if_seek();
    const size_t found = args.what == DataContent4::kData
                             ? file.find_first_not_of('\0', args.offset)
                             : std::min(file.find('\0', args.offset), file.size());
    if (found == std::string::npos) return compound.Fail(Nfsstat4::kNxio);
    compound.Reply(Seek4Res::Ok({found == file.size(), found}));
  };
}

TEST_F(Client, SeeksInTheFileAsItIsNow) {
  std::string& remote = server->files["file"] = "abcd";
  On(Op::kSeek, SeekIn(remote));
  server->Start();
  auto file = RemoteFile::Open(server->Url("file"));
  ASSERT_TRUE(file.ok());
  auto other = file->client().Open("", {.write = true});
  ASSERT_TRUE(other.ok() && other->Write(1 << 20, "appended").ok());
  EXPECT_EQ(*file->Seek(8192, DataContent4::kData), 1 << 20);
  EXPECT_EQ(*file->Seek(1 << 20, DataContent4::kHole), (1 << 20) + 8);
}

TEST_F(Client, SaysWhenHolesCannotBeProvedAndNamesTheFlag) {
  contents = "first" + std::string(64 * kChunk, '\0') + "last";
  for (const char* flag : {"--seeks=auto", "--seeks=trust"}) {
    Reset();
    server->space_used = 8192;
    FailOn(Op::kReadPlus, Nfsstat4::kNotsupp);
    FailOn(Op::kCommit, Nfsstat4::kRofs);
    On(Op::kSeek, SeekIn(contents));
    const ProgramResult result = Run({"get", flag, server->Url("file"), dst});
    EXPECT_TRUE(ReadWholeFile(dst) == contents);
    const bool reads_all = server->seen[Op::kRead] > 64;
    EXPECT_EQ(reads_all, flag == std::string("--seeks=auto"));
    EXPECT_EQ(
        result.out.find("refuses COMMIT, without which its SEEK may miss data; --seeks=trust") !=
            std::string::npos,
        reads_all);
  }
}

TEST_F(Client, CopiesNoSourceWhoseSizeIsWrong) {
  server->Start();
  {
    auto file = RemoteFile::Open(server->Url("file"), {.write = true});
    ASSERT_TRUE(file.ok());
    // The first has a size of 0, and the second one of 4096 for a few bytes.
    for (const char* path : {"/proc/version", "/sys/devices/system/cpu/online"}) {
      const int fd = open(path, O_RDONLY | O_CLOEXEC);
      FileSource source(fd);
      EXPECT_EQ(file->CopyFrom(source).kind, ClientError::Kind::kSource) << path;
      close(fd);
    }
  }
  server->Stop();
  ExpectOldFileAlone();
}

TEST_F(Client, FailsIfTheFileIsRewrittenWithItsOldSizeAndTime) {
  On(Op::kReadPlus, [&](const NfsArgop4& op, CompoundServer& compound) {
    ++server->change;
    server->Answer(op, compound);
  });
  ExpectGetToFail("changed while it was being read");
}

TEST_F(Client, HonoursOrRefusesTheOptionsOfAUrl) {
  WriteFileAt(dir / "src", 0, "new");
  const std::string port = std::to_string(server->port());
  const auto put = [&](const std::string& url) {
    return RunProgram({kProgram, "put", dir / "src", url});
  };
  EXPECT_TRUE(FailedWith(put(server->Url("a?version=3")), "the option \"version=3\": only 4"));
  EXPECT_TRUE(FailedWith(put(server->Url("a?uid=root")), "\"uid=root\": expected a number"));
  EXPECT_TRUE(FailedWith(put(server->Url("a?version=4&readahead=1")),
                         "\"readahead=1\": the name is not one"));
  EXPECT_TRUE(FailedWith(put(server->Url("why?")), "write ? as %3F"));
  EXPECT_TRUE(FailedWith(put(server->Url("a?nfsport=1")), "the URL has another port too"));
  EXPECT_TRUE(FailedWith(put(server->Url("a/?version=4")), "must end in a file name"));
  EXPECT_TRUE(Succeeded(
      Run({"put", dir / "src", "nfs://127.0.0.1/why%3F?version=4&uid=107&nfsport=" + port})));
  EXPECT_EQ(server->files["why?"], "new");
  EXPECT_EQ(server->last_uid, 107);
}

TEST_F(Client, FreesARevokedStateidAndOpensAgainWhenTheServerSaysSo) {
  On(Op::kReadPlus, [&](const NfsArgop4& op, CompoundServer& compound) {
    if (server->seen[Op::kFreeStateid] == 0) server->status_flags = kSeq4StatusAdminStateRevoked;
    server->Answer(op, compound);
  });
  On(Op::kTestStateid, [&](const NfsArgop4&, CompoundServer& compound) {
    const Nfsstat4 statuses[] = {Nfsstat4::kAdminRevoked};
    compound.Reply(TestStateid4Res::Ok({statuses}));
  });
  On(Op::kFreeStateid, [&](const NfsArgop4& op, CompoundServer& compound) {
    server->status_flags = 0;
    server->Answer(op, compound);
  });
  GetAndCompare();
  EXPECT_EQ(server->seen[Op::kFreeStateid], 1);
  EXPECT_EQ(server->seen[Op::kOpen], 2);
}

TEST_F(Client, SendsNothingWhileACallThatTimedOutIsStillRunning) {
  server->connections = 2;
  int delays = 0;
  TamperWith(Op::kRemove, [&](std::string& record) {
    record.clear();
    delays = 3;
  });
  On(Op::kSequence, [&](const NfsArgop4& op, CompoundServer& compound) {
    if (delays == 0) return server->Answer(op, compound);
    EXPECT_EQ(server->seen[Op::kDestroySession], 0);
    --delays;
    compound.Fail(Nfsstat4::kDelay);
  });
  server->Start();
  {
    auto client = RemoteClient::Connect(server->Url(""), {.timeout = std::chrono::seconds(1)});
    ASSERT_TRUE(client.ok());
    EXPECT_EQ(client->Remove("file").kind, ClientError::Kind::kConnection);
  }
  // Even a client that only ends waits for that, and leaves no session.
  server->Stop();
  EXPECT_EQ(delays, 0);
  EXPECT_EQ(server->seen[Op::kDestroySession], 1);
}

TEST_F(Client, ListsEachEntryOnceWhenTheServerDropsItsCookies) {
  server->files = {{"a", ""}, {"b", ""}, {"c", ""}};
  On(Op::kReaddir, [&](const NfsArgop4& op, CompoundServer& compound) {
    server->seen[Op::kReaddir] == 2 ? compound.Fail(Nfsstat4::kNotSame)
                                    : server->Answer(op, compound);
  });
  server->Start();
  auto client = RemoteClient::Connect(server->Url(""));
  ASSERT_TRUE(client.ok());
  std::string names;
  const auto add = [&](const RemoteEntry& entry) {
    names += entry.error.ok() ? entry.name : "?";
    return true;
  };
  EXPECT_EQ(client->List("", add).message, "");
  EXPECT_EQ(names, "abc");
}

bool MayUseReservedPorts() {
  const int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const sockaddr_in address = {AF_INET, htons(1023), {htonl(INADDR_LOOPBACK)}, {}};
  const bool may = bind(probe, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 ||
                   errno == EADDRINUSE;
  close(probe);
  return may;
}

TEST_F(Client, NeverRunsOutOfReservedPorts) {
  if (!MayUseReservedPorts()) GTEST_SKIP() << "this user may not bind a port below 1024";
  server->connections = 450;
  server->Start();
  for (int run = 0; run < 450; ++run) ASSERT_TRUE(RemoteClient::Connect(server->Url("")).ok());
  server->Stop();
  EXPECT_LT(std::ranges::max(server->client_ports), 1024);
}

TEST_F(Client, SaysWhenARefusalMayBeDueToItsPort) {
  FailOn(Op::kLookup, Nfsstat4::kAccess);
  Arguments command = {kProgram, "ls", server->Url("file")};
  if (MayUseReservedPorts())
    command.insert(command.begin(), {"setpriv", "--bounding-set=-net_bind_service"});
  server->Start();
  const ProgramResult result = RunProgram(command);
  server->Stop();
  if (server->client_ports.empty() || server->client_ports.front() < 1024) {
    GTEST_SKIP() << "setpriv cannot take the reserved ports away: " << result.err;
  }
  EXPECT_TRUE(FailedWith(result, "NFS4ERR_ACCESS (the server may require a port below 1024"));
}

}  // namespace
}  // namespace nfsxdr::testing
