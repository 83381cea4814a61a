#include "nfsxdr/print/internal/encode_to_vector.h"

namespace nfsxdr::internal {

Error EncodeToVector(void (*put)(Encoder&, const void*), const void* value,
                     std::vector<std::byte>& out) {
  // The encoder's own limit on a message ends the loop, if nothing else does.
  for (size_t size = 1024;; size *= 2) {
    std::vector<std::byte> scratch(size);
    std::vector<iovec> fragments(size / 64);
    XdrBuf buf({.scratch = scratch, .fragments = fragments});
    Encoder encoder(buf);
    put(encoder, value);
    if (encoder.Finish()) {
      out.resize(buf.size());
      buf.bytes().CopyTo(out);
    }
    const ErrorCode code = encoder.error().code();
    if (code != ErrorCode::kNoMemory && code != ErrorCode::kNoFragments) return encoder.error();
  }
}

}  // namespace nfsxdr::internal
