#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "examples/client/commands.h"
#include "examples/common/program.h"

namespace nfsxdr::examples {
namespace {

constexpr char kHelp[] = R"(Usage: client get [FLAG...] URL DST   copy a file from the server
       client put [FLAG...] SRC URL   copy a file to the server
       client ls  [FLAG...] URL       list a directory
       client map [FLAG...] URL       draw a file's data and holes

A URL is nfs://HOST[:PORT]/PATH[?OPTION=VALUE&...]; the options are version, nfsport, uid and gid.
Copies keep holes, and appear whole or not at all.

  --op=auto|read_plus|seek|read
                            get: how to read; auto takes the best that the server has (auto)
  --op=seek|read_plus|read  map: how to find the holes (seek)
  --holes=skip|fill         get: fill asks for every range, and writes its zeros (skip)
  --discard                 get: land the data in memory and drop it; takes no DST
  --in-place                get, put: write into the file itself, which keeps its owner and names
  --min-hole=BYTES          put: shorter runs of zeros go as data, from 4K to 8M (64K)
  --pack-writes             put: several WRITEs to a call; Linux's nfsd then stores wrong bytes
  --seeks=auto|trust|distrust
                            whether to believe what the source calls a hole; auto needs proof (auto)
  --rsize=BYTES             get, map: the size of a read, from 1 to 8M (1M)
  --wsize=BYTES             put: the size of a write, from 1 to 8M (1M)
  --requests=N              get, put, map: how many to keep in flight, from 1 to 64 (8)
  --json                    get, put, map: print the report as one JSON object
  --timeout=SECONDS         how long the server may keep silent, or stay away (30)
)";

// `size_flag` is null for a command that moves no data.
void AddSessionFlags(CommandLine& line, const char* size_flag, RemoteOptions& options) {
  line.OnNumber("--timeout", 1, 86400, [&options](uint64_t seconds) {
    options.timeout = std::chrono::seconds(seconds);
    options.session.patience = 4 * options.timeout;
  });
  if (size_flag == nullptr) return;
  line.Number(size_flag, options.session.io_size, 1, ClientOptions::kMaxIoSize);
  line.Number("--requests", options.session.slots, 1, ClientOptions::kMaxSlots);
}

absl::StatusOr<RemoteFile> OpenToRead(const std::string& url, const RemoteOptions& options) {
  ASSIGN_OR_RETURN(RemoteClient client, Connect(url, options));
  return Checked(client.Open(""));
}

absl::Status Get(CommandLine& line) {
  RemoteOptions options;
  std::string op, holes_flag, url, path;
  std::optional<bool> trust_seeks;
  bool in_place = false, discard = false, json = false;
  AddSessionFlags(line, "--rsize", options);
  line.Choice("--op", op, {"auto", "read_plus", "seek", "read"});
  line.Choice("--holes", holes_flag, {"skip", "fill"});
  line.Seeks(trust_seeks);
  line.Switch("--in-place", in_place);
  line.Switch("--discard", discard);
  line.Switch("--json", json);
  RETURN_IF_ERROR(line.ParseFlags());
  RETURN_IF_ERROR(discard ? line.TakeOperands({{"URL", &url}})
                          : line.TakeOperands({{"URL", &url}, {"DST", &path}}));
  const Holes holes = holes_flag == "fill" ? Holes::kFill : Holes::kSkip;
  const SparseReadOptions how = {.read_plus = op == "auto" || op == "read_plus",
                                 .seek = trust_seeks.value_or(true) &&
                                         (op == "seek" || (op == "auto" && holes == Holes::kSkip)),
                                 .skip_holes = holes == Holes::kSkip,
                                 .trust_seeks = trust_seeks.value_or(false)};

  ASSIGN_OR_RETURN(RemoteFile file, Within(url, OpenToRead(url, options)));
  ASSIGN_OR_RETURN(const FileInfo info, Within(url, InfoBeforeReading(file)));
  std::unique_ptr<OutputFile> destination;
  std::unique_ptr<Sink> sink;
  if (discard) {
    sink = std::make_unique<MemorySink>(file.state().read_size(), holes);
  } else {
    ASSIGN_OR_RETURN(destination, OutputFile::Create(path, info.mode & 0777, in_place));
    RETURN_IF_ERROR(destination->Resize(info.size));
    sink = std::make_unique<FileSink>(*destination, holes);
  }
  Report report(info.size);
  RETURN_IF_ERROR(Within(url, Download(file, info, how, *sink, report)));
  if (destination != nullptr) {
    RETURN_IF_ERROR(destination->Sync());
    RETURN_IF_ERROR(CheckInterrupt());
    RETURN_IF_ERROR(destination->Publish());
  }
  report.Print(json);
  return absl::OkStatus();
}

absl::Status Put(CommandLine& line) {
  RemoteOptions options;
  UploadOptions how;
  std::string path, url;
  bool json = false;
  AddSessionFlags(line, "--wsize", options);
  line.Seeks(how.reading.trust_seeks);
  line.Switch("--in-place", how.in_place);
  line.Switch("--pack-writes", how.writing.pack_writes);
  line.Number("--min-hole", how.writing.min_hole, 4096, 8 << 20);
  line.Switch("--json", json);
  RETURN_IF_ERROR(line.Parse({{"SRC", &path}, {"URL", &url}}));

  ASSIGN_OR_RETURN(const InputFile source, InputFile::Open(path));
  if (url.substr(0, url.find('?')).ends_with('/'))
    return absl::InvalidArgumentError(url + ": must end in a file name");
  ASSIGN_OR_RETURN(RemoteClient client, Within(url, Connect(url, options)));
  Report report(source.size());
  RETURN_IF_ERROR(Within(url, Upload(source, how, client, report)));
  report.Print(json);
  return absl::OkStatus();
}

absl::Status List(CommandLine& line) {
  RemoteOptions options;
  std::string url;
  AddSessionFlags(line, nullptr, options);
  RETURN_IF_ERROR(line.Parse({{"URL", &url}}));

  ASSIGN_OR_RETURN(RemoteClient client, Within(url, Connect(url, options)));
  return Within(url, PrintListing(client));
}

absl::Status Map(CommandLine& line) {
  RemoteOptions options;
  std::string op, url;
  std::optional<bool> trust_seeks;
  bool json = false;
  AddSessionFlags(line, "--rsize", options);
  line.Choice("--op", op, {"seek", "read_plus", "read"});
  line.Seeks(trust_seeks);
  line.Switch("--json", json);
  RETURN_IF_ERROR(line.Parse({{"URL", &url}}));

  ASSIGN_OR_RETURN(RemoteFile file, Within(url, OpenToRead(url, options)));
  ASSIGN_OR_RETURN(const FileInfo info, Within(url, InfoBeforeReading(file)));
  Report report(info.size);
  const SparseReadOptions how = {
      .read_plus = op != "read", .seek = false, .trust_seeks = trust_seeks.value_or(false)};
  const bool seek = op == "seek" && trust_seeks.value_or(true);
  ASSIGN_OR_RETURN(const bool mapped,
                   seek ? Within(url, MapBySeeking(file, info, how, report)) : false);
  if (!mapped) {
    const std::string_view unproved = file.read_stats().unproved;
    Sink only_draws;
    RETURN_IF_ERROR(Within(url, Download(file, info, how, only_draws, report)));
    if (report.traffic().hole_segments == 0) report.traffic().unproved = unproved;
  }
  report.Print(json);
  return absl::OkStatus();
}

absl::Status Run(CommandLine& line) {
  const std::string command = line.TakeCommand();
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
