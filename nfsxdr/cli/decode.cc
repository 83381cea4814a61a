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
    for (const internal::Problem& warning : result.warnings) {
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

InputFormat FormatOf(const Arguments& arguments) {
  return arguments.Has("hex") ? InputFormat::kHex : InputFormat::kBinary;
}

int DecodeStreams(const Arguments& arguments) {
  if (arguments.Has("type")) return UsageError("give --type or --rpc, not both");
  if (arguments.files.empty() || arguments.files.size() > 2) {
    return UsageError("decode --rpc takes CALLS, and perhaps REPLIES");
  }
  Input streams[2];
  for (size_t i = 0; i < arguments.files.size(); ++i) {
    absl::StatusOr<Input> input = ReadInput(arguments.files[i], FormatOf(arguments));
    if (!input.ok()) return BadInput(input.status());
    streams[i] = *std::move(input);
  }
  const bool json = arguments.Has("json");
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

int Decode(const Arguments& arguments) {
  if (arguments.Has("rpc")) return DecodeStreams(arguments);
  const schema::Type* type = TypeOption(arguments);
  if (type == nullptr) return kExitUsage;
  if (arguments.files.size() != 1) return UsageError("decode takes one FILE, which may be -");
  const absl::StatusOr<Input> input = ReadInput(arguments.files[0], FormatOf(arguments));
  if (!input.ok()) return BadInput(input.status());
  Report report(arguments.Has("json"));
  report.Add(*input, WalkAll(*type, {}, input->bytes, 0, report.visitor()));
  return report.exit_code();
}

}  // namespace nfsxdr::cli
