// Decoder: reads XDR values from a message, with the same result however it is fragmented.
#ifndef NFSXDR_XDR_DECODER_H_
#define NFSXDR_XDR_DECODER_H_

#include <cstddef>
#include <cstdint>

#include "nfsxdr/xdr/bytes.h"
#include "nfsxdr/xdr/decode_options.h"  // IWYU pragma: export
#include "nfsxdr/xdr/error.h"
#include "nfsxdr/xdr/internal/careful_reader.h"
#include "nfsxdr/xdr/internal/inlining.h"

namespace nfsxdr {

class Decoder;

namespace internal {
NFSXDR_INLINE CarefulReader& ReaderOf(Decoder& decoder);
}  // namespace internal

// Reads XDR values from a message, one after another. Decoded values borrow the message's bytes and
// its iovec array, but not the Decoder. A copy of a Decoder reads on independently. After an error
// every call returns false, and error() keeps the first error.
class Decoder {
 public:
  // Starts at the first byte of `input`, whose memory must outlive the Decoder and the values read.
  NFSXDR_INLINE explicit Decoder(const Bytes& input, DecodeOptions options = {})
      : reader_(internal::CursorOf(input), options) {}

  // Reads one value. Returns false if the input ends too early or is not a valid T; `value` is then
  // unspecified. `field` names the value in error(), and must outlive that: pass a literal.
  template <class T>
  [[nodiscard]] NFSXDR_INLINE bool Get(const char* field, T& value) {
    return reader_.GetInline(field, value);
  }
  // The same, with no name for errors.
  template <class T>
  [[nodiscard]] NFSXDR_INLINE bool Get(T& value) {
    return Get(nullptr, value);
  }

  // Points `body` at the next `size` bytes, without a copy, and steps over them and their padding.
  // Returns false, with kTruncated, if the input ends first.
  [[nodiscard]] bool GetFixedOpaque(uint32_t size, Bytes& body) {
    if (internal::Padded(size) > remaining()) {
      return reader_.Fail(ErrorCode::kTruncated, offset(), internal::Padded(size) - remaining());
    }
    return ok() && reader_.OpaqueBody(size, body);
  }

  // Returns true if there was no error and all the input has been read. Bytes that are left over
  // are kTrailingBytes.
  [[nodiscard]] NFSXDR_INLINE bool Finish() {
    return remaining() == 0 ? ok() : reader_.Fail(ErrorCode::kTrailingBytes, offset(), remaining());
  }

  // How many bytes have been read.
  size_t offset() const { return reader_.offset(); }
  // How many bytes are left. Zero after an error.
  size_t remaining() const { return reader_.remaining(); }
  // A view of the bytes that are left. Empty after an error.
  NFSXDR_INLINE Bytes rest() const { return Bytes(reader_.cursor()); }

  // Whether there has been no error.
  bool ok() const { return error().ok(); }
  // The first error, which is ok() if there was none.
  const Error& error() const { return reader_.error(); }

 private:
  friend internal::CarefulReader& internal::ReaderOf(Decoder& decoder);

  internal::CarefulReader reader_;
};

inline internal::CarefulReader& internal::ReaderOf(Decoder& decoder) { return decoder.reader_; }

}  // namespace nfsxdr

#endif  // NFSXDR_XDR_DECODER_H_
