// The rules that hold for the segments of every layout type (RFC 5661 §18.43.3).
#ifndef NFSXDR_PNFS_INTERNAL_SEGMENT_RULES_H_
#define NFSXDR_PNFS_INTERNAL_SEGMENT_RULES_H_

#include <cstdint>

#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/pnfs/layout_error.h"
#include "nfsxdr/proto/nfs4.h"

namespace nfsxdr::internal {

// The all-ones length means "to the end", and so never overflows.
constexpr bool Overflows(FileRange range) {
  return range.length != UINT64_MAX && range.length > UINT64_MAX - range.offset;
}

// One segment by itself.
LayoutError CheckLayoutSegment(const Layout4& segment, uint32_t index = 0);

// The file offset that a layout of `iomode` must reach to answer `request`.
uint64_t RequiredEnd(const Layoutget4Args& request, Layoutiomode4 iomode, uint64_t file_size);

// The segments of one result, in order.
class SegmentSequence {
 public:
  explicit SegmentSequence(const Layoutget4Args& request) : request_(request) {}

  LayoutError Add(const Layout4& segment);
  LayoutError Finish(uint64_t file_size) const;

  const Layoutget4Args& request() const { return request_; }
  uint32_t count() const { return count_; }

 private:
  Layoutget4Args request_;
  Layoutiomode4 iomode_{};
  uint32_t count_ = 0;
  uint64_t end_ = 0;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_PNFS_INTERNAL_SEGMENT_RULES_H_
