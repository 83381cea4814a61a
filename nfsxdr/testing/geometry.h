// Awkward memory: inputs cut into pieces, and output buffers of odd shapes. Each piece is an
// allocation of its own, so that AddressSanitizer sees a step over any edge.
#ifndef NFSXDR_TESTING_GEOMETRY_H_
#define NFSXDR_TESTING_GEOMETRY_H_

#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "nfsxdr/testing/entropy.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::testing {

// What fresh memory holds. It shows wherever unfilled bytes are sent.
inline constexpr std::byte kPoison{0xa5};

std::vector<std::byte> ToVector(const Bytes& bytes);

// Lengths that add up to `total`: tiny, odd, equal or whole, and some of them zero. There are at
// most about `most` of them.
std::vector<size_t> ArbitraryLengths(Entropy& entropy, size_t total, size_t most = 256);

// Poisoned memory in pieces. Moving it moves no byte.
class Scattered {
 public:
  // Each piece starts `skew` bytes past a multiple of this, so that a run can be repeated.
  static constexpr size_t kAlignment = 64;

  Scattered() = default;
  explicit Scattered(std::span<const size_t> lengths, size_t skew = 0);

  std::span<const iovec> fragments() const { return fragments_; }
  Bytes bytes() const { return fragments(); }

 private:
  struct Free {
    void operator()(std::byte* memory) const;
  };

  std::vector<std::unique_ptr<std::byte, Free>> memory_;
  std::vector<iovec> fragments_;
};

// A copy of `bytes`, in pieces of these lengths, which must add up, or of arbitrary ones.
Scattered Split(const Bytes& bytes, std::span<const size_t> lengths);
Scattered Split(const Bytes& bytes, Entropy& entropy);

// The shape of an XdrMemory.
struct Geometry {
  size_t scratch = 0;
  size_t fragments = 0;
  std::vector<size_t> pages{};
  size_t page_base = 0;
  size_t page_skew = 0;  // see Scattered
  size_t externals = 0;
};

// For a message of about `size` bytes. Any part of it may be too small, or absent.
Geometry ArbitraryGeometry(Entropy& entropy, size_t size);

// Oddly shaped, but its pages hold `size` bytes, and it has scratch memory and descriptors for
// `segments` READ_PLUS segments. Pages are aligned to Scattered::kAlignment.
Geometry AmpleGeometry(Entropy& entropy, size_t size, size_t segments);

// Poisoned memory of that shape, and an XdrBuf over it.
class TestBuffer {
 public:
  explicit TestBuffer(const Geometry& geometry);

  XdrBuf& buf() { return buf_; }
  const XdrBuf& buf() const { return buf_; }
  // Whether the bytes before the page base are still poison.
  bool KeptPageBase() const;

 private:
  Scattered scratch_;
  Scattered pages_;
  size_t page_base_;
  std::vector<iovec> fragments_;
  std::vector<ExternalPayload> externals_;
  XdrBuf buf_;
};

}  // namespace nfsxdr::testing

#endif  // NFSXDR_TESTING_GEOMETRY_H_
