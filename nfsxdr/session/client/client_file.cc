#include "nfsxdr/session/client_file.h"

#include <algorithm>
#include <utility>

#include "nfsxdr/nfs4/attributes.h"
#include "nfsxdr/session/client/internal/setup.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr {

ClientOr<FileInfo> FileInfo::From(const Fattr4& attributes) {
  const auto bad = [](std::string why) {
    return ClientError{ClientError::Kind::kBadReply, std::move(why)};
  };
  Attributes got;
  if (const Error error = DecodeAttributes(attributes, got, {.keep_unknown_enums = true});
      !error.ok()) {
    return bad("bad attributes: " + ToString(error));
  }
  if (const auto* status = got.if_rdattr_error(); status != nullptr && *status != Nfsstat4::kOk) {
    return ClientError::Of(*status);
  }
  if (got.if_type() == nullptr || got.if_size() == nullptr) {
    return bad("the server left out a file's type or size");
  }
  if (*got.if_size() > INT64_MAX) return bad("the size is 2^63 or more");
  FileInfo info = {.type = *got.if_type(), .size = *got.if_size()};
  if (const auto* used = got.if_space_used()) info.space_used = *used;
  if (const auto* mode = got.if_mode()) info.mode = *mode;
  if (const auto* links = got.if_numlinks()) info.links = *links;
  if (const auto* time = got.if_time_modify()) info.modified = *time;
  if (const auto* change = got.if_change()) info.change = *change;
  if (const auto* most = got.if_maxread(); most && *most != 0) info.max_read = *most;
  if (const auto* most = got.if_maxwrite(); most && *most != 0) info.max_write = *most;
  return info;
}

ClientOr<FileInfo> internal::InfoAt(CompoundReply& results, uint32_t index) {
  const auto got = results.Get(OpHandle<Getattr4Args>{index});
  if (!got.ok()) return ClientError::Of(got).Within("GETATTR");
  return FileInfo::From(got->obj_attributes);
}

ClientFile::~ClientFile() {
  if (busy()) session_.Abort({ClientError::Kind::kCancelled, "a busy ClientFile was destroyed"});
  Forget(/*closed=*/false);
}

void ClientFile::Open(std::string_view path, const OpenMode& mode) {
  if (Refuses(/*needs_closed=*/true)) return;
  mode_ = mode;
  owner_ = session_.setup_->files.NewOwner();
  Walk(path);
}

void ClientFile::Find(std::string_view path) {
  if (Refuses(/*needs_closed=*/true)) return;
  mode_.reset();
  Walk(path);
}

void ClientFile::Refresh() {
  if (!Refuses(/*needs_closed=*/false)) Start(Step::kRefresh, Effect::kNone);
}

void ClientFile::Close() {
  if (Refuses(/*needs_closed=*/false) || !is_open_) return;
  is_lost() ? Forget(/*closed=*/true) : Start(Step::kClose, Effect::kRepeatable);
}

ClientError ClientFile::Explain(const ClientError& error) const {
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

void ClientFile::Walk(std::string_view path) {
  names_.clear();
  for (size_t start = 0; start < path.size();) {
    const size_t end = std::min(path.find('/', start), path.size());
    if (end != start) names_.emplace_back(path.substr(start, end - start));
    start = end + 1;
  }
  names_done_ = 0;
  handle_ = {};
  if (mode_ && names_.empty()) {
    error_ = {ClientError::Kind::kRefused, "is a directory", Nfsstat4::kIsdir};
  } else {
    Continue();
  }
}

void ClientFile::Continue() {
  if (!mode_ || names_done_ + 1 < names_.size()) return Start(Step::kLookUp, Effect::kNone);
  Start(Step::kOpen,
        mode_->create == OpenMode::Create::kExclusive ? Effect::kOnce : Effect::kRepeatable);
}

void ClientFile::Start(Step step, Effect effect) {
  step_ = step;
  session_.Submit(*this, effect);
}

void ClientFile::Forget(bool closed) {
  if (std::exchange(is_open_, false)) session_.setup_->files.Remove(*this, closed);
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
  AddStart(compound);
  compound.Add(Open4Args{.share_access = access | kOpen4ShareAccessWantNoDeleg,
                         .share_deny = kOpen4ShareDenyNone,
                         .owner = {session_.clientid(), Bytes(&owner_, sizeof owner_)},
                         .openhow = how,
                         .claim = claim});
}

void ClientFile::Encode(ClientRequest& request) {
  CompoundClient& compound = request.compound();
  if (step_ == Step::kOpen) {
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
    AddOpen(compound, how, OpenClaim4::Null(names_.back()));
  } else {
    AddStart(compound);
  }
  if (step_ == Step::kClose) {
    compound.Add(Close4Args{.open_stateid = stateid_});
    return;
  }
  if (step_ == Step::kLookUp) {
    // More might not fit in a request, if they are long.
    constexpr size_t kMaxNames = 12;
    names_in_call_ = static_cast<uint32_t>(std::min<size_t>(
        {names_.size() - names_done_ - (mode_ ? 1 : 0), session_.max_operations() - 4, kMaxNames}));
    for (uint32_t i = 0; i < names_in_call_; ++i)
      compound.Add(Lookup4Args{names_[names_done_ + i]});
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
    case Step::kOpen:
      return Opened(results);
    case Step::kRefresh:
      return TakeInfo(results, 2);
    default:
      Forget(/*closed=*/true);
      OnFailure(ClientError::Of(results.Get(OpHandle<Close4Args>{2})).Within("CLOSE"));
  }
}

void ClientFile::OnFailure(const ClientError& error) {
  if (std::exchange(step_, Step::kIdle) == Step::kClose) Forget(/*closed=*/false);
  if (error_.ok()) error_ = error;
}

void ClientFile::LookedUp(CompoundReply& results) {
  uint32_t index = 2;
  for (; index < 2 + names_in_call_; ++index, ++names_done_) {
    if (const auto found = results.Get(OpHandle<Lookup4Args>{index}); !found.ok()) {
      return OnFailure(ClientError::Of(found).Within("LOOKUP " + names_[names_done_]));
    }
  }
  const auto handle = results.Get(OpHandle<Getfh4Args>{index});
  if (!handle.ok()) return OnFailure(ClientError::Of(handle).Within("GETFH"));
  handle_ = handle->object;
  names_done_ == names_.size() ? TakeInfo(results, index + 1) : Continue();
}

void ClientFile::Opened(CompoundReply& results) {
  const auto opened = results.Get(OpHandle<Open4Args>{2});
  if (!opened.ok()) return OnFailure(ClientError::Of(opened).Within("OPEN"));
  const auto handle = results.Get(OpHandle<Getfh4Args>{3});
  if (!handle.ok()) return OnFailure(ClientError::Of(handle).Within("GETFH"));
  handle_ = handle->object;
  stateid_ = opened->stateid;
  is_open_ = true;
  session_.setup_->files.Add(*this);
  results.status() == Nfsstat4::kOk ? TakeInfo(results, 4) : Start(Step::kRefresh, Effect::kNone);
}

void ClientFile::TakeInfo(CompoundReply& results, uint32_t index) {
  const ClientOr<FileInfo> info = internal::InfoAt(results, index);
  if (!info.ok()) return OnFailure(info.error());
  info_ = *info;
}

}  // namespace nfsxdr
