#include "nfsxdr/server/directory/internal/tree.h"

#include <fcntl.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <bit>
#include <map>
#include <memory>
#include <utility>
#include <vector>

namespace nfsxdr::internal::serving {
namespace {

// Files that reuse an inode get keys of their own.
uint64_t KeyOfFile(FileId id) { return id.number ^ std::rotl(id.generation, 32); }

}  // namespace

// One walk of the tree can miss a file that is moving. So it walks again, and lists only the
// directories that have changed, until none has.
class Tree::Search {
 public:
  Search(Tree& tree, FileId wanted) : tree_(tree), wanted_(wanted) {}

  Nfsstat4 Run(NodePtr& node) {
    for (int walks = 0; walks < kMaxWalks && changed_ && entries_left_ != 0; ++walks) {
      changed_ = false;
      Walk();
      node = found_ != nullptr ? found_ : tree_.OpenRemembered(wanted_);
      if (node != nullptr) return Nfsstat4::kOk;
    }
    return may_exist_ ? Nfsstat4::kDelay : Nfsstat4::kStale;
  }

 private:
  static constexpr int kMaxWalks = 32;
  static constexpr size_t kMaxEntries = size_t{1} << 20;
  struct Listed {
    uint64_t ctime = 0;  // 0 if a later change might leave it the same
    std::vector<std::string> directories;
  };

  bool Succeeded(Nfsstat4 status) {
    may_exist_ |= status == Nfsstat4::kDelay;  // out of descriptors or memory
    return status == Nfsstat4::kOk;
  }

  // A directory stays open only while some of its names are pending, so depth costs nothing.
  void Walk() {
    entries_left_ = kMaxEntries;
    for (Visit(tree_.root_); found_ == nullptr && !pending_.empty();) {
      const auto [parent, name] = std::move(pending_.back());
      pending_.pop_back();
      NodePtr child;
      const Nfsstat4 status = tree_.Lookup(*parent, name, child);
      // A directory that was here a moment ago may have moved, with the file in it.
      if (status == Nfsstat4::kNoent) changed_ = may_exist_ = true;
      if (Succeeded(status)) Visit(child);
    }
  }

  void Visit(const NodePtr& node) {
    if (node->id == wanted_) found_ = node;
    struct statx info = {};
    if (found_ != nullptr || node->type != S_IFDIR || !Succeeded(StatAt(node->fd, "", info)))
      return;
    Listed& listed = listed_[node->id];
    if (listed.ctime != CtimeOf(info))
      listed = {IsInCurrentTick(info) ? 0 : CtimeOf(info), ListDirectories(*node)};
    for (const std::string& name : listed.directories) pending_.emplace_back(node, name);
  }

  // Notes what it passes, so that after a restart one search serves many handles.
  std::vector<std::string> ListDirectories(const Node& directory) {
    std::vector<std::string> names;
    DirectoryStream listing;
    if (entries_left_ == 0 || !Succeeded(listing.Open(directory))) return names;
    changed_ = true;
    while (const dirent* entry = entries_left_ != 0 ? listing.Next() : nullptr) {
      --entries_left_;
      tree_.places_.Set(entry->d_ino, {directory.id.number, entry->d_name}, IfAbsent::kAddIfRoom);
      if (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN) names.emplace_back(entry->d_name);
      if (entry->d_ino != wanted_.number) continue;
      NodePtr match;
      const Nfsstat4 status = tree_.Lookup(directory, entry->d_name, match);
      may_exist_ |= status == Nfsstat4::kNoent;  // it was here a moment ago
      if (Succeeded(status) && match->id == wanted_) found_ = match;
    }
    return names;
  }

