// Big-endian words, padding and short copies on raw memory.
#ifndef NFSXDR_XDR_INTERNAL_WORDS_H_
#define NFSXDR_XDR_INTERNAL_WORDS_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "nfsxdr/xdr/internal/inlining.h"

namespace nfsxdr::internal {

// In 64 bits, so that a length near 2^32 cannot wrap.
NFSXDR_INLINE constexpr uint64_t Padded(uint64_t size) { return (size + 3) & ~uint64_t{3}; }
constexpr size_t PaddingAfter(uint64_t size) { return static_cast<size_t>(-size & 3); }

template <class Word>
NFSXDR_INLINE constexpr Word SwapUnlessBigEndian(Word word) {
  static_assert(sizeof(Word) == 4 || sizeof(Word) == 8);
  if constexpr (std::endian::native == std::endian::big) {
    return word;
  } else if constexpr (sizeof(Word) == 4) {
    return __builtin_bswap32(word);
  } else {
    return __builtin_bswap64(word);
  }
}

template <class Word>
NFSXDR_INLINE Word LoadWord(const std::byte* from) {
  Word word;
  std::memcpy(&word, from, sizeof word);
  return SwapUnlessBigEndian(word);
}

// Swaps the constant, and not what it loads.
template <class Constant>
NFSXDR_INLINE bool HasWord(const std::byte* at, Constant constant) {
  uint32_t word;
  std::memcpy(&word, at, sizeof word);
  return word == SwapUnlessBigEndian(static_cast<uint32_t>(constant));
}

template <class Word>
NFSXDR_INLINE void StoreWord(std::byte* to, Word word) {
  word = SwapUnlessBigEndian(word);
  std::memcpy(to, &word, sizeof word);
}

// Copies between kStep and 2 * kStep bytes as two moves that may overlap.
template <size_t kStep>
NFSXDR_INLINE void CopyEnds(std::byte* to, const std::byte* from, size_t size) {
  std::memcpy(to, from, kStep);
  std::memcpy(to + size - kStep, from + size - kStep, kStep);
}

// g++ warns about the branches that a short source never takes.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Warray-bounds"
#pragma GCC diagnostic ignored "-Wstringop-overread"
#pragma GCC diagnostic ignored "-Wstringop-overflow"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

// Names and filehandles are short, and calling memcpy costs more than moving them. With kPads it
// writes Padded(size) bytes.
template <bool kPads = false>
NFSXDR_INLINE void CopyShort(std::byte* to, const std::byte* from, size_t size) {
  const auto pad = [=]() NFSXDR_INLINE_LAMBDA {
    if constexpr (kPads) std::memset(to + Padded(size) - 4, 0, 4);
  };
  if (size > 16) {
    pad();
    if (size <= 32) {
      CopyEnds<16>(to, from, size);
    } else if (NFSXDR_LIKELY(size <= 64)) {
      CopyEnds<32>(to, from, size);
    } else {
      // Hides the size's bound, from which g++ would choose a slow `rep movs`.
      asm("" : "+r"(size));
      std::memcpy(to, from, size);
    }
  } else if (size > 8) {
    pad();
    CopyEnds<8>(to, from, size);
  } else if (size >= 4) {
    pad();
    CopyEnds<4>(to, from, size);
  } else if (size != 0) {
    if constexpr (kPads) std::memset(to, 0, 4);
    to[0] = from[0];
    to[size / 2] = from[size / 2];
    to[size - 1] = from[size - 1];
  }
}

NFSXDR_INLINE void CopyPadded(std::byte* to, const std::byte* from, size_t size) {
  CopyShort<true>(to, from, size);
}

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic pop
#endif

}  // namespace nfsxdr::internal

#endif  // NFSXDR_XDR_INTERNAL_WORDS_H_
