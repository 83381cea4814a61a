#include "nfsxdr/nfs4/reads/internal/zero_scan.h"

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>

#if defined(__x86_64__) || defined(__i386__)
#define NFSXDR_SCAN_X86
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace nfsxdr::internal {
namespace {

// Each path takes strides, the last of which may overlap the one before, and leaves what is shorter
// than one stride to a narrower path.

bool AllZeroPortable(const std::byte* start, size_t size) {
  constexpr size_t kStride = 64;
  for (; size >= kStride; start += kStride, size -= kStride) {
    uint64_t words[kStride / 8];
    std::memcpy(words, start, kStride);
    if (((words[0] | words[1]) | (words[2] | words[3]) | (words[4] | words[5]) |
         (words[6] | words[7])) != 0) {
      return false;
    }
  }
  std::byte seen{0};
  for (size_t index = 0; index < size; ++index) seen |= start[index];
  return seen == std::byte{0};
}

#ifdef NFSXDR_SCAN_X86
// NOLINTBEGIN(portability-simd-intrinsics)

[[gnu::target("avx2")]] inline __m256i OrOf128Bytes(const std::byte* at) {
  const auto* lanes = reinterpret_cast<const __m256i*>(at);
  return (_mm256_loadu_si256(lanes) | _mm256_loadu_si256(lanes + 1)) |
         (_mm256_loadu_si256(lanes + 2) | _mm256_loadu_si256(lanes + 3));
}

[[gnu::target("avx2")]] bool AllZeroAvx2(const std::byte* start, size_t size) {
  constexpr size_t kStride = 256;
  if (size < kStride) return AllZeroPortable(start, size);
  for (const std::byte* const last = start + size - kStride;; start += kStride) {
    if (start > last) start = last;
    const __m256i seen = OrOf128Bytes(start) | OrOf128Bytes(start + 128);
    if (_mm256_testz_si256(seen, seen) == 0) return false;
    if (start == last) return true;
  }
}

[[gnu::target("avx512f")]] inline __m512i OrOf256Bytes(const std::byte* at) {
  return (_mm512_loadu_si512(at) | _mm512_loadu_si512(at + 64)) |
         (_mm512_loadu_si512(at + 128) | _mm512_loadu_si512(at + 192));
}

[[gnu::target("avx512f")]] bool AllZeroAvx512(const std::byte* start, size_t size) {
  constexpr size_t kStride = 512;
  if (size < kStride) return AllZeroAvx2(start, size);
  for (const std::byte* const last = start + size - kStride;; start += kStride) {
    if (start > last) start = last;
    const __m512i seen = OrOf256Bytes(start) | OrOf256Bytes(start + 256);
    if (_mm512_test_epi64_mask(seen, seen) != 0) return false;
    if (start == last) return true;
  }
}

// NOLINTEND(portability-simd-intrinsics)
#endif

#ifdef __aarch64__

inline uint8x16_t OrOf64Bytes(const std::byte* at) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(at);
  return vorrq_u8(vorrq_u8(vld1q_u8(bytes), vld1q_u8(bytes + 16)),
                  vorrq_u8(vld1q_u8(bytes + 32), vld1q_u8(bytes + 48)));
}

bool AllZeroNeon(const std::byte* start, size_t size) {
  constexpr size_t kStride = 128;
  if (size < kStride) return AllZeroPortable(start, size);
  for (const std::byte* const last = start + size - kStride;; start += kStride) {
    if (start > last) start = last;
    const uint8x16_t seen = vorrq_u8(OrOf64Bytes(start), OrOf64Bytes(start + 64));
    if (vmaxvq_u32(vreinterpretq_u32_u8(seen)) != 0) return false;
    if (start == last) return true;
  }
}

#endif

}  // namespace

ZeroScan ZeroScanOf(ZeroScanKind kind) {
#ifdef NFSXDR_SCAN_X86
  if (kind == ZeroScanKind::kAvx512 && __builtin_cpu_supports("avx512f")) return AllZeroAvx512;
  if (kind == ZeroScanKind::kAvx2 && __builtin_cpu_supports("avx2")) return AllZeroAvx2;
#endif
#ifdef __aarch64__
  if (kind == ZeroScanKind::kNeon) return AllZeroNeon;
#endif
  return kind == ZeroScanKind::kPortable ? AllZeroPortable : nullptr;
}

ZeroScan FastestZeroScan() {
  for (const ZeroScanKind kind :
       {ZeroScanKind::kAvx512, ZeroScanKind::kAvx2, ZeroScanKind::kNeon}) {
    if (const ZeroScan scan = ZeroScanOf(kind)) return scan;
  }
  return AllZeroPortable;
}

}  // namespace nfsxdr::internal
