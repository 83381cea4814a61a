#include "tests/support/tshark.h"

#include <algorithm>

#include "absl/strings/str_split.h"
#include "nfsxdr/capture/streams.h"
#include "nfsxdr/walk/wire.h"
#include "tests/support/capture_writer.h"
#include "tests/support/subprocess.h"

namespace nfsxdr::testing {

bool HaveTshark() { return RunProgram({"tshark", "--version"}).exit_code == 0; }

Dissection Dissect(std::span<const std::byte> from_client, std::span<const std::byte> from_server,
                   const std::vector<std::string>& fields) {
  Dissection result;
  TcpScript script;
  std::vector<size_t> last_packets;
  for (const capture::Exchange& exchange : capture::ListExchanges(from_client, from_server)) {
    for (const bool is_reply : {false, true}) {
      const std::optional<capture::Message>& record = is_reply ? exchange.reply : exchange.call;
      if (!record) continue;
      constexpr size_t kSegmentSize = 60000;
      script.Send(record->place.stream, internal::AsText(record->wire()), kSegmentSize);
      last_packets.push_back(script.packets.size() - 1);  // That is where tshark shows it.
      result.messages.emplace_back().is_reply = is_reply;
    }
  }

  // tshark prints a field that is named twice in one of its columns only.
  std::vector<std::string> columns = {"rpc.xid", "_ws.malformed", "_ws.expert.message"};
  for (const std::string& field : fields) {
    if (std::find(columns.begin(), columns.end(), field) == columns.end()) columns.push_back(field);
  }
  const TempFile file(WriteCapture(script.packets));
  std::vector<std::string> command = {"tshark",    "-n", "-r",
                                      file.path(), "-d", "tcp.port==2049,rpc"};
  command.insert(command.end(), {"-T", "fields", "-E", "aggregator=\x1f"});
  for (const std::string& column : columns) command.insert(command.end(), {"-e", column});
  const ProgramResult run = RunProgram(command);
  const std::vector<std::string> lines = absl::StrSplit(run.out, '\n', absl::SkipEmpty());
  if (run.exit_code != 0 || lines.size() != script.packets.size()) {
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
