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
  return {.file = static_cast<CaptureForm::File>(entropy.UpTo(2)),
          .link = kLinks[link],
          .vlans = link < 2 ? static_cast<int>(entropy.UpTo(2)) : 0,
          .ipv6 = entropy.OneIn(3),
          .options = entropy.OneIn(4),
          .no_length = entropy.OneIn(8),
          .tunnel = static_cast<CaptureForm::Tunnel>(entropy.OneIn(4) ? entropy.UpTo(2) : 0),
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
  const std::string capture = WriteCapture(packets, form);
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
          {nullptr, RunTrial, [](Entropy&) { return Encoding(1); }}};
}

}  // namespace nfsxdr::testing
