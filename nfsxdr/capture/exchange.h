// The RPC messages that are found in a packet capture or in saved TCP streams, and who gets them.

#ifndef NFSXDR_CAPTURE_EXCHANGE_H_
#define NFSXDR_CAPTURE_EXCHANGE_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace nfsxdr::capture {

inline constexpr char kSnapAdvice[] = "the capture's snap length is too short (tcpdump takes -s 0)";

using PacketTime = std::chrono::sys_time<std::chrono::nanoseconds>;

// One TCP connection, one pair of UDP ports, or the saved streams.
struct Connection {
  enum class Kind { kSaved, kTcp, kUdp };

  Kind kind = Kind::kSaved;
  uint64_t number = 1;  // From 1. A connection that reuses the ports of another has its own.
  // The client and the server, as "192.0.2.1:2049" or "[::1]:2049". Empty for saved streams.
  std::string ends[2] = {};
  std::string files[2] = {};  // The name of the file that holds each stream, for messages.
  // The tunnels and tags around its first packet, such as "VLAN 7, VXLAN 5001". Mostly empty.
  std::string network{};

  // One of `ends`, with the network if there is one. Two hosts that differ in this are not the
  // same.
  std::string Host(int end) const {
    return network.empty() ? ends[end] : ends[end] + " in " + network;
  }
};

// Where something lies.
struct Place {
  std::shared_ptr<const Connection> connection{};
  int stream = 0;       // 0 for what the client sent, 1 for what the server sent.
  uint64_t offset = 0;  // In that stream. A capture's streams start at their first captured byte.
  // In a capture, the packet that holds its last byte, counted from 1 as Wireshark does. Else 0.
  uint64_t packet = 0;
  PacketTime time{};  // Of that packet.

  // What goes before an offset in a complaint: "v4.2.calls", or
  // "a.pcap: packet 17, 192.0.2.1:900 > 192.0.2.2:2049".
  std::string Name() const;
};

// Why a message is not whole.
enum class Damage {
  kNone,
  kStreamEnds,  // Its stream ends inside it.
  kLost,        // The capture lacks a packet of it.
  kSnapped,     // The capture kept only the start of a packet of it.
  kTooLong,     // It passes a limit of the capture reader.
  // The next message starts before the end that its record mark gives. In a capture the mark is
  // wrong. A saved stream may instead have lost bytes, anywhere in the message.
  kOverlapped,
  // All its bytes seem to be there, but no record follows it in its saved stream. So a loss may
  // have begun inside it.
  kDoubtful,
};

// One record, or one datagram. A copy is cheap, and keeps the bytes alive.
class Message {
 public:
  // `wire` has the record marks, if `marked`. It is kept alive by `owner`.
  Message(std::span<const std::byte> wire, bool marked, std::shared_ptr<const void> owner);

  // The message without its record marks. Under kStreamEnds, kLost, kSnapped and kTooLong, it
  // stops before the first byte that is missing. Valid as long as this object.
  std::span<const std::byte> bytes() const;
  // A copy of at most its first `size` bytes.
  std::vector<std::byte> Start(size_t size) const;
  std::span<const std::byte> wire() const { return wire_; }

  // Where in the stream a byte of bytes() lies.
  uint64_t StreamOffset(size_t message_offset) const;

  // Nothing if it is too short to have an xid and a type.
  std::optional<uint32_t> xid() const { return xid_; }
  bool is_reply() const { return is_reply_; }

  // `damage` in words, such as "the stream ends inside the record at offset 68". Empty for kNone.
  std::string DamageText() const;

  Place place;  // The offset is that of its first record mark.
  Damage damage = Damage::kNone;
  uint64_t missing = 0;  // How many more bytes its record marks or its UDP header promise.
  bool repeats = false;  // It is a call with the xid of a recent one: a retransmission.

 private:
  std::span<const std::byte> wire_;
  bool marked_;
  std::shared_ptr<const void> owner_;
  std::optional<uint32_t> xid_;
  bool is_reply_ = false;
  mutable std::shared_ptr<const std::vector<std::byte>> joined_;  // If it has several fragments.
};

// A call and its reply, or one of them alone. A record that is neither stands as a call.
// The call of a callback is in stream 1.
struct Exchange {
  std::optional<Message> call{};
  std::optional<Message> reply{};
  // For a reply that is alone because its call went out in a recent exchange: the start of that
  // call, with its whole RPC header.
  std::span<const std::byte> earlier_call{};
};

// A stretch of a stream that belongs to no message that was found. Whole messages may be in it.
struct Gap {
  enum class Cause {
    kStart,    // The stream starts inside a message.
    kLost,     // The capture lacks packets.
    kSnapped,  // The capture kept only the start of packets.
    kTooLong,  // The rest of a message with Damage::kTooLong.
    kTls,      // The rest of the stream is encrypted.
    // No record starts where the one before it ends. In a capture, which shows that nothing was
    // lost, the sender's framing is wrong. A saved stream may instead have lost bytes.
    kFraming,
  };

  Place place{};  // The offset is where it starts.
  Cause cause = Cause::kLost;
  uint64_t lost = 0;               // Bytes that are not in the capture.
  uint64_t skipped = 0;            // Bytes that are there.
  std::vector<std::byte> start{};  // The first few of those.

  // For example "1448 bytes were not captured, and 600 more were skipped to find a message".
  std::string Text() const;
};

// Packets of a capture that may be NFS, and were not read.
struct Unread {
  std::string_view file;
  std::string_view what;  // Such as "IPsec". A capture has at most kMaxUnreadKinds of these.
  uint64_t packet = 0;    // The first.
  uint64_t packets = 1;
};
inline constexpr size_t kMaxUnreadKinds = 32;

// Gets every message once. What it is given is valid during the call.
//
// From a capture, an exchange comes when its second message does, so an exchange comes after
// every one whose reply its call could depend on. A message that is alone comes when its partner
// is given up on, which may be much later. From saved streams, which have no clock, exchanges come
// in the order of the client's stream.
class TrafficSink {
 public:
  virtual ~TrafficSink() = default;

  virtual void OnExchange(const Exchange& exchange) = 0;
  // Comes before the exchanges of the messages that follow it in its stream.
  virtual void OnGap(const Gap& gap) = 0;
  // Comes as soon as it is known, which is mostly for each packet.
  virtual void OnUnread(const Unread& /*unread*/) {}
  // Nothing more will come from this connection.
  virtual void OnClose(const Connection& /*connection*/) {}
  // The reader is about to wait for a pipe, so this is the time to flush output.
  virtual void OnWait() {}
};

}  // namespace nfsxdr::capture

#endif  // NFSXDR_CAPTURE_EXCHANGE_H_
