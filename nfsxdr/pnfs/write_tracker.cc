#include "nfsxdr/pnfs/write_tracker.h"

#include "nfsxdr/pnfs/internal/counted_body.h"
#include "nfsxdr/pnfs/internal/extent_table.h"

namespace nfsxdr {
namespace {

using internal::Interval;
using internal::MappedExtent;
using internal::Max;
using internal::Min;

// Appends an entry for the start of `range`, and returns what it covers. A block layout's entry
// names a device, and so ends where that changes.
Interval PutEntry(Encoder& encoder, const internal::ExtentTable& table, Interval range) {
  if (table.type == Layouttype4::kScsi) {
    encoder.Put(PnfsScsiRange4{range.begin, range.end - range.begin});
    return range;
  }
  const std::span<const MappedExtent> extents = ExtentsFrom(table.chain, range.begin);
  for (const MappedExtent& extent : extents) {
    if (extent.file.begin >= range.end) break;
    if (extent.device != extents[0].device) range.end = extent.file.begin;
  }
  encoder.Put(BlockExtent{.vol_id = table.device_ids[extents[0].device],
                          .file_offset = range.begin,
                          .length = range.end - range.begin,
                          .state = ExtentState::kReadWriteData});
  return range;
}

}  // namespace

void WriteTracker::RecordWrite(FileRange range) {
  const internal::ExtentTable& table = *map_.table_;
  const Interval bytes = Interval::Of(range).Within(table.writable);
  if (bytes.empty()) return;
  const Interval blocks = table.WholeBlocks(bytes);
  for (const MappedExtent& extent : ExtentsFrom(table.chain, blocks.begin)) {
    Interval left = blocks.Within(extent.file);
    if (left.empty()) break;
    if (extent.state != ExtentState::kInvalidData) continue;
    const Interval filled = left;
    while (!left.empty()) {  // what was written before is committed, or waits to be
      const Interval before = written_.From(left.begin);
      if (before.begin > left.begin) uncommitted_.Add(left.Within({0, before.begin}));
      left.begin = before.end;
    }
    written_.Add(filled);
  }
  dirty_ =
      dirty_.empty() ? bytes : Interval{Min(dirty_.begin, bytes.begin), Max(dirty_.end, bytes.end)};
  written_end_ = Max(written_end_, bytes.end);
  ++writes_recorded_;
}

void WriteTracker::PutCommitList(Encoder& encoder, CommitBatch& batch) const {
  const Slot<uint32_t> count = encoder.ReserveSlot<uint32_t>();
  for (uint64_t offset = 0; encoder.ok();) {
    const Interval next = uncommitted_.From(offset).Within({offset, UINT64_MAX});
    batch.complete_ = next.empty();
    if (batch.complete_) break;
    const Mark before = encoder.mark();
    const Interval entry = PutEntry(encoder, *map_.table_, next);
    if (!encoder.ok()) {
      encoder.Truncate(before);
      break;
    }
    batch.ranges_.push_back(entry);
    offset = entry.end;
  }
  encoder.Patch(count, static_cast<uint32_t>(batch.ranges_.size()));
}

std::optional<CommitBatch> WriteTracker::EncodeCommit(Encoder& encoder,
                                                      const CommitOptions& options) const {
  if (!NeedsCommit()) return std::nullopt;
  const Mark start = encoder.mark();
  const size_t limit = encoder.limit();
  encoder.SetLimit(limit - Min(limit, options.reserve));
  const Slot<uint64_t> offset = encoder.ReserveSlot<uint64_t>();
  const Slot<uint64_t> length = encoder.ReserveSlot<uint64_t>();
  encoder.Put(options.reclaim);
  encoder.Put(options.stateid);
  // Every batch names a last byte, since some servers misread its absence.
  encoder.Put(true);
  const Slot<uint64_t> last_write_offset = encoder.ReserveSlot<uint64_t>();
  encoder.Put(options.time_modify);
  encoder.Put(map_.table_->type);
  const internal::CountedBody body(encoder);
  CommitBatch batch;
  batch.writes_recorded_ = writes_recorded_;
  PutCommitList(encoder, batch);
  encoder.SetLimit(limit);
  if (!encoder.ok() || (!batch.complete_ && batch.ranges_.empty())) {
    encoder.Truncate(start);
    return std::nullopt;
  }
  body.Close(encoder);

  Interval range = map_.table_->WholeBlocks(dirty_);
  if (!batch.complete_) range = {batch.ranges_.front().begin, batch.ranges_.back().end};
  encoder.Patch(offset, range.begin);
  encoder.Patch(length, range.end - range.begin);
  encoder.Patch(last_write_offset, Min(range.end, dirty_.end) - 1);
  return batch;
}

void WriteTracker::RecordCommit(const CommitBatch& batch) {
  for (const Interval range : batch.ranges_) uncommitted_.Remove(range);
  if (batch.complete_ && batch.writes_recorded_ == writes_recorded_) dirty_ = {};
}

}  // namespace nfsxdr
