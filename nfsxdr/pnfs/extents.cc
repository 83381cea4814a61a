#include "nfsxdr/pnfs/extents.h"

#include <bit>

#include "nfsxdr/pnfs/body.h"
#include "nfsxdr/pnfs/internal/segment_rules.h"

namespace nfsxdr::internal {

LayoutError CheckGeometry(BlockGeometry geometry, Layouttype4 type) {
  if (!std::has_single_bit(geometry.sector_size) || geometry.sector_size < 512) {
    return Broken(LayoutRule::kBadBlockSize, type, 0, geometry.sector_size);
  }
  if (!std::has_single_bit(geometry.block_size) || geometry.block_size < geometry.sector_size) {
    return Broken(LayoutRule::kBadBlockSize, type, 0, geometry.block_size);
  }
  return {};
}

LayoutError OpenExtents(const Layout4& layout, BlockGeometry geometry, Cursor& in,
                        uint32_t& count) {
  const Layouttype4 type = layout.content.type;
  if (!HasExtents(type)) return WrongType(type);
  if (const LayoutError error = CheckGeometry(geometry, type); !error.ok()) return error;
  if (const LayoutError error = CheckLayoutSegment(layout); !error.ok()) return error;
  Decoder decoder(layout.content.body);
  CarefulReader& reader = ReaderOf(decoder);
  if (ReadCount<BlockExtent, kUnbounded>(reader, count)) {
    in = reader.cursor();
    reader.Advance(uint64_t{count} * kExtentSize);
  }
  if (decoder.Finish()) return {};
  reader.error().Within(type == Layouttype4::kScsi ? "sl_extents" : "blo_extents");
  return FromXdrError(type, decoder.error());
}

ExtentSequence::ExtentSequence(Layouttype4 type, Layoutiomode4 iomode, BlockGeometry geometry)
    : type_(type), writable_(iomode == Layoutiomode4::kRw), geometry_(geometry) {
  for (const ExtentState state : {ExtentState::kReadWriteData, ExtentState::kReadData,
                                  ExtentState::kInvalidData, ExtentState::kNoneData}) {
    unusual_bits_[static_cast<size_t>(state)] =
        IsInChain(state) ? uint64_t{1} << 63 | (AlignmentOf(state) - 1) : UINT64_MAX;
  }
}

bool ExtentSequence::IsInChain(ExtentState state) const {
  return writable_ ? state == ExtentState::kReadWriteData || state == ExtentState::kInvalidData
                   : state == ExtentState::kReadData || state == ExtentState::kNoneData;
}

// SCSI asks only for sectors, but INVALID_DATA is written and committed in blocks there too.
uint32_t ExtentSequence::AlignmentOf(ExtentState state) const {
  const bool in_blocks = state == ExtentState::kInvalidData ||
                         (state == ExtentState::kReadWriteData && type_ != Layouttype4::kScsi);
  return in_blocks ? geometry_.block_size : geometry_.sector_size;
}

LayoutError ExtentSequence::CheckAlone(const BlockExtent& extent, uint32_t index) const {
  if (!IsInChain(extent.state) && extent.state != ExtentState::kReadData) {
    return Broken(LayoutRule::kExtentState, type_, index, static_cast<uint32_t>(extent.state));
  }
  if (extent.length == 0) return Broken(LayoutRule::kExtentEmpty, type_, index);
  const uint64_t storage = extent.state == ExtentState::kNoneData ? 0 : extent.storage_offset;
  if (const uint64_t higher = Max(extent.file_offset, storage);
      extent.length > UINT64_MAX - higher) {
    return Broken(LayoutRule::kExtentOverflow, type_, index, higher);
  }
  const uint32_t alignment = AlignmentOf(extent.state);
  if (((extent.file_offset | extent.length | storage) & (alignment - 1)) != 0) {
    return Broken(LayoutRule::kExtentAlignment, type_, index, alignment);
  }
  return {};
}

LayoutError ExtentSequence::Add(const BlockExtent& extent, uint32_t index) {
  if (const LayoutError error = CheckAlone(extent, index); !error.ok()) return error;
  if (index == 0) begin_ = end_ = extent.file_offset;
  if (extent.file_offset < Max(last_offset_, source_offset_)) {
    return Broken(LayoutRule::kExtentOrder, type_, index, extent.file_offset);
  }
  return IsInChain(extent.state) ? AddToChain(extent, index) : AddSource(extent, index);
}

LayoutError ExtentSequence::AddSource(const BlockExtent& extent, uint32_t index) {
  const uint64_t offset = extent.file_offset;
  if (offset < source_end_) return Broken(LayoutRule::kExtentOverlap, type_, index, offset);
  // Later extents start no earlier than this one, so the chain must have come as far.
  if (offset > end_ || (offset < end_ && last_state_ != ExtentState::kInvalidData)) {
    return Broken(LayoutRule::kSourceUncovered, type_, index, offset);
  }
  if (offset < end_ && offset == last_offset_)
    return Broken(LayoutRule::kExtentOrder, type_, index, offset);
  source_offset_ = offset;
  source_end_ = offset + extent.length;
  source_index_ = index;
  return {};
}

LayoutError ExtentSequence::AddToChain(const BlockExtent& extent, uint32_t index) {
  const uint64_t offset = extent.file_offset;
  if (offset < end_) return Broken(LayoutRule::kExtentOverlap, type_, index, offset);
  if (offset > end_) return Broken(LayoutRule::kExtentGap, type_, index, end_);
  if (offset < source_end_ && extent.state != ExtentState::kInvalidData) {
    return Broken(LayoutRule::kSourceUncovered, type_, source_index_, offset);
  }
  EndRun(offset, offset + extent.length, extent.state);
  return {};
}

LayoutError ExtentSequence::Finish(uint32_t count) const {
  if (count == 0) return Broken(LayoutRule::kNoExtents, type_);
  if (source_end_ > end()) return Broken(LayoutRule::kSourceUncovered, type_, source_index_, end());
  return {};
}

}  // namespace nfsxdr::internal
