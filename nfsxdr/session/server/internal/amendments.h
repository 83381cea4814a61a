// What the session layer changes in a finished reply. There it holds for whichever builder or form
// the handler answered with.
#ifndef NFSXDR_SESSION_SERVER_INTERNAL_AMENDMENTS_H_
#define NFSXDR_SESSION_SERVER_INTERNAL_AMENDMENTS_H_

#include <cstdint>
#include <span>

#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/xdr_buf.h"

namespace nfsxdr::internal {

// The first and last byte that a hole may cover. They enclose the request.
struct HoleBounds {
  uint64_t first = 0;
  uint64_t last = 0;
  uint32_t operation = 0;  // the READ_PLUS's place in its COMPOUND
};

// Keeps holes inside their reader's lock (RFC 7862 §15.10.3). `bounds` are in the order of their
// operations.
void ClipHoles(XdrBuf& reply, std::span<const HoleBounds> bounds);

// Replaces write verifiers of zeros. Answer::Reply() does so too, but Begin() and End() cannot.
void FillVerifiers(XdrBuf& reply, const Verifier4& verifier);

// Lowers each change attribute that a GETATTR has given by one, so that the next will differ.
void OutdateChanges(XdrBuf& reply);

}  // namespace nfsxdr::internal

#endif  // NFSXDR_SESSION_SERVER_INTERNAL_AMENDMENTS_H_
