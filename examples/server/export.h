// Export: the served directory, and the way from a filehandle to a file in it.
//
// A handle holds a FileId and no path, so it outlives renames and restarts. It is never opened
// directly: the file is reached by walking down from the root, one name at a time and through no
// link, so that no handle leads outside. Where files were last seen is only a hint. When it is
// missing or wrong, the tree is searched.
#ifndef EXAMPLES_SERVER_EXPORT_H_
#define EXAMPLES_SERVER_EXPORT_H_

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>

#include "examples/server/inode_table.h"
#include "examples/server/node.h"
#include "nfsxdr/proto/nfs4.h"

namespace nfsxdr::server {

// Thread-safe.
class Export {
 public:
  explicit Export(NodePtr root) : root_(std::move(root)) {}

  const NodePtr& root() const { return root_; }

  NfsFh4 HandleOf(FileId id) const;
  Nfsstat4 ParseHandle(const NfsFh4& handle, FileId& id) const;

  // kDelay if it needs a search while another thread is making one.
  Nfsstat4 Find(FileId id, NodePtr& node);
  Nfsstat4 Lookup(const Node& directory, const std::string& name, NodePtr& child);
  Nfsstat4 Parent(const Node& directory, NodePtr& parent);

  // These save Find() a search. The second is for a file that has just lost a name.
  void Remember(FileId id, const Node& directory, const std::string& name);
  void RememberIfGone(const Node& node);

  uint64_t searches() const { return searches_; }

 private:
  class Search;
  struct Place {
    uint64_t directory = 0;  // its inode
    std::string name;
  };

  NodePtr OpenRemembered(FileId id);

  const NodePtr root_;
  InodeTable<Place> places_;
  InodeTable<bool> gone_;
  std::mutex searching_;
  std::atomic<uint64_t> searches_ = 0;
};

}  // namespace nfsxdr::server

#endif  // EXAMPLES_SERVER_EXPORT_H_
