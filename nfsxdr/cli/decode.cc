// nfsxdr decode

#include <map>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "nfsxdr/capture/input/input.h"
#include "nfsxdr/capture/traffic.h"
#include "nfsxdr/cli/command.h"
#include "nfsxdr/cli/rpc_printer.h"
#include "nfsxdr/cli/type_option.h"
#include "nfsxdr/json/json_writer.h"
#include "nfsxdr/walk/text_writer.h"
#include "nfsxdr/walk/walker.h"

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

class TrafficReport final : public capture::TrafficSink {
 public:
  explicit TrafficReport(bool json) : json_(json), report_(json) {}

  void OnExchange(const capture::Exchange& exchange) override {
    Begin();
    PrintExchange(exchange, report_.visitor(),
                  [&](const capture::Place& place, const internal::WalkResult& result) {
                    if (result.error || !result.warnings.empty()) report_.Add(place.Name(), result);
                  });
  }

  void OnGap(const capture::Gap& gap) override {
    report_.Add(gap.place.Name(), {.error = {{gap.place.offset, "", gap.Text()}}, .warnings = {}});
  }

  // Each kind is named when it first comes, since a pipe may never end.
  void OnUnread(const capture::Unread& unread) override {
    const auto [kind, is_new] = unread_.try_emplace(std::string(unread.what));
    kind->second += unread.packets;
    if (!is_new) return;
    report_.Flush();
    Complain(absl::StrCat(std::string(unread.file), ": packet ", unread.packet,
                          " may be NFS, but is not read: ", kind->first));
  }

  void OnWait() override { report_.Flush(); }

  int Finish(const absl::Status& status) {
    const bool is_empty = !has_begun_;
    // JSON is printed for any input that could be read.
    if (!absl::IsUnavailable(status)) Begin();
    if (has_begun_ && json_) report_.visitor().EndArray();
    report_.Flush();
    for (const auto& [what, packets] : unread_) {
      if (packets > 1) Complain(absl::StrCat(packets, " packets in all were not read: ", what));
    }
    if (!status.ok()) return BadInput(status);
    if (!unread_.empty()) return kExitBadInput;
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
  std::map<std::string, uint64_t> unread_;  // The packets of each kind.
};

int DecodeTraffic(const DecodeOptions& options) {
  TrafficReport report(options.json);
  const absl::Status status = capture::ReadTraffic(options.files, options.input_format(), report);
  return absl::IsInvalidArgument(status) ? UsageError(std::string(status.message()))
                                         : report.Finish(status);
}

}  // namespace

int Decode(const DecodeOptions& options) {
  const std::vector<std::string>& files = options.files;
  if (options.rpc || (options.type.empty() && files.size() == 1 && capture::IsCapture(files[0]))) {
    return DecodeTraffic(options);
  }
  const schema::Type* type = TypeOption(options.type);
  if (type == nullptr) return kExitUsage;
  if (files.size() != 1) return UsageError("decode takes one FILE, which may be -");
  const absl::StatusOr<capture::Input> input = capture::ReadInput(files[0], options.input_format());
  if (!input.ok()) return BadInput(input.status());
  Report report(options.json);
  report.Add(input->name, WalkAll(*type, {}, input->bytes, 0, report.visitor()));
  const std::string_view hint = capture::HintAbout(input->bytes);
  if (report.exit_code() != kExitOk && !hint.empty()) Complain(hint);
  return report.exit_code();
}

}  // namespace nfsxdr::cli
