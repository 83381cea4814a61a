// Unstable writes: sending them, committing them, and writing again what a restart has lost.
#include <algorithm>
#include <utility>

#include "nfsxdr/remote/internal/compound.h"
#include "nfsxdr/remote/internal/open_file.h"
#include "nfsxdr/remote/internal/pnfs/layout_io.h"

namespace nfsxdr::internal::remote {
namespace {

// Whether another try is of no use. After any other failure the journal is kept for one.
bool IsFinal(const ClientError& error) {
  return error.kind == ClientError::Kind::kLockLost ||
         (error.kind == ClientError::Kind::kRefused && error.status != Nfsstat4::kDelay &&
          error.status != Nfsstat4::kGrace);
}

Task<ClientError> SendEntry(FilePtr file, Journal::Entry entry, StableHow4 how) {
  ClientFile& state = file->state;
  Journal& journal = file->shared->journal;
  Bytes sent;
  Compound write(
      file->engine.session, Compound::Effect::kRepeatable,
      [&](ClientRequest& request) {
        sent = entry.data.Slice(0, state.write_size());
        request.Add(Putfh4Args{state.handle()},
                    Write4Args{state.stateid(), entry.offset, how, sent});
      },
      &state);
  // The metadata server must hear of a data server's failure first.
  if (file->shared->layout.owes_return())
    NFSXDR_CO_TRY(co_await file->engine.layouts.FinishReturn(file->shared));
  while (!entry.data.empty()) {
    const ClientError error = co_await write.Run();
    if (!error.ok()) ++file->shared->failed_writes;
    NFSXDR_CO_TRY(error);
    const auto result = write.Get<Write4Args>(2);
    NFSXDR_CO_TRY(result);
    NFSXDR_CO_TRY(CheckWritten(result->count, sent.size()));
    const uint64_t end = entry.offset + result->count;
    entry.verifier = result->writeverf;
    if (result->committed == StableHow4::kFileSync) {
      journal.Remove({entry.offset, result->count});
    } else {
      journal.Add(entry.Part(entry.offset, end), write.session_number);
    }
    state.info().size = std::max(state.info().size, end);
    entry = entry.Part(end, entry.end());
  }
  co_return ClientError();
}

Task<ClientError> SendAnywhere(FilePtr file, Journal::Entry entry, StableHow4 how) {
  NFSXDR_CO_TRY(co_await SendThroughLayout(file, entry, how));
  if (entry.data.empty()) co_return ClientError();
  co_return co_await SendEntry(file, entry, how);
}

Task<ClientOr<Verifier4>> SendCommit(SharedFile& file) {
  Compound commit(file.engine.session, Compound::Effect::kNone, [&](ClientRequest& request) {
    request.Add(Putfh4Args{file.handle}, Commit4Args{});
  });
  ClientError error = co_await commit.Run();
  if (IsFinal(error) && file.journal.RemoveIf([](const Journal::Entry&) { return true; }))
    file.Lost(error);
  NFSXDR_CO_TRY(error);
  const auto result = commit.Get<Commit4Args>(2);
  NFSXDR_CO_TRY(result);
  file.journal.Saw(result->writeverf, commit.session_number);
  co_return result->writeverf;
}

Task<ClientError> RewriteEntry(FilePtr file, const Journal::Entry& entry) {
  ClientError error = co_await SendEntry(file, entry, StableHow4::kUnstable);
  if (!IsFinal(error)) co_return error;
  file->shared->journal.Remove(entry.range());
  file->shared->Lost(error);
  co_return ClientError();
}

// Empties the journal, given that the latest COMMIT was answered with `verifier`.
Task<ClientError> Rewrite(SharedFile& file, Verifier4 verifier) {
  constexpr int kMaxRounds = 8;
  NFSXDR_CO_TRY(co_await Until([&] { return file.writes_in_flight == 0; }));
  for (int round = 0; round < kMaxRounds; ++round) {
    std::vector<std::pair<FilePtr, Journal::Entry>> lost;
    for (const auto& [end, entry] : file.journal.entries()) {
      if (entry.verifier != verifier) lost.emplace_back(entry.through->shared_from_this(), entry);
    }
    const std::function<Task<ClientError>(size_t)> step = [&](size_t index) {
      return RewriteEntry(lost[index].first, lost[index].second);
    };
    NFSXDR_CO_TRY(co_await InParallel(lost.size(), file.engine.session.transfer_depth(), step));
    const ClientOr<Verifier4> committed = co_await SendCommit(file);
    NFSXDR_CO_TRY(committed);
    verifier = *committed;
    file.journal.RemoveIf([&](const Journal::Entry& entry) { return entry.verifier == verifier; });
    if (file.journal.empty()) co_return ClientError();
  }
  co_return ClientError{
      ClientError::Kind::kUncertain,
      "the server's write verifier changed again and again, so it may have lost data"};
}

Task<ClientError> CommitOrRewrite(std::shared_ptr<SharedFile> shared) {
  SharedFile& file = *shared;
  if (file.layout.is_held()) {
    NFSXDR_CO_TRY(co_await CommitLayoutWrites(shared));
    // After a failure, that also commits the writes which have replaced those that were lost.
    NFSXDR_CO_TRY(co_await Until([&] { return !file.layout.returning; }));
  }
  if (file.journal.empty()) co_return ClientError();
  const std::optional<Verifier4> expected = file.journal.verifier();
  const uint64_t last = file.journal.last_serial();
  const ClientOr<Verifier4> committed = co_await SendCommit(file);
  NFSXDR_CO_TRY(committed);
  if (expected == *committed) {
    file.journal.RemoveIf([&](const Journal::Entry& entry) { return entry.serial <= last; });
    co_return ClientError();
  }
  file.rewriting = true;
  ClientError error = co_await Rewrite(file, *committed);
  file.rewriting = false;
  ++file.rewrites;
  co_return error;
}

// A request of its own, so that cancelling one that waits for it harms no other.
Task<ClientError> Committer(std::shared_ptr<SharedFile> file) {
  ++file->commits_begun;
  file->bytes_since_commit = 0;
  ClientError error = co_await CommitOrRewrite(file);
  file->commit_error = std::move(error);
  ++file->commits_ended;
  co_return ClientError();
}

bool IsCommitting(const SharedFile& file) { return file.commits_begun != file.commits_ended; }

// The one that has gone longest without a commit, of those whose journal is not empty.
std::shared_ptr<SharedFile> FullestFile(const Engine& engine) {
  std::shared_ptr<SharedFile> fullest;
  for (const auto& [handle, known] : engine.files) {
    std::shared_ptr<SharedFile> file = known.lock();
    if (!file->has_unflushed()) continue;
    if (fullest == nullptr || file->bytes_since_commit > fullest->bytes_since_commit)
      fullest = std::move(file);
  }
  return fullest;
}

}  // namespace

Task<ClientError> CommitJournal(std::shared_ptr<SharedFile> file) {
  // One that is under way may have missed the latest writes.
  const uint64_t wanted = file->commits_begun + 1;
  NFSXDR_CO_TRY(co_await Until([&] { return file->commits_ended + 1 >= wanted; }));
  if (file->commits_begun < wanted) {
    if (!file->has_unflushed()) co_return ClientError();
    file->engine.Spawn(Committer(file));
  }
  NFSXDR_CO_TRY(co_await Until([&] { return file->commits_ended >= wanted; }));
  co_return file->commit_error;
}

Task<ClientError> ClearTheWay(const Claim& claim, std::shared_ptr<SharedFile> file,
                              FileRange range) {
  NFSXDR_CO_TRY(claim.Check());
  NFSXDR_CO_TRY(co_await Until([&] { return claim.FollowsChangesTo(range); }));
  while (file->HasUnflushed(range)) NFSXDR_CO_TRY(co_await CommitJournal(file));
  co_return ClientError();
}

Task<ClientError> SettleWritesOf(FilePtr file) {
  SharedFile& shared = *file->shared;
  ClientError error = co_await CommitJournal(file->shared);
  if (error.ok()) co_return error;
  NFSXDR_CO_TRY(co_await Until([&] { return !shared.rewriting; }));
  if (shared.DropWritesOf(file.get())) shared.Lost(error);
  co_return error;
}

Task<ClientError> WritePiece(FilePtr file, uint64_t offset, Bytes data, StableHow4 how) {
  Engine& engine = file->engine;
  SharedFile& shared = *file->shared;
  const auto has_room = [&] { return engine.copies.HasRoom(data.size()); };
  for (;;) {
    NFSXDR_CO_TRY(
        co_await Until([&] { return !shared.rewriting && (has_room() || FullestFile(engine)); }));
    if (has_room()) break;
    // A commit that is under way may make room.
    const std::shared_ptr<SharedFile> fullest = FullestFile(engine);
    NFSXDR_CO_TRY(co_await Until([&] { return has_room() || !IsCommitting(*fullest); }));
    if (!has_room()) NFSXDR_CO_TRY(co_await CommitJournal(fullest));
  }
  Journal::Entry entry;
  entry.offset = offset;
  entry.copy = engine.copies.Make(data);
  entry.data = Bytes(entry.copy.get(), data.size());
  entry.through = file.get();
  const bool may_use_layout =
      shared.layout.is_held() || engine.layouts.MayUse(*file, StepKind::kWrite, entry.end());
  Task<ClientError> send = (may_use_layout ? SendAnywhere : SendEntry)(file, std::move(entry), how);
  file->has_written = true;
  ++shared.writes_in_flight;
  ClientError error = co_await send;
  --shared.writes_in_flight;
  shared.bytes_since_commit += CopyPool::Cost(data.size());
  // After a restart, other clients should not have to wait for a flush to see the data again.
  const bool is_suspect = !shared.journal.empty() && !shared.journal.verifier();
  // Several data servers fill the rest of the room sooner, while the commit runs.
  const uint64_t enough = engine.copies.limit() / (shared.layout.journal.empty() ? 2 : 4);
  if (error.ok() && !IsCommitting(shared) && shared.has_unflushed() &&
      (shared.bytes_since_commit >= enough || is_suspect)) {
    engine.Spawn(Committer(file->shared));
  }
  co_return error;
}

}  // namespace nfsxdr::internal::remote
