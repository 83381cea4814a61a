// SparseFile: a file in memory whose holes cost nothing, at any 64-bit offset.
#ifndef NFSXDR_TESTING_SPARSE_FILE_H_
#define NFSXDR_TESTING_SPARSE_FILE_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "nfsxdr/testing/entropy.h"
#include "nfsxdr/testing/oracle.h"

namespace nfsxdr::testing {

// Which writes a seek knows of. A map of the disk's blocks misses those that are not flushed.
enum class SeekView : uint8_t { kCurrent, kOnDisk };

class SparseFile {
 public:
  // These build the file from its start.
  void AppendHole(uint64_t length) { size_ += length; }
  void AppendData(std::vector<std::byte> bytes, bool flushed = true);
  void Truncate(uint64_t size);

  uint64_t size() const { return size_; }
  // Copies what the file has from `offset` on, and returns how much.
  size_t Read(uint64_t offset, std::span<std::byte> destination) const;
  // The first data, or hole, from `offset` on. With none, the size, or `offset` if that is more.
  uint64_t SeekData(uint64_t offset, SeekView view = SeekView::kCurrent) const;
  uint64_t SeekHole(uint64_t offset, SeekView view = SeekView::kCurrent) const;

  // For the oracle. Borrows from this file and from `storage`.
  FileImage Image(std::vector<FileExtent>& storage) const;
  // For example "size 8192, data [0, 4096)".
  std::string ToString() const;

 private:
  struct Extent {
    uint64_t end() const { return offset + bytes.size(); }

    uint64_t offset;
    std::vector<std::byte> bytes;
    bool flushed;
  };

  uint64_t size_ = 0;
  std::vector<Extent> extents_;
};

// Appends `runs` runs of about `unit` bytes each: data, unflushed data, holes, written zeros, and
// zeros with one other byte among them.
void AppendArbitraryRuns(SparseFile& file, Entropy& entropy, size_t runs, size_t unit);

}  // namespace nfsxdr::testing

#endif  // NFSXDR_TESTING_SPARSE_FILE_H_
