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
  // Says that the whole is no verdict. The first reason is kept.
  void GiveUp(std::string why);
  void CountReply() { ++replies_; }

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

 private:
  void Keep(Finding finding);

  std::map<Rule, Count> counts_;
  std::vector<Finding> kept_;
  std::map<std::string, uint64_t, std::less<>> skipped_;
  std::string why_no_verdict_;
  uint64_t replies_ = 0;
};

}  // namespace nfsxdr::check

#endif  // NFSXDR_CHECK_FINDINGS_H_
