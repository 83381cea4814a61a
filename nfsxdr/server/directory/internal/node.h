// Files, the names that lead to them, and the listing of directories.
#ifndef NFSXDR_SERVER_DIRECTORY_INTERNAL_NODE_H_
#define NFSXDR_SERVER_DIRECTORY_INTERNAL_NODE_H_

#include <dirent.h>
#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <memory>

#include "nfsxdr/server/file_types.h"
#include "nfsxdr/server/internal/system.h"

namespace nfsxdr::internal::serving {

// A file of any type. Unless it is an OpenFile, which alone can read, `fd` is O_PATH, and so opened
// nothing.
struct Node {
  OwnedFd fd;
  FileId id;
  dev_t device = 0;
  mode_t type = 0;  // S_IFREG and so on
};
using NodePtr = std::shared_ptr<Node>;

// These describe `name` in the directory `fd`, or `fd` itself if `name` is empty. They never follow
// a symbolic link.
// Without times it is cheaper, as Linux then need not stamp the next write with a finer clock.
Nfsstat4 StatAt(const OwnedFd& fd, const char* name, struct statx& info, bool with_times = true);
FileId IdOf(const OwnedFd& fd, const char* name, const struct statx& info);
bool IsMountPoint(const struct statx& info);

// In nanoseconds: the time of the last change, and the tick of the clock that stamped it.
uint64_t CtimeOf(const struct statx& info);
uint64_t TickOf(const struct statx& info);
// Whether another change might still get the same ctime.
bool IsInCurrentTick(const struct statx& info);

FileType TypeOfMode(mode_t mode);
mode_t ModeOfType(FileType type);
FileStat FileStatOf(FileId id, const struct statx& info, uint64_t version);

Nfsstat4 MakeNode(OwnedFd fd, Node& node);
// Follows no symbolic link, and enters no other file system.
Nfsstat4 OpenChild(const Node& directory, const char* name, Node& child);

// Lists a directory, without "." and "..".
class DirectoryStream {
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

}  // namespace nfsxdr::internal::serving

#endif  // NFSXDR_SERVER_DIRECTORY_INTERNAL_NODE_H_
