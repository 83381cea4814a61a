#include "examples/server/open_file.h"

#include <sys/uio.h>

#include <utility>

namespace nfsxdr::server {

OpenFile::OpenFile(Node node, bool writable, std::atomic<size_t>& census)
    : node_(std::move(node)), writable_(writable), census_(census) {
  ++census_;
}

bool OpenFile::suits_uring() {
  if (suits_uring_ == Answer::kUnknown) {
    // Far past the end, where it starts no read-ahead.
    char byte = 0;
    const iovec target = {&byte, 1};
    const bool refused =
        preadv2(fd(), &target, 1, INT64_MAX - 1, RWF_NOWAIT) < 0 && errno == EOPNOTSUPP;
    suits_uring_ = refused ? Answer::kNo : Answer::kYes;
  }
  return suits_uring_ == Answer::kYes;
}

}  // namespace nfsxdr::server
