// What the generator must know of NFS to make a COMPOUND that a server would run.
#ifndef NFSXDR_TESTING_INTERNAL_RUNNABLE_H_
#define NFSXDR_TESTING_INTERNAL_RUNNABLE_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "nfsxdr/schema/schema.h"
#include "nfsxdr/testing/arbitrary.h"

namespace nfsxdr::internal {

inline constexpr uint32_t kLatestMinorVersion = 2;

// The union of the operations in `type`, if that is a COMPOUND or its reply, of either program, and
// the options want it runnable. Otherwise null.
const schema::Type* OperationsToRun(const schema::Type& type,
                                    const testing::ArbitraryOptions& options);

// Whether a server of that minor version accepts this arm of a union.
bool IsInMinorVersion(const schema::Type& type, uint32_t discriminant, uint32_t minor_version);

struct CompoundPlan {
  uint32_t minor_version = 0;
  std::vector<uint32_t> opcodes;
};

// Operations in an order that is allowed. The last is one of `goals`, which must not be empty.
CompoundPlan PlanCompound(const schema::Type& operations, std::vector<uint32_t> goals,
                          const testing::ArbitraryOptions& options, testing::Entropy& entropy);

// Keeps an operation's members to values that a server does not refuse at sight.
struct OperationInCompound {
  static OperationInCompound Of(const schema::Type& operations, uint32_t opcode,
                                uint32_t minor_version);

  // Appends a value for a slot, a name, a stateid and the like. False if any value will do.
  bool AppendSensible(const schema::Field& field, testing::Entropy& entropy,
                      std::vector<std::byte>& out) const;
  // A mask for a fattr4: those of `wanted` that the operation may carry, and perhaps others.
  Bitmap Sensible(const Bitmap& wanted, testing::Entropy& entropy) const;

  uint32_t minor_version = 0;
  Bitmap attributes;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_TESTING_INTERNAL_RUNNABLE_H_
