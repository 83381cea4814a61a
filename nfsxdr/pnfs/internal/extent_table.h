// All that a BlockMap holds.
#ifndef NFSXDR_PNFS_INTERNAL_EXTENT_TABLE_H_
#define NFSXDR_PNFS_INTERNAL_EXTENT_TABLE_H_

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "nfsxdr/pnfs/extents.h"
#include "nfsxdr/pnfs/internal/topology.h"
#include "nfsxdr/pnfs/plan.h"

namespace nfsxdr::internal {

struct MappedExtent {
  Interval file;
  uint64_t storage_offset;
  uint32_t device;
  ExtentState state;
};

// From the first extent that ends after `offset` on.
inline std::span<const MappedExtent> ExtentsFrom(std::span<const MappedExtent> extents,
                                                 uint64_t offset) {
  return {
      std::partition_point(extents.begin(), extents.end(),
                           [&](const MappedExtent& extent) { return extent.file.end <= offset; }),
      extents.end()};
}

struct ExtentTable {
  // The part of `range` that may be written, and with it the rest of its first and last blocks.
  Interval WholeBlocks(Interval range) const {
    range = range.Within(writable);
    if (range.empty()) return {};
    const uint64_t mask = geometry.block_size - 1;
    return {Max(range.begin & ~mask, writable.begin),
            Min((range.end - 1) | mask, writable.end - 1) + 1};
  }

  // The I/O for the start of `range`, which lies in `extent`.
  IoStep Locate(StepKind kind, const MappedExtent& extent, Interval range) const {
    IoStep step{.kind = kind,
                .range = range.Within(extent.file).range(),
                .target_offset = extent.storage_offset + (range.begin - extent.file.begin),
                .device = extent.device};
    topologies[extent.device].Resolve(step);
    return step;
  }

  Layouttype4 type{};
  BlockGeometry geometry;
  Interval readable;
  Interval writable;
  std::vector<MappedExtent> chain;    // without gaps, over all of `readable`
  std::vector<MappedExtent> sources;  // for copy-on-write
  // Both in the order of the devices given. Only those that an extent names are loaded.
  std::vector<Deviceid4> device_ids;
  std::vector<Topology> topologies;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_PNFS_INTERNAL_EXTENT_TABLE_H_
