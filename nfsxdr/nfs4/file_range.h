// FileRange: a half-open range of a file's bytes.
#ifndef NFSXDR_NFS4_FILE_RANGE_H_
#define NFSXDR_NFS4_FILE_RANGE_H_

#include <cstdint>

namespace nfsxdr {

struct FileRange {
  uint64_t offset = 0;
  uint64_t length = 0;

  // Saturates, so NFS's all-ones length means "to the end".
  constexpr uint64_t end() const {
    return length > UINT64_MAX - offset ? UINT64_MAX : offset + length;
  }

  friend constexpr bool operator==(const FileRange&, const FileRange&) = default;
};

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_FILE_RANGE_H_
