// Tells whether memory is all zeros, with the widest loads that the processor has.
#ifndef NFSXDR_NFS4_INTERNAL_ZERO_SCAN_H_
#define NFSXDR_NFS4_INTERNAL_ZERO_SCAN_H_

#include <cstddef>

namespace nfsxdr::internal {

// Any alignment and any size. Stops soon after the first byte that is not zero.
using ZeroScan = bool (*)(const std::byte* start, size_t size);

enum class ZeroScanKind { kPortable, kAvx2, kAvx512, kNeon };

// Null if this processor cannot run it.
ZeroScan ZeroScanOf(ZeroScanKind kind);
ZeroScan FastestZeroScan();

}  // namespace nfsxdr::internal

#endif  // NFSXDR_NFS4_INTERNAL_ZERO_SCAN_H_
