// The way back from JsonWriter's output to bytes.

#ifndef NFSXDR_JSON_JSON_TO_XDR_H_
#define NFSXDR_JSON_JSON_TO_XDR_H_

#include <cstddef>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "nfsxdr/schema/schema.h"

namespace nfsxdr::internal {

// Takes any text. A member that is missing, unknown or repeated is an error, named by its path.
absl::StatusOr<std::vector<std::byte>> XdrFromJson(const schema::Type& type, std::string_view json);

}  // namespace nfsxdr::internal

#endif  // NFSXDR_JSON_JSON_TO_XDR_H_
