#include "nfsxdr/check/report.h"

#include <algorithm>
#include <string_view>

#include "absl/strings/str_format.h"
#include "nfsxdr/json/json_writer.h"
#include "nfsxdr/walk/escape.h"
#include "nfsxdr/xdr/printable.h"

namespace nfsxdr::check {
namespace {

std::string NameOf(Rule rule) { return std::string(TextOf(rule).name); }

// Words of hex, with the one at fault in brackets.
std::string MarkedWords(const Finding& finding) {
  const std::span<const std::byte> bytes = finding.bytes;
  const size_t at = finding.fault.at - finding.bytes_from;
  std::string text;
  for (size_t word = 0; word < bytes.size(); word += 4) {
    const std::string hex =
        internal::ToHex(bytes.subspan(word, std::min<size_t>(4, bytes.size() - word)));
    text += at / 4 == word / 4 ? " [" + hex + "]" : " " + hex;
  }
  return at / 4 * 4 < bytes.size() ? text : text + " [end]";
}

void AppendFinding(const Finding& finding, std::string& text) {
  const Fault& fault = finding.fault;
  absl::StrAppendFormat(&text, "%s: %s (%s)\n  in    %s", NameOf(fault.rule), Printable(fault.what),
                        fault.Source(), Printable(finding.place));
  if (finding.xid) absl::StrAppendFormat(&text, ", xid 0x%08x", *finding.xid);
  if (!finding.call.empty()) absl::StrAppendFormat(&text, "\n  call  %s", Printable(finding.call));
  absl::StrAppendFormat(&text, "\n  byte  %d:%s\n\n", fault.at, MarkedWords(finding));
}

std::string LastLine(const Findings& findings) {
  const auto rules = std::ranges::count_if(
      findings.counts(), [](const auto& entry) { return entry.second.broken != 0; });
  const std::string replies = absl::StrFormat("%d %s judged", findings.replies(),
                                              findings.replies() == 1 ? "reply" : "replies");
  const std::string why = Printable(findings.why_no_verdict());
  if (rules == 0) {
    return why.empty() ? "Passed: no rule is broken; " + replies + ".\n"
                       : "No verdict: " + why + ".\n";
  }
  return (why.empty() ? "" : "Not finished: " + why + ".\n") +
         absl::StrFormat("Failed: %d %s broken; %s.\n", rules, rules == 1 ? "rule is" : "rules are",
                         replies);
}

}  // namespace

Verdict VerdictOf(const Findings& findings) {
  if (findings.broken() != 0) return Verdict::kBroken;
  return findings.why_no_verdict().empty() ? Verdict::kPassed : Verdict::kNone;
}

std::string AsText(const Findings& findings) {
  std::string text;
  for (const Finding& finding : findings.kept()) AppendFinding(finding, text);
  if (!findings.counts().empty()) text += "Rule              Judged    Broken\n";
  for (const auto& [rule, count] : findings.counts()) {
    absl::StrAppendFormat(&text, "%-14s%10d%10d", NameOf(rule), count.judged, count.broken);
    if (count.broken > Findings::kKeptForEachRule) {
      absl::StrAppendFormat(&text, "  (the first %d are shown)", Findings::kKeptForEachRule);
    }
    text += '\n';
  }
  if (!findings.skipped().empty()) text += text.empty() ? "Not judged:\n" : "\nNot judged:\n";
  for (const auto& [reason, count] : findings.skipped()) {
    absl::StrAppendFormat(&text, "%7d  %s\n", count, Printable(reason));
  }
  return text + (text.empty() ? "" : "\n") + LastLine(findings);
}

std::string AsJson(const Findings& findings) {
  std::string json;
  internal::JsonWriter out(json);
  const auto text = [&](std::string_view name, std::string_view value) {
    out.Opaque(name, /*is_text=*/true, internal::AsBytes(value), {});
  };
  const auto number = [&](std::string_view name, uint64_t value) {
    out.Number(name, {.kind = schema::Kind::kUint32}, value);
  };
  constexpr std::string_view kVerdicts[] = {"passed", "failed", "none"};

  out.BeginObject({}, false);
  text("verdict", kVerdicts[static_cast<int>(VerdictOf(findings))]);
  if (!findings.why_no_verdict().empty()) text("error", findings.why_no_verdict());
  number("replies", findings.replies());
  out.BeginArray("findings");
  for (const Finding& finding : findings.kept()) {
    out.BeginObject({}, false);
    text("rule", NameOf(finding.fault.rule));
    text("what", finding.fault.what);
    text("rfc", finding.fault.Source());
    text("place", finding.place);
    if (finding.xid) number("xid", *finding.xid);
    if (!finding.call.empty()) text("call", finding.call);
    number("byte", finding.fault.at);
    number("hex_from", finding.bytes_from);
    text("hex", internal::ToHex(finding.bytes));
    out.EndObject();
  }
  out.EndArray();
  out.BeginArray("rules");
  for (const auto& [rule, count] : findings.counts()) {
    out.BeginObject({}, false);
    text("rule", NameOf(rule));
    number("judged", count.judged);
    number("broken", count.broken);
    out.EndObject();
  }
  out.EndArray();
  out.BeginArray("not_judged");
  for (const auto& [reason, count] : findings.skipped()) {
    out.BeginObject({}, false);
    text("what", reason);
    number("count", count);
    out.EndObject();
  }
  out.EndArray();
  out.EndObject();
  return json;
}

}  // namespace nfsxdr::check
