#include "nfsxdr/nfs4/internal/segment_splitter.h"

#include <cstddef>
#include <cstdint>

#include "nfsxdr/nfs4/internal/read_encoding.h"
#include "nfsxdr/nfs4/internal/zero_scan.h"

namespace nfsxdr::internal {
namespace {

constexpr size_t kMaxScanBlock = 4096;

// Steps over `size` bytes, and tells whether all were zero.
NFSXDR_INLINE bool ConsumeZeros(Cursor& at, size_t size, ZeroScan all_zero) {
  bool zero = true;
  at.Consume(size, [&](const std::byte* start, size_t length) {
    // Most data gives itself away in its first word, which saves the call.
    zero = zero && (length < 8 || LoadWord<uint64_t>(start) == 0) && all_zero(start, length);
  });
  return zero;
}

}  // namespace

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

NFSXDR_INLINE void SegmentSplitter::AddData(const Cursor& data) {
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
  if (policy_.scan_for_zeros) SplitOutZeros(rest);
  if (rest.size() != 0) AddData(rest);
}

// Blocks are aligned in the file, as a file system's holes are.
void SegmentSplitter::SplitOutZeros(Cursor& rest) {
  const ZeroScan all_zero = FastestZeroScan();
  const size_t block = Min<size_t>(policy_.min_hole, kMaxScanBlock);
  size_t step = block - static_cast<size_t>(offset_ % block);
  const auto next_block_is_zero = [&](Cursor& at) NFSXDR_INLINE_LAMBDA {
    // The processor's own prefetcher does not look across pages.
    if (at.window() > step + kMaxScanBlock) __builtin_prefetch(at.pos + step + kMaxScanBlock);
    const bool zero = ConsumeZeros(at, Min(step, at.size()), all_zero);
    step = block;
    return zero;
  };

  for (Cursor scan = rest; scan.size() != 0;) {
    const Cursor run_start = scan;
    if (!next_block_is_zero(scan)) continue;
    Cursor run_end = scan;
    while (scan.size() != 0 && next_block_is_zero(scan)) run_end = scan;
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
NFSXDR_INLINE bool SegmentSplitter::AffordSplit(size_t before, size_t hole, size_t after,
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
  if (const Cause lack = ledger_.Lacks(cost); NFSXDR_UNLIKELY(lack != Cause::kNone)) {
    hold_.Remark(Effect::kLessSparse, lack);
    return false;
  }
  ledger_.Spend(cost);
  return true;
}

}  // namespace nfsxdr::internal
