// Takes the links, tags and tunnels off a packet, and tells what is not read from what is not NFS.

#ifndef NFSXDR_CAPTURE_TUNNELS_H_
#define NFSXDR_CAPTURE_TUNNELS_H_

#include <string>
#include <variant>

#include "nfsxdr/capture/packet.h"

namespace nfsxdr::capture {

// The most tunnels, VLAN tags and MPLS stacks around one packet.
inline constexpr int kMaxNetworkDepth = 16;

inline constexpr char kCutHeaders[] = "headers that are cut off or lost";

// What cannot be NFS, such as ARP or ICMP.
struct Chatter {};

// What may be NFS, but is not read.
struct Opaque {
  std::string what;
};

using Contents = std::variant<Chatter, Opaque, IpPacket, Segment>;

// `type` is a link type of pcap or pcapng.
bool IsKnownLink(int type);
// "the link type 802.11"
std::string LinkText(int type);

// These stop at the next IP packet, which may be a fragment. They add what they pass to `network`.
Contents OpenFrame(int link_type, Payload frame, Network& network);
Contents OpenPacket(IpPacket packet, Network& network);

}  // namespace nfsxdr::capture

#endif  // NFSXDR_CAPTURE_TUNNELS_H_
