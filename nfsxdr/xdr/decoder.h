// Decoder: reads XDR values from a message, with the same result however it is fragmented.
#ifndef NFSXDR_XDR_DECODER_H_
#define NFSXDR_XDR_DECODER_H_

#include <cstddef>
#include <cstdint>

#include "nfsxdr/xdr/bytes.h"
#include "nfsxdr/xdr/careful_reader.h"
#include "nfsxdr/xdr/error.h"
#include "nfsxdr/xdr/internal/inlining.h"

namespace nfsxdr {

class Decoder;

namespace internal {
NFSXDR_INLINE CarefulReader& ReaderOf(Decoder& decoder);
}  // namespace internal

// Decoded values borrow the input's bytes and its iovec array, but not the Decoder. A copy of a
// Decoder reads on independently. After an error every call fails, and error() keeps the first.
class Decoder {
 public:
  NFSXDR_INLINE explicit Decoder(const Bytes& input, DecodeOptions options = {})
      : reader_(internal::CursorOf(input), options) {}

  // Reads one value. On failure `value` is unspecified, and `field` is in the error's path.
  template <class T>
  [[nodiscard]] NFSXDR_INLINE bool Get(const char* field, T& value) {
    return reader_.GetInline(field, value);
  }
  template <class T>
  [[nodiscard]] NFSXDR_INLINE bool Get(T& value) {
    return Get(nullptr, value);
  }

  // Takes a fixed-length opaque of `size` bytes by reference, and steps over its padding.
  [[nodiscard]] bool GetFixedOpaque(uint32_t size, Bytes& body) {
    if (internal::Padded(size) > remaining()) {
      return reader_.Fail(ErrorCode::kTruncated, offset(), internal::Padded(size) - remaining());
    }
    return ok() && reader_.OpaqueBody(size, body);
  }

  // Succeeds if there was no error and no byte is left.
  [[nodiscard]] NFSXDR_INLINE bool Finish() {
    return remaining() == 0 ? ok() : reader_.Fail(ErrorCode::kTrailingBytes, offset(), remaining());
  }

  NFSXDR_INLINE size_t offset() const { return reader_.offset(); }
  // What has not been read; nothing after an error.
  NFSXDR_INLINE size_t remaining() const { return reader_.remaining(); }
  NFSXDR_INLINE Bytes rest() const { return Bytes(reader_.cursor()); }

  NFSXDR_INLINE bool ok() const { return error().ok(); }
  NFSXDR_INLINE const Error& error() const { return reader_.error(); }

 private:
  friend internal::CarefulReader& internal::ReaderOf(Decoder& decoder);

  internal::CarefulReader reader_;
};

NFSXDR_INLINE internal::CarefulReader& internal::ReaderOf(Decoder& decoder) {
  return decoder.reader_;
}

}  // namespace nfsxdr

#endif  // NFSXDR_XDR_DECODER_H_
