// nfsxdr check

#include <cstdio>
#include <new>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "nfsxdr/capture/traffic.h"
#include "nfsxdr/check/live/live.h"
#include "nfsxdr/check/live/write_check.h"
#include "nfsxdr/check/recording.h"
#include "nfsxdr/check/report.h"
#include "nfsxdr/cli/command.h"
#include "nfsxdr/transfer/interrupt.h"
#include "nfsxdr/walk/escape.h"

namespace nfsxdr::cli {
namespace {

bool IsLive(const CheckOptions& options) {
  return options.inputs[0].find("://") != std::string::npos;
}

// Null if the flags fit the inputs.
const char* Misuse(const CheckOptions& options) {
  const size_t count = options.inputs.size();
  if (options.write && (count != 1 || !IsLive(options))) {
    return "check --write takes a directory on a server: nfs://HOST[:PORT]/DIR";
  }
  if (count == 0 || count > (IsLive(options) ? 1 : 2)) {
    return "check takes a CAPTURE, CALLS and REPLIES, or nfs://HOST[:PORT]/PATH";
  }
  if (!options.write && (options.seed || options.steps)) return "--seed and --steps need --write";
  if (options.write && !options.file.empty())
    return "--write makes its own files, and takes no --file";
  return options.alone && IsLive(options) ? "--alone is for recorded traffic" : nullptr;
}

void RunCheck(const CheckOptions& options, const std::vector<check::Rule>& ignored,
              check::Findings& findings) {
  std::optional<check::LocalCopy> copy;
  if (!options.file.empty()) {
    absl::StatusOr<check::LocalCopy> loaded = check::LocalCopy::Load(options.file);
    if (!loaded.ok()) return findings.GiveUp(std::string(loaded.status().message()));
    copy = *std::move(loaded);
  }
  RemoteOptions remote = {.timeout = std::chrono::seconds(options.timeout_seconds),
                          .tls = options.tls};
  if (options.write) {
    transfer::CatchInterrupts();
    remote.interrupted = [] { return !transfer::CheckInterrupt().ok(); };
    check::WriteCheck what = {.seed = options.seed.value_or(std::random_device()()),
                              .ignored = ignored};
    what.steps = options.steps.value_or(what.steps);
    return check::CheckWrites(options.inputs[0], remote, what, findings);
  }
  if (IsLive(options)) {
    return check::CheckServer(options.inputs[0], remote, copy ? &*copy : nullptr, findings);
  }
  check::RecordingCheck recording(
      copy ? &*copy : nullptr, findings, /*is_whole=*/false,
      options.alone ? check::Writers::kOnlyTheTraffic : check::Writers::kAnyone);
  const absl::Status status =
      capture::ReadTraffic(options.inputs, options.input_format(), recording);
  const bool looks_like_mount_source =
      absl::IsUnavailable(status) && options.inputs[0].find(":/") != std::string::npos;
  if (!status.ok()) {
    findings.GiveUp(
        std::string(status.message()) +
        (looks_like_mount_source ? "; a file on a server is nfs://HOST[:PORT]/PATH" : ""));
  }
  recording.Finish();
}

}  // namespace

int Check(const CheckOptions& options) {
  if (const char* misuse = Misuse(options)) return UsageError(misuse);
  std::vector<check::Rule> ignored;
  for (const absl::string_view word : absl::StrSplit(options.ignore, ',', absl::SkipEmpty())) {
    const std::string name(word);
    const std::optional<check::Rule> rule = check::RuleNamed(name);
    if (!rule) {
      return UsageError(internal::QuoteStart(name) + " is none of the rules " + check::RuleNames());
    }
    ignored.push_back(*rule);
  }

  // A failure of this program must not exit with 1, which says that the server broke a rule.
  capture::ExitIfMappedFileShrinks(static_cast<int>(check::Verdict::kNone));
  check::Findings findings;
  try {
    RunCheck(options, ignored, findings);
  } catch (const std::bad_alloc&) {
    findings.GiveUp("out of memory");
  }
  for (const check::Rule rule : ignored) findings.Ignore(rule);
  const std::string report = options.json ? check::AsJson(findings) : check::AsText(findings);
  if (std::fputs(report.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
    std::perror("nfsxdr: standard output");
    return static_cast<int>(check::Verdict::kNone);
  }
  transfer::DieIfInterrupted();
  return static_cast<int>(check::VerdictOf(findings));
}

}  // namespace nfsxdr::cli
