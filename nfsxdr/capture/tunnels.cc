#include "nfsxdr/capture/tunnels.h"

#include <netinet/in.h>
#include <pcap/pcap.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"

namespace nfsxdr::capture {
namespace {

// EtherTypes. Every header that is read is given one, to say what follows it.
enum Type : uint16_t {
  kLeastType = 0x0600,  // Anything less is the length of an LLC frame.
  kIp = 0x0800,
  kErspan3 = 0x22eb,
  kEthernet = 0x6558,
  kVlan = 0x8100,
  kIpv6 = 0x86dd,
  kMpls = 0x8847,
  kMplsMulticast = 0x8848,
  kPppoe = 0x8864,
  kServiceVlan = 0x88a8,
  kErspan = 0x88be,
  kMacsec = 0x88e5,
  kBackbone = 0x88e7,
  kRoce = 0x8915,
  kVnTag = 0x8926,
  kPortExtender = 0x893f,
  kNsh = 0x894f,
  kOldServiceVlan = 0x9100,
  kOlderServiceVlan = 0x9200,
};

// ARP, Wake-on-LAN, NHRP, MOP, RARP, flow control, LACP, PPPoE's discovery, EAPOL, ATA, LLDP,
// HomePlug, PTP, CFM, FCoE and its set-up, IEEE 1905, and loop detection.
constexpr uint16_t kChatterTypes[] = {0x0806, 0x0842, 0x2001, 0x6002, 0x8035, 0x8808,
                                      0x8809, 0x8863, 0x888e, 0x88a2, 0x88cc, 0x88e1,
                                      0x88f7, 0x8902, 0x8906, 0x8914, 0x893a, 0x9000};
// ICMP, IGMP, RSVP, NHRP, ICMPv6, nothing, EIGRP, OSPF, PIM, VRRP, IS-IS, and IPv6's mobility.
constexpr uint8_t kChatterProtocols[] = {1, 2, 46, 54, 58, 59, 88, 89, 103, 112, 124, 135};

struct LinkHeader {
  size_t size = 0;
  std::optional<size_t> type_at{};      // Without one, IP follows.
  std::optional<size_t> delivery_at{};  // Of Linux's byte that is 1 or 2 for a frame to many hosts.
};

std::optional<LinkHeader> LinkOf(int type) {
  constexpr int kRawInFiles = 101;
  constexpr int kLoopInFiles = 108;
  constexpr int kIpOverInfiniBand = 242;
  constexpr int kLinuxCooked2 = 276;  // libpcap names it only since 1.10.
  if (type == DLT_EN10MB) return LinkHeader{};
  if (type == DLT_LINUX_SLL) return LinkHeader{16, 14, 1};
  if (type == kLinuxCooked2) return LinkHeader{20, 0, 10};
  if (type == kIpOverInfiniBand) return LinkHeader{44, 40};
  if (type == DLT_NULL || type == kLoopInFiles) return LinkHeader{4};
  if (type == DLT_RAW || type == kRawInFiles || type == DLT_IPV4 || type == DLT_IPV6)
    return LinkHeader{};
  return std::nullopt;
}

// Whether an IP packet starts here, and ends with the payload or at most `slack` before it.
bool IsWholeIp(Payload payload, size_t slack) {
  const uint32_t first = payload.Number(0, 1);
  if (first < 0x45 || (first >> 4 != 4 && first >> 4 != 6)) return false;
  const size_t length = first >> 4 == 4 ? payload.Number(2, 2) : 40 + payload.Number(4, 2);
  return length <= payload.length && length + slack >= payload.length;
}

// Shows a tunnel of any kind, on any port, unless it is encrypted.
bool HoldsIp(Payload payload) {
  constexpr size_t kLongestHeader = 96;
  constexpr size_t kFrameChecksum = 4;
  for (size_t at = 0; at <= kLongestHeader; ++at) {
    const Payload ip = payload.After(at);
    if (!IsWholeIp(ip, kFrameChecksum)) continue;
    // Random bytes pass those tests too often, so it must hold UDP of the right length, or TCP.
    const std::optional<IpPacket> packet = ParseIp(ip);
    const std::optional<Segment> segment = packet ? ParseSegment(*packet) : std::nullopt;
    if (!segment || packet->fragment_offset != 0) continue;
    const bool is_urgent = packet->payload.Number(18, 2) != 0;
    if (segment->is_tcp ? !is_urgent : segment->payload.length + 8 == packet->payload.length)
      return true;
  }
  return false;
}

bool IsEthernet(Payload frame) {
  const uint32_t type = frame.Number(12, 2);
  const uint32_t version = frame.Number(14, 1) >> 4;
  return (type == kIp && version == 4) || (type == kIpv6 && version == 6) || type == kVlan ||
         type == kServiceVlan || type == kBackbone || std::ranges::count(kChatterTypes, type) != 0;
}

// Each step takes one header off `rest_`, and then either sets `type_` or ends the walk.
class Opener {
 public:
  Opener(Payload payload, Network& network) : rest_(payload), network_(network) {}

