// The output of `nfsxdr check`.

#ifndef NFSXDR_CLI_CHECK_REPORT_H_
#define NFSXDR_CLI_CHECK_REPORT_H_

#include <string>

#include "nfsxdr/cli/check/findings.h"

namespace nfsxdr::cli::check {

// The values are the exit codes.
enum class Verdict { kPassed = 0, kBroken = 1, kNone = 2 };

// A broken rule is a verdict even if the check could not go on.
Verdict VerdictOf(const Findings& findings);

std::string AsText(const Findings& findings);
std::string AsJson(const Findings& findings);

}  // namespace nfsxdr::cli::check

#endif  // NFSXDR_CLI_CHECK_REPORT_H_
