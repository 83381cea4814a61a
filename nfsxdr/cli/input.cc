#include "nfsxdr/cli/input.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "nfsxdr/cli/hex.h"
#include "nfsxdr/cli/text_encoding.h"
#include "nfsxdr/print/internal/wire.h"

namespace nfsxdr::cli {
namespace {

absl::Status SystemError() { return absl::UnavailableError(std::strerror(errno)); }

absl::Status TooLarge() {
  return absl::OutOfRangeError("only a binary file, and not a pipe, may be larger than 256 MiB");
}

template <class Container>
absl::Status Adopt(absl::StatusOr<Container> contents, Input& input) {
  if (!contents.ok()) return contents.status();
  const auto owner = std::make_shared<Container>(*std::move(contents));
  input.bytes = std::as_bytes(std::span(*owner));
  input.owner = owner;
  return absl::OkStatus();
}

absl::StatusOr<std::string> ReadToEnd(int fd) {
  std::string contents;
  char chunk[1 << 16];
  for (ssize_t n = 0; (n = read(fd, chunk, sizeof chunk)) != 0;) {
    if (n < 0 && errno == EINTR) continue;
    if (n < 0) return SystemError();
    if (contents.size() + n > kMaxBufferedInput) return TooLarge();
    contents.append(chunk, n);
  }
  return contents;
}

absl::Status Load(int fd, Input& input) {
  struct stat file = {};
  if (fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && lseek(fd, 0, SEEK_CUR) == 0) {
    const auto size = static_cast<size_t>(file.st_size);
    void* memory = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (memory != MAP_FAILED) {
      input.bytes = {static_cast<const std::byte*>(memory), size};
      input.owner = std::shared_ptr<void>(memory, [size](void* start) { munmap(start, size); });
      return absl::OkStatus();
    }
    if (errno == ENOMEM) return SystemError();
  }
  return Adopt(ReadToEnd(fd), input);
}

absl::Status Read(const std::string& path, InputFormat format, Input& input) {
  const int fd = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return SystemError();
  absl::Status status = Load(fd, input);
  close(fd);
  if (!status.ok() || format == InputFormat::kBinary) return status;
  if (input.bytes.size() > kMaxBufferedInput) return TooLarge();
  status = Adopt(ToUtf8(internal::AsText(input.bytes)), input);
  if (!status.ok() || format == InputFormat::kText) return status;
  return Adopt(ParseHex(internal::AsText(input.bytes)), input);
}

}  // namespace

absl::StatusOr<Input> ReadInput(std::string_view path, InputFormat format) {
  Input input;
  input.name = path == "-" ? "standard input" : path;
  const absl::Status status = Read(std::string(path), format, input);
  if (status.ok()) return input;
  return absl::Status(status.code(), input.name + ": " + std::string(status.message()));
}

std::string_view HintAbout(std::span<const std::byte> bytes) {
  const std::string_view start = internal::AsText(bytes).substr(0, 64);
  for (const char* magic :
       {"\xd4\xc3\xb2\xa1", "\xa1\xb2\xc3\xd4", "\x4d\x3c\xb2\xa1", "\n\r\r\n"}) {
    if (start.starts_with(magic)) {
      return "this is a packet capture; save each direction of its TCP stream, and use --rpc";
    }
  }
  const auto is_text = [](char c) { return (c >= ' ' && c <= '~') || (c >= '\t' && c <= '\r'); };
  const bool all_text = !start.empty() && std::all_of(start.begin(), start.end(), is_text);
  return all_text ? "this looks like text; to read hex, add --hex" : "";
}

}  // namespace nfsxdr::cli
