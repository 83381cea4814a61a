#include "examples/common/output_file.h"

#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>

#include "absl/strings/str_format.h"
#include "examples/common/status.h"
#include "nfsxdr/posix/payload_io.h"

namespace nfsxdr::examples {
namespace {

// With its closing slash.
std::string DirectoryOf(const std::string& path) {
  const size_t slash = path.rfind('/');
  return slash == std::string::npos ? "./" : path.substr(0, slash + 1);
}

absl::StatusOr<std::string> Resolve(const std::string& path) {
  char resolved[PATH_MAX];
  if (realpath(path.c_str(), resolved) != nullptr) return resolved;
  if (errno != ENOENT) return ErrnoError(path);
  if (struct stat link = {}; lstat(path.c_str(), &link) == 0) {
    return absl::InvalidArgumentError(path + ": is a symbolic link to nothing");
  }
  if (realpath(DirectoryOf(path).c_str(), resolved) == nullptr) return ErrnoError(path);
  return absl::StrFormat("%s/%s", resolved, path.substr(path.rfind('/') + 1));
}

}  // namespace

absl::StatusOr<std::unique_ptr<OutputFile>> OutputFile::Create(const std::string& path,
                                                               uint32_t permissions) {
  struct stat old = {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists) {
    if (S_ISDIR(old.st_mode)) return absl::InvalidArgumentError(path + ": is a directory");
    if (!S_ISREG(old.st_mode)) return absl::InvalidArgumentError(path + ": is not a regular file");
    if (access(path.c_str(), W_OK) != 0) return ErrnoError(path);
    permissions = old.st_mode & 0777;
  }
  std::unique_ptr<OutputFile> file(new OutputFile);
  file->path_ = path;
  ASSIGN_OR_RETURN(file->target_, Resolve(path));
  const std::string directory = DirectoryOf(file->target_);
  file->temporary_ = directory + TemporaryName();

  // A file with no name leaves nothing behind, even after SIGKILL. Not every file system has them.
  file->fd_ = Descriptor(open(directory.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, permissions));
  if (!file->fd_.valid()) {
    file->fd_ = Descriptor(
        open(file->temporary_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, permissions));
    if (!file->fd_.valid()) return ErrnoError(path);
    file->temporary_exists_ = true;
  }
  if (exists && fchmod(file->fd_.get(), permissions) != 0) return ErrnoError(path);
  return file;
}

OutputFile::~OutputFile() {
  if (temporary_exists_) unlink(temporary_.c_str());
}

absl::Status OutputFile::Resize(uint64_t size) {
  return ftruncate(fd_.get(), static_cast<off_t>(size)) == 0 ? absl::OkStatus() : ErrnoError(path_);
}

absl::Status OutputFile::Write(uint64_t offset, const Bytes& data) {
  errno = WriteAt(fd_.get(), offset, data).error;
  return errno == 0 ? absl::OkStatus() : ErrnoError(path_);
}

absl::Status OutputFile::Append(const Bytes& data) {
  return Write(std::exchange(appended_, appended_ + data.size()), data);
}

absl::Status OutputFile::Sync() {
  return fdatasync(fd_.get()) == 0 ? absl::OkStatus() : ErrnoError(path_);
}

absl::Status OutputFile::Publish() {
  // Only rename() replaces a file in one step, and it needs a name to start from.
  if (!temporary_exists_) {
    const std::string self = absl::StrFormat("/proc/self/fd/%d", fd_.get());
    if (linkat(AT_FDCWD, self.c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      return ErrnoError(path_);
    }
    temporary_exists_ = true;
  }
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) return ErrnoError(path_);
  temporary_exists_ = false;
  return absl::OkStatus();
}

std::string TemporaryName() {
  uint64_t unique = 0;
  if (getentropy(&unique, sizeof unique) != 0) unique = getpid();
  return absl::StrFormat(".nfsxdr-%016x.part", unique);
}

}  // namespace nfsxdr::examples
