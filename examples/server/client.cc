#include "examples/server/client.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "examples/server/options.h"

namespace nfsxdr::server {
namespace {

constexpr uint32_t kHoldSeconds = 2;
constexpr size_t kMaxHeldWithoutOpen = 16;

// Zero is kept for "the latest" (RFC 5661 §8.2.2).
void Advance(Stateid4& stateid) {
  stateid.seqid = stateid.seqid == UINT32_MAX ? 1 : stateid.seqid + 1;
}

}  // namespace

void Client::Tick() {
  ++idle_seconds_;
  const std::lock_guard lock(mutex_);
  for (auto& [id, held] : files_) ++held.idle_seconds;
  std::erase_if(files_, [](const auto& entry) {
    return entry.second.opens.empty() && entry.second.idle_seconds > kHoldSeconds;
  });
}

OpenFilePtr Client::HeldFile(FileId id) {
  const std::lock_guard lock(mutex_);
  const auto found = files_.find(id);
  if (found == files_.end()) return nullptr;
  found->second.idle_seconds = 0;
  return found->second.file;
}

Client::Held& Client::HoldLocked(const OpenFilePtr& file) {
  Held& held = files_[file->node().id];
  if (held.file == nullptr || !held.file->writable()) held.file = file;
  return held;
}

void Client::Hold(const OpenFilePtr& file) {
  const std::lock_guard lock(mutex_);
  if (files_.size() >= open_count_ + kMaxHeldWithoutOpen) {
    files_.erase(std::find_if(files_.begin(), files_.end(),
                              [](const auto& entry) { return entry.second.opens.empty(); }));
  }
  HoldLocked(file);
}

bool Client::CanOpenMore() {
  const std::lock_guard lock(mutex_);
  return open_count_ < kMaxOpensPerClient;
}

bool Client::HasOpens() {
  const std::lock_guard lock(mutex_);
  return open_count_ != 0;
}

Stateid4 Client::Open(const OpenFilePtr& file, std::string owner, uint32_t access) {
  const std::lock_guard lock(mutex_);
  std::vector<OpenState>& opens = HoldLocked(file).opens;
  auto open = std::find_if(opens.begin(), opens.end(),
                           [&](const OpenState& other) { return other.owner == owner; });
  if (open == opens.end()) {
    open = opens.insert(open, {.stateid = {}, .owner = std::move(owner)});
    ++open_count_;
    ++opens_made_;
    std::memcpy(open->stateid.other.data(), &id_, sizeof id_);
    std::memcpy(open->stateid.other.data() + sizeof id_, &opens_made_, sizeof opens_made_);
  }
  open->access |= access;
  Advance(open->stateid);
  return open->stateid;
}

Nfsstat4 Client::FindLocked(FileId id, const Stateid4& stateid, OpenState*& open) {
  const auto held = files_.find(id);
  if (held == files_.end()) return Nfsstat4::kBadStateid;
  for (OpenState& candidate : held->second.opens) {
    if (candidate.stateid.other != stateid.other) continue;
    open = &candidate;
    if (stateid.seqid == 0 || stateid.seqid == candidate.stateid.seqid) return Nfsstat4::kOk;
    if (stateid.seqid < candidate.stateid.seqid) return Nfsstat4::kOldStateid;
  }
  return Nfsstat4::kBadStateid;
}

Nfsstat4 Client::Downgrade(FileId id, Stateid4& stateid, uint32_t access) {
  const std::lock_guard lock(mutex_);
  OpenState* open = nullptr;
  RETURN_IF_FAILED(FindLocked(id, stateid, open));
  if (access == 0 || (access & ~open->access) != 0) return Nfsstat4::kInval;
  open->access = access;
  Advance(open->stateid);
  stateid = open->stateid;
  return Nfsstat4::kOk;
}

Nfsstat4 Client::Close(FileId id, const Stateid4& stateid) {
  const std::lock_guard lock(mutex_);
  OpenState* open = nullptr;
  RETURN_IF_FAILED(FindLocked(id, stateid, open));
  std::vector<OpenState>& opens = files_[id].opens;
  opens.erase(opens.begin() + (open - opens.data()));
  --open_count_;
  if (opens.empty()) files_.erase(id);
  return Nfsstat4::kOk;
}

void Client::CloseAll() {
  const std::lock_guard lock(mutex_);
  files_.clear();
  open_count_ = 0;
}

Nfsstat4 Client::Check(FileId id, const Stateid4& stateid, uint32_t access) {
  const std::lock_guard lock(mutex_);
  OpenState* open = nullptr;
  RETURN_IF_FAILED(FindLocked(id, stateid, open));
  return (access & ~open->access) == 0 ? Nfsstat4::kOk : Nfsstat4::kOpenmode;
}

Nfsstat4 Client::Test(const Stateid4& stateid) {
  const std::lock_guard lock(mutex_);
  for (const auto& [id, held] : files_) {
    OpenState* open = nullptr;
    const Nfsstat4 status = FindLocked(id, stateid, open);
    if (open != nullptr) return status;
  }
  return Nfsstat4::kBadStateid;
}

}  // namespace nfsxdr::server
