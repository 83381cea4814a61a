// A metadata server of one file, "file", whose bytes are only on data servers, in stripes of 64
// KiB.
//
// Usage: flex_metadata SIZE [--tls=NAME] MIRROR...
// A MIRROR is VERSION,ADDRESS:PORT,DATA_FILE,... A DATA_FILE is a filehandle, or an nfs:// URL to
// look one up at. Clients call as user 1001 of group 1002. NAME.pem and NAME.key are for TLS.

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <mutex>
#include <sstream>
#include <string>
#include <vector>

#include "nfsxdr/remote/remote_client.h"
#include "nfsxdr/server/nfs_server.h"
#include "nfsxdr/xdr/text.h"
#include "tests/support/require.h"

namespace nfsxdr {
namespace {

class OneFlexibleFile final : public FileSystem {
 public:
  FileSystemTraits traits() const override { return {.layouts = LayoutKind::kFlexibleFiles}; }

  void Stat(const Caller& /*caller*/, FileId file, Done<FileStat> done) override {
    done(StatOf(file));
  }
  void Lookup(const Caller& /*caller*/, FileId /*directory*/, const std::string& name,
              Done<FileStat> done) override {
    name == "file" ? done(StatOf({2})) : done.Fail(ENOENT);
  }
  void List(const Caller& /*caller*/, FileId /*directory*/, Listing& /*listing*/,
            Done<> done) override {
    done();
  }
  void Read(const Caller& /*caller*/, FileId /*file*/, uint64_t /*offset*/,
            std::span<std::byte> /*into*/, Done<size_t> done) override {
    done.Fail(EIO);
  }
  void Write(const Caller& /*caller*/, FileId /*file*/, uint64_t /*offset*/,
             std::span<const std::byte> /*data*/, Done<size_t> done) override {
    done.Fail(EIO);
  }

  void Locate(const Caller& /*caller*/, FileId /*file*/, const PlacementRequest& /*request*/,
              Done<Placement> done) override {
    done(placement);
  }
  void CommitPlaced(const Caller& /*caller*/, FileId /*file*/, const PlacedWrites& writes,
                    Done<> done) override {
    {
      const std::lock_guard lock(mutex_);
      size = std::max(size, writes.end);
      ++version_;
    }
    done();
  }
  void NoteFailure(FileId /*file*/, const DataServerFailure& failure) override {
    std::printf("failure of %s\n", failure.addresses.front().c_str());
    std::fflush(stdout);
  }

  Placement placement = {.stripe_unit = 64 << 10};
  uint64_t size = 0;

 private:
  FileStat StatOf(FileId file) {
    const std::lock_guard lock(mutex_);
    const FileType type = file.number == 2 ? FileType::kRegular : FileType::kDirectory;
    return {.id = file, .type = type, .size = size, .mode = 0777, .version = version_};
  }

  std::mutex mutex_;
  uint64_t version_ = 1;
};

std::string HandleOf(const std::string& data_file) {
  if (!data_file.starts_with("nfs://")) return data_file;
  ClientOr<RemoteClient> client = RemoteClient::Connect(data_file);
  NFSXDR_REQUIRE(client.ok());
  const ClientOr<NfsFh4> handle = client->Find("");
  NFSXDR_REQUIRE(handle.ok());
  return ToString(Bytes(handle->span()));
}

std::vector<DataFile> ParseMirror(const std::string& text) {
  std::vector<std::string> fields;
  std::istringstream in(text);
  for (std::string field; std::getline(in, field, ',');) fields.push_back(field);
  NFSXDR_REQUIRE(fields.size() >= 3);
  const DataServer server = {.addresses = {fields[1]},
                             .version = static_cast<uint32_t>(std::stoul(fields[0])),
                             .max_io_size = 50001};
  std::vector<DataFile> files;
  for (const std::string& each : std::span(fields).subspan(2))
    files.push_back({server, HandleOf(each), 1001, 1002});
  return files;
}

}  // namespace
}  // namespace nfsxdr

int main(int argc, char** argv) {
  NFSXDR_REQUIRE(argc >= 3);
  nfsxdr::OneFlexibleFile files;
  nfsxdr::ServerOptions options = {.port = 0};
  files.size = std::stoull(argv[1]);
  for (const std::string& argument : std::vector<std::string>(argv + 2, argv + argc)) {
    if (argument.starts_with("--tls=")) {
      options.tls = {argument.substr(6) + ".pem", argument.substr(6) + ".key"};
    } else {
      files.placement.mirrors.push_back(nfsxdr::ParseMirror(argument));
    }
  }
  return nfsxdr::NfsServer(files, options).Run();
}
