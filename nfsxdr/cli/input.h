// The files that subcommands read.

#ifndef NFSXDR_CLI_INPUT_H_
#define NFSXDR_CLI_INPUT_H_

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace nfsxdr::cli {

// For a pipe, and for text. A regular binary file is mapped, and may be of any size.
inline constexpr size_t kMaxBufferedInput = size_t{256} << 20;

enum class InputFormat {
  kBinary,
  kHex,   // `bytes` is what the hex stands for.
  kText,  // `bytes` is UTF-8.
};

struct Input {
  std::string name;  // For messages.
  std::span<const std::byte> bytes;
  std::shared_ptr<const void> owner;  // Of `bytes`.
};

// `path` may be "-" for standard input. Errors begin with the file's name.
absl::StatusOr<Input> ReadInput(std::string_view path, InputFormat format);

// Advice for bytes that did not decode, if they look like another kind of file; else empty.
std::string_view HintAbout(std::span<const std::byte> bytes);

}  // namespace nfsxdr::cli

#endif  // NFSXDR_CLI_INPUT_H_
