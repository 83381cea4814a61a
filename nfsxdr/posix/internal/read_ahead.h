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

  // Unless the file is cached here, starts to read the request's data. For a reader that goes in
  // order it does more. Where the request is mostly hole, it starts on the next requests' data too.
  // Elsewhere it reads the whole request, and waits, which sets the kernel reading ahead again.
  void Start() const;

 private:
  void Advise(FileRange range) const;

  int fd_;
  FileRange request_;
  bool in_order_;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_POSIX_INTERNAL_READ_AHEAD_H_
