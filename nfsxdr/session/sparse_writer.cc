#include "nfsxdr/session/sparse_writer.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "nfsxdr/nfs4/attributes.h"
#include "nfsxdr/nfs4/zero_scan.h"
#include "nfsxdr/session/internal/sparse_batch.h"
#include "nfsxdr/session/internal/sparse_buffers.h"

namespace nfsxdr {

using internal::WriteBatch;

// A job is a series of rounds. Each writes up to `commit_bytes` of data and commits, and is done
// again if the server may have lost any of it. The calls that are not batches are this object's
// own.
class SparseWriter::Work final : ClientCall, WriteBatch::Owner {
 public:
  explicit Work(ClientSession& session)
      : session_(session),
        batches_(session.options().slots),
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
      const ReadSource::Size size = source->GetSize();
      if (size.status != Nfsstat4::kOk) SourceFailed(size.status, 0);
      range_.length = size.bytes;
    }
    if (range_.end() > INT64_MAX)
      Fail({ClientError::Kind::kMisuse, "the write ends past 2^63 - 1"});
    if (!ledger.error.ok() || (source == nullptr && data.empty())) return true;

    reported_to_ = next_ = offset;
    must_set_size_ = false;
    finds_zeros_ = source != nullptr || FindZeros(data, offset, kBlock).has_value();
    // One WRITE can commit itself.
    if (!finds_zeros_ && data.size() <= file.write_size()) ledger.stable = StableHow4::kFileSync;
    // Another client may have made the file longer, and its bytes must not stay where zeros belong.
    finds_zeros_ ? Submit(Step::kGetSize) : BeginRound(offset);
    return true;
  }

  void Fail(const ClientError& why) {
    if (ledger.error.ok()) ledger.error = why;
  }

  bool busy() const { return step_ != Step::kIdle; }

  internal::WriteLedger ledger;

 private:
  enum class Step : uint8_t { kIdle, kGetSize, kWrite, kSetSize, kCommit };

  static constexpr uint32_t kBlock = 4096;
  static constexpr uint32_t kMaxRewritesOfRound = 8;

  void Submit(Step step) {
    step_ = step;
    session_.Submit(*this, step == Step::kGetSize ? Effect::kNone : Effect::kRepeatable);
  }

  void BeginRound(uint64_t offset) {
    step_ = Step::kWrite;
    round_start_ = next_ = offset;
    round_bytes_ = 0;
    round_session_ = session_.sessions_made();
    ledger.needs_commit = ledger.has_unverified = ledger.verifier_changed = false;
    ledger.verifier.reset();
    Advance();
  }

  bool SetsSize() const {
    if (next_ != range_.end()) return false;
    return must_set_size_ || (source_ != nullptr && old_size_ > range_.end());
  }

  void Advance() {
    const auto has_more = [&] {
      return ledger.error.ok() && next_ != range_.end() &&
             round_bytes_ < std::max<uint64_t>(options_.commit_bytes, 1);
    };
    while (has_more() && !free_batches_.empty()) {
      WriteBatch& batch = *free_batches_.back();
      Fill(batch);
      // An empty one keeps the lease, and the caller's loop, alive in a long stretch of zeros.
      if (batch.empty() && !has_more()) break;
      free_batches_.pop_back();
      batch.Send();
    }
    if (free_batches_.size() != batches_.size()) return;
    if (!ledger.error.ok()) return End();
    if (SetsSize()) return Submit(Step::kSetSize);
    ledger.needs_commit ? Submit(Step::kCommit) : EndRound();
  }

  void BatchEnded(WriteBatch& batch) override {
    free_batches_.push_back(&batch);
    Advance();
  }

  void EndRound() {
    rewrites_of_round_ = 0;
    if (next_ != range_.end()) return BeginRound(next_);
    ClientFile& file = *ledger.file;
    SetSize(file, source_ != nullptr ? range_.end() : std::max(file.info().size, range_.end()));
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
      // A piece has a run for each block at most, and one more if it is not aligned.
      size_t size = std::min(capacity - used, (std::max<size_t>(batch.room(), 2) - 2) * kBlock);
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
      if (hole->offset <= wanted.offset) {
        AddRun(batch, std::min(hole->end(), range_.end()) - next_, {});
        return {};
      }
      wanted.length = std::min(wanted.length, hole->offset - wanted.offset);
    }
    const iovec pages[] = {{to, static_cast<size_t>(wanted.length)}};
    InlineXdrBuf<16> buf(pages);
    Encoder encoder(buf);
    DataSlot slot = internal::SlotState::Make(wanted, 0, encoder.ReserveSpaceVec(pages[0].iov_len));
    source_->Read(slot);
    const size_t filled = internal::SlotState::Filled(slot);
    if (filled == 0) SourceFailed(internal::SlotState::Status(slot), wanted.offset);
    return {to, filled};
  }

  // Returns where in `piece` its last data ends.
  size_t AddPiece(WriteBatch& batch, const Bytes& piece) {
    size_t data_end = 0;
    for (size_t start = 0; start < piece.size();) {
      size_t end =
          finds_zeros_ ? start + kBlock - static_cast<size_t>(next_ % kBlock) : piece.size();
      const bool zeros = finds_zeros_ && IsAllZero(piece.Slice(start, end - start));
      while (end < piece.size() && IsAllZero(piece.Slice(end, kBlock)) == zeros) end += kBlock;
      const Bytes run = piece.Slice(start, end - start);
      AddRun(batch, run.size(), zeros ? Bytes() : run);
      start += run.size();
      if (!zeros) data_end = start;
    }
    return data_end;
  }

  void AddRun(WriteBatch& batch, uint64_t length, const Bytes& data) {
    const FileRange run = {next_, length};
    next_ = run.end();
    if (options_.on_run && next_ > reported_to_) {
      options_.on_run({reported_to_, next_ - reported_to_}, data.empty());
      reported_to_ = next_;
    }
    must_set_size_ = data.empty() && (run.end() > old_size_ || source_ != nullptr);
    if (!data.empty()) {
      batch.Add(run, data);
      round_bytes_ += length;
    } else if (run.offset < old_size_) {
      uint64_t end = std::min(run.end(), old_size_);
      // A copy's last block is freed only if all of it is punched.
      if (source_ != nullptr && end == range_.end()) end += (0 - end) % kBlock;
      batch.Add({run.offset, end - run.offset}, {});
    }
  }

  void SourceFailed(Nfsstat4 status, uint64_t offset) {
    Fail({ClientError::Kind::kSource,
          "the source cannot be read at offset " + std::to_string(offset) + ": " +
              (status == Nfsstat4::kOk ? "it ends there" : ClientError::Of(status).message),
          status});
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
    Fail(error);
    End();
  }

  void GotSize(CompoundReply& results) {
    const auto result = results.Get(OpHandle<Getattr4Args>{2});
    if (!result.ok()) return OnFailure(ClientError::Of(result).Within("GETATTR"));
    const ClientOr<FileInfo> info = FileInfo::From(result->obj_attributes);
    if (!info.ok()) return OnFailure(info.error());
    SetSize(*ledger.file, old_size_ = info->size);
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
  uint64_t old_size_ = 0;
  uint64_t next_ = 0;
  uint64_t reported_to_ = 0;
  bool must_set_size_ = false;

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

void SparseWriter::Cancel(const ClientError& why) { work_->Fail(why); }
bool SparseWriter::busy() const { return work_->busy(); }
const ClientError& SparseWriter::error() const { return work_->ledger.error; }
const WriteStats& SparseWriter::stats() const { return work_->ledger.stats; }

}  // namespace nfsxdr
