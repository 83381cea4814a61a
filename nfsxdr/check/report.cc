#include "nfsxdr/check/report.h"

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "nfsxdr/json/json_writer.h"
#include "nfsxdr/walk/escape.h"
#include "nfsxdr/xdr/printable.h"

namespace nfsxdr::check {
namespace {

std::string RuleName(Rule rule) { return std::string(TextOf(rule).name); }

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
  absl::StrAppendFormat(&text, "%s: %s (%s)\n  in    %s", RuleName(fault.rule),
                        Printable(fault.what), fault.Source(), Printable(finding.place));
  if (finding.xid) absl::StrAppendFormat(&text, ", xid 0x%08x", *finding.xid);
  if (!finding.call.empty()) absl::StrAppendFormat(&text, "\n  call  %s", Printable(finding.call));
  absl::StrAppendFormat(&text, "\n  byte  %d:%s\n\n", fault.at, MarkedWords(finding));
}

void AppendSequence(const Sequence& sequence, std::string& text) {
  const std::string rule = RuleName(sequence.rule);
  text += sequence.repeats ? "The shortest sequence found that breaks " + rule + ":\n"
                           : "The sequence that broke " + rule + ", and has not been repeated:\n";
  int number = 0;
  for (const std::string& step : sequence.steps) {
    absl::StrAppendFormat(&text, "%4d. %s\n", ++number, Printable(step));
  }
  text += '\n';
}

// With what no verdict covers. A count of 0 stands for all there is.
std::vector<std::pair<std::string, uint64_t>> NotJudged(const Findings& findings) {
  std::vector<std::pair<std::string, uint64_t>> list;
  for (const bool is_counted : {true, false}) {
    for (const auto& [reason, count] : findings.skipped()) {
      if ((count != 0) == is_counted) list.emplace_back(reason, count);
    }
  }
  if (findings.counts().empty()) return list;
  list.emplace_back("whether data outlasts a crash, unless the traffic shows one", 0);
  list.emplace_back("locks, rights, owners, times, symbolic links and extended attributes", 0);
  if (const std::string rules = findings.UnusedRules(); !rules.empty()) {
    list.emplace_back("the rules that were never applied: " + rules, 0);
  }
  return list;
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
  for (const Sequence& sequence : findings.sequences()) AppendSequence(sequence, text);
  if (!findings.counts().empty()) text += "Rule              Judged    Broken\n";
  for (const auto& [rule, count] : findings.counts()) {
    absl::StrAppendFormat(&text, "%-14s%10d%10d", RuleName(rule), count.judged, count.broken);
    if (count.broken > Findings::kKeptForEachRule && !findings.seed()) {
      absl::StrAppendFormat(&text, "  (the first %d are shown)", Findings::kKeptForEachRule);
    }
    text += '\n';
  }
  const auto not_judged = NotJudged(findings);
  if (!not_judged.empty()) text += text.empty() ? "Not judged:\n" : "\nNot judged:\n";
  for (const auto& [reason, count] : not_judged) {
    absl::StrAppendFormat(&text, "%7s  %s\n", count != 0 ? std::to_string(count) : "all",
                          Printable(reason));
  }
  if (!text.empty()) text += '\n';
  if (const std::optional<uint32_t> seed = findings.seed()) {
    absl::StrAppendFormat(&text, "To run the same steps again, add --seed=%d.\n", *seed);
  }
  return text + LastLine(findings);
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
    text("rule", RuleName(finding.fault.rule));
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
    text("rule", RuleName(rule));
    number("judged", count.judged);
    number("broken", count.broken);
    out.EndObject();
  }
  out.EndArray();
  out.BeginArray("not_judged");
  for (const auto& [reason, count] : NotJudged(findings)) {
    out.BeginObject({}, false);
    text("what", reason);
    number("count", count);
    out.EndObject();
  }
  out.EndArray();
  if (findings.seed()) {
    number("seed", *findings.seed());
    out.BeginArray("sequences");
    for (const Sequence& sequence : findings.sequences()) {
      out.BeginObject({}, false);
      text("rule", RuleName(sequence.rule));
      out.Number("repeats", {.kind = schema::Kind::kBool}, sequence.repeats);
      out.BeginArray("steps");
      for (const std::string& step : sequence.steps) text({}, step);
      out.EndArray();
      out.EndObject();
    }
    out.EndArray();
  }
  out.EndObject();
  return json;
}

}  // namespace nfsxdr::check
