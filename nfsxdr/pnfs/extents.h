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

// Both layout types give an extent the same fields and states.
using BlockExtent = PnfsBlockExtent4;
using ExtentState = PnfsBlockExtentState4;

// Powers of two, with 512 <= sector_size <= block_size.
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

  // Takes the usual extent, which continues the chain and has no source. False for any other.
  NFSXDR_INLINE bool TryAdd(const BlockExtent& extent) {
    const auto state = static_cast<uint32_t>(extent.state);
    const uint64_t bits = extent.file_offset | extent.length | extent.storage_offset;
    if (NFSXDR_UNLIKELY(state > 3 || (bits & unusual_bits_[state]) != 0 || extent.length == 0 ||
                        extent.file_offset != usual_offset_)) {
      return false;
    }
    usual_offset_ = extent.file_offset + extent.length;
    last_offset_ = extent.file_offset;
    last_state_ = extent.state;
    return true;
  }

  // Every rule, for the `index`th extent.
  LayoutError Add(const BlockExtent& extent, uint32_t index);
  LayoutError Finish(uint32_t count) const;

  // Whether those so far are a whole layout, of which nothing from `next` on is a part.
  bool CanEndBefore(const BlockExtent& next) const {
    return source_end_ <= end() && next.file_offset >= end();
  }
  uint64_t last_offset() const { return last_offset_; }
  // What the chain covers.
  uint64_t begin() const { return begin_; }
  uint64_t end() const { return usual_offset_ != kNoUsualOffset ? usual_offset_ : end_; }

 private:
  // Unaligned, so no usual extent starts here.
  static constexpr uint64_t kNoUsualOffset = 1;

  LayoutError CheckAlone(const BlockExtent& extent, uint32_t index) const;
  LayoutError AddSource(const BlockExtent& extent, uint32_t index);
  LayoutError AddToChain(const BlockExtent& extent, uint32_t index);
  uint32_t AlignmentOf(ExtentState state) const;
  bool IsInChain(ExtentState state) const;

  // By state: the bits that would break its alignment, and the top one, without which no sum wraps.
  uint64_t unusual_bits_[4];
  uint64_t usual_offset_ = kNoUsualOffset;  // else the end of the chain, and `end_` is stale
  uint64_t last_offset_ = 0;                // of the chain's last extent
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

// Decodes and checks a block or SCSI layout in one pass, and calls `visit(const BlockExtent&)` for
// each extent. Those before a faulty one have been visited by the time that the error is found.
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
  for (uint32_t index = 0, total = count; index < total; ++index) {
    std::byte gathered[internal::kExtentSize];
    const std::byte* from = in.pos;
    if (NFSXDR_LIKELY(in.window() >= internal::kExtentSize)) {
      in.pos += internal::kExtentSize;
    } else {
      std::byte* to = gathered;
      in.Consume(sizeof gathered, [&](const std::byte* piece, size_t size) NFSXDR_INLINE_LAMBDA {
        internal::CopyShort(to, piece, size);
        to += size;
      });
      from = gathered;
    }
    const BlockExtent extent = internal::LoadExtent(from);
    if (NFSXDR_UNLIKELY(!sequence.TryAdd(extent))) {
      const LayoutError error = sequence.Add(BlockExtent(extent), index);
      if (!error.ok()) return error;
    }
    visit(extent);
  }
  return sequence.Finish(count);
}

}  // namespace nfsxdr

#endif  // NFSXDR_PNFS_EXTENTS_H_
