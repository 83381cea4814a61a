#include "tests/support/capture_writer.h"

#include <algorithm>
#include <initializer_list>
#include <utility>

namespace nfsxdr::testing {
namespace {

using File = CaptureForm::File;
using Link = CaptureForm::Link;
using Tunnel = CaptureForm::Tunnel;

constexpr uint8_t kTcp = 6, kUdp = 17;

// Each number is followed by its width in bytes.
std::string Fields(std::initializer_list<std::pair<uint64_t, int>> fields, bool big_endian = true) {
  std::string bytes;
  for (const auto& [number, width] : fields) {
    for (int i = 0; i < width; ++i) {
      bytes.push_back(static_cast<char>(number >> 8 * (big_endian ? width - 1 - i : i)));
    }
  }
  return bytes;
}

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
                   {64, 1},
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
                 {64, 1},
                 {networks[from], 8},
                 {hosts[from], 8},
                 {networks[1 - from], 8},
                 {hosts[1 - from], 8}})
      .append(payload);
}

std::string Frame(const CaptureForm& form, std::string ip) {
  uint64_t type = form.ipv6 ? 0x86dd : 0x0800;
  for (int i = 0; i < form.vlans; ++i) {
    ip.insert(0, Fields({{7, 2}, {std::exchange(type, i == 0 ? 0x8100 : 0x88a8), 2}}));
  }
  switch (form.link) {
    case Link::kEthernet:
      if (ip.size() < 46 && !form.no_length) ip.resize(46, 'p');
      return Fields({{0x020000000001, 6}, {0x020000000002, 6}, {type, 2}}).append(ip);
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

std::string Tunnelled(const CaptureForm& form, const Packet& packet, const std::string& ip) {
  if (form.tunnel == Tunnel::kNone) return ip;
  const CaptureForm outer = {.ipv6 = form.ipv6};
  if (form.tunnel == Tunnel::kIpInIp) return Ip(outer, packet, form.ipv6 ? 41 : 4, ip);
  const Packet vxlan = {
      .route = {.client_port = 50000, .server_port = 4789, .udp = true},
      .payload = Fields({{0x08000000, 4}, {0x100, 4}})
                     .append(Frame({.ipv6 = form.ipv6, .no_length = form.no_length}, ip))};
  return Ip(outer, packet, kUdp, Transport(vxlan));
}

std::string Block(uint32_t type, std::string body) {
  body.resize((body.size() + 3) / 4 * 4);
  const std::string size = Fields({{12 + body.size(), 4}}, false);
  return Fields({{type, 4}}, false).append(size).append(body).append(size);
}

}  // namespace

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
  if (form_.file == File::kPcapng) {
    return Block(0x0a0d0d0a, Fields({{0x1a2b3c4d, 4}, {1, 2}, {0, 2}, {UINT64_MAX, 8}}, false)) +
           Block(1, Fields({{link, 2}, {0, 2}, {form_.snap_length, 4}}, false));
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
    records.push_back(Record(Frame(form_, Tunnelled(form_, packet, ip))));
  }
  return records;
}

std::string CaptureWriter::Record(const std::string& frame) const {
  const std::string kept = frame.substr(0, form_.snap_length);
  if (form_.file == File::kPcapng) {
    return Block(6, Fields({{0, 4},
                            {microseconds_ >> 32, 4},
                            {microseconds_, 4},
                            {kept.size(), 4},
                            {frame.size(), 4}},
                           false)
                        .append(kept));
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
