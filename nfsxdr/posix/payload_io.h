// Writes a received payload to a file, straight from the fragments that it arrived in.
#ifndef NFSXDR_POSIX_PAYLOAD_IO_H_
#define NFSXDR_POSIX_PAYLOAD_IO_H_

#include <cstddef>
#include <cstdint>

#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

struct WriteOutcome {
  size_t bytes = 0;
  int error = 0;  // the errno that kept the rest from being written
};

WriteOutcome WriteAt(int fd, uint64_t offset, const Bytes& data);

}  // namespace nfsxdr

#endif  // NFSXDR_POSIX_PAYLOAD_IO_H_
