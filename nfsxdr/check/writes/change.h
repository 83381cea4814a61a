// Change: what one operation does to the bytes and the size of its file.

#ifndef NFSXDR_CHECK_WRITES_CHANGE_H_
#define NFSXDR_CHECK_WRITES_CHANGE_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "nfsxdr/check/compound.h"
#include "nfsxdr/nfs4/file_range.h"

namespace nfsxdr::check {

// It borrows from the call.
struct Change {
  enum class Kind : uint8_t {
    kUnknown,  // anything may have happened in `range`
    kData,     // `range` holds `data`
    kCopy,     // `range` holds what the saved file has from `source_offset` on
    kZeros,    // `range` reads as zeros, and the size stays
    kSpace,    // the file reaches to the end of `range`, and no byte changes
    kSize,     // the file ends where `range` starts
  };

  // Nothing for an operation that changes neither. `result` is null if it is missing, or may be
  // that of an earlier run.
  static std::optional<Change> Of(const NfsArgop4& operation, const OpResult* result);

  // Not for kUnknown.
  uint64_t SizeAfter(uint64_t size) const {
    if (kind == Kind::kSize) return range.offset;
    return kind == Kind::kZeros || range.length == 0 ? size : std::max(size, range.end());
  }

  NfsOpnum4 opcode{};
  Kind kind = Kind::kUnknown;
  FileRange range = {0, UINT64_MAX};
  std::span<const std::byte> data{};
  uint64_t source_offset = 0;
  std::optional<Verifier4> verifier{};
  bool is_unstable = false;
  bool goes_on = false;  // after its reply
};

}  // namespace nfsxdr::check

#endif  // NFSXDR_CHECK_WRITES_CHANGE_H_
