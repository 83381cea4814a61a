#include "examples/common/input_file.h"

#include <fcntl.h>
#include <unistd.h>

#include "examples/common/status.h"

namespace nfsxdr::examples {

absl::StatusOr<InputFile> InputFile::Open(const std::string& path) {
  InputFile file;
  file.path_ = path;
  // Without O_NONBLOCK, opening a FIFO would wait for a writer.
  file.fd_ = Descriptor(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  if (!file.fd_.valid() || fstat(file.fd(), &file.opened_) != 0) return ErrnoError(path);
  if (S_ISDIR(file.opened_.st_mode)) return absl::InvalidArgumentError(path + ": is a directory");
  if (!S_ISREG(file.opened_.st_mode)) {
    return absl::InvalidArgumentError(path + ": is not a regular file");
  }
  if (char beyond = 0; pread(file.fd(), &beyond, 1, file.opened_.st_size) > 0) {
    return absl::FailedPreconditionError(path + ": holds more than its size says");  // as in /proc
  }
  return file;
}

bool InputFile::IsAt(const std::string& other) const {
  struct stat info = {};
  return stat(other.c_str(), &info) == 0 && info.st_dev == opened_.st_dev &&
         info.st_ino == opened_.st_ino;
}

absl::Status InputFile::CheckUnchanged() const {
  struct stat now = {};
  if (fstat(fd(), &now) != 0) return ErrnoError(path_);
  // A program can put the modification time back, but not the time of the last change.
  const auto same = [](const timespec& a, const timespec& b) {
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
  };
  if (now.st_size == opened_.st_size && same(now.st_mtim, opened_.st_mtim) &&
      same(now.st_ctim, opened_.st_ctim)) {
    return absl::OkStatus();
  }
  return absl::AbortedError(path_ + ": changed while it was being copied");
}

}  // namespace nfsxdr::examples
