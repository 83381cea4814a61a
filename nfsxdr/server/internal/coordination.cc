#include "nfsxdr/server/internal/coordination.h"

#include <utility>

namespace nfsxdr::internal::serving {

void Turns::Take(Done<Held> done) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(taken_, true)) {
    waiting_.push_back(std::move(done));
  } else {
    done(Held(this));
  }
}

void Turns::Release::operator()(Turns* turns) const {
  const std::lock_guard lock(turns->mutex_);
  turns->taken_ = !turns->waiting_.empty();
  if (!turns->taken_) return;
  turns->waiting_.front()(Held(turns));
  turns->waiting_.pop_front();
}

bool SyncRounds::Join(FileId file, bool data_only, Done<> done) {
  const std::lock_guard lock(mutex_);
  File& state = files_[file];
  state.data_only &= data_only;
  if (std::exchange(state.has_leader, true)) {
    state.followers.push_back(std::move(done));
    return false;
  }
  if (state.running) {
    state.leader.emplace(std::move(done));
  } else {
    done();
  }
  return true;
}

SyncRounds::Round::Round(SyncRounds& rounds, FileId file) : rounds_(rounds), file_(file) {
  const std::lock_guard lock(rounds_.mutex_);
  File& state = rounds_.files_[file_];
  state.running = true;
  state.has_leader = false;
  data_only = std::exchange(state.data_only, true);
  followers_.swap(state.followers);
}

SyncRounds::Round::~Round() {
  for (Done<>& follower : followers_) status == Nfsstat4::kOk ? follower() : follower.Fail(status);
  const std::lock_guard lock(rounds_.mutex_);
  const auto found = rounds_.files_.find(file_);
  File& state = found->second;
  state.running = false;
  if (state.leader) (*state.leader)();
  state.leader.reset();
  if (!state.has_leader) rounds_.files_.erase(found);
}

OpenCounts::Hold::Hold(OpenCounts& counts, FileId file) : counts_(counts), file_(file) {
  const std::lock_guard lock(counts_.mutex_);
  ++counts_.counts_[file_].opens;
}

OpenCounts::Hold::~Hold() {
  of_storage.reset();
  std::unique_lock lock(counts_.mutex_);
  const auto found = counts_.counts_.find(file_);
  if (--found->second.opens != 0) return;
  const bool is_nameless = found->second.is_nameless;
  counts_.counts_.erase(found);
  lock.unlock();
  if (is_nameless) counts_.files_.Forget(file_);
}

void OpenCounts::LostLastName(FileId file) {
  std::unique_lock lock(mutex_);
  if (const auto found = counts_.find(file); found != counts_.end()) {
    found->second.is_nameless = true;
    return;
  }
  lock.unlock();
  files_.Forget(file);
}

}  // namespace nfsxdr::internal::serving
