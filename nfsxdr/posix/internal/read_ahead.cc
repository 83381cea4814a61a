// For files over 2 GiB in 32-bit programs; no off_t crosses this file's interface.
#ifndef _FILE_OFFSET_BITS
#define _FILE_OFFSET_BITS 64  // NOLINT
#endif

#include "nfsxdr/posix/internal/read_ahead.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <optional>

#include "nfsxdr/posix/internal/extent_gaps.h"

namespace nfsxdr::internal {
namespace {

// A request may name the whole file, though its reply will not hold it.
constexpr uint64_t kLongestRequest = uint64_t{2} << 20;
// With 2 the disk runs idle at times, and 8 are no faster.
constexpr uint64_t kRequestsAhead = 4;
// Threads take a client's requests a little out of order.
constexpr uint64_t kRequestsOutOfOrder = 8;
// Shorter holes are read with the data around them.
constexpr uint64_t kMinUnreadGap = uint64_t{32} << 10;

std::optional<uint64_t> FirstData(int fd, FileRange within) {
  const off_t data = lseek(fd, static_cast<off_t>(within.offset), SEEK_DATA);
  if (data < 0 || static_cast<uint64_t>(data) >= within.end()) return std::nullopt;
  return static_cast<uint64_t>(data);
}

int64_t BlocksReadByThisThread() {
  rusage usage = {};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_inblock;
}

// A read that may not wait still starts the disk, and succeeds if that is quick enough.
bool NeedsTheDisk(int fd, uint64_t offset) {
  char byte = 0;
  const iovec target = {&byte, 1};
  const int64_t before = BlocksReadByThisThread();
  if (preadv2(fd, &target, 1, static_cast<off_t>(offset), RWF_NOWAIT) < 0) return errno == EAGAIN;
  return BlocksReadByThisThread() != before;
}

// The kernel follows advice in single pages, where its own read-ahead uses large folios. So advice
// costs more for each byte, and must save most of them.
bool AdvicePays(int fd, FileRange request) {
  uint64_t unread = 0;
  ExtentGaps gaps(fd, request);
  while (const std::optional<FileRange> gap = gaps.Next()) {
    if (gap->length >= kMinUnreadGap) unread += gap->length;
  }
  // With no map, advice asks for nothing.
  return gaps.position() < request.end() || unread >= request.length / 4 * 3;
}

}  // namespace

ReadAhead::ReadAhead(int fd, FileRange request)
    : fd_(fd), request_{request.offset, std::min(request.length, kLongestRequest)} {
  const auto position = static_cast<uint64_t>(lseek(fd, 0, SEEK_CUR));
  const uint64_t distance = std::max(position, request.offset) - std::min(position, request.offset);
  in_order_ = distance <= kRequestsOutOfOrder * request_.length;
}

// One byte stands for the rest, so that a cached file costs few system calls.
void ReadAhead::Start() const {
  const FileRange ahead = {request_.end(), in_order_ ? kRequestsAhead * request_.length : 0};
  std::optional<uint64_t> sample = in_order_ ? FirstData(fd_, ahead) : std::nullopt;
  if (!sample) sample = FirstData(fd_, request_);
  if (sample && NeedsTheDisk(fd_, *sample))
    Advise({request_.offset, request_.length + ahead.length});
}

bool ReadAhead::PrepareToSkip() const {
  if (!in_order_ || AdvicePays(fd_, request_)) {
    Start();
    return true;
  }
  // A sample from further on would itself start a read, and break up the kernel's.
  const std::optional<uint64_t> sample = FirstData(fd_, request_);
  return !sample || !NeedsTheDisk(fd_, *sample);
}

void ReadAhead::Advise(FileRange range) const {
  uint64_t from = range.offset;
  const auto advise_up_to = [&](uint64_t end) {
    // A length of 0 would mean the rest of the file.
    if (end <= from) return;
    posix_fadvise(fd_, static_cast<off_t>(from), static_cast<off_t>(end - from),
                  POSIX_FADV_WILLNEED);
  };
  ExtentGaps gaps(fd_, range);
  while (const std::optional<FileRange> gap = gaps.Next()) {
    if (gap->length < kMinUnreadGap) continue;
    advise_up_to(gap->offset);
    from = gap->end();
  }
  advise_up_to(gaps.position());
}

}  // namespace nfsxdr::internal
