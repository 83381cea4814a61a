#include "examples/server/node.h"

#include <fcntl.h>

#include <cstdlib>
#include <ctime>
#include <string_view>
#include <utility>

namespace nfsxdr::server {
namespace {

bool IsDots(std::string_view name) { return name == "." || name == ".."; }

}  // namespace

Nfsstat4 Stat(const Descriptor& fd, const char* name, struct statx& info) {
  return StatusOf(statx(fd.get(), name, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT,
                        STATX_BASIC_STATS | STATX_BTIME, &info));
}

// Any user may ask for the kernel's handle, though only root may open one. It holds the inode's
// generation, which is better than the time of birth: two files can be born in one clock tick.
FileId IdOf(const Descriptor& fd, const char* name, const struct statx& info) {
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

Nfsstat4 Describe(Descriptor fd, Node& node, struct statx& info) {
  RETURN_IF_FAILED(StatusOf(fd.get()));
  RETURN_IF_FAILED(Stat(fd, "", info));
  node.id = IdOf(fd, "", info);
  node.type = info.stx_mode & S_IFMT;
  node.fd = std::move(fd);
  return Nfsstat4::kOk;
}

}  // namespace

Nfsstat4 MakeNode(Descriptor fd, Node& node) {
  struct statx info = {};
  return Describe(std::move(fd), node, info);
}

Nfsstat4 OpenChild(const Node& directory, const char* name, Node& child) {
  struct statx info = {};
  RETURN_IF_FAILED(Describe(
      Descriptor(openat(directory.fd.get(), name, O_PATH | O_NOFOLLOW | O_CLOEXEC)), child, info));
  return IsMountPoint(info) ? Nfsstat4::kAccess : Nfsstat4::kOk;
}

Nfsstat4 Listing::Open(const Node& directory, int64_t position) {
  stream_.reset(opendir(ProcPath(directory.fd).c_str()));
  if (stream_ == nullptr) return StatusOfErrno(errno);
  if (position < 0 || lseek(dirfd(stream_.get()), position, SEEK_SET) < 0)
    return Nfsstat4::kBadCookie;
  return Nfsstat4::kOk;
}

const dirent* Listing::Next() {
  errno = 0;
  const dirent* entry = readdir(stream_.get());
  while (entry != nullptr && IsDots(entry->d_name)) entry = readdir(stream_.get());
  if (entry == nullptr) status_ = StatusOfErrno(errno);
  return entry;
}

uint64_t StableHash(const Bytes& bytes) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const std::span<const std::byte> chunk : bytes.chunks()) {
    for (const std::byte byte : chunk) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  }
  return hash;
}

}  // namespace nfsxdr::server
