// FileSource::Lend(): decides whether a reply goes out without a copy, and finds its long holes.
// Zeros may always be sent as data, so a wrong guess here costs time and never a byte.

// For files over 2 GiB in 32-bit programs; no off_t crosses this file's interface.
#ifndef _FILE_OFFSET_BITS
#define _FILE_OFFSET_BITS 64  // NOLINT
#endif

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "nfsxdr/nfs4/zero_scan.h"
#include "nfsxdr/posix/file_source.h"
#include "nfsxdr/posix/internal/extent_gaps.h"
#include "nfsxdr/posix/internal/read_ahead.h"

namespace nfsxdr {
namespace {

// For less, a copy is as fast as the extra system calls.
constexpr uint64_t kMinLent = uint64_t{32} << 10;
// A hole costs a seek, and two calls to send the data after it. That is more than sending 32 KiB
// on a fast link, and more than copying and scanning 16 KiB on a slow one.
constexpr uint64_t kMinHoleOnFastLink = uint64_t{64} << 10;
constexpr uint64_t kMinHoleOnSlowLink = uint64_t{32} << 10;
constexpr uint64_t kSampledBlock = 4096;
constexpr size_t kSampleSize = 512;

// sendfile fails on these only when the reply is partly sent. A read says why in time, or succeeds.
bool SuitsSendfile(int fd) {
  const int flags = fcntl(fd, F_GETFL);
  return flags >= 0 && (flags & O_ACCMODE) != O_WRONLY && (flags & (O_DIRECT | O_PATH)) == 0;
}

// Reads the starts of up to `count` blocks, spread over what `holes` leave of `range`. Returns
// whether one is zeros if `zeros`, or is not if not. A failed read counts as zeros, so that the
// copy meets and reports it.
bool AnySampleIs(bool zeros, int fd, FileRange range, std::span<const FileRange> holes,
                 uint64_t count) {
  // From the first block to the last, which fall in opposite halves of any period that divides the
  // range. An odd number of blocks, so that it does not keep step with a pattern.
  const uint64_t stride = ((range.length / kSampledBlock - 1) / (count - 1) | 1) * kSampledBlock;
  for (uint64_t at = range.offset; at < range.end(); at += stride) {
    for (; !holes.empty() && holes.front().offset <= at; holes = holes.subspan(1))
      at = std::max(at, holes.front().end());
    if (at >= range.end()) break;
    std::byte sample[kSampleSize];
    const ssize_t size = pread(fd, sample, sizeof sample, static_cast<off_t>(at));
    if ((size <= 0 || IsAllZero({sample, static_cast<size_t>(size)})) == zeros) return true;
  }
  return false;
}

}  // namespace

FileSource::LongHoles FileSource::FindLongHoles(FileRange range, std::span<FileRange> holes) {
  const uint64_t min_hole = options_.slow_link ? kMinHoleOnSlowLink : kMinHoleOnFastLink;
  LongHoles found;
  uint64_t from = range.offset;
  if (!fully_allocated()) {
    internal::ExtentGaps gaps(fd_, range);
    // It gives up where most gaps are short, for each costs time.
    for (size_t misses = 0; found.count < holes.size() && misses < found.count + 3;) {
      const std::optional<FileRange> gap = gaps.Next();
      if (!gap) break;
      if (gap->offset < from) continue;
      const uint64_t end = gap->length < min_hole ? gap->offset : HoleEnd(gap->offset, min_hole);
      if (end == gap->offset) {
        ++misses;
        found.left_some = true;
      } else {
        holes[found.count++] = {gap->offset, end - gap->offset};
        from = end;
      }
    }
    from = std::max(from, gaps.position());
    if (from < range.end()) found.left_some = true;
  }
  while (from < range.end() && found.count < holes.size()) {
    const std::optional<FileRange> hole = ProbeForHole({from, range.end() - from});
    if (!hole) break;
    holes[found.count++] = *hole;
    from = hole->end();
  }
  return found;
}

std::optional<ReadSource::Loan> FileSource::Lend(FileRange range, std::span<FileRange> holes) {
  if (!options_.zero_copy || range.length < kMinLent || !SuitsSendfile(fd_)) return std::nullopt;
  if (holes.empty()) return Loan{.handle = fd_};

  std::optional<internal::ReadAhead> read_ahead;
  if (!fully_allocated()) read_ahead.emplace(fd_, range);
  const LongHoles found = FindLongHoles(range, holes);
  holes = holes.first(found.count);
  const bool all_hole =
      !holes.empty() && holes.front().offset == range.offset && holes.front().end() >= range.end();
  if (read_ahead && !holes.empty() && !all_hole) {
    if (options_.slow_link) {
      read_ahead->Start();  // here the holes are worth any processor time
    } else if (!read_ahead->PrepareToSkip()) {
      return Loan{.handle = fd_};
    }
  }
  if (!all_hole && ScanPays(range, holes, found.left_some)) return std::nullopt;
  return Loan{.handle = fd_, .hole_count = found.count};
}

// On a slow link any zeros are worth a scan, and on a fast one only a range that has little else.
bool FileSource::ScanPays(FileRange range, std::span<const FileRange> holes, bool left_some) const {
  if (!options_.slow_link) return !AnySampleIs(/*zeros=*/false, fd_, range, holes, 4);
  return left_some || AnySampleIs(/*zeros=*/true, fd_, range, holes, 16);
}

}  // namespace nfsxdr
