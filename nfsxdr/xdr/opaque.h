// XDR's opaques and strings (RFC 4506 §4.9-4.11), and their codecs.
#ifndef NFSXDR_XDR_OPAQUE_H_
#define NFSXDR_XDR_OPAQUE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

#include "nfsxdr/xdr/bytes.h"
#include "nfsxdr/xdr/codec.h"
#include "nfsxdr/xdr/error.h"
#include "nfsxdr/xdr/internal/flat.h"
#include "nfsxdr/xdr/internal/inlining.h"
#include "nfsxdr/xdr/internal/words.h"

namespace nfsxdr {

// A Bytes for an XDR opaque or string of at most `kBound` bytes. Encoding copies it, and a longer
// value fails with kTooLong.
template <uint32_t kBound>
class BoundedBytes : public Bytes {
 public:
  using Bytes::Bytes;
  // Views what `bytes` does. The length is checked only when it is encoded.
  NFSXDR_INLINE BoundedBytes(const Bytes& bytes) : Bytes(bytes) {}  // NOLINT(*-explicit-*)
  // As in Bytes. g++ 12 cannot inherit it.
  template <size_t kSize>
  consteval BoundedBytes(const char (&literal)[kSize]) : Bytes(literal) {}  // NOLINT(*-explicit-*)
};

// A Bytes for file data. An Encoder does not copy it, so it must stay unchanged until the message
// is sent. That holds for 64 bytes or fewer too, although those are usually copied.
class Payload : public Bytes {
 public:
  using Bytes::Bytes;
  // Views what `bytes` does.
  NFSXDR_INLINE Payload(const Bytes& bytes) : Bytes(bytes) {}  // NOLINT(*-explicit-*)
  // As in Bytes. g++ 12 cannot inherit it.
  template <size_t kSize>
  consteval Payload(const char (&literal)[kSize]) : Bytes(literal) {}  // NOLINT(*-explicit-*)
};

// An XDR opaque of at most `kBound` bytes that holds its own copy of them, as a filehandle does. It
// may be kept after the message is gone.
template <uint32_t kBound>
class SmallOpaque {
 public:
  // An empty value.
  SmallOpaque() {}  // NOLINT: only size() bytes are ever read

  // Copies anything that makes a Bytes. A value over the bound keeps no bytes, and encoding it
  // fails with kTooLong.
  template <class Source>
    requires std::is_convertible_v<Source&, Bytes> && (!internal::ConstChars<Source>) &&
             (!std::is_same_v<std::remove_cvref_t<Source>, SmallOpaque>)
  NFSXDR_INLINE SmallOpaque(Source&& source) {  // NOLINT
    Assign(source);
  }
  // Copies a string literal, without its NUL. Any other array of char does not compile.
  template <size_t kSize>
  consteval SmallOpaque(const char (&literal)[kSize])  // NOLINT(*-explicit-*)
      : size_(static_cast<uint32_t>(internal::LengthOfLiteral(literal))), bytes_{} {
    for (size_t i = 0; i < internal::Min<size_t>(size_, kBound); ++i)
      bytes_[i] = static_cast<std::byte>(literal[i]);
  }

  // The bytes, which lie in this object.
  NFSXDR_INLINE std::span<const std::byte> span() const { return {bytes_, size()}; }
  // The number of bytes.
  size_t size() const { return size_ <= kBound ? size_ : 0; }
  // Whether there are no bytes.
  bool empty() const { return size() == 0; }

  // Compares the bytes.
  friend bool operator==(const SmallOpaque& a, const SmallOpaque& b) {
    return Bytes(a.span()) == Bytes(b.span());
  }
  template <size_t kSize>
  friend bool operator==(const SmallOpaque& value, const char (&text)[kSize]) {
    return Bytes(value.span()) == text;
  }
  // For Abseil's hash tables.
  template <class State>
  friend State AbslHashValue(State state, const SmallOpaque& value) {
    return State::combine(std::move(state), Bytes(value.span()));
  }

 private:
  friend struct internal::Codec<SmallOpaque>;

