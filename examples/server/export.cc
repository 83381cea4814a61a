#include "examples/server/export.h"

#include <endian.h>
#include <fcntl.h>

#include <bit>
#include <cstring>
#include <map>
#include <memory>
#include <utility>
#include <vector>

namespace nfsxdr::server {
namespace {

// Files that reuse an inode get keys of their own.
uint64_t KeyOf(FileId id) { return id.inode ^ std::rotl(id.birth, 32); }

}  // namespace

// One walk of the tree can miss a file that is moving. So it walks again, and lists only the
// directories that have changed, until none has.
class Export::Search {
 public:
  Search(Export& tree, FileId wanted) : tree_(tree), wanted_(wanted) {}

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
    if (found_ != nullptr || node->type != S_IFDIR || !Succeeded(Stat(node->fd, "", info))) return;
    Listed& listed = listed_[node->id];
    if (listed.ctime != CtimeOf(info))
      listed = {IsInCurrentTick(info) ? 0 : CtimeOf(info), ListDirectories(*node)};
    for (const std::string& name : listed.directories) pending_.emplace_back(node, name);
  }

  // Notes what it passes, so that after a restart one search serves many handles.
  std::vector<std::string> ListDirectories(const Node& directory) {
    std::vector<std::string> names;
    Listing listing;
    if (entries_left_ == 0 || !Succeeded(listing.Open(directory))) return names;
    changed_ = true;
    while (const dirent* entry = entries_left_ != 0 ? listing.Next() : nullptr) {
      --entries_left_;
      tree_.places_.Set(entry->d_ino, {directory.id.inode, entry->d_name}, IfAbsent::kAddIfRoom);
      if (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN) names.emplace_back(entry->d_name);
      if (entry->d_ino != wanted_.inode) continue;
      NodePtr match;
      const Nfsstat4 status = tree_.Lookup(directory, entry->d_name, match);
      may_exist_ |= status == Nfsstat4::kNoent;  // it was here a moment ago
      if (Succeeded(status) && match->id == wanted_) found_ = match;
    }
    return names;
  }

  Export& tree_;
  const FileId wanted_;
  NodePtr found_;
  std::map<FileId, Listed> listed_;
  std::vector<std::pair<NodePtr, std::string>> pending_;
  size_t entries_left_ = kMaxEntries;
  bool changed_ = true;
  bool may_exist_ = false;
};

// The last word ties a handle to this export, so that a foreign or damaged one costs no search.
// It is no secret, and confinement does not rest on it.
NfsFh4 Export::HandleOf(FileId id) const {
  uint64_t words[] = {htobe64(id.inode), htobe64(id.birth),
                      htobe64(root_->id.inode ^ root_->id.birth)};
  words[2] = htobe64(StableHash(Bytes(words, sizeof words)));
  return Bytes(words, sizeof words);
}

Nfsstat4 Export::ParseHandle(const NfsFh4& handle, FileId& id) const {
  uint64_t words[3];
  if (handle.size() != sizeof words) return Nfsstat4::kBadhandle;
  std::memcpy(words, handle.span().data(), sizeof words);
  id = {be64toh(words[0]), be64toh(words[1])};
  return HandleOf(id) == handle ? Nfsstat4::kOk : Nfsstat4::kStale;
}

Nfsstat4 Export::Find(FileId id, NodePtr& node) {
  node = OpenRemembered(id);
  if (node != nullptr) return Nfsstat4::kOk;
  if (gone_.Get(KeyOf(id)).value_or(false)) return Nfsstat4::kStale;
  const std::unique_lock lock(searching_, std::try_to_lock);
  if (!lock) return Nfsstat4::kDelay;
  ++searches_;
  const Nfsstat4 status = Search(*this, id).Run(node);
  if (status == Nfsstat4::kStale) gone_.Set(KeyOf(id), true);
  return status;
}

Nfsstat4 Export::Lookup(const Node& directory, const std::string& name, NodePtr& child) {
  auto found = std::make_shared<Node>();
  RETURN_IF_FAILED(OpenChild(directory, name.c_str(), *found));
  Remember(found->id, directory, name);
  child = std::move(found);
  return Nfsstat4::kOk;
}

// ".." only says which directory is meant: this one may have left the export since it was opened.
Nfsstat4 Export::Parent(const Node& directory, NodePtr& parent) {
  if (directory.id == root_->id) return Nfsstat4::kNoent;
  Node above;
  RETURN_IF_FAILED(
      MakeNode(Descriptor(openat(directory.fd.get(), "..", O_PATH | O_CLOEXEC)), above));
  return Find(above.id, parent);
}

void Export::Remember(FileId id, const Node& directory, const std::string& name) {
  places_.Set(id.inode, {directory.id.inode, name});
  gone_.Set(KeyOf(id), false, IfAbsent::kSkip);
}

void Export::RememberIfGone(const Node& node) {
  struct statx info = {};
  if (Stat(node.fd, "", info) == Nfsstat4::kOk && info.stx_nlink == 0)
    gone_.Set(KeyOf(node.id), true);
}

NodePtr Export::OpenRemembered(FileId id) {
  std::vector<std::string> names;
  // Places that are out of date can form a loop, which soon comes back to `passed`.
  for (uint64_t inode = id.inode, passed = inode; inode != root_->id.inode;) {
    std::optional<Place> place = places_.Get(inode);
    if (!place || place->directory == passed) return nullptr;
    inode = place->directory;
    names.push_back(std::move(place->name));
    if (std::has_single_bit(names.size())) passed = inode;
  }
  NodePtr node = root_;
  for (; !names.empty(); names.pop_back()) {
    auto child = std::make_shared<Node>();
    if (OpenChild(*node, names.back().c_str(), *child) != Nfsstat4::kOk) return nullptr;
    node = std::move(child);
  }
  return node->id == id ? node : nullptr;
}

}  // namespace nfsxdr::server
