// The same bytes in separate 4 KiB pages, as a kernel or a pool of receive buffers holds them.
#ifndef BENCHMARKS_SUPPORT_PAGED_H_
#define BENCHMARKS_SUPPORT_PAGED_H_

#include <sys/uio.h>

#include <cstddef>
#include <span>
#include <vector>

#include "nfsxdr/xdr/bytes.h"

namespace nfsxdr::bench {

inline std::vector<std::byte> CopyOf(const Bytes& bytes) {
  std::vector<std::byte> copy(bytes.size());
  bytes.CopyTo(copy);
  return copy;
}

class Paged {
 public:
  static constexpr size_t kPageSize = 4096;
  // The message starts this near the end of a page, so that an edge cuts its headers too.
  static constexpr size_t kFirstPart = 76;

  explicit Paged(const Bytes& bytes) {
    for (size_t offset = 0; offset < bytes.size(); offset += pages_.back().size()) {
      std::vector<std::byte>& page =
          pages_.emplace_back(CopyOf(bytes.Slice(offset, offset == 0 ? kFirstPart : kPageSize)));
      fragments_.push_back({page.data(), page.size()});
    }
  }

  std::span<const iovec> fragments() const { return fragments_; }

 private:
  std::vector<std::vector<std::byte>> pages_;
  std::vector<iovec> fragments_;
};

}  // namespace nfsxdr::bench

#endif  // BENCHMARKS_SUPPORT_PAGED_H_
