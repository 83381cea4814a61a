// Changes: the change attribute (RFC 5661 §5.8.1.4). It is a file's ctime, plus one for each change
// that this server has made while the file system's clock stood still.
#ifndef EXAMPLES_SERVER_CHANGES_H_
#define EXAMPLES_SERVER_CHANGES_H_

#include "examples/server/inode_table.h"
#include "examples/server/node.h"

namespace nfsxdr::server {

// Thread-safe.
class Changes {
 public:
  // As Stat(). `info` is no older than `change`.
  Nfsstat4 Look(const Descriptor& fd, const char* name, struct statx& info, Changeid4& change) {
    RETURN_IF_FAILED(Stat(fd, name, info));
    change = CtimeOf(info);
    const bool is_recent = IsInCurrentTick(info);
    told_.With(info.stx_ino, is_recent ? IfAbsent::kAdd : IfAbsent::kSkip, [&](Changeid4& told) {
      // A value far ahead is from before the clock was set back.
      if (told < change || told - change > kNanosecondsPerSecond) told = change;
      change = told;
    });
    return is_recent ? Stat(fd, name, info) : Nfsstat4::kOk;
  }

  // Zero if the file cannot be examined.
  Changeid4 Of(const Node& node) {
    struct statx info = {};
    Changeid4 change = 0;
    return Look(node.fd, "", info, change) == Nfsstat4::kOk ? change : 0;
  }

  // Call it after every change to a file.
  void Note(const Node& node) {
    told_.With(node.id.inode, IfAbsent::kSkip, [](Changeid4& told) { ++told; });
  }

 private:
  InodeTable<Changeid4> told_;  // only of files that were looked at within a tick of a change
};

}  // namespace nfsxdr::server

#endif  // EXAMPLES_SERVER_CHANGES_H_
