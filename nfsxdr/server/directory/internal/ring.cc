#include "nfsxdr/server/directory/internal/ring.h"

#include <liburing.h>

namespace nfsxdr::internal::serving {

constexpr unsigned kRingEntries = 32;

Ring::Ring() {
  auto ring = std::make_unique<io_uring>();
  if (io_uring_queue_init(kRingEntries, ring.get(), 0) == 0) ring_.reset(ring.release());
}

void Ring::Closer::operator()(io_uring* ring) const {
  io_uring_queue_exit(ring);
  delete ring;
}

void Ring::Read(int fd, std::span<ReadPiece> pieces) {
  if (ring_ == nullptr || pieces.size() > kRingEntries) return;
  for (size_t i = 0; i < pieces.size(); ++i) {
    io_uring_sqe* entry = io_uring_get_sqe(ring_.get());
    const std::span<std::byte> into = pieces[i].into;
    io_uring_prep_read(entry, fd, into.data(), static_cast<unsigned>(into.size()),
                       pieces[i].offset);
    entry->user_data = i;
  }
  const int submitted = io_uring_submit(ring_.get());
  // The pages are the kernel's until each read has completed, so no failure may end the wait.
  for (int pending = submitted; pending > 0;) {
    io_uring_cqe* done = nullptr;
    if (io_uring_wait_cqe(ring_.get(), &done) != 0) continue;
    ReadPiece& piece = pieces[done->user_data];
    if (done->res == static_cast<int>(piece.into.size())) piece.filled = piece.into.size();
    io_uring_cqe_seen(ring_.get(), done);
    --pending;
  }
  // What was not taken would be, with the next reply's.
  if (submitted != static_cast<int>(pieces.size())) ring_.reset();
}

}  // namespace nfsxdr::internal::serving
