#include <memory>
#include <span>
#include <string>
#include <vector>

#include "examples/client/download.h"
#include "examples/client/listing.h"
#include "examples/client/seek_map.h"
#include "examples/client/upload.h"
#include "examples/client/url.h"
#include "examples/common/program.h"

namespace nfsxdr::examples {
namespace {

constexpr char kHelp[] = R"(Usage: client get [FLAG...] URL DST   copy a file from the server
       client put [FLAG...] SRC URL   copy a file to the server
       client ls  [FLAG...] URL       list a directory
       client map [FLAG...] URL       draw a file's data and holes

A URL is nfs://HOST[:PORT]/PATH. Copies keep holes, and appear whole or not at all.

  --op=read_plus|read       get: how to read (read_plus)
  --op=seek|read_plus|read  map: how to find the holes (seek)
  --holes=skip|fill         get: fill asks for every range, and writes its zeros (skip)
  --discard                 get: land the data in memory and drop it; takes no DST
  --rsize=BYTES             get, map: the size of a read, from 1 to 8M (1M)
  --wsize=BYTES             put: the size of a write, from 1 to 8M (1M)
  --requests=N              get, put, map: how many to keep in flight, from 1 to 64 (8)
  --json                    get, put, map: print the report as one JSON object
  --timeout=SECONDS         how long the server may keep silent (30)
)";

// A session, and the path on it that a URL names.
struct Remote {
  absl::StatusOr<NfsFh4> LookUpParent() const {
    if (path.empty()) return absl::InvalidArgumentError("is a directory");
    return LookUp(*session, std::span(path).first(path.size() - 1));
  }

  absl::StatusOr<std::unique_ptr<RemoteFile>> OpenToRead() const {
    ASSIGN_OR_RETURN(const NfsFh4 parent, LookUpParent());
    return RemoteFile::Open(*session, parent, path.back(), kOpen4ShareAccessRead);
  }

