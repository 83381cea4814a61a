// Requests on attributes, plain and extended.
#include <utility>

#include "nfsxdr/remote/internal/operations.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr::internal::remote::op {
namespace {

Task<ClientOr<FileInfo>> GetInfo(SharedFile& file) {
  Compound get(file.engine.session, Compound::Effect::kNone, [&](ClientRequest& request) {
    request.Add(Putfh4Args{file.handle}, Getattr4Args{FileInfo::kAttributes});
  });
  NFSXDR_CO_TRY(co_await get.Run());
  const auto result = get.Get<Getattr4Args>(2);
  NFSXDR_CO_TRY(result);
  co_return FileInfo::From(result->obj_attributes);
}

Task<ClientOr<FileInfo>> InfoWithOwnWrites(const std::shared_ptr<SharedFile>& file) {
  return WithOwnWrites<ClientOr<FileInfo>>(file, [&shared = *file] { return GetInfo(shared); });
}

// The result borrows `scratch`.
std::optional<Fattr4> EncodeChanges(const FileChanges& changes, std::span<std::byte> scratch) {
  const auto settime = [](const Nfstime4& time) {
    return time == FileChanges::kNow ? Settime4() : Settime4::ClientTime(time);
  };
  Attributes attributes;
  if (changes.size) attributes.set_size(*changes.size);
  if (changes.permissions) attributes.set_mode(*changes.permissions);
  if (changes.owner) attributes.set_owner(*changes.owner);
  if (changes.group) attributes.set_owner_group(*changes.group);
  if (changes.accessed) attributes.set_time_access_set(settime(*changes.accessed));
  if (changes.modified) attributes.set_time_modify_set(settime(*changes.modified));
  return MakeFattr4(attributes, scratch);
}

// All is flushed first: writing it again later could undo a size or a time, or be refused.
Task<ClientError> Change(std::shared_ptr<SharedFile> file, OpenFile* open,
                         const FileChanges& changes) {
  const Claim claim(*file, open, kWholeFile);
  NFSXDR_CO_TRY(co_await ClearTheWay(claim, file, kWholeFile));
  co_return co_await ChangeClaimed(*file, open, changes);
}

Task<ClientOr<FoundFile>> FindForXattr(Engine& engine, const std::string& path,
                                       NfsOpnum4 operation) {
  ClientOr<FoundFile> file = co_await Find(engine, path);
  if (file.ok()) NFSXDR_CO_TRY(CheckVersion42(engine, operation));
  co_return file;
}

}  // namespace

Task<ClientError> ChangeClaimed(SharedFile& file, OpenFile* open, const FileChanges& changes) {
  std::vector<std::byte> scratch(2048);
  const std::optional<Fattr4> encoded = EncodeChanges(changes, scratch);
  if (!encoded)
    co_return ClientError{ClientError::Kind::kMisuse,
                          "the owner or group is too long, or a time is invalid"};
  NFSXDR_CO_TRY(CheckEnd({changes.size.value_or(0), 0}));
  const ClientFile* const state = open != nullptr ? &open->state : nullptr;
  Compound set(
      file.engine.session, Compound::Effect::kRepeatable,
      [&](ClientRequest& request) {
        request.Add(Putfh4Args{file.handle},
                    Setattr4Args{state != nullptr ? state->stateid() : Stateid4(), *encoded});
      },
      state);
  if (!changes.size) co_return co_await set.Run();
  NFSXDR_CO_TRY(co_await Durably(file, set, kWholeFile));
  if (open != nullptr) open->state.info().size = *changes.size;
  co_return ClientError();
}

Task<ClientOr<FileInfo>> Stat(Engine& engine, std::string path, bool follow) {
  const uint64_t session = engine.session.sessions_made();
  const ClientOr<FoundFile> found = co_await Find(engine, path, follow);
  NFSXDR_CO_TRY(found);
  const std::shared_ptr<SharedFile> file = SharedFile::Of(engine, found->handle);
  const bool is_open = file.use_count() > 1;
  if (!is_open || (session == engine.session.sessions_made() && file->rewrites == 0 &&
                   !file->journal.IsSuspect(session) && !file->has_written_layouts)) {
    co_return found->info;
  }
  co_return co_await InfoWithOwnWrites(file);
}

Task<ClientOr<FileInfo>> Refresh(FilePtr file) {
  const Claim claim(*file);
  NFSXDR_CO_TRY(claim.Check());
  co_return co_await RefreshClaimed(file);
}

Task<ClientOr<FileInfo>> RefreshClaimed(FilePtr file) {
  ClientOr<FileInfo> info = co_await InfoWithOwnWrites(file->shared);
  if (info.ok()) file->state.info() = *info;
  co_return info;
}

