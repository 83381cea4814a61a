// Reads the link, IP, TCP and UDP headers of a captured packet. No checksum is checked: a sender
// leaves them to its network card, so its own capture has wrong ones.

#ifndef NFSXDR_CAPTURE_PACKET_H_
#define NFSXDR_CAPTURE_PACKET_H_

#include <array>
#include <chrono>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "nfsxdr/capture/exchange.h"
#include "nfsxdr/capture/marks.h"

namespace nfsxdr::capture {

// What a header encloses. The capture may have only its start.
struct Payload {
  ByteSpan bytes{};
  size_t length = 0;

  Payload After(size_t header) const;
  Payload First(size_t size) const;
};

// Which packet of the capture something came in.
struct Stamp {
  uint64_t packet = 0;
  PacketTime time{};
};

// How far a capture has been read. Neither member goes back.
struct Progress {
  std::chrono::nanoseconds time{};
  uint64_t bytes = 0;

  // Whether more than the time or the bytes of `wait` have passed.
  bool IsPast(const Progress& since, const Progress& wait) const {
    return time - since.time > wait.time || bytes - since.bytes > wait.bytes;
  }
};

// An IPv4 address is mapped into IPv6, as ::ffff:a.b.c.d.
using Address = std::array<unsigned char, 16>;

struct Endpoint {
  Address address{};
  uint16_t port = 0;

  std::string Text() const;
  auto operator<=>(const Endpoint&) const = default;
};

struct IpPacket {
  Address source{};
  Address destination{};
  uint8_t protocol = 0;
  Payload payload{};
  uint32_t id = 0;
  uint32_t fragment_offset = 0;
  bool more_fragments = false;

  bool is_fragment() const { return more_fragments || fragment_offset != 0; }
};

// A TCP segment or a UDP datagram.
struct Segment {
  Endpoint source{};
  Endpoint destination{};
  Payload payload{};
  bool is_tcp = false;
  uint32_t sequence = 0;  // Of the payload, which is one more than a SYN's own.
  std::optional<uint32_t> ack{};
  bool syn = false;
  bool fin = false;
  bool reset = false;
};

// The header that a capture's packets have before IP.
struct Link {
  size_t size = 0;
  std::optional<size_t> ethertype_at{};  // Without one, the IP version tells.
};
inline constexpr Link kEthernet = {14, 12};

// These give nothing for other protocols, and for headers that are wrong or cut short.
std::optional<IpPacket> ParseFrame(const Link& link, Payload frame);
std::optional<Segment> ParseSegment(const IpPacket& packet);
// The packet inside one of VXLAN or of IP in IP.
std::optional<IpPacket> ParseTunnel(const IpPacket& packet);

}  // namespace nfsxdr::capture

#endif  // NFSXDR_CAPTURE_PACKET_H_
