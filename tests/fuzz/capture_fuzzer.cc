// Packet captures, as the nfsxdr command reads and prints them.

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "nfsxdr/cli/rpc_printer.h"
#include "nfsxdr/testing/geometry.h"
#include "nfsxdr/walk/escape.h"
#include "nfsxdr/walk/text_writer.h"
#include "nfsxdr/walk/wire.h"
#include "tests/cli/capture_trial.h"
#include "tests/fuzz/entry_points.h"
#include "tests/support/require.h"

namespace nfsxdr::testing {
namespace {

using Link = CaptureForm::Link;

// Holds the reader to what TrafficSink promises.
class Printer final : public capture::TrafficSink {
 public:
  void OnExchange(const capture::Exchange& exchange) override {
    NFSXDR_REQUIRE(exchange.call || exchange.reply);
    NFSXDR_REQUIRE(!exchange.call || !exchange.reply ||
                   exchange.call->xid() == exchange.reply->xid());
    cli::PrintExchange(exchange, writer_,
                       [&](const capture::Place& place, const internal::WalkResult& result) {
                         Note(place, result.error ? result.error->ToString() : "");
                       });
  }

  void OnGap(const capture::Gap& gap) override { Note(gap.place, gap.Text()); }

  void OnUnread(const capture::Unread& unread) override {
    NFSXDR_REQUIRE(unread.packet != 0 && unread.packets != 0 && !unread.what.empty());
    if (unread_.emplace(unread.what).second) text_.append(unread.what);
    NFSXDR_REQUIRE(unread_.size() <= capture::kMaxUnreadKinds);
  }

  void OnClose(const capture::Connection& connection) override {
    NFSXDR_REQUIRE(closed_.insert(connection.number).second);
  }

  void Finish(const absl::Status& status) {
    NFSXDR_REQUIRE(std::includes(closed_.begin(), closed_.end(), seen_.begin(), seen_.end()));
    text_.append(std::string(status.message()));
    NFSXDR_REQUIRE(!text_.empty() && internal::IsUtf8(text_));
    NFSXDR_REQUIRE(std::none_of(text_.begin(), text_.end(), [](unsigned char c) {
      return (c < ' ' && c != '\n') || c == 0x7f;
    }));
  }

 private:
  void Note(const capture::Place& place, const std::string& complaint) {
    NFSXDR_REQUIRE(place.packet != 0 && !closed_.contains(place.connection->number));
    seen_.insert(place.connection->number);
    text_.append(place.Name()).append(complaint);
  }

