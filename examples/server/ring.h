// Ring: reads into reserved pages through io_uring, all slots of a reply in one system call.
#ifndef EXAMPLES_SERVER_RING_H_
#define EXAMPLES_SERVER_RING_H_

#include <memory>
#include <span>

#include "examples/server/open_file.h"
#include "nfsxdr/nfs4/data_slot.h"

struct io_uring;  // NOLINT(readability-identifier-naming)

namespace nfsxdr::server {

// For one thread at a time.
class Ring {
 public:
  static constexpr unsigned kMaxSlots = 32;

  // Unless it is `wanted`, and the kernel allows it, Read() uses preadv.
  explicit Ring(bool wanted);

  bool active() const { return ring_ != nullptr; }
  // Completes every slot, of which there are at most kMaxSlots.
  void Read(OpenFile& file, std::span<DataSlot> slots);

 private:
  struct Closer {
    void operator()(io_uring* ring) const;
  };

  uint32_t ReadWhole(int fd, std::span<DataSlot> slots);

  std::unique_ptr<io_uring, Closer> ring_;
};

}  // namespace nfsxdr::server

#endif  // EXAMPLES_SERVER_RING_H_
