#include "nfsxdr/session/sparse/internal/batch.h"

#include <algorithm>
#include <string>

#include "nfsxdr/session/client/internal/setup.h"

namespace nfsxdr::internal {

void WriteBatch::Prepare(ClientSession& session, Owner& owner, WriteLedger& ledger,
                         size_t max_runs) {
  session_ = &session;
  owner_ = &owner;
  ledger_ = &ledger;
  runs_.reserve(max_runs);
  sent_.reserve(ClientSetup::kOperations);
}

void WriteBatch::Add(FileRange range, const Bytes& data) {
  if (data.empty() && !empty() && runs_.back().data.empty() &&
      runs_.back().range.end() == range.offset) {
    runs_.back().range.length += range.length;
  } else {
    runs_.push_back({range, data});
  }
}

// A copy replaces the whole file, so past the old end its zeros are in place. DEALLOCATE is sent
// all the same where another client may be writing there, if the server has it.
void WriteBatch::Trim() {
  const uint64_t zeros_from =
      ledger_->is_new_file || !ledger_->can_deallocate ? ledger_->old_size : UINT64_MAX;
  for (Run& run : runs_) {
    if (!run.data.empty()) continue;
    run.range.length = std::clamp(zeros_from, run.range.offset, run.range.end()) - run.range.offset;
  }
  std::erase_if(runs_, [](const Run& run) { return run.range.length == 0; });
}

void WriteBatch::Encode(ClientRequest& request) {
  // A WRITE without its data, but with the most padding. DEALLOCATE is shorter.
  constexpr size_t kWriteSize = 4 + kMinEncodedSize<Write4Args> + 3;
  // So that data in many small fragments does not run out of descriptors.
  size_t fragments_left = ClientSetup::kOperations;
  // Linux 6.12 takes a WRITE's data from the wrong place, unless it starts in the call's first
  // page.
  constexpr size_t kFirstPage = 4096;
  static std::byte zeros[1 << 20];  // never written; as a constant it would take room on disk

  const ClientFile& file = *ledger_->file;
  CompoundClient& compound = request.compound();
  const Encoder& encoder = request.encoder();
  if (ledger_->pack_writes) compound.AllowLateWrites();
  compound.Add(Putfh4Args{file.handle()});
  sent_.clear();
  Trim();  // another batch may have found that there is no DEALLOCATE
  for (uint32_t index = 0; index < runs_.size(); ++index) {
    const Run& run = runs_[index];
    for (FileRange left = run.range; left.length != 0;) {
      if (sent_.size() + 2 >= session_->max_operations() || fragments_left == 0 ||
          encoder.room() <= kWriteSize) {
        return;
      }
      if (run.data.empty() && ledger_->can_deallocate) {
        compound.Add(Deallocate4Args{file.stateid(), left.offset, left.length});
        sent_.push_back({index, left, true});
        break;
      }
      if (!ledger_->pack_writes && encoder.size() + kWriteSize > kFirstPage) return;
      Bytes data = run.data.empty() ? Bytes(zeros, sizeof zeros)
                                    : run.data.Slice(left.offset - run.range.offset);
      data = data.Slice(0, std::min<uint64_t>(left.length, file.write_size()));
      // Cutting a run to fill the message would leave the next WRITE unaligned.
      if (data.size() > encoder.room() - kWriteSize && !sent_.empty()) return;
      size_t size = 0;
      for (const std::span<const std::byte> chunk :
           data.Slice(0, encoder.room() - kWriteSize).chunks()) {
        size += chunk.size();
        if (--fragments_left == 0) break;
      }
      compound.Add(Write4Args{file.stateid(), left.offset, ledger_->stable, data.Slice(0, size)});
      sent_.push_back({index, {left.offset, size}, false});
      left = {left.offset + size, left.length - size};
    }
  }
}

void WriteBatch::OnReply(const ClientReply& reply) {
  Decoder decoder(reply.body());
  CompoundReply results(decoder);
  if (!sent_.empty()) ++ledger_->stats.calls;
  ClientError error = ClientError::Of(results.Get(OpHandle<Putfh4Args>{1})).Within("PUTFH");
  if (error.ok() && sent_.empty() && !empty()) {
    error = {ClientError::Kind::kBadReply, "the session has no room for a WRITE"};
  }
  for (uint32_t index = 0; error.ok() && index < sent_.size(); ++index) {
    error = TakeResult(results, index + 2, sent_[index]);
    if (error.ok()) continue;
    const bool unsupported = error.status == Nfsstat4::kNotsupp ||
                             error.status == Nfsstat4::kOpIllegal ||
                             error.status == Nfsstat4::kInval;
    // The session itself tries again while nothing succeeds, so this cannot spin.
    const bool put_off =
        index != 0 && (error.status == Nfsstat4::kDelay || error.status == Nfsstat4::kGrace ||
                       MeansLostOpen(error.status));
    if (sent_[index].is_deallocate && unsupported) {
      ledger_->can_deallocate = false;
    } else if (!put_off) {
      return OnFailure(error.Within((sent_[index].is_deallocate ? "DEALLOCATE" : "WRITE") +
                                    (" at offset " + std::to_string(sent_[index].range.offset))));
    }
    error = {};
    break;
  }
  if (!error.ok() || !ledger_->error.ok()) return OnFailure(error);
  Trim();
  empty() ? owner_->BatchEnded(*this) : Send();
}

ClientError WriteBatch::TakeResult(CompoundReply& results, uint32_t index, const Sent& sent) {
  uint64_t done = sent.range.length;
  if (sent.is_deallocate) {
    const auto result = results.Get(OpHandle<Deallocate4Args>{index});
    if (!result.ok()) return ClientError::Of(result);
    ++ledger_->stats.deallocates;
    ledger_->needs_commit = ledger_->has_unverified = true;
  } else {
    const auto result = results.Get(OpHandle<Write4Args>{index});
    if (!result.ok()) return ClientError::Of(result);
    if (result->count == 0 || result->count > done) {
      return {ClientError::Kind::kBadReply, "the server wrote " + std::to_string(result->count) +
                                                " of " + std::to_string(done) + " bytes"};
    }
    ++ledger_->stats.writes;
    done = result->count;
    if (result->committed != StableHow4::kFileSync) {
      ledger_->needs_commit = true;
      ledger_->Saw(result->writeverf);
    }
  }
  // What follows a short WRITE in the same run is sent again, with the part that is missing.
  if (Run& run = runs_[sent.run]; run.range.offset == sent.range.offset) {
    run = {{run.range.offset + done, run.range.length - done},
           run.data.Slice(static_cast<size_t>(done))};
  }
  return {};
}

void WriteBatch::OnFailure(const ClientError& error) {
  if (ledger_->error.ok()) ledger_->error = ledger_->file->Explain(error);
  runs_.clear();
  owner_->BatchEnded(*this);
}

}  // namespace nfsxdr::internal
