#include "nfsxdr/server/directory/internal/open_files.h"

#include <sys/stat.h>
#include <sys/uio.h>

#include <algorithm>
#include <utility>
#include <vector>

namespace nfsxdr::internal::serving {

bool OpenFile::SuitsUring() {
  if (suits_uring < 0) {
    // Far past the end, where it starts no read-ahead.
    char byte = 0;
    const iovec target = {&byte, 1};
    const bool refused =
        preadv2(fd.get(), &target, 1, INT64_MAX - 1, RWF_NOWAIT) < 0 && errno == EOPNOTSUPP;
    suits_uring = refused ? 0 : 1;
  }
  return suits_uring != 0;
}

OpenFilePtr OpenFiles::Find(FileId id, bool to_write) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(id);
  if (found == entries_.end()) return nullptr;
  if (const auto lingers = lingering_.find(id); lingers != lingering_.end())
    lingers->second.idle_seconds = 0;
  OpenFilePtr file = to_write ? nullptr : found->second.reader.lock();
  return file != nullptr ? std::move(file) : found->second.writer.lock();
}

OpenFilePtr OpenFiles::Add(Node node, bool can_write, bool lingers) {
  constexpr size_t kMaxLingering = 256;
  const FileId id = node.id;
  ++count_;
  OpenFilePtr file(new OpenFile{std::move(node), can_write}, [this](OpenFile* closed) {
    const std::unique_ptr<OpenFile> owned(closed);
    --count_;
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(closed->id);
    if (found != entries_.end() && found->second.reader.expired() && found->second.writer.expired())
      entries_.erase(found);
  });
  OpenFilePtr replaced;
  decltype(lingering_)::node_type evicted;
  const std::lock_guard lock(mutex_);
  // One that is open already must stay in sight for as long as its opens last.
  std::weak_ptr<OpenFile>& known = can_write ? entries_[id].writer : entries_[id].reader;
  if (OpenFilePtr first = known.lock()) {
    replaced = std::exchange(file, std::move(first));
    return file;
  }
  known = file;
  if (!lingers) return file;
  if (!lingering_.empty() && (lingering_.size() >= kMaxLingering || count_ > limit_))
    evicted = lingering_.extract(lingering_.begin());
  replaced = std::exchange(lingering_[id], {file}).file;
  return file;
}

void OpenFiles::StopLingering(FileId id) {
  decltype(lingering_)::node_type dropped;
  const std::lock_guard lock(mutex_);
  dropped = lingering_.extract(id);
}

bool OpenFiles::MakeRoom() {
  if (count_ >= limit_) {
    decltype(lingering_) dropped;
    const std::lock_guard lock(mutex_);
    dropped.swap(lingering_);
  }
  return count_ < limit_;
}

void OpenFiles::Tick() {
  constexpr unsigned kMaxIdleSeconds = 2;
  constexpr unsigned kMaxUnsyncedSeconds = 120;
  std::vector<OpenFilePtr> dropped;
  const std::lock_guard lock(mutex_);
  for (auto& [id, entry] : lingering_) {
    if (++entry.idle_seconds <= kMaxIdleSeconds) continue;
    // A file that has been removed needs no COMMIT, and would keep its space.
    struct stat info = {};
    if (!entry.file->is_unsynced || entry.idle_seconds > kMaxUnsyncedSeconds ||
        (fstat(entry.file->fd.get(), &info) == 0 && info.st_nlink == 0)) {
      dropped.push_back(std::move(entry.file));
    }
  }
  std::erase_if(lingering_, [](const auto& entry) { return entry.second.file == nullptr; });
}

}  // namespace nfsxdr::internal::serving
