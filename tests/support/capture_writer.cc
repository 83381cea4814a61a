#include "tests/support/capture_writer.h"

#include <algorithm>
#include <utility>

namespace nfsxdr::testing {
namespace {

using File = CaptureForm::File;
using Link = CaptureForm::Link;

constexpr uint8_t kTcp = 6, kUdp = 17;

// No reader checks a checksum unless asked to.
std::string Transport(const Packet& packet) {
  const uint16_t ports[] = {packet.route.client_port, packet.route.server_port};
  std::string bytes = Fields({{ports[packet.sender], 2}, {ports[1 - packet.sender], 2}});
  bytes += packet.route.udp ? Fields({{8 + packet.payload.size(), 2}, {0, 2}})
                            : Fields({{packet.sequence, 4},
                                      {packet.ack, 4},
                                      {0x60, 1},
                                      {packet.flags, 1},
                                      {0xffff, 2},
                                      {0, 4},
                                      {0x01010101, 4}});
  return bytes.append(packet.payload);
}

struct IpFragment {
  uint32_t id = 0;
  size_t offset = 0;
  bool more = false;
};

std::string Ip(const CaptureForm& form, const Packet& packet, uint8_t protocol, std::string payload,
               IpFragment part = {}) {
  const uint64_t hosts[] = {0x0a000000 + packet.route.client, 0xc0000201};
  const uint64_t networks[] = {0xfd00ULL << 48, 0x20010db8ULL << 32};
  const int from = packet.sender;
  if (!form.ipv6) {
    const size_t header = form.options ? 24 : 20;
    return Fields({{0x40 + header / 4, 1},
                   {0, 1},
                   {form.no_length ? 0 : header + payload.size(), 2},
                   {part.id, 2},
                   {(part.more ? 0x2000 : 0) | part.offset / 8, 2},
                   {form.hops, 1},
                   {protocol, 1},
                   {0, 2},
                   {hosts[from], 4},
                   {hosts[1 - from], 4},
                   {0x01010101, form.options ? 4 : 0}})
        .append(payload);
  }
  if (part.more || part.offset != 0) {
    payload.insert(0, Fields({{std::exchange(protocol, 44), 1},
                              {0, 1},
                              {part.offset | part.more, 2},
                              {part.id, 4}}));
  }
  if (form.options)
    payload.insert(0, Fields({{std::exchange(protocol, 0), 1}, {0x000104, 3}, {0, 4}}));
  return Fields({{0x60000000, 4},
                 {form.no_length ? 0 : payload.size(), 2},
                 {protocol, 1},
                 {form.hops, 1},
                 {networks[from], 8},
                 {hosts[from], 8},
                 {networks[1 - from], 8},
                 {hosts[1 - from], 8}})
      .append(payload);
}

// Bytes, and the EtherType that announces them.
struct Typed {
  uint64_t type = 0;
  std::string bytes;
};

uint64_t IpType(bool ipv6) { return ipv6 ? 0x86dd : 0x0800; }

std::string Frame(const CaptureForm& form, Typed contents) {
  auto& [type, ip] = contents;
  for (int i = 0; i < form.vlans; ++i) {
    ip.insert(0, Fields({{7, 2}, {std::exchange(type, i == 0 ? 0x8100 : 0x88a8), 2}}));
  }
  switch (form.link) {
    case Link::kEthernet:
      if (ip.size() < 46 && !form.no_length) ip.resize(46, 'p');
      return EthernetFrame(type, ip);
    case Link::kCooked:
      return Fields({{0, 2}, {1, 2}, {6, 2}, {0, 8}, {type, 2}}).append(ip);
    case Link::kCooked2:
      return Fields({{type, 2}, {0, 2}, {1, 4}, {1, 2}, {0, 1}, {6, 1}, {0, 8}}).append(ip);
    case Link::kIpoib:
      return std::string(40, '\0').append(Fields({{type, 2}, {0, 2}})).append(ip);
    case Link::kNull:
    case Link::kLoop:
      return Fields({{form.ipv6 ? 24 : 2, 4}}, form.link == Link::kLoop).append(ip);
    case Link::kRaw:
      break;
  }
  return ip;
}

Typed Tunnelled(const Tunnel& tunnel, int sender, const Typed& inner) {
  const uint32_t id = sender == 1 && tunnel.id_back != 0 ? tunnel.id_back : tunnel.id;
  const std::string& bare = inner.bytes;
  const std::string frame = EthernetFrame(inner.type, bare);
  const bool is_ip = inner.type == IpType(false) || inner.type == IpType(true);
  const uint8_t ip_protocol = inner.type == IpType(true) ? 41 : 4;
  const auto in_ip = [&](uint8_t protocol, const std::string& payload) {
    const Packet ends = {.route = {.client = 0x10000 + id}, .sender = sender};
    return Typed{IpType(tunnel.ipv6), Ip({.ipv6 = tunnel.ipv6}, ends, protocol, payload)};
  };
  const auto in_udp = [&](uint16_t port, const std::string& payload) {
    return in_ip(kUdp, Transport({.route = {0, 50000, port, true}, .payload = payload}));
  };
  // A label for the way, one for the network, and one of entropy behind its indicator.
  const std::string labels =
      Fields({{1000 << 12 | 64, 4}, {id << 12 | 64, 4}, {7 << 12, 4}, {4242 << 12 | 0x100, 4}});
  const std::string pseudowire = labels + Fields({{0, 4}}) + frame;
  const std::string mpls = is_ip ? labels + bare : pseudowire;
  const uint8_t next = is_ip ? (ip_protocol == 4 ? 1 : 2) : 3;
  const std::string& by_next = is_ip ? bare : frame;
  constexpr uint8_t kGre = 47;
  switch (tunnel.kind) {
    case Tunnel::kVlan:
      return {0x8100, Fields({{id, 2}, {inner.type, 2}}) + bare};
    case Tunnel::kBackbone:
      return {0x88e7, Fields({{id, 4}}) + frame};
    case Tunnel::kVnTag:
      return {0x8926, Fields({{id, 4}, {inner.type, 2}}) + bare};
    case Tunnel::kPortExtender:
      return {0x893f, Fields({{id, 6}, {inner.type, 2}}) + bare};
    case Tunnel::kPppoe:
      if (!is_ip) return inner;
      return {0x8864,
              Fields({{0x1100, 2}, {id, 2}, {bare.size() + 2, 2}, {next == 1 ? 0x21 : 0x57, 2}}) +
                  bare};
    case Tunnel::kSnap:
      if (bare.size() + 8 > 1500 || inner.type <= 1500) return inner;
      return {bare.size() + 8, Fields({{0xaaaa03, 3}, {0, 3}, {inner.type, 2}}) + bare};
    case Tunnel::kMpls:
      return {0x8847, mpls};
    case Tunnel::kPseudowire:
      return {0x8847, pseudowire};
    case Tunnel::kBarePseudowire:
      return {0x8847, is_ip ? labels + frame : pseudowire};
    case Tunnel::kMplsInUdp:
      return in_udp(6635, mpls);
    case Tunnel::kMplsInIp:
      return in_ip(137, mpls);
    case Tunnel::kNsh:
      return {0x894f, Fields({{0x0fc202, 3}, {next, 1}, {id, 3}, {255, 1}}) + by_next};
    case Tunnel::kIpInIp:
      return is_ip ? in_ip(ip_protocol, bare) : in_ip(143, frame);
    case Tunnel::kEtherIp:
      return in_ip(97, Fields({{0x3000, 2}}) + frame);
    case Tunnel::kAuthenticated:
      return in_ip(
          51, Fields({{is_ip ? ip_protocol : 143, 1}, {4, 1}, {0, 2}, {id, 4}, {1, 8}, {2, 8}}) +
                  by_next);
    case Tunnel::kGre:
      return in_ip(kGre, Fields({{0, 2}, {inner.type, 2}}) + bare);
    case Tunnel::kGreWithAll:
      return in_ip(kGre, Fields({{0xb000, 2}, {inner.type, 2}, {0, 4}, {id, 4}, {9, 4}}) + bare);
    case Tunnel::kNvgre:
      return in_ip(kGre, Fields({{0x20006558, 4}, {id << 8, 4}}) + frame);
    case Tunnel::kGreInUdp:
      return in_udp(4754, Fields({{0, 2}, {inner.type, 2}}) + bare);
    case Tunnel::kErspan1:
      return in_ip(kGre, Fields({{0x88be, 4}}) + frame);
    case Tunnel::kErspan2:
      return in_ip(kGre, Fields({{0x100088be, 4}, {9, 4}, {0x1000, 2}, {id, 2}, {0, 4}}) + frame);
    case Tunnel::kErspan3:
      return in_ip(kGre, Fields({{0x100022eb, 4}, {9, 4}, {0x2005, 2}, {id, 2}, {0, 8}}) + frame);
    case Tunnel::kErspan3WithPlatform:
      return in_ip(kGre,
                   Fields({{0x22eb, 4}, {0x2000, 2}, {id, 2}, {1, 8}, {0x0c, 1}, {0, 7}}) + frame);
    case Tunnel::kVxlan:
    case Tunnel::kLinuxVxlan:
      return in_udp(tunnel.kind == Tunnel::kVxlan ? 4789 : 8472,
                    Fields({{0x08000000, 4}, {id << 8, 4}}) + frame);
    case Tunnel::kGpe:
      return in_udp(4790, Fields({{0x0c0000, 3}, {next, 1}, {id << 8, 4}}) + by_next);
    case Tunnel::kGeneve:
      return in_udp(6081, Fields({{0x02006558, 4}, {id << 8, 4}, {0xff000101, 4}, {0, 4}}) + frame);
    case Tunnel::kGeneveOfIp:
      return in_udp(6081, Fields({{inner.type, 4}, {id << 8, 4}}) + bare);
    case Tunnel::kKinds:
      break;
  }
  return inner;
}

}  // namespace

std::string Fields(std::initializer_list<std::pair<uint64_t, int>> fields, bool big_endian) {
  std::string bytes;
  for (const auto& [number, width] : fields) {
    for (int i = 0; i < width; ++i) {
      bytes.push_back(static_cast<char>(number >> 8 * (big_endian ? width - 1 - i : i)));
    }
  }
  return bytes;
}

std::string PcapngBlock(uint32_t type, std::string body, bool big_endian) {
  body.resize((body.size() + 3) / 4 * 4);
  const std::string size = Fields({{12 + body.size(), 4}}, big_endian);
  return Fields({{type, 4}}, big_endian).append(size).append(body).append(size);
}

std::string EthernetFrame(uint16_t type, std::string_view payload) {
  // tshark takes a pseudowire for Ethernet only if it knows the addresses' vendor.
  return Fields({{0x001b21000001, 6}, {0x001b21000002, 6}, {type, 2}}).append(payload);
}

std::string IpFrame(uint8_t protocol, const std::string& payload) {
  return EthernetFrame(IpType(false), Ip({}, {}, protocol, payload));
}

void TcpScript::Open() {
  Add(0, Packet::kSyn);
  Add(1, Packet::kSyn | Packet::kAck);
  Add(0, Packet::kAck);
}

void TcpScript::Send(int sender, std::string_view bytes, size_t segment_size) {
  for (size_t at = 0; at < bytes.size(); at += segment_size) {
    Add(sender, Packet::kAck, bytes.substr(at, segment_size));
  }
}

void TcpScript::Close() {
  Add(0, Packet::kFin | Packet::kAck);
  Add(1, Packet::kFin | Packet::kAck);
  Add(0, Packet::kAck);
}

void TcpScript::Add(int sender, uint8_t flags, std::string_view payload) {
  packets.push_back({route, sender, std::string(payload), next[sender],
                     (flags & Packet::kAck) != 0 ? next[1 - sender] : 0, flags});
  next[sender] += payload.size() + ((flags & (Packet::kSyn | Packet::kFin)) != 0 ? 1 : 0);
}

std::string CaptureWriter::Header() const {
  const auto link = static_cast<uint32_t>(form_.link);
  if (form_.file >= File::kPcapng) {
    const bool big = form_.file == File::kBigEndianPcapng;
    return PcapngBlock(0x0a0d0d0a, Fields({{0x1a2b3c4d, 4}, {1, 2}, {0, 2}, {UINT64_MAX, 8}}, big),
                       big) +
           PcapngBlock(1, Fields({{link, 2}, {0, 2}, {form_.snap_length, 4}}, big), big);
  }
  const bool big = form_.file == File::kBigEndianNanoseconds;
  return Fields({{big ? 0xa1b23c4d : 0xa1b2c3d4, 4},
                 {2, 2},
                 {4, 2},
                 {0, 8},
                 {form_.snap_length, 4},
                 {link, 4}},
                big);
}

std::vector<std::string> CaptureWriter::Records(const Packet& packet) {
  microseconds_ += packet.delay;
  const std::string whole = Transport(packet);
  std::vector<std::string> records;
  for (IpFragment part = {next_id_++, 0, true}; part.more; part.offset += form_.fragment_size) {
    part.more = whole.size() - part.offset > form_.fragment_size;
    const std::string ip = Ip(form_, packet, packet.route.udp ? kUdp : kTcp,
                              whole.substr(part.offset, form_.fragment_size), part);
    Typed contents = {IpType(form_.ipv6), ip};
    for (const Tunnel& tunnel : form_.tunnels)
      contents = Tunnelled(tunnel, packet.sender, contents);
    records.push_back(Record(Frame(form_, std::move(contents))));
  }
  return records;
}

std::string CaptureWriter::Record(const std::string& frame) const {
  const std::string kept = frame.substr(0, form_.snap_length);
  if (form_.file == File::kSimpleBlocks)
    return PcapngBlock(3, Fields({{frame.size(), 4}}, false) + kept);
  if (form_.file >= File::kPcapng) {
    const bool big = form_.file == File::kBigEndianPcapng;
    return PcapngBlock(6,
                       Fields({{0, 4},
                               {microseconds_ >> 32, 4},
                               {microseconds_, 4},
                               {kept.size(), 4},
                               {frame.size(), 4}},
                              big) +
                           kept,
                       big);
  }
  const bool big = form_.file == File::kBigEndianNanoseconds;
  return Fields({{microseconds_ / 1'000'000, 4},
                 {microseconds_ % 1'000'000 * (big ? 1000 : 1), 4},
                 {kept.size(), 4},
                 {frame.size(), 4}},
                big)
      .append(kept);
}

std::string WriteCapture(const std::vector<Packet>& packets, const CaptureForm& form) {
  CaptureWriter writer(form);
  std::string capture = writer.Header();
  for (const Packet& packet : packets) {
    for (const std::string& record : writer.Records(packet)) capture += record;
  }
  return capture;
}

}  // namespace nfsxdr::testing
