#include "nfsxdr/transfer/commands.h"

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "nfsxdr/transfer/steps.h"

namespace nfsxdr::transfer {
namespace {

absl::StatusOr<RemoteClient> ConnectAsTold(const Options& options) {
  const std::chrono::seconds timeout(options.timeout_seconds);
  return Within(options.url, Connect(options.url, {.session = {.io_size = options.io_size,
                                                               .slots = options.requests,
                                                               .patience = 4 * timeout},
                                                   .timeout = timeout,
                                                   .tls = options.tls}));
}

absl::StatusOr<RemoteFile> OpenToRead(const Options& options) {
  ASSIGN_OR_RETURN(RemoteClient client, ConnectAsTold(options));
  return Within(options.url, Checked(client.Open("")));
}

}  // namespace

absl::Status Get(const Options& options) {
  const std::string& op = options.op;
  const Holes holes = options.holes == "fill" ? Holes::kFill : Holes::kSkip;
  const SparseReadOptions how = {.read_plus = op == "auto" || op == "read_plus",
                                 .seek = options.seeks != "distrust" &&
                                         (op == "seek" || (op == "auto" && holes == Holes::kSkip)),
                                 .skip_holes = holes == Holes::kSkip,
                                 .trust_seeks = options.seeks == "trust"};

  ASSIGN_OR_RETURN(RemoteFile file, OpenToRead(options));
  ASSIGN_OR_RETURN(const FileInfo info, Within(options.url, InfoBeforeReading(file)));
  const bool to_pipe = !options.discard && PipeSink::Takes(options.path);
  std::unique_ptr<OutputFile> destination;
  std::unique_ptr<Sink> sink;
  if (options.discard) {
    sink = std::make_unique<MemorySink>(file.state().read_size(), holes);
  } else if (to_pipe) {
    ASSIGN_OR_RETURN(sink, PipeSink::Open(options.path));
  } else {
    ASSIGN_OR_RETURN(destination,
                     OutputFile::Create(options.path, info.mode & 0777, options.in_place));
    RETURN_IF_ERROR(destination->Resize(info.size));
    sink = std::make_unique<FileSink>(*destination, holes);
  }
  Report report(info.size);
  RETURN_IF_ERROR(Within(options.url, Download(file, info, how, *sink, report)));
  if (destination != nullptr) {
    RETURN_IF_ERROR(destination->Sync());
    RETURN_IF_ERROR(CheckInterrupt());
    RETURN_IF_ERROR(destination->Publish());
  }
  report.Print(options.json, to_pipe ? stderr : stdout);
  return absl::OkStatus();
}

absl::Status Put(const Options& options) {
  const std::string& url = options.url;
  UploadOptions how;
  if (options.seeks != "auto") how.reading.trust_seeks = options.seeks == "trust";
  how.in_place = options.in_place;
  how.writing.pack_writes = options.pack_writes;
  how.writing.min_hole = options.min_hole;

  ASSIGN_OR_RETURN(const InputFile source, InputFile::OpenFileOrPipe(options.path));
  if (url.substr(0, url.find('?')).ends_with('/'))
    return absl::InvalidArgumentError(url + ": must end in a file name");
  ASSIGN_OR_RETURN(RemoteClient client, ConnectAsTold(options));
  Report report(source.size());
  RETURN_IF_ERROR(Within(url, Upload(source, how, client, report)));
  report.Print(options.json);
  return absl::OkStatus();
}

absl::Status List(const Options& options) {
  ASSIGN_OR_RETURN(RemoteClient client, ConnectAsTold(options));
  return Within(options.url, PrintListing(client));
}

absl::Status MapHoles(const Options& options) {
  const std::string& url = options.url;
  ASSIGN_OR_RETURN(RemoteFile file, OpenToRead(options));
  ASSIGN_OR_RETURN(const FileInfo info, Within(url, InfoBeforeReading(file)));
  Report report(info.size);
  const SparseReadOptions how = {
      .read_plus = options.op != "read", .seek = false, .trust_seeks = options.seeks == "trust"};
  const bool seek = options.op == "seek" && options.seeks != "distrust";
  ASSIGN_OR_RETURN(const bool mapped,
                   seek ? Within(url, MapBySeeking(file, info, how, report)) : false);
  if (!mapped) {
    const std::string_view unproved = file.read_stats().unproved;
    Sink only_draws;
    RETURN_IF_ERROR(Within(url, Download(file, info, how, only_draws, report)));
    if (report.traffic().hole_segments == 0) report.traffic().unproved = unproved;
  }
  report.Print(options.json);
  return absl::OkStatus();
}

}  // namespace nfsxdr::transfer
