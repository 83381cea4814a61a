// Files, the names that lead to them, and the listing of directories.
#ifndef EXAMPLES_SERVER_NODE_H_
#define EXAMPLES_SERVER_NODE_H_

#include <dirent.h>
#include <sys/stat.h>

#include <compare>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "examples/server/system.h"
#include "nfsxdr/proto/nfs4.h"

namespace nfsxdr::server {

inline constexpr uint64_t kNanosecondsPerSecond = 1'000'000'000;

// Stays the same across renames and restarts. `birth` tells apart files that reuse an inode.
struct FileId {
  uint64_t inode = 0;
  uint64_t birth = 0;

  friend auto operator<=>(const FileId&, const FileId&) = default;
};

// A file of any type. Unless it is an OpenFile, which alone can read, `fd` is O_PATH, and so opened
// nothing.
struct Node {
  bool Allows(bool to_write) const { return to_write ? can_write : can_read; }

  Descriptor fd;
  FileId id;
  mode_t type = 0;  // S_IFREG and so on
  bool can_read = false;
  bool can_write = false;
};
using NodePtr = std::shared_ptr<Node>;

// These describe `name` in the directory `fd`, or `fd` itself if `name` is empty. They never follow
// a symbolic link.
Nfsstat4 Stat(const Descriptor& fd, const char* name, struct statx& info);
FileId IdOf(const Descriptor& fd, const char* name, const struct statx& info);
bool IsMountPoint(const struct statx& info);

// In nanoseconds: the time of the last change, and the tick of the clock that stamped it.
uint64_t CtimeOf(const struct statx& info);
uint64_t TickOf(const struct statx& info);
// Whether another change might still get the same ctime.
bool IsInCurrentTick(const struct statx& info);

Nfsstat4 MakeNode(Descriptor fd, Node& node);
// Follows no symbolic link, and enters no other file system.
Nfsstat4 OpenChild(const Node& directory, const char* name, Node& child);

// Lists a directory, without "." and "..".
class Listing {
 public:
  // `position` is 0, or the d_off of the entry after which to go on.
  Nfsstat4 Open(const Node& directory, int64_t position = 0);
  // Null at the end, and after a failure.
  const dirent* Next();
  Nfsstat4 status() const { return status_; }

 private:
  struct Closer {
    void operator()(DIR* stream) const { closedir(stream); }
  };

  std::unique_ptr<DIR, Closer> stream_;
  Nfsstat4 status_ = Nfsstat4::kOk;
};

// FNV-1a, which unlike the standard hashes is the same in every process.
uint64_t StableHash(const Bytes& bytes);

}  // namespace nfsxdr::server

#endif  // EXAMPLES_SERVER_NODE_H_
