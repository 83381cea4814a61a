#include "nfsxdr/testing/geometry.h"

#include <algorithm>
#include <cstring>
#include <new>

namespace nfsxdr::testing {
namespace {

constexpr std::align_val_t kAligned{Scattered::kAlignment};
constexpr size_t kUsualLengths[] = {4096, 1, 2, 3, 4, 5, 7, 8, 12, 16, 20, 64, 512};

// None, a few, or up to `plenty`.
size_t Scarce(Entropy& entropy, size_t few, size_t plenty) {
  const uint64_t style = entropy.UpTo(3);
  return static_cast<size_t>(style == 0 ? plenty : entropy.UpTo(style == 1 ? plenty : few));
}

}  // namespace

std::vector<std::byte> ToVector(const Bytes& bytes) {
  std::vector<std::byte> flat(bytes.size());
  bytes.CopyTo(flat);
  return flat;
}

std::vector<size_t> ArbitraryLengths(Entropy& entropy, size_t total, size_t most) {
  const uint64_t style = entropy.UpTo(3);
  if (style == 0) {
    const auto first = static_cast<size_t>(entropy.UpTo(total));
    return {first, total - first};
  }
  const size_t usual = std::max(entropy.Pick(kUsualLengths), total / most + 1);
  // One choice for all the pieces, which leaves a fuzzer's bytes for other things.
  Entropy each(entropy.Bits(16));
  std::vector<size_t> lengths;
  for (size_t left = total; left != 0; left -= lengths.back()) {
    lengths.push_back(std::min<size_t>(left, style == 1 ? usual : each.UpTo(2 * usual)));
  }
  if (style == 3) lengths.push_back(0);
  return lengths;
}

void Scattered::Free::operator()(std::byte* memory) const { ::operator delete(memory, kAligned); }

Scattered::Scattered(std::span<const size_t> lengths, size_t skew) {
  memory_.reserve(lengths.size());
  fragments_.reserve(lengths.size());
  for (const size_t length : lengths) {
    auto* start = static_cast<std::byte*>(::operator new(skew + length, kAligned));
    memory_.emplace_back(start);
    std::memset(start, std::to_integer<int>(kPoison), skew + length);
    fragments_.push_back({start + skew, length});
  }
}

Scattered Split(const Bytes& bytes, std::span<const size_t> lengths) {
  Scattered pieces(lengths);
  Bytes rest = bytes;
  for (const iovec& piece : pieces.fragments()) {
    rest = rest.Slice(rest.CopyTo({static_cast<std::byte*>(piece.iov_base), piece.iov_len}));
  }
  return pieces;
}

Scattered Split(const Bytes& bytes, Entropy& entropy) {
  return Split(bytes, ArbitraryLengths(entropy, bytes.size()));
}

Geometry ArbitraryGeometry(Entropy& entropy, size_t size) {
  Geometry geometry;
  geometry.scratch = Scarce(entropy, 96, 1024);
  geometry.fragments = Scarce(entropy, 10, 128);
  geometry.page_base = entropy.OneIn(2) ? entropy.UpTo(70) : 0;
  geometry.page_skew = entropy.OneIn(4) ? entropy.UpTo(9) : 0;
  geometry.pages =
      ArbitraryLengths(entropy, geometry.page_base + Scarce(entropy, size, size + 256), 64);
  geometry.externals = Scarce(entropy, 2, 16);
  return geometry;
}

Geometry AmpleGeometry(Entropy& entropy, size_t size, size_t segments) {
  Geometry geometry;
  geometry.scratch = 1024 + 24 * segments;
  geometry.page_base = entropy.OneIn(2) ? entropy.UpTo(70) : 0;
  geometry.pages = ArbitraryLengths(entropy, geometry.page_base + size, 64);
  geometry.fragments = 8 + geometry.pages.size() + 2 * segments;
  geometry.externals = segments;
  return geometry;
}

TestBuffer::TestBuffer(const Geometry& geometry)
    : scratch_({&geometry.scratch, 1}),
      pages_(geometry.pages, geometry.page_skew),
      page_base_(geometry.page_base),
      fragments_(geometry.fragments),
      externals_(geometry.externals),
      buf_(
          {.scratch = {static_cast<std::byte*>(scratch_.fragments()[0].iov_base), geometry.scratch},
           .fragments = fragments_,
           .pages = pages_.fragments(),
           .page_base = page_base_,
           .externals = externals_}) {}

bool TestBuffer::KeptPageBase() const {
  const std::vector<std::byte> base = ToVector(pages_.bytes().Slice(0, page_base_));
  return base == std::vector(base.size(), kPoison);
}

}  // namespace nfsxdr::testing
