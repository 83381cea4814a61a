// The procedures of the programs in spec/, so that a printer knows what follows an RPC header.

#ifndef NFSXDR_SCHEMA_INTERNAL_PROCEDURES_H_
#define NFSXDR_SCHEMA_INTERNAL_PROCEDURES_H_

#include <cstdint>
#include <span>

#include "nfsxdr/schema/schema.h"

namespace nfsxdr::internal {

// A type is null if it is void, or has no name in the schema.
struct Procedure {
  uint32_t program = 0;
  uint32_t version = 0;
  uint32_t number = 0;
  const schema::Type* arguments = nullptr;
  const schema::Type* results = nullptr;
};

std::span<const Procedure> Procedures();

}  // namespace nfsxdr::internal

#endif  // NFSXDR_SCHEMA_INTERNAL_PROCEDURES_H_
