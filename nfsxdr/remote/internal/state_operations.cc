// Requests that open, lock and close a file.
#include "nfsxdr/remote/internal/operations.h"

namespace nfsxdr::internal::remote::op {
namespace {

Task<ClientError> Finish(ClientFile& state, Stake stake = Stake::kChange) {
  co_await Drain([&] { return !state.busy(); }, [&](const ClientError& why) { state.Cancel(why); },
                 stake);
  co_return state.error();
}

}  // namespace

Task<ClientOr<FilePtr>> Open(Engine& engine, std::string path, OpenMode mode) {
  FilePtr file = std::make_shared<OpenFile>(engine);
  mode.write = mode.write || mode.truncate;
  file->state.Open(path, mode);
  NFSXDR_CO_TRY(co_await Finish(
      file->state, mode.create == OpenMode::Create::kNever ? Stake::kNothing : Stake::kChange));
  file->shared = SharedFile::Of(engine, file->state.handle());
  file->earlier_losses = file->shared->losses;
  file->was_created = mode.create == OpenMode::Create::kExclusive;
  file->writes_layouts = mode.write || mode.create != OpenMode::Create::kNever;
  file->reads_layouts = mode.read || !file->writes_layouts;
  if (mode.truncate && mode.create != OpenMode::Create::kExclusive) {
    FileChanges emptied;
    emptied.size = 0;
    NFSXDR_CO_TRY(co_await SetAttributes(file, emptied));
  } else if (file->shared->rewrites != 0 || file->shared->has_written_layouts ||
             file->shared->journal.IsSuspect(engine.session.sessions_made())) {
    NFSXDR_CO_TRY(co_await Refresh(file));
  }
  co_return file;
}

Task<ClientError> Close(FilePtr file, bool asks_server) {
  const Claim claim(*file);
  NFSXDR_CO_TRY(claim.Check());
  file->closing = true;
  NFSXDR_CO_TRY(co_await Until([&] { return claim.FollowsAllOfOpen(); }));
  ClientError error;
  if (file->has_written) {
    error = co_await SettleWritesOf(file);
    asks_server = error.kind != ClientError::Kind::kConnection;
  }
  file->reads_layouts = file->writes_layouts = false;
  if (file->has_used_layouts) {
    const FileLayout& layout = file->shared->layout;
    file->engine.layouts.GiveBack(file->shared, asks_server);
    co_await Until([&] { return !layout.returning; });
  }
  file->state.Close();
  if (!asks_server) file->state.Cancel({ClientError::Kind::kCancelled});
  co_await Finish(file->state);
  co_return file->loss().ok() ? error : file->loss();
}

// What was written before a lock, or under one, must not be written again on its other side.
Task<ClientError> Lock(FilePtr file, FileRange range, LockKind kind) {
  const Claim claim(*file, range);
  NFSXDR_CO_TRY(co_await ClearTheWay(claim, file->shared, range));
  NFSXDR_CO_TRY(co_await Until([&] { return claim.FollowsAllOfOpen(); }));
  file->state.Lock(range, kind);
  co_return co_await Finish(file->state);
}

Task<ClientError> Unlock(FilePtr file, FileRange range) {
  const Claim claim(*file, range);
  NFSXDR_CO_TRY(claim.Check());
  NFSXDR_CO_TRY(co_await Until([&] { return claim.FollowsAllOfOpen(); }));
  const uint64_t losses = file->shared->losses;
  co_await SettleWritesOf(file);
  NFSXDR_CO_TRY(co_await Uncancelled());
  file->state.Unlock(range);
  ClientError error = co_await Finish(file->state);
  co_return file->shared->losses != losses ? file->shared->latest_loss : error;
}

Task<ClientOr<std::optional<LockConflict>>> TestLock(FilePtr file, FileRange range, LockKind kind) {
  const Claim claim(*file);
  NFSXDR_CO_TRY(claim.Check());
  Compound test(file->engine.session, Compound::Effect::kNone, [&](ClientRequest& request) {
    request.Add(Putfh4Args{file->state.handle()},
                Lockt4Args{kind == LockKind::kShared ? NfsLockType4::kRead : NfsLockType4::kWrite,
                           range.offset, LockLength(range), file->state.lock_owner()});
  });
  ClientError error = co_await test.Run();
  if (error.ok()) co_return std::optional<LockConflict>();
  if (error.status != Nfsstat4::kDenied) co_return error;
  Decoder decoder{Bytes(test.body)};
  CompoundReply results(decoder);
  const auto result = results.Get(OpHandle<Lockt4Args>{2});
  const Lock4Denied* const denied = result.response().if_denied();
  if (denied == nullptr) co_return error;
  const bool is_shared =
      denied->locktype == NfsLockType4::kRead || denied->locktype == NfsLockType4::kReadw;
  co_return std::optional(LockConflict{{denied->offset, denied->length},
                                       is_shared ? LockKind::kShared : LockKind::kExclusive});
}

}  // namespace nfsxdr::internal::remote::op
