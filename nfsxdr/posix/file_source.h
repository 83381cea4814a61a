// FileSource: a POSIX file as the source of READ and READ_PLUS results.
#ifndef NFSXDR_POSIX_FILE_SOURCE_H_
#define NFSXDR_POSIX_FILE_SOURCE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "nfsxdr/nfs4/data_slot.h"
#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/nfs4/reads/read_source.h"
#include "nfsxdr/posix/seek_trust.h"  // IWYU pragma: export
#include "nfsxdr/proto/nfs4.h"

namespace nfsxdr {

// How a FileSource finds holes and moves data.
struct FileOptions {
  // Whether to believe a hole that SEEK_DATA reports. By default CanTrustSeeks() decides. If not,
  // holes are found only by reading them.
  std::optional<bool> trust_seeks{};
  // Leaves the data in the file, as external payloads for a SendCursor, where that is faster than a
  // copy. The descriptor must then stay open until the reply is sent. Use it only for files that
  // are not truncated meanwhile: that can turn bytes which are queued already into zeros.
  bool zero_copy = false;
  // With `zero_copy`: copies and scans a range that seems to hold any zeros. See IsSlowLink().
  bool slow_link = false;
};

// An open file as a ReadSource, to answer READ, READ_PLUS and SEEK from. It seeks past long holes,
// and leaves short ones to the scan for zeros, which is cheaper. It remembers no hole, so it
// reports none that a writer has filled since. Where a file is not cached, it has the kernel read
// the data between the holes ahead, or skips none if that is faster.
//
// Making one costs nothing, and many may share a descriptor; each is for one thread at a time.
class FileSource final : public ReadSource {
 public:
  // Borrows `fd` for its lifetime, and never closes it. Using it moves the file position.
  explicit FileSource(int fd) : fd_(fd) {}
  FileSource(int fd, const FileOptions& options) : fd_(fd), options_(options) {}

  // The size from fstat. For what is not a regular file the status is kIsdir, kSymlink or
  // kWrongType, and for a failure StatusOfErrno(). A file that has bytes but no size, as in /proc,
  // is kWrongType too.
  Size GetSize() override;
  // Returns a long hole that SEEK_DATA proves; nullopt if it finds none, if seeks are not trusted,
  // or if `within` is not cached and is faster to read whole. Use Seek() to map a file.
  std::optional<FileRange> FindHole(FileRange within) override;
  // Reads into the slot with preadv, and completes it. An error before the first byte fails the
  // slot with StatusOfErrno().
  void Read(DataSlot& slot) override;
  // With FileOptions::zero_copy, lends the descriptor where that is faster than a copy. Otherwise
  // returns nullopt.
  std::optional<Loan> Lend(FileRange range, std::span<FileRange> holes) override;

  // Answers SEEK (RFC 7862 §15.11). Where seeks are not trusted, the whole file is data. The status
  // is kNxio at or past the end of the file, or else that of GetSize().
  Seek4Res Seek(const Seek4Args& args);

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

  struct LongHoles {
    size_t count = 0;
    bool left_some = false;  // there may be other holes
  };

  Nfsstat4 Look(Snapshot& snapshot) const;
  bool TrustsSeeks();
  uint64_t HoleEnd(uint64_t offset, uint64_t min_length);
  std::optional<FileRange> ProbeForHole(FileRange within);
  LongHoles FindLongHoles(FileRange range, std::span<FileRange> holes);
  bool ScanPays(FileRange range, std::span<const FileRange> holes, bool left_some) const;

  int fd_;
  FileOptions options_;
  Snapshot seen_;
  uint64_t searched_end_ = 0;  // of the last range given to FindHole()
};

}  // namespace nfsxdr

#endif  // NFSXDR_POSIX_FILE_SOURCE_H_
