#include "examples/block_client/disk.h"

#include <fcntl.h>
#include <unistd.h>

#include "nfsxdr/interop/status.h"
#include "nfsxdr/transfer/status.h"

namespace nfsxdr::examples {

absl::StatusOr<Disk> Disk::Open(const std::string& path, bool writable) {
  Disk disk;
  disk.path_ = path;
  disk.fd_ = Descriptor(open(path.c_str(), (writable ? O_RDWR : O_RDONLY) | O_CLOEXEC));
  const off_t size = disk.fd_.valid() ? lseek(disk.fd_.get(), 0, SEEK_END) : -1;
  if (size < 0) return ErrnoError(path);
  disk.size_ = size;
  return disk;
}

bool Disk::Bears(const PnfsBlockSimpleVolumeInfo4& signature) const {
  size_t compared = 0;
  for (const PnfsBlockSigComponent4& piece : signature.ds) {
    const uint64_t offset =
        static_cast<uint64_t>(piece.sig_offset) + (piece.sig_offset < 0 ? size_ : 0);
    std::vector<std::byte> found(piece.contents.size());
    if (!Read(offset, found).ok() || piece.contents != Bytes(found)) return false;
    compared += found.size();
  }
  return compared != 0;
}

absl::StatusOr<std::vector<uint64_t>> Disk::Identify(const DeviceAddr4& address) const {
  PnfsBlockDeviceaddr4 topology;
  RETURN_IF_ERROR(ToStatus(DecodeBody(address, topology)));
  for (const PnfsBlockVolume4& volume : topology.volumes) {
    if (const auto* signature = volume.if_simple_info();
        signature != nullptr && !Bears(*signature)) {
      return absl::FailedPreconditionError(path_ + ": lacks the signature of the server's volume");
    }
  }
  return std::vector<uint64_t>(topology.volumes.size(), size_);
}

absl::Status Disk::Read(uint64_t offset, std::span<std::byte> bytes) const {
  const ssize_t count = pread(fd_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
  if (count < 0) return ErrnoError(path_);
  return static_cast<size_t>(count) == bytes.size() ? absl::OkStatus()
                                                    : absl::DataLossError(path_ + ": short read");
}

absl::Status Disk::Write(uint64_t offset, std::span<const std::byte> bytes) const {
  const ssize_t count = pwrite(fd_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
  if (count < 0) return ErrnoError(path_);
  return static_cast<size_t>(count) == bytes.size() ? absl::OkStatus()
                                                    : absl::DataLossError(path_ + ": short write");
}

absl::Status Disk::Sync() const {
  return fdatasync(fd_.get()) == 0 ? absl::OkStatus() : ErrnoError(path_);
}

}  // namespace nfsxdr::examples
