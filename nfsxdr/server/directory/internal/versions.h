// Versions: the change attribute (RFC 5661 §5.8.1.4). It is a file's ctime, plus one for each
// change that this server has made while the file system's clock stood still.
#ifndef NFSXDR_SERVER_DIRECTORY_INTERNAL_VERSIONS_H_
#define NFSXDR_SERVER_DIRECTORY_INTERNAL_VERSIONS_H_

#include <atomic>
#include <mutex>
#include <set>

#include "nfsxdr/server/directory/internal/inode_table.h"
#include "nfsxdr/server/directory/internal/node.h"

namespace nfsxdr::internal::serving {

// Thread-safe.
class Versions {
 public:
  // Brings `info`, which was taken of `name` in `fd`, up to date, and sets a version that is no
  // newer than that.
  Nfsstat4 Look(const OwnedFd& fd, const char* name, struct statx& info, uint64_t& version) {
    version = CtimeOf(info);
    const bool is_recent = IsInCurrentTick(info);
    const bool may_move_unseen = is_recent && IsShared(info.stx_ino);
    told_.With(info.stx_ino, is_recent ? IfAbsent::kAdd : IfAbsent::kSkip, [&](uint64_t& told) {
      // A value far ahead is from before the clock was set back.
      if (told < version || told - version > kNanosecondsPerSecond) told = version;
      version = told;
      if (may_move_unseen) ++told;
    });
    return is_recent ? StatAt(fd, name, info) : Nfsstat4::kOk;
  }

  // Call it after every change to a file.
  void Note(FileId file) {
    told_.With(file.number, IfAbsent::kSkip, [](uint64_t& told) { ++told; });
  }

  // Between these, data servers may write to the file. A version that is told within a tick of its
  // last change is then not told again.
  void Share(FileId file, const struct statx& info) {
    const std::lock_guard lock(mutex_);
    shared_.insert(file.number);
    shares_any_ = true;
    if (IsInCurrentTick(info)) Note(file);
  }
  void Unshare(FileId file) {
    const std::lock_guard lock(mutex_);
    shared_.erase(shared_.find(file.number));
    shares_any_ = !shared_.empty();
  }

 private:
  bool IsShared(uint64_t inode) {
    if (!shares_any_) return false;
    const std::lock_guard lock(mutex_);
    return shared_.contains(inode);
  }

  std::atomic<bool> shares_any_ = false;
  std::mutex mutex_;
  std::multiset<uint64_t> shared_;
  InodeTable<uint64_t> told_;  // only of files that were looked at within a tick of a change
};

}  // namespace nfsxdr::internal::serving

#endif  // NFSXDR_SERVER_DIRECTORY_INTERNAL_VERSIONS_H_
