// Reads hex as people paste it. docs/command.md lists the forms.

#ifndef NFSXDR_CAPTURE_INPUT_HEX_H_
#define NFSXDR_CAPTURE_INPUT_HEX_H_

#include <cstddef>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace nfsxdr::capture {

// A "*" line in a dump may not take the result past this size.
inline constexpr size_t kMaxBytesByRepetition = size_t{64} << 20;

// Takes any text, in linear time. Errors give the line and column. A dump's offsets are checked,
// so a line that was lost is an error. So is text that could stand for two different values.
absl::StatusOr<std::vector<std::byte>> ParseHex(std::string_view text);

}  // namespace nfsxdr::capture

#endif  // NFSXDR_CAPTURE_INPUT_HEX_H_
