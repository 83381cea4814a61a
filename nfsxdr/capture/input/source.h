// Bytes that are read in order: those of a file, of a pipe, or of memory.

#ifndef NFSXDR_CAPTURE_INPUT_SOURCE_H_
#define NFSXDR_CAPTURE_INPUT_SOURCE_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"

namespace nfsxdr::capture {

struct Input {
  std::string name;  // For messages.
  std::span<const std::byte> bytes;
  std::shared_ptr<const void> owner;  // Of `bytes`.
};

// Its errors do not include its name; the caller adds that.
class Source {
 public:
  explicit Source(std::string name) : name_(std::move(name)) {}
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  // The first few bytes, which Read() will give again. Call it before Read().
  absl::StatusOr<std::span<const std::byte>> Peek();
  // Gives 0 at the end.
  absl::StatusOr<size_t> Read(std::span<std::byte> to);
  // Whether Read() might have to wait for a writer.
  virtual bool MayWait() const { return false; }
  // All the bytes, if that takes no copy. Call it instead of Read().
  virtual absl::StatusOr<std::optional<Input>> Map() { return std::nullopt; }

  const std::string& name() const { return name_; }

 private:
  virtual absl::StatusOr<size_t> Fetch(std::span<std::byte> to) = 0;

  std::string name_;
  std::byte start_[8] = {};
  size_t peeked_ = 0;
  size_t reread_ = 0;
};

// `path` may be "-" for standard input. Errors begin with the file's name.
absl::StatusOr<std::unique_ptr<Source>> OpenFile(std::string_view path);
std::unique_ptr<Source> OpenMemory(Input input);

// From now on, a file that is truncated or fails while it is mapped ends the program, with one line
// on standard error and this exit status.
void ExitIfMappedFileShrinks(int status);

// From now on, reading a pipe fails as "interrupted". A signal handler may call it.
void InterruptPipes();

}  // namespace nfsxdr::capture

#endif  // NFSXDR_CAPTURE_INPUT_SOURCE_H_
