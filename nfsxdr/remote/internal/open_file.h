// What the engine keeps for a file, and the order in which requests may change it.
#ifndef NFSXDR_REMOTE_INTERNAL_OPEN_FILE_H_
#define NFSXDR_REMOTE_INTERNAL_OPEN_FILE_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "nfsxdr/remote/internal/engine.h"

namespace nfsxdr::internal::remote {

class Claim;

// What all of a client's opens of one file share.
struct SharedFile {
  // Returns the one that there is for `handle`, or a new one.
  static std::shared_ptr<SharedFile> Of(Engine& engine, const NfsFh4& handle);

  SharedFile(Engine& engine, const NfsFh4& handle) : engine(engine), handle(handle) {}
  ~SharedFile();

  bool has_unflushed() const { return !journal.empty() || !layout.journal.empty(); }
  bool HasUnflushed(FileRange range) const {
    return journal.Overlaps(range) || layout.journal.Overlaps(range);
  }
  // Whether the server, in the session of this number, may not show a write that has ended.
  bool MayHideWrites(uint64_t session) const {
    return journal.IsSuspect(session) || !layout.journal.empty();
  }
  // Drops the unflushed writes of `open`, and returns whether there were any.
  bool DropWritesOf(const OpenFile* open);
  // Notes that acknowledged writes are gone for good.
  void Lost(const ClientError& why);

  Engine& engine;
  const NfsFh4 handle;
  std::vector<const Claim*> claims;  // oldest first

  FileLayout layout;
  Journal journal;  // of what the server itself has taken
  uint64_t bytes_since_commit = 0;
  size_t writes_in_flight = 0;
  // While the journal is written again, no other WRITE that would enter it is in flight.
  bool rewriting = false;
  uint64_t rewrites = 0;
  // A write that failed may have left unstable data on the server, of which the journal knows
  // nothing. So many have, and so many of those have been committed since.
  uint64_t failed_writes = 0;
  uint64_t failed_writes_committed = 0;
  // If so, attributes from a call that did not wait for a commit may be out of date.
  bool has_written_layouts = false;
  // One commit runs at a time.
  uint64_t commits_begun = 0;
  uint64_t commits_ended = 0;
  ClientError commit_error;  // of the latest
  uint64_t losses = 0;
  ClientError latest_loss;
};

struct OpenFile : std::enable_shared_from_this<OpenFile> {
  explicit OpenFile(Engine& engine) : engine(engine), state(engine.session) {}
  ~OpenFile();

  // Why writes to the file have been lost since it was opened; ok() if none have.
  ClientError loss() const {
    return shared->losses != earlier_losses ? shared->latest_loss : ClientError();
  }

  Engine& engine;
  ClientFile state;
  std::shared_ptr<SharedFile> shared;
  uint64_t earlier_losses = 0;
  bool has_written = false;  // through the journal
  bool was_created = false;  // exclusively
  bool reads_layouts = false;
  bool writes_layouts = false;
  bool has_used_layouts = false;
  bool close_was_asked = false;
  bool closing = false;  // that request has begun
};

using FilePtr = std::shared_ptr<OpenFile>;

// A request's place among those on one file, from its start to its end.
class Claim {
 public:
  // `changed` is what it may change, and `open` is null if it has only the file's name.
  Claim(SharedFile& file, const OpenFile* open, FileRange changed);
  explicit Claim(const OpenFile& open, FileRange changed = {})
      : Claim(*open.shared, &open, changed) {}
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim() { std::erase(file_.claims, this); }

  // An error if the file had been closed when the claim was made.
  ClientError Check() const;
  // Whether every earlier request has ended that changes any of `range`.
  bool FollowsChangesTo(FileRange range) const;
  // The same for all that use the same open.
  bool FollowsAllOfOpen() const;

 private:
  SharedFile& file_;
  const OpenFile* open_;
  FileRange changed_;
  bool is_too_late_;
};

inline constexpr FileRange kWholeFile = {0, UINT64_MAX};

// Makes what the journal holds now stable, and writes again what the server has lost of it.
Task<ClientError> CommitJournal(std::shared_ptr<SharedFile> file);
// Waits for earlier changes to `range`, and commits what the journal has of it. Until the claim
// ends, nothing is written there again.
Task<ClientError> ClearTheWay(const Claim& claim, std::shared_ptr<SharedFile> file,
                              FileRange range);
// Commits the journal, and gives up what it then still has of this open.
Task<ClientError> SettleWritesOf(FilePtr file);

// Sends a copy of `data`, which fits in one WRITE, and keeps that unless it is stable.
Task<ClientError> WritePiece(FilePtr file, uint64_t offset, Bytes data, StableHow4 how);

// Runs what `look()` returns, so that it sees this client's own writes even across a restart.
template <class T, class Look>
Task<T> WithOwnWrites(std::shared_ptr<SharedFile> file, Look look) {
  const ClientSession& session = file->engine.session;
  for (int tries = 0; tries < 16; ++tries) {
    if (file->MayHideWrites(session.sessions_made())) NFSXDR_CO_TRY(co_await CommitJournal(file));
    const bool was_clean = file->journal.empty();
    const uint64_t era = session.sessions_made() + file->rewrites;
    T result = co_await look();
    if (!result.ok() || was_clean ||
        (era == session.sessions_made() + file->rewrites &&
         !file->journal.IsSuspect(session.sessions_made()))) {
      co_return result;
    }
  }
  co_return ClientError{ClientError::Kind::kUncertain, "the server loses writes again and again"};
}

}  // namespace nfsxdr::internal::remote

#endif  // NFSXDR_REMOTE_INTERNAL_OPEN_FILE_H_
