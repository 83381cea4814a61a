// The rules of XDR, which hold for a value of any type.

#ifndef NFSXDR_CHECK_ENCODING_RULES_H_
#define NFSXDR_CHECK_ENCODING_RULES_H_

#include "nfsxdr/check/compound.h"
#include "nfsxdr/check/scorecard.h"
#include "nfsxdr/schema/schema.h"

namespace nfsxdr::check {

// Whether `body` is one whole value of `type`, and so are the bodies inside it.
bool Decodes(const schema::Type& type, const Body& body);

// Whether the arguments in `body` hold an operation that is newer than our tables.
bool HasUnknownOperation(const schema::Type& type, const Body& body);

// Judges that it decodes, the values inside its attribute lists and layout bodies, and all padding.
// Returns whether it decodes but for those values.
bool JudgeEncoding(const schema::Type& type, const Body& body, const Scorecard& card);

}  // namespace nfsxdr::check

#endif  // NFSXDR_CHECK_ENCODING_RULES_H_
