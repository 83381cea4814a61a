// SegmentSplitter: writes the segments of a committed READ_PLUS, cutting zeros out of what was
// read.
#ifndef NFSXDR_NFS4_READS_INTERNAL_SEGMENT_SPLITTER_H_
#define NFSXDR_NFS4_READS_INTERNAL_SEGMENT_SPLITTER_H_

#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "nfsxdr/nfs4/read_plus_builder.h"
#include "nfsxdr/nfs4/reads/internal/zero_scan.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::internal {

inline int64_t MostSegments(const ReadPlusPolicy& policy) {
  return policy.single_segment ? 1 : Max(policy.max_segments, 1);
}

// Splitting leaves a quarter of the scratch memory, up to this, to the operations that follow.
inline constexpr int64_t kLaterResultsBytes = 512;
inline void KeepScratchForLaterResults(Ledger& ledger) {
  ledger.Spend({.header_bytes = Min(ledger.header_bytes / 4, kLaterResultsBytes)});
}

// Room for every planned segment has been set aside; `ledger` is what is left for splitting.
//
// The slots' descriptors lie at the top of the message's own descriptor array, which fills from the
// bottom. Keeping `ledger.fragments` from going negative keeps the writing behind the reading.
class SegmentSplitter {
 public:
  SegmentSplitter(Hold& hold, uint64_t offset, const ReadPlusPolicy& policy, Ledger ledger)
      : hold_(hold), out_(hold.out()), policy_(policy), ledger_(ledger), offset_(offset) {}

  uint64_t offset() const { return offset_; }
  size_t count() const { return count_; }

  void AddHoleUpTo(uint64_t end);
  // `size` bytes after the first `lead`.
  void AddRead(std::span<const iovec> fragments, size_t lead, size_t size);
  // As the whole reply. It cuts `data` only at multiples of 4 from its start, and copies an odd
  // end.
  void AddInWholeWords(Cursor data);
  // Only as the reply's one segment.
  void AddEmptyData();

 private:
  void AddData(const Cursor& data);
  void SplitOutZeros(Cursor& rest, BlockScan blocks);
  bool AffordSplit(size_t before, size_t hole, size_t after, ptrdiff_t fragments_apart);

  Hold& hold_;
  Output& out_;
  const ReadPlusPolicy& policy_;
  Ledger ledger_;
  uint64_t offset_;
  size_t count_ = 0;
  std::byte* last_hole_ = nullptr;  // if it is the last segment, and so can grow
  uint64_t last_hole_offset_ = 0;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_NFS4_READS_INTERNAL_SEGMENT_SPLITTER_H_
