#include "tests/rdma/roce.h"

#include <cstring>
#include <set>
#include <string_view>

#include "tests/support/wire.h"

namespace nfsxdr::testing {
namespace {

constexpr size_t kFileHeaderSize = 24;
constexpr size_t kRecordHeaderSize = 16;
constexpr size_t kHeadersBeforeRoce = 14 + 20 + 8;  // Ethernet, IPv4 and UDP
constexpr size_t kBaseHeaderSize = 12;
constexpr size_t kChecksumSize = 4;

enum Opcode : uint8_t {
  kSendFirst = 0x00,
  kSendMiddle = 0x01,
  kSendLast = 0x02,
  kSendOnly = 0x04,
  kWriteFirst = 0x06,
  kWriteMiddle = 0x07,
  kWriteLast = 0x08,
  kWriteOnly = 0x0a,
  kReadRequest = 0x0c,
  kReadFirst = 0x0d,
  kReadMiddle = 0x0e,
  kReadLast = 0x0f,
  kReadOnly = 0x10,
  kSendLastAndInvalidate = 0x16,
  kSendOnlyAndInvalidate = 0x17,
};

uint64_t TakeBigEndian(std::string_view& bytes, size_t size) {
  uint64_t number = 0;
  for (const char byte : bytes.substr(0, size)) number = number << 8 | static_cast<uint8_t>(byte);
  bytes = bytes.substr(size);
  return number;
}

class CaptureReader {
 public:
  void Add(std::string_view packet) {
    const uint64_t opcode = TakeBigEndian(packet, 1);
    const uint64_t padding = TakeBigEndian(packet, 3) >> 20 & 3;
    const uint64_t queue_pair = TakeBigEndian(packet, 4) & 0xffffff;
    const uint64_t sequence = TakeBigEndian(packet, 4) & 0xffffff;
    packet.remove_suffix(padding + kChecksumSize);
    // A slow machine sends packets again.
    const bool is_response = opcode >= kReadFirst && opcode <= kReadOnly;
    const bool is_send = opcode <= kSendOnly || opcode >= kSendLastAndInvalidate;
    if (is_send && !seen_.emplace(queue_pair, sequence).second) return;
    if (is_response) {
      if (opcode != kReadMiddle) packet.remove_prefix(4);
      return Move(targets_.at(sequence), sequence, opcode == kReadFirst || opcode == kReadMiddle,
                  packet);
    }
    switch (opcode) {
      case kSendFirst:
      case kSendMiddle:
        pending_.bytes += packet;
        break;
      case kSendLastAndInvalidate:
      case kSendOnlyAndInvalidate:
        packet.remove_prefix(4);
        [[fallthrough]];
      case kSendLast:
      case kSendOnly:
        pending_.bytes += packet;
        sends.push_back(std::exchange(pending_, {}));
        break;
      case kWriteFirst:
      case kWriteOnly:
      case kReadRequest:
        targets_[sequence].second = TakeBigEndian(packet, 8);
        targets_[sequence].first = TakeBigEndian(packet, 8) >> 32;
        if (opcode == kReadRequest) break;
        [[fallthrough]];
      case kWriteMiddle:
      case kWriteLast:
        Move(targets_.at(sequence), sequence, opcode == kWriteFirst || opcode == kWriteMiddle,
             packet);
        break;
      default:  // acknowledgements, and the setting up of connections
        break;
    }
  }

  std::vector<RoceSend> sends;

 private:
  using Place = RemoteBytes::key_type;

  void Move(Place place, uint64_t sequence, bool goes_on, std::string_view bytes) {
    for (const char byte : bytes) pending_.moved[{place.first, place.second++}] = byte;
    if (goes_on) targets_[(sequence + 1) & 0xffffff] = place;
  }

  std::set<std::pair<uint64_t, uint64_t>> seen_;
  std::map<uint64_t, Place> targets_;  // by sequence number; only the server reads and writes
  RoceSend pending_;
};

}  // namespace

std::vector<RoceSend> ReadRoceCapture(const std::string& pcap) {
  CaptureReader reader;
  for (size_t at = kFileHeaderSize; at + kRecordHeaderSize <= pcap.size();) {
    uint32_t size = 0;
    std::memcpy(&size, &pcap[at + 8], sizeof size);
    reader.Add(
        std::string_view(pcap).substr(at + kRecordHeaderSize, size).substr(kHeadersBeforeRoce));
    at += kRecordHeaderSize + size;
  }
  return reader.sends;
}

std::string MakeRoceCapture(const std::vector<std::string>& sends) {
  constexpr uint32_t kRawIp = 101;
  constexpr uint32_t kRocePort = 4791;
  std::string pcap = Words({0xa1b2c3d4, 2 << 16 | 4, 0, 0, 0xffff, kRawIp});
  uint32_t sequence = 0;
  for (const std::string& send : sends) {
    const auto size = static_cast<uint32_t>(20 + 8 + kBaseHeaderSize + send.size() + kChecksumSize);
    pcap += Words({0, 0, size, size, 0x45000000 | size, 0, 0x40110000, 0x7f000001, 0x7f000002}) +
            Words({50000U << 16 | kRocePort, (size - 20) << 16}) +
            Words({kSendOnly << 24 | 0xffff, 17, sequence++}) + send + Words({0});
  }
  return pcap;
}

}  // namespace nfsxdr::testing
