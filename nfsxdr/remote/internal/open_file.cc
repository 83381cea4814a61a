#include "nfsxdr/remote/internal/open_file.h"

#include <algorithm>
#include <string>

#include "nfsxdr/xdr/text.h"

namespace nfsxdr::internal::remote {

std::shared_ptr<SharedFile> SharedFile::Of(Engine& engine, const NfsFh4& handle) {
  std::weak_ptr<SharedFile>& known = engine.files[ToString(Bytes(handle.span()))];
  std::shared_ptr<SharedFile> file = known.lock();
  if (file == nullptr) known = file = std::make_shared<SharedFile>(engine, handle);
  return file;
}

SharedFile::~SharedFile() { engine.files.erase(ToString(Bytes(handle.span()))); }

void SharedFile::Lost(const ClientError& why) {
  ++losses;
  latest_loss = why.Within("writes that were not flushed may be lost");
}

bool SharedFile::DropWritesOf(const OpenFile* open) {
  const auto is_its = [&](const Journal::Entry& entry) { return entry.through == open; };
  const bool on_data_servers = layout.journal.RemoveIf(is_its);
  return journal.RemoveIf(is_its) || on_data_servers;
}

OpenFile::~OpenFile() {
  if (shared != nullptr) shared->DropWritesOf(this);
}

Claim::Claim(SharedFile& file, const OpenFile* open, FileRange changed)
    : file_(file), open_(open), changed_(changed), is_too_late_(open != nullptr && open->closing) {
  file.claims.push_back(this);
}

ClientError Claim::Check() const {
  if (!is_too_late_) return {};
  return {ClientError::Kind::kMisuse, "the file is closed", Nfsstat4::kOpenmode};
}

bool Claim::FollowsChangesTo(FileRange range) const {
  return *std::ranges::find_if(file_.claims, [&](const Claim* other) {
    return other == this || std::max(other->changed_.offset, range.offset) <
                                std::min(other->changed_.end(), range.end());
  }) == this;
}

bool Claim::FollowsAllOfOpen() const {
  return *std::ranges::find(file_.claims, open_, &Claim::open_) == this;
}

}  // namespace nfsxdr::internal::remote
