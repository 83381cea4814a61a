// Codecs for XDR's integers, floating-point numbers, bools and enums (RFC 4506 §4.1-4.8).
#ifndef NFSXDR_XDR_SCALARS_H_
#define NFSXDR_XDR_SCALARS_H_

#include <bit>
#include <cstdint>

#include "nfsxdr/xdr/codec.h"
#include "nfsxdr/xdr/error.h"
#include "nfsxdr/xdr/internal/inlining.h"

namespace nfsxdr {

// The bits of an IEEE quadruple-precision number, for which C++20 has no portable type.
struct Quadruple {
  uint64_t high = 0;  // sign, exponent and the top of the fraction
  uint64_t low = 0;   // the rest of the fraction

  friend bool operator==(const Quadruple&, const Quadruple&) = default;
};

namespace internal {

template <class T, class Word>
struct WordCodec : Layout<sizeof(Word), sizeof(Word), kAnyBitsValid> {
  template <class In>
  NFSXDR_INLINE static bool Read(In& in, T& value) {
    Word word = 0;
    if (!in.Word(word)) return false;
    value = std::bit_cast<T>(word);
    return true;
  }
  template <class Out>
  NFSXDR_INLINE static bool Write(Out& out, T value) {
    return out.Word(std::bit_cast<Word>(value));
  }
};

template <>
struct Codec<uint32_t> : WordCodec<uint32_t, uint32_t> {};
template <>
struct Codec<int32_t> : WordCodec<int32_t, uint32_t> {};
template <>
struct Codec<float> : WordCodec<float, uint32_t> {};
template <>
struct Codec<uint64_t> : WordCodec<uint64_t, uint64_t> {};
template <>
struct Codec<int64_t> : WordCodec<int64_t, uint64_t> {};
template <>
struct Codec<double> : WordCodec<double, uint64_t> {};

template <>
struct Codec<Quadruple> : Layout<16, 16, kAnyBitsValid> {
  template <class In>
  NFSXDR_INLINE static bool Read(In& in, Quadruple& value) {
    return in.Word(value.high) && in.Word(value.low);
  }
  template <class Out>
  NFSXDR_INLINE static bool Write(Out& out, const Quadruple& value) {
    return out.Word(value.high) && out.Word(value.low);
  }
};

template <>
struct Codec<bool> : Layout<4, 4> {
  template <class In>
  NFSXDR_INLINE static bool Read(In& in, bool& value) {
    uint32_t word = 0;
    if (!in.Word(word)) return false;
    value = word != 0;
    return NFSXDR_LIKELY(word <= 1) || in.Reject(ErrorCode::kBadBool, word);
  }
  template <class Out>
  NFSXDR_INLINE static bool Write(Out& out, bool value) {
    return out.Word(static_cast<uint32_t>(value));
  }
};

// For an enum that later protocol versions extend.
template <class Enum>
struct OpenEnumCodec : WordCodec<Enum, uint32_t> {};

template <class Enum>
struct EnumCodec : WordCodec<Enum, uint32_t> {
  static constexpr unsigned kFlags = 0;

  template <class In>
  NFSXDR_INLINE static bool Read(In& in, Enum& value) {
    return WordCodec<Enum, uint32_t>::Read(in, value) &&
           (NFSXDR_LIKELY(IsDeclared(value)) || in.keeps_unknown_enums() ||
            in.Reject(ErrorCode::kBadEnum, static_cast<uint32_t>(value)));
  }
};

}  // namespace internal
}  // namespace nfsxdr

#endif  // NFSXDR_XDR_SCALARS_H_
