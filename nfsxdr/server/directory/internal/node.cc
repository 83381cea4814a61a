#include "nfsxdr/server/directory/internal/node.h"

#include <fcntl.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <string_view>
#include <utility>

namespace nfsxdr::internal::serving {
namespace {

// In the order of FileType.
constexpr mode_t kModesOfTypes[] = {S_IFREG, S_IFDIR, S_IFBLK, S_IFCHR, S_IFLNK, S_IFSOCK, S_IFIFO};

// FNV-1a, which unlike the standard hashes is the same in every process.
uint64_t StableHash(const Bytes& bytes) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const std::span<const std::byte> chunk : bytes.chunks()) {
    for (const std::byte byte : chunk) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  }
  return hash;
}

bool IsDots(std::string_view name) { return name == "." || name == ".."; }

}  // namespace

Nfsstat4 StatAt(const OwnedFd& fd, const char* name, struct statx& info, bool with_times) {
  constexpr unsigned kTimes = STATX_ATIME | STATX_MTIME | STATX_CTIME | STATX_BTIME;
  return StatusOfCall(statx(fd.get(), name, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT,
                            with_times ? STATX_BASIC_STATS | kTimes : STATX_BASIC_STATS & ~kTimes,
                            &info));
}

// Any user may ask for the kernel's handle, though only root may open one. It holds the inode's
// generation, which is better than the time of birth: two files can be born in one clock tick.
FileId IdOf(const OwnedFd& fd, const char* name, const struct statx& info) {
  alignas(file_handle) std::byte storage[sizeof(file_handle) + MAX_HANDLE_SZ];
  auto* handle = reinterpret_cast<file_handle*>(storage);
  handle->handle_bytes = MAX_HANDLE_SZ;
  int mount = 0;
  if (name_to_handle_at(fd.get(), name, handle, &mount, AT_EMPTY_PATH) == 0) {
    return {info.stx_ino, StableHash(Bytes(handle->f_handle, handle->handle_bytes))};
  }
  if ((info.stx_mask & STATX_BTIME) == 0) return {info.stx_ino, 0};
  return {info.stx_ino,
          static_cast<uint64_t>(info.stx_btime.tv_sec) << 30 | info.stx_btime.tv_nsec};
}

FileType TypeOfMode(mode_t mode) {
  const auto* found = std::ranges::find(kModesOfTypes, mode & S_IFMT);
  return static_cast<FileType>(found != std::end(kModesOfTypes) ? found - kModesOfTypes + 1 : 0);
}

mode_t ModeOfType(FileType type) { return kModesOfTypes[static_cast<size_t>(type) - 1]; }

FileStat FileStatOf(FileId id, const struct statx& info, uint64_t version) {
  const auto time = [](statx_timestamp stamp) {
    return timespec{static_cast<time_t>(stamp.tv_sec), static_cast<long>(stamp.tv_nsec)};
  };
  return {.id = id,
          .type = TypeOfMode(info.stx_mode),
          .size = info.stx_size,
          .mode = info.stx_mode & uint32_t{ALLPERMS},
          .owner = info.stx_uid,
          .group = info.stx_gid,
          .links = info.stx_nlink,
          .accessed = time(info.stx_atime),
          .modified = time(info.stx_mtime),
          .changed = time(info.stx_ctime),
          .version = version,
          .space_used = info.stx_blocks * S_BLKSIZE,
          .device = {info.stx_rdev_major, info.stx_rdev_minor}};
}

bool IsMountPoint(const struct statx& info) {
  return (info.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

uint64_t CtimeOf(const struct statx& info) {
  return static_cast<uint64_t>(info.stx_ctime.tv_sec) * kNanosecondsPerSecond +
         info.stx_ctime.tv_nsec;
}

// Some file systems keep only seconds.
uint64_t TickOf(const struct statx& info) {
  timespec tick = {};
  clock_getres(CLOCK_REALTIME_COARSE, &tick);
  return info.stx_ctime.tv_nsec == 0 ? kNanosecondsPerSecond : tick.tv_nsec;
}

// Two ticks, as FAT counts in pairs of seconds.
bool IsInCurrentTick(const struct statx& info) {
  timespec now = {};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  const int64_t age = now.tv_sec * kNanosecondsPerSecond + now.tv_nsec - CtimeOf(info);
  return std::abs(age) < static_cast<int64_t>(2 * TickOf(info));
}

namespace {

Nfsstat4 DescribeNode(OwnedFd fd, Node& node, struct statx& info) {
  NFSXDR_RETURN_IF_FAILED(StatusOfCall(fd.get()));
  NFSXDR_RETURN_IF_FAILED(StatAt(fd, "", info));
  node.id = IdOf(fd, "", info);
  node.device = makedev(info.stx_dev_major, info.stx_dev_minor);
  node.type = info.stx_mode & S_IFMT;
  node.fd = std::move(fd);
  return Nfsstat4::kOk;
}

}  // namespace

Nfsstat4 MakeNode(OwnedFd fd, Node& node) {
  struct statx info = {};
  return DescribeNode(std::move(fd), node, info);
}

Nfsstat4 OpenChild(const Node& directory, const char* name, Node& child) {
  struct statx info = {};
  NFSXDR_RETURN_IF_FAILED(DescribeNode(
      OwnedFd(openat(directory.fd.get(), name, O_PATH | O_NOFOLLOW | O_CLOEXEC)), child, info));
  return IsMountPoint(info) ? Nfsstat4::kAccess : Nfsstat4::kOk;
}

Nfsstat4 DirectoryStream::Open(const Node& directory, int64_t position) {
  stream_.reset(opendir(ProcPath(directory.fd).c_str()));
  if (stream_ == nullptr) return StatusOfErrno(errno);
  if (position < 0 || lseek(dirfd(stream_.get()), position, SEEK_SET) < 0)
    return Nfsstat4::kBadCookie;
  return Nfsstat4::kOk;
}

const dirent* DirectoryStream::Next() {
  errno = 0;
  const dirent* entry = readdir(stream_.get());
  while (entry != nullptr && IsDots(entry->d_name)) entry = readdir(stream_.get());
  if (entry == nullptr) status_ = StatusOfErrno(errno);
  return entry;
}

}  // namespace nfsxdr::internal::serving
