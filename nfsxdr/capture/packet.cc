#include "nfsxdr/capture/packet.h"

#include <arpa/inet.h>
#include <netinet/in.h>

#include <algorithm>
#include <cstring>

#include "absl/strings/str_cat.h"

namespace nfsxdr::capture {
namespace {

constexpr Address kMappedIpv4 = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
constexpr size_t kIpv4At = 12;

uint8_t ByteAt(const Payload& payload, size_t offset) { return payload.Number(offset, 1); }
uint16_t ShortAt(const Payload& payload, size_t offset) { return payload.Number(offset, 2); }

bool IsIpv4(const Address& address) {
  return std::equal(address.begin(), address.begin() + kIpv4At, kMappedIpv4.begin());
}

std::optional<IpPacket> ParseIpv4(Payload ip) {
  if (ip.bytes.size() < 20) return std::nullopt;
  const size_t header = (ByteAt(ip, 0) & 15) * 4;
  // A packet that the network card has yet to split may have no length.
  const size_t length = ShortAt(ip, 2) != 0 ? ShortAt(ip, 2) : ip.length;
  if (header < 20 || length < header) return std::nullopt;
  IpPacket packet = {.source = kMappedIpv4,
                     .destination = kMappedIpv4,
                     .protocol = ByteAt(ip, 9),
                     .payload = ip.First(length).After(header),
                     .id = ShortAt(ip, 4),
                     .fragment_offset = (ShortAt(ip, 6) & 0x1fffU) * 8,
                     .more_fragments = (ShortAt(ip, 6) & 0x2000) != 0,
                     .hops_left = ByteAt(ip, 8)};
  std::memcpy(&packet.source[kIpv4At], &ip.bytes[12], 4);
  std::memcpy(&packet.destination[kIpv4At], &ip.bytes[16], 4);
  return packet;
}

std::optional<IpPacket> ParseIpv6(Payload ip) {
  constexpr size_t kHeader = 40;
  if (ip.bytes.size() < kHeader) return std::nullopt;
  IpPacket packet = {
      .protocol = ByteAt(ip, 6), .payload = ip.After(kHeader), .hops_left = ByteAt(ip, 7)};
  std::memcpy(packet.source.data(), &ip.bytes[8], 16);
  std::memcpy(packet.destination.data(), &ip.bytes[24], 16);
  if (ShortAt(ip, 4) != 0) packet.payload = packet.payload.First(ShortAt(ip, 4));
  PassExtensions(packet);
  return packet;
}

}  // namespace

Payload Payload::After(size_t header) const {
  return {bytes.subspan(std::min(header, bytes.size())), length - std::min(header, length)};
}

Payload Payload::First(size_t size) const {
  return {bytes.first(std::min(size, bytes.size())), size};
}

PacketTime TimeOf(int64_t seconds, int64_t nanoseconds) {
  constexpr int64_t kLastSecond = 9'000'000'000;  // 64 bits of nanoseconds end soon after it.
  return PacketTime(std::chrono::seconds(std::clamp<int64_t>(seconds, 0, kLastSecond)) +
                    std::chrono::nanoseconds(std::clamp<int64_t>(nanoseconds, 0, 999'999'999)));
}

std::string AddressText(const Address& address) {
  char text[INET6_ADDRSTRLEN];
  return IsIpv4(address) ? inet_ntop(AF_INET, &address[kIpv4At], text, sizeof text)
                         : inet_ntop(AF_INET6, address.data(), text, sizeof text);
}

std::string Endpoint::Text() const {
  return IsIpv4(address) ? absl::StrCat(AddressText(address), ":", port)
                         : absl::StrCat("[", AddressText(address), "]:", port);
}

std::optional<IpPacket> ParseIp(Payload ip) {
  const int version = ByteAt(ip, 0) >> 4;
  if (version == 4) return ParseIpv4(ip);
  return version == 6 ? ParseIpv6(ip) : std::nullopt;
}

std::optional<Segment> ParseSegment(const IpPacket& packet) {
  const Payload& whole = packet.payload;
  const bool is_tcp = packet.protocol == IPPROTO_TCP;
  if (!is_tcp && packet.protocol != IPPROTO_UDP) return std::nullopt;
  if (whole.bytes.size() < (is_tcp ? 14 : 8)) return std::nullopt;
  Segment segment = {.source = {packet.source, ShortAt(whole, 0)},
                     .destination = {packet.destination, ShortAt(whole, 2)},
                     .is_tcp = is_tcp,
                     .hops_left = packet.hops_left};
  if (!is_tcp) {
    segment.payload = (ShortAt(whole, 4) != 0 ? whole.First(ShortAt(whole, 4)) : whole).After(8);
    return segment;
  }
  const size_t header = (ByteAt(whole, 12) >> 4) * 4;
  if (header < 20 || header > whole.length) return std::nullopt;
  const uint8_t flags = ByteAt(whole, 13);
  segment.payload = whole.After(header);
  segment.fin = (flags & 1) != 0;
  segment.syn = (flags & 2) != 0;
  segment.reset = (flags & 4) != 0;
  segment.sequence = internal::WordAt(whole.bytes, 4) + (segment.syn ? 1 : 0);
  if ((flags & 16) != 0) segment.ack = internal::WordAt(whole.bytes, 8);
  return segment;
}

void PassExtensions(IpPacket& packet) {
  Payload& rest = packet.payload;
  while (rest.bytes.size() >= 8 && !packet.is_fragment()) {
    size_t size = (ByteAt(rest, 1) + 1) * 8;
    if (packet.protocol == IPPROTO_FRAGMENT) {
      size = 8;
      packet.id = internal::WordAt(rest.bytes, 4);
      packet.fragment_offset = ShortAt(rest, 2) & ~7U;
      packet.more_fragments = (ShortAt(rest, 2) & 1) != 0;
    } else if (packet.protocol == IPPROTO_AH) {
      size = (ByteAt(rest, 1) + 2) * 4;
    } else if (packet.protocol != IPPROTO_HOPOPTS && packet.protocol != IPPROTO_ROUTING &&
               packet.protocol != IPPROTO_DSTOPTS) {
      break;
    }
    packet.protocol = ByteAt(rest, 0);
    rest = rest.After(size);
  }
}

}  // namespace nfsxdr::capture
