// ReadAhead: keeps the disk busy for a reader that skips holes.
#ifndef NFSXDR_POSIX_INTERNAL_READ_AHEAD_H_
#define NFSXDR_POSIX_INTERNAL_READ_AHEAD_H_

#include <cstdint>

#include "nfsxdr/nfs4/file_range.h"

namespace nfsxdr::internal {

// The kernel takes a read that follows a skipped hole for a random one. It then reads nothing
// ahead, and the reader waits for the disk once or twice for each stretch of data.
//
// This changes no byte of a reply, so it ignores failures.
class ReadAhead {
 public:
  // Make it before seeking in `request`: the descriptor's position is where the last request's
  // seeks left it, and so tells whether the reader goes through the file in order.
  ReadAhead(int fd, FileRange request);

  // Unless the file is cached here, starts to read the request's data, and for a reader that goes
  // in order that of its next requests too. It reads no long hole, and does not wait.
  void Start() const;

  // Start(), where that pays. False means that the kernel's own read-ahead is faster: read the
  // whole request, holes and all, as a READ would.
  [[nodiscard]] bool PrepareToSkip() const;

 private:
  void Advise(FileRange range) const;

  int fd_;
  FileRange request_;
  bool in_order_;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_POSIX_INTERNAL_READ_AHEAD_H_