  Contents Frame(int link_type, const LinkHeader& link) {
    if (link.delivery_at) is_to_many_ = Number(*link.delivery_at, 1) - 1 < 2;
    const uint16_t bare = link_type == DLT_EN10MB ? kEthernet : kIp;
    Pass(link.size, link.type_at ? Number(*link.type_at, 2) : bare);
    return Walk();
  }

  Contents Packet(const IpPacket& packet) {
    constexpr uint8_t kEtherIp = 97, kCompressed = 108, kMplsInIp = 137, kEthernetInIp = 143;
    switch (packet.protocol) {
      case IPPROTO_TCP:
      case IPPROTO_UDP:
        Transport(packet);
        break;
      case IPPROTO_IPIP:
      case IPPROTO_IPV6:
        Enter("IP in IP", Between(packet));
        Pass(0, kIp);
        break;
      case kEtherIp:
      case kEthernetInIp:
        Enter("Ethernet in IP", Between(packet));
        Pass(packet.protocol == kEtherIp ? 2 : 0, kEthernet);
        break;
      case kMplsInIp:
        Pass(0, kMpls);
        break;
      case IPPROTO_GRE:
        Gre(packet);
        break;
      case IPPROTO_ESP:
        return Opaque{"IPsec"};
      case kCompressed:
        return Opaque{"compressed IP"};
      default:
        if (std::ranges::count(kChatterProtocols, packet.protocol) != 0) return Chatter();
        return Opaque{absl::StrCat("IP protocol ", packet.protocol)};
    }
    return Walk();
  }

 private:
  Contents Walk() {
    while (!end_) Step();
    return *std::move(end_);
  }

  void Step() {
    switch (type_) {
      case kIp:
      case kIpv6:
        if (const std::optional<IpPacket> packet = ParseIp(rest_)) return End(*packet);
        return Broken();
      case kEthernet:
        is_to_many_ = (Number(0, 1) & 1) != 0;
        return Pass(14, Number(12, 2));
      case kVlan:
      case kServiceVlan:
      case kOldServiceVlan:
      case kOlderServiceVlan:
        EnterVlan(Number(0, 2));
        return Pass(4, Number(2, 2));
      case kBackbone:
        Enter("I-SID ", Number(1, 3));
        return Pass(4, kEthernet);
      case kVnTag:
        return Pass(6, Number(4, 2));
      case kPortExtender:
        return Pass(8, Number(6, 2));
      case kPppoe:
        if (Number(6, 2) >= 0x8000) return End(Chatter());  // PPP's control protocols.
        if (Number(6, 2) != 0x21 && Number(6, 2) != 0x57) return Unknown("PPP");
        Enter("PPPoE ", Number(2, 2));
        return Pass(8, kIp);
      case kMpls:
      case kMplsMulticast:
        return Mpls();
      case kNsh:
        Enter("NSH ", Number(4, 3));
        return PassToProtocol(std::max<size_t>(Number(1, 1) & 0x3f, 2) * 4, Number(3, 1), "NSH");
      case kRoce:
        return End(Opaque{"RDMA (RoCE)"});
      case kMacsec:
        return End(Opaque{"MACsec"});
      default:
        if (type_ < kLeastType && Number(0, 3) == 0xaaaa03 && Number(3, 3) == 0) {  // SNAP
          return Pass(8, Number(6, 2));
        }
        if (type_ < kLeastType || std::ranges::count(kChatterTypes, type_) != 0 ||
            (is_to_many_ && !HoldsIp(rest_))) {
          return End(Chatter());
        }
        return End(Opaque{absl::StrCat("EtherType 0x", absl::Hex(type_, absl::kZeroPad4))});
    }
  }

