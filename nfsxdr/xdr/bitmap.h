// Bitmap: NFSv4's bitmap4 (RFC 5661 §3.3.7) as a small value, and its codec.
#ifndef NFSXDR_XDR_BITMAP_H_
#define NFSXDR_XDR_BITMAP_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>

#include "nfsxdr/xdr/bytes.h"
#include "nfsxdr/xdr/codec.h"
#include "nfsxdr/xdr/error.h"
#include "nfsxdr/xdr/internal/inlining.h"
#include "nfsxdr/xdr/internal/words.h"
#include "nfsxdr/xdr/scalars.h"

namespace nfsxdr {

namespace internal {

// A bit's number, given as an integer or as an enumerator.
struct BitNumber {
  template <class Number>
    requires std::is_integral_v<Number> || std::is_enum_v<Number>
  constexpr BitNumber(Number number)
      : value(static_cast<uint64_t>(number)) {}  // NOLINT(*-explicit-*)

  uint64_t value;
};

}  // namespace internal

// A set of bit numbers from 0 to 127, such as the attributes of a GETATTR. It borrows nothing. A
// bit is named by an integer or an enumerator. A wider bitmap still decodes: its higher bits are
// dropped, and overflowed() says whether any was set.
class Bitmap {
 public:
  static constexpr uint32_t kWords = 4;           // how many 32-bit words it holds
  static constexpr uint32_t kBits = kWords * 32;  // how many bits it holds

  constexpr Bitmap() = default;
  // Sets each of `bits`.
  constexpr Bitmap(std::initializer_list<internal::BitNumber> bits) {
    for (const internal::BitNumber bit : bits) Set(bit);
  }

  // Whether `bit` is set. False for a bit above 127.
  NFSXDR_INLINE constexpr bool Has(internal::BitNumber bit) const {
    return bit.value < kBits && (((bit.value < 64 ? low_ : high_) >> (bit.value % 64)) & 1) != 0;
  }
  // Sets `bit`. One above 127 makes the bitmap overflowed().
  NFSXDR_INLINE constexpr void Set(internal::BitNumber bit) {
    if (bit.value >= kBits) {
      overflowed_ = true;
    } else {
      (bit.value < 64 ? low_ : high_) |= uint64_t{1} << (bit.value % 64);
    }
  }
  // Clears `bit`. One above 127 changes nothing.
  NFSXDR_INLINE constexpr void Clear(internal::BitNumber bit) {
    if (bit.value < kBits) (bit.value < 64 ? low_ : high_) &= ~(uint64_t{1} << (bit.value % 64));
  }

  // The word at `index` on the wire, which holds bits 32 * index and up. Zero past the last word.
  NFSXDR_INLINE constexpr uint32_t word(size_t index) const {
    if (index >= kWords) return 0;
    return static_cast<uint32_t>((index < 2 ? low_ : high_) >> (index % 2 * 32));
  }

  // Whether no bit is set, not even one above 127.
  constexpr bool empty() const { return (low_ | high_) == 0 && !overflowed_; }
  // The number of the lowest bit that is set, or kBits if there is none.
  constexpr uint32_t lowest() const {
    return static_cast<uint32_t>(low_ != 0 ? std::countr_zero(low_) : 64 + std::countr_zero(high_));
  }
  // Whether a bit above 127 was set. Encoding such a bitmap fails with kBadValue.
  constexpr bool overflowed() const { return overflowed_; }

  // How many words encoding writes: as few as the bits need, but no fewer than were decoded or
  // asked for with set_min_width().
  NFSXDR_INLINE constexpr uint32_t width() const {
    const uint32_t needed =
        high_ != 0 ? (word(3) != 0 ? 4 : 3) : (word(1) != 0 ? 2 : (low_ != 0 ? 1 : 0));
    return internal::Max(needed, min_width_);
  }
  // Makes encoding write at least `words` words.
  constexpr void set_min_width(uint32_t words) { min_width_ = words; }

