// absl::Cord as a decoder's input and as an encoder's output, sharing the memory.
#ifndef NFSXDR_INTEROP_CORD_H_
#define NFSXDR_INTEROP_CORD_H_

#include <sys/uio.h>

#include <memory>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "nfsxdr/xdr/bytes.h"
#include "nfsxdr/xdr/xdr_buf.h"

namespace nfsxdr {

// Shows an absl::Cord as Bytes, without a copy, to decode or to send as a Payload. It must outlive
// bytes() and all that is decoded from them.
class CordBytes {
 public:
  // Keeps `cord`, and so its memory.
  explicit CordBytes(absl::Cord cord);
  // A short Cord keeps its bytes inside itself, so it cannot move.
  CordBytes(const CordBytes&) = delete;
  CordBytes& operator=(const CordBytes&) = delete;

  // A view of the Cord's bytes, valid while this object lives.
  Bytes bytes() const& { return fragments_; }
  Bytes bytes() const&& = delete;

 private:
  absl::Cord cord_;
  absl::InlinedVector<iovec, 4> fragments_;
};

// Makes a Cord that points at `bytes`. It keeps a reference to `owner` for as long as it or any
// Cord made from it needs them; pass null only if they outlive every such Cord. Abseil copies
// pieces under 512 bytes.
absl::Cord ToCord(const Bytes& bytes, const std::shared_ptr<const void>& owner);

// The same for a finished message. `owner` must keep the buffer's memory and its borrowed payloads
// alive. Returns FAILED_PRECONDITION if there is no message, or it has an external payload.
absl::StatusOr<absl::Cord> ToCord(const XdrBuf& message, const std::shared_ptr<const void>& owner);

}  // namespace nfsxdr

#endif  // NFSXDR_INTEROP_CORD_H_
