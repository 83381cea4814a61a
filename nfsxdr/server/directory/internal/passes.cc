#include "nfsxdr/server/directory/internal/passes.h"

#include <fcntl.h>

#include <cstring>

namespace nfsxdr::internal::serving {
namespace {

// The kernel keeps a file's locks in one list, which each check walks.
constexpr size_t kMaxPasses = 4096;

// A pass locks one byte to read, and the next as well to write. The secret goes in again after each
// round, so that none can be worked out for another file from a known offset.
struct flock LockOfPass(FileId file, uint64_t secret, short type, bool to_write) {
  uint64_t mixed = 0;
  for (const uint64_t word : {file.number, file.generation, file.number, file.generation}) {
    mixed = ((mixed ^ word) + secret) * 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
    mixed ^= mixed >> 29;
  }
  struct flock lock = {};
  lock.l_type = type;
  lock.l_start = static_cast<off_t>(mixed >> 3 << 2);
  lock.l_len = to_write ? 2 : 1;
  return lock;
}

}  // namespace

std::string Passes::Open(const std::string& path) {
  for (OwnedFd* fd : {&holder_, &asker_}) {
    *fd = OwnedFd(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    if (!fd->valid()) return std::strerror(errno);
  }
  return "";
}

std::optional<uint64_t> Passes::Issue(FileId file, bool to_write) {
  const std::lock_guard lock(mutex_);
  const uint64_t secret = secrets_.Next();
  const struct flock range = LockOfPass(file, secret, F_RDLCK, to_write);
  if (count_ == kMaxPasses || fcntl(holder_.get(), F_OFD_SETLK, &range) != 0) return std::nullopt;
  ++count_;
  return secret;
}

void Passes::End(FileId file, uint64_t secret) {
  const struct flock range = LockOfPass(file, secret, F_UNLCK, /*to_write=*/true);
  const std::lock_guard lock(mutex_);
  fcntl(holder_.get(), F_OFD_SETLK, &range);
  --count_;
}

// Another program's lock, of the whole file say, is no pass.
bool Passes::Allows(FileId file, uint64_t secret, bool to_write) const {
  const struct flock needed = LockOfPass(file, secret, F_WRLCK, to_write);
  struct flock found = needed;
  return fcntl(asker_.get(), F_OFD_GETLK, &found) == 0 && found.l_type == F_RDLCK &&
         found.l_start == needed.l_start && found.l_len >= needed.l_len && found.l_len <= 2;
}

}  // namespace nfsxdr::internal::serving
