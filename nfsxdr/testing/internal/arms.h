// Which arms of a union the generator's options allow, and arms by name.
#ifndef NFSXDR_TESTING_INTERNAL_ARMS_H_
#define NFSXDR_TESTING_INTERNAL_ARMS_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "nfsxdr/schema/schema.h"
#include "nfsxdr/testing/arbitrary.h"

namespace nfsxdr::internal {

// A typedef is a copy of its union, with the same arms.
inline bool IsSameUnion(const schema::Type& a, const schema::Type& b) {
  return a.kind == schema::Kind::kUnion && a.arms.data() == b.arms.data();
}

// Whether `test` holds for a union that `type`, which may be null, is or holds outside its bodies.
bool AnyUnionIn(const schema::Type* type, const std::function<bool(const schema::Type&)>& test);

bool HasForcedArm(const schema::Type& type, const testing::ArbitraryOptions& options);
bool IsExcluded(const schema::Type& type, uint32_t discriminant,
                const testing::ArbitraryOptions& options);

// The forced discriminants, or else the case labels, less those that are excluded. If that leaves
// none, one for the default arm. Those that `minor_version` lacks stay only if there is no other.
std::vector<uint32_t> AllowedArms(const schema::Type& type,
                                  const testing::ArbitraryOptions& options,
                                  std::optional<uint32_t> minor_version);

// Why a caller may not ask for the type of this name; empty if it may.
std::string FaultOfTypeName(std::string_view name);

// Why no `type` can be made with these options; empty if one can.
std::string FaultOfOptions(const schema::Type& type, const testing::ArbitraryOptions& options);

// One set of options for each way through the unions in `type`, default arms included, as far as
// `options` allow it. Each forces the arms on its way.
std::vector<testing::ArbitraryOptions> EveryWayThrough(const schema::Type& type,
                                                       const testing::ArbitraryOptions& options);

// An enumerator, TRUE, FALSE or a number.
std::string NameOfArm(const schema::Type& type, uint32_t discriminant);

// Forces and excludes the arms within `type` that lists such as "READ,createhow4:GUARDED4" name.
// Returns what is wrong with a list or with the options that result, or an empty string.
std::string RestrictArms(const schema::Type& type, std::string_view only, std::string_view exclude,
                         testing::ArbitraryOptions& options);

}  // namespace nfsxdr::internal

#endif  // NFSXDR_TESTING_INTERNAL_ARMS_H_
