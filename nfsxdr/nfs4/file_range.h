// FileRange: a half-open range of a file's bytes.
#ifndef NFSXDR_NFS4_FILE_RANGE_H_
#define NFSXDR_NFS4_FILE_RANGE_H_

#include <cstdint>

namespace nfsxdr {

// The bytes of a file from `offset` up to, but not including, end().
struct FileRange {
  uint64_t offset = 0;  // of the first byte
  uint64_t length = 0;  // in bytes

  // The offset after the last byte, or 2^64 - 1 if that would overflow. So NFS's length of all ones
  // means "to the end".
  constexpr uint64_t end() const {
    return length > UINT64_MAX - offset ? UINT64_MAX : offset + length;
  }

  friend constexpr bool operator==(const FileRange&, const FileRange&) = default;
};

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_FILE_RANGE_H_
