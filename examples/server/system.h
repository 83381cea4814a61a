// Small aids for calling the operating system and passing its failures on.
#ifndef EXAMPLES_SERVER_SYSTEM_H_
#define EXAMPLES_SERVER_SYSTEM_H_

#include <unistd.h>

#include <cerrno>
#include <span>
#include <string>

#include "nfsxdr/posix/errno_status.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/transfer/descriptor.h"

// Returns from a function whose result is a status, or an operation's result such as Write4Res.
#define RETURN_IF_FAILED(expression)                                                   \
  do {                                                                                 \
    const ::nfsxdr::Nfsstat4 failure = (expression);                                   \
    if (failure != ::nfsxdr::Nfsstat4::kOk) return ::nfsxdr::server::Failure{failure}; \
  } while (false)

namespace nfsxdr::server {

struct Failure {
  template <class Result>
  operator Result() const {  // NOLINT(*-explicit-*)
    return Result{status};
  }

  Nfsstat4 status;
};

// For a system call that returns a negative number and sets errno when it fails.
inline Nfsstat4 StatusOf(ssize_t result) {
  return result < 0 ? StatusOfErrno(errno) : Nfsstat4::kOk;
}

using transfer::Descriptor;

// Names this very file, whatever has become of its path, for calls that refuse O_PATH.
inline std::string ProcPath(const Descriptor& fd) {
  return "/proc/self/fd/" + std::to_string(fd.get());
}

inline std::string ToStdString(const Bytes& bytes) {
  std::string copy(bytes.size(), '\0');
  bytes.CopyTo(std::as_writable_bytes(std::span(copy)));
  return copy;
}

}  // namespace nfsxdr::server

#endif  // EXAMPLES_SERVER_SYSTEM_H_
