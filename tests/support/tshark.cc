#include "tests/support/tshark.h"

#include <algorithm>
#include <cstdint>

#include "absl/strings/str_split.h"
#include "nfsxdr/cli/traffic/streams.h"
#include "nfsxdr/print/internal/wire.h"
#include "tests/support/subprocess.h"

namespace nfsxdr::testing {
namespace {

// One TCP connection to port 2049, as a big-endian pcap file of bare IPv4 packets.
class Pcap {
 public:
  Pcap() {
    constexpr uint32_t kMagic = 0xa1b2c3d4;
    constexpr uint32_t kRawIp = 101;
    AppendWords({kMagic, 2 << 16 | 4, 0, 0, 0xffff, kRawIp});
  }

  // Returns the index of the record's last packet, which is where tshark shows it.
  size_t Add(const cli::Message& record) {
    constexpr size_t kSegmentSize = 60000;
    for (internal::ByteSpan rest = record.wire(); !rest.empty();) {
      const size_t size = std::min(rest.size(), kSegmentSize);
      AddPacket(record.place.stream, rest.first(size));
      rest = rest.subspan(size);
    }
    return packets_ - 1;
  }

  std::string_view contents() const { return internal::AsText(bytes_); }
  size_t packets() const { return packets_; }

 private:
  void AddPacket(int sender, internal::ByteSpan data) {
    constexpr uint32_t kAddresses[] = {0x7f000001, 0x7f000002};
    constexpr uint32_t kPorts[] = {900, 2049};
    const int receiver = 1 - sender;
    const auto size = static_cast<uint32_t>(40 + data.size());
    AppendWords({packets_++, 0, size, size});
    // tshark checks neither checksum unless asked to.
    AppendWords({0x45000000 | size, 0, 0x40060000, kAddresses[sender], kAddresses[receiver]});
    AppendWords(
        {kPorts[sender] << 16 | kPorts[receiver], sent_[sender], sent_[receiver], 0x5018ffff, 0});
    internal::Append(bytes_, data);
    sent_[sender] += data.size();
  }

  void AppendWords(std::initializer_list<uint32_t> words) {
    for (uint32_t word : words) internal::AppendWord(bytes_, word);
  }

  std::vector<std::byte> bytes_;
  uint32_t packets_ = 0;
  uint32_t sent_[2] = {1, 1};
};

}  // namespace

bool HaveTshark() { return RunProgram({"tshark", "--version"}).exit_code == 0; }

Dissection Dissect(std::span<const std::byte> from_client, std::span<const std::byte> from_server,
                   const std::vector<std::string>& fields) {
  Dissection result;
  Pcap pcap;
  std::vector<size_t> last_packets;
  for (const cli::Exchange& exchange : cli::ListExchanges(from_client, from_server)) {
    for (const bool is_reply : {false, true}) {
      const std::optional<cli::Message>& record = is_reply ? exchange.reply : exchange.call;
      if (!record) continue;
      last_packets.push_back(pcap.Add(*record));
      result.messages.emplace_back().is_reply = is_reply;
    }
  }

  // tshark prints a field that is named twice in one of its columns only.
  std::vector<std::string> columns = {"rpc.xid", "_ws.malformed", "_ws.expert.message"};
  for (const std::string& field : fields) {
    if (std::find(columns.begin(), columns.end(), field) == columns.end()) columns.push_back(field);
  }
  const TempFile file(pcap.contents());
  std::vector<std::string> command = {"tshark",    "-n", "-r",
                                      file.path(), "-d", "tcp.port==2049,rpc"};
  command.insert(command.end(), {"-T", "fields", "-E", "aggregator=\x1f"});
  for (const std::string& column : columns) command.insert(command.end(), {"-e", column});
  const ProgramResult run = RunProgram(command);
  const std::vector<std::string> lines = absl::StrSplit(run.out, '\n', absl::SkipEmpty());
  if (run.exit_code != 0 || lines.size() != pcap.packets()) {
    result.error = "tshark did not print one line for each packet: " + run.err;
    return result;
  }

  for (size_t i = 0; i < result.messages.size(); ++i) {
    std::vector<std::string> values = absl::StrSplit(lines[last_packets[i]], '\t');
    values.resize(columns.size());
    if (values[0].empty() || !values[1].empty()) {
      result.malformed.push_back("message " + std::to_string(i) + ": " +
                                 (values[0].empty() ? "not RPC" : values[1] + " " + values[2]));
    }
    for (const std::string& field : fields) {
      const size_t column = std::find(columns.begin(), columns.end(), field) - columns.begin();
      std::vector<std::string>& occurrences = result.messages[i].fields[field];
      if (!values[column].empty()) occurrences = absl::StrSplit(values[column], '\x1f');
    }
  }
  return result;
}

}  // namespace nfsxdr::testing
