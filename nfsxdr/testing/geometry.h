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

// The byte that the kit fills fresh memory with, so that it shows if unwritten bytes are sent.
inline constexpr std::byte kPoison{0xa5};

// Returns a copy of the bytes, in one piece.
std::vector<std::byte> ToVector(const Bytes& bytes);

// Returns lengths that add up to `total`: tiny, odd, equal or whole, and some of them zero. There
// are at most about `most` of them.
std::vector<size_t> ArbitraryLengths(Entropy& entropy, size_t total, size_t most = 256);

// Owns pieces of memory that are filled with kPoison. After a move, pointers to them stay valid.
class Scattered {
 public:
  // Each piece starts `skew` bytes past a multiple of this, so that a run can be repeated.
  static constexpr size_t kAlignment = 64;

  Scattered() = default;
  // Allocates one piece for each length.
  explicit Scattered(std::span<const size_t> lengths, size_t skew = 0);

  // The pieces, which may be written to. They last as long as this object.
  std::span<const iovec> fragments() const { return fragments_; }
  // The same pieces, as one run of bytes.
  Bytes bytes() const { return fragments(); }

 private:
  struct Free {
    void operator()(std::byte* memory) const;
  };

  std::vector<std::unique_ptr<std::byte, Free>> memory_;
  std::vector<iovec> fragments_;
};

// Returns a copy of `bytes` in pieces of these lengths, which must add up to its size, or of
// arbitrary lengths.
Scattered Split(const Bytes& bytes, std::span<const size_t> lengths);
Scattered Split(const Bytes& bytes, Entropy& entropy);

// The shape of an XdrMemory.
struct Geometry {
  size_t scratch = 0;           // Bytes of scratch memory.
  size_t fragments = 0;         // The number of iovecs that may describe the message.
  std::vector<size_t> pages{};  // The length of each page.
  size_t page_base = 0;         // Bytes at the start of the pages that must stay untouched.
  size_t page_skew = 0;         // How far each page starts past Scattered::kAlignment.
  size_t externals = 0;         // The number of payloads outside memory that may be attached.
};

// Returns a shape for a message of about `size` bytes. Any part of it may be too small, or absent.
Geometry ArbitraryGeometry(Entropy& entropy, size_t size);

// Returns an odd shape whose pages hold `size` bytes, and which has scratch memory and descriptors
// for `segments` READ_PLUS segments. Pages are aligned to Scattered::kAlignment.
Geometry AmpleGeometry(Entropy& entropy, size_t size, size_t segments);

// Owns memory of a given shape that is filled with kPoison, and an XdrBuf over it.
class TestBuffer {
 public:
  // Allocates the memory. It does not borrow `geometry`.
  explicit TestBuffer(const Geometry& geometry);

  // The buffer to encode into. It lasts as long as this object.
  XdrBuf& buf() { return buf_; }
  const XdrBuf& buf() const { return buf_; }
  // Whether the bytes before the page base still hold kPoison.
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
