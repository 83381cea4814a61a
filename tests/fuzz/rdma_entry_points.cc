#include "tests/fuzz/rdma_entry_points.h"

#include <algorithm>
#include <deque>

#include "nfsxdr/rdma/requester.h"
#include "nfsxdr/rdma/responder.h"
#include "nfsxdr/rpc/universal_address.h"
#include "nfsxdr/testing/geometry.h"
#include "nfsxdr/walk/wire.h"
#include "tests/support/require.h"

namespace nfsxdr::testing {
namespace {

using SendBuffer = InlineXdrBuf<4096, 256>;

// A peer that may change one word of what it sends. Returns whether it did.
bool PerhapsDamage(Encoding& send, Entropy& choices) {
  if (!choices.OneIn(2)) return false;
  const size_t word = choices.UpTo(internal::Min<size_t>(send.size() / 4 - 1, 40));
  internal::SetWordAt(send, 4 * word, static_cast<uint32_t>(choices.Number(32)));
  return true;
}

// The requester's registered memory. A handle is an index, and offsets start at 0.
struct Registrations {
  RdmaSegment Add(std::span<std::byte> bytes) {
    regions.push_back(bytes);
    return {static_cast<uint32_t>(regions.size() - 1), static_cast<uint32_t>(bytes.size()), 0};
  }

  RdmaBuffer Offer(Entropy& choices) {
    const std::span<std::byte> all = memory.emplace_back(choices.UpTo(400));
    std::vector<RdmaSegment>& parts = segments.emplace_back();
    for (std::span<std::byte> rest = all; !rest.empty();) {
      parts.push_back(Add(rest.first(choices.OneIn(2) ? rest.size() : choices.UpTo(rest.size()))));
      rest = rest.subspan(parts.back().length);
      if (parts.size() == 4) break;
    }
    return {parts, all};
  }

  // Empty where a device would refuse the access.
  std::span<std::byte> Find(const RdmaSegment& segment) const {
    if (segment.handle >= regions.size()) return {};
    const std::span<std::byte> region = regions[segment.handle];
    const bool inside =
        segment.offset <= region.size() && segment.length <= region.size() - segment.offset;
    return inside ? region.subspan(segment.offset, segment.length) : std::span<std::byte>();
  }

  std::vector<std::span<std::byte>> regions;
  std::deque<Encoding> memory;
  std::deque<std::vector<RdmaSegment>> segments;
};

// The payload is the body of both the call and the reply. Undamaged, each arrives as it was sent.
template <uint32_t kVersion, uint32_t kProcedure>
void RunExchange(const EntryPoint&, Encoding& body, Entropy& choices) {
  body.resize(body.size() / 4 * 4);
  Encoding call = EncodeBothWays(choices, CallHeader{1, 100003, kVersion, kProcedure});
  Encoding reply = EncodeBothWays(choices, ReplyHeader{.xid = 1});
  internal::Append(call, body);
  internal::Append(reply, body);
  // Padding is not sent in a chunk, and comes back as zeros.
  const auto is_same = [](const Bytes& received, const Encoding& sent) {
    const Encoding bytes = ToVector(received);
    return std::ranges::equal(bytes, sent,
                              [](std::byte a, std::byte b) { return a == b || a == std::byte{}; });
  };

  Registrations memory;
  std::vector<RdmaBuffer> write_chunks(choices.UpTo(3));
  for (RdmaBuffer& chunk : write_chunks) chunk = memory.Offer(choices);
  RdmaRequester requester(
      {.inline_threshold = choices.UpTo(1024),
       .write_chunks = write_chunks,
       .reply_chunk = choices.OneIn(2) ? std::optional(memory.Offer(choices)) : std::nullopt});
  SendBuffer call_buffer;
  Encoder call_encoder(call_buffer);
  const auto expose = [&](const Bytes& bytes) {
    const size_t length = choices.OneIn(2) ? bytes.size() : choices.UpTo(bytes.size());
    return memory.Add(memory.memory.emplace_back(ToVector(bytes.Slice(0, length))));
  };
  if (!requester.EncodeCall(call, call_encoder, expose)) return;
  Encoding call_send = ToVector(call_buffer.bytes());
  bool damaged = PerhapsDamage(call_send, choices);

  RdmaResponder responder(call_send,
                          {.inline_threshold = choices.UpTo(1024), .max_read_size = 1 << 16});
  Encoding fetched;
  for (const RdmaReadSegment& read : responder.reads())
    internal::Append(fetched, memory.Find(read.target));
  fetched.resize(responder.read_size());
  iovec pieces[64];
  const std::optional<Bytes> assembled = responder.AssembleCall(fetched, pieces);
  NFSXDR_REQUIRE(damaged || call.size() > 1 << 16 || (assembled && is_same(*assembled, call)));
  SendBuffer reply_buffer;
  Encoder reply_encoder(reply_buffer);
  const bool replied =
      responder.EncodeReply(reply, reply_encoder, [&](const RdmaSegment& to, const Bytes& from) {
        NFSXDR_REQUIRE(from.CopyTo(memory.Find(to)) == to.length || damaged);
      });
  NFSXDR_REQUIRE(replied == responder.error().ok());
  if (!replied && !responder.EncodeRefusal(reply_encoder)) return;
  Encoding reply_send = ToVector(reply_buffer.bytes());
  damaged |= PerhapsDamage(reply_send, choices);

  const std::optional<Bytes> received = requester.AssembleReply(reply_send, pieces);
  NFSXDR_REQUIRE(received.has_value() == requester.error().ok());
  const bool arrived = received && is_same(*received, reply);
  NFSXDR_REQUIRE(damaged || arrived == replied);
}

void RunAddress(const EntryPoint&, Encoding& text, Entropy&) {
  SocketAddress address;
  if (!ParseUniversalAddress(text, address).ok()) return;
  UniversalAddressStorage storage;
  SocketAddress again;
  NFSXDR_REQUIRE(
      ParseUniversalAddress(PrintUniversalAddress(address.get(), storage).value(), again).ok());
  NFSXDR_REQUIRE(Bytes(address.get(), address.size()) == Bytes(again.get(), again.size()));
}

Encoding MakeAddress(Entropy& entropy) {
  return ToVector(entropy.OneIn(2) ? "192.0.2.7.8.1" : "2001:db8::1.203.81");
}

}  // namespace

std::vector<EntryPoint> RdmaEntryPoints() {
  return {{schema::FindType("COMPOUND4args"), RunExchange<4, 1>},
          {schema::FindType("COMPOUND4res"), RunExchange<4, 1>},
          {schema::FindType("READ3res"), RunExchange<3, 6>},
          {schema::FindType("WRITE3args"), RunExchange<3, 7>},
          {nullptr, RunAddress, MakeAddress}};
}

}  // namespace nfsxdr::testing
