#include "nfsxdr/session/sparse_writer.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "nfsxdr/nfs4/attributes.h"
#include "nfsxdr/nfs4/zero_scan.h"
#include "nfsxdr/session/sparse/internal/batch.h"
#include "nfsxdr/session/sparse/internal/buffers.h"
#include "nfsxdr/session/sparse/internal/source.h"

namespace nfsxdr {

using internal::WriteBatch;

// A job is a series of rounds. Each writes up to `commit_bytes` of data and commits, and is done
// again if the server may have lost any of it. The calls that are not batches are this object's
// own.
class SparseWriter::Work final : ClientCall, WriteBatch::Owner {
 public:
  explicit Work(ClientSession& session)
      : session_(session),
        batches_(session.transfer_depth()),
        buffers_(batches_.size(), session.options().io_size) {
    for (WriteBatch& batch : batches_) {
      batch.Prepare(session, *this, ledger, session.options().io_size / kBlock + 8);
      free_batches_.push_back(&batch);
    }
  }

  ~Work() override {
    if (busy())
      session_.Abort({ClientError::Kind::kCancelled, "a busy SparseWriter was destroyed"});
  }

  bool Start(ClientFile& file, uint64_t offset, const Bytes& data, ReadSource* source,
             SparseWriteOptions options) {
    if (busy()) return false;
    ledger = {.file = &file,
              .can_deallocate = session_.minor_version() >= 2,
              .pack_writes = options.pack_writes};
    source_ = source;
    data_ = data;
    options_ = std::move(options);
    range_ = {offset, data.size()};
    if (source != nullptr) {
      const ClientOr<uint64_t> size = internal::SizeOf(*source);
      Fail(size.error());
      range_.length = size.ok() ? *size : 0;
    }
    if (range_.end() > INT64_MAX)
      Fail({ClientError::Kind::kMisuse, "the write ends past 2^63 - 1"});
    if (!ledger.error.ok() || (source == nullptr && data.empty())) return true;

    reported_to_ = next_ = offset;
    // Zeros that would fill a call of their own are always worth a hole.
    const uint64_t most = std::min<uint64_t>(file.write_size(), range_.length);
    min_hole_ = static_cast<uint32_t>(std::clamp<uint64_t>(
        options_.pack_writes ? 0 : options_.min_hole, kBlock, std::max<uint64_t>(most, kBlock)));
    finds_zeros_ = source != nullptr || (options_.holes && ledger.can_deallocate &&
                                         FindZeros(data, offset, min_hole_).has_value());
    // One WRITE can commit itself.
    if (!finds_zeros_ && data.size() <= file.write_size()) ledger.stable = StableHow4::kFileSync;
    source != nullptr ? Submit(Step::kGetSize) : BeginRound(offset);
    return true;
  }

  void Fail(const ClientError& why) {
    if (ledger.error.ok()) ledger.error = why;
  }

  void Cancel(const ClientError& why) {
    Fail(why);
    for (WriteBatch& batch : batches_) session_.Withdraw(batch);
    session_.Withdraw(*this);
  }

  bool busy() const { return step_ != Step::kIdle; }

  internal::WriteLedger ledger;

 private:
  enum class Step : uint8_t { kIdle, kGetSize, kWrite, kSetSize, kCommit };

  static constexpr uint32_t kBlock = 4096;
  static constexpr uint32_t kMaxRewritesOfRound = 8;

  void Submit(Step step) {
    step_ = step;
    session_.Submit(*this, step == Step::kGetSize ? Effect::kNone : Effect::kRepeatable,
                    ledger.file);
  }

  void BeginRound(uint64_t offset) {
    step_ = Step::kWrite;
    round_start_ = next_ = offset;
    round_bytes_ = 0;
    after_hole_ = false;
    round_session_ = session_.sessions_made();
    ledger.needs_commit = ledger.has_unverified = ledger.verifier_changed = false;
    ledger.verifier.reset();
    Advance();
  }

  void Advance() {
    const auto has_more = [&] {
      return ledger.error.ok() && next_ != range_.end() &&
             round_bytes_ < std::max<uint64_t>(options_.commit_bytes, 1);
    };
    while (has_more() && !free_batches_.empty()) {
      WriteBatch& batch = *free_batches_.back();
      Fill(batch);
      ledger.error.ok() ? batch.Trim() : batch.Clear();
      // An empty one keeps the lease, and the caller's loop, alive in a long stretch of zeros.
      if (batch.empty() && !has_more()) break;
      free_batches_.pop_back();
      batch.Send();
    }
    if (free_batches_.size() != batches_.size()) return;
    const bool ends_copy = source_ != nullptr && next_ == range_.end();
    if (ends_copy && ledger.error.ok()) Fail(internal::CheckSizeOf(*source_, range_.length));
    if (!ledger.error.ok()) return End();
    // Only a copy sets the size. A write would cut off what another has written further on.
    if (ends_copy) return Submit(Step::kSetSize);
    ledger.needs_commit ? Submit(Step::kCommit) : EndRound();
  }