  void Transport(const IpPacket& packet) {
    constexpr uint16_t kSttPort = 7471, kDnsPort = 53, kNtpPort = 123;
    const std::optional<Segment> segment = ParseSegment(packet);
    if (!segment) return Broken();
    rest_ = segment->payload;
    const uint16_t from = segment->source.port;
    const uint16_t to = segment->destination.port;
    if (segment->is_tcp) {
      return to == kSttPort && from != kNfsPort && HoldsIp(rest_) ? End(Opaque{"STT"})
                                                                  : End(*segment);
    }
    // A client may happen to have a tunnel's port.
    if (GuessMessage(rest_.bytes, false).fit == Fit::kYes) return End(*segment);
    if (from == kDnsPort || to == kDnsPort || from == kNtpPort) return End(Chatter());
    if (!UdpTunnel(packet, from, to)) End(*segment);
  }

  bool UdpTunnel(const IpPacket& packet, uint16_t from, uint16_t to) {
    constexpr uint16_t kOpenVpn = 1194, kIpsec = 4500, kGre = 4754, kVxlan = 4789, kGpe = 4790,
                       kRoce2 = 4791, kGeneve = 6081, kMplsInUdp = 6635, kLinuxVxlan = 8472;
    if (to == kVxlan || to == kLinuxVxlan || to == kGpe) {
      Enter("VXLAN ", Number(4, 3));
      const bool has_protocol = to == kGpe && (Number(0, 1) & 4) != 0;
      PassToProtocol(8, has_protocol ? Number(3, 1) : 3, "VXLAN-GPE");
    } else if (to == kGeneve && Number(0, 1) >> 6 == 0) {
      Enter("Geneve ", Number(4, 3));
      Pass(8 + Number(0, 1) * 4, Number(2, 2));
    } else if (to == kGre) {
      Gre(packet);
    } else if (to == kMplsInUdp) {
      Pass(0, kMpls);
    } else if (to == kRoce2) {
      End(Opaque{"RDMA (RoCE)"});
    } else if ((from == kIpsec || to == kIpsec) && rest_.length > 8 && Number(0, 4) != 0) {
      End(Opaque{"IPsec"});  // And neither its keep-alive nor its key exchange.
    } else if (from == kOpenVpn || to == kOpenVpn) {
      End(Opaque{"OpenVPN"});
    } else if (Number(0, 4) == 0x04000000 && rest_.length > 32 && rest_.length % 16 == 0) {
      End(Opaque{"WireGuard"});
    } else if (HoldsIp(rest_)) {
      End(Opaque{absl::StrCat("a tunnel on UDP port ", std::min(from, to))});
    } else {
      return false;
    }
    return true;
  }

  // RFC 2784 and 2890.
  void Gre(const IpPacket& packet) {
    constexpr uint32_t kChecksum = 0x8000, kRouting = 0x4000, kKey = 0x2000, kSequence = 0x1000;
    const uint32_t flags = Number(0, 2);
    if ((flags & 7) != 0) return End(Opaque{"PPTP"});
    if ((flags & kRouting) != 0) return End(Opaque{"GRE with a source route"});
    const auto size_of = [&](uint32_t field) { return (flags & field) != 0 ? 4 : 0; };
    const std::string key =
        size_of(kKey) != 0 ? absl::StrCat(" ", Number(4 + size_of(kChecksum), 4)) : "";
    Pass(4 + size_of(kChecksum) + size_of(kKey) + size_of(kSequence), Number(2, 2));
    if (type_ != kErspan && type_ != kErspan3) return Enter("GRE", key, Between(packet));
    const std::string origin = " from " + AddressText(packet.source);
    if (type_ == kErspan3 || size_of(kSequence) != 0) return Erspan(origin);
    Enter("ERSPAN", origin);  // Type I has no header.
    Pass(0, kEthernet);
  }

  void Erspan(const std::string& origin) {
    constexpr uint32_t kTypeII = 1, kTypeIII = 2, kIpFrame = 2;
    const uint32_t version = Number(0, 1) >> 4;
    const uint32_t vlan = Number(0, 2);
    const uint32_t frame = version == kTypeIII ? Number(10, 1) >> 2 & 0x1f : 0;
    if ((version != kTypeII && version != kTypeIII) || (frame != 0 && frame != kIpFrame)) {
      return Unknown("ERSPAN");
    }
    Enter("ERSPAN ", Number(2, 2) & 0x3ff, origin);
    Pass(version == kTypeII ? 8 : 12 + (Number(11, 1) & 1) * 8, frame == 0 ? kEthernet : kIp);
    if (frame != 0 || Number(12, 2) != kVlan) EnterVlan(vlan);  // The switch took the tag off.
  }

