#include "nfsxdr/session/client_file.h"

#include <algorithm>
#include <utility>

#include "nfsxdr/nfs4/attributes.h"
#include "nfsxdr/session/client/internal/back_channel.h"
#include "nfsxdr/session/client/internal/setup.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr {
namespace {

std::vector<std::string> NamesIn(std::string_view path) {
  std::vector<std::string> names;
  for (size_t start = 0; start < path.size();) {
    const std::string_view name = path.substr(start, path.find('/', start) - start);
    if (!name.empty() && name != ".") names.emplace_back(name);
    start += name.size() + 1;
  }
  return names;
}

}  // namespace

ClientFile::~ClientFile() {
  if (busy()) session_.Abort({ClientError::Kind::kCancelled, "a busy ClientFile was destroyed"});
  Forget(/*closed=*/false);
}

void ClientFile::Open(std::string_view path, const OpenMode& mode) {
  if (Refuses(/*needs_closed=*/true)) return;
  mode_ = mode;
  owner_ = session_.setup_->files.NewOwner();
  Walk(path, mode.follow);
}

void ClientFile::Find(std::string_view path, bool follow) {
  if (Refuses(/*needs_closed=*/true)) return;
  mode_.reset();
  Walk(path, follow);
}

void ClientFile::Refresh() {
  if (!Refuses(/*needs_closed=*/false)) Start(Step::kRefresh, Effect::kNone);
}

void ClientFile::Close() {
  if (Refuses(/*needs_closed=*/false) || !is_open_) return;
  if (is_lost()) return Forget(/*closed=*/true);
  // An Unlock() that failed may have left a lock on the server.
  locks_.Remove((asked_lock_.range = {0, UINT64_MAX}));
  Start(locks_.stateid ? Step::kUnlockToClose : Step::kClose, Effect::kRepeatable);
}

bool ClientFile::RefusesToLock(FileRange range) {
  if (Refuses(/*needs_closed=*/false)) return true;
  if (!is_open_ || range.end() == range.offset) {
    error_ = {ClientError::Kind::kMisuse, is_open_ ? "the range is empty" : "the file is not open"};
  }
  return !error_.ok();
}

void ClientFile::Lock(FileRange range, LockKind kind) {
  if (RefusesToLock(range)) return;
  asked_lock_ = {range, kind == LockKind::kShared ? NfsLockType4::kRead : NfsLockType4::kWrite};
  Start(Step::kLock, Effect::kRepeatable);
}

void ClientFile::Unlock(FileRange range) {
  if (RefusesToLock(range)) return;
  locks_.Remove(asked_lock_.range = range);
  Start(Step::kUnlock, Effect::kRepeatable);
}

void ClientFile::Cancel(const ClientError& why) {
  if (!busy()) return;
  if (error_.ok()) error_ = why;
  session_.Withdraw(*this);
}

ClientError ClientFile::Explain(const ClientError& error) const {
  if (has_lost_lock() && internal::MeansLostOpen(error.status)) return internal::LostLock();
  if (error.status != Nfsstat4::kBadStateid || !is_lost() || reopen_status_ == Nfsstat4::kOk) {
    return error;
  }
  return ClientError::Of(reopen_status_).Within("the server lost the open, and refuses another");
}

// The error of a file that is busy shows once that work has ended.
bool ClientFile::Refuses(bool needs_closed) {
  error_ = {};
  if (busy() || (needs_closed && is_open_)) {
    error_ = {ClientError::Kind::kMisuse, busy() ? "the file is busy" : "the file is open already"};
  }
  return !error_.ok();
}

void ClientFile::Walk(std::string_view path, bool follow) {
  names_ = NamesIn(path);
  follow_ = follow;
  links_followed_ = 0;
  WalkFromRoot();
}

void ClientFile::WalkFromRoot() {
  names_done_ = 0;
  handle_ = {};
  if (mode_ && (names_.empty() || names_.back() == "..")) {
    return OnFailure({ClientError::Kind::kRefused, "is a directory", Nfsstat4::kIsdir});
  }
  Continue();
}

// More than 12 might not fit in a request, if they are long.
size_t ClientFile::MaxNamesInCall(uint32_t other_operations) const {
  return std::min<size_t>(session_.max_operations() - other_operations, 12);
}

// The last lookups share a call with the OPEN.
void ClientFile::Continue() {
  if (!mode_ || names_.size() - 1 - names_done_ > MaxNamesInCall(5)) {
    return Start(Step::kLookUp, Effect::kNone);
  }
  Start(Step::kOpen,
        mode_->create == OpenMode::Create::kExclusive ? Effect::kOnce : Effect::kRepeatable);
}

void ClientFile::Start(Step step, Effect effect) {
  if (error_.kind == ClientError::Kind::kCancelled || error_.kind == ClientError::Kind::kTimedOut)
    return;
  step_ = step;
  session_.Submit(*this, effect, step == Step::kLock ? this : nullptr);
}

void ClientFile::Forget(bool closed) {
  if (std::exchange(is_open_, false)) session_.setup_->files.Remove(*this, closed);
  locks_ = {};
}

