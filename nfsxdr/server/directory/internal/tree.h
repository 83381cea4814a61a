// Tree: the served directory, and the way from a FileId to a file in it.
//
// A FileId holds no path, so it outlives renames and restarts. It is never opened
// directly: the file is reached by walking down from the root, one name at a time and through no
// link, so that no id leads outside. Where files were last seen is only a hint. When it is
// missing or wrong, the tree is searched.
#ifndef NFSXDR_SERVER_DIRECTORY_INTERNAL_TREE_H_
#define NFSXDR_SERVER_DIRECTORY_INTERNAL_TREE_H_

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "nfsxdr/server/directory/internal/inode_table.h"
#include "nfsxdr/server/directory/internal/node.h"
#include "nfsxdr/server/file_types.h"

namespace nfsxdr::internal::serving {

// Thread-safe.
class Tree {
 public:
  // It keeps up to `max_kept` descriptors for the ways to files that are in use.
  Tree(NodePtr root, size_t max_kept) : root_(std::move(root)), max_kept_(max_kept) {}

  const NodePtr& root() const { return root_; }

  // kDelay if it needs a search while another thread is making one.
  Nfsstat4 Find(FileId id, NodePtr& node, struct statx& info);
  Nfsstat4 Lookup(const Node& directory, const std::string& name, NodePtr& child);
  Nfsstat4 Parent(const Node& directory, NodePtr& parent);

  // These save Find() a search. The second is for a file that has just lost a name.
  void Remember(FileId id, const Node& directory, const std::string& name);
  void RememberIfGone(const Node& node);
  // The inode of the directory in which a file was last seen, or 0.
  uint64_t DirectoryOf(FileId id) { return places_.Get(id.number).value_or(Place()).directory; }
  // Finds a file that another server has seen in `directory`. It waits for its turn to search,
  // since Linux stays away for 15 s from a data server that says DELAY.
  Nfsstat4 Expect(FileId id, uint64_t directory);

  // Closes the descriptors that are kept.
  void DropTrails();

  uint64_t searches() const { return searches_; }

 private:
  class Search;
  struct Place {
    uint64_t directory = 0;  // its inode
    std::string name;
  };

  // From the root to a file. Its descriptors keep each inode number from being used again.
  using Trail = std::vector<std::pair<std::string, NodePtr>>;

  NodePtr FollowTrail(FileId id, struct statx& info);
  NodePtr OpenRemembered(FileId id, bool any_generation = false);
  // It needs `searching_`.
  Nfsstat4 SearchFor(FileId id, NodePtr& node);

  const NodePtr root_;
  const size_t max_kept_;
  std::mutex trails_mutex_;
  std::map<FileId, std::shared_ptr<const Trail>> trails_;
  size_t kept_ = 0;
  InodeTable<Place> places_;
  InodeTable<bool> gone_;
  std::mutex searching_;
  std::atomic<uint64_t> searches_ = 0;
};

}  // namespace nfsxdr::internal::serving

#endif  // NFSXDR_SERVER_DIRECTORY_INTERNAL_TREE_H_
