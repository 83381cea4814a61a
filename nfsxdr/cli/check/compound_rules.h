// The rules that a COMPOUND's reply can be held to with nothing but its call.

#ifndef NFSXDR_CLI_CHECK_COMPOUND_RULES_H_
#define NFSXDR_CLI_CHECK_COMPOUND_RULES_H_

#include "nfsxdr/cli/check/compound.h"
#include "nfsxdr/cli/check/scorecard.h"

namespace nfsxdr::cli::check {

// The tag, the statuses, and that the results answer the operations. The reply must have decoded.
void JudgeResults(const Compound& compound, const Scorecard& card);

// What a result owes its own arguments: echoes, limits and maxcount. Reads and layouts are apart.
void JudgeOperation(const NfsArgop4& operation, const OpResult& result, const Scorecard& card);

}  // namespace nfsxdr::cli::check

#endif  // NFSXDR_CLI_CHECK_COMPOUND_RULES_H_
