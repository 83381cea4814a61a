// Sends the server's handler COMPOUNDs in a live session, on a small export of its own. Every
// reply must decode, and the export's neighbour must stay as it was.
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <string>
#include <vector>

#include "nfsxdr/server/directory_file_system.h"
#include "nfsxdr/testing/arbitrary.h"
#include "nfsxdr/xdr/text.h"
#include "tests/fuzz/seeds.h"
#include "tests/server/callbacks.h"
#include "tests/support/files.h"
#include "tests/support/require.h"
#include "tests/support/subprocess.h"

namespace nfsxdr::server {
namespace {

using testing::Entropy;

constexpr const char* kNames[] = {"dir", "file", "link", "up", "new", "..", "../secret"};

void Populate(const testing::TempDirectory& top) {
  NFSXDR_REQUIRE(mkdir((top / "export").c_str(), 0700) == 0 &&
                 mkdir((top / "export/dir").c_str(), 0700) == 0);
  NFSXDR_REQUIRE(symlink("../secret", (top / "export/link").c_str()) == 0 &&
                 symlink("..", (top / "export/up").c_str()) == 0);
  testing::WriteFileAt(top / "export/file", 100'000, "data");
  testing::WriteFileAt(top / "secret", 0, "secret");
}

// An arbitrary operation seldom names a file that exists, so most are made to.
void AddOperation(Entropy& entropy, const TestClient& client, CompoundClient& compound,
                  Encoder& encoder) {
  const auto name = [&] { return Bytes(entropy.Pick(kNames)); };
  const uint64_t offset = entropy.Number(entropy.OneIn(4) ? 64 : 17);
  const auto count = static_cast<uint32_t>(entropy.Number(entropy.OneIn(4) ? 32 : 17));
  const Stateid4 stateid = {.seqid = entropy.OneIn(4) ? 1U : 0U};  // current or anonymous
  switch (entropy.UpTo(23)) {
    case 0:
      compound.Add(Putrootfh4Args{});
      return;
    case 1:
      compound.Add(Lookup4Args{name()});
      return;
    case 2:
      compound.Add(client.OpenArgs(
          name(), 1 + count % 3,
          entropy.OneIn(2) ? std::optional(Createhow4::Unchecked({})) : std::nullopt));
      return;
    case 3:
      compound.Add(ReadPlus4Args{stateid, offset, count});
      return;
    case 4:
      compound.Add(Read4Args{stateid, offset, count});
      return;
    case 5:
      compound.Add(Write4Args{stateid, offset, StableHow4::kUnstable, name()});
      return;
    case 6:
      compound.Add(Seek4Args{stateid, offset, static_cast<DataContent4>(count % 2)});
      return;
    case 7:
      compound.Add(Deallocate4Args{stateid, offset, count});
      return;
    case 8:
      compound.Add(Readdir4Args{.maxcount = count, .attr_request = {count % 64, offset % 64}});
      return;
    case 9:
      compound.Add(Rename4Args{name(), name()});
      return;
    case 10:
      compound.Add(Remove4Args{name()});
      return;
    case 11:
      compound.Add(Close4Args{0, stateid});
      return;
    case 12:
      compound.Add(Link4Args{name()});
      return;
    case 13:
      compound.Add(Savefh4Args{});
      compound.Add(Putrootfh4Args{});
      return;
    case 14:
      compound.Add(Setxattr4Args{{}, name(), name()});
      compound.Add(Listxattrs4Args{offset % 3, count});
      return;
    case 15:
      compound.Add(Getxattr4Args{name()});
      return;
    case 16:
      compound.Add(Savefh4Args{});
      compound.Add(Copy4Args{stateid, stateid, entropy.Number(17), offset, count});
      return;
    case 17:
      compound.Add(client.OpenArgs("file", 1 + count % 3));
      compound.Add(Layoutget4Args{false,
                                  Layouttype4::kFiles,
                                  static_cast<Layoutiomode4>(1 + offset % 2),
                                  offset,
                                  count,
                                  0,
                                  {.seqid = 1},
                                  count});
      return;
    case 18:
      compound.Add(Layoutcommit4Args{
          0, count, false, stateid, Newoffset4::Offset(offset), {}, {Layouttype4::kFiles}});
      return;
    case 19:
      compound.Add(Layoutreturn4Args{false, Layouttype4::kFiles, Layoutiomode4::kAny,
                                     Layoutreturn4::File({offset, count, stateid})});
      return;
    default: {
      const testing::Arbitrary<NfsArgop4> operation(entropy);
      // Begin() counts the operation, whose opcode then gives way to the arbitrary one.
      const Mark start = encoder.mark();
      compound.Begin<Getfh4Args>();
      encoder.Truncate(start);
      encoder.PutFixedOpaque(operation.bytes());
    }
  }
}

void Fuzz(Entropy& entropy) {
  const testing::TempDirectory top;
  const testing::TempDirectory state;
  Populate(top);
  DirectoryFileSystem files(
      top / "export", {.writable = true, .use_uring = false, .stripe_over = {"127.0.0.1:2049"}});
  // With a state directory there are delegations.
  ServerCore core(files, {.state_directory = entropy.OneIn(16) ? state / "state" : "",
                          .is_data_server = true,
                          .sessions = {.report = [](std::string_view) {}}});
  NFSXDR_REQUIRE(core.error().empty());
  auto now = std::chrono::steady_clock::now();
  CallbackTransport transport(core, now);
  ChannelAttrs4 limits = TestClient::kAmple;
  if (entropy.OneIn(4)) limits.maxresponsesize = 88 + static_cast<uint32_t>(entropy.UpTo(5000));
  TestClient client(transport, limits);

  for (int requests = 0; requests < 8 && !entropy.exhausted(); ++requests) {
    InlineXdrBuf<64 << 10> request;
    Encoder encoder(request);
    const auto mark = BeginRecord(encoder);
    encoder.Put(client.header);
    CompoundClient compound(encoder, {.minor_version = entropy.OneIn(8) ? 1U : 2U});
    if (!entropy.OneIn(16)) ++client.sequence.sequenceid;
    client.sequence.cachethis = entropy.OneIn(4);
    compound.Add(client.sequence);
    compound.Add(Putrootfh4Args{});
    compound.Add(Savefh4Args{});
    if (entropy.OneIn(2)) compound.Add(Lookup4Args{"file"});
    const size_t prefix = encoder.size();
    for (uint64_t left = 1 + entropy.UpTo(4); left != 0; --left)
      AddOperation(entropy, client, compound, encoder);
    if (!FinishRecord(encoder, mark)) break;

    std::string record = ToString(request.bytes());
    if (entropy.OneIn(8))
      record[prefix + entropy.UpTo(record.size() - prefix - 1)] =
          static_cast<char>(entropy.Bits(8));
    transport.Send(record);
    while (!transport.has_reply()) {
      NFSXDR_REQUIRE(transport.connection().status().calls != 0);
      for (const ReceivedCallback& callback : transport.TakeCallbacks())
        transport.Answer(callback, entropy.OneIn(2) ? Nfsstat4::kNomatchingLayout : Nfsstat4::kOk);
      core.Tick(now += std::chrono::seconds(entropy.UpTo(20)));
    }
    Decoder reply(transport.Receive());
    NFSXDR_REQUIRE(reply.remaining() <= limits.maxresponsesize);
    ReplyHeader header;
    Compound4Res results;
    NFSXDR_REQUIRE(reply.Get(header) && reply.Get(results) && reply.Finish());
    NFSXDR_REQUIRE(results.status != Nfsstat4::kServerfault);
  }
  NFSXDR_REQUIRE(top.Names().size() == 2 && testing::ReadWholeFile(top / "secret") == "secret");
}

}  // namespace
}  // namespace nfsxdr::server

NFSXDR_FUZZ_SEEDS(nfsxdr::testing::RandomSeed)

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  // So that ALLOCATE cannot fill the disk.
  constexpr rlimit kFileSize = {64 << 20, 64 << 20};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &kFileSize);
  nfsxdr::testing::Entropy entropy(data, size);
  nfsxdr::server::Fuzz(entropy);
  return 0;
}
