// Small aids for calling the operating system and passing its failures on.
#ifndef EXAMPLES_SERVER_SYSTEM_H_
#define EXAMPLES_SERVER_SYSTEM_H_

#include <unistd.h>

#include <cerrno>
#include <string>
#include <utility>

#include "nfsxdr/posix/errno_status.h"
#include "nfsxdr/proto/nfs4.h"

#define RETURN_IF_FAILED(expression)                        \
  do {                                                      \
    const ::nfsxdr::Nfsstat4 failure = (expression);        \
    if (failure != ::nfsxdr::Nfsstat4::kOk) return failure; \
  } while (false)

namespace nfsxdr::server {

// For a system call that returns a negative number and sets errno when it fails.
inline Nfsstat4 StatusOf(ssize_t result) {
  return result < 0 ? StatusOfErrno(errno) : Nfsstat4::kOk;
}

// Owns a file descriptor.
class Fd {
 public:
  explicit Fd(int fd = -1) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd() {
    if (fd_ >= 0) close(fd_);
  }

  int get() const { return fd_; }
  bool valid() const { return fd_ >= 0; }
  // Names this very file, whatever has become of its path, for calls that refuse O_PATH.
  std::string ProcPath() const { return "/proc/self/fd/" + std::to_string(fd_); }

 private:
  int fd_;
};

}  // namespace nfsxdr::server

#endif  // EXAMPLES_SERVER_SYSTEM_H_
