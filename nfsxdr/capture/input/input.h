// The files that subcommands read.

#ifndef NFSXDR_CAPTURE_INPUT_INPUT_H_
#define NFSXDR_CAPTURE_INPUT_INPUT_H_

#include <cstddef>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "nfsxdr/capture/input/source.h"

namespace nfsxdr::capture {

// For a pipe, and for text. A regular binary file is mapped, and may be of any size.
inline constexpr size_t kMaxBufferedInput = size_t{256} << 20;

enum class InputFormat {
  kBinary,
  kHex,   // `bytes` is what the hex stands for.
  kText,  // `bytes` is UTF-8.
};

// `path` may be "-" for standard input. Errors begin with the file's name.
absl::StatusOr<Input> ReadInput(std::string_view path, InputFormat format);
absl::StatusOr<Input> ReadInput(Source& source, InputFormat format);

enum class FileKind {
  kUnknown,
  kCapture,  // pcap or pcapng
  kGzip,
  kUnread,  // Another kind of archive or capture. HintAbout() says what to do with it.
};

// By its first 8 bytes.
FileKind KindOf(std::span<const std::byte> bytes);

// Advice for bytes that did not decode, if they look like another kind of file; else empty.
std::string_view HintAbout(std::span<const std::byte> bytes);

}  // namespace nfsxdr::capture

#endif  // NFSXDR_CAPTURE_INPUT_INPUT_H_