  // The bits that are in both.
  NFSXDR_INLINE friend constexpr Bitmap operator&(const Bitmap& a, const Bitmap& b) {
    return Of(a.low_ & b.low_, a.high_ & b.high_, a.overflowed_ && b.overflowed_);
  }
  // The bits that are in either.
  NFSXDR_INLINE friend constexpr Bitmap operator|(const Bitmap& a, const Bitmap& b) {
    return Of(a.low_ | b.low_, a.high_ | b.high_, a.overflowed_ || b.overflowed_);
  }
  // The bits of `a` that `b` lacks.
  friend constexpr Bitmap operator-(const Bitmap& a, const Bitmap& b) {
    return Of(a.low_ & ~b.low_, a.high_ & ~b.high_, a.overflowed_);
  }
  // Whether the same bits are set. The width does not count.
  NFSXDR_INLINE friend constexpr bool operator==(const Bitmap& a, const Bitmap& b) {
    return a.low_ == b.low_ && a.high_ == b.high_ && a.overflowed_ == b.overflowed_;
  }

 private:
  friend struct internal::Codec<Bitmap>;

  NFSXDR_INLINE static constexpr Bitmap Of(uint64_t low, uint64_t high, bool overflowed) {
    Bitmap bitmap;
    bitmap.low_ = low;
    bitmap.high_ = high;
    bitmap.overflowed_ = overflowed;
    return bitmap;
  }

  uint64_t low_ = 0;
  uint64_t high_ = 0;
  uint32_t min_width_ = 0;
  bool overflowed_ = false;
};

// Wide bitmaps are left to the careful tier, which keeps the flat one free of loops.
template <>
struct internal::Codec<Bitmap> : internal::Layout<4, kUnboundedSize> {
  template <class In>
  NFSXDR_INLINE static bool Read(In& in, Bitmap& bitmap) {
    uint32_t count = 0;
    if (!in.Word(count) || (In::kIsFlat && NFSXDR_UNLIKELY(count > Bitmap::kWords)) ||
        !in.Claim(uint64_t{4} * count)) {
      return false;
    }
    uint32_t w0 = 0, w1 = 0, w2 = 0, w3 = 0, above = 0;  // NOLINT(*-isolate-declaration)
    if (count > 0) in.Get(nullptr, w0);
    if (count > 1) in.Get(nullptr, w1);
    if (count > 2) in.Get(nullptr, w2);
    if (count > 3) in.Get(nullptr, w3);
    if constexpr (!In::kIsFlat) {
      for (uint32_t index = Bitmap::kWords, word = 0; index < count; ++index) {
        in.GetInline(nullptr, word);
        above |= word;
      }
    }
    bitmap.low_ = uint64_t{w1} << 32 | w0;
    bitmap.high_ = uint64_t{w3} << 32 | w2;
    bitmap.min_width_ = count;
    bitmap.overflowed_ = above != 0;
    return true;
  }

  template <class Out>
  NFSXDR_INLINE static bool Write(Out& out, const Bitmap& value) {
    const Bitmap bitmap = value;
    const uint32_t count = bitmap.width();
    if (NFSXDR_UNLIKELY(bitmap.overflowed_)) return out.Reject(ErrorCode::kBadValue, Bitmap::kBits);
    if constexpr (Out::kIsFlat) {
      // All four words are stored, and only `count` kept, which takes no branch.
      if (count > Bitmap::kWords || out.unclaimed() < 4 * Bitmap::kWords) return false;
      out.Word(count);
      StoreWord(out.pos(), std::rotl(bitmap.low_, 32));
      StoreWord(out.pos() + 8, std::rotl(bitmap.high_, 32));
      out.Advance(uint64_t{4} * count);
      return out.Claim(uint64_t{4} * count);
    } else {
      bool written = out.Put(nullptr, count);
      for (uint32_t index = 0; written && index < count; ++index) {
        written = out.Put(nullptr, bitmap.word(index));
      }
      return written;
    }
  }
};

}  // namespace nfsxdr

#endif  // NFSXDR_XDR_BITMAP_H_
