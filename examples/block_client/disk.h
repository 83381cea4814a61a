// Disk: the image or block device that a client shares with a pNFS block server.
#ifndef EXAMPLES_BLOCK_CLIENT_DISK_H_
#define EXAMPLES_BLOCK_CLIENT_DISK_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "examples/common/program.h"
#include "nfsxdr/pnfs/pnfs.h"
#include "nfsxdr/transfer/descriptor.h"

namespace nfsxdr::examples {

class Disk {
 public:
  static absl::StatusOr<Disk> Open(const std::string& path, bool writable);

  // The sizes for a Device. Fails unless every leaf of `address` has this disk's signature.
  absl::StatusOr<std::vector<uint64_t>> Identify(const DeviceAddr4& address) const;

  absl::Status Read(uint64_t offset, std::span<std::byte> bytes) const;
  absl::Status Write(uint64_t offset, std::span<const std::byte> bytes) const;
  absl::Status Sync() const;

 private:
  bool Bears(const PnfsBlockSimpleVolumeInfo4& signature) const;

  std::string path_;
  Descriptor fd_;
  uint64_t size_ = 0;
};

}  // namespace nfsxdr::examples

#endif  // EXAMPLES_BLOCK_CLIENT_DISK_H_
