#include "examples/server/export.h"

#include <endian.h>
#include <fcntl.h>

#include <cstring>
#include <memory>
#include <utility>

namespace nfsxdr::server {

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
  NodePtr found = OpenRemembered(id.inode, 0);
  Search search = {.wanted = id};
  if (found == nullptr || found->id != id) found = SearchBelow(*root_, 0, search);
  if (found == nullptr) return search.if_missing;
  node = std::move(found);
  return Nfsstat4::kOk;
}

Nfsstat4 Export::Lookup(const Node& directory, const std::string& name, NodePtr& child) {
  auto found = std::make_shared<Node>();
  RETURN_IF_FAILED(OpenChild(directory, name.c_str(), *found));
  Remember(found->id.inode, directory, name);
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

void Export::Remember(uint64_t inode, const Node& directory, const std::string& name) {
  Shard& shard = ShardOf(inode);
  const std::lock_guard lock(shard.mutex);
  if (shard.places.size() == kPlacesPerShard && !shard.places.contains(inode)) {
    // Any will do, but begin() tends to be the newest.
    size_t bucket = inode % shard.places.bucket_count();
    while (shard.places.bucket_size(bucket) == 0)
      bucket = (bucket + 1) % shard.places.bucket_count();
    shard.places.erase(uint64_t{shard.places.begin(bucket)->first});
  }
  shard.places[inode] = {directory.id.inode, name};
}

void Export::RememberIfRoom(uint64_t inode, const Node& directory, const char* name) {
  Shard& shard = ShardOf(inode);
  const std::lock_guard lock(shard.mutex);
  if (shard.places.size() < kPlacesPerShard) shard.places[inode] = {directory.id.inode, name};
}

std::optional<Export::Place> Export::PlaceOf(uint64_t inode) {
  Shard& shard = ShardOf(inode);
  const std::lock_guard lock(shard.mutex);
  const auto found = shard.places.find(inode);
  if (found == shard.places.end()) return std::nullopt;
  return found->second;
}

NodePtr Export::OpenRemembered(uint64_t inode, size_t depth) {
  if (inode == root_->id.inode) return root_;
  const std::optional<Place> place = depth < kMaxDepth ? PlaceOf(inode) : std::nullopt;
  const NodePtr directory = place ? OpenRemembered(place->directory, depth + 1) : nullptr;
  if (directory == nullptr) return nullptr;
  auto node = std::make_shared<Node>();
  return OpenChild(*directory, place->name.c_str(), *node) == Nfsstat4::kOk ? node : nullptr;
}

// Notes what it passes, so that after a restart one search serves many handles.
NodePtr Export::SearchBelow(const Node& directory, size_t depth, Search& search) {
  const auto succeeded = [&](Nfsstat4 status) {
    // Out of descriptors or memory: the file may well exist.
    if (status == Nfsstat4::kDelay) search.if_missing = status;
    return status == Nfsstat4::kOk;
  };
  Listing listing;
  if (depth == kMaxDepth || !succeeded(listing.Open(directory))) return nullptr;
  for (const dirent* entry = listing.Next(); entry != nullptr && search.entries_left != 0;
       entry = listing.Next()) {
    --search.entries_left;
    RememberIfRoom(entry->d_ino, directory, entry->d_name);
    const bool may_be_directory = entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN;
    if (entry->d_ino != search.wanted.inode && !may_be_directory) continue;

    const auto child = std::make_shared<Node>();
    if (!succeeded(OpenChild(directory, entry->d_name, *child))) continue;
    NodePtr found = child->id == search.wanted ? child : nullptr;
    if (found == nullptr && child->type == S_IFDIR) found = SearchBelow(*child, depth + 1, search);
    if (found != nullptr) {
      Remember(child->id.inode, directory, entry->d_name);
      return found;
    }
  }
  return nullptr;
}

}  // namespace nfsxdr::server
