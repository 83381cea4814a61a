#include "nfsxdr/capture/input/source.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <list>
#include <tuple>

#include "nfsxdr/xdr/printable.h"

namespace nfsxdr::capture {
namespace {

volatile std::sig_atomic_t interrupted = 0;

absl::Status SystemError() { return absl::UnavailableError(std::strerror(errno)); }

// A file that is mapped. If it is truncated, its lost pages raise SIGBUS when they are read, and
// the rest of its new last page reads as zeros.
struct Mapping {
  std::span<std::byte> bytes;
  int fd;
  std::string complaint;  // Made in advance, for the signal handler.
};

std::list<Mapping> mappings;
std::optional<int> status_for_lost_file;

void ExitForLostFile(const Mapping& mapping) {
  std::ignore = write(STDERR_FILENO, mapping.complaint.data(), mapping.complaint.size());
  _exit(*status_for_lost_file);
}

void OnBusError(int number, siginfo_t* info, void* /*context*/) {
  const auto* address = static_cast<const std::byte*>(info->si_addr);
  for (const Mapping& mapping : mappings) {
    const std::byte* start = mapping.bytes.data();
    if (address >= start && address < start + mapping.bytes.size()) ExitForLostFile(mapping);
  }
  std::raise(number);
}

void Unmap(std::list<Mapping>::iterator mapping) {
  struct stat file = {};
  if (status_for_lost_file && fstat(mapping->fd, &file) == 0 &&
      std::cmp_less(file.st_size, mapping->bytes.size())) {
    ExitForLostFile(*mapping);
  }
  munmap(mapping->bytes.data(), mapping->bytes.size());
  close(mapping->fd);
  mappings.erase(mapping);
}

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
    const int fd = dup(fd_);
    if (fd < 0) {
      munmap(memory, *size_);
      return SystemError();
    }
    const auto mapping = mappings.insert(
        mappings.end(),
        {{static_cast<std::byte*>(memory), *size_},
         fd,
         "nfsxdr: " + Printable(name()) + ": it was truncated, or failed, while it was read\n"});
    return Input{name(), mapping->bytes,
                 std::shared_ptr<void>(memory, [mapping](void*) { Unmap(mapping); })};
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

void ExitIfMappedFileShrinks(int status) {
  status_for_lost_file = status;
  struct sigaction action = {};
  action.sa_sigaction = OnBusError;
  action.sa_flags = SA_SIGINFO | SA_RESETHAND;
  sigaction(SIGBUS, &action, nullptr);
}

void InterruptPipes() { interrupted = 1; }

std::unique_ptr<Source> OpenMemory(Input input) {
  return std::make_unique<MemorySource>(std::move(input));
}

}  // namespace nfsxdr::capture
