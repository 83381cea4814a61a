#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "examples/block_client/block_file.h"
#include "examples/common/program.h"
#include "nfsxdr/interop/status.h"
#include "nfsxdr/nfs4/attributes.h"
#include "nfsxdr/transfer/input_file.h"
#include "nfsxdr/transfer/output_file.h"

namespace nfsxdr::examples {
namespace {

constexpr char kHelp[] = R"(Usage: block_client get --disk=DISK [--in-place] URL DST
       block_client put --disk=DISK [--offset=BYTES] SRC URL

Reads or writes a file on DISK itself, through the block layouts of a pNFS server that shares it.
A URL is nfs://HOST[:PORT]/PATH. put writes SRC into a file that exists, in place, from the offset
on (0); if it fails, a part may have been written. So it is for get with --in-place.
)";

constexpr uint64_t kChunkSize = 4 << 20;

absl::StatusOr<BlockGeometry> GetGeometry(RemoteFile& file) {
  ASSIGN_OR_RETURN(const auto results,
                   Checked(file.client().Call(Putfh4Args{file.state().handle()},
                                              Getattr4Args{{Attr::kLayoutBlksize}})));
  Attributes attributes;
  RETURN_IF_ERROR(
      ToStatus(DecodeAttributes(std::get<Getattr4Resok>(results).obj_attributes, attributes)));
  const uint32_t* size = attributes.if_layout_blksize();
  if (size == nullptr || *size == 0 || *size > kChunkSize) {
    return absl::FailedPreconditionError("the server gives no usable block size for layouts");
  }
  return BlockGeometry{.block_size = *size};
}

absl::Status Get(RemoteFile& file, BlockFile& blocks, const std::string& path, bool in_place) {
  ASSIGN_OR_RETURN(const FileInfo info, InfoBeforeReading(file));
  ASSIGN_OR_RETURN(const auto destination, OutputFile::Create(path, info.mode & 0777, in_place));
  RETURN_IF_ERROR(destination->Resize(0));
  std::vector<std::byte> chunk;
  for (uint64_t offset = 0; offset < info.size; offset += chunk.size()) {
    RETURN_IF_ERROR(CheckInterrupt());
    chunk.resize(std::min(kChunkSize, info.size - offset));
    RETURN_IF_ERROR(blocks.Read(offset, chunk));
    RETURN_IF_ERROR(destination->Append(chunk));
  }
  RETURN_IF_ERROR(CheckUnchanged(file, info));
  RETURN_IF_ERROR(destination->Sync());
  return destination->Publish();
}

absl::Status Put(const std::string& path, BlockFile& blocks, uint64_t offset) {
  ASSIGN_OR_RETURN(const InputFile source, InputFile::Open(path));
  std::vector<std::byte> chunk;
  for (uint64_t done = 0; done < source.size(); done += chunk.size()) {
    RETURN_IF_ERROR(CheckInterrupt());
    // Chunks end on block boundaries, so only the two ends of the whole need filling.
    chunk.resize(std::min(kChunkSize - (offset + done) % kChunkSize, source.size() - done));
    const ssize_t count = pread(source.fd(), chunk.data(), chunk.size(), static_cast<off_t>(done));
    if (count < 0) return ErrnoError(path);
    if (static_cast<size_t>(count) != chunk.size())
      return absl::AbortedError(path + ": has shrunk");
    RETURN_IF_ERROR(blocks.Write(offset + done, chunk));
  }
  return source.CheckUnchanged();
}

absl::Status Run(CommandLine& line) {
  const std::string command = line.TakeCommand();
  const bool put = command == "put";
  if (!put && command != "get")
    return absl::InvalidArgumentError("expected get or put (see --help)");
  std::string disk_path, source, destination;
  uint64_t offset = 0;
  bool in_place = false;
  line.Text("--disk", disk_path);
  if (put) line.Number("--offset", offset, 0, INT64_MAX);
  if (!put) line.Switch("--in-place", in_place);
  RETURN_IF_ERROR(
      line.Parse({{put ? "SRC" : "URL", &source}, {put ? "URL" : "DST", &destination}}));
  if (disk_path.empty()) return absl::InvalidArgumentError("--disk is missing");

  ASSIGN_OR_RETURN(const Disk disk, Disk::Open(disk_path, put));
  ASSIGN_OR_RETURN(RemoteClient client,
                   Connect(put ? destination : source,
                           {.session = {.exchange_flags = kExchgid4FlagUsePnfsMds}}));
  ASSIGN_OR_RETURN(RemoteFile file, Checked(client.Open("", {.write = put})));
  ASSIGN_OR_RETURN(const BlockGeometry geometry, GetGeometry(file));
  BlockFile blocks(file, disk, geometry);
  RETURN_IF_ERROR(put ? Put(source, blocks, offset) : Get(file, blocks, destination, in_place));
  const BlockFile::Counters& counters = blocks.counters();
  absl::PrintF("layouts: %d\ndisk bytes read: %d\ndisk bytes written: %d\n", counters.layouts,
               counters.bytes_read, counters.bytes_written);
  return absl::OkStatus();
}

}  // namespace
}  // namespace nfsxdr::examples

int main(int argc, char** argv) {
  namespace examples = nfsxdr::examples;
  return examples::Main({"block_client", examples::kHelp, examples::Run}, argc, argv);
}
