#include "nfsxdr/testing/sparse_file.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace nfsxdr::testing {
namespace {

enum class RunKind : uint8_t { kData, kHole, kZeros, kAlmostZeros, kUnflushed };
constexpr RunKind kRunKinds[] = {RunKind::kData,        RunKind::kHole, RunKind::kZeros,
                                 RunKind::kAlmostZeros, RunKind::kData, RunKind::kHole,
                                 RunKind::kUnflushed};

// No byte is zero. The seed differs by offset, so that bytes sent for the wrong place show.
void FillWithNoise(std::span<std::byte> bytes, uint64_t seed) {
  Entropy noise(seed);
  for (size_t done = 0; done < bytes.size(); done += 8) {
    uint64_t word = noise.Bits(64) | 0x0101010101010101;
    if constexpr (std::endian::native == std::endian::big) word = __builtin_bswap64(word);
    std::memcpy(&bytes[done], &word, std::min<size_t>(8, bytes.size() - done));
  }
}

}  // namespace

void SparseFile::AppendData(std::vector<std::byte> bytes, bool flushed) {
  if (bytes.empty()) return;
  extents_.push_back({size_, std::move(bytes), flushed});
  size_ = extents_.back().end();
}

void SparseFile::Truncate(uint64_t size) {
  size_ = size;
  while (!extents_.empty() && extents_.back().offset >= size) extents_.pop_back();
  if (!extents_.empty() && extents_.back().end() > size) {
    extents_.back().bytes.resize(static_cast<size_t>(size - extents_.back().offset));
  }
}

size_t SparseFile::Read(uint64_t offset, std::span<std::byte> destination) const {
  if (offset >= size_ || destination.empty()) return 0;
  const auto count = static_cast<size_t>(std::min<uint64_t>(destination.size(), size_ - offset));
  std::memset(destination.data(), 0, count);
  for (const Extent& extent : extents_) {
    const uint64_t begin = std::max(extent.offset, offset);
    const uint64_t end = std::min(extent.end(), offset + count);
    if (begin >= end) continue;
    std::memcpy(destination.data() + (begin - offset),
                extent.bytes.data() + (begin - extent.offset), static_cast<size_t>(end - begin));
  }
  return count;
}

uint64_t SparseFile::SeekData(uint64_t offset, SeekView view) const {
  for (const Extent& extent : extents_) {
    if (extent.end() > offset && (extent.flushed || view == SeekView::kCurrent)) {
      return std::max(extent.offset, offset);
    }
  }
  return std::max(size_, offset);
}

uint64_t SparseFile::SeekHole(uint64_t offset, SeekView view) const {
  for (const Extent& extent : extents_) {
    if (extent.offset <= offset && offset < extent.end() &&
        (extent.flushed || view == SeekView::kCurrent)) {
      offset = extent.end();
    }
  }
  return offset;
}

FileImage SparseFile::Image(std::vector<FileExtent>& storage) const {
  storage.clear();
  for (const Extent& extent : extents_) storage.push_back({extent.offset, extent.bytes});
  return {.size = size_, .extents = storage};
}

std::string SparseFile::ToString() const {
  std::string text = std::string("size ").append(std::to_string(size_));
  for (const Extent& extent : extents_) {
    const bool zeros = extent.bytes == std::vector<std::byte>(extent.bytes.size());
    text.append(zeros ? ", written zeros [" : (extent.flushed ? ", data [" : ", unflushed data ["))
        .append(std::to_string(extent.offset))
        .append(", ")
        .append(std::to_string(extent.end()))
        .append(")");
  }
  return text;
}

void AppendArbitraryRuns(SparseFile& file, Entropy& entropy, size_t runs, size_t unit) {
  for (size_t i = 0; i < runs; ++i) {
    const auto wanted =
        entropy.OneIn(2) ? 1 + entropy.UpTo(2 * unit) : unit * (1 + entropy.UpTo(2));
    const auto length = static_cast<size_t>(std::min(wanted, UINT64_MAX - file.size()));
    const RunKind kind = entropy.Pick(kRunKinds);
    if (kind == RunKind::kHole || length == 0) {
      file.AppendHole(length);
      continue;
    }
    std::vector<std::byte> bytes(length);
    if (kind == RunKind::kAlmostZeros) {
      bytes[entropy.OneIn(2) ? length - 1 : entropy.UpTo(length - 1)] = std::byte{1};
    } else if (kind != RunKind::kZeros) {
      FillWithNoise(bytes, file.size() + i);
    }
    file.AppendData(std::move(bytes), kind != RunKind::kUnflushed);
  }
}

}  // namespace nfsxdr::testing
