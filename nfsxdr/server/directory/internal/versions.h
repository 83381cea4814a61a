// Versions: the change attribute (RFC 5661 §5.8.1.4). It is a file's ctime, plus one for each
// change that this server has made while the file system's clock stood still.
#ifndef NFSXDR_SERVER_DIRECTORY_INTERNAL_VERSIONS_H_
#define NFSXDR_SERVER_DIRECTORY_INTERNAL_VERSIONS_H_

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
    told_.With(info.stx_ino, is_recent ? IfAbsent::kAdd : IfAbsent::kSkip, [&](uint64_t& told) {
      // A value far ahead is from before the clock was set back.
      if (told < version || told - version > kNanosecondsPerSecond) told = version;
      version = told;
    });
    return is_recent ? StatAt(fd, name, info) : Nfsstat4::kOk;
  }

  // Call it after every change to a file.
  void Note(FileId file) {
    told_.With(file.number, IfAbsent::kSkip, [](uint64_t& told) { ++told; });
  }

 private:
  InodeTable<uint64_t> told_;  // only of files that were looked at within a tick of a change
};

}  // namespace nfsxdr::internal::serving

#endif  // NFSXDR_SERVER_DIRECTORY_INTERNAL_VERSIONS_H_
