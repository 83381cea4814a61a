#include "nfsxdr/nfs4/zero_scan.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "nfsxdr/nfs4/reads/internal/zero_scan.h"

namespace nfsxdr {

bool IsAllZero(const Bytes& data) {
  const internal::ZeroScan all_zero = internal::FastestZeroScan();
  for (const std::span<const std::byte> chunk : data.chunks()) {
    if (!all_zero(chunk.data(), chunk.size())) return false;
  }
  return true;
}

std::optional<FileRange> FindZeros(const Bytes& data, uint64_t offset, uint32_t min_length) {
  min_length = internal::Max(min_length, 1);
  internal::BlockScan blocks(offset, min_length);
  FileRange run = {offset, 0};
  for (internal::Cursor rest = internal::CursorOf(data); rest.size() != 0;) {
    const bool zero = blocks.NextIsZero(rest);
    const uint64_t scanned_to = offset + (data.size() - rest.size());
    if (zero) {
      run.length = scanned_to - run.offset;
    } else if (run.length >= min_length) {
      break;
    } else {
      run = {scanned_to, 0};
    }
  }
  if (run.length < min_length) return std::nullopt;
  return run;
}

}  // namespace nfsxdr
