#include "tests/cli/capture_trial.h"

#include <algorithm>
#include <initializer_list>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "nfsxdr/walk/wire.h"

namespace nfsxdr::testing {
namespace {

std::string RecordOf(std::initializer_list<uint32_t> words, std::string_view data = {}) {
  const size_t padded = (data.size() + 3) / 4 * 4;
  std::vector<std::byte> bytes;
  internal::AppendWord(bytes, 0x80000000 | (4 * words.size() + padded));
  for (const uint32_t word : words) internal::AppendWord(bytes, word);
  return std::string(internal::AsText(bytes)).append(data).append(padded - data.size(), '\0');
}

// Which bytes of one side's stream the capture has.
std::string Captured(const std::vector<Packet>& packets, int sender, uint32_t first_sequence,
                     size_t kept) {
  std::string captured;
  for (const Packet& packet : packets) {
    if (packet.sender != sender || packet.payload.empty()) continue;
    const size_t start = packet.sequence - first_sequence - 1;
    const size_t size = std::min(kept, packet.payload.size());
    captured.resize(std::max(captured.size(), start + size), '-');
    captured.replace(start, size, size, '+');
  }
  return captured;
}

}  // namespace

std::string WriteCall(uint32_t xid, std::string_view data) {
  const auto size = static_cast<uint32_t>(data.size());
  return RecordOf({xid, 0, 2, 100003, 4, 1, 0, 0, 0, 0, 0, 2, 1, 38, 0, 0, 0, 0, 0, 0, 0, size},
                  data);
}

std::string WriteReply(uint32_t xid) {
  return RecordOf({xid, 1, 0, 0, 0, 0, 0, 0, 1, 38, 0, 2048, 0, 7, 7});
}

std::string ReadReply(uint32_t xid, std::string_view data) {
  return RecordOf({xid, 1, 0, 0, 0, 0, 0, 0, 1, 25, 0, 0, static_cast<uint32_t>(data.size())},
                  data);
}

std::vector<Packet> PacketsOf(const std::vector<SentRecord>& records, size_t segment_size,
                              Route route, uint32_t first_sequence) {
  TcpScript script = {route, {first_sequence, first_sequence}};
  script.Open();
  std::string burst;
  for (size_t i = 0; i < records.size(); ++i) {
    burst += records[i].wire;
    if (i + 1 < records.size() && records[i + 1].sender == records[i].sender) continue;
    script.Send(records[i].sender, std::exchange(burst, {}), segment_size);
  }
  script.Close();
  return std::move(script.packets);
}

void Reorder(std::vector<Packet>& packets, int rarity, Entropy& entropy) {
  for (size_t i = 3; i < packets.size(); ++i) {
    if (!entropy.OneIn(rarity)) continue;
    std::swap(packets[i], packets[std::min(packets.size() - 1, i + 1 + entropy.UpTo(5))]);
  }
}

// Some repeats are only a part of the packet.
void Repeat(std::vector<Packet>& packets, int rarity, Entropy& entropy) {
  for (size_t i = packets.size(); i-- > 0;) {
    if (!entropy.OneIn(rarity)) continue;
    Packet copy = packets[i];
    if (entropy.OneIn(2)) {
      const size_t skip = entropy.UpTo(copy.payload.size());
      copy.sequence += skip;
      copy.payload.erase(0, skip);
    }
    const size_t at = std::min(packets.size(), i + 1 + entropy.UpTo(8));
    packets.insert(packets.begin() + at, std::move(copy));
  }
}

void Lose(std::vector<Packet>& packets, int rarity, Entropy& entropy) {
  std::erase_if(packets, [&](const Packet& packet) {
    return !packet.payload.empty() && entropy.OneIn(rarity);
  });
}

Findings ReadFindings(std::string_view capture, const capture::CaptureLimits& limits) {
  struct Sink final : capture::TrafficSink {
    void OnExchange(const capture::Exchange& exchange) override {
      if (exchange.call) found.messages.push_back(*exchange.call);
      if (exchange.reply) found.messages.push_back(*exchange.reply);
      found.pairs += exchange.call && exchange.reply ? 1 : 0;
    }
    void OnGap(const capture::Gap& gap) override { found.gaps.push_back(gap); }
    void OnUnread(const capture::Unread& unread) override {
      found.unread[std::string(unread.what)] += unread.packets;
    }
    void OnClose(const capture::Connection&) override { ++found.closed; }
    Findings found;
  } sink;
  sink.found.status = capture::ReadCapture(
      *capture::OpenMemory({"test", internal::AsBytes(capture), nullptr}), sink, limits);
  return std::move(sink.found);
}

std::string Judge(const std::vector<SentRecord>& records, const std::vector<Packet>& packets,
                  const Findings& findings, uint32_t first_sequence, size_t kept) {
  std::multimap<std::string_view, const capture::Message*> found;
  bool names_a_loss = !findings.gaps.empty();
  constexpr size_t kName = 12;  // A mark, an xid and a type.
  for (const capture::Message& message : findings.messages) {
    found.emplace(internal::AsText(message.wire()).substr(0, kName), &message);
    names_a_loss |= message.damage != capture::Damage::kNone;
  }
  const std::string captured[] = {Captured(packets, 0, first_sequence, kept),
                                  Captured(packets, 1, first_sequence, kept)};
  size_t offsets[2] = {};
  for (const auto& [sender, wire] : records) {
    const size_t start = std::exchange(offsets[sender], offsets[sender] + wire.size());
    const bool is_whole =
        std::min(captured[sender].find('-', start), captured[sender].size()) >= offsets[sender];
    const std::string place = absl::StrCat("the record at ", start, " of side ", sender);
    const auto match = found.find(std::string_view(wire).substr(0, kName));
    if (match == found.end()) {
      if (is_whole) return place + " was not found";
      continue;
    }
    const capture::Message& message = *found.extract(match).mapped();
    if (message.place.stream != sender) return place + " has the wrong side";
    if (!wire.starts_with(internal::AsText(message.wire()))) return place + " has wrong bytes";
    if (is_whole != (message.damage == capture::Damage::kNone) ||
        is_whole != (message.wire().size() == wire.size())) {
      return place + " has the wrong damage: " + message.DamageText();
    }
  }
  for (const auto& [name, message] : found) {
    if (name.size() == kName) {
      return absl::StrCat("no message was sent at ", message->place.offset, " of side ",
                          message->place.stream);
    }
  }
  const bool has_loss = std::any_of(captured, captured + 2, [](const std::string& bytes) {
    return bytes.find("+-") != std::string::npos;
  });
  return has_loss && !names_a_loss ? "no loss was named" : "";
}

}  // namespace nfsxdr::testing
