// Export: the served directory, and the way from a filehandle to a file in it.
//
// A handle holds a FileId and no path, so it outlives renames and restarts. It is never opened
// directly: the file is reached by walking down from the root, one name at a time and through no
// link, so that no handle leads outside. Where files were last seen is only a hint. When it is
// missing or wrong, the tree is searched.
#ifndef EXAMPLES_SERVER_EXPORT_H_
#define EXAMPLES_SERVER_EXPORT_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "examples/server/node.h"
#include "nfsxdr/proto/nfs4.h"

namespace nfsxdr::server {

// Thread-safe.
class Export {
 public:
  // A file that lies deeper, or that a search does not meet this soon, is stale.
  static constexpr size_t kMaxDepth = 128;
  static constexpr size_t kMaxSearchedEntries = size_t{1} << 20;

  explicit Export(NodePtr root) : root_(std::move(root)) {}

  const NodePtr& root() const { return root_; }

  NfsFh4 HandleOf(FileId id) const;
  Nfsstat4 ParseHandle(const NfsFh4& handle, FileId& id) const;

  Nfsstat4 Find(FileId id, NodePtr& node);
  Nfsstat4 Lookup(const Node& directory, const std::string& name, NodePtr& child);
  Nfsstat4 Parent(const Node& directory, NodePtr& parent);

  // Saves Find() a search.
  void Remember(uint64_t inode, const Node& directory, const std::string& name);

 private:
  struct Place {
    uint64_t directory = 0;  // its inode
    std::string name;
  };
  struct alignas(64) Shard {
    std::mutex mutex;
    std::unordered_map<uint64_t, Place> places;
  };
  struct Search {
    FileId wanted;
    size_t entries_left = kMaxSearchedEntries;
    Nfsstat4 if_missing = Nfsstat4::kStale;
  };
  static constexpr size_t kPlacesPerShard = 4096;

  Shard& ShardOf(uint64_t inode) { return shards_[inode % shards_.size()]; }
  void RememberIfRoom(uint64_t inode, const Node& directory, const char* name);
  std::optional<Place> PlaceOf(uint64_t inode);
  NodePtr OpenRemembered(uint64_t inode, size_t depth);
  NodePtr SearchBelow(const Node& directory, size_t depth, Search& search);

  const NodePtr root_;
  std::array<Shard, 61> shards_;
};

}  // namespace nfsxdr::server

#endif  // EXAMPLES_SERVER_EXPORT_H_
