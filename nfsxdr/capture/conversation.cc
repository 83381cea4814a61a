#include "nfsxdr/capture/conversation.h"

#include <algorithm>
#include <utility>

namespace nfsxdr::capture {
namespace {

constexpr size_t kMostKept = 64;
constexpr size_t kKeptOverhead = 512;
constexpr std::string_view kTls = "RPC inside TLS";

bool IsTlsRecord(const Payload& payload) {
  constexpr uint32_t kFirstType = 20, kLastType = 23, kLongest = (1 << 14) + 2048;
  return payload.Number(0, 1) - kFirstType <= kLastType - kFirstType &&
         payload.Number(1, 2) - 0x0301 <= 2 && payload.Number(3, 2) <= kLongest;
}

// The frames that open MPA (RFC 5044), or a Send (RFC 5040) that starts with RFC 8166's header.
bool IsIwarp(const Payload& payload) {
  const std::string_view text = internal::AsText(payload.bytes);
  if (text.starts_with("MPA ID Req Frame") || text.starts_with("MPA ID Rep Frame")) return true;
  constexpr uint32_t kFirstSend = 0x4143, kLastSend = 0x4146;
  return payload.Number(2, 2) - kFirstSend <= kLastSend - kFirstSend && payload.Number(8, 4) == 0 &&
         payload.Number(16, 4) == 0 && payload.Number(24, 4) == 1;
}

}  // namespace

void Recording::NoteUnread(std::string_view what, uint64_t packet, uint64_t packets) {
  if (unread_kinds.size() + 1 < kMaxUnreadKinds) unread_kinds.emplace(what);
  sink.OnUnread({file, unread_kinds.contains(what) ? what : "yet other kinds", packet, packets});
}

void Conversation::Add(Message message, bool starts_packet) {
  if (!is_rpc()) {
    const ByteSpan wire = message.wire();
    const HeaderGuess header = kind_ == Connection::Kind::kTcp
                                   ? GuessRecord(wire)
                                   : GuessMessage(wire, message.damage == Damage::kNone);
    if (!Convinces(message, header, starts_packet)) {
      return Keep({std::move(message), header, wire.size() + kKeptOverhead});
    }
    const int sender = message.place.stream;
    Open(NfsClient().value_or(header.is_reply || header.is_callback ? 1 - sender : sender));
  }
  ++recording_.messages;
  message.place = InConnection(message.place);
  recording_.pairing.Add(std::move(message), recording_.now.time.count());
}

void Conversation::Add(Gap gap) {
  if (gap.cause == Gap::Cause::kTls && is_rpc()) unread_ = kTls;
  if (!is_rpc()) return Keep({.event = std::move(gap), .memory = kKeptOverhead});
  gap.place = InConnection(gap.place);
  recording_.sink.OnGap(gap);
}

void Conversation::Inspect(const Payload& payload, Stamp stamp) {
  if (packets_++ == 0) first_packet_ = stamp.packet;
  if (unread_.empty() && !is_rpc()) {
    // RFC 9289's name for RPC, in a ClientHello.
    const auto names_rpc = [&] {
      return payload.Number(0, 1) == 22 &&
             internal::AsText(payload.bytes).find("\6sunrpc") != std::string_view::npos;
    };
    if (IsTlsRecord(payload) && (NfsClient() || names_rpc())) unread_ = kTls;
    if (IsIwarp(payload)) unread_ = "RDMA (iWARP)";
  }
  if (!unread_.empty()) recording_.NoteUnread(unread_, stamp.packet);
}

bool Conversation::HasPartner(int side, const HeaderGuess& header) const {
  if (is_rpc())
    return recording_.pairing.Awaits(*connection_, side ^ *client_, header.xid, header.is_reply);
  return std::any_of(kept_.begin(), kept_.end(), [&](const Kept& kept) {
    return kept.header.fit == Fit::kYes && kept.header.xid == header.xid &&
           kept.header.is_reply != header.is_reply &&
           std::get<Message>(kept.event).place.stream != side;
  });
}

void Conversation::Forget() {
  kept_ = std::vector<Kept>();
  memory_ = 0;
}

void Conversation::Close() {
  if (!is_rpc() && unread_.empty() && NfsClient()) {
    if (is_not_rpc_) {
      recording_.NoteUnread(kNotRpcOnNfsPort, first_packet_, packets_);
    } else if (!kept_.empty()) {
      Open(*NfsClient());  // The gaps tell why no message was found.
    }
  }
  if (is_rpc()) recording_.pairing.Close(*connection_);
  Forget();
}

// The side that talks to NFS's port, if one does.
std::optional<int> Conversation::NfsClient() const {
  for (const int side : {0, 1}) {
    if (ends_[1 - side].port == kNfsPort && client_.value_or(side) == side) return side;
  }
  return std::nullopt;
}

bool Conversation::Convinces(const Message& message, const HeaderGuess& header,
                             bool starts_packet) const {
  if (header.fit == Fit::kNo || !header.has_xid) return false;
  if (NfsClient() || HasPartner(message.place.stream, header)) return true;
  if (is_not_rpc_ || !starts_packet) return false;
  if (kind_ == Connection::Kind::kUdp) return header.fit == Fit::kYes && !header.is_reply;
  // Many protocols have a length and then small integers, but none sets the length's top bit.
  return MeasureRecord(message.wire()).tail.is_last &&
         (header.fit == Fit::kYes || !header.is_reply);
}

void Conversation::Keep(Kept kept) {
  memory_ += kept.memory;
  kept_.push_back(std::move(kept));
  if (kept_.size() <= kMostKept) return;
  memory_ -= kept_.front().memory;
  kept_.erase(kept_.begin());
}

void Conversation::Open(int client) {
  SetClient(client);
  unread_ = {};
  connection_ = std::make_shared<Connection>(
      Connection{.kind = kind_,
                 .number = ++recording_.connections,
                 .ends = {ends_[*client_].Text(), ends_[1 - *client_].Text()},
                 .files = {recording_.file, recording_.file},
                 .network = network_});
  for (Kept& kept : kept_) {
    if (Gap* gap = std::get_if<Gap>(&kept.event)) {
      Add(std::move(*gap));
    } else {
      Add(std::get<Message>(std::move(kept.event)), false);
    }
  }
  Forget();
}

Place Conversation::InConnection(Place place) const {
  place.connection = connection_;
  place.stream ^= *client_;
  return place;
}

}  // namespace nfsxdr::capture