  NFSXDR_INLINE void Assign(const Bytes& bytes) {
    const internal::Cursor& from = internal::CursorOf(bytes);
    const size_t size = from.size();
    if (size <= kBound && from.beyond == 0) {
      internal::CopyShort(bytes_, from.pos, size);
    } else if (size <= kBound) {
      bytes.CopyTo(bytes_);
    }
    // Last, or the compiler would think that the copy may have changed it.
    size_ = static_cast<uint32_t>(internal::Min(size, kUnbounded));
  }

  uint32_t size_ = 0;
  std::byte bytes_[kBound];
};

namespace internal {

// The word before a variable-length opaque or array.
template <uint32_t kBound, class In>
NFSXDR_INLINE bool ReadLength(In& in, uint32_t& length) {
  return in.Word(length) &&
         (NFSXDR_LIKELY(length <= kBound) || in.Reject(ErrorCode::kTooLong, length));
}

template <uint32_t kBound, class Out>
NFSXDR_INLINE bool WriteLength(Out& out, uint64_t length) {
  if (NFSXDR_UNLIKELY(length > kBound)) return out.Reject(ErrorCode::kTooLong, length);
  return out.Word(static_cast<uint32_t>(length));
}

template <uint32_t kBound, unsigned kFlagBits = 0>
struct OpaqueCodec
    : Layout<4, kBound == kUnbounded ? kUnboundedSize : 4 + Padded(kBound), kFlagBits> {
  template <class In>
  NFSXDR_INLINE static bool Read(In& in, Bytes& value) {
    uint32_t length = 0;
    return ReadLength<kBound>(in, length) && in.OpaqueBody(length, value);
  }
  template <class Out>
  NFSXDR_INLINE static bool Write(Out& out, const Bytes& value) {
    const Bytes body =
        value;  // a local, so that stores to the message cannot be thought to change it
    if constexpr (kAddressSanitizer && Out::kIsFlat && (kFlagBits & kHasPayload) != 0) {
      if (!body.empty() && body.size() <= kMaxCopiedPayload) return false;  // it may be borrowed
    }
    if constexpr (Out::kIsFlat && kBound == kUnbounded) {
      // No message is long enough for the bound to matter: such a body finds no room.
      out.Word(static_cast<uint32_t>(CursorOf(body).window()));
    } else if (!WriteLength<kBound>(out, Out::kIsFlat ? CursorOf(body).window() : body.size())) {
      // The flat tier takes no body that is in pieces.
      return false;
    }
    return (kFlagBits & kHasPayload) != 0 ? out.PayloadBody(body) : out.OpaqueBody(body);
  }
};

template <>
struct Codec<Bytes> : OpaqueCodec<kUnbounded> {};
template <>
struct Codec<Payload> : OpaqueCodec<kUnbounded, kHasPayload> {};
template <uint32_t kBound>
struct Codec<BoundedBytes<kBound>> : OpaqueCodec<kBound> {};

template <uint32_t kBound>
struct Codec<SmallOpaque<kBound>> : Layout<4, 4 + Padded(kBound)> {
  template <class In>
  NFSXDR_INLINE static bool Read(In& in, SmallOpaque<kBound>& value) {
    Bytes body;
    if (!OpaqueCodec<kBound>::Read(in, body)) return false;
    value.Assign(body);
    return true;
  }
  template <class Out>
  NFSXDR_INLINE static bool Write(Out& out, const SmallOpaque<kBound>& value) {
    const uint32_t size = value.size_;
    return WriteLength<kBound>(out, size) && out.OpaqueBody(Bytes(value.bytes_, size));
  }
};

template <size_t kSize>
struct Codec<std::array<std::byte, kSize>>
    : Layout<Padded(kSize), Padded(kSize), kSize % 4 == 0 ? kAnyBitsValid : 0> {
  template <class In>
  NFSXDR_INLINE static bool Read(In& in, std::array<std::byte, kSize>& value) {
    return in.template FixedOpaque<kSize>(value.data());
  }
  template <class Out>
  NFSXDR_INLINE static bool Write(Out& out, const std::array<std::byte, kSize>& value) {
    return out.template FixedOpaque<kSize>(value.data());
  }
};

}  // namespace internal
}  // namespace nfsxdr

#endif  // NFSXDR_XDR_OPAQUE_H_
