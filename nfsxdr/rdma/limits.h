// The bounds on an RPC-over-RDMA header, sent or received. RFC 8267 §6.4.2 asks for fewer.
#ifndef NFSXDR_RDMA_LIMITS_H_
#define NFSXDR_RDMA_LIMITS_H_

#include <cstddef>

namespace nfsxdr {

// The most segments in all of a header's chunks.
inline constexpr size_t kMaxRdmaSegments = 128;
// The most Write chunks in a header.
inline constexpr size_t kMaxRdmaWriteChunks = 16;

// The size in bytes of a Send that every peer can receive (RFC 8166 §3.3.3).
inline constexpr size_t kDefaultInlineThreshold = 1024;

}  // namespace nfsxdr

#endif  // NFSXDR_RDMA_LIMITS_H_
