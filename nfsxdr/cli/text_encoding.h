// Text as editors and shells save it.

#ifndef NFSXDR_CLI_TEXT_ENCODING_H_
#define NFSXDR_CLI_TEXT_ENCODING_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace nfsxdr::cli {

// Drops a byte-order mark, and converts from UTF-16 if that is what the file is.
absl::StatusOr<std::string> ToUtf8(std::string_view file);

}  // namespace nfsxdr::cli

#endif  // NFSXDR_CLI_TEXT_ENCODING_H_
