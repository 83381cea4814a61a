// Small aids for calling the operating system and passing its failures on.
#ifndef NFSXDR_SERVER_INTERNAL_SYSTEM_H_
#define NFSXDR_SERVER_INTERNAL_SYSTEM_H_

#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <string>
#include <utility>

#include "nfsxdr/nfsxdr.h"
#include "nfsxdr/posix/errno_status.h"

namespace nfsxdr::internal::serving {

// Returns from a function whose result is a status, unless `expression` is kOk.
#define NFSXDR_RETURN_IF_FAILED(expression)                 \
  do {                                                      \
    const ::nfsxdr::Nfsstat4 failure = (expression);        \
    if (failure != ::nfsxdr::Nfsstat4::kOk) return failure; \
  } while (false)

inline constexpr uint64_t kNanosecondsPerSecond = 1'000'000'000;

// Owns a file descriptor.
class OwnedFd {
 public:
  explicit OwnedFd(int fd = -1) : fd_(fd) {}
  OwnedFd(OwnedFd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  OwnedFd& operator=(OwnedFd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~OwnedFd() {
    if (valid()) close(fd_);
  }

  bool valid() const { return fd_ >= 0; }
  int get() const { return fd_; }

 private:
  int fd_;
};

// For a system call that returns a negative number and sets errno when it fails.
inline Nfsstat4 StatusOfCall(ssize_t result) {
  return result < 0 ? StatusOfErrno(errno) : Nfsstat4::kOk;
}

// Names this very file, whatever has become of its path, for calls that refuse O_PATH.
inline std::string ProcPath(const OwnedFd& fd) {
  return "/proc/self/fd/" + std::to_string(fd.get());
}

}  // namespace nfsxdr::internal::serving

#endif  // NFSXDR_SERVER_INTERNAL_SYSTEM_H_
