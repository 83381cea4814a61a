#include "nfsxdr/cli/source.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>

namespace nfsxdr::cli {
namespace {

volatile std::sig_atomic_t interrupted = 0;

absl::Status SystemError() { return absl::UnavailableError(std::strerror(errno)); }

class FileSource final : public Source {
 public:
  FileSource(std::string name, int fd) : Source(std::move(name)), fd_(fd) {
    struct stat file = {};
    if (fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && lseek(fd, 0, SEEK_CUR) == 0) {
      size_ = file.st_size;
    }
  }
  ~FileSource() override { close(fd_); }

  bool MayWait() const override { return !size_ && !IsReadyWithin(0); }

  absl::StatusOr<std::optional<Input>> Map() override {
    if (!size_) return std::nullopt;
    void* memory = mmap(nullptr, *size_, PROT_READ, MAP_PRIVATE, fd_, 0);
    if (memory == MAP_FAILED) {
      if (errno == ENOMEM) return SystemError();
      return std::nullopt;
    }
    return Input{
        name(),
        {static_cast<const std::byte*>(memory), *size_},
        std::shared_ptr<void>(memory, [size = *size_](void* start) { munmap(start, size); })};
  }

 private:
  bool IsReadyWithin(int milliseconds) const {
    pollfd event = {fd_, POLLIN, 0};
    return poll(&event, 1, milliseconds) == 1;
  }

  absl::StatusOr<size_t> Fetch(std::span<std::byte> to) override {
    // Each wait is short, because a signal may come just before it.
    for (bool ready = size_.has_value(); !ready; ready = IsReadyWithin(200)) {
      if (interrupted != 0) return absl::UnavailableError("interrupted");
    }
    const ssize_t count = read(fd_, to.data(), to.size());
    if (count < 0) return SystemError();
    return count;
  }

  int fd_;
  std::optional<size_t> size_;  // Of a regular file that is read from its start.
};

class MemorySource final : public Source {
 public:
  explicit MemorySource(Input input) : Source(input.name), input_(std::move(input)) {}

  absl::StatusOr<std::optional<Input>> Map() override { return input_; }

 private:
  absl::StatusOr<size_t> Fetch(std::span<std::byte> to) override {
    const size_t count = std::min(to.size(), input_.bytes.size() - offset_);
    std::copy_n(input_.bytes.begin() + offset_, count, to.begin());
    offset_ += count;
    return count;
  }

  Input input_;
  size_t offset_ = 0;
};

}  // namespace

absl::StatusOr<std::span<const std::byte>> Source::Peek() {
  while (peeked_ < sizeof start_) {
    const absl::StatusOr<size_t> count = Fetch(std::span(start_).subspan(peeked_));
    if (!count.ok()) return count.status();
    if (*count == 0) break;
    peeked_ += *count;
  }
  return std::span(start_).first(peeked_);
}

absl::StatusOr<size_t> Source::Read(std::span<std::byte> to) {
  if (reread_ == peeked_) return Fetch(to);
  const size_t count = std::min(to.size(), peeked_ - reread_);
  std::copy_n(start_ + reread_, count, to.begin());
  reread_ += count;
  return count;
}

absl::StatusOr<std::unique_ptr<Source>> OpenFile(std::string_view path) {
  std::string name(path == "-" ? "standard input" : path);
  const int fd = path == "-" ? dup(STDIN_FILENO) : open(name.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return absl::UnavailableError(name + ": " + std::strerror(errno));
  return std::make_unique<FileSource>(std::move(name), fd);
}

void InterruptPipes() { interrupted = 1; }

std::unique_ptr<Source> OpenMemory(Input input) {
  return std::make_unique<MemorySource>(std::move(input));
}

}  // namespace nfsxdr::cli
