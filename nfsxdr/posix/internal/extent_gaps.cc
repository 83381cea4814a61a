#include "nfsxdr/posix/internal/extent_gaps.h"

#include <linux/fiemap.h>
#include <linux/fs.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <new>
#include <optional>

namespace nfsxdr::internal {

std::optional<FileRange> ExtentGaps::Next() {
  while (position_ < end_) {
    const uint64_t start = position_;
    if (next_ < count_) {
      const FileRange extent = written_[next_++];
      position_ = std::clamp(extent.end(), start, end_);
      if (extent.offset > start) return FileRange{start, std::min(extent.offset, end_) - start};
    } else if (fetched_to_ == end_) {
      position_ = end_;
      return FileRange{start, end_ - start};
    } else if (!Fetch()) {
      break;
    }
  }
  return std::nullopt;
}

bool ExtentGaps::Fetch() {
  alignas(fiemap) std::byte memory[sizeof(fiemap) + kMaxBatch * sizeof(fiemap_extent)] = {};
  auto* map = ::new (memory) fiemap;
  map->fm_start = fetched_to_;
  map->fm_length = end_ - fetched_to_;
  map->fm_flags = 0;
  map->fm_extent_count = batch_;
  if (ioctl(fd_, FS_IOC_FIEMAP, map) != 0) return false;

  const uint64_t start = fetched_to_;
  count_ = next_ = 0;
  for (uint32_t index = 0; index < std::min(map->fm_mapped_extents, batch_); ++index) {
    const fiemap_extent& extent = map->fm_extents[index];
    const FileRange range = {extent.fe_logical, extent.fe_length};
    if ((extent.fe_flags & FIEMAP_EXTENT_UNWRITTEN) == 0) written_[count_++] = range;
    fetched_to_ = std::clamp(range.end(), fetched_to_, end_);
  }
  if (map->fm_mapped_extents < batch_) fetched_to_ = end_;
  batch_ = kMaxBatch;
  return fetched_to_ != start;
}

}  // namespace nfsxdr::internal
