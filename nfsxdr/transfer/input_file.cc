#include "nfsxdr/transfer/input_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "nfsxdr/transfer/interrupt.h"
#include "nfsxdr/transfer/status.h"

namespace nfsxdr::transfer {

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

absl::StatusOr<InputFile> InputFile::OpenFileOrPipe(const std::string& path) {
  InputFile file;
  const bool is_stdin = path == "-";
  struct stat info = {};
  if (!is_stdin && (stat(path.c_str(), &info) != 0 || !S_ISFIFO(info.st_mode))) return Open(path);
  file.path_ = is_stdin ? "standard input" : path;
  file.fd_ = Descriptor(is_stdin ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.fd_.valid() || fstat(file.fd(), &info) != 0) return ErrnoError(file.path_);
  // A private file stays private, also if the shell has opened it.
  file.opened_.st_mode = S_IFIFO | (S_ISREG(info.st_mode) ? info.st_mode & 0777 : 0666);
  return file;
}

absl::StatusOr<size_t> InputFile::Fill(std::span<std::byte> memory) const {
  size_t done = 0;
  while (done < memory.size()) {
    RETURN_IF_ERROR(CheckInterrupt());
    const ssize_t count = read(fd(), memory.data() + done, memory.size() - done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return ErrnoError(path_);
    if (count > 0) done += static_cast<size_t>(count);
  }
  // The signal may have ended the writer too, which is no end of the data.
  RETURN_IF_ERROR(CheckInterrupt());
  return done;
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

}  // namespace nfsxdr::transfer