// OPEN asks for none, but a server may grant one all the same.
void ClientFile::GiveBack(const OpenDelegation4& delegation) {
  session_.back_channel_->GiveBack(handle_, delegation);
}

uint32_t ClientFile::IoSize(uint64_t file_system_limit) const {
  constexpr uint32_t kPage = 4096;
  const auto size =
      static_cast<uint32_t>(std::min<uint64_t>(session_.io_size(), file_system_limit));
  return size < kPage ? size : size / kPage * kPage;
}

void ClientFile::AddStart(CompoundClient& compound) const {
  if (handle_.empty()) {
    compound.Add(Putrootfh4Args{});
  } else {
    compound.Add(Putfh4Args{handle_});
  }
}

// Each open has an owner of its own, so that closing it ends no other of the same file.
void ClientFile::AddOpen(CompoundClient& compound, const Openflag4& how,
                         const OpenClaim4& claim) const {
  const bool write = mode_->write || mode_->create != OpenMode::Create::kNever;
  const uint32_t access =
      (mode_->read || !write ? kOpen4ShareAccessRead : 0) | (write ? kOpen4ShareAccessWrite : 0);
  compound.Add(Open4Args{.share_access = access | kOpen4ShareAccessWantNoDeleg,
                         .share_deny = kOpen4ShareDenyNone,
                         .owner = {session_.clientid(), Bytes(&owner_, sizeof owner_)},
                         .openhow = how,
                         .claim = claim});
}

void ClientFile::AddLookups(CompoundClient& compound, size_t end) {
  names_in_call_ = static_cast<uint32_t>(end - names_done_);
  for (size_t index = names_done_; index < end; ++index) {
    if (names_[index] == "..") {
      compound.Add(Lookupp4Args{});
    } else {
      compound.Add(Lookup4Args{names_[index]});
    }
  }
}

void ClientFile::AddLock(CompoundClient& compound, const internal::HeldLocks::Lock& lock,
                         bool reclaim) const {
  compound.Add(Putfh4Args{handle_});
  compound.Add(Lock4Args{
      lock.type, reclaim, lock.range.offset, internal::LockLength(lock.range),
      locks_.stateid ? Locker4::LockOwner({.lock_stateid = *locks_.stateid})
                     : Locker4::OpenOwner({.open_stateid = stateid_, .lock_owner = lock_owner()})});
}

void ClientFile::Encode(ClientRequest& request) {
  CompoundClient& compound = request.compound();
  if (step_ == Step::kLock) return AddLock(compound, asked_lock_, /*reclaim=*/false);
  // The session that was granted may be smaller than the one that was asked for.
  if (step_ == Step::kOpen && names_.size() - 1 - names_done_ > MaxNamesInCall(5)) {
    step_ = Step::kLookUp;
  }
  AddStart(compound);
  switch (step_) {
    case Step::kClose:
      compound.Add(Close4Args{.open_stateid = stateid_});
      return;
    case Step::kUnlock:
    case Step::kUnlockToClose:
      if (!locks_.stateid) return;
      compound.Add(Locku4Args{NfsLockType4::kWrite, 0, *locks_.stateid, asked_lock_.range.offset,
                              internal::LockLength(asked_lock_.range)});
      return;
    case Step::kReadLink:
      AddLookups(compound, link_ + 1);
      compound.Add(Readlink4Args{});
      return;
    case Step::kLookUp:
      AddLookups(compound,
                 std::min(names_.size() - (mode_ ? 1 : 0), names_done_ + MaxNamesInCall(4)));
      break;
    case Step::kOpen: {
      Attributes attributes;
      attributes.set_mode(mode_->permissions);
      std::byte scratch[16];
      const Fattr4 initial = MakeFattr4(attributes, scratch).value_or(Fattr4());
      Openflag4 how;
      if (mode_->create != OpenMode::Create::kNever) {
        how = Openflag4::Create(mode_->create == OpenMode::Create::kExclusive
                                    ? Createhow4::Guarded(initial)
                                    : Createhow4::Unchecked(initial));
      }
      AddLookups(compound, names_.size() - 1);
      AddOpen(compound, how, OpenClaim4::Null(names_.back()));
      break;
    }
    default:
      break;
  }
  if (step_ != Step::kRefresh) compound.Add(Getfh4Args{});
  if (step_ != Step::kLookUp || !mode_) compound.Add(Getattr4Args{FileInfo::kAttributes});
}

void ClientFile::OnReply(const ClientReply& reply) {
  Decoder decoder(reply.body());
  CompoundReply results(decoder);
  switch (std::exchange(step_, Step::kIdle)) {
    case Step::kLookUp:
      return LookedUp(results);
    case Step::kReadLink:
      return Follow(results);
    case Step::kOpen:
      return Opened(results);
    case Step::kRefresh:
      return TakeInfo(results, 2);
    case Step::kLock:
      return Locked(results);
    case Step::kUnlock:
      // A lock that the server does not know is unlocked already.
      if (internal::MeansLostOpen(results.status())) return;
      return OnFailure(ClientError::Of(results.status()).Within("LOCKU"));
    case Step::kUnlockToClose:
      Start(Step::kClose, Effect::kRepeatable);
      if (!busy()) Forget(/*closed=*/false);
      return;
    default:
      Forget(/*closed=*/true);
      OnFailure(ClientError::Of(results.Get(OpHandle<Close4Args>{2})).Within("CLOSE"));
  }
}

