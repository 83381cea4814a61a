// ValueStore: memory for a copy of a short value that would otherwise borrow, such as a string.
#ifndef NFSXDR_XDR_INTERNAL_VALUE_STORE_H_
#define NFSXDR_XDR_INTERNAL_VALUE_STORE_H_

#include <cstddef>
#include <cstring>
#include <type_traits>

#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::internal {

class ValueStore {
 public:
  static constexpr size_t kSize = 256;

  ValueStore() {}  // NOLINT: it stays unwritten

  // Returns an equal value that points into this store, or `value` itself if it is too long or
  // cannot be encoded. `value` may point into this store already.
  template <class T>
  NFSXDR_INLINE T Keep(const T& value) {
    if constexpr (std::is_base_of_v<Bytes, T>) {
      const Cursor from = CursorOf(value);
      if (from.beyond != 0 || from.window() > 16) return KeepText(value);
      std::byte apart[16];
      CopyShort(apart, from.pos, from.window());
      CopyShort(bytes_, apart, from.window());
      return Bytes(bytes_, from.window());
    } else {
      return KeepEncoded(value);
    }
  }

 private:
  NFSXDR_NOINLINE Bytes KeepText(Bytes text) {
    std::byte apart[kSize];
    if (text.size() > kSize) return text;
    std::memcpy(bytes_, apart, text.CopyTo(apart));
    return {bytes_, text.size()};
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