  void BatchEnded(WriteBatch& batch) override {
    free_batches_.push_back(&batch);
    Advance();
  }

  void EndRound() {
    rewrites_of_round_ = 0;
    if (next_ != range_.end()) return BeginRound(next_);
    uint64_t& size = ledger.file->info_.size;
    size = source_ != nullptr ? range_.end() : std::max(size, range_.end());
    End();
  }

  void End() {
    step_ = Step::kIdle;
    rewrites_of_round_ = 0;
    options_ = {};
  }

  // Gives a batch up to one WRITE's worth of data, and the zeros between.
  void Fill(WriteBatch& batch) {
    constexpr int kMaxPieces = 64;
    const size_t capacity = ledger.file->write_size();
    std::byte* const buffer = buffers_[static_cast<size_t>(&batch - batches_.data())];
    size_t used = 0;
    for (int pieces = 0; pieces < kMaxPieces && next_ != range_.end(); ++pieces) {
      if (used != 0 && !ledger.pack_writes) return;
      // A piece has at most a run for each block, one if it is not aligned, and its last byte.
      size_t size = std::min(capacity - used, (std::max<size_t>(batch.room(), 3) - 3) * kBlock);
      if (size >= kBlock && finds_zeros_) size -= (next_ + size) % kBlock;
      if (size == 0 || (size < kBlock && used != 0)) return;
      const FileRange wanted = {next_, std::min<uint64_t>(size, range_.end() - next_)};
      const Bytes piece = source_ != nullptr
                              ? ReadPiece(batch, wanted, buffer + used)
                              : data_.Slice(static_cast<size_t>(next_ - range_.offset),
                                            static_cast<size_t>(wanted.length));
      if (!ledger.error.ok()) return;
      used += AddPiece(batch, piece);
    }
  }

  // Reads up to the source's next hole. If that starts here, it is added instead.
  Bytes ReadPiece(WriteBatch& batch, FileRange wanted, std::byte* to) {
    if (const auto hole = source_->FindHole(wanted); hole && hole->end() > wanted.offset) {
      const uint64_t start = std::max(hole->offset, wanted.offset);
      const uint64_t end = std::min(hole->end(), range_.end());
      if (start == next_ && (after_hole_ || end - start >= min_hole_)) {
        AddHole(batch, end - start);
        return {};
      }
      if (start < wanted.end() && end - start >= min_hole_) wanted.length = start - wanted.offset;
    }
    const ClientOr<size_t> filled = internal::ReadFrom(*source_, wanted, to);
    Fail(filled.error());
    return {to, filled.ok() ? *filled : 0};
  }

  // Adds `piece`, or a first part of it. Returns where in `piece` the last data that it added ends.
  size_t AddPiece(WriteBatch& batch, const Bytes& piece) {
    const uint64_t offset = next_;
    const bool ends_job = offset + piece.size() == range_.end();
    if (finds_zeros_ && !piece.empty() && IsAllZero(piece)) {
      AddHole(batch, piece.size());
      return 0;
    }
    size_t data_end = 0;
    const auto add_data_to = [&](size_t end) {
      const auto start = static_cast<size_t>(next_ - offset);
      if (start != end) AddData(batch, piece.Slice(start, (data_end = end) - start));
      return data_end;
    };
    for (size_t end = 0; finds_zeros_ && end < piece.size();) {
      const std::optional<FileRange> zeros = FindZeros(piece.Slice(end), offset + end, kBlock);
      if (!zeros) break;
      const auto start = static_cast<size_t>(zeros->offset - offset);
      end = static_cast<size_t>(zeros->end() - offset);
      if (zeros->length >= min_hole_ || (start == 0 && after_hole_)) {
        add_data_to(start);
        AddHole(batch, zeros->length);
        // The rest goes in other batches, side by side. A source would have to be read again.
        if (data_end != 0 && source_ == nullptr && !ledger.pack_writes) return data_end;
      } else if (end == piece.size() && !ends_job) {
        return add_data_to(start);  // the next piece shows whether these zeros begin a hole
      }
    }
    // A copy's size is set anyway, so zeros in its last block cost no call.
    const size_t tail = source_ != nullptr && ends_job ? range_.end() % kBlock : 0;
    if (tail != 0 && range_.end() - next_ > tail && IsAllZero(piece.Slice(piece.size() - tail))) {
      add_data_to(piece.size() - tail);
      AddHole(batch, tail);
      return data_end;
    }
    return add_data_to(piece.size());
  }

  void AddData(WriteBatch& batch, const Bytes& data) {
    batch.Add(PassRun(data.size(), /*is_hole=*/false), data);
    round_bytes_ += data.size();
  }

