// The least and the greatest size of a type's encoding.
//
// Internal. Codec<T> describes T's wire form once, as templates over a reader and a writer. Two
// tiers run it. The flat tier works inside one fragment, keeps its state in registers, and gives up
// on any trouble. The careful tier then starts the value again: it crosses fragments and names
// errors.
#ifndef NFSXDR_XDR_CODEC_H_
#define NFSXDR_XDR_CODEC_H_

#include <cstddef>
#include <cstdint>

namespace nfsxdr {

// The bound of a length or count for which the protocol sets none, as in `opaque<>`.
inline constexpr uint32_t kUnbounded = UINT32_MAX;
// The kMaxEncodedSize of a type whose encodings have no greatest size.
inline constexpr uint64_t kUnboundedSize = UINT64_MAX;

namespace internal {

template <class T>
struct Codec;

inline constexpr unsigned kAnyBitsValid = 1;  // fixed size, and nothing in it to check
inline constexpr unsigned kHasPayload = 2;    // holds a Payload at some depth

// The flat tier claims kMin bytes before it enters a value, and then touches that many unchecked.
// So Read and Write must Claim() whatever they use beyond kMin.
template <uint64_t kMin, uint64_t kMax, unsigned kFlagBits = 0>
struct Layout {
  static constexpr uint64_t kMinSize = kMin;
  static constexpr uint64_t kMaxSize = kMax;
  static constexpr unsigned kFlags = kFlagBits;
};

// The size of `prefix` bytes and then `count` items of `each` bytes, saturating.
constexpr uint64_t SizeOfRun(uint64_t prefix, uint64_t count, uint64_t each) {
  if (count == kUnbounded || (count != 0 && each > (kUnboundedSize - prefix) / count)) {
    return kUnboundedSize;
  }
  return prefix + count * each;
}

}  // namespace internal

// The size in bytes of T's shortest encoding.
template <class T>
inline constexpr uint64_t kMinEncodedSize = internal::Codec<T>::kMinSize;
// The size in bytes of T's longest encoding, or kUnboundedSize.
template <class T>
inline constexpr uint64_t kMaxEncodedSize = internal::Codec<T>::kMaxSize;

}  // namespace nfsxdr

#endif  // NFSXDR_XDR_CODEC_H_
