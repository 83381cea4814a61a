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

// Which writes a seek knows of. kCurrent knows all. kOnDisk misses those that are not flushed, as a
// map of the disk's blocks does.
enum class SeekView : uint8_t { kCurrent, kOnDisk };

// A file that owns its data. It starts empty, and is built from its start.
class SparseFile {
 public:
  // Adds a hole at the end. The size must stay within 64 bits.
  void AppendHole(uint64_t length) { size_ += length; }
  // Adds data at the end. Unless it is `flushed`, a seek with kOnDisk takes it for a hole.
  void AppendData(std::vector<std::byte> bytes, bool flushed = true);
  // Sets the size, which drops data or adds a hole.
  void Truncate(uint64_t size);

  // The size in bytes, holes included.
  uint64_t size() const { return size_; }
  // Copies what the file has from `offset` on, with zeros for holes. Returns the number of bytes.
  size_t Read(uint64_t offset, std::span<std::byte> destination) const;
  // Returns the first offset of data from `offset` on. With none, returns the size, or `offset` if
  // that is more.
  uint64_t SeekData(uint64_t offset, SeekView view = SeekView::kCurrent) const;
  // Returns the first offset from `offset` on that is in a hole, or at or past the end.
  uint64_t SeekHole(uint64_t offset, SeekView view = SeekView::kCurrent) const;

  // Returns the content for the oracle. It overwrites `storage`, and borrows from it and this file.
  FileImage Image(std::vector<FileExtent>& storage) const;
  // Describes the file, for example as "size 8192, data [0, 4096)".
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
