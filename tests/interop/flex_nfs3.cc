// Usage: flex_nfs3 DIRECTORY SRC DST
// Runs the NFSv3 code of docs/other-protocols.md against the server on 127.0.0.1 that exports
// DIRECTORY. It writes SRC through a flexible files layout of two mirrors and two stripes, whose
// data files are DIRECTORY/data0 to data3, and reads it back into DST.

#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include <fstream>
#include <string>
#include <vector>

#include "nfsxdr/nfsxdr.h"
#include "nfsxdr/pnfs/pnfs.h"
#include "nfsxdr/proto/nfs3.h"
#include "tests/support/require.h"
#include "tests/support/subprocess.h"

using namespace nfsxdr;  // NOLINT: as on that page

// From the page.
bool Transfer(const FlexMap& map, std::span<const Device> devices, bool write, uint64_t offset,
              std::span<std::byte> bytes);

uint32_t NextXid() {  // NOLINT(misc-use-internal-linkage)
  static uint32_t xid = 0;
  return ++xid;
}

Bytes Exchange(const SocketAddress& server,
               std::span<const iovec> record) {  // NOLINT(misc-use-internal-linkage)
  const int fd = socket(server.storage.ss_family, SOCK_STREAM, 0);
  NFSXDR_REQUIRE(connect(fd, server.get(), server.size()) == 0);
  NFSXDR_REQUIRE(writev(fd, record.data(), static_cast<int>(record.size())) ==
                 static_cast<ssize_t>(Bytes(record).size()));
  static std::vector<std::byte> reply;
  reply.clear();
  RecordReader reader;
  for (bool is_whole = false; !is_whole;) {
    reply.resize(reader.record_size());
    const std::span<std::byte> target = reader.mark_buffer().empty()
                                            ? std::span(reply).last(reader.wanted())
                                            : reader.mark_buffer();
    const ssize_t count = read(fd, target.data(), target.size());
    NFSXDR_REQUIRE(count > 0 && reader.ok());
    is_whole = reader.Received(count);
  }
  close(fd);
  return reply;
}

namespace {

constexpr const char* kNfsAddress = "127.0.0.1.8.1";
constexpr const char* kMountAddress = "127.0.0.1.78.80";

template <class Res, class Args>
Res CallAsRoot(uint32_t program, uint32_t procedure, const Args& args) {
  SocketAddress server;
  CredentialStorage storage;
  CallHeader call = {.xid = NextXid(), .prog = program, .vers = 3, .proc = procedure};
  NFSXDR_REQUIRE(
      ParseUniversalAddress(program == kMountProgram ? kMountAddress : kNfsAddress, server).ok());
  NFSXDR_REQUIRE(MakeCredential(AuthsysParms{}, storage, call.cred).ok());
  InlineXdrBuf<512> buf;
  Encoder encoder(buf);
  const auto mark = BeginRecord(encoder);
  NFSXDR_REQUIRE(encoder.Put(call) && encoder.Put(args) && FinishRecord(encoder, mark));
  Decoder decoder(Exchange(server, buf.fragments()));
  ReplyHeader reply;
  Res result;
  NFSXDR_REQUIRE(decoder.Get(reply) && reply.ok() && decoder.Get(result) && decoder.Finish());
  NFSXDR_REQUIRE(result.if_resok() != nullptr);
  return result;
}

// Only the layout's user may open it.
NfsFh4 CreateDataFile(const NfsFh3& directory, const std::string& name) {
  const Create3Args args = {{directory, name},
                            Createhow3::Guarded({.mode = 0600, .uid = 1001, .gid = 1002})};
  const auto created = CallAsRoot<Create3Res>(kNfs3Program, kNfsproc3Create, args);
  return created.if_resok()->obj.value().span();
}

}  // namespace

int main(int argc, char** argv) {
  NFSXDR_REQUIRE(argc == 4);
  const Mountpath3 path = Bytes(std::string_view(argv[1]));
  const NfsFh3 root =
      CallAsRoot<Mountres3>(kMountProgram, kMountproc3Mnt, path).if_resok()->fhandle;
  NfsFh4 handles[4];
  FfDataServer4 servers[4];
  for (uint32_t index = 0; index < 4; ++index) {
    handles[index] = CreateDataFile(root, "data" + std::to_string(index));
    // The first stripe is read from the first mirror, and the second from the second.
    const uint32_t efficiency = index == 0 || index == 3 ? 2 : 1;
    servers[index] = {{}, efficiency, {}, std::span(&handles[index], 1), "1001", "1002"};
  }
  const FfMirror4 mirrors[] = {{std::span(servers, 2)}, {std::span(servers + 2, 2)}};
  const Netaddr4 addresses[] = {{"tcp", kNfsAddress}};
  const FfDeviceVersions4 versions[] = {{.version = 3, .rsize = 30000, .wsize = 50001}};
  std::byte storage[2][1024];
  Layout4 layout = {.length = UINT64_MAX, .iomode = Layoutiomode4::kRw};
  Device devices[1];
  NFSXDR_REQUIRE(EncodeBody(FfLayout4{65536, mirrors}, storage[0], layout.content).ok());
  NFSXDR_REQUIRE(
      EncodeBody(FfDeviceAddr4{addresses, versions}, storage[1], devices[0].address).ok());
  const LayoutOr<FlexMap> map = FlexMap::Create(layout, devices);
  NFSXDR_REQUIRE(map.ok());

  std::string contents = testing::ReadWholeFile(argv[2]).value();
  const auto bytes = std::as_writable_bytes(std::span(contents));
  constexpr size_t kSplit = 100001;
  NFSXDR_REQUIRE(Transfer(*map, devices, true, kSplit, bytes.subspan(kSplit)));
  NFSXDR_REQUIRE(Transfer(*map, devices, true, 0, bytes.first(kSplit)));

  // It reads on past the end, which must give zeros.
  std::string copy(contents.size() + 100000, '?');
  NFSXDR_REQUIRE(Transfer(*map, devices, false, 0, std::as_writable_bytes(std::span(copy))));
  NFSXDR_REQUIRE(copy.find_first_not_of('\0', contents.size()) == std::string::npos);
  std::ofstream(argv[3], std::ios::binary) << copy.substr(0, contents.size());
}
