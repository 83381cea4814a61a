// Tells whether memory is all zeros, with the widest loads that the processor has.
#ifndef NFSXDR_NFS4_READS_INTERNAL_ZERO_SCAN_H_
#define NFSXDR_NFS4_READS_INTERNAL_ZERO_SCAN_H_

#include <cstddef>
#include <cstdint>

#include "nfsxdr/xdr/bytes.h"
#include "nfsxdr/xdr/internal/inlining.h"
#include "nfsxdr/xdr/internal/words.h"

namespace nfsxdr::internal {

// Any alignment and any size. Stops soon after the first byte that is not zero.
using ZeroScan = bool (*)(const std::byte* start, size_t size);

enum class ZeroScanKind { kPortable, kAvx2, kAvx512, kNeon };

// Null if this processor cannot run it.
ZeroScan ZeroScanOf(ZeroScanKind kind);
ZeroScan FastestZeroScan();

// Steps through a file's bytes in blocks that are aligned in the file, as a file system's holes
// are.
class BlockScan {
 public:
  // `min_hole` is not 0.
  BlockScan(uint64_t offset, uint32_t min_hole)
      : block_(Min<size_t>(min_hole, kMaxBlock)),
        step_(block_ - static_cast<size_t>(offset % block_)) {}

  // Moves `at` over the next block, or over all that is left, and tells whether it was all zeros.
  NFSXDR_INLINE bool NextIsZero(Cursor& at) {
    // The processor's own prefetcher does not look across pages.
    if (at.window() > step_ + kMaxBlock) __builtin_prefetch(at.pos + step_ + kMaxBlock);
    bool zero = true;
    at.Consume(Min(step_, at.size()), [&](const std::byte* start, size_t length) {
      // Most data gives itself away in its first word, which saves the call.
      zero = zero && (length < 8 || LoadWord<uint64_t>(start) == 0) && all_zero_(start, length);
    });
    step_ = block_;
    return zero;
  }

 private:
  static constexpr size_t kMaxBlock = 4096;

  ZeroScan all_zero_ = FastestZeroScan();
  size_t block_;
  size_t step_;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_NFS4_READS_INTERNAL_ZERO_SCAN_H_
