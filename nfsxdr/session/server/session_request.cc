#include "nfsxdr/session/session_request.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

namespace nfsxdr {
namespace {

constexpr uint32_t kMaxFileNameSize = 255;

bool IsReadBypassStateid(const Stateid4& stateid) {
  return stateid.seqid == UINT32_MAX &&
         std::ranges::all_of(stateid.other, [](std::byte byte) { return byte == std::byte{0xff}; });
}

// FNV-1a, which unlike std::hash is the same in every build. Zero is no inode number.
uint64_t FileIdOfHandle(const NfsFh4& handle) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const std::byte byte : handle.span()) {
    hash = (hash ^ std::to_integer<uint64_t>(byte)) * 0x100000001b3;
  }
  return std::max<uint64_t>(hash, 1);
}

}  // namespace

Nfsstat4 ParseFileName(const Bytes& component, std::string& name) {
  char scratch[kMaxFileNameSize];
  const std::optional<std::string_view> text = component.Flatten(scratch);
  if (!text) return Nfsstat4::kNametoolong;
  if (text->empty()) return Nfsstat4::kInval;
  if (*text == "." || *text == "..") return Nfsstat4::kBadname;
  if (text->find_first_of(std::string_view("/\0", 2)) != text->npos) return Nfsstat4::kBadchar;
  name = *text;
  return Nfsstat4::kOk;
}

SessionRequest::~SessionRequest() { EndRequest(); }

Nfsstat4 SessionRequest::FindParent(const ServedFile& directory, ServedFile& parent) {
  const Nfsstat4 status = FindRoot(parent);
  if (status != Nfsstat4::kOk) return status;
  if (parent.handle == directory.handle) return Nfsstat4::kNoent;
  return Mistake("a LOOKUPP gets SERVERFAULT: override FindParent()");
}

// RFC 5661 §18.16.3.
Nfsstat4 SessionRequest::Open(const Open4Args& args, const std::string& name, ServedFile& file,
                              Open4Resok& /*result*/) {
  const Nfsstat4 status = name.empty() ? Nfsstat4::kOk : Lookup(current(), name, file);
  const Createhow4* how = args.openhow.if_how();
  if (how == nullptr) return status;
  if (status != Nfsstat4::kOk) return status == Nfsstat4::kNoent ? Nfsstat4::kRofs : status;
  if (how->mode() != Createmode4::kUnchecked) return Nfsstat4::kExist;
  // Of a file that exists, only a size of zero is set.
  Attributes given;
  if (!DecodeAttributes(*how->if_createattrs(), given).ok()) return Nfsstat4::kBadxdr;
  must_truncate_ = given.if_size() != nullptr && *given.if_size() == 0;
  if (must_truncate_ && (args.share_access & kOpen4ShareAccessWrite) == 0) return Nfsstat4::kInval;
  return Nfsstat4::kOk;
}

Nfsstat4 SessionRequest::FinishOpen(const Open4Args& /*args*/, const ServedFile& /*file*/,
                                    Open4Resok& /*result*/) {
  if (!must_truncate_) return Nfsstat4::kOk;
  return Mistake("an OPEN that truncates gets SERVERFAULT: override FinishOpen()");
}

Nfsstat4 SessionRequest::Mistake(const char* line) const {
  server_.options_.report(line);
  return Nfsstat4::kServerfault;
}

bool SessionRequest::AcceptsForeignStateid(const Stateid4& /*stateid*/, uint32_t /*access*/) {
  return false;
}

void SessionRequest::SetCurrent(ServedFile file) {
  current_ = {std::move(file), {}, true};
  if (obstacle_ == Obstacle::kNoNewCurrent) obstacle_ = Obstacle::kNone;
}

// A current stateid that is itself special is no stateid (RFC 5661 §8.2.3).
Stateid4 SessionRequest::ResolveStateid(const Stateid4& stateid) const {
  if (stateid != internal::kCurrentStateid) return stateid;
  const Stateid4& meant = current_.stateid;
  return current_.is_set && meant.other != Stateid4().other ? Stateid4{.other = meant.other}
                                                            : internal::kInvalidStateid;
}

Nfsstat4 SessionRequest::CheckStateid(const Stateid4& stateid, uint32_t access) {
  return CheckStateidAt(current_, stateid, access);
}

// RFC 5661 §9.1.2.
Nfsstat4 SessionRequest::CheckStateidAt(const Position& at, const Stateid4& stateid,
                                        uint32_t access) {
  if (!at.is_set || !has_session()) return Nfsstat4::kNofilehandle;
  const internal::StateTable::Subject subject = {*session_->client,
                                                 internal::HandleText(at.file.handle)};
  const Stateid4 meant = ResolveStateid(stateid);
  const bool writes = (access & kOpen4ShareAccessWrite) != 0;
  if (IsReadBypassStateid(meant) && !writes) return Nfsstat4::kOk;
  if (meant == Stateid4() || IsReadBypassStateid(meant)) {
    // A reservation that denies it may yet be reclaimed.
    if (server_.grace_.Lasts(origin_.now)) return Nfsstat4::kGrace;
  } else {
    const uint64_t version = subject.client.state_version;
    uint32_t allowed = 0;
    bool is_lock = false;
    const Nfsstat4 status = internal::StateTable::AccessOf(subject, meant, allowed, is_lock);
    slot_->passed.may_be_lock |= is_lock;
    if (status == Nfsstat4::kBadStateid && meant.other != Stateid4().other &&
        AcceptsForeignStateid(meant, access)) {
      return Nfsstat4::kOk;
    }
    if (status != Nfsstat4::kOk) return status;
    if ((access & ~allowed) == 0) {
      slot_->passed = {version, meant, allowed, is_lock, at.file.handle};
      return Nfsstat4::kOk;
    }
    // Clients read through an open for writing, to fill their pages.
    if (writes) return Nfsstat4::kOpenmode;
  }
  const auto denied = [&] { return server_.state_.IsDenied(subject, access, meant); };
  return denied() && (server_.ExpireLeases(origin_.now) == 0 || denied()) ? Nfsstat4::kLocked
                                                                          : Nfsstat4::kOk;
}

