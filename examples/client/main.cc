#include <chrono>
#include <memory>
#include <string>

#include "examples/client/commands.h"
#include "examples/common/program.h"

namespace nfsxdr::examples {
namespace {

constexpr char kHelp[] = R"(Usage: client get [FLAG...] URL DST   copy a file from the server
       client put [FLAG...] SRC URL   copy a file to the server
       client ls  [FLAG...] URL       list a directory
       client map [FLAG...] URL       draw a file's data and holes

A URL is nfs://HOST[:PORT]/PATH. Copies keep holes, and appear whole or not at all.

  --op=auto|read_plus|seek|read
                            get: how to read; auto takes the best that the server has (auto)
  --op=seek|read_plus|read  map: how to find the holes (seek)
  --holes=skip|fill         get: fill asks for every range, and writes its zeros (skip)
  --discard                 get: land the data in memory and drop it; takes no DST
  --in-place                put: write into the file itself, and punch holes in it
  --pack-writes             put: several WRITEs to a call; Linux's nfsd then stores wrong bytes
  --seeks=auto|trust|distrust
                            put: whether to believe SRC's file system about its holes (auto)
  --rsize=BYTES             get, map: the size of a read, from 1 to 8M (1M)
  --wsize=BYTES             put: the size of a write, from 1 to 8M (1M)
  --requests=N              get, put, map: how many to keep in flight, from 1 to 64 (8)
  --json                    get, put, map: print the report as one JSON object
  --timeout=SECONDS         how long the server may keep silent, or stay away (30)
)";

// `size_flag` is null for a command that moves no data.
RemoteOptions TakeSessionFlags(CommandLine& line, const char* size_flag) {
  RemoteOptions options;
  options.timeout = std::chrono::seconds(line.Number("--timeout", 30, 1, 86400));
  options.session.patience = 4 * options.timeout;  // a grace period usually lasts 90 seconds
  if (size_flag != nullptr) {
    options.session.io_size = line.Number(size_flag, 1 << 20, 1, ClientOptions::kMaxIoSize);
    options.session.slots = line.Number("--requests", 8, 1, ClientOptions::kMaxSlots);
  }
  return options;
}

absl::StatusOr<RemoteFile> OpenToRead(const std::string& url, const RemoteOptions& options) {
  ASSIGN_OR_RETURN(RemoteClient client, Connect(url, options));
  return Checked(client.Open(""));
}

absl::Status Get(CommandLine& line) {
  const RemoteOptions options = TakeSessionFlags(line, "--rsize");
  const std::string op = line.Choice("--op", {"auto", "read_plus", "seek", "read"});
  const Holes holes =
      line.Choice("--holes", {"skip", "fill"}) == "fill" ? Holes::kFill : Holes::kSkip;
  const bool discard = line.Switch("--discard");
  const bool json = line.Switch("--json");
  const std::string url = line.Operand("URL");
  const std::string path = discard ? "" : line.Operand("DST");
  RETURN_IF_ERROR(line.Finish());
  const SparseReadOptions how = {.read_plus = op == "auto" || op == "read_plus",
                                 .seek = op == "seek" || (op == "auto" && holes == Holes::kSkip),
                                 .skip_holes = holes == Holes::kSkip};

  ASSIGN_OR_RETURN(RemoteFile file, Within(url, OpenToRead(url, options)));
  std::unique_ptr<OutputFile> destination;
  std::unique_ptr<Sink> sink;
  if (discard) {
    sink = std::make_unique<MemorySink>(file.state().read_size(), holes);
  } else {
    ASSIGN_OR_RETURN(destination, OutputFile::Create(path, file.info().mode & 0777));
    RETURN_IF_ERROR(destination->Resize(file.info().size));
    sink = std::make_unique<FileSink>(*destination, holes);
  }
  Report report(file.info().size);
  RETURN_IF_ERROR(Within(url, Download(file, how, *sink, report)));
  if (destination != nullptr) {
    RETURN_IF_ERROR(destination->Sync());
    RETURN_IF_ERROR(CheckInterrupt());
    RETURN_IF_ERROR(destination->Publish());
  }
  report.Print(json);
  return absl::OkStatus();
}

absl::Status Put(CommandLine& line) {
  const RemoteOptions options = TakeSessionFlags(line, "--wsize");
  const std::string seeks = line.Choice("--seeks", {"auto", "trust", "distrust"});
  UploadOptions how;
  how.in_place = line.Switch("--in-place");
  how.pack_writes = line.Switch("--pack-writes");
  const bool json = line.Switch("--json");
  const std::string path = line.Operand("SRC");
  const std::string url = line.Operand("URL");
  RETURN_IF_ERROR(line.Finish());
  if (seeks != "auto") how.reading.trust_seeks = seeks == "trust";

  ASSIGN_OR_RETURN(const InputFile source, InputFile::Open(path));
  if (url.ends_with('/')) return absl::InvalidArgumentError(url + ": must end in a file name");
  ASSIGN_OR_RETURN(RemoteClient client, Within(url, Connect(url, options)));
  Report report(source.size());
  RETURN_IF_ERROR(Within(url, Upload(source, how, client, report)));
  report.Print(json);
  return absl::OkStatus();
}

absl::Status List(CommandLine& line) {
  const RemoteOptions options = TakeSessionFlags(line, nullptr);
  const std::string url = line.Operand("URL");
  RETURN_IF_ERROR(line.Finish());

  ASSIGN_OR_RETURN(RemoteClient client, Within(url, Connect(url, options)));
  return Within(url, PrintListing(client));
}

absl::Status Map(CommandLine& line) {
  const RemoteOptions options = TakeSessionFlags(line, "--rsize");
  const std::string op = line.Choice("--op", {"seek", "read_plus", "read"});
  const bool json = line.Switch("--json");
  const std::string url = line.Operand("URL");
  RETURN_IF_ERROR(line.Finish());

  ASSIGN_OR_RETURN(RemoteFile file, Within(url, OpenToRead(url, options)));
  Report report(file.info().size);
  ASSIGN_OR_RETURN(const bool mapped,
                   op == "seek" ? Within(url, MapBySeeking(file, report)) : false);
  if (!mapped) {
    Sink only_draws;
    const SparseReadOptions how = {.read_plus = op != "read", .seek = false};
    RETURN_IF_ERROR(Within(url, Download(file, how, only_draws, report)));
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
