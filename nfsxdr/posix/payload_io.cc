// For files over 2 GiB in 32-bit programs; no off_t crosses this file's interface.
#ifndef _FILE_OFFSET_BITS
#define _FILE_OFFSET_BITS 64  // NOLINT
#endif

#include "nfsxdr/posix/payload_io.h"

#include <sys/uio.h>

#include <cerrno>
#include <cstdint>
#include <span>

namespace nfsxdr {

WriteOutcome WriteAt(int fd, uint64_t offset, const Bytes& data) {
  constexpr size_t kBatch = 256;
  if (offset > uint64_t{INT64_MAX} - data.size()) return {.error = EFBIG};
  WriteOutcome outcome;
  for (Bytes rest = data; !rest.empty();) {
    iovec storage[kBatch];
    const std::span<iovec> batch = rest.ToFragments(storage);
    const ssize_t count = pwritev(fd, batch.data(), static_cast<int>(batch.size()),
                                  static_cast<off_t>(offset + outcome.bytes));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) {
      outcome.error = count < 0 ? errno : EIO;
      break;
    }
    outcome.bytes += static_cast<size_t>(count);
    rest = rest.Slice(static_cast<size_t>(count));
  }
  return outcome;
}

}  // namespace nfsxdr