  std::unique_ptr<Session> session;
  std::vector<std::string> path;
};

absl::StatusOr<Remote> Connect(const std::string& url_text, SessionOptions options) {
  ASSIGN_OR_RETURN(const Url url, ParseUrl(url_text));
  options.host = url.host;
  options.port = url.port;
  ASSIGN_OR_RETURN(auto session, Session::Open(options));
  return Remote{std::move(session), url.path};
}

// `size_flag` is null for a command that moves no data.
SessionOptions TakeSessionFlags(CommandLine& line, const char* size_flag) {
  SessionOptions options;
  options.timeout =
      absl::Seconds(line.Number("--timeout", absl::ToInt64Seconds(options.timeout), 1, 86400));
  if (size_flag != nullptr) {
    options.io_size = line.Number(size_flag, kDefaultReadSize, 1, kMaxReadSize);
    options.slots = line.Number("--requests", options.slots, 1, 64);
  }
  return options;
}

ReadOp ReadOpNamed(const std::string& name) {
  return name == "read" ? ReadOp::kRead : ReadOp::kReadPlus;
}

absl::Status Get(CommandLine& line) {
  const SessionOptions options = TakeSessionFlags(line, "--rsize");
  const ReadOp op = ReadOpNamed(line.Choice("--op", {"read_plus", "read"}));
  const Holes holes =
      line.Choice("--holes", {"skip", "fill"}) == "fill" ? Holes::kFill : Holes::kSkip;
  const bool discard = line.Switch("--discard");
  const bool json = line.Switch("--json");
  const std::string url = line.Operand("URL");
  const std::string path = discard ? "" : line.Operand("DST");
  RETURN_IF_ERROR(line.Finish());

  ASSIGN_OR_RETURN(const Remote remote, Within(url, Connect(url, options)));
  ASSIGN_OR_RETURN(const auto file, Within(url, remote.OpenToRead()));
  std::unique_ptr<OutputFile> destination;
  std::unique_ptr<Sink> sink;
  if (discard) {
    sink = std::make_unique<MemorySink>(file->read_size(), holes);
  } else {
    ASSIGN_OR_RETURN(destination, OutputFile::Create(path, file->info().mode & 0777));
    RETURN_IF_ERROR(destination->Resize(file->info().size));
    sink = std::make_unique<FileSink>(*destination, holes);
  }
  Report report(file->info().size);
  RETURN_IF_ERROR(Within(url, Download(*file, op, holes, *sink, report)));
  if (destination != nullptr) {
    RETURN_IF_ERROR(destination->Sync());
    RETURN_IF_ERROR(CheckInterrupt());
    RETURN_IF_ERROR(destination->Publish());
  }
  report.Print(json);
  return absl::OkStatus();
}

absl::Status Put(CommandLine& line) {
  const SessionOptions options = TakeSessionFlags(line, "--wsize");
  const bool json = line.Switch("--json");
  const std::string path = line.Operand("SRC");
  const std::string url = line.Operand("URL");
  RETURN_IF_ERROR(line.Finish());

  ASSIGN_OR_RETURN(const InputFile source, InputFile::Open(path));
  if (url.ends_with('/')) return absl::InvalidArgumentError(url + ": must end in a file name");
  ASSIGN_OR_RETURN(const Remote remote, Within(url, Connect(url, options)));
  ASSIGN_OR_RETURN(const NfsFh4 parent, Within(url, remote.LookUpParent()));
  Report report(source.size());
  RETURN_IF_ERROR(Within(url, Upload(source, *remote.session, parent, remote.path.back(), report)));
  report.Print(json);
  return absl::OkStatus();
}

absl::Status List(CommandLine& line) {
  const SessionOptions options = TakeSessionFlags(line, nullptr);
  const std::string url = line.Operand("URL");
  RETURN_IF_ERROR(line.Finish());

  ASSIGN_OR_RETURN(const Remote remote, Within(url, Connect(url, options)));
  ASSIGN_OR_RETURN(const NfsFh4 handle, Within(url, LookUp(*remote.session, remote.path)));
  ASSIGN_OR_RETURN(const FileInfo info, Within(url, GetFileInfo(*remote.session, handle)));
  Listing listing;
  if (info.type == NfsFtype4::kDir || remote.path.empty()) {
    ASSIGN_OR_RETURN(listing, Within(url, ListDirectory(*remote.session, handle)));
  } else {
    listing[remote.path.back()] = info;
  }
  PrintListing(listing);
  return absl::OkStatus();
}

absl::Status Map(CommandLine& line) {
  const SessionOptions options = TakeSessionFlags(line, "--rsize");
  const std::string op = line.Choice("--op", {"seek", "read_plus", "read"});
  const bool json = line.Switch("--json");
  const std::string url = line.Operand("URL");
  RETURN_IF_ERROR(line.Finish());

  ASSIGN_OR_RETURN(const Remote remote, Within(url, Connect(url, options)));
  ASSIGN_OR_RETURN(const auto file, Within(url, remote.OpenToRead()));
  Report report(file->info().size);
  ASSIGN_OR_RETURN(const bool mapped,
                   op == "seek" ? Within(url, MapBySeeking(*file, report)) : false);
  if (!mapped) {
    Sink only_draws;
    RETURN_IF_ERROR(
        Within(url, Download(*file, ReadOpNamed(op), Holes::kSkip, only_draws, report)));
  }
  report.Print(json);
  return absl::OkStatus();
}

absl::Status Run(CommandLine& line) {
  const std::string command = line.Operand("the command");
  if (command == "get") return Get(line);
  if (command == "put") return Put(line);
  if (command == "ls") return List(line);
  if (command == "map") return Map(line);
  return absl::InvalidArgumentError("expected get, put, ls or map (see --help)");
}

}  // namespace
}  // namespace nfsxdr::examples

int main(int argc, char** argv) {
  namespace examples = nfsxdr::examples;
  return examples::Main({"client", examples::kHelp, examples::Run}, argc, argv);
}
