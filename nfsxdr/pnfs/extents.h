// The extents of block (RFC 5663) and SCSI (RFC 8154) layouts: their rules, and a checked walk.
#ifndef NFSXDR_PNFS_EXTENTS_H_
#define NFSXDR_PNFS_EXTENTS_H_

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/pnfs/layout_error.h"
#include "nfsxdr/proto/layouts.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// An extent of a block or SCSI layout. Both types have the same fields.
using BlockExtent = PnfsBlockExtent4;
// Whether an extent holds data, and may be written.
using ExtentState = PnfsBlockExtentState4;

// The sizes to which extents must be aligned, in bytes. Both are powers of two, with 512 <=
// sector_size <= block_size; others are kBadBlockSize.
struct BlockGeometry {
  // The file system's layout_blksize attribute.
  uint32_t block_size = 4096;
  // The largest logical block size among the disks.
  uint32_t sector_size = 512;
};

namespace internal {

inline constexpr size_t kExtentSize = kMinEncodedSize<BlockExtent>;

LayoutError CheckGeometry(BlockGeometry geometry, Layouttype4 type);

// Unlike the codec, these leave the state to ExtentSequence.
NFSXDR_INLINE BlockExtent LoadExtent(const std::byte* from) {
  BlockExtent extent;
  std::memcpy(extent.vol_id.data(), from, sizeof extent.vol_id);
  extent.file_offset = LoadWord<uint64_t>(from + 16);
  extent.length = LoadWord<uint64_t>(from + 24);
  extent.storage_offset = LoadWord<uint64_t>(from + 32);
  extent.state = static_cast<ExtentState>(LoadWord<uint32_t>(from + 40));
  return extent;
}
NFSXDR_INLINE void StoreExtent(std::byte* to, const BlockExtent& extent) {
  std::memcpy(to, extent.vol_id.data(), sizeof extent.vol_id);
  StoreWord(to + 16, extent.file_offset);
  StoreWord(to + 24, extent.length);
  StoreWord(to + 32, extent.storage_offset);
  StoreWord(to + 40, static_cast<uint32_t>(extent.state));
}

// Checks the extents of one segment in order, in constant space. A source is a READ_DATA extent in
// a writable layout, from which copy-on-write reads. All other extents form one unbroken chain.
class ExtentSequence {
 public:
  ExtentSequence(Layouttype4 type, Layoutiomode4 iomode, BlockGeometry geometry);

  // The usual extent continues the chain, at `next`, and has no source. A loop takes a run of those
  // by itself: it starts `next` at usual_offset(), and gives the last of the run to EndRun().
  NFSXDR_INLINE bool IsUsual(const BlockExtent& extent, uint64_t next) const {
    const auto state = static_cast<uint32_t>(extent.state);
    const uint64_t bits = extent.file_offset | extent.length | extent.storage_offset;
    return NFSXDR_LIKELY(state <= 3) && NFSXDR_LIKELY((bits & unusual_bits_[state]) == 0) &&
           NFSXDR_LIKELY(extent.length != 0) && NFSXDR_LIKELY(extent.file_offset == next);
  }
  // Unaligned, so that no extent is usual, at the start and under a source.
  uint64_t usual_offset() const { return end_ != 0 && source_end_ <= end_ ? end_ : 1; }
  NFSXDR_INLINE void EndRun(uint64_t last_offset, uint64_t last_end, ExtentState last_state) {
    last_offset_ = last_offset;
    end_ = last_end;
    last_state_ = last_state;
  }

  // Every rule, for the `index`th extent.
  LayoutError Add(const BlockExtent& extent, uint32_t index);
  LayoutError Finish(uint32_t count) const;

  // Whether those so far are a whole layout, of which nothing from `next` on is a part.
  bool CanEndBefore(const BlockExtent& next) const {
    return source_end_ <= end() && next.file_offset >= end();
  }
  // What the chain covers.
  uint64_t begin() const { return begin_; }
  uint64_t end() const { return end_; }

 private:
  LayoutError CheckAlone(const BlockExtent& extent, uint32_t index) const;
  LayoutError AddSource(const BlockExtent& extent, uint32_t index);
  LayoutError AddToChain(const BlockExtent& extent, uint32_t index);
  uint32_t AlignmentOf(ExtentState state) const;
  bool IsInChain(ExtentState state) const;

  // By state: the bits that would break its alignment, and the top one, without which no sum wraps.
  uint64_t unusual_bits_[4];
  uint64_t last_offset_ = 0;  // of the chain's last extent
  ExtentState last_state_{};
  uint64_t begin_ = 0;
  uint64_t end_ = 0;
  uint64_t source_offset_ = 0;  // of the last source
  uint64_t source_end_ = 0;
  uint32_t source_index_ = 0;
  Layouttype4 type_;
  bool writable_;
  BlockGeometry geometry_;
};

// Checks all but the extents themselves, and leaves `in` at the first of them.
LayoutError OpenExtents(const Layout4& layout, BlockGeometry geometry, Cursor& in, uint32_t& count);

}  // namespace internal

// Decodes and checks a segment of a block or SCSI layout in one pass, and calls `visit(const
// BlockExtent&)` for each extent. Returns the first rule that is broken; the extents before that
// have been visited.
template <class Visit>
NFSXDR_INLINE LayoutError WalkExtents(const Layout4& layout, BlockGeometry geometry, Visit visit) {
  internal::Cursor opened;
  uint32_t count = 0;
  if (const LayoutError error = internal::OpenExtents(layout, geometry, opened, count);
      !error.ok()) {
    return error;
  }
  internal::Cursor in = opened;  // a local whose address stays here, so that it lives in registers
  internal::ExtentSequence sequence(layout.content.type, layout.iomode, geometry);
  for (uint32_t index = 0; index < count; ++index) {
    const std::byte* const start = in.pos;
    const std::byte* const end =
        start + in.window() / internal::kExtentSize * internal::kExtentSize;
    uint64_t next = sequence.usual_offset();
    uint64_t last_offset = 0;
    ExtentState last_state{};
    for (; in.pos != end; in.pos += internal::kExtentSize) {
      const BlockExtent extent = internal::LoadExtent(in.pos);
      if (NFSXDR_UNLIKELY(!sequence.IsUsual(extent, next))) break;
      last_offset = extent.file_offset;
      last_state = extent.state;
      next += extent.length;
      visit(extent);
    }
    if (in.pos != start) sequence.EndRun(last_offset, next, last_state);
    index += static_cast<uint32_t>(static_cast<size_t>(in.pos - start) / internal::kExtentSize);
    if (index == count) break;

    // This one crosses an edge, or is unusual.
    std::byte gathered[internal::kExtentSize];
    std::byte* to = gathered;
    in.Consume(sizeof gathered, [&](const std::byte* piece, size_t size) NFSXDR_INLINE_LAMBDA {
      internal::CopyShort(to, piece, size);
      to += size;
    });
    const BlockExtent extent = internal::LoadExtent(gathered);
    if (sequence.IsUsual(extent, next)) {
      sequence.EndRun(next, next + extent.length, extent.state);
    } else if (const LayoutError error = sequence.Add(extent, index); !error.ok()) {
      return error;
    }
    visit(extent);
  }
  return sequence.Finish(count);
}

}  // namespace nfsxdr

#endif  // NFSXDR_PNFS_EXTENTS_H_