  Tree& tree_;
  const FileId wanted_;
  NodePtr found_;
  std::map<FileId, Listed> listed_;
  std::vector<std::pair<NodePtr, std::string>> pending_;
  size_t entries_left_ = kMaxEntries;
  bool changed_ = true;
  bool may_exist_ = false;
};

Nfsstat4 Tree::Find(FileId id, NodePtr& node, struct statx& info) {
  node = FollowTrail(id, info);
  if (node != nullptr) return Nfsstat4::kOk;
  node = OpenRemembered(id);
  if (node != nullptr) return StatAt(node->fd, "", info);
  if (gone_.Get(KeyOfFile(id)).value_or(false)) return Nfsstat4::kStale;
  const std::unique_lock lock(searching_, std::try_to_lock);
  if (!lock) return Nfsstat4::kDelay;
  NFSXDR_RETURN_IF_FAILED(SearchFor(id, node));
  return StatAt(node->fd, "", info);
}

Nfsstat4 Tree::SearchFor(FileId id, NodePtr& node) {
  ++searches_;
  const Nfsstat4 status = Search(*this, id).Run(node);
  if (status == Nfsstat4::kStale) gone_.Set(KeyOfFile(id), true);
  return status;
}

Nfsstat4 Tree::Expect(FileId id, uint64_t directory) {
  if (OpenRemembered(id) != nullptr) return Nfsstat4::kOk;
  NodePtr node;
  DirectoryStream listing;
  const NodePtr parent = OpenRemembered({directory}, /*any_generation=*/true);
  if (parent != nullptr && parent->type == S_IFDIR && listing.Open(*parent) == Nfsstat4::kOk) {
    while (const dirent* entry = listing.Next()) {
      if (entry->d_ino == id.number && Lookup(*parent, entry->d_name, node) == Nfsstat4::kOk)
        return Nfsstat4::kOk;
    }
  }
  const std::lock_guard lock(searching_);
  if (OpenRemembered(id) != nullptr) return Nfsstat4::kOk;
  return gone_.Get(KeyOfFile(id)).value_or(false) ? Nfsstat4::kStale : SearchFor(id, node);
}

// Each step is checked anew, since any of them may have moved.
NodePtr Tree::FollowTrail(FileId id, struct statx& info) {
  std::unique_lock lock(trails_mutex_);
  const auto found = trails_.find(id);
  if (found == trails_.end()) return nullptr;
  const std::shared_ptr<const Trail> trail = found->second;
  lock.unlock();
  const Node* at = root_.get();
  for (const auto& [name, node] : *trail) {
    if (StatAt(at->fd, name.c_str(), info) != Nfsstat4::kOk || info.stx_ino != node->id.number ||
        makedev(info.stx_dev_major, info.stx_dev_minor) != node->device || IsMountPoint(info)) {
      lock.lock();
      trails_.erase(id);
      return nullptr;
    }
    at = node.get();
  }
  return trail->back().second;
}

void Tree::DropTrails() {
  decltype(trails_) dropped;
  const std::lock_guard lock(trails_mutex_);
  dropped.swap(trails_);
  kept_ = 0;
}

Nfsstat4 Tree::Lookup(const Node& directory, const std::string& name, NodePtr& child) {
  auto found = std::make_shared<Node>();
  NFSXDR_RETURN_IF_FAILED(OpenChild(directory, name.c_str(), *found));
  Remember(found->id, directory, name);
  child = std::move(found);
  return Nfsstat4::kOk;
}

// ".." only says which directory is meant: this one may have left the export since it was opened.
Nfsstat4 Tree::Parent(const Node& directory, NodePtr& parent) {
  if (directory.id == root_->id) return Nfsstat4::kNoent;
  Node above;
  NFSXDR_RETURN_IF_FAILED(
      MakeNode(OwnedFd(openat(directory.fd.get(), "..", O_PATH | O_CLOEXEC)), above));
  struct statx info = {};
  return Find(above.id, parent, info);
}

void Tree::Remember(FileId id, const Node& directory, const std::string& name) {
  places_.Set(id.number, {directory.id.number, name});
  gone_.Set(KeyOfFile(id), false, IfAbsent::kSkip);
}

void Tree::RememberIfGone(const Node& node) {
  struct statx info = {};
  if (StatAt(node.fd, "", info) != Nfsstat4::kOk || info.stx_nlink != 0) return;
  gone_.Set(KeyOfFile(node.id), true);
  const std::lock_guard lock(trails_mutex_);
  trails_.erase(node.id);  // which would keep its space from being freed
}

NodePtr Tree::OpenRemembered(FileId id, bool any_generation) {
  std::vector<std::string> names;
  // Places that are out of date can form a loop, which soon comes back to `passed`.
  for (uint64_t inode = id.number, passed = inode; inode != root_->id.number;) {
    std::optional<Place> place = places_.Get(inode);
    if (!place || place->directory == passed) return nullptr;
    inode = place->directory;
    names.push_back(std::move(place->name));
    if (std::has_single_bit(names.size())) passed = inode;
  }
  constexpr size_t kLongestTrail = 16;
  const bool is_kept = !names.empty() && names.size() <= std::min(kLongestTrail, max_kept_);
  Trail trail;
  NodePtr node = root_;
  for (; !names.empty(); names.pop_back()) {
    auto child = std::make_shared<Node>();
    if (OpenChild(*node, names.back().c_str(), *child) != Nfsstat4::kOk) return nullptr;
    node = std::move(child);
    if (is_kept) trail.emplace_back(std::move(names.back()), node);
  }
  if (any_generation) id.generation = node->id.generation;
  if (node->id != id) return nullptr;
  const std::lock_guard lock(trails_mutex_);
  if (is_kept && kept_ + trail.size() <= max_kept_) {
    kept_ += trail.size();
    trails_[id] = std::make_shared<const Trail>(std::move(trail));
  }
  return node;
}

}  // namespace nfsxdr::internal::serving
