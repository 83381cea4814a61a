// ExtentGaps: where a file probably has holes, by FIEMAP.
#ifndef NFSXDR_POSIX_INTERNAL_EXTENT_GAPS_H_
#define NFSXDR_POSIX_INTERNAL_EXTENT_GAPS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "nfsxdr/nfs4/file_range.h"

namespace nfsxdr::internal {

// A gap is a guess, because FIEMAP need not see dirty pages. It says where a seek is worth making.
// SEEK_HOLE would say so too, but it cannot be told where to stop, and walks a dense file to its
// end.
class ExtentGaps {
 public:
  ExtentGaps(int fd, FileRange within) : fd_(fd), position_(within.offset), end_(within.end()) {}

  // The next range without written extents, cut to `within`. Nothing at the end, and where the file
  // system does not tell.
  std::optional<FileRange> Next();

  // No gap before this has been passed over.
  uint64_t position() const { return position_; }

 private:
  static constexpr uint32_t kMaxBatch = 32;

  bool Fetch();

  int fd_;
  uint64_t position_;
  uint64_t end_;
  uint64_t fetched_to_ = position_;
  // The first is small, since a caller that meets only short gaps soon gives up.
  uint32_t batch_ = 4;
  std::array<FileRange, kMaxBatch> written_;
  size_t count_ = 0;
  size_t next_ = 0;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_POSIX_INTERNAL_EXTENT_GAPS_H_
