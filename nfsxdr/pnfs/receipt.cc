#include "nfsxdr/pnfs/receipt.h"

#include <optional>

#include "nfsxdr/pnfs/internal/segment_rules.h"

namespace nfsxdr {
namespace {

using internal::Broken;

// The extents must give what the segment's range promises of [begin, end).
LayoutError CheckExtentsCover(const Layout4& segment, BlockGeometry geometry, uint64_t begin,
                              uint64_t end) {
  std::optional<FileRange> first;
  uint64_t reached = 0;
  const LayoutError error = WalkExtents(segment, geometry, [&](const BlockExtent& extent) {
    if (!first) first = FileRange{extent.file_offset, extent.length};
    reached = internal::Max(reached, extent.file_offset + extent.length);
  });
  if (!error.ok()) return error;
  const uint64_t segment_end = FileRange{segment.offset, segment.length}.end();
  begin = internal::Max(begin, segment.offset);
  if (begin >= segment_end) return {};
  if (first->offset > begin || first->end() <= begin)
    return Broken(LayoutRule::kFirstExtent, segment.content.type, 0, begin);
  if (reached < internal::Min(end, segment_end))
    return Broken(LayoutRule::kShorterThanMinimum, segment.content.type, 0, reached);
  return {};
}

// Linux's server has held the minimum against the length of its one extent, though that starts
// before the request. Such a layout need only hold the first byte: plans call the rest unmapped.
bool CountsMinimumFromItsOwnStart(const Layoutget4Args& request, const Layoutget4Resok& result) {
  if (!internal::HasExtents(request.layout_type) || result.layout.size() != 1) return false;
  const Layout4 segment = *result.layout.begin();
  return segment.offset < request.offset && segment.length >= request.minlength &&
         FileRange{segment.offset, segment.length}.end() <
             FileRange{request.offset, request.minlength}.end();
}

ExtentState StateOf(const PnfsBlockExtent4& entry) { return entry.state; }
ExtentState StateOf(const PnfsScsiRange4&) { return ExtentState::kReadWriteData; }

template <class Update>
LayoutError CheckCommitList(const Layoutupdate4& carrier, BlockGeometry geometry) {
  const Layouttype4 type = carrier.type;
  if (const LayoutError error = internal::CheckGeometry(geometry, type); !error.ok()) return error;
  Update update;
  if (const LayoutError error = DecodeBody(carrier, update); !error.ok()) return error;
  uint32_t index = 0;
  uint64_t end = 0;
  for (const auto& entry : update.commit_list) {
    if (StateOf(entry) != ExtentState::kReadWriteData) {
      return Broken(LayoutRule::kCommitState, type, index, static_cast<uint32_t>(StateOf(entry)));
    }
    if (entry.length == 0 || entry.length > UINT64_MAX - entry.file_offset ||
        (entry.file_offset | entry.length) % geometry.block_size != 0) {
      return Broken(LayoutRule::kCommitAlignment, type, index, geometry.block_size);
    }
    if (entry.file_offset < end)
      return Broken(LayoutRule::kCommitOrder, type, index, entry.file_offset);
    end = entry.file_offset + entry.length;
    ++index;
  }
  return {};
}

LayoutError CheckEmpty(const LayoutContent4& content) {
  if (content.body.empty() || !internal::IsTyped(content.type)) return {};
  return Broken(LayoutRule::kBodyNotEmpty, content.type, 0, content.body.size());
}

}  // namespace

LayoutError CheckLayoutGetResult(const Layoutget4Args& request, const Layoutget4Resok& result,
                                 uint64_t file_size, BlockGeometry geometry) {
  Layoutget4Args least = request;
  if (CountsMinimumFromItsOwnStart(request, result)) least.minlength = 0;
  internal::SegmentSequence segments(least);
  for (const Layout4& segment : result.layout) {
    LayoutError error = segments.Add(segment);
    if (error.ok() && internal::HasExtents(request.layout_type)) {
      error = CheckExtentsCover(segment, geometry, request.offset,
                                internal::RequiredEnd(least, segment.iomode, file_size));
    }
    if (!error.ok()) return error;
  }
  return segments.Finish(file_size);
}

LayoutError CheckLayoutCommit(const Layoutcommit4Args& request, BlockGeometry geometry) {
  const Layoutupdate4& update = request.layoutupdate;
  const FileRange range{request.offset, request.length};
  if (internal::Overflows(range))
    return Broken(LayoutRule::kCommitRange, update.type, 0, range.offset);
  if (const Offset4* last = request.last_write_offset.if_offset();
      last != nullptr && (*last < range.offset || *last >= range.end())) {
    return Broken(LayoutRule::kLastWriteOutside, update.type, 0, *last);
  }
  if (update.type == Layouttype4::kBlockVolume)
    return CheckCommitList<PnfsBlockLayoutupdate4>(update, geometry);
  if (update.type == Layouttype4::kScsi)
    return CheckCommitList<PnfsScsiLayoutupdate4>(update, geometry);
  return CheckEmpty(internal::Unwrap(update));
}

LayoutError CheckLayoutReturn(const Layoutreturn4Args& request) {
  const LayoutContent4 content = internal::Unwrap(request);
  if (internal::HasExtents(content.type)) return CheckEmpty(content);
  if (content.type != Layouttype4::kFlexFiles || content.body.empty()) return {};
  FfLayoutreturn4 reports;
  return DecodeBody(request, reports);
}

Newsize4 SizeAfterCommit(const Layoutcommit4Args& request, uint64_t file_size) {
  const Offset4* last = request.last_write_offset.if_offset();
  if (last == nullptr || *last < file_size || *last == UINT64_MAX) return {};
  return Newsize4::Size(*last + 1);
}

}  // namespace nfsxdr
