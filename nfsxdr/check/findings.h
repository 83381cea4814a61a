// The rules that `nfsxdr check` holds a server to, and the record of how it did.

#ifndef NFSXDR_CHECK_FINDINGS_H_
#define NFSXDR_CHECK_FINDINGS_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace nfsxdr::check {

// docs/command.md explains each.
enum class Rule : uint8_t {
  kFraming,
  kXdr,
  kPadding,
  kStatus,
  kResults,
  kTag,
  kSequence,
  kSessionGrant,
  kRequestLimit,
  kReplyLimit,
  kMaxcount,
  kWrite,
  kReadForm,
  kReadProgress,
  kReadEof,
  kReadData,
  kSeek,
  kSeekNoData,
  kLayout,
  kDevice,
  kReadBack,
  kSize,
  kChange,
  kVerifier,
  kNewHandle,
  kName,
  kReplay,
  kOutcome,
  kEntries,
};

struct RuleText {
  std::string_view name;  // Users' scripts rely on it.
  std::string_view rfc;
};

const RuleText& TextOf(Rule rule);
std::optional<Rule> RuleNamed(std::string_view name);
std::string RuleNames();

// A rule that one message breaks.
struct Fault {
  // For another part's wording, which may end in " (RFC ...)".
  static Fault Worded(Rule rule, size_t at, std::string_view text);

  // The RFC and its section.
  std::string Source() const { return rfc.empty() ? std::string(TextOf(rule).rfc) : rfc; }

  Rule rule{};
  size_t at = 0;  // in the message
  std::string what;
  std::string rfc{};  // Empty for that of the rule.
};

// A fault, with all that a reader needs to find it. Its text is safe to print.
struct Finding {
  Fault fault;
  std::string place;  // of the message
  std::optional<uint32_t> xid;
  std::string call;  // its operations, in short
  size_t bytes_from = 0;
  std::vector<std::byte> bytes;  // of the message, around the fault
};

// The steps of `check --write` that break a rule, each in words that are safe to print.
struct Sequence {
  Rule rule{};
  std::vector<std::string> steps;
  bool repeats = false;  // It broke the rule again, and is as short as it could be made.
};

class Findings {
 public:
  // Further findings of a rule are only counted.
  static constexpr uint64_t kKeptForEachRule = 3;

  struct Count {
    uint64_t judged = 0;
    uint64_t broken = 0;
  };

  void Pass(Rule rule) { ++counts_[rule].judged; }
  // Counts a fault without keeping its finding.
  void Break(Rule rule);
  void Break(Finding finding);
  // Counts something that was not judged. `reason` must come from a small set.
  void Skip(std::string_view reason, uint64_t count = 1);
  // The same for what cannot be counted. Its count is 0.
  void SkipAll(std::string_view reason) { skipped_.try_emplace(std::string(reason)); }
  // Says that the whole is no verdict. The first reason is kept.
  void GiveUp(std::string why);
  // The same for a reason that must be told, even after another.
  void GiveUpToo(const std::string& why);
  void CountReply() { ++replies_; }
  void SetSeed(uint32_t seed) { seed_ = seed; }
  // Adds a sequence. If `its_own` has findings of that rule, they replace those that were kept.
  void AddSequence(Sequence sequence, const Findings& its_own);

  // Adds the counts and findings of `other`.
  void Merge(const Findings& other);
  // Turns the rule's faults into something that was not judged.
  void Ignore(Rule rule);

  const std::map<Rule, Count>& counts() const { return counts_; }
  const std::vector<Finding>& kept() const { return kept_; }  // in the order of Rule
  const std::map<std::string, uint64_t, std::less<>>& skipped() const { return skipped_; }
  const std::string& why_no_verdict() const { return why_no_verdict_; }
  uint64_t replies() const { return replies_; }
  uint64_t broken() const;
  uint64_t broken(Rule rule) const;
  // The names of the rules that nothing was held to, between commas.
  std::string UnusedRules() const;
  std::optional<uint32_t> seed() const { return seed_; }
  const std::vector<Sequence>& sequences() const { return sequences_; }

 private:
  void Keep(Finding finding);

  std::map<Rule, Count> counts_;
  std::vector<Finding> kept_;
  std::map<std::string, uint64_t, std::less<>> skipped_;
  std::string why_no_verdict_;
  uint64_t replies_ = 0;
  std::optional<uint32_t> seed_;
  std::vector<Sequence> sequences_;
};

}  // namespace nfsxdr::check

#endif  // NFSXDR_CHECK_FINDINGS_H_
