// Ring: reads into reserved pages through io_uring, all pieces of a reply in one system call.
#ifndef NFSXDR_SERVER_DIRECTORY_INTERNAL_RING_H_
#define NFSXDR_SERVER_DIRECTORY_INTERNAL_RING_H_

#include <memory>
#include <span>

#include "nfsxdr/server/file_types.h"

struct io_uring;  // NOLINT(readability-identifier-naming)

namespace nfsxdr::internal::serving {

// For one thread at a time.
class Ring {
 public:
  Ring();

  // Sets `filled` of the pieces that it could read whole, and leaves the others at 0. It reads none
  // if the kernel does not allow io_uring.
  void Read(int fd, std::span<ReadPiece> pieces);

 private:
  struct Closer {
    void operator()(io_uring* ring) const;
  };

  std::unique_ptr<io_uring, Closer> ring_;
};

}  // namespace nfsxdr::internal::serving

#endif  // NFSXDR_SERVER_DIRECTORY_INTERNAL_RING_H_
