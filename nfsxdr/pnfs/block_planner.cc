#include "nfsxdr/pnfs/block_planner.h"

#include <algorithm>

#include "nfsxdr/pnfs/internal/extent_table.h"
#include "nfsxdr/pnfs/internal/range_set.h"

namespace nfsxdr::internal {
namespace {

IoStep Zeros(Interval range) { return {.kind = StepKind::kZero, .range = range.range()}; }

}  // namespace

IoStep BlockSource::StepAt(Interval range) const {
  if (!table->readable.Contains(range.begin)) return Unmapped(range, table->readable);
  range = range.Within(table->readable);
  const auto cached =
      std::partition_point(file.cached.begin(), file.cached.end(),
                           [&](FileRange held) { return held.end() <= range.begin; });
  if (cached != file.cached.end()) {
    const Interval held = Interval::Of(*cached);
    if (held.Contains(range.begin))
      return {.kind = StepKind::kCached, .range = range.Within(held).range()};
    if (held.begin > range.begin) range.end = Min(range.end, held.begin);
  }
  if (range.begin >= file.size) return Zeros(range);
  return StoredStepAt(range.Within({0, file.size}));
}

IoStep BlockSource::StoredStepAt(Interval range) const {
  const MappedExtent& extent = ExtentsFrom(table->chain, range.begin).front();
  range = range.Within(extent.file);
  if (extent.state == ExtentState::kNoneData) return Zeros(range);
  if (extent.state != ExtentState::kInvalidData)
    return table->Locate(StepKind::kRead, extent, range);

  if (written != nullptr) {
    const Interval fresh = written->From(range.begin);
    if (fresh.Contains(range.begin))
      return table->Locate(StepKind::kRead, extent, range.Within(fresh));
    range.end = Min(range.end, fresh.begin);
  }
  const std::span<const MappedExtent> sources = ExtentsFrom(table->sources, range.begin);
  if (sources.empty()) return Zeros(range);
  if (sources[0].file.Contains(range.begin))
    return table->Locate(StepKind::kRead, sources[0], range);
  return Zeros(range.Within({0, sources[0].file.begin}));
}

IoStep BlockReadPlanner::Next() {
  left.end = Min(left.end, source.file.size);
  if (left.empty()) return {};
  const IoStep step = source.StepAt(left);
  left.begin += step.range.length;
  return step;
}

BlockWritePlanner::BlockWritePlanner(const BlockSource& source, FileRange range) : source_(source) {
  const Interval asked = Interval::Of(range);
  const Interval blocks = source.table->WholeBlocks(asked);
  if (blocks.empty()) {
    parts_[kBefore] = asked;
    return;
  }
  parts_[kBefore] = {asked.begin, blocks.begin};
  parts_[kHead] = {blocks.begin, asked.begin};
  parts_[kTail] = {asked.end, blocks.end};
  parts_[kBlocks] = blocks;
  parts_[kAfter] = {blocks.end, asked.end};
  if (!source.file.whole_sectors) return;

  Interval& head = parts_[kHeadSectors] = SectorsToRead(parts_[kHead]);
  Interval& tail = parts_[kTailSectors] = SectorsToRead(parts_[kTail]);
  const uint32_t block_size = source.table->geometry.block_size;
  if (!head.empty() && !tail.empty() &&
      (head.end == tail.begin || head.begin / block_size == tail.begin / block_size)) {
    head.end = tail.end;
    tail = {};
  }
}

// Sectors never straddle extents or written ranges, so each has its old bytes in one place.
Interval BlockWritePlanner::SectorsToRead(Interval edge) const {
  const uint64_t mask = source_.table->geometry.sector_size - 1;
  Interval sectors;
  while (!edge.empty()) {
    const IoStep step = source_.StepAt(edge);
    edge.begin += step.range.length;
    if (step.kind != StepKind::kRead) continue;
    if (sectors.empty()) sectors.begin = step.range.offset & ~mask;
    sectors.end = ((edge.begin - 1) | mask) + 1;
  }
  return sectors;
}

IoStep BlockWritePlanner::StepAt(Interval left) const {
  const ExtentTable& table = *source_.table;
  switch (part_) {
    case kHeadSectors:
    case kTailSectors:
      return source_.StoredStepAt(left);
    case kHead:
    case kTail:
      return source_.StepAt(left);
    case kBlocks:
      return table.Locate(StepKind::kWrite, ExtentsFrom(table.chain, left.begin).front(), left);
    default:
      return {.range = left.range()};
  }
}

bool BlockWritePlanner::IsWanted(const IoStep& step) const {
  if (!source_.file.whole_sectors) return true;
  return (step.kind == StepKind::kRead) == (part_ == kHeadSectors || part_ == kTailSectors);
}

IoStep BlockWritePlanner::Next() {
  for (; part_ != kPartCount; ++part_) {
    for (Interval& left = parts_[part_]; !left.empty();) {
      const IoStep step = StepAt(left);
      left.begin += step.range.length;
      if (IsWanted(step)) return step;
    }
  }
  return {};
}

}  // namespace nfsxdr::internal
