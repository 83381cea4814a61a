#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "examples/common/program.h"
#include "examples/sparse_copy/copy.h"
#include "nfsxdr/transfer/status.h"

namespace nfsxdr::examples {
namespace {

constexpr char kHelp[] = R"(Usage: sparse_copy [FLAG...] SRC DST

Copies a file through NFSv4.2 calls and replies, with both sides in one process.
DST is sparse, and appears whole or not at all.

  --op=read_plus|read  the operation that fetches each chunk (read_plus)
  --rsize=BYTES        the size of a chunk, from 1 to 8M (1M)
  --seeks=auto|trust|distrust  whether a hole that SEEK_DATA reports is believed
                       (auto: on file systems that are known to be right)
  --in-place           write into DST itself, which keeps its owner and its other names
  --save=PREFIX        write the RPC streams to PREFIX.calls and PREFIX.replies
  --json               print the report as one JSON object
)";

// The files that one run writes. None may be the source or another of them.
class Outputs {
 public:
  Outputs(const InputFile& source, bool in_place) : source_(source), in_place_(in_place) {}

  absl::StatusOr<OutputFile*> Add(const std::string& path, uint32_t permissions) {
    if (source_.IsAt(path)) {
      return absl::InvalidArgumentError(path + ": is the same file as " + source_.path());
    }
    ASSIGN_OR_RETURN(auto file, OutputFile::Create(path, permissions, in_place_));
    for (const auto& other : files_) {
      if (std::error_code unused;
          other->target() == file->target() ||
          std::filesystem::equivalent(other->target(), file->target(), unused)) {
        return absl::InvalidArgumentError(path + ": would be written twice");
      }
    }
    return files_.emplace_back(std::move(file)).get();
  }

  absl::Status Clear() {
    for (const auto& file : files_) RETURN_IF_ERROR(file->Resize(0));
    return absl::OkStatus();
  }

  // None appears unless all are on disk.
  absl::Status Publish() {
    for (const auto& file : files_) RETURN_IF_ERROR(file->Sync());
    RETURN_IF_ERROR(CheckInterrupt());
    for (const auto& file : files_) RETURN_IF_ERROR(file->Publish());
    return absl::OkStatus();
  }

 private:
  const InputFile& source_;
  bool in_place_;
  std::vector<std::unique_ptr<OutputFile>> files_;
};

absl::Status Run(CommandLine& line) {
  CopyOptions options;
  std::string op, save, source_path, destination_path;
  bool in_place = false, json = false;
  line.Choice("--op", op, {"read_plus", "read"});
  line.Number("--rsize", options.read_size, 1, kMaxReadSize);
  line.Seeks(options.trust_seeks);
  line.Text("--save", save);
  line.Switch("--in-place", in_place);
  line.Switch("--json", json);
  RETURN_IF_ERROR(line.Parse({{"SRC", &source_path}, {"DST", &destination_path}}));
  if (op == "read") options.op = ReadOp::kRead;

  ASSIGN_OR_RETURN(const InputFile source, InputFile::Open(source_path));
  Outputs outputs(source, in_place);
  if (!save.empty()) {
    // The replies hold the file's data, so they are no more readable than it is.
    const uint32_t permissions = (source.permissions() & 0666) | 0600;
    ASSIGN_OR_RETURN(options.calls, outputs.Add(save + ".calls", permissions));
    ASSIGN_OR_RETURN(options.replies, outputs.Add(save + ".replies", permissions));
  }
  ASSIGN_OR_RETURN(OutputFile* const destination,
                   outputs.Add(destination_path, source.permissions()));

  Report report(source.size());
  FileSink sink(*destination, Holes::kSkip);
  RETURN_IF_ERROR(outputs.Clear());
  RETURN_IF_ERROR(destination->Resize(source.size()));
  RETURN_IF_ERROR(Copy(source, options, sink, report));
  RETURN_IF_ERROR(outputs.Publish());
  report.Print(json);
  return absl::OkStatus();
}

}  // namespace
}  // namespace nfsxdr::examples

int main(int argc, char** argv) {
  namespace examples = nfsxdr::examples;
  return examples::Main({"sparse_copy", examples::kHelp, examples::Run}, argc, argv);
}
