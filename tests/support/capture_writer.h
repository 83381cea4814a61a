// Makes packet captures in the forms that people record them in.

#ifndef NFSXDR_TESTS_SUPPORT_CAPTURE_WRITER_H_
#define NFSXDR_TESTS_SUPPORT_CAPTURE_WRITER_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace nfsxdr::testing {

// The client is 10.0.0.0 plus `client`, and the server 192.0.2.1; or fd00:: and 2001:db8:: plus
// those.
struct Route {
  uint32_t client = 1;
  uint16_t client_port = 900;
  uint16_t server_port = 2049;
  bool udp = false;
};

struct Packet {
  static constexpr uint8_t kFin = 1, kSyn = 2, kReset = 4, kAck = 16;

  Route route{};
  int sender = 0;  // 0 for the client.
  std::string payload{};
  uint32_t sequence = 0;
  uint32_t ack = 0;
  uint8_t flags = kAck;
  uint32_t delay = 100;  // In microseconds, since the packet before.
};

// The packets of a connection on which nothing goes wrong.
struct TcpScript {
  void Open();
  void Send(int sender, std::string_view bytes, size_t segment_size = 1448);
  void Close();
  void Add(int sender, uint8_t flags, std::string_view payload = {});

  Route route{};
  uint32_t next[2] = {1000, 2000};
  std::vector<Packet> packets{};
};

struct Tunnel {
  enum Kind {
    kVlan,
    kBackbone,
    kVnTag,
    kPortExtender,
    kPppoe,
    kSnap,
    kMpls,
    kPseudowire,
    kBarePseudowire,
    kMplsInUdp,
    kMplsInIp,
    kNsh,
    kIpInIp,
    kEtherIp,
    kAuthenticated,
    kGre,
    kGreWithAll,
    kNvgre,
    kGreInUdp,
    kErspan1,
    kErspan2,
    kErspan3,
    kErspan3WithPlatform,
    kVxlan,
    kLinuxVxlan,
    kGpe,
    kGeneve,
    kGeneveOfIp,
    kKinds
  };

  Kind kind = kVxlan;
  uint32_t id = 20;      // Its tag, label or key, and a part of its ends' addresses.
  uint32_t id_back = 0;  // For the server's packets, if that is another.
  bool ipv6 = false;
};

struct CaptureForm {
  enum class File { kPcap, kBigEndianNanoseconds, kPcapng, kBigEndianPcapng, kSimpleBlocks };
  // The numbers are those that files have.
  enum class Link {
    kNull = 0,
    kEthernet = 1,
    kRaw = 101,
    kLoop = 108,
    kCooked = 113,
    kIpoib = 242,
    kCooked2 = 276
  };

  File file = File::kPcap;
  Link link = Link::kEthernet;
  int vlans = 0;
  bool ipv6 = false;
  bool options = false;    // Of IPv4, or an extension header of IPv6.
  bool no_length = false;  // The IP header has 0, as before segmentation offload.
  uint8_t hops = 64;
  std::vector<Tunnel> tunnels{};    // The innermost first.
  size_t fragment_size = SIZE_MAX;  // Of IP fragments; a multiple of 8.
  uint32_t snap_length = 262144;
};

// A capture in pieces, for a test that drops, moves or repeats IP fragments, or has no end.
class CaptureWriter {
 public:
  explicit CaptureWriter(const CaptureForm& form = {}) : form_(form) {}

  std::string Header() const;
  // One record for each IP fragment.
  std::vector<std::string> Records(const Packet& packet);
  // Of any bytes.
  std::string Record(const std::string& frame) const;

 private:
  CaptureForm form_;
  uint64_t microseconds_ = uint64_t{1'700'000'000} * 1'000'000;
  uint32_t next_id_ = 1;
};

// Each number is followed by its width in bytes.
std::string Fields(std::initializer_list<std::pair<uint64_t, int>> fields, bool big_endian = true);
std::string PcapngBlock(uint32_t type, std::string body, bool big_endian = false);
// An Ethernet frame to one host; and one with an IPv4 packet from the client.
std::string EthernetFrame(uint16_t type, std::string_view payload);
std::string IpFrame(uint8_t protocol, const std::string& payload);

std::string WriteCapture(const std::vector<Packet>& packets, const CaptureForm& form = {});

}  // namespace nfsxdr::testing

#endif  // NFSXDR_TESTS_SUPPORT_CAPTURE_WRITER_H_
