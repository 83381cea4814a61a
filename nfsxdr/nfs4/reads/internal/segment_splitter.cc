#include "nfsxdr/nfs4/reads/internal/segment_splitter.h"

#include <cstddef>
#include <cstdint>

#include "nfsxdr/nfs4/reads/internal/read_encoding.h"
#include "nfsxdr/nfs4/reads/internal/zero_scan.h"

namespace nfsxdr::internal {

void SegmentSplitter::AddHoleUpTo(uint64_t end) {
  if (end == offset_) return;
  if (last_hole_ == nullptr) {
    last_hole_ = out_.Take(kHoleSize);
    last_hole_offset_ = offset_;
    ++count_;
  }
  if (last_hole_ != nullptr) StoreHole(last_hole_, last_hole_offset_, end - last_hole_offset_);
  offset_ = end;
}

void SegmentSplitter::AddEmptyData() { AddData({}); }

inline void SegmentSplitter::AddData(const Cursor& data) {
  const size_t size = data.size();
  std::byte* header = out_.Take(kDataHeaderSize);
  if (header == nullptr) return;
  StoreDataHeader(header, offset_, size);
  const bool in_one_piece =
      data.beyond == 0 && size != 0 && out_.TryBorrowAt(out_.pos(), data.pos, size, 0);
  if (!in_one_piece && out_.Borrow(data, /*spare=*/0) != size)
    out_.Fail(ErrorCode::kNoFragments, size);
  out_.PadAfter(size);
  offset_ += size;
  ++count_;
  last_hole_ = nullptr;
}

void SegmentSplitter::AddRead(std::span<const iovec> fragments, size_t lead, size_t size) {
  if (size == 0) return;
  Cursor rest{.next = fragments.data(), .beyond = lead + size};
  rest.Skip(lead);
  if (policy_.scan_for_zeros) SplitOutZeros(rest, BlockScan(offset_, policy_.min_hole));
  if (rest.size() != 0) AddData(rest);
}

void SegmentSplitter::AddInWholeWords(Cursor data) {
  const auto block = static_cast<uint32_t>(Padded(Min(Max(policy_.min_hole, 1), 4096)));
  if (policy_.scan_for_zeros) SplitOutZeros(data, BlockScan(offset_ & ~uint64_t{3}, block));
  const size_t size = data.size();
  std::byte* header = size != 0 ? out_.Take(kDataHeaderSize) : nullptr;
  if (header == nullptr) return;
  StoreDataHeader(header, offset_, size);
  const size_t words = size & ~size_t{3};
  if (out_.Borrow(data.Prefix(words), /*spare=*/0) != words)
    out_.Fail(ErrorCode::kNoFragments, size);
  data.Skip(words);
  out_.Copy(data);
  out_.PadAfter(size);
  offset_ += size;
  ++count_;
}

void SegmentSplitter::SplitOutZeros(Cursor& rest, BlockScan blocks) {
  for (Cursor scan = rest; scan.size() != 0;) {
    const Cursor run_start = scan;
    if (!blocks.NextIsZero(scan)) continue;
    Cursor run_end = scan;
    while (scan.size() != 0 && blocks.NextIsZero(scan)) run_end = scan;
    run_end.Refill();

    const size_t before = rest.size() - run_start.size();
    const size_t hole = run_start.size() - run_end.size();
    if (hole < policy_.min_hole ||
        !AffordSplit(before, hole, run_end.size(), run_end.next - run_start.next)) {
      continue;
    }
    if (before != 0) AddData(rest.Prefix(before));
    AddHoleUpTo(offset_ + hole);
    rest = run_end;
  }
}

// `fragments_apart` is 0 if the data before and after the hole share a descriptor.
inline bool SegmentSplitter::AffordSplit(size_t before, size_t hole, size_t after,
                                         ptrdiff_t fragments_apart) {
  const int64_t new_segments = (before != 0 ? 1 : 0) + (after != 0 ? 1 : 0);
  const auto headers = static_cast<int64_t>(kHoleSize + PaddingAfter(before)) +
                       (new_segments - 1) * static_cast<int64_t>(kDataHeaderSize);
  const Ledger cost = {
      .segments = new_segments,
      .bytes = headers + static_cast<int64_t>(kMaxPadding) - static_cast<int64_t>(hole),
      .header_bytes = headers,
      // With data on both sides: a run of headers, and a second piece or so many descriptors fewer.
      .fragments = new_segments == 2 ? 2 - fragments_apart : 0};
  if (const Cause lack = ledger_.Lacks(cost); lack != Cause::kNone) {
    hold_.Remark(Effect::kLessSparse, lack);
    return false;
  }
  ledger_.Spend(cost);
  return true;
}

}  // namespace nfsxdr::internal
