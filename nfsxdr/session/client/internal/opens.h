// OpenFiles: the files that a ClientSession has open, and the calls that get their opens and locks
// back when the server has lost or revoked them (RFC 5661 §8.4, §8.5).
#ifndef NFSXDR_SESSION_CLIENT_INTERNAL_OPENS_H_
#define NFSXDR_SESSION_CLIENT_INTERNAL_OPENS_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "nfsxdr/session/client/client_call.h"

namespace nfsxdr {

class ClientFile;

namespace internal {

// Whether the server keeps the stateid, and a flag in every SEQUENCE, until that is freed
// (§18.38.3).
bool MeansRevoked(Nfsstat4 status);
// Whether an operation may have failed with `status` because its open is gone.
bool MeansLostOpen(Nfsstat4 status);

class OpenFiles {
 public:
  uint64_t NewOwner() { return ++last_owner_; }
  void Add(ClientFile& file);
  // Unless the server has `closed` the file, a later call does.
  void Remove(ClientFile& file, bool closed);
  bool empty() const { return files_.empty(); }
  bool has_stateids_to_release() const { return !to_release_.empty(); }
  bool has_locks() const;
  // How often a file has been opened again.
  uint64_t reopens() const { return reopens_; }

  // The server has forgotten this client.
  void LoseAll();

  // Each begins a series of calls: ChooseCall(), Encode() and Take(), until ChooseCall() is false.
  void BeginReclaim() { Begin(Phase::kReclaim); }
  void EndReclaim();
  // Tests every open, and replaces those that are gone.
  void BeginRepair() { Begin(Phase::kTest); }
  void BeginRelease() { Begin(Phase::kRelease); }

  bool ChooseCall(size_t max_tested);
  void Encode(ClientRequest& request);
  void Take(CompoundReply& results);

 private:
  enum class Phase : uint8_t { kReclaim, kReclaimLocks, kTest, kRelease, kReopen, kDone };

  // What the server still holds for no file: an open to close or, without a handle, a revoked
  // stateid to free.
  struct Leftover {
    NfsFh4 handle;
    Stateid4 stateid;
    std::optional<Stateid4> locks{};  // to give up before the open is closed
  };

  void Begin(Phase phase);
  bool ChooseFiles(bool lost, size_t most);
  bool ChooseLock();
  void LockReclaimed(CompoundReply& results);
  void Tested(CompoundReply& results);
  void Released(Nfsstat4 status);
  void Reopened(CompoundReply& results);

  std::map<uint64_t, ClientFile*> files_;  // by open owner
  std::vector<Leftover> to_release_;
  uint64_t last_owner_ = 0;
  uint64_t reopens_ = 0;

  Phase phase_ = Phase::kDone;
  uint64_t done_to_ = 0;  // the last owner that this phase has dealt with
  // The owners of the files in the call, any of which may be destroyed before the reply.
  std::vector<uint64_t> chosen_;
  FileRange reclaimed_;             // the lock in the call
  std::vector<bool> tested_locks_;  // for each of those, whether its locks are tested too
};

}  // namespace internal
}  // namespace nfsxdr

#endif  // NFSXDR_SESSION_CLIENT_INTERNAL_OPENS_H_
