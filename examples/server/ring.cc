#include "examples/server/ring.h"

#include <liburing.h>

#include "nfsxdr/posix/file_source.h"

namespace nfsxdr::server {

Ring::Ring(bool wanted) {
  auto ring = std::make_unique<io_uring>();
  if (wanted && io_uring_queue_init(kMaxSlots, ring.get(), 0) == 0) ring_.reset(ring.release());
}

void Ring::Closer::operator()(io_uring* ring) const {
  io_uring_queue_exit(ring);
  delete ring;
}

// Returns a bit for each slot that was filled.
uint32_t Ring::ReadWhole(int fd, std::span<DataSlot> slots) {
  for (size_t i = 0; i < slots.size(); ++i) {
    io_uring_sqe* entry = io_uring_get_sqe(ring_.get());
    const std::span<const iovec> pages = slots[i].fragments();
    io_uring_prep_readv(entry, fd, pages.data(), static_cast<unsigned>(pages.size()),
                        slots[i].offset());
    entry->user_data = i;
  }
  const int submitted = io_uring_submit(ring_.get());
  uint32_t filled = 0;
  // The pages are the kernel's until each read has completed, so no failure may end the wait.
  for (int pending = submitted; pending > 0;) {
    io_uring_cqe* done = nullptr;
    if (io_uring_wait_cqe(ring_.get(), &done) != 0) continue;
    if (done->res == static_cast<int>(slots[done->user_data].size()))
      filled |= 1U << done->user_data;
    io_uring_cqe_seen(ring_.get(), done);
    --pending;
  }
  // What was not taken would be, with the next reply's.
  if (submitted != static_cast<int>(slots.size())) ring_.reset();
  return filled;
}

// Short and failed reads are rare, and FileSource knows what each means.
void Ring::Read(OpenFile& file, std::span<DataSlot> slots) {
  const bool use_ring = active() && !slots.empty() && file.suits_uring();
  const uint32_t filled = use_ring ? ReadWhole(file.fd.get(), slots) : 0;
  for (size_t i = 0; i < slots.size(); ++i) {
    if ((filled >> i & 1) != 0) {
      slots[i].Done(slots[i].size());
    } else {
      FileSource(file.fd.get()).Read(slots[i]);
    }
  }
}

}  // namespace nfsxdr::server
