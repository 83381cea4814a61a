// PageBuffers: the memory that a SparseReader or SparseWriter moves a file's data through.
#ifndef NFSXDR_SESSION_SPARSE_INTERNAL_BUFFERS_H_
#define NFSXDR_SESSION_SPARSE_INTERNAL_BUFFERS_H_

#include <cstddef>
#include <memory>

namespace nfsxdr::internal {

// Buffers of one size, which take memory only as they are used. Each starts on a page: on some
// processors the kernel's copy from a cached page is four times slower to an address a few bytes
// past that, which is where malloc puts a large block.
class PageBuffers {
 public:
  PageBuffers(size_t count, size_t size)
      : pages_each_((size + sizeof(Page) - 1) / sizeof(Page)),
        pages_(new Page[count * pages_each_]) {}

  std::byte* operator[](size_t index) const {
    return reinterpret_cast<std::byte*>(pages_.get() + index * pages_each_);
  }

 private:
  struct alignas(4096) Page {
    std::byte bytes[4096];
  };

  size_t pages_each_;
  std::unique_ptr<Page[]> pages_;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_SESSION_SPARSE_INTERNAL_BUFFERS_H_
