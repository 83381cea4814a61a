#include "nfsxdr/check/findings.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/strings/str_replace.h"

namespace nfsxdr::check {
namespace {

// In the order of Rule.
constexpr RuleText kRuleTexts[] = {
    {"framing", "RFC 5531 §9, §11"},
    {"xdr", "RFC 4506 §4"},
    {"padding", "RFC 4506 §3"},
    {"status", "RFC 7863 §2"},
    {"results", "RFC 5661 §16.2.3"},
    {"tag", "RFC 5661 §16.2.3"},
    {"sequence", "RFC 5661 §18.46.3"},
    {"session-grant", "RFC 5661 §18.36.3"},
    {"request-limit", "RFC 5661 §18.36.3"},
    {"reply-limit", "RFC 5661 §2.10.6.4"},
    {"maxcount", "RFC 5661 §18.23.3"},
    {"write", "RFC 5661 §18.32.3"},
    {"read-form", "RFC 7862 §15.10.3"},
    {"read-progress", "implied by RFC 7862 §15.10.3"},
    {"read-eof", "RFC 7862 §15.10.3"},
    {"read-data", "RFC 7862 §15.10.3"},
    {"seek", "RFC 7862 §15.11.3"},
    {"seek-no-data", "RFC 7862 §15.11.3"},
    {"layout", "RFC 5661 §18.43.3"},
    {"device", "RFC 5661 §18.40.3"},
    {"read-back", "RFC 5661 §18.32.3"},
    {"size", "RFC 5661 §5.8.1.5"},
    {"change", "RFC 5661 §5.8.1.4"},
    {"verifier", "RFC 5661 §18.32.3"},
    {"new-handle", "RFC 5661 §18.16.3"},
    {"name", "implied by RFC 5661 §14.5"},
    {"replay", "RFC 5661 §2.10.6.1.3"},
    {"outcome", "RFC 5661 §15.1"},
    {"entries", "RFC 5661 §18.23.3"},
};
static_assert(std::size(kRuleTexts) == static_cast<size_t>(Rule::kEntries) + 1);

}  // namespace

const RuleText& TextOf(Rule rule) { return kRuleTexts[static_cast<size_t>(rule)]; }

std::optional<Rule> RuleNamed(std::string_view name) {
  const auto* text = std::ranges::find(kRuleTexts, name, &RuleText::name);
  if (text == std::end(kRuleTexts)) return std::nullopt;
  return static_cast<Rule>(text - kRuleTexts);
}

std::string RuleNames() {
  std::string names;
  for (const RuleText& text : kRuleTexts) names.append(names.empty() ? "" : ", ").append(text.name);
  return names;
}

Fault Fault::Worded(Rule rule, size_t at, std::string_view text) {
  const size_t open = text.rfind(" (");
  const size_t source = text.find("RFC ", open);
  if (source == std::string_view::npos) return {rule, at, std::string(text)};
  const std::string rfc(text.substr(source, text.size() - 1 - source));
  return {rule, at, std::string(text.substr(0, open)),
          absl::StrReplaceAll(rfc, {{"section ", "§"}})};
}

void Findings::Break(Rule rule) {
  Pass(rule);
  ++counts_[rule].broken;
}

void Findings::Break(Finding finding) {
  Break(finding.fault.rule);
  Keep(std::move(finding));
}

void Findings::Keep(Finding finding) {
  const auto rule_of = [](const Finding& kept) { return kept.fault.rule; };
  const auto first = std::ranges::lower_bound(kept_, finding.fault.rule, {}, rule_of);
  const auto end = std::ranges::upper_bound(kept_, finding.fault.rule, {}, rule_of);
  if (std::cmp_less(end - first, kKeptForEachRule)) kept_.insert(end, std::move(finding));
}

void Findings::Skip(std::string_view reason, uint64_t count) {
  if (count != 0) skipped_[std::string(reason)] += count;
}

void Findings::GiveUp(std::string why) {
  if (why_no_verdict_.empty()) why_no_verdict_ = std::move(why);
}

void Findings::GiveUpToo(const std::string& why) {
  why_no_verdict_ += why_no_verdict_.empty() ? why : "; " + why;
}

void Findings::AddSequence(Sequence sequence, const Findings& its_own) {
  const auto is_of_rule = [&](const Finding& kept) { return kept.fault.rule == sequence.rule; };
  if (std::ranges::any_of(its_own.kept_, is_of_rule)) std::erase_if(kept_, is_of_rule);
  for (const Finding& finding : its_own.kept_) {
    if (is_of_rule(finding)) Keep(finding);
  }
  sequences_.push_back(std::move(sequence));
}

void Findings::Merge(const Findings& other) {
  for (const auto& [rule, count] : other.counts_) {
    counts_[rule].judged += count.judged;
    counts_[rule].broken += count.broken;
  }
  for (const Finding& finding : other.kept_) Keep(finding);
}

void Findings::Ignore(Rule rule) {
  const auto count = counts_.extract(rule);
  if (count.empty()) return;
  Skip(std::string("faults left out by --ignore=").append(TextOf(rule).name),
       count.mapped().broken);
  std::erase_if(kept_, [&](const Finding& kept) { return kept.fault.rule == rule; });
}

uint64_t Findings::broken() const {
  uint64_t sum = 0;
  for (const auto& [rule, count] : counts_) sum += count.broken;
  return sum;
}

uint64_t Findings::broken(Rule rule) const {
  const auto count = counts_.find(rule);
  return count != counts_.end() ? count->second.broken : 0;
}

std::string Findings::UnusedRules() const {
  std::string names;
  for (const RuleText& text : kRuleTexts) {
    if (counts_.contains(static_cast<Rule>(&text - kRuleTexts))) continue;
    names.append(names.empty() ? "" : ", ").append(text.name);
  }
  return names;
}

}  // namespace nfsxdr::check