  std::string text_;
  internal::TextWriter writer_{text_};
  std::set<std::string> unread_;
  std::set<uint64_t> seen_;
  std::set<uint64_t> closed_;
};

void Read(std::string_view capture, Entropy& choices) {
  const capture::CaptureLimits tight = {1 + choices.UpTo(2), choices.UpTo(1000),
                                        choices.UpTo(2000)};
  Printer printer;
  printer.Finish(
      capture::ReadCapture(*capture::OpenMemory({"capture", internal::AsBytes(capture), nullptr}),
                           printer, choices.OneIn(3) ? tight : capture::CaptureLimits()));
}

std::vector<SentRecord> MakeRecords(Entropy& entropy) {
  std::vector<SentRecord> records;
  for (uint32_t xid = 1, last = 1 + entropy.UpTo(3); xid <= last; ++xid) {
    const std::string data(entropy.UpTo(120), entropy.OneIn(2) ? 'x' : '\0');
    records.push_back({0, WriteCall(xid, data)});
    records.push_back({1, entropy.OneIn(2) ? WriteReply(xid) : ReadReply(xid, data)});
  }
  return records;
}

Route MakeRoute(Entropy& entropy) {
  return {.server_port = static_cast<uint16_t>(entropy.OneIn(2) ? 2049 : 111)};
}

CaptureForm MakeForm(Entropy& entropy) {
  constexpr Link kLinks[] = {Link::kEthernet, Link::kCooked, Link::kCooked2, Link::kIpoib,
                             Link::kNull,     Link::kLoop,   Link::kRaw};
  const size_t link = entropy.UpTo(std::size(kLinks) - 1);
  std::vector<Tunnel> tunnels(link < 4 && entropy.OneIn(2) ? entropy.UpTo(3) : 0);
  for (Tunnel& tunnel : tunnels) {
    tunnel = {.kind = static_cast<Tunnel::Kind>(entropy.UpTo(Tunnel::kKinds - 1)),
              .ipv6 = entropy.OneIn(4)};
  }
  return {.file = static_cast<CaptureForm::File>(entropy.UpTo(4)),
          .link = kLinks[link],
          .vlans = link < 2 ? static_cast<int>(entropy.UpTo(2)) : 0,
          .ipv6 = entropy.OneIn(3),
          .options = entropy.OneIn(4),
          .no_length = entropy.OneIn(8),
          .tunnels = std::move(tunnels),
          .fragment_size = entropy.OneIn(4) ? 96 : SIZE_MAX};
}

Encoding MakeFile(Entropy& entropy) {
  const std::vector<SentRecord> records = MakeRecords(entropy);
  std::vector<Packet> packets = PacketsOf(records, 100 + entropy.UpTo(200), MakeRoute(entropy));
  if (entropy.OneIn(4)) {
    packets.clear();
    for (const auto& [sender, wire] : records)
      packets.push_back({{.udp = true}, sender, wire.substr(4)});
  }
  if (entropy.OneIn(2))
    packets.erase(packets.begin(), packets.begin() + entropy.UpTo(packets.size() / 2));
  Lose(packets, 8, entropy);
  Reorder(packets, 8, entropy);
  Repeat(packets, 8, entropy);
  CaptureForm form = MakeForm(entropy);
  if (entropy.OneIn(6)) form.snap_length = 40 + entropy.UpTo(160);
  std::string capture = WriteCapture(packets, form);
  if (form.file >= CaptureForm::File::kPcapng && entropy.OneIn(2)) {
    // An interface with a clock of its own, and the same addresses in another network.
    const bool big = form.file == CaptureForm::File::kBigEndianPcapng;
    capture += PcapngBlock(1,
                           Fields({{1, 2},
                                   {0, 6},
                                   {9, 2},
                                   {1, 2},
                                   {entropy.Bits(8), 1},
                                   {0, 3},
                                   {14, 2},
                                   {8, 2},
                                   {entropy.Number(64), 8}},
                                  big),
                           big);
    capture += WriteCapture(packets, MakeForm(entropy));
  }
  return ToVector(capture);
}

void RunFile(const EntryPoint&, Encoding& file, Entropy& choices) {
  Read(internal::AsText(file), choices);
}

Encoding MakeStream(Entropy& entropy) {
  std::string stream;
  for (const SentRecord& record : MakeRecords(entropy)) stream += record.wire;
  return ToVector(stream);
}

// Any bytes in sound packets, some of which have any flags and numbers.
void RunStream(const EntryPoint&, Encoding& stream, Entropy& choices) {
  const std::string bytes(internal::AsText(stream));
  std::vector<Packet> packets =
      PacketsOf({{0, bytes}, {1, bytes}}, 8 + choices.UpTo(300), MakeRoute(choices));
  for (Packet& packet : packets) {
    if (choices.OneIn(40)) packet.flags = choices.Bits(5);
    if (choices.OneIn(40)) packet.sequence += choices.Number(32);
    if (choices.OneIn(40)) packet.ack += choices.Number(32);
    if (choices.OneIn(10)) packet.delay = choices.Number(32);
  }
  Lose(packets, 12, choices);
  Reorder(packets, 8, choices);
  Read(WriteCapture(packets), choices);
}

// Any bytes behind each number that announces a tunnel, or a protocol that is not read.
void RunTunnel(const EntryPoint&, Encoding& bytes, Entropy& choices) {
  constexpr uint16_t kTypes[] = {64, 0x8100, 0x8847, 0x8864, 0x88e5, 0x8915, 0x894f, 0x88b5};
  constexpr uint16_t kPorts[] = {53, 1194, 2049, 4500, 4754, 4789, 4790, 4791, 6081, 6635, 7471};
  const std::string payload(internal::AsText(bytes));
  CaptureWriter writer;
  std::string capture =
      writer.Header() + writer.Record(IpFrame(choices.Bits(8), payload)) +
      writer.Record(EthernetFrame(kTypes[choices.UpTo(std::size(kTypes) - 1)], payload));
  const Route route = {.server_port = kPorts[choices.UpTo(std::size(kPorts) - 1)],
                       .udp = choices.OneIn(2)};
  capture += writer.Records({route, 0, payload})[0];
  Read(capture, choices);
}

Encoding MakeTunnel(Entropy& entropy) {
  const std::string starts[] = {
      "MPA ID Req Frame", Fields({{0x160301, 3}, {64, 2}}) + "\6sunrpc",
      Fields({{entropy.Bits(64), 8}}) + IpFrame(6, Fields({{0, 8}, {0x50, 5}, {0, 7}}))};
  return ToVector(starts[entropy.UpTo(2)]);
}

// However true messages are captured, just those are found.
void RunTrial(const EntryPoint&, Encoding&, Entropy& choices) {
  const std::vector<SentRecord> records = MakeRecords(choices);
  const auto first_sequence = static_cast<uint32_t>(choices.Number(32));
  std::vector<Packet> packets = PacketsOf(records, 16 + choices.UpTo(200), {}, first_sequence);
  packets.resize(packets.size() - 3);  // After the FINs, a repeated SYN is a new connection.
  Lose(packets, 12, choices);
  Reorder(packets, 6, choices);
  Repeat(packets, 6, choices);
  NFSXDR_REQUIRE_NO_FAULT(Judge(
      records, packets, ReadFindings(WriteCapture(packets, MakeForm(choices))), first_sequence));
}

}  // namespace

std::vector<EntryPoint> EntryPoints() {
  return {{nullptr, RunFile, MakeFile},
          {nullptr, RunFile, MakeFile},
          {nullptr, RunStream, MakeStream},
          {nullptr, RunTunnel, MakeTunnel},
          {nullptr, RunTrial, [](Entropy&) { return Encoding(1); }}};
}

}  // namespace nfsxdr::testing
