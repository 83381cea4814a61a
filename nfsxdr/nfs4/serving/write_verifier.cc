#include "nfsxdr/nfs4/serving/write_verifier.h"

#include <cstdint>
#include <ctime>

namespace nfsxdr {

constinit WriteVerifier internal::process_write_verifier;

uint64_t WriteVerifier::Set(uint64_t wanted) {
  if (wanted != 0) {
    __atomic_store_n(&value_, wanted, __ATOMIC_RELAXED);
    return wanted;
  }
  std::timespec now = {};
  static_cast<void>(std::timespec_get(&now, TIME_UTC));
  // The address tells apart two that start at once, and the runs of a machine that has no clock.
  const uint64_t place = reinterpret_cast<uintptr_t>(this) * uint64_t{0x9e3779b97f4a7c15};
  const uint64_t time =
      static_cast<uint64_t>(now.tv_sec) << 30 | static_cast<uint64_t>(now.tv_nsec);
  const uint64_t fresh = internal::Max<uint64_t>(time ^ place, 1);
  uint64_t known = 0;
  const bool is_first = __atomic_compare_exchange_n(&value_, &known, fresh, false, __ATOMIC_RELAXED,
                                                    __ATOMIC_RELAXED);
  return is_first ? fresh : known;
}

}  // namespace nfsxdr
