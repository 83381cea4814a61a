#include "nfsxdr/session/client/internal/opens.h"

#include <algorithm>

#include "nfsxdr/session/client_file.h"

namespace nfsxdr::internal {

bool MeansRevoked(Nfsstat4 status) {
  return status == Nfsstat4::kAdminRevoked || status == Nfsstat4::kExpired ||
         status == Nfsstat4::kDelegRevoked;
}

bool MeansLostOpen(Nfsstat4 status) {
  return MeansRevoked(status) || status == Nfsstat4::kBadStateid ||
         status == Nfsstat4::kStaleStateid || status == Nfsstat4::kOldStateid;
}

void OpenFiles::Add(ClientFile& file) { files_[file.owner_] = &file; }

void OpenFiles::Remove(ClientFile& file, bool closed) {
  files_.erase(file.owner_);
  if (!closed && !file.is_lost())
    to_release_.push_back({file.handle_, file.stateid_, file.locks_.stateid});
}

void OpenFiles::LoseAll() {
  for (const auto& [owner, file] : files_) file->Lose();
  to_release_.clear();
}

bool OpenFiles::has_locks() const {
  return std::ranges::any_of(files_, [](const auto& file) { return file.second->has_locks(); });
}

void OpenFiles::EndReclaim() {
  for (const auto& [owner, file] : files_) file->locks_.EndReclaim();
}

void OpenFiles::Begin(Phase phase) {
  phase_ = phase;
  done_to_ = 0;
}

bool OpenFiles::ChooseFiles(bool lost, size_t most) {
  chosen_.clear();
  for (auto next = files_.upper_bound(done_to_); next != files_.end() && chosen_.size() < most;
       ++next) {
    if (next->second->is_lost() == lost) chosen_.push_back(next->first);
  }
  return !chosen_.empty();
}

bool OpenFiles::ChooseLock() {
  for (auto next = files_.lower_bound(done_to_); next != files_.end(); ++next) {
    if (next->second->is_lost() || next->second->locks_.to_reclaim == 0) continue;
    chosen_ = {next->first};
    return true;
  }
  return false;
}

bool OpenFiles::ChooseCall(size_t max_tested) {
  if (phase_ == Phase::kReclaim && !ChooseFiles(/*lost=*/true, 1)) Begin(Phase::kReclaimLocks);
  if (phase_ == Phase::kReclaimLocks) return ChooseLock();
  if (phase_ == Phase::kTest && !ChooseFiles(/*lost=*/false, max_tested)) Begin(Phase::kRelease);
  if (phase_ == Phase::kRelease && to_release_.empty()) Begin(Phase::kReopen);
  if (phase_ == Phase::kReopen && !ChooseFiles(/*lost=*/true, 1)) Begin(Phase::kDone);
  return phase_ != Phase::kDone;
}

void OpenFiles::Encode(ClientRequest& request) {
  CompoundClient& compound = request.compound();
  if (phase_ == Phase::kTest) {
    std::vector<Stateid4> stateids;
    tested_locks_.clear();
    for (const uint64_t owner : chosen_) {
      const ClientFile& file = *files_.at(owner);
      stateids.push_back(file.stateid_);
      tested_locks_.push_back(file.locks_.stateid.has_value());
      if (file.locks_.stateid) stateids.push_back(*file.locks_.stateid);
    }
    compound.Add(TestStateid4Args{stateids});
  } else if (phase_ == Phase::kReclaimLocks) {
    const ClientFile& file = *files_.at(chosen_.front());
    const HeldLocks::Lock& lock = file.locks_.held[file.locks_.to_reclaim - 1];
    reclaimed_ = lock.range;
    file.AddLock(compound, lock, /*reclaim=*/true);
  } else if (phase_ != Phase::kRelease) {
    files_.at(chosen_.front())->AddStart(compound);
    files_.at(chosen_.front())
        ->AddOpen(compound, {},
                  phase_ == Phase::kReclaim ? OpenClaim4::Previous(OpenDelegationType4::kNone)
                                            : OpenClaim4(OpenClaimType4::kFh));
  } else if (const Leftover& leftover = to_release_.front(); leftover.handle.empty()) {
    compound.Add(FreeStateid4Args{leftover.stateid});
  } else {
    compound.Add(Putfh4Args{leftover.handle});
    if (leftover.locks) {
      compound.Add(Locku4Args{NfsLockType4::kWrite, 0, *leftover.locks, 0, UINT64_MAX});
    } else {
      compound.Add(Close4Args{.open_stateid = leftover.stateid});
    }
  }
}

void OpenFiles::Take(CompoundReply& results) {
  if (phase_ == Phase::kRelease) return Released(results.status());
  done_to_ = chosen_.back();
  if (phase_ == Phase::kReclaimLocks) return LockReclaimed(results);
  phase_ == Phase::kTest ? Tested(results) : Reopened(results);
}

void OpenFiles::LockReclaimed(CompoundReply& results) {
  const auto result = results.Get(OpHandle<Lock4Args>{2});
  const auto found = files_.find(chosen_.front());
  if (found == files_.end()) return;
  HeldLocks& locks = found->second->locks_;
  if (!result.ok()) return locks.EndReclaim();
  locks.SetStateid(result->lock_stateid);
  // An Unlock() meanwhile may have changed the list.
  if (locks.to_reclaim != 0 && locks.held[locks.to_reclaim - 1].range == reclaimed_)
    --locks.to_reclaim;
}

// Without an answer a file counts as lost: opening it again under the same owner does no harm.
void OpenFiles::Tested(CompoundReply& results) {
  const auto result = results.Get(OpHandle<TestStateid4Args>{1});
  std::vector<Nfsstat4> statuses;
  if (result.ok()) {
    for (const Nfsstat4 status : result->status_codes) statuses.push_back(status);
  }
  statuses.resize(2 * chosen_.size(), Nfsstat4::kBadStateid);
  for (size_t index = 0, next = 0; index < chosen_.size(); ++index) {
    const Nfsstat4 of_open = statuses[next++];
    const Nfsstat4 of_locks = tested_locks_[index] ? statuses[next++] : Nfsstat4::kOk;
    const auto found = files_.find(chosen_[index]);
    if (found == files_.end() || (of_open == Nfsstat4::kOk && of_locks == Nfsstat4::kOk)) continue;
    ClientFile& file = *found->second;
    if (MeansRevoked(of_locks) && file.locks_.stateid)
      to_release_.push_back({{}, *file.locks_.stateid});
    if (MeansRevoked(of_open)) to_release_.push_back({{}, file.stateid_});
    of_open == Nfsstat4::kOk ? file.locks_.Forget() : file.Lose();
    file.locks_.EndReclaim();
  }
}

void OpenFiles::Released(Nfsstat4 status) {
  Leftover& leftover = to_release_.front();
  if (leftover.locks) {
    leftover.locks.reset();
  } else if (MeansRevoked(status) && !leftover.handle.empty()) {
    leftover.handle = {};
  } else {
    leftover = to_release_.back();
    to_release_.pop_back();
  }
}

// What cannot be reclaimed is opened in the ordinary way afterwards. It denies nothing, so the two
// come to the same, but for its locks.
void OpenFiles::Reopened(CompoundReply& results) {
  const auto result = results.Get(OpHandle<Open4Args>{2});
  if (result.status() == Nfsstat4::kNoGrace && phase_ == Phase::kReclaim) done_to_ = UINT64_MAX;
  const auto found = files_.find(chosen_.front());
  if (found == files_.end()) return;
  if (result.ok()) {
    found->second->stateid_ = result->stateid;
    found->second->GiveBack(result->delegation);
    ++reopens_;
  }
  found->second->reopen_status_ = result.status();
}

}  // namespace nfsxdr::internal
