#include "nfsxdr/transfer/output_file.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <optional>

#include "absl/strings/str_format.h"
#include "nfsxdr/posix/payload_io.h"
#include "nfsxdr/transfer/status.h"

namespace nfsxdr::transfer {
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

std::optional<std::string> ExtendedAttribute(const std::string& path, const char* name) {
  std::string value(XATTR_SIZE_MAX, '\0');
  const ssize_t size = getxattr(path.c_str(), name, value.data(), value.size());
  if (size < 0) return std::nullopt;
  value.resize(static_cast<size_t>(size));
  return value;
}

std::string PathOfDescriptor(int fd) { return absl::StrFormat("/proc/self/fd/%d", fd); }

// Lets the same people use the new file `fd` as the old one. What is right already is left alone,
// since some file systems refuse every change.
absl::Status CopyLocalAccess(const std::string& path, const struct stat& old, int fd) {
  struct stat made = {};
  if (fstat(fd, &made) != 0) return ErrnoError(path);
  if ((made.st_uid != old.st_uid || made.st_gid != old.st_gid) &&
      fchown(fd, old.st_uid, old.st_gid) != 0) {
    return Within(path, CannotReplace("a new file cannot have its owner and group"));
  }
  // The new file may have inherited an ACL that the old one lacks.
  for (const char* name : {"system.posix_acl_access", "system.nfs4_acl", "security.selinux"}) {
    const std::optional<std::string> value = ExtendedAttribute(path, name);
    if (value == ExtendedAttribute(PathOfDescriptor(fd), name)) continue;
    if ((value ? fsetxattr(fd, name, value->data(), value->size(), 0) : fremovexattr(fd, name)) !=
        0) {
      return Within(path, CannotReplace(absl::StrFormat("a new file cannot have its %s", name)));
    }
  }
  if (fstat(fd, &made) != 0) return ErrnoError(path);
  if ((made.st_mode & 0777) != (old.st_mode & 0777) && fchmod(fd, old.st_mode & 0777) != 0) {
    return Within(path, CannotReplace("a new file cannot have its permissions"));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<OutputFile>> OutputFile::Create(const std::string& path,
                                                               uint32_t permissions,
                                                               bool in_place) {
  struct stat old = {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists) {
    if (S_ISDIR(old.st_mode)) return absl::InvalidArgumentError(path + ": is a directory");
    if (!S_ISREG(old.st_mode)) return absl::InvalidArgumentError(path + ": is not a regular file");
    if (access(path.c_str(), W_OK) != 0) return ErrnoError(path);
    if (old.st_nlink > 1 && !in_place) return Within(path, CannotReplace("it has other names"));
    permissions = 0600;  // until it has the old file's owner and group
  }
  std::unique_ptr<OutputFile> file(new OutputFile);
  file->path_ = path;
  ASSIGN_OR_RETURN(file->target_, Resolve(path));
  if (exists && in_place) {
    file->fd_ = Descriptor(open(file->target_.c_str(), O_WRONLY | O_CLOEXEC));
    if (!file->fd_.valid()) return ErrnoError(path);
    return file;
  }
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
  if (exists) RETURN_IF_ERROR(CopyLocalAccess(path, old, file->fd_.get()));
  return file;
}

OutputFile::~OutputFile() {
  if (temporary_exists_) unlink(temporary_.c_str());
}

absl::Status OutputFile::Resize(uint64_t size) {
  return ftruncate(fd_.get(), 0) == 0 && ftruncate(fd_.get(), static_cast<off_t>(size)) == 0
             ? absl::OkStatus()
             : ErrnoError(path_);
}

absl::Status OutputFile::Write(uint64_t offset, const Bytes& data) {
  errno = WriteAt(fd_.get(), offset, data).error;
  return errno == 0 ? absl::OkStatus() : ErrnoError(path_);
}

absl::Status OutputFile::Append(const Bytes& data) {
  return Write(std::exchange(appended_, appended_ + data.size()), data);
}

absl::Status OutputFile::Sync() {
  return fsync(fd_.get()) == 0 ? absl::OkStatus() : ErrnoError(path_);
}

absl::Status OutputFile::Publish() {
  if (temporary_.empty()) return absl::OkStatus();
  // Only rename() replaces a file in one step, and it needs a name to start from.
  if (!temporary_exists_) {
    const std::string self = PathOfDescriptor(fd_.get());
    if (linkat(AT_FDCWD, self.c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      return ErrnoError(path_);
    }
    temporary_exists_ = true;
  }
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) return ErrnoError(path_);
  temporary_exists_ = false;
  // A directory that cannot be read cannot be synced by itself.
  const Descriptor directory(open(DirectoryOf(target_).c_str(), O_RDONLY | O_CLOEXEC));
  const bool synced =
      directory.valid() ? fsync(directory.get()) == 0 || errno == EINVAL : syncfs(fd_.get()) == 0;
  return synced ? absl::OkStatus() : ErrnoError(path_);
}

absl::Status CannotReplace(std::string_view why) {
  return absl::FailedPreconditionError(
      absl::StrFormat("is not replaced, since %s; --in-place writes into it", why));
}

std::string TemporaryName() {
  uint64_t unique = 0;
  if (getentropy(&unique, sizeof unique) != 0) unique = getpid();
  return absl::StrFormat(".nfsxdr-%016x.part", unique);
}

}  // namespace nfsxdr::transfer
