// Scorecard: records how one message of the server does, and says where its faults are.

#ifndef NFSXDR_CHECK_SCORECARD_H_
#define NFSXDR_CHECK_SCORECARD_H_

#include <cstddef>
#include <optional>

#include "absl/strings/str_format.h"
#include "nfsxdr/capture/exchange.h"
#include "nfsxdr/check/compound.h"
#include "nfsxdr/check/findings.h"

namespace nfsxdr::check {

// Borrows all that it is given.
class Scorecard {
 public:
  // `compound` is null for a message that is no reply to one.
  Scorecard(const capture::Message& message, const Compound* compound, Findings& findings)
      : message_(message), compound_(compound), findings_(findings) {}

  // Records `fault`, or else that `rule` is obeyed. Returns whether it is obeyed.
  bool Record(Rule rule, const std::optional<Fault>& fault) const;

  // The same, from a condition. The text is as for Fault::Worded().
  template <class... Args>
  bool Require(bool kept, Rule rule, size_t at, const absl::FormatSpec<Args...>& format,
               const Args&... args) const {
    if (kept) return Record(rule, std::nullopt);
    return Record(rule, Fault::Worded(rule, at, absl::StrFormat(format, args...)));
  }

  // For a fault that is to be recorded later, or not at all.
  Finding Locate(const Fault& fault) const;

  const capture::Message& message() const { return message_; }
  Findings& findings() const { return findings_; }

 private:
  const capture::Message& message_;
  const Compound* compound_;
  Findings& findings_;
};

// For example "v4.2.replies, offset 68".
std::string PlaceText(const capture::Place& place);

}  // namespace nfsxdr::check

#endif  // NFSXDR_CHECK_SCORECARD_H_
