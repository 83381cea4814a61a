#include "examples/server/open_file.h"

#include <sys/uio.h>

#include <utility>

namespace nfsxdr::server {
namespace {

constexpr size_t kMaxRecentFiles = 16;
constexpr unsigned kRecentSeconds = 2;

}  // namespace

OpenFile::OpenFile(Node node, bool writable, std::atomic<size_t>& census)
    : Node(std::move(node)), census_(census) {
  can_read = true;
  can_write = writable;
  ++census_;
}

bool OpenFile::suits_uring() {
  if (suits_uring_ == Known::kUnknown) {
    // Far past the end, where it starts no read-ahead.
    char byte = 0;
    const iovec target = {&byte, 1};
    const bool refused =
        preadv2(fd.get(), &target, 1, INT64_MAX - 1, RWF_NOWAIT) < 0 && errno == EOPNOTSUPP;
    suits_uring_ = refused ? Known::kNo : Known::kYes;
  }
  return suits_uring_ == Known::kYes;
}

OpenFilePtr RecentFiles::Find(FileId id, bool to_write) {
  const std::lock_guard lock(mutex_);
  for (auto& [file, idle_seconds] : entries_) {
    if (file->id != id || !file->Allows(to_write)) continue;
    idle_seconds = 0;
    return file;
  }
  return nullptr;
}

void RecentFiles::Add(OpenFilePtr file) {
  const std::lock_guard lock(mutex_);
  if (entries_.size() == kMaxRecentFiles) entries_.pop_back();
  entries_.insert(entries_.begin(), {std::move(file)});
}

void RecentFiles::Tick() {
  const std::lock_guard lock(mutex_);
  for (Entry& entry : entries_) ++entry.idle_seconds;
  std::erase_if(entries_, [](const Entry& entry) { return entry.idle_seconds > kRecentSeconds; });
}

}  // namespace nfsxdr::server
