// ValueStore: memory for a copy of a short value that would otherwise borrow, such as a string.
#ifndef NFSXDR_XDR_INTERNAL_VALUE_STORE_H_
#define NFSXDR_XDR_INTERNAL_VALUE_STORE_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <type_traits>

#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::internal {

class ValueStore {
 public:
  static constexpr size_t kSize = 256;

  ValueStore() {}  // NOLINT: it stays unwritten

  // Makes at `place` an equal value that points into this store; or `value` as it is, if that is
  // too long or cannot be encoded. `value` may be the one at `place`.
  template <class T>
  NFSXDR_INLINE void Keep(const T& value, T* place) {
    if constexpr (std::is_same_v<T, Bytes>) {
      const Cursor text = CursorOf(value);
      KeepText(text.pos, text.end, text.next, text.beyond, place);
    } else {
      ::new (place) T(KeepEncoded(value));
    }
  }

 private:
  // Takes the parts of a Cursor, so that the call is small enough for a setter to be inlined.
  NFSXDR_NOINLINE void KeepText(const std::byte* pos, const std::byte* end, const iovec* next,
                                size_t beyond, Bytes* place) {
    const auto size = static_cast<size_t>(end - pos);
    const auto distance = reinterpret_cast<uintptr_t>(pos) - reinterpret_cast<uintptr_t>(bytes_);
    if (beyond != 0 || size > 64 || distance < kSize)
      return KeepAnyText(pos, end, next, beyond, place);
    CopyShort(bytes_, pos, size);
    ::new (place) Bytes(bytes_, size);
  }
  NFSXDR_NOINLINE void KeepAnyText(const std::byte* pos, const std::byte* end, const iovec* next,
                                   size_t beyond, Bytes* place) {
    const Bytes text(Cursor{pos, end, next, beyond});
    std::byte apart[kSize];
    if (text.size() <= kSize) std::memcpy(bytes_, apart, text.CopyTo(apart));
    ::new (place) Bytes(text.size() <= kSize ? Bytes(bytes_, text.size()) : text);
  }

  template <class T>
  NFSXDR_NOINLINE T KeepEncoded(const T& value) {
    InlineXdrBuf<kSize, 1> buf;
    Encoder encoder(buf);
    if (!WriterOf(encoder).Put(nullptr, value) || !encoder.Finish()) return value;
    Decoder decoder(Bytes(bytes_, buf.bytes().CopyTo(bytes_)), {.keep_unknown_enums = true});
    T kept{};
    return ReaderOf(decoder).Get(nullptr, kept) ? kept : value;
  }

  std::byte bytes_[kSize];
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_XDR_INTERNAL_VALUE_STORE_H_
