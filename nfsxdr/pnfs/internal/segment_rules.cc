#include "nfsxdr/pnfs/internal/segment_rules.h"

#include "nfsxdr/pnfs/body.h"

namespace nfsxdr::internal {
namespace {

LayoutError BadIomode(const Layout4& segment, uint32_t index) {
  return Broken(LayoutRule::kSegmentIomode, segment.content.type, index,
                static_cast<uint32_t>(segment.iomode));
}

}  // namespace

LayoutError CheckLayoutSegment(const Layout4& segment, uint32_t index) {
  if (segment.iomode != Layoutiomode4::kRead && segment.iomode != Layoutiomode4::kRw) {
    return BadIomode(segment, index);
  }
  if (segment.length == 0 || Overflows({segment.offset, segment.length})) {
    return Broken(LayoutRule::kSegmentRange, segment.content.type, index, segment.length);
  }
  return {};
}

uint64_t RequiredEnd(const Layoutget4Args& request, Layoutiomode4 iomode, uint64_t file_size) {
  const uint64_t end = FileRange{request.offset, Max<uint64_t>(request.minlength, 1)}.end();
  return iomode == Layoutiomode4::kRead ? Min(end, file_size) : end;
}

LayoutError SegmentSequence::Add(const Layout4& segment) {
  const Layouttype4 type = segment.content.type;
  if (type != request_.layout_type) return WrongType(type);
  if (const LayoutError error = CheckLayoutSegment(segment, count_); !error.ok()) return error;
  if (count_ == 0) {
    if (request_.iomode == Layoutiomode4::kRw && segment.iomode != Layoutiomode4::kRw)
      return BadIomode(segment, 0);
    if (segment.offset > request_.offset)
      return Broken(LayoutRule::kStartsAfterRequest, type, 0, segment.offset);
  } else if (segment.iomode != iomode_) {
    return BadIomode(segment, count_);
  } else if (segment.offset > end_) {
    return Broken(LayoutRule::kSegmentGap, type, count_, end_);
  } else if (segment.offset < end_ || end_ == UINT64_MAX) {
    return Broken(LayoutRule::kSegmentOverlap, type, count_, segment.offset);
  }
  iomode_ = segment.iomode;
  end_ = FileRange{segment.offset, segment.length}.end();
  ++count_;
  return {};
}

LayoutError SegmentSequence::Finish(uint64_t file_size) const {
  if (count_ == 0) return Broken(LayoutRule::kNoSegments, request_.layout_type);
  if (end_ >= RequiredEnd(request_, iomode_, file_size)) return {};
  return Broken(LayoutRule::kShorterThanMinimum, request_.layout_type, count_ - 1, end_);
}

}  // namespace nfsxdr::internal
