// nfsxdr decode

#include <utility>

#include "nfsxdr/cli/command.h"
#include "nfsxdr/cli/input.h"
#include "nfsxdr/cli/rpc_printer.h"
#include "nfsxdr/cli/type_option.h"
#include "nfsxdr/print/internal/json_writer.h"
#include "nfsxdr/print/internal/text_writer.h"
#include "nfsxdr/print/internal/walker.h"

namespace nfsxdr::cli {
namespace {

// Standard output as text or JSON, and the problems that belong after what has been printed.
class Report {
 public:
  explicit Report(bool json) : json_(json) {}

  internal::Visitor& visitor() {
    return json_ ? static_cast<internal::Visitor&>(json_writer_) : text_writer_;
  }

  void Flush() { Write(std::exchange(pending_, {})); }

  void Add(const Input& input, const internal::WalkResult& result) {
    Flush();
    for (const internal::WalkFault& warning : result.warnings) {
      Complain(input.name + ": warning: " + warning.ToString() + "; shown as bytes");
    }
    if (!result.error) return;
    Complain(input.name + ": " + result.error->ToString());
    if (std::exchange(failed_, true)) return;
    if (const std::string_view hint = HintAbout(input.bytes); !hint.empty()) Complain(hint);
  }

  int exit_code() const { return failed_ ? kExitBadInput : kExitOk; }

 private:
  bool json_;
  bool failed_ = false;
  std::string pending_;
  internal::TextWriter text_writer_{pending_};
  internal::JsonWriter json_writer_{pending_};
};

int DecodeStreams(const std::vector<std::string>& files, InputFormat format, bool json) {
  if (files.empty() || files.size() > 2) {
    return UsageError("decode --rpc takes CALLS, and perhaps REPLIES");
  }
  if (files == std::vector<std::string>{"-", "-"}) return UsageError("only one file may be \"-\"");
  Input streams[2];
  for (size_t i = 0; i < files.size(); ++i) {
    absl::StatusOr<Input> input = ReadInput(files[i], format);
    if (!input.ok()) return BadInput(input.status());
    streams[i] = *std::move(input);
  }
  Report report(json);
  if (json) report.visitor().BeginArray({});
  PrintConversation(
      streams[0].bytes, streams[1].bytes, report.visitor(),
      [&](int stream, const internal::WalkResult& result) { report.Add(streams[stream], result); });
  if (json) report.visitor().EndArray();
  report.Flush();
  return report.exit_code();
}

}  // namespace

int Decode(CommandLine& line) {
  const std::optional<std::string> type_name = line.Value("--type");
  const bool rpc = line.Switch("--rpc");
  const InputFormat format = line.Switch("--hex") ? InputFormat::kHex : InputFormat::kBinary;
  const bool json = line.Switch("--json");
  const std::vector<std::string> files = line.Operands();
  if (const absl::Status usage = line.Finish(); !usage.ok()) return UsageError(usage);
  if (rpc && type_name) return UsageError("give --type or --rpc, not both");
  if (rpc) return DecodeStreams(files, format, json);

  const schema::Type* type = TypeOption(type_name);
  if (type == nullptr) return kExitUsage;
  if (files.size() != 1) return UsageError("decode takes one FILE, which may be -");
  const absl::StatusOr<Input> input = ReadInput(files[0], format);
  if (!input.ok()) return BadInput(input.status());
  Report report(json);
  report.Add(*input, WalkAll(*type, {}, input->bytes, 0, report.visitor()));
  return report.exit_code();
}

}  // namespace nfsxdr::cli
