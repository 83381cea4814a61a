// FileSource: a POSIX file as the source of READ and READ_PLUS results.
#ifndef NFSXDR_POSIX_FILE_SOURCE_H_
#define NFSXDR_POSIX_FILE_SOURCE_H_

#include <cstdint>
#include <optional>

#include "nfsxdr/nfs4/data_slot.h"
#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/nfs4/read_source.h"

namespace nfsxdr {

// Seeks past long holes, and leaves short ones to the zero scan, which finds them for less. It asks
// again for every reply, so it reports no hole that a writer has filled since.
//
// Making one costs nothing, and many may share a descriptor; each is for one thread at a time. One
// that is kept saves the seeks in a file that has no blocks at all, for as long as that is
// unchanged.
class FileSource final : public ReadSource {
 public:
  // Borrows `fd`, and moves its file position.
  explicit FileSource(int fd) : fd_(fd) {}

  // For what is not a regular file the status is kIsdir, kSymlink or kWrongType.
  Size GetSize() override;
  std::optional<FileRange> FindHole(FileRange within) override;
  void Read(DataSlot& slot) override;

  // Whether, at the last GetSize(), the file had a block for every byte. It may still hold zeros.
  bool fully_allocated() const { return seen_.allocated >= seen_.size; }

 private:
  struct Snapshot {
    uint64_t size = 0;
    uint64_t allocated = 0;
    int64_t change_seconds = 0;
    int64_t change_nanoseconds = 0;

    friend bool operator==(const Snapshot&, const Snapshot&) = default;
  };

  Nfsstat4 Look(Snapshot& snapshot) const;
  std::optional<uint64_t> NextData(uint64_t offset);

  int fd_;
  Snapshot seen_;
  // No data from here on, and no blocks, while the file still looks like seen_.
  uint64_t blank_from_ = UINT64_MAX;
};

}  // namespace nfsxdr

#endif  // NFSXDR_POSIX_FILE_SOURCE_H_
