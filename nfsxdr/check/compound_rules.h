// The rules that a COMPOUND's reply can be held to with nothing but its call.

#ifndef NFSXDR_CHECK_COMPOUND_RULES_H_
#define NFSXDR_CHECK_COMPOUND_RULES_H_

#include "nfsxdr/check/compound.h"
#include "nfsxdr/check/scorecard.h"

namespace nfsxdr::check {

// The tag, the statuses, and that the results answer the operations. The reply must have decoded.
void JudgeResults(const Compound& compound, const Scorecard& card);

// Holds a result to its arguments: repeated values, limits and maxcount. Reads and layouts have
// their own files.
void JudgeOperation(const NfsArgop4& operation, const OpResult& result, const Scorecard& card);

}  // namespace nfsxdr::check

#endif  // NFSXDR_CHECK_COMPOUND_RULES_H_
