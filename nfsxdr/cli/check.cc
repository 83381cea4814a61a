// nfsxdr check

#include <cstdio>
#include <new>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "nfsxdr/cli/check/live.h"
#include "nfsxdr/cli/check/recording.h"
#include "nfsxdr/cli/check/report.h"
#include "nfsxdr/cli/command.h"
#include "nfsxdr/cli/traffic/traffic.h"
#include "nfsxdr/print/internal/escape.h"

namespace nfsxdr::cli {
namespace {

struct CheckRequest {
  bool is_live() const { return inputs[0].find("://") != std::string::npos; }

  std::string file;
  InputFormat format;
  std::chrono::seconds timeout;
  std::vector<std::string> inputs;
};

void RunCheck(const CheckRequest& request, check::Findings& findings) {
  std::optional<check::LocalCopy> copy;
  if (!request.file.empty()) {
    absl::StatusOr<check::LocalCopy> loaded = check::LocalCopy::Load(request.file);
    if (!loaded.ok()) return findings.GiveUp(std::string(loaded.status().message()));
    copy = *std::move(loaded);
  }
  if (request.is_live()) {
    return check::CheckServer(request.inputs[0], request.timeout, copy ? &*copy : nullptr,
                              findings);
  }
  check::RecordingCheck recording(copy ? &*copy : nullptr, findings);
  const absl::Status status = ReadTraffic(request.inputs, request.format, recording);
  const bool is_as_for_mount =
      absl::IsUnavailable(status) && request.inputs[0].find(":/") != std::string::npos;
  if (!status.ok()) {
    findings.GiveUp(std::string(status.message()) +
                    (is_as_for_mount ? "; a file on a server is nfs://HOST[:PORT]/PATH" : ""));
  }
  recording.Finish();
}

}  // namespace

int Check(CommandLine& line) {
  const bool json = line.Switch("--json");
  const std::string ignore = line.Text("--ignore");
  const CheckRequest request = {
      line.Text("--file"), line.Switch("--hex") ? InputFormat::kHex : InputFormat::kBinary,
      std::chrono::seconds(line.Number("--timeout", 30, 1, 3600)), line.Operands()};
  if (const absl::Status usage = line.Finish(); !usage.ok()) return UsageError(usage);
  if (request.inputs.empty() || request.inputs.size() > (request.is_live() ? 1 : 2)) {
    return UsageError("check takes a CAPTURE, CALLS and REPLIES, or nfs://HOST[:PORT]/PATH");
  }
  std::vector<check::Rule> ignored;
  for (const absl::string_view word : absl::StrSplit(ignore, ',', absl::SkipEmpty())) {
    const std::string name(word);
    const std::optional<check::Rule> rule = check::RuleNamed(name);
    if (!rule) {
      return UsageError(internal::QuoteStart(name) + " is none of the rules " + check::RuleNames());
    }
    ignored.push_back(*rule);
  }

  // A failure of this program must not exit with 1, which says that the server broke a rule.
  ExitIfMappedFileShrinks(static_cast<int>(check::Verdict::kNone));
  check::Findings findings;
  try {
    RunCheck(request, findings);
  } catch (const std::bad_alloc&) {
    findings.GiveUp("out of memory");
  }
  for (const check::Rule rule : ignored) findings.Ignore(rule);
  const std::string report = json ? check::AsJson(findings) : check::AsText(findings);
  if (std::fputs(report.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
    std::perror("nfsxdr: standard output");
    return static_cast<int>(check::Verdict::kNone);
  }
  return static_cast<int>(check::VerdictOf(findings));
}

}  // namespace nfsxdr::cli
