// The one source of choices for everything that the kit makes up.

#ifndef NFSXDR_TESTING_ENTROPY_H_
#define NFSXDR_TESTING_ENTROPY_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

namespace nfsxdr::testing {

// A source of random choices. The same seed or bytes give the same choices on every platform. Make
// only one choice in a statement: compilers differ in the order in which they evaluate arguments
// and operands. A copy goes on from the same place.
class Entropy {
 public:
  // Makes its choices from a seed, and never runs out.
  explicit Entropy(uint64_t seed) : seeded_(true), state_(seed) {}

  // Makes its choices from a fuzzer's input, which it borrows and which may be empty. A choice
  // takes as few bytes as it can, and is 0 once they run out.
  Entropy(const uint8_t* data, size_t size) : input_(data, size) {}

  // Returns `count` arbitrary bits, at most 64, as the low bits of a number.
  uint64_t Bits(int count) {
    uint64_t bits = 0;
    if (seeded_) {
      // SplitMix64.
      bits = state_ += 0x9e3779b97f4a7c15;
      bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
      bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
      bits ^= bits >> 31;
    }
    for (int shift = 0; shift < count && !input_.empty(); shift += 8) {
      bits |= uint64_t{input_.front()} << shift;
      input_ = input_.subspan(1);
    }
    return count < 64 ? bits & ((uint64_t{1} << count) - 1) : bits;
  }

  // Returns a number from 0 to `most`, both included.
  uint64_t UpTo(uint64_t most) {
    const uint64_t bits = Bits(seeded_ ? 64 : (static_cast<int>(std::bit_width(most)) + 7) / 8 * 8);
    return most == UINT64_MAX ? bits : bits % (most + 1);
  }

  // Returns true one time in `n`, which is at least 1. For `n` above 1 it is false once a fuzzer's
  // bytes have run out, so that loops end.
  bool OneIn(uint64_t n) { return UpTo(n - 1) == n - 1; }

  // Returns a reference to one element of a contiguous range, which must not be empty.
  template <class Range>
  const auto& Pick(const Range& range) {
    return std::data(range)[UpTo(std::size(range) - 1)];
  }

  // Returns a number of `width` bits, 32 or 64, that is often small or next to a power of two.
  uint64_t Number(int width) {
    const uint64_t style = UpTo(3);
    if (style == 0) return UpTo(16);
    if (style != 1) return Bits(width);
    const uint64_t shift = OneIn(2) ? width - UpTo(1) : UpTo(width);
    const uint64_t power = shift < 64 ? uint64_t{1} << shift : 0;
    return (power + UpTo(2) - 1) & (UINT64_MAX >> (64 - width));
  }

  // Whether a fuzzer's bytes have run out. Never true with a seed.
  bool exhausted() const { return !seeded_ && input_.empty(); }

 private:
  bool seeded_ = false;
  uint64_t state_ = 0;
  std::span<const uint8_t> input_;
};

}  // namespace nfsxdr::testing

#endif  // NFSXDR_TESTING_ENTROPY_H_
