// The client against servers that are busy, limited, broken or absent.

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "nfsxdr/nfs4/attributes.h"
#include "nfsxdr/nfsxdr.h"
#include "nfsxdr/remote/c.h"
#include "nfsxdr/remote/remote_client.h"
#include "tests/client/client_fixture.h"
#include "tests/support/example_output.h"
#include "tests/support/files.h"
#include "tests/support/shapes.h"
#include "tests/support/subprocess.h"
#include "tests/support/wire.h"

namespace nfsxdr::testing {
namespace {

TEST_F(Client, TakesRepliesInAnyOrderAndCleansUp) {
  server->reads_to_gather = 8;
  const ProgramResult plus = GetAndCompare();
  EXPECT_EQ(Reported(plus, "op"), "READ_PLUS");
  EXPECT_EQ(ReportedNumber(plus, "hole_segments"), 40);
  EXPECT_EQ(DataBytes(dst), 40 * 4096 + 1001);
  EXPECT_EQ(server->seen[Op::kReadPlus], kChunks);
  for (const Op op : {Op::kClose, Op::kDestroySession, Op::kDestroyClientid}) {
    EXPECT_EQ(server->seen[op], 1);
  }
  Reset();
  // The call that asks for the size is no READ.
  EXPECT_NEAR(ReportedNumber(GetAndCompare({"--op=read"}), "wire_bytes"),
              ReportedNumber(plus, "read_wire_bytes"), 256);
}

TEST_F(Client, SkipsOrFillsAHoleThatOverhangs) {
  contents = "first" + std::string(100 * kChunk, '\0') + "last";
  Reset();
  EXPECT_EQ(ReportedNumber(GetAndCompare({"--requests=2"}), "calls"), 3);
  EXPECT_EQ(DataBytes(dst), 4096 + 9);
  Reset();
  EXPECT_EQ(ReportedNumber(GetAndCompare({"--holes=fill"}), "calls"), 101);
  EXPECT_EQ(DataBytes(dst), contents.size());
}

TEST_F(Client, StaysInsideTheFileWhenAHoleOverhangsItsEnd) {
  server->files["file"].assign(kChunks * kChunk, '\0');
  AnswerWith(Op::kReadPlus, Words({0, 1, 1, 0, 0, 0x7fffffff, 0}));
  EXPECT_EQ(ReportedNumber(GetAndCompare({"--requests=1"}), "calls"), 1);
}

TEST_F(Client, RetriesEveryRequestInFlightWithRead) {
  server->reads_to_gather = 16;
  FailOn(Op::kReadPlus, Nfsstat4::kNotsupp);
  EXPECT_EQ(Reported(GetAndCompare({"--requests=16"}), "op"), "READ");
  EXPECT_EQ(server->seen[Op::kReadPlus], 16);
  EXPECT_EQ(server->seen[Op::kRead], 1 + kChunks);  // the first sets the access time
  EXPECT_EQ(DataBytes(dst), 40 * 4096 + 1001);
}

TEST_F(Client, FallsBackToReadWhenReadPlusCannotBeRight) {
  const std::string empty_file = Words({1, 1, 0, 0, 0, 0});  // as NFS-Ganesha 4.3 answers
  const std::string no_progress = Words({0, 0});
  for (const std::string& body : {empty_file, no_progress}) {
    AnswerWith(Op::kReadPlus, body);
    const ProgramResult result = GetAndCompare();
    EXPECT_EQ(Reported(result, "op"), "READ");
    EXPECT_EQ(ReportedNumber(result, "read_plus_calls"), 8);
    EXPECT_EQ(ReportedNumber(result, "read_calls"), kChunks);
    Reset();
  }
  AnswerWith(Op::kReadPlus, empty_file);
  const std::string text = Run({"get", server->Url("file"), dst}).out;
  EXPECT_NE(text.find(" in 8 READ_PLUS and 21 READ calls"), text.npos) << text;
  EXPECT_NE(text.find("\nfell back to READ: the server's READ_PLUS returns no bytes\n"), text.npos);
  Reset();
  // Nothing of a reply with the wrong eof is used.
  for (const bool eof : {true, false}) {
    On(Op::kReadPlus, [&](const NfsArgop4& op, CompoundServer& compound) {
      const ReadPlus4Args& args = *op.if_read_plus();
      const bool at_end = args.offset + args.count == contents.size();
      if (at_end == eof) return server->Answer(op, compound);
      const ReadPlusContent lie[] = {ReadPlusContent::Hole({args.offset, args.count})};
      compound.Reply(ReadPlus4Res::Ok({.eof = eof, .contents = lie}));
    });
    EXPECT_EQ(Reported(GetAndCompare(), "op"), "READ");
    Reset();
  }
}

TEST_F(Client, ReadsFromAServerOfVersion41) {
  server->max_minor_version = 1;
  EXPECT_EQ(Reported(GetAndCompare(), "op"), "READ");
}

TEST_F(Client, KeepsToTheSlotsThatItIsGranted) {
  server->slots = 0;
  ExpectGetToFail("the server grants too small a session");
  server->slots = 1;
  GetAndCompare();
}

TEST_F(Client, AsksForTheRestOfAShortRead) {
  for (const char* flag : {"--op=read_plus", "--op=read"}) {
    On(Op::kReadPlus, [&](const NfsArgop4& op, CompoundServer& compound) {
      ReadPlus4Args args = *op.if_read_plus();
      args.count = std::min(args.count, 5001U);
      server->Answer(NfsArgop4::ReadPlus(args), compound);
    });
    On(Op::kRead, [&](const NfsArgop4& op, CompoundServer& compound) {
      Read4Args args = *op.if_read();
      args.count = std::min(args.count, 5001U);
      server->Answer(NfsArgop4::Read(args), compound);
    });
    const ProgramResult result = GetAndCompare({flag});
    EXPECT_GE(ReportedNumber(result, "calls"), 2 * (kChunks - 1));
    Reset();
  }
}

TEST_F(Client, WaitsWhileTheServerIsBusyOrInGrace) {
  FailOn(Op::kCreateSession, Nfsstat4::kDelay, 1);
  FailOn(Op::kOpen, Nfsstat4::kGrace, 3);
  FailOn(Op::kReadPlus, Nfsstat4::kDelay, 19);
  // The server checks that a SEQUENCE which failed did not advance its slot.
  On(Op::kSequence, [&](const NfsArgop4& op, CompoundServer& compound) {
    if (server->seen[Op::kSequence] % 7 == 0) return compound.Fail(Nfsstat4::kDelay);
    server->Answer(op, compound);
  });
  EXPECT_EQ(Reported(GetAndCompare(), "op"), "READ_PLUS");
  EXPECT_EQ(server->seen[Op::kReadPlus], 19 + kChunks);
}

TEST_F(Client, GivesUpOnAServerThatStaysBusy) {
  FailOn(Op::kReadPlus, Nfsstat4::kDelay);
  ExpectGetToFail("gave up after 4s: NFS4ERR_DELAY", {"--timeout=1"});
}

TEST_F(Client, ReportsNfsErrors) {
  server->files.clear();
  ExpectGetToFail("/file: OPEN: NFS4ERR_NOENT");
  FailOn(Op::kReadPlus, Nfsstat4::kIo);
  ExpectGetToFail("READ_PLUS at offset 0: NFS4ERR_IO");
  FailOn(Op::kReadPlus, Nfsstat4::kNotsupp);
  FailOn(Op::kRead, Nfsstat4::kNotsupp);
  ExpectGetToFail("READ at offset 0: NFS4ERR_NOTSUPP");
  FailOn(Op::kSequence, Nfsstat4::kBadsession);
  ExpectGetToFail("SEQUENCE: NFS4ERR_BADSESSION");
  server->max_minor_version = 0;
  ExpectGetToFail("the server has only NFSv4.0");
  // PROG_MISMATCH, from version 3 to version 3.
  TamperWith(Op::kExchangeId, [](std::string& record) {
    record = Words({0x80000020}) + record.substr(4, 20) + Words({2, 3, 3});
  });
  ExpectGetToFail("the server has only NFSv3");
}

TEST_F(Client, KeepsAnOldDestinationAfterAFailure) {
  WriteFileAt(dst, 0, "old");
  FailOn(Op::kReadPlus, Nfsstat4::kIo);
  EXPECT_TRUE(FailedWith(Get(), "NFS4ERR_IO"));
  EXPECT_EQ(ReadWholeFile(dst), "old");
  EXPECT_EQ(server->seen[Op::kClose], 1);
}

TEST_F(Client, RejectsBadResults) {
  AnswerWith(Op::kRead, Words({0, 0}));
  ExpectGetToFail("READ at offset 0: the server makes no progress", {"--op=read"});
  AnswerWith(Op::kRead, Words({1, 4, 0x61626364}));
  ExpectGetToFail("the file ends after 4 of its 328681 bytes", {"--op=read"});
  AnswerWith(Op::kRead, Words({0, 4, 0x61626364}));
  ExpectGetToFail("asked for 3 bytes, and got 4", {"--op=read", "--rsize=3"});
  AnswerWith(Op::kReadPlus, Words({0, 1, 1, 0, 8, 0, 8}));  // a gap before the hole
  ExpectGetToFail("rpr_contents[0]");
  AnswerWith(Op::kReadPlus, Words({0, 1, 7}));  // an unknown type of segment
  ExpectGetToFail("rpr_contents[0]");
  AnswerWith(Op::kReadPlus, Words({0, 1, 0, 0, 0, 400}));  // data that is not there
  ExpectGetToFail("d_data");
  AnswerWith(Op::kGetattr, Words({0, 0}));
  ExpectGetToFail("left out a file's type or size");
  AnswerWith(Op::kGetattr, Words({1, 0x12, 12, 1, 0xffffffff, 0}));
  ExpectGetToFail("the size is 2^63 or more");
}

TEST_F(Client, RejectsBadMessages) {
  constexpr size_t kXid = 4;
  constexpr size_t kAcceptStat = 24;
  constexpr size_t kSlotId = 68;
  const auto overwrite = [&](size_t offset, uint32_t word) {
    TamperWith(Op::kReadPlus,
               [=](std::string& record) { record.replace(offset, 4, Words({word})); });
  };
  overwrite(0, 0xffffffff);
  ExpectGetToFail("bad RPC record");
  overwrite(0, 0x80000006);
  ExpectGetToFail("bad RPC reply");
  overwrite(kXid, 99999);
  ExpectGetToFail("a reply answers no call");
  overwrite(kAcceptStat, 5);
  ExpectGetToFail("the server refused a call: SYSTEM_ERR");
  overwrite(kSlotId, 9);
  ExpectGetToFail("the reply is that of another request");
  TamperWith(Op::kReadPlus, [](std::string& record) { record.resize(200); });
  server->hang_up_after = Op::kReadPlus;
  ExpectGetToFail("gave up after 1s: the connection was lost: cannot connect", {"--timeout=1"});
}

TEST_F(Client, GoesOnOverANewConnection) {
  server->connections = 2;
  TamperWith(Op::kReadPlus, [&](std::string& record) {
    const bool cut = server->seen[Op::kReadPlus] == 3;
    server->hang_up_after = cut ? Op::kReadPlus : Op::kIllegal;
    if (cut) record.resize(200);
  });
  GetAndCompare();
}

TEST_F(Client, JoinsTheFragmentsOfARecord) {
  TamperWith(Op::kReadPlus, [](std::string& record) {
    const std::string message = record.substr(kRecordMarkSize);
    record = Words({7}) + message.substr(0, 7) + Words({0}) +
             Words({0x80000000 | static_cast<uint32_t>(message.size() - 7)}) + message.substr(7);
  });
  GetAndCompare();
}

TEST_F(Client, FailsIfTheFileGrowsMeanwhile) {
  On(Op::kRead, [&](const NfsArgop4& op, CompoundServer& compound) {
    server->files["file"] += "more";
    server->Answer(op, compound);
  });
  ExpectGetToFail("changed while it was being read", {"--op=read"});
}

TEST_F(Client, TimesOut) {
  TamperWith(Op::kReadPlus, [](std::string& record) { record.clear(); });
  ExpectGetToFail("no reply: timed out after 1s", {"--timeout=1"});
}

TEST_F(Client, ReportsARefusedConnection) {
  const LoopbackSocket closed;
  EXPECT_TRUE(FailedWith(RunProgram({kProgram, "get", closed.Url("file"), dst}),
                         "nfsxdr: " + closed.Url("file") + ": cannot connect: Connection refused"));
  EXPECT_EQ(dir.Names(), Arguments{});
}

TEST_F(Client, PutsOnlyDataAndSurvivesShortAndDelayedWrites) {
  On(Op::kWrite, [&](const NfsArgop4& op, CompoundServer& compound) {
    if (server->seen[Op::kWrite] == 3) return compound.Fail(Nfsstat4::kDelay);
    Write4Args args = *op.if_write();
    args.data = args.data.Slice(0, 5001);
    server->Answer(NfsArgop4::Write(args), compound);
  });
  const ProgramResult result = Run(PutArguments());
  EXPECT_TRUE(Succeeded(result));
  EXPECT_EQ(ReportedNumber(result, "data_bytes"), 5 * kChunk);
  EXPECT_EQ(server->seen[Op::kWrite], 21);
  EXPECT_EQ(server->files.size(), 1);
  EXPECT_TRUE(server->files["file"] == ReadWholeFile(dir / "src"));
}

TEST_F(Client, LeavesNothingOfAFailedPut) {
  FailOn(Op::kWrite, Nfsstat4::kNospc);
  ExpectPutToFail("WRITE at offset 0: NFS4ERR_NOSPC");
  AnswerWith(Op::kWrite, Words({0, 0, 0, 0}));
  ExpectPutToFail("the server wrote 0 of 8192 bytes");
  AnswerWith(Op::kWrite, Words({8193, 0, 0, 0}));
  ExpectPutToFail("the server wrote 8193 of 8192 bytes");
  AnswerWith(Op::kCommit, Words({1, 2}));
  ExpectPutToFail("write verifier changed");
  FailOn(Op::kRename, Nfsstat4::kAccess);
  ExpectPutToFail("RENAME: NFS4ERR_ACCESS");
  On(Op::kWrite, [&](const NfsArgop4& op, CompoundServer& compound) {
    WriteFileAt(dir / "src", 1 << 20, "more");
    server->Answer(op, compound);
  });
  ExpectPutToFail("src: changed while it was being copied");
}

TEST_F(Client, LeavesNothingOfAnInterruptedPut) {
  std::atomic<int> pid = 0;
  On(Op::kWrite, [&](const NfsArgop4& op, CompoundServer& compound) {
    if (server->seen[Op::kWrite] == 1) {
      pid.wait(0);
      kill(pid, SIGTERM);
    }
    server->Answer(op, compound);
  });
  Arguments command = PutArguments();
  command.insert(command.begin(), kProgram);
  server->Start();
  RunningProgram program(command);
  pid = program.pid();
  pid.notify_one();
  const ProgramResult result = program.Wait();
  server->Stop();
  EXPECT_TRUE(result.err.ends_with(": interrupted\n")) << result.err;
  ExpectOldFileAlone();
}

TEST_F(Client, ListsADirectoryInSeveralReplies) {
  server->files = {{"a", "1"}, {"b c", "22"}, {"new\nline", ""}};
  EXPECT_EQ(Run({"ls", server->Url("")}).out,
            "-rw-r-----             1             0 1970-01-02 00:00 a\n"
            "-rw-r-----             2             0 1970-01-02 00:00 b c\n"
            "-rw-r-----             0             0 1970-01-02 00:00 new\\x0aline\n");
  Reset();
  server->files = {{"b c", "22"}};
  EXPECT_TRUE(Run({"ls", server->Url("x/..//./b%20c")}).out.ends_with(":00 b c\n"));
  Reset();
  AnswerWith(Op::kReaddir, Words({0, 0, 0, 0}));
  EXPECT_TRUE(FailedWith(Run({"ls", server->Url("")}), "READDIR: the server makes no progress"));
}

TEST_F(Client, ListsWhatItCanWhenAnEntryHasAnError) {
  const std::string unknown = "??????????             ?             ?                ? ";
  const std::string known = "-rw-r-----             0             0 1970-01-02 00:00 ";
  server->files = {{"a", ""}, {"b", ""}, {"c", ""}};
  server->unreadable = "b";
  ProgramResult result = Run({"ls", server->Url("")});
  EXPECT_EQ(result.out, known + "a\n" + unknown + "b\n" + known + "c\n");
  EXPECT_TRUE(result.err.ends_with("/: b: NFS4ERR_ACCESS\n")) << result.err;
  Reset();
  // This server fails the whole of a page instead.
  server->files = {{"a", ""}, {"b", ""}, {"c", ""}};
  FailOn(Op::kReaddir, Nfsstat4::kIo, 1);
  result = Run({"ls", server->Url("")});
  EXPECT_EQ(result.out, unknown + "a\n" + unknown + "b\n" + known + "c\n");
  EXPECT_TRUE(result.err.ends_with("/: a: READDIR: NFS4ERR_IO\n")) << result.err;
}

TEST_F(Client, MapsByReadingIfThereIsNoSeek) {
  const ProgramResult result = Run({"holes", "--json", server->Url("file")});
  EXPECT_EQ(Reported(result, "op"), "READ_PLUS");
  EXPECT_EQ(ReportedNumber(result, "data_bytes"), 40 * 4096 + 1001);
  Reset();
  AnswerWith(Op::kSeek, Words({0, 0, 0}));
  EXPECT_TRUE(FailedWith(Run({"holes", server->Url("file")}), "the server makes no progress"));
  Reset();
  FailOn(Op::kSeek, Nfsstat4::kNxio);
  EXPECT_EQ(ReportedNumber(Run({"holes", "--json", server->Url("file")}), "data_bytes"),
            40 * 4096 + 1001);
}

TEST_F(Client, ExplainsABadCommandLine) {
  const auto list = [](const char* url) { return RunProgram({kProgram, "ls", url}); };
  EXPECT_TRUE(FailedWith(list("127.0.0.1:/file"), "expected nfs://HOST[:PORT]/PATH"));
  EXPECT_TRUE(FailedWith(list("nfs:///file"), "expected a host"));
  EXPECT_TRUE(FailedWith(list("nfs://[::1/file"), "expected a host"));
  EXPECT_TRUE(FailedWith(list("nfs://127.0.0.1:65536/"), "expected a port"));
  EXPECT_TRUE(FailedWith(list("nfs://127.0.0.1:/"), "expected a port"));
  const std::string url = server->Url("file");
  EXPECT_TRUE(FailedWith(list((url + "%2").c_str()), "% needs two hex digits"));
  EXPECT_TRUE(FailedWith(list((url + "%2f").c_str()), "a name cannot hold a slash"));
  const std::pair<Arguments, const char*> mistakes[] = {
      {{kProgram, "get"}, "URL is missing"},
      {{kProgram, "get", url}, "DST is missing"},
      {{kProgram, "get", "--discard", url, dst}, "--discard takes no DST"},
      {{kProgram, "holes", "--op=auto", url}, "--op takes seek or read_plus or read"},
      {{kProgram, "ls", "--op=read", url}, "--op=read"}};
  for (const auto& [command, words] : mistakes) {
    const ProgramResult result = RunProgram(command);
    EXPECT_EQ(result.exit_code, 2);
    EXPECT_NE(result.err.find(words), std::string::npos) << result.err;
  }
  EXPECT_TRUE(FailedWith(RunProgram({kProgram, "put", dst, url}), "No such file or directory"));
}

TEST_F(Client, LibraryReadsAndWritesDuringAWalk) {
  server->Start();
  {
    auto from = RemoteFile::Open(server->Url("file"));
    ASSERT_TRUE(from.ok()) << from.error().message;
    auto to = from->client().Open("../copy", {.create = OpenMode::Create::kExclusive});
    ASSERT_TRUE(to.ok()) << to.error().message;
    std::byte byte[1];
    const ClientError error = from->ForEachRun([&](const Segment& run) {
      EXPECT_TRUE(from->Read(0, byte).ok());
      return run.is_hole || to->Write(run.offset, run.data).ok();
    });
    EXPECT_EQ(error.message, "");
    EXPECT_EQ(from->ForEachRun([](const Segment&) { return false; }).kind,
              ClientError::Kind::kCancelled);
    EXPECT_TRUE(from->Read(0, byte).ok());
  }
  server->Stop();
  EXPECT_TRUE(server->files["copy"] == contents);
  EXPECT_EQ(server->seen[Op::kClose], 2);
  EXPECT_EQ(server->seen[Op::kDestroyClientid], 1);
}

TEST_F(Client, LibraryShowsItsTrafficAndAsksForShortReplies) {
  using Traffic = RemoteOptions::Traffic;
  std::map<Traffic, std::string> seen;
  int connections = 0;
  const auto watch = [&](Traffic traffic, const Bytes& bytes) {
    connections += traffic == Traffic::kConnected ? 1 : 0;
    for (const auto chunk : bytes.chunks()) {
      seen[traffic].append(reinterpret_cast<const char*>(chunk.data()), chunk.size());
    }
  };
  server->files["file"] = contents = std::string(kChunk, 'a') + std::string(kChunk, 'b');
  server->Start();
  auto file = RemoteFile::Open(server->Url("file"), {},
                               {.session = {.max_reply_size = 8192 + 1024}, .watch = watch});
  ASSERT_TRUE(file.ok()) << file.error().message;
  std::string memory(contents.size(), '\0');
  ASSERT_TRUE(file->Read(0, std::as_writable_bytes(std::span(memory))).ok());
  EXPECT_TRUE(memory == contents);
  EXPECT_EQ(file->read_stats().read_plus_calls, 4);
  EXPECT_EQ(connections, 1);
  EXPECT_EQ(seen[Traffic::kSent].size(), file->client().session().bytes_sent());
  EXPECT_EQ(seen[Traffic::kReceived].size(), file->client().session().bytes_received());
  EXPECT_TRUE(seen[Traffic::kReceived].ends_with(std::string(4096, 'b')));
}

TEST_F(Client, LibraryHasACForm) {
  server->Start();
  nfsxdr_remote_error error = {};
  EXPECT_EQ(nfsxdr_remote_connect("nfs:/", nullptr, &error), nullptr);
  EXPECT_EQ(error.number, EINVAL);
  nfsxdr_remote_options of_a_later_version = {};
  of_a_later_version.reserved[0] = 1;
  EXPECT_EQ(nfsxdr_remote_connect(server->Url("").c_str(), &of_a_later_version, nullptr), nullptr);
  nfsxdr_remote* const client = nfsxdr_remote_connect(server->Url("").c_str(), nullptr, &error);
  ASSERT_NE(client, nullptr) << error.text;
  EXPECT_EQ(nfsxdr_remote_open(client, "none", O_RDONLY, 0, &error), nullptr);
  EXPECT_EQ(error.number, ENOENT);
  EXPECT_STREQ(error.text, "OPEN: NFS4ERR_NOENT");
  std::string seen;
  const auto add_name = [](void* to, const char* name, const nfsxdr_remote_info* info) {
    *static_cast<std::string*>(to) += name + std::to_string(info->size);
    return true;
  };
  EXPECT_TRUE(nfsxdr_remote_list(client, "", add_name, &seen, &error));
  EXPECT_EQ(std::exchange(seen, ""), "file328681");

  nfsxdr_remote_file* const reader = nfsxdr_remote_open(client, "file", O_RDONLY, 0, &error);
  const auto add_run = [](void* to, uint64_t, size_t length, const void* data) {
    auto& text = *static_cast<std::string*>(to);
    data != nullptr ? text.append(static_cast<const char*>(data), length)
                    : text.append(length, '\0');
    return true;
  };
  EXPECT_TRUE(nfsxdr_remote_walk(reader, 0, UINT64_MAX, add_run, &seen, &error));
  EXPECT_TRUE(seen == contents);

  // A read follows the end of the file, wherever another open has moved it.
  nfsxdr_remote_file* const writer =
      nfsxdr_remote_open(client, "file", O_RDWR | O_TRUNC, 0, &error);
  for (const uint64_t offset : {0, 3}) {
    EXPECT_TRUE(nfsxdr_remote_write(writer, offset, "abc", 3, &error));
    char memory[9] = {};
    size_t count = 0;
    EXPECT_TRUE(nfsxdr_remote_read(reader, 1, memory, 8, &count, &error)) << error.text;
    EXPECT_EQ(std::string(memory, count), offset == 0 ? "bc" : "bcabc");
  }
  EXPECT_EQ(nfsxdr_remote_size(writer), 6);
  nfsxdr_remote_info info = {};
  EXPECT_TRUE(nfsxdr_remote_stat(client, "/file", &info, &error));
  EXPECT_EQ(info.size, 6);
  nfsxdr_remote_disconnect(client);
  nfsxdr_remote_close(reader);
  nfsxdr_remote_close(writer);
}

TEST_F(Client, LibrarysCFormCanDoWithoutSeek) {
  for (const bool no_seek : {false, true}) {
    Reset();
    std::string& file = server->files["file"] = std::string(600 << 10, '\0');
    FailOn(Op::kReadPlus, Nfsstat4::kNotsupp);
    On(Op::kGetattr, [&](const NfsArgop4& op, CompoundServer& compound) {
      Attributes attributes;
      attributes.set_type(NfsFtype4::kReg);
      attributes.set_size(file.size());
      attributes.set_space_used(0);
      attributes.set_maxread(kChunk);
      compound.EndResult(
          EncodeAttributes(compound.BeginResult(), attributes, op.if_getattr()->attr_request));
    });
    server->Start();
    nfsxdr_remote_options options = {};
    options.no_seek = no_seek;
    nfsxdr_remote* const client = nfsxdr_remote_connect(server->Url("").c_str(), &options, nullptr);
    ASSERT_NE(client, nullptr);
    nfsxdr_remote_file* const reader = nfsxdr_remote_open(client, "file", O_RDONLY, 0, nullptr);
    nfsxdr_remote_disconnect(client);
    ASSERT_NE(reader, nullptr);
    std::string memory(file.size(), 'x');
    size_t count = 0;
    EXPECT_TRUE(nfsxdr_remote_read(reader, 0, memory.data(), memory.size(), &count, nullptr));
    const auto go_on = [](void*, uint64_t, size_t, const void*) { return true; };
    EXPECT_TRUE(nfsxdr_remote_walk(reader, 0, UINT64_MAX, go_on, nullptr, nullptr));
    nfsxdr_remote_close(reader);
    server->Stop();
    EXPECT_TRUE(memory == file);
    EXPECT_EQ(server->seen[Op::kSeek], no_seek ? 0 : 2);
  }
}

}  // namespace
}  // namespace nfsxdr::testing
