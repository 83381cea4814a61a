#include "nfsxdr/session/server/internal/secrets.h"

#include <sys/random.h>

#include <algorithm>
#include <random>

namespace nfsxdr::internal {

uint64_t Secrets::Next() {
  if (left_ == 0) {
    left_ = drawn_.size();
    // A sandbox may forbid the system call.
    if (getentropy(drawn_.data(), sizeof drawn_) != 0) {
      std::random_device device;
      for (uint64_t& each : drawn_) each = std::uniform_int_distribution<uint64_t>()(device);
    }
  }
  return std::clamp<uint64_t>(drawn_[--left_], 1, UINT64_MAX - 1);
}

}  // namespace nfsxdr::internal