  // The last ordinary label stands for the network. Nothing says what follows the stack.
  void Mpls() {
    constexpr uint32_t kEntropyFollows = 7, kFirstOrdinary = 16;
    constexpr size_t kPadding = 50;
    uint32_t network = 0;
    uint32_t label = 0;
    for (bool is_last = false; !is_last && !end_; Pass(4, kIp)) {
      const bool is_entropy = std::exchange(label, Number(0, 3) >> 4) == kEntropyFollows;
      if (label >= kFirstOrdinary && !is_entropy) network = label;
      is_last = (Number(2, 1) & 1) != 0;
    }
    Enter("MPLS ", network);
    if (IsWholeIp(rest_, kPadding)) return;
    const uint32_t version = Number(0, 1) >> 4;
    const bool has_control_word =
        version == 0 && !IsWholeIp(rest_.After(14), kPadding) &&
        (IsEthernet(rest_.After(4)) || (Number(0, 4) == 0 && !IsEthernet(rest_)));
    if (has_control_word) return Pass(4, kEthernet);
    if (IsEthernet(rest_)) return Pass(0, kEthernet);
    if (version == 1) return End(Chatter());  // The channel of RFC 4385, for monitoring.
    if (version != 4 && version != 6) Unknown("MPLS");
  }

  // VXLAN-GPE and NSH number what follows them alike.
  void PassToProtocol(size_t size, uint32_t protocol, const char* tunnel) {
    constexpr uint16_t kTypes[] = {kIp, kIpv6, kEthernet, kNsh, kMpls};
    if (protocol - 1 >= std::size(kTypes)) return Unknown(tunnel);
    Pass(size, kTypes[protocol - 1]);
  }

  void Pass(size_t size, uint32_t type) {
    if (rest_.bytes.size() < size) Broken();
    rest_ = rest_.After(size);
    type_ = type;
  }

  template <class... Parts>
  void Enter(const Parts&... name) {
    if (++network_.depth > kMaxNetworkDepth) {
      return End(Opaque{absl::StrCat("more than ", kMaxNetworkDepth, " tunnels and tags")});
    }
    absl::StrAppend(&network_.name, network_.name.empty() ? "" : ", ", name...);
  }

  // A tag of VLAN 0 has only a priority.
  void EnterVlan(uint32_t tag) {
    if ((tag & 0xfff) != 0) Enter("VLAN ", tag & 0xfff);
  }

  // It is the same in both directions.
  static std::string Between(const IpPacket& packet) {
    const auto& [low, high] = std::minmax(packet.source, packet.destination);
    return absl::StrCat(" between ", AddressText(low), " and ", AddressText(high));
  }

  void Unknown(const char* tunnel) {
    if (rest_.bytes.size() < std::min<size_t>(rest_.length, 20)) return Broken();
    End(Opaque{absl::StrCat("an unknown protocol in ", tunnel)});
  }

  void Broken() {
    End(Opaque{rest_.bytes.size() < rest_.length ? kCutHeaders : "malformed headers"});
  }

  // The first end counts.
  void End(Contents contents) {
    if (!end_) end_ = std::move(contents);
  }

  uint32_t Number(size_t offset, size_t size) const { return rest_.Number(offset, size); }

  Payload rest_;
  Network& network_;
  uint32_t type_ = 0;
  bool is_to_many_ = false;  // A broadcast or multicast, as the chatter of switches is.
  std::optional<Contents> end_;
};

}  // namespace

bool IsKnownLink(int type) { return LinkOf(type).has_value(); }

std::string LinkText(int type) {
  const char* name = pcap_datalink_val_to_description(type);
  return absl::StrCat("the link type ", name != nullptr ? name : std::to_string(type));
}

Contents OpenFrame(int link_type, Payload frame, Network& network) {
  const std::optional<LinkHeader> link = LinkOf(link_type);
  return link ? Opener(frame, network).Frame(link_type, *link) : Opaque{LinkText(link_type)};
}

Contents OpenPacket(IpPacket packet, Network& network) {
  PassExtensions(packet);
  if (packet.is_fragment()) return Opaque{"malformed headers"};
  return Opener(packet.payload, network).Packet(packet);
}

}  // namespace nfsxdr::capture
