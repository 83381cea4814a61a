// The output of `nfsxdr check`.

#ifndef NFSXDR_CHECK_REPORT_H_
#define NFSXDR_CHECK_REPORT_H_

#include <string>

#include "nfsxdr/check/findings.h"

namespace nfsxdr::check {

// The values are the exit codes.
enum class Verdict { kPassed = 0, kBroken = 1, kNone = 2 };

// A broken rule is a verdict even if the check could not go on.
Verdict VerdictOf(const Findings& findings);

std::string AsText(const Findings& findings);
std::string AsJson(const Findings& findings);

}  // namespace nfsxdr::check

#endif  // NFSXDR_CHECK_REPORT_H_
