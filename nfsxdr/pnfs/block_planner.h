// The plans that BlockMap and WriteTracker make, and what they need to know of the file.
#ifndef NFSXDR_PNFS_BLOCK_PLANNER_H_
#define NFSXDR_PNFS_BLOCK_PLANNER_H_

#include <cstdint>
#include <span>

#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/pnfs/plan.h"

namespace nfsxdr {

// What the client knows of the file, beyond its layout.
struct FileView {
  // The file's size. Bytes from here on are zeros, whatever the disk holds. A WriteTracker raises
  // it to the end of the writes that it has recorded.
  uint64_t size = UINT64_MAX;
  // Ranges whose current bytes the client holds, sorted and disjoint.
  std::span<const FileRange> cached{};
  // For O_DIRECT: a write plan then reads whole sectors, in one run for each partial block. Those
  // reads come first and may cover bytes that later steps, or the new data, must overwrite.
  bool whole_sectors = false;
};

namespace internal {

struct ExtentTable;
class RangeSet;

// Says where the current bytes of a file are.
struct BlockSource {
  IoStep StepAt(Interval range) const;
  IoStep StoredStepAt(Interval range) const;

  const ExtentTable* table;
  const RangeSet* written;  // may be null
  FileView file;
};

struct BlockReadPlanner {
  IoStep Next();

  BlockSource source;
  Interval left;
};

class BlockWritePlanner {
 public:
  BlockWritePlanner(const BlockSource& source, FileRange range);

  IoStep Next();

 private:
  // In the order of their steps. A part may be empty.
  enum Part : uint8_t {
    kBefore,
    kHeadSectors,
    kTailSectors,
    kHead,
    kTail,
    kBlocks,
    kAfter,
    kPartCount
  };

  Interval SectorsToRead(Interval edge) const;
  IoStep StepAt(Interval left) const;
  bool IsWanted(const IoStep& step) const;

  BlockSource source_;
  Interval parts_[kPartCount];
  uint8_t part_ = kBefore;
};

}  // namespace internal

// The steps of a read under a block or SCSI layout; see Plan.
using BlockReadPlan = Plan<internal::BlockReadPlanner>;
// The steps of a write under a block or SCSI layout; see Plan.
using BlockWritePlan = Plan<internal::BlockWritePlanner>;

}  // namespace nfsxdr

#endif  // NFSXDR_PNFS_BLOCK_PLANNER_H_