void ClientFile::OnFailure(const ClientError& error) {
  if (std::exchange(step_, Step::kIdle) >= Step::kUnlockToClose) Forget(/*closed=*/false);
  if (error_.ok()) error_ = error;
}

bool ClientFile::PassLookups(CompoundReply& results) {
  for (uint32_t count = 0; count < names_in_call_; ++count) {
    const size_t index = names_done_ + count;
    const ClientError error = names_[index] == ".."
                                  ? ClientError::Of(results.Get(OpHandle<Lookupp4Args>{2 + count}))
                                  : ClientError::Of(results.Get(OpHandle<Lookup4Args>{2 + count}));
    if (error.ok()) continue;
    FailAtName(error.Within("LOOKUP " + names_[index]), index - 1);
    return false;
  }
  return true;
}

// Servers tell of a symbolic link in two ways. Only READLINK shows whether `suspect` is one.
void ClientFile::FailAtName(const ClientError& error, size_t suspect) {
  if (suspect >= names_.size() ||
      (error.status != Nfsstat4::kSymlink && error.status != Nfsstat4::kNotdir)) {
    return OnFailure(error);
  }
  link_ = suspect;
  if_no_link_ = error;
  Start(Step::kReadLink, Effect::kNone);
}

void ClientFile::Follow(CompoundReply& results) {
  constexpr uint32_t kMaxLinks = 40;
  constexpr size_t kMaxTarget = 4096;
  if (!PassLookups(results)) return;
  const auto link = results.Get(OpHandle<Readlink4Args>{2 + names_in_call_});
  if (!link.ok() || (!follow_ && link_ + 1 == names_.size())) return OnFailure(if_no_link_);
  if (++links_followed_ > kMaxLinks) {
    return OnFailure({ClientError::Kind::kRefused, "too many symbolic links", Nfsstat4::kSymlink});
  }
  const std::string target = ToString(link->link);
  if (target.empty() || target.size() > kMaxTarget) {
    return OnFailure(ClientError::Of(target.empty() ? Nfsstat4::kNoent : Nfsstat4::kNametoolong)
                         .Within("the symbolic link " + names_[link_]));
  }
  const std::vector<std::string> names = NamesIn(target);
  const auto place = names_.begin() + static_cast<ptrdiff_t>(link_);
  names_.insert(names_.erase(target.starts_with('/') ? names_.begin() : place, place + 1),
                names.begin(), names.end());
  WalkFromRoot();
}

void ClientFile::LookedUp(CompoundReply& results) {
  if (!PassLookups(results)) return;
  const auto handle = results.Get(OpHandle<Getfh4Args>{2 + names_in_call_});
  if (!handle.ok()) return OnFailure(ClientError::Of(handle).Within("GETFH"));
  handle_ = handle->object;
  names_done_ += names_in_call_;
  if (names_done_ != names_.size()) return Continue();
  TakeInfo(results, 3 + names_in_call_);
  if (error_.ok() && follow_ && info_.type == NfsFtype4::kLnk) {
    FailAtName(ClientError::Of(Nfsstat4::kSymlink).Within("READLINK"), names_.size() - 1);
  }
}

void ClientFile::Opened(CompoundReply& results) {
  if (!PassLookups(results)) return;
  const uint32_t index = 2 + names_in_call_;
  const auto opened = results.Get(OpHandle<Open4Args>{index});
  if (!opened.ok()) return FailAtName(ClientError::Of(opened).Within("OPEN"), names_.size() - 1);
  const auto handle = results.Get(OpHandle<Getfh4Args>{index + 1});
  if (!handle.ok()) return OnFailure(ClientError::Of(handle).Within("GETFH"));
  handle_ = handle->object;
  stateid_ = opened->stateid;
  is_open_ = true;
  session_.setup_->files.Add(*this);
  GiveBack(opened->delegation);
  results.status() == Nfsstat4::kOk ? TakeInfo(results, index + 2)
                                    : Start(Step::kRefresh, Effect::kNone);
}

void ClientFile::Locked(CompoundReply& results) {
  const auto result = results.Get(OpHandle<Lock4Args>{2});
  if (!result.ok()) return OnFailure(Explain(ClientError::Of(result)).Within("LOCK"));
  locks_.SetStateid(result->lock_stateid);
  locks_.Remove(asked_lock_.range);
  locks_.held.push_back(asked_lock_);
}

void ClientFile::TakeInfo(CompoundReply& results, uint32_t index) {
  const ClientOr<FileInfo> info = internal::InfoAt(results, index);
  if (!info.ok()) return OnFailure(info.error());
  info_ = *info;
}

}  // namespace nfsxdr
