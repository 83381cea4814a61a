// Keeps the holes of a READ_PLUS result inside the reader's lock (RFC 7862 §15.10.3). It works on
// the finished reply, and so holds for whichever builder or form the handler answered with.
#ifndef NFSXDR_SESSION_INTERNAL_SERVER_HOLES_H_
#define NFSXDR_SESSION_INTERNAL_SERVER_HOLES_H_

#include <cstdint>
#include <span>

#include "nfsxdr/xdr/xdr_buf.h"

namespace nfsxdr::internal {

// The first and last byte that a hole may cover. They enclose the request.
struct HoleBounds {
  uint64_t first = 0;
  uint64_t last = 0;
  uint32_t operation = 0;  // the READ_PLUS's place in its COMPOUND
};

// `bounds` are in the order of their operations.
void ClipHoles(XdrBuf& reply, std::span<const HoleBounds> bounds);

}  // namespace nfsxdr::internal

#endif  // NFSXDR_SESSION_INTERNAL_SERVER_HOLES_H_
