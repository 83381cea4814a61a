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

// What WriteTracker::EncodeCommit() cannot know by itself.
struct CommitOptions {
  Stateid4 stateid{};      // the layout's
  bool reclaim = false;    // true in the grace period after a server's restart
  Newtime4 time_modify{};  // the file's new modification time, if the client sets it
  // Bytes of the Encoder's limit to leave for the operations that follow.
  size_t reserve = 0;
};

// Remembers which ranges one LAYOUTCOMMIT holds. Keep it until the reply comes, for
// WriteTracker::RecordCommit().
class CommitBatch {
 public:
  // Whether all uncommitted ranges had room in it.
  bool complete() const { return complete_; }

 private:
  friend class WriteTracker;

  std::vector<internal::Interval> ranges_;
  uint64_t writes_recorded_ = 0;
  bool complete_ = false;
};

// Plans reads and writes under one block or SCSI layout, remembers which blocks have been
// written, and encodes LAYOUTCOMMIT for them. Keep it as long as the layout: a committed block is
// still INVALID_DATA in the map. Threads may share its const methods. Two writes that touch one
// block must not be under way at once.
class WriteTracker {
 public:
  // Starts with nothing written. It keeps a copy of `map`.
  explicit WriteTracker(BlockMap map) : map_(std::move(map)) {}

  // As BlockMap::PlanRead(), but blocks that have been written are read from their new place. The
  // plan borrows this tracker and `file.cached`.
  BlockReadPlan PlanRead(FileRange range, const FileView& file = {}) const {
    return BlockReadPlan({SourceFor(file), internal::Interval::Of(range)});
  }

  // Returns the steps of a write, which goes out in whole blocks. First come kCached, kZero and
  // kRead steps for the bytes of the first and last block that `range` does not cover, and then
  // kWrite steps for the blocks. What the layout does not allow is kUnmapped. The plan borrows this
  // tracker and `file.cached`.
  BlockWritePlan PlanWrite(FileRange range, const FileView& file = {}) const {
    return BlockWritePlan({SourceFor(file), range});
  }

  // Notes that `range` has been written. Call it once all kWrite steps of PlanWrite(range) have
  // succeeded.
  void RecordWrite(FileRange range);

  // Whether any recorded write has yet to be committed.
  bool NeedsCommit() const { return !dirty_.empty(); }

  // Encodes the arguments of a LAYOUTCOMMIT with as many uncommitted ranges as fit, after
  // CompoundClient::Begin(). The writes must be on stable storage by then. Returns nullopt, and
  // writes nothing, if nothing needs a commit or not even one range fits.
  [[nodiscard]] std::optional<CommitBatch> EncodeCommit(Encoder& encoder,
                                                        const CommitOptions& options) const;

  // Notes that the server has accepted `batch`. Until then, EncodeCommit() encodes its ranges
  // again.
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
