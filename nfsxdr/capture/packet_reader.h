// Finds the RPC messages in captured packets, in memory that does not grow with their number.

#ifndef NFSXDR_CAPTURE_PACKET_READER_H_
#define NFSXDR_CAPTURE_PACKET_READER_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "nfsxdr/capture/conversation.h"
#include "nfsxdr/capture/exchange.h"
#include "nfsxdr/capture/ip_fragments.h"
#include "nfsxdr/capture/packet.h"
#include "nfsxdr/capture/tcp_connection.h"
#include "nfsxdr/capture/tunnels.h"

namespace nfsxdr::capture {

struct CaptureLimits {
  size_t flows = 16384;                   // Connections and pairs of UDP ports, RPC or not.
  size_t unfinished = size_t{256} << 20;  // Bytes of all flows that are not yet in a message.
  size_t unanswered = size_t{128} << 20;  // Bytes of messages that wait for their partners.
};

class PacketReader {
 public:
  PacketReader(std::string file, CaptureLimits limits, TrafficSink& sink)
      : limits_(limits), recording_{std::move(file), sink} {}

  // Without a link type, the packet is only counted.
  void Add(std::optional<int> link_type, Payload frame, PacketTime time);
  // Gives the sink all that still waits.
  void Finish();

  uint64_t packets() const { return packets_; }
  uint64_t messages() const { return recording_.messages; }
  // This helps to say why there was no message.
  bool has_snapped_packets() const { return has_snapped_packets_; }

 private:
  // The lesser end is first. The flag is set for TCP.
  using Key = std::pair<std::array<Endpoint, 2>, bool>;

  // How packets of one direction have come.
  struct Path {
    size_t network = 0;
    int side = 0;
    int depth = 0;
    uint8_t hops_left = 0;

    bool operator==(const Path&) const = default;
  };

  struct Flow;
  using Flows = std::list<Flow>;
  using Waiters = std::list<std::pair<Flows::iterator, Progress>>;

  struct Flow {
    Flow(const Key& key, const Network& network, Recording& recording);

    bool Claims(const Path& path, const Segment& segment) const;

    Key key;
    uint64_t born = 0;  // The capture's bytes until then.
    std::vector<Path> paths;
    std::optional<uint32_t> last_xids[2];  // Over UDP, by side.
    Conversation conversation;
    std::optional<TcpConnection> tcp;
    bool is_open_rpc = false;  // Its index in flows_. Such flows are the last to be dropped.
    size_t memory = 0;
    std::optional<Waiters::iterator> waiter;
  };

  void AddContents(Contents contents, Network network, Stamp stamp, bool is_snapped);
  void AddSegment(const Segment& segment, const Network& network, Stamp stamp, bool is_snapped);
  void AddDatagram(Flow& flow, int side, const Payload& payload, Stamp stamp, bool is_snapped);
  std::optional<Flows::iterator> Find(const Key& key, const Path& path,
                                      const Segment& segment) const;
  Flows::iterator Create(const Key& key, const Network& network);
  void Account(Flows::iterator flow);
  void Remove(Flows::iterator flow);
  void Advance(PacketTime time, size_t bytes);
  void GiveUpFragments(const std::optional<Progress>& now);
  void Expire();
  void KeepWithinLimits();

  CaptureLimits limits_;
  Recording recording_;
  IpFragments fragments_;
  // Other flows, and open ones of RPC, which make way last. The longest silent is first.
  Flows flows_[2];
  std::map<std::pair<Key, size_t>, Flows::iterator> by_key_;  // With each network of its paths.
  Waiters waiters_;  // The flows that time may change, and when each was last looked at.
  size_t memory_ = 0;
  uint64_t packets_ = 0;
  PacketTime latest_{};
  bool has_snapped_packets_ = false;
};

}  // namespace nfsxdr::capture

#endif  // NFSXDR_CAPTURE_PACKET_READER_H_
