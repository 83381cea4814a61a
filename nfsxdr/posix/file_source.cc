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
#include <optional>
#include <utility>

#include "nfsxdr/posix/errno_status.h"
#include "nfsxdr/posix/internal/read_ahead.h"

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
  searched_end_ = 0;
  Nfsstat4 status = Look(seen_);
  // The files of /proc have bytes, but a size of 0. Any other has just been written.
  if (char byte = 0; status == Nfsstat4::kOk && seen_.size == 0 && pread(fd_, &byte, 1, 0) > 0) {
    status = Look(seen_);
    if (status == Nfsstat4::kOk && seen_.size == 0 && !CanTrustSeeks(fd_)) {
      status = Nfsstat4::kWrongType;
    }
  }
  return {status, seen_.size};
}

bool FileSource::TrustsSeeks() {
  if (!options_.trust_seeks) options_.trust_seeks = CanTrustSeeks(fd_);
  return *options_.trust_seeks;
}

// The end of a proven hole at `offset`, or else `offset`. Unless it ends the file, a hole of less
// than `min_length` does not count.
//
// Only SEEK_DATA proves a hole. Each answer stands on its own, so no two seeks can disagree; and it
// stops at the first data, where SEEK_HOLE walks every extent of a dense file.
uint64_t FileSource::HoleEnd(uint64_t offset, uint64_t min_length) {
  if (options_.trust_seeks == false) return offset;
  const auto at = static_cast<off_t>(offset);
  const off_t data = lseek(fd_, at, SEEK_DATA);
  // Trust is asked about last, which spares a dense file the system call.
  if (data >= 0) {
    const auto end = static_cast<uint64_t>(data);
    return end >= offset + min_length && TrustsSeeks() ? end : offset;
  }
  // "No more data" is also the answer past the end of a file that has just been truncated. One that
  // was then written again within a tick of its clock looks unchanged, but has no hole here.
  Snapshot now;
  const bool proven = errno == ENXIO && TrustsSeeks() && lseek(fd_, at, SEEK_HOLE) == at &&
                      Look(now) == Nfsstat4::kOk && now == seen_;
  return proven ? seen_.size : offset;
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
    found = HoleEnd(args.offset, 1);
  } else if (TrustsSeeks()) {
    const off_t hole = lseek(fd_, static_cast<off_t>(args.offset), SEEK_HOLE);
    if (hole >= 0) found = static_cast<uint64_t>(hole);
  }
  found = std::min(found, size.bytes);
  return Seek4Res::Ok({.eof = found == size.bytes, .offset = found});
}

std::optional<FileRange> FileSource::FindHole(FileRange within) {
  // A caller asks again for what follows each hole.
  const bool asked_again = std::exchange(searched_end_, within.end()) == within.end();
  if (asked_again || fully_allocated()) return ProbeForHole(within);
  const internal::ReadAhead read_ahead(fd_, within);
  const std::optional<FileRange> hole = ProbeForHole(within);
  const bool beside_data = hole && (hole->offset > within.offset || hole->end() < within.end());
  return beside_data && !read_ahead.PrepareToSkip() ? std::nullopt : hole;
}

std::optional<FileRange> FileSource::ProbeForHole(FileRange within) {
  const uint64_t end = std::min(within.end(), seen_.size);
  // A file with all its blocks has holes only where it was preallocated, and those are long.
  const uint64_t stride = fully_allocated() ? within.length : kProbeStride;
  for (uint64_t probe = within.offset; probe < end; probe += std::min(stride, end - probe)) {
    const uint64_t hole_end = HoleEnd(probe, std::min(kMinSkippedHole, end - probe));
    if (hole_end != probe) return FileRange{probe, hole_end - probe};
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
