// WriteBatch: writes a list of runs, as many to a COMPOUND as the session allows.
#ifndef NFSXDR_SESSION_SPARSE_INTERNAL_BATCH_H_
#define NFSXDR_SESSION_SPARSE_INTERNAL_BATCH_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "nfsxdr/session/client_file.h"
#include "nfsxdr/session/sparse_writer.h"

namespace nfsxdr::internal {

// What the batches of one job share.
struct WriteLedger {
  // Notes the verifier of a WRITE that is not yet stable, or of a COMMIT.
  void Saw(const Verifier4& seen) {
    if (!verifier) verifier = seen;
    verifier_changed = verifier_changed || seen != *verifier;
  }

  ClientFile* file = nullptr;
  StableHow4 stable = StableHow4::kUnstable;
  bool can_deallocate = true;
  // For a copy: where the file ended when it began, and whether its open created the file.
  uint64_t old_size = UINT64_MAX;
  bool is_new_file = false;
  bool pack_writes = false;
  bool needs_commit = false;
  // DEALLOCATE and SETATTR have no verifier, so after them a new session counts as a restart.
  bool has_unverified = false;
  std::optional<Verifier4> verifier{};
  bool verifier_changed = false;
  WriteStats stats{};
  ClientError error{};
};

class WriteBatch final : public ClientCall {
 public:
  class Owner {
   public:
    virtual void BatchEnded(WriteBatch& batch) = 0;

   protected:
    ~Owner() = default;
  };

  void Prepare(ClientSession& session, Owner& owner, WriteLedger& ledger, size_t max_runs);

  // How many more runs it takes.
  size_t room() const { return runs_.capacity() - runs_.size(); }
  // `data` is borrowed, and empty for zeros. Neighbouring zeros join.
  void Add(FileRange range, const Bytes& data);
  // Drops the runs that are done, and the zeros that a copy may leave out.
  void Trim();
  void Clear() { runs_.clear(); }
  bool empty() const { return runs_.empty(); }

  // Ends in one BatchEnded(), by when the batch is empty. A failure goes to the ledger.
  void Send() { session_->Submit(*this, Effect::kRepeatable, ledger_->file); }

 private:
  struct Run {
    FileRange range;
    Bytes data;
  };
  struct Sent {
    uint32_t run;
    FileRange range;
    bool is_deallocate;
  };

  void Encode(ClientRequest& request) override;
  void OnReply(const ClientReply& reply) override;
  void OnFailure(const ClientError& error) override;
  ClientError TakeResult(CompoundReply& results, uint32_t index, const Sent& sent);

  ClientSession* session_ = nullptr;
  Owner* owner_ = nullptr;
  WriteLedger* ledger_ = nullptr;
  // Neither grows past its capacity.
  std::vector<Run> runs_;
  std::vector<Sent> sent_;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_SESSION_SPARSE_INTERNAL_BATCH_H_
