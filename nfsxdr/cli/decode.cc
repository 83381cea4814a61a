// nfsxdr decode

#include <utility>

#include "nfsxdr/cli/command.h"
#include "nfsxdr/cli/input.h"
#include "nfsxdr/cli/rpc_printer.h"
#include "nfsxdr/cli/traffic/traffic.h"
#include "nfsxdr/cli/type_option.h"
#include "nfsxdr/print/internal/json_writer.h"
#include "nfsxdr/print/internal/text_writer.h"
#include "nfsxdr/print/internal/walker.h"

namespace nfsxdr::cli {
namespace {

void WriteAndClear(std::string& text) {
  Write(text);
  text.clear();
}

// Standard output as text or JSON, and the problems that belong after what has been printed.
class Report {
 public:
  explicit Report(bool json) : json_(json) {}

  internal::Visitor& visitor() {
    return json_ ? static_cast<internal::Visitor&>(json_writer_) : text_writer_;
  }

  void Flush() { WriteAndClear(pending_); }

  // `where` goes before each complaint.
  void Add(const std::string& where, const internal::WalkResult& result) {
    Flush();
    for (const internal::WalkFault& warning : result.warnings) {
      Complain(where + ": warning: " + warning.ToString() + "; shown as bytes");
    }
    if (!result.error) return;
    Complain(where + ": " + result.error->ToString());
    failed_ = true;
  }

  int exit_code() const { return failed_ ? kExitBadInput : kExitOk; }

 private:
  bool json_;
  bool failed_ = false;
  std::string pending_;
  internal::TextWriter text_writer_{pending_, WriteAndClear};
  internal::JsonWriter json_writer_{pending_, WriteAndClear};
};

class TrafficReport final : public TrafficSink {
 public:
  explicit TrafficReport(bool json) : json_(json), report_(json) {}

  void OnExchange(const Exchange& exchange) override {
    Begin();
    PrintExchange(exchange, report_.visitor(),
                  [&](const Place& place, const internal::WalkResult& result) {
                    if (result.error || !result.warnings.empty()) report_.Add(place.Name(), result);
                  });
  }

  void OnGap(const Gap& gap) override {
    report_.Add(gap.place.Name(), {.error = {{gap.place.offset, "", gap.Text()}}, .warnings = {}});
  }

  void OnWait() override { report_.Flush(); }

  int Finish(const absl::Status& status) {
    const bool is_empty = !has_begun_;
    // JSON is printed for any input that could be read.
    if (!absl::IsUnavailable(status)) Begin();
    if (has_begun_ && json_) report_.visitor().EndArray();
    report_.Flush();
    if (!status.ok()) return BadInput(status);
    if (is_empty) Complain("warning: the input is empty");
    return report_.exit_code();
  }

 private:
  void Begin() {
    if (!std::exchange(has_begun_, true) && json_) report_.visitor().BeginArray({});
  }

  bool json_;
  bool has_begun_ = false;
  Report report_;
};

int DecodeTraffic(const std::vector<std::string>& files, InputFormat format, bool json) {
  if (files.empty() || files.size() > 2) {
    return UsageError("decode --rpc takes CALLS and perhaps REPLIES, or a CAPTURE");
  }
  TrafficReport report(json);
  const absl::Status status = ReadTraffic(files, format, report);
  return absl::IsInvalidArgument(status) ? UsageError(status) : report.Finish(status);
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
  if (rpc) return DecodeTraffic(files, format, json);

  if (!type_name && files.size() == 1 && IsCapture(files[0]))
    return DecodeTraffic(files, format, json);

  const schema::Type* type = TypeOption(type_name);
  if (type == nullptr) return kExitUsage;
  if (files.size() != 1) return UsageError("decode takes one FILE, which may be -");
  const absl::StatusOr<Input> input = ReadInput(files[0], format);
  if (!input.ok()) return BadInput(input.status());
  Report report(json);
  report.Add(input->name, WalkAll(*type, {}, input->bytes, 0, report.visitor()));
  const std::string_view hint = HintAbout(input->bytes);
  if (report.exit_code() != kExitOk && !hint.empty()) Complain(hint);
  return report.exit_code();
}

}  // namespace nfsxdr::cli