bool SessionRequest::IsOpenFor(const ServedFile& file, const Stateid4& stateid,
                               uint32_t access) const {
  const Stateid4 meant = ResolveStateid(stateid);
  if (!has_session() || meant.other == Stateid4().other) return false;
  const internal::PassedStateid& passed = slot_->passed;
  uint32_t allowed = passed.access;
  bool is_lock = false;
  const bool is_known = passed.stateid == meant &&
                        passed.state_version == session_->client->state_version &&
                        internal::IsSameHandle(passed.handle, file.handle);
  return (is_known ||
          internal::StateTable::AccessOf({*session_->client, internal::HandleText(file.handle)},
                                         meant, allowed, is_lock) == Nfsstat4::kOk) &&
         (access & ~allowed) == 0;
}

std::shared_ptr<void> SessionRequest::FindOpenObject(const NfsFh4& handle) const {
  if (!has_session()) return nullptr;
  return internal::StateTable::OpenObject({*session_->client, internal::HandleText(handle)});
}

Nfsstat4 SessionRequest::GetAttributes(const ServedFile& file, const Bitmap& wanted,
                                       Attributes& attributes) {
  const SessionServerOptions& options = server_.options_;
  const bool changes = abilities_.write || abilities_.add_names || abilities_.remove_names;
  attributes.Clear();
  attributes.set_type(file.type);
  attributes.set_filehandle(file.handle);
  attributes.set_fileid(FileIdOfHandle(file.handle));
  attributes.set_mode((file.type == NfsFtype4::kDir ? 0555 : 0444) | (changes ? 0200 : 0));
  attributes.set_numlinks(1);
  if (file.type != NfsFtype4::kReg) attributes.set_size(0);
  attributes.set_fh_expire_type(kFh4Persistent);
  attributes.set_link_support(abilities_.link);
  attributes.set_symlink_support(abilities_.readlink);
  attributes.set_named_attr(false);
  attributes.set_fsid({1, 0});
  attributes.set_unique_handles(true);
  attributes.set_lease_time(static_cast<uint32_t>(options.lease.count()));
  attributes.set_rdattr_error(Nfsstat4::kOk);
  attributes.set_suppattr_exclcreat({});
  attributes.set_maxfilesize(INT64_MAX);
  attributes.set_maxname(kMaxFileNameSize);
  attributes.set_maxread(options.max_io_size);
  attributes.set_maxwrite(options.max_io_size);
  if (abilities_.get_xattr) attributes.set_xattr_support(true);
  // Linux leaves out of a SETATTR what is not supported, and reports success.
  Bitmap also_supported = {Attr::kSupportedAttrs};
  if (abilities_.setattr) {
    attributes.set_owner("65534");
    attributes.set_owner_group("65534");
    also_supported = also_supported | Bitmap{Attr::kTimeAccessSet, Attr::kTimeModifySet};
  }

  // These two defaults follow from what else there is.
  Bitmap needed = wanted.Has(Attr::kSupportedAttrs) ? wanted | kKnownAttributes : wanted;
  if (wanted.Has(Attr::kChange)) needed = needed | Bitmap{Attr::kTimeMetadata};
  const Nfsstat4 status = Describe(file, needed - kSetOnlyAttributes, attributes);
  if (status != Nfsstat4::kOk) return status;
  if (needed.Has(Attr::kSize) && attributes.if_size() == nullptr)
    return Mistake("a request for attributes gets SERVERFAULT: Describe() gave a file no size");
  if (attributes.if_change() == nullptr && needed.Has(Attr::kChange)) {
    // A file that may have changed must seem to have, or clients keep old bytes. time_modify is no
    // proof, since programs set it back.
    const Nfstime4* time = attributes.if_time_metadata();
    attributes.set_change(time != nullptr ? static_cast<uint64_t>(time->seconds) * 1'000'000'000 +
                                                time->nseconds
                                          : ++server_.last_change_);
  }
  const Bitmap* supported = attributes.if_supported_attrs();
  const Bitmap known = AttributesOfMinorVersion(minor_version_);
  attributes.set_supported_attrs(
      known & (supported != nullptr ? *supported : attributes.mask() | also_supported));
  while (!(attributes.mask() - known).empty()) {
    attributes.Clear(static_cast<Attr>((attributes.mask() - known).lowest()));
  }
  return Nfsstat4::kOk;
}

}  // namespace nfsxdr
