// Makes a failing input as small as it can be while it still fails.
#ifndef NFSXDR_TESTING_INTERNAL_SHRINK_H_
#define NFSXDR_TESTING_INTERNAL_SHRINK_H_

#include <functional>

#include "nfsxdr/schema/schema.h"
#include "nfsxdr/testing/arbitrary.h"
#include "nfsxdr/testing/internal/outline.h"

namespace nfsxdr::internal {

// Shorter, or as long and with a lower first byte that differs.
bool IsSmallerEncoding(const Encoding& a, const Encoding& b);

// Drops elements and attributes, shortens opaques, and lowers numbers and arms, until no one such
// step leaves an input that `fails`. Each input tried is a valid `type` with arms that `options`
// allow or that `input` has.
Encoding Shrink(const schema::Type& type, Encoding input, const testing::ArbitraryOptions& options,
                const std::function<bool(const Encoding&)>& fails);

}  // namespace nfsxdr::internal

#endif  // NFSXDR_TESTING_INTERNAL_SHRINK_H_
