// BlockFile: reads and writes an open file on the disk itself, through block layouts.
#ifndef EXAMPLES_BLOCK_CLIENT_BLOCK_FILE_H_
#define EXAMPLES_BLOCK_CLIENT_BLOCK_FILE_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "examples/block_client/disk.h"
#include "examples/common/program.h"
#include "nfsxdr/pnfs/pnfs.h"
#include "nfsxdr/transfer/remote.h"

namespace nfsxdr::examples {

// The session has no back channel, so a layout is returned as soon as its I/O is done.
class BlockFile {
 public:
  struct Counters {
    uint64_t layouts = 0;
    uint64_t bytes_read = 0;
    uint64_t bytes_written = 0;
  };

  BlockFile(RemoteFile& file, const Disk& disk, BlockGeometry geometry)
      : file_(file), disk_(disk), geometry_(geometry), size_(file.info().size) {}

  // The range must lie inside the file.
  absl::Status Read(uint64_t offset, std::span<std::byte> bytes);
  // Afterwards the bytes are on the disk, and committed.
  absl::Status Write(uint64_t offset, std::span<const std::byte> bytes);

  const Counters& counters() const { return counters_; }

 private:
  struct KnownDevice {
    std::string body;
    std::vector<uint64_t> volume_sizes;
  };
  // Stands for the file's bytes from `offset` on.
  struct Window {
    uint64_t offset;
    std::span<std::byte> bytes;
  };

  absl::Status Transfer(Layoutiomode4 iomode, FileRange range, Window window);
  absl::Status UseLayout(Layoutiomode4 iomode, FileRange& left, Window window);
  absl::StatusOr<BlockMap> GetLayout(Layoutiomode4 iomode, FileRange range);
  absl::StatusOr<Device> GetDevice(const Deviceid4& id);
  template <class Steps>
  absl::StatusOr<uint64_t> CarryOut(const Steps& plan, FileRange range, Window window);
  absl::Status Commit(WriteTracker& tracker);
  absl::Status ReturnLayout();

  RemoteFile& file_;
  const Disk& disk_;
  BlockGeometry geometry_;
  uint64_t size_;
  std::optional<Stateid4> layout_stateid_;
  std::map<Deviceid4, KnownDevice> devices_;
  Counters counters_;
};

}  // namespace nfsxdr::examples

#endif  // EXAMPLES_BLOCK_CLIENT_BLOCK_FILE_H_
