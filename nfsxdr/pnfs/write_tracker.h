// WriteTracker: plans writes through one block or SCSI layout, remembers which INVALID_DATA blocks
// they have filled, and encodes LAYOUTCOMMIT for those.
#ifndef NFSXDR_PNFS_WRITE_TRACKER_H_
#define NFSXDR_PNFS_WRITE_TRACKER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/pnfs/block_map.h"
#include "nfsxdr/pnfs/block_planner.h"
#include "nfsxdr/pnfs/internal/range_set.h"
#include "nfsxdr/pnfs/plan.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

struct CommitOptions {
  Stateid4 stateid{};
  bool reclaim = false;
  Newtime4 time_modify{};
  // Bytes of the Encoder's limit to leave for the operations that follow.
  size_t reserve = 0;
};

// What one LAYOUTCOMMIT holds. Keep it until the reply comes.
class CommitBatch {
 public:
  // Whether it leaves nothing for another call.
  bool complete() const { return complete_; }

 private:
  friend class WriteTracker;

  std::vector<internal::Interval> ranges_;
  uint64_t writes_recorded_ = 0;
  bool complete_ = false;
};

// Keep it as long as the layout: a committed block is still INVALID_DATA in the map. Threads may
// share its const methods. Two writes that touch one block must not be under way at once.
class WriteTracker {
 public:
  explicit WriteTracker(BlockMap map) : map_(std::move(map)) {}

  // As BlockMap::PlanRead(), but blocks that have been written are read from their new place.
  BlockReadPlan PlanRead(FileRange range, const FileView& file = {}) const {
    return BlockReadPlan({SourceFor(file), internal::Interval::Of(range)});
  }

  // First kCached, kZero and kRead steps for just the bytes that `range` leaves of its first and
  // last blocks, then kWrite steps for the whole blocks. What the layout does not allow is
  // kUnmapped.
  BlockWritePlan PlanWrite(FileRange range, const FileView& file = {}) const {
    return BlockWritePlan({SourceFor(file), range});
  }

  // Call it once all kWrite steps of PlanWrite(range) have succeeded.
  void RecordWrite(FileRange range);

  bool NeedsCommit() const { return !dirty_.empty(); }

  // Writes a LAYOUTCOMMIT4args with as many uncommitted ranges as fit. The writes must be on stable
  // storage. If nothing needs a commit or not even one range fits, the Encoder stays as it was.
  [[nodiscard]] std::optional<CommitBatch> EncodeCommit(Encoder& encoder,
                                                        const CommitOptions& options) const;

  // Call it when the server has accepted the batch. Until then, its ranges are encoded again.
  void RecordCommit(const CommitBatch& batch);

 private:
  internal::BlockSource SourceFor(FileView file) const {
    file.size = internal::Max(file.size, written_end_);
    return {map_.table_.get(), &written_, file};
  }
  void PutCommitList(Encoder& encoder, CommitBatch& batch) const;

  BlockMap map_;
  internal::RangeSet written_;      // of INVALID_DATA, in whole blocks
  internal::RangeSet uncommitted_;  // of those
  internal::Interval dirty_;        // spans the bytes written since the last complete commit
  uint64_t written_end_ = 0;
  uint64_t writes_recorded_ = 0;
};

}  // namespace nfsxdr

#endif  // NFSXDR_PNFS_WRITE_TRACKER_H_
