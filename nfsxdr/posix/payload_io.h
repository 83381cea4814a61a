// Writes a received payload to a file, straight from the fragments that it arrived in.
#ifndef NFSXDR_POSIX_PAYLOAD_IO_H_
#define NFSXDR_POSIX_PAYLOAD_IO_H_

#include <cstddef>
#include <cstdint>

#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// What WriteAt() did.
struct WriteOutcome {
  size_t bytes = 0;  // how many were written
  int error = 0;     // 0, or the errno that kept the rest from being written
};

// Writes all of `data` to `fd` at `offset`, with pwritev and no copy. It blocks, and goes on after
// a short write or a signal. On failure the outcome has the errno, and how much was written before
// it.
WriteOutcome WriteAt(int fd, uint64_t offset, const Bytes& data);

}  // namespace nfsxdr

#endif  // NFSXDR_POSIX_PAYLOAD_IO_H_