Task<ClientError> SetAttributes(Engine& engine, std::string path, FileChanges changes,
                                bool follow) {
  const ClientOr<FoundFile> found = co_await Find(engine, path, follow);
  NFSXDR_CO_TRY(found);
  const std::shared_ptr<SharedFile> file = SharedFile::Of(engine, found->handle);
  co_return co_await Change(file, nullptr, changes);
}

Task<ClientError> SetAttributes(FilePtr file, FileChanges changes) {
  co_return co_await Change(file->shared, file.get(), changes);
}

Task<ClientOr<RemoteSpace>> Space(Engine& engine, std::string path) {
  const ClientOr<FoundFile> file = co_await Find(engine, path);
  NFSXDR_CO_TRY(file);
  Compound get(engine.session, Compound::Effect::kNone, [&](ClientRequest& request) {
    request.Add(
        Putfh4Args{file->handle},
        Getattr4Args{{Attr::kFilesAvail, Attr::kFilesFree, Attr::kFilesTotal, Attr::kMaxname,
                      Attr::kSpaceAvail, Attr::kSpaceFree, Attr::kSpaceTotal}});
  });
  NFSXDR_CO_TRY(co_await get.Run());
  const auto result = get.Get<Getattr4Args>(2);
  NFSXDR_CO_TRY(result);
  Attributes got;
  const Error error = DecodeAttributes(result->obj_attributes, got);
  if (!error.ok())
    co_return ClientError{ClientError::Kind::kBadReply, "bad attributes: " + ToString(error)};
  const auto or_zero = [](const auto* value) -> uint64_t { return value != nullptr ? *value : 0; };
  co_return RemoteSpace{or_zero(got.if_space_total()), or_zero(got.if_space_free()),
                        or_zero(got.if_space_avail()), or_zero(got.if_files_total()),
                        or_zero(got.if_files_free()),  or_zero(got.if_files_avail()),
                        or_zero(got.if_maxname())};
}

Task<ClientOr<std::string>> GetXattr(Engine& engine, std::string path, std::string name) {
  const ClientOr<FoundFile> file = co_await FindForXattr(engine, path, NfsOpnum4::kGetxattr);
  NFSXDR_CO_TRY(file);
  Compound get(engine.session, Compound::Effect::kNone, [&](ClientRequest& request) {
    request.Add(Putfh4Args{file->handle}, Getxattr4Args{name});
  });
  NFSXDR_CO_TRY(co_await get.Run());
  const auto value = get.Get<Getxattr4Args>(2);
  NFSXDR_CO_TRY(value);
  co_return ToString(*value);
}

Task<ClientError> SetXattr(Engine& engine, std::string path, std::string name, std::string value,
                           SetxattrOption4 how) {
  const ClientOr<FoundFile> file = co_await FindForXattr(engine, path, NfsOpnum4::kSetxattr);
  NFSXDR_CO_TRY(file);
  Compound set(
      engine.session,
      how == SetxattrOption4::kCreate ? Compound::Effect::kOnce : Compound::Effect::kRepeatable,
      [&](ClientRequest& request) {
        request.Add(Putfh4Args{file->handle}, Setxattr4Args{how, name, Bytes(value)});
      });
  co_return co_await set.Run();
}

Task<ClientOr<std::vector<std::string>>> ListXattrs(Engine& engine, std::string path) {
  constexpr size_t kMaxNames = 65536;
  const ClientOr<FoundFile> file = co_await FindForXattr(engine, path, NfsOpnum4::kListxattrs);
  NFSXDR_CO_TRY(file);
  NfsCookie4 cookie = 0;
  Compound list(engine.session, Compound::Effect::kNone, [&](ClientRequest& request) {
    request.Add(
        Putfh4Args{file->handle},
        Listxattrs4Args{cookie, std::clamp<uint32_t>(engine.session.io_size(), 512, 64 << 10)});
  });
  std::vector<std::string> names;
  for (;;) {
    NFSXDR_CO_TRY(co_await list.Run());
    const auto page = list.Get<Listxattrs4Args>(2);
    NFSXDR_CO_TRY(page);
    for (const Xattrkey4& name : page->names) names.push_back(ToString(name));
    if (page->eof) co_return names;
    if (page->names.empty() || std::exchange(cookie, page->cookie) == page->cookie ||
        names.size() > kMaxNames) {
      co_return ClientError{ClientError::Kind::kBadReply, "LISTXATTRS: the list does not end"};
    }
  }
}

Task<ClientError> RemoveXattr(Engine& engine, std::string path, std::string name) {
  const ClientOr<FoundFile> file = co_await FindForXattr(engine, path, NfsOpnum4::kRemovexattr);
  NFSXDR_CO_TRY(file);
  Compound remove(engine.session, Compound::Effect::kOnce, [&](ClientRequest& request) {
    request.Add(Putfh4Args{file->handle}, Removexattr4Args{name});
  });
  co_return co_await remove.Run();
}

}  // namespace nfsxdr::internal::remote::op