  void AddHole(WriteBatch& batch, uint64_t length) {
    static constexpr std::byte kZero[1] = {};
    FileRange hole = PassRun(length, /*is_hole=*/true);
    if (hole.end() == range_.end() && source_ != nullptr) {
      hole.length += (0 - hole.end()) % kBlock;  // the last block is freed only if punched whole
    } else if (hole.end() == range_.end()) {
      batch.Add({hole.end() - 1, 1}, Bytes(kZero, 1));  // DEALLOCATE does not extend a file
    }
    batch.Add(hole, {});
  }

  FileRange PassRun(uint64_t length, bool is_hole) {
    const FileRange run = {next_, length};
    next_ = run.end();
    after_hole_ = is_hole;
    if (options_.on_run && next_ > reported_to_) {
      options_.on_run({reported_to_, next_ - reported_to_}, is_hole);
      reported_to_ = next_;
    }
    return run;
  }

  void Encode(ClientRequest& request) override {
    request.Add(Putfh4Args{ledger.file->handle()});
    if (step_ == Step::kGetSize) {
      request.Add(Getattr4Args{{Attr::kType, Attr::kSize}});
    } else if (step_ == Step::kSetSize) {
      Attributes attributes;
      attributes.set_size(range_.end());
      std::byte scratch[16];
      request.Add(
          Setattr4Args{ledger.file->stateid(), MakeFattr4(attributes, scratch).value_or(Fattr4())});
    } else {
      request.Add(Commit4Args{});
    }
  }

  void OnReply(const ClientReply& reply) override {
    if (!ledger.error.ok()) return End();
    Decoder decoder(reply.body());
    CompoundReply results(decoder);
    if (step_ == Step::kGetSize) return GotSize(results);
    if (step_ == Step::kCommit) return Committed(results);
    const auto result = results.Get(OpHandle<Setattr4Args>{2});
    if (!result.ok()) return OnFailure(ClientError::Of(result).Within("SETATTR"));
    ledger.has_unverified = true;
    Submit(Step::kCommit);
  }

  void OnFailure(const ClientError& error) override {
    Fail(ledger.file->Explain(error));
    End();
  }

  void GotSize(CompoundReply& results) {
    const ClientOr<FileInfo> info = internal::InfoAt(results, 2);
    if (!info.ok()) return OnFailure(info.error());
    const std::optional<OpenMode>& mode = ledger.file->mode_;
    ledger.old_size = info->size;
    ledger.is_new_file = mode && mode->create == OpenMode::Create::kExclusive && info->size == 0;
    BeginRound(range_.offset);
  }

  void Committed(CompoundReply& results) {
    const auto result = results.Get(OpHandle<Commit4Args>{2});
    if (!result.ok()) return OnFailure(ClientError::Of(result).Within("COMMIT"));
    ++ledger.stats.commits;
    ledger.Saw(result->writeverf);
    if (!ledger.verifier_changed &&
        (!ledger.has_unverified || session_.sessions_made() == round_session_)) {
      return EndRound();
    }
    if (++rewrites_of_round_ > kMaxRewritesOfRound) {
      return OnFailure({ClientError::Kind::kUncertain,
                        "the server's write verifier changed again and again, so it may have lost "
                        "data"});
    }
    ++ledger.stats.rewrites;
    BeginRound(round_start_);
  }

  ClientSession& session_;
  std::vector<WriteBatch> batches_;
  std::vector<WriteBatch*> free_batches_;
  internal::PageBuffers buffers_;
  Step step_ = Step::kIdle;

  ReadSource* source_ = nullptr;
  Bytes data_;
  SparseWriteOptions options_;
  FileRange range_;
  bool finds_zeros_ = false;
  uint32_t min_hole_ = kBlock;
  uint64_t next_ = 0;
  uint64_t reported_to_ = 0;
  bool after_hole_ = false;

  uint64_t round_start_ = 0;
  uint64_t round_bytes_ = 0;
  uint64_t round_session_ = 0;
  uint32_t rewrites_of_round_ = 0;
};

SparseWriter::SparseWriter(ClientSession& session) : work_(std::make_unique<Work>(session)) {}
SparseWriter::~SparseWriter() = default;

bool SparseWriter::Start(ClientFile& file, uint64_t offset, const Bytes& data,
                         SparseWriteOptions options) {
  return work_->Start(file, offset, data, nullptr, std::move(options));
}

bool SparseWriter::Start(ClientFile& file, ReadSource& source, SparseWriteOptions options) {
  return work_->Start(file, 0, {}, &source, std::move(options));
}

void SparseWriter::Cancel(const ClientError& why) { work_->Cancel(why); }
bool SparseWriter::busy() const { return work_->busy(); }
const ClientError& SparseWriter::error() const { return work_->ledger.error; }
const WriteStats& SparseWriter::stats() const { return work_->ledger.stats; }

}  // namespace nfsxdr
