// For files over 2 GiB in 32-bit programs; no off_t crosses this file's interface.
#ifndef _FILE_OFFSET_BITS
#define _FILE_OFFSET_BITS 64  // NOLINT
#endif

#include "nfsxdr/posix/file_source.h"

#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstddef>
#include <cstdint>

#include "nfsxdr/posix/errno_status.h"

namespace nfsxdr {
namespace {

// A seek costs about as much as reading 4 KiB, so one in each stride adds about 1%.
constexpr uint64_t kProbeStride = uint64_t{512} << 10;
// A shorter hole would cost a read call, to save less than that.
constexpr uint64_t kMinSkippedHole = uint64_t{64} << 10;
constexpr uint64_t kStatBlockSize = 512;

}  // namespace

Nfsstat4 FileSource::Look(Snapshot& snapshot) const {
  struct stat info = {};
  if (fstat(fd_, &info) != 0) return StatusOfErrno(errno);
  if (S_ISDIR(info.st_mode)) return Nfsstat4::kIsdir;
  if (S_ISLNK(info.st_mode)) return Nfsstat4::kSymlink;
  if (!S_ISREG(info.st_mode)) return Nfsstat4::kWrongType;
  snapshot = {.size = static_cast<uint64_t>(info.st_size),
              .allocated = static_cast<uint64_t>(info.st_blocks) * kStatBlockSize,
              .change_seconds = info.st_ctim.tv_sec,
              .change_nanoseconds = info.st_ctim.tv_nsec};
  return Nfsstat4::kOk;
}

ReadSource::Size FileSource::GetSize() {
  seen_ = {};
  const Nfsstat4 status = Look(seen_);
  return {status, seen_.size};
}

bool FileSource::TrustsSeeks() {
  if (!options_.trust_seeks) options_.trust_seeks = CanTrustSeeks(fd_);
  return *options_.trust_seeks;
}

// The end of a proven hole at `offset`: `offset` itself at data, and nothing if there is no
// telling. Only SEEK_DATA proves a hole. Each answer stands on its own, so no two seeks can
// disagree; and it stops at the first data, where SEEK_HOLE walks every extent of a dense file.
std::optional<uint64_t> FileSource::NextData(uint64_t offset) {
  if (options_.trust_seeks == false) return std::nullopt;
  const off_t data = lseek(fd_, static_cast<off_t>(offset), SEEK_DATA);
  // Data needs no proof, so a dense file is spared the question of trust.
  if (data == static_cast<off_t>(offset)) return offset;
  if ((data < 0 && errno != ENXIO) || !TrustsSeeks()) return std::nullopt;
  if (data >= 0) return std::max(static_cast<uint64_t>(data), offset);
  // "No more data" is also the answer past the end of a file that has just been truncated.
  Snapshot now;
  if (Look(now) != Nfsstat4::kOk || now != seen_) return std::nullopt;
  return seen_.size;
}

// Every file ends in a hole, and finding no data is not an error (RFC 7862 §15.11.3).
Seek4Res FileSource::Seek(const Seek4Args& args) {
  if (args.what != DataContent4::kData && args.what != DataContent4::kHole)
    return Seek4Res(Nfsstat4::kUnionNotsupp);
  const Size size = GetSize();
  if (size.status != Nfsstat4::kOk) return Seek4Res(size.status);
  if (args.offset >= size.bytes) return Seek4Res(Nfsstat4::kNxio);
  uint64_t found = size.bytes;
  if (args.what == DataContent4::kData) {
    found = NextData(args.offset).value_or(args.offset);
  } else if (TrustsSeeks()) {
    const off_t hole = lseek(fd_, static_cast<off_t>(args.offset), SEEK_HOLE);
    if (hole >= 0) found = static_cast<uint64_t>(hole);
  }
  found = std::min(found, size.bytes);
  return Seek4Res::Ok({.eof = found == size.bytes, .offset = found});
}

std::optional<FileRange> FileSource::FindHole(FileRange within) {
  const uint64_t end = std::min(within.end(), seen_.size);
  // A file with all its blocks has holes only where it was preallocated, and those are long.
  const uint64_t stride = fully_allocated() ? within.length : kProbeStride;
  for (uint64_t probe = within.offset; probe < end; probe += std::min(stride, end - probe)) {
    const std::optional<uint64_t> data = NextData(probe);
    if (!data) break;
    if (*data - probe >= kMinSkippedHole || *data >= end) return FileRange{probe, *data - probe};
  }
  return std::nullopt;
}

void FileSource::Read(DataSlot& slot) {
  std::span<const iovec> rest = slot.fragments();
  size_t filled = 0;
  size_t into_first = 0;  // how much of rest.front() is filled
  while (filled < slot.size()) {
    const auto offset = static_cast<off_t>(slot.offset() + filled);
    const ssize_t count =
        into_first == 0 ? preadv(fd_, rest.data(),
                                 static_cast<int>(std::min<size_t>(rest.size(), IOV_MAX)), offset)
                        : pread(fd_, static_cast<std::byte*>(rest.front().iov_base) + into_first,
                                rest.front().iov_len - into_first, offset);
    if (count < 0 && errno == EINTR) continue;
    if (count == 0) return slot.EndOfFile(filled);
    if (count < 0) return filled != 0 ? slot.Done(filled) : slot.Fail(StatusOfErrno(errno));
    filled += static_cast<size_t>(count);
    if (filled == slot.size()) break;
    for (into_first += static_cast<size_t>(count); into_first >= rest.front().iov_len;
         rest = rest.subspan(1)) {
      into_first -= rest.front().iov_len;
    }
  }
  slot.Done(filled);
}

}  // namespace nfsxdr
