#include "nfsxdr/cli/plan_printer.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "nfsxdr/pnfs/body.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr::cli {
namespace {

const char* NameOf(StepKind kind) {
  switch (kind) {
    case StepKind::kRead:
      return "read";
    case StepKind::kWrite:
      return "write";
    case StepKind::kZero:
      return "zero";
    case StepKind::kCached:
      return "cached";
    case StepKind::kUnmapped:
      break;
  }
  return "unmapped";
}

bool HasTarget(const IoStep& step) {
  return step.kind == StepKind::kRead || step.kind == StepKind::kWrite;
}

// What only some layout types say of a target.
std::string Details(const IoStep& step, const PlanStyle& style) {
  const auto field = [&](const char* name, const std::string& value) {
    return style.json ? absl::StrFormat(", \"%s\": %s", name, value)
                      : absl::StrFormat(", %s %s", name, value);
  };
  if (style.mirror_width != 0) {
    return field("mirror", std::to_string(step.target / style.mirror_width)) +
           field("stripe", std::to_string(step.target % style.mirror_width));
  }
  if (step.filehandle != nullptr) {
    const std::string hex = absl::BytesToHexString(ToString(step.filehandle->span()));
    return field("filehandle", style.json ? '"' + hex + '"' : hex);
  }
  return style.several_devices ? field("device", std::to_string(step.device)) : "";
}

std::string AsJson(const IoStep& step, const PlanStyle& style) {
  const std::string target =
      HasTarget(step) ? absl::StrFormat(R"("target": %d, "target_offset": %d%s)", step.target,
                                        step.target_offset, Details(step, style))
                      : R"("target": null, "target_offset": null)";
  return absl::StrFormat(R"({"kind": "%s", "file_offset": %d, "length": %d, %s})",
                         NameOf(step.kind), step.range.offset, step.range.length, target);
}

std::string AsText(const IoStep& step, const PlanStyle& style) {
  std::string line =
      absl::StrFormat("%-8s %d:%d", NameOf(step.kind), step.range.offset, step.range.length);
  if (HasTarget(step)) {
    absl::StrAppendFormat(&line, " %s %s %d at %d%s", step.kind == StepKind::kRead ? "from" : "to",
                          internal::HasExtents(style.type) ? "volume" : "data server", step.target,
                          step.target_offset, Details(step, style));
  }
  return line + '\n';
}

}  // namespace

std::string FormatPlan(std::span<const IoStep> steps, const PlanStyle& style) {
  std::string out;
  for (const IoStep& step : steps) {
    out +=
        style.json ? (out.empty() ? "\n  " : ",\n  ") + AsJson(step, style) : AsText(step, style);
  }
  return style.json ? "{\"steps\": [" + out + (out.empty() ? "]}\n" : "\n]}\n") : out;
}

}  // namespace nfsxdr::cli
