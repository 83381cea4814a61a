// Joins the fragments of IP packets, in which NFS over UDP sends all but its smallest messages.

#ifndef NFSXDR_CAPTURE_IP_FRAGMENTS_H_
#define NFSXDR_CAPTURE_IP_FRAGMENTS_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "nfsxdr/capture/packet.h"

namespace nfsxdr::capture {

inline constexpr size_t kMaxFragmentedPackets = 256;

class IpFragments {
 public:
  struct Joined {
    IpPacket
        packet{};  // Its payload is in `bytes`, and stops before the first byte that is missing.
    std::vector<std::byte> bytes{};
    Network network{};
    Stamp stamp{};
    bool is_snapped = false;
  };

  // Gives the packet if this is the last fragment that it lacks.
  std::optional<Joined> Add(const IpPacket& fragment, const Network& network, Stamp stamp,
                            const Progress& now);

  // Gives the next packet that has waited too long, as far as it is there. Without `now`, all have.
  std::optional<Joined> GiveUp(const std::optional<Progress>& now);

 private:
  using Key = std::tuple<Address, Address, uint8_t, uint32_t, size_t>;

  struct Partial {
    Joined joined;
    std::vector<bool> present;  // For each unit of 8 bytes.
    size_t units = 0;           // How many of them are.
    std::optional<size_t> length;
    size_t first_cut = SIZE_MAX;
    bool was_joined = false;  // It was complete once, so later fragments may be repeats.
  };

  static Joined Take(Partial& partial);

  std::map<Key, Partial> partials_;
  std::deque<std::pair<Key, Progress>> by_age_;
};

}  // namespace nfsxdr::capture

#endif  // NFSXDR_CAPTURE_IP_FRAGMENTS_H_
