// Reads the IP, TCP and UDP headers of a captured packet. No checksum is checked: a sender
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

inline constexpr uint16_t kNfsPort = 2049;

// What a header encloses. The capture may have only its start.
struct Payload {
  ByteSpan bytes{};
  size_t length = 0;

  Payload After(size_t header) const;
  Payload First(size_t size) const;
  // Of up to 4 bytes, the highest first. It is 0 if the capture lacks any of them.
  uint32_t Number(size_t offset, size_t size) const {
    if (offset + size > bytes.size()) return 0;
    uint32_t number = 0;
    for (const std::byte byte : bytes.subspan(offset, size))
      number = number << 8 | std::to_integer<uint8_t>(byte);
    return number;
  }
};

// Since 1970. Each is held to its range.
PacketTime TimeOf(int64_t seconds, int64_t nanoseconds);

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

std::string AddressText(const Address& address);

// The tunnels and tags around a packet. Two networks may use the same addresses.
struct Network {
  std::string name{};  // Such as "VLAN 7, VXLAN 5001", the outermost first.
  int depth = 0;

  size_t id() const { return name.empty() ? 0 : std::hash<std::string>()(name); }
};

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
  uint8_t hops_left = 0;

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
  uint8_t hops_left = 0;
};

// These give nothing for other protocols, and for headers that are wrong or cut short.
std::optional<IpPacket> ParseIp(Payload ip);
std::optional<Segment> ParseSegment(const IpPacket& packet);

// Takes off IPv6's extension headers and IPsec's authentication header, as far as it is no
// fragment.
void PassExtensions(IpPacket& packet);

}  // namespace nfsxdr::capture

#endif  // NFSXDR_CAPTURE_PACKET_H_
