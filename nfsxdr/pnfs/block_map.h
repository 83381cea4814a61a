// BlockMap: from file ranges to leaf volumes, under a block (RFC 5663) or SCSI (RFC 8154) layout.
#ifndef NFSXDR_PNFS_BLOCK_MAP_H_
#define NFSXDR_PNFS_BLOCK_MAP_H_

#include <memory>
#include <span>
#include <utility>

#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/pnfs/block_planner.h"
#include "nfsxdr/pnfs/extents.h"
#include "nfsxdr/pnfs/layout_error.h"
#include "nfsxdr/pnfs/plan.h"

namespace nfsxdr {

// Says where on the disks a file's bytes are, under one segment of a block or SCSI layout. It shows
// the file as it was when the layout was granted: to write, and to read after that, use a
// WriteTracker. It is immutable, so threads may share one. Copies share their state, and borrow
// nothing.
class BlockMap {
 public:
  // Checks a segment and its devices, and copies what it needs of them. `devices` must hold each of
  // DevicesOf(layout), and volumes may nest 64 deep. Returns the map, or the rule that is broken.
  static LayoutOr<BlockMap> Create(const Layout4& layout, std::span<const Device> devices,
                                   BlockGeometry geometry);

  // Returns steps of kRead, kZero, kCached and kUnmapped that cover `range` in order, up to the end
  // of the file. The plan borrows this map and `file.cached`.
  BlockReadPlan PlanRead(FileRange range, const FileView& file = {}) const {
    return BlockReadPlan({{table_.get(), nullptr, file}, internal::Interval::Of(range)});
  }

 private:
  friend class WriteTracker;

  explicit BlockMap(std::shared_ptr<const internal::ExtentTable> table)
      : table_(std::move(table)) {}

  std::shared_ptr<const internal::ExtentTable> table_;
};

}  // namespace nfsxdr

#endif  // NFSXDR_PNFS_BLOCK_MAP_H_
