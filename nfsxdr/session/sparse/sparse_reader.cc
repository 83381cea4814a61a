#include "nfsxdr/session/sparse_reader.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "nfsxdr/session/sparse/internal/buffers.h"
#include "nfsxdr/session/sparse/internal/chunk.h"
#include "nfsxdr/session/sparse/internal/mapper.h"

namespace nfsxdr {

using internal::HoleMapper;
using internal::ReadChunk;

std::string_view Name(ReadMethod method) {
  if (method == ReadMethod::kReadPlus) return "READ_PLUS";
  return method == ReadMethod::kRead ? "READ" : "SEEK and READ";
}

// Cuts the range into chunks, which form a ring in the file's order.
//
// A file that has a block for every byte is simply read. Of any other, one chunk is read first. If
// that brings a hole the server sends them, and nothing more is needed. Otherwise SEEK finds the
// long holes, and the start of the first is read as a trial of READ_PLUS.
//
// The call that this object itself makes asks for the file's size.
class SparseReader::Work final : ClientCall, ReadChunk::Owner, HoleMapper::Owner {
 public:
  Work(ClientSession& session, bool has_buffers)
      : session_(session),
        chunks_(session.transfer_depth()),
        buffers_(has_buffers ? chunks_.size() : 0, session.options().io_size),
        mapper_(session, *this),
        known_(session.read_habits_) {
    const size_t size = session.options().io_size;
    for (ReadChunk& chunk : chunks_) {
      chunk.Prepare(*this, has_buffers ? size / 1024 + 8 : 1);
      if (has_buffers) free_buffers_.push_back(buffers_[free_buffers_.size()]);
    }
  }

  ~Work() override {
    if (in_flight_ == 0) return;
    session_.Abort({ClientError::Kind::kCancelled, "a busy SparseReader was destroyed"});
  }

  bool Start(ClientFile& file, FileRange wanted, std::byte* memory,
             const SparseReadOptions& options) {
    if (busy()) return false;
    file_ = &file;
    wanted_ = wanted;
    memory_ = memory;
    options_ = options;
    sizes_asked_ = 0;
    Reset();
    if (wanted.length == 0) return true;
    if (memory == nullptr && free_buffers_.empty()) {
      Fail({ClientError::Kind::kMisuse, "this reader reads only into memory"});
      return true;
    }
    // A read into memory that should lie inside the file can start again if it does not.
    memory != nullptr&& wanted.end() <= file.info().size ? Begin() : AskSize();
    return true;
  }

  bool has_runs() const {
    return memory_ == nullptr && error.ok() && used_ != 0 && chunks_[oldest_].rest().length == 0;
  }

  std::optional<Segment> Next() {
    while (has_runs()) {
      if (std::optional<Segment> run = Oldest().NextRun()) return run;
      Retire();
      Advance();
    }
    return std::nullopt;
  }

  void Fail(const ClientError& why) {
    if (error.ok()) error = file_ != nullptr ? file_->Explain(why) : why;
  }

  void Cancel(const ClientError& why) {
    Fail(why);
    sizes_asked_ = kMaxSizesAsked;
    for (ReadChunk& chunk : chunks_) chunk.Discard();
    for (ReadChunk& chunk : chunks_) session_.Withdraw(chunk);
    mapper_.Withdraw();
    session_.Withdraw(*this);
  }

  bool busy() const { return in_flight_ != 0 || (error.ok() && used_ != 0); }

  FileRange range;
  ClientError error;
  ReadStats stats;

 private:
  static constexpr int kMaxSizesAsked = 8;

  void Reset() {
    while (used_ != 0) Retire();
    range = {wanted_.offset, 0};
    error = {};
    stats = {};
  }

  void AskSize() {
    ++sizes_asked_;
    ++in_flight_;
    // The end of a file, such as all of a small one, comes in the same call.
    constexpr uint64_t kShort = 64 << 10;
    reads_end_ =
        memory_ != nullptr && sizes_asked_ == 1 && wanted_.offset <= INT64_MAX - kShort &&
        file_->info().size < wanted_.offset + std::min<uint64_t>(kShort, file_->read_size());
    asked_ =
        static_cast<uint32_t>(std::min({wanted_.length, kShort, uint64_t{file_->read_size()}}));
    session_.Submit(*this, Effect::kNone, file_);
  }

  void Encode(ClientRequest& request) override {
    request.Add(Putfh4Args{file_->handle()});
    if (reads_end_) request.Add(Read4Args{file_->stateid(), wanted_.offset, asked_});
    request.Add(Getattr4Args{FileInfo::kAttributes});
  }

  void OnReply(const ClientReply& reply) override {
    Decoder decoder(reply.body());
    CompoundReply results(decoder);
    Bytes data;
    if (reads_end_ && error.ok()) {
      const auto read = results.Get(OpHandle<Read4Args>{2});
      ++stats.read_calls;
      if (!read.ok() || read->data.size() > asked_) {
        --in_flight_;
        return AskSize();
      }
      data = read->data;
    }
    const ClientOr<FileInfo> info = internal::InfoAt(results, reads_end_ ? 3 : 2);
    if (!info.ok() || !error.ok()) return OnFailure(info.error());
    --in_flight_;
    file_->info_ = *info;
    if (!reads_end_ || wanted_.offset + data.size() != std::min(wanted_.end(), info->size)) {
      return Begin();
    }
    range.length = data.CopyTo({memory_, data.size()});
    stats.data_segments = data.empty() ? 0 : 1;
    AvoidReadPlus("the file ends within one short read");
  }

  void OnFailure(const ClientError& why) override {
    --in_flight_;
    Fail(why);
  }

  void Begin() {
    const FileInfo& info = file_->info();
    range.length = std::max(std::min(wanted_.end(), info.size), range.offset) - range.offset;
    next_ = hole_end_ = range.offset;
    mapped_end_ = range.end();
    ahead_.reset();
    trial_ = nullptr;
    trial_end_ = 0;
    if (known_.of_session != session_.sessions_made()) ForgetServer();

    if (session_.minor_version() < 2) {
      AvoidReadPlus("the server has only NFSv4.1");
    } else if (!options_.read_plus) {
      AvoidReadPlus("READ_PLUS was turned off");
    } else if (!known_.lasting_reason.empty() && (options_.seek || known_.read_plus_fails)) {
      AvoidReadPlus(known_.lasting_reason);
    }
    const bool has_long_holes = info.space_used && *info.space_used < info.size &&
                                info.size - *info.space_used >= options_.min_seek_hole &&
                                range.length > options_.min_seek_hole;
    seeking_ = has_long_holes && options_.seek && session_.minor_version() >= 2 &&
               !(UsesReadPlus() && known_.sends_holes);
    if (seeking_) {
      mapper_.Reset(*file_, range, options_);
      mapped_end_ = UsesReadPlus() ? std::min(next_ + file_->read_size(), range.end()) : next_;
      awaits_first_ = UsesReadPlus();
    }
    Advance();
  }

  void ForgetServer() { known_ = {.of_session = session_.sessions_made()}; }

  ReadChunk& Oldest() { return chunks_[oldest_]; }
  bool UsesReadPlus() const { return stats.reason.empty(); }

  void AvoidReadPlus(std::string_view reason) {
    if (UsesReadPlus()) stats.reason = reason;
    if (stats.method == ReadMethod::kReadPlus) {
      stats.method =
          stats.seek_calls != 0 && seeking_ ? ReadMethod::kSeekAndRead : ReadMethod::kRead;
    }
  }

  void StopSeeking() {
    seeking_ = false;
    ahead_.reset();
    mapped_end_ = range.end();
  }

  // The buffer that was used last is lent first, while it is still in the processor's cache.
  void Retire() {
    if (std::byte* buffer = Oldest().ReturnBuffer()) free_buffers_.push_back(buffer);
    oldest_ = (oldest_ + 1) % chunks_.size();
    --used_;
  }

  void Advance() {
    while (error.ok()) {
      while (memory_ != nullptr && used_ != 0 && Oldest().rest().length == 0) Retire();
      if (ahead_ && next_ == mapped_end_) EnterStretch(*std::exchange(ahead_, std::nullopt));
      if (seeking_ && !awaits_first_ && !mapping_ && !ahead_ && mapped_end_ < range.end()) {
        mapping_ = true;
        ++in_flight_;
        mapper_.Map(mapped_end_);
      }
      if (used_ == chunks_.size() || next_ == mapped_end_) return;
      AddChunk();
    }
    if (error.kind != ClientError::Kind::kChanged || in_flight_ != 0) return;
    ForgetServer();  // its empty replies may have been right
    if (memory_ != nullptr && sizes_asked_ < kMaxSizesAsked) {
      Reset();
      AskSize();
    }
  }

  void EnterStretch(const HoleMapper::Stretch& stretch) {
    constexpr uint64_t kTrialSize = 64 << 10;
    hole_end_ = stretch.hole.end();
    mapped_end_ = stretch.end;
    if (stretch.hole.length != 0) ++stats.hole_segments;
    if (UsesReadPlus() && trial_end_ == 0 && stretch.hole.length >= options_.min_seek_hole) {
      trial_end_ =
          next_ + std::min({stretch.hole.length, kTrialSize, uint64_t{file_->read_size()}});
    }
  }

  void AddChunk() {
    const bool is_trial = next_ < trial_end_;
    const FileRange hole = {next_, is_trial ? 0 : std::max(hole_end_, next_) - next_};
    const FileRange data = {
        hole.end(),
        std::min<uint64_t>((is_trial ? trial_end_ : mapped_end_) - hole.end(), file_->read_size())};
    next_ = data.end();
    std::byte* memory = nullptr;
    if (memory_ != nullptr) {
      std::memset(memory_ + (hole.offset - range.offset), 0, static_cast<size_t>(hole.length));
      memory = memory_ + (data.offset - range.offset);
    }
    ReadChunk& chunk = chunks_[(oldest_ + used_++) % chunks_.size()];
    chunk.Reset(hole, data, memory);
    if (is_trial) trial_ = &chunk;
    Ask(chunk);
  }

  void Ask(ReadChunk& chunk) {
    if (chunk.rest().length == 0 || !error.ok()) return;
    ++in_flight_;
    session_.Submit(chunk, ClientCall::Effect::kNone, file_);
  }

  ReadChunk::Source ChooseSource() override {
    ++(UsesReadPlus() ? stats.read_plus_calls : stats.read_calls);
    return {file_->handle(), file_->stateid(), file_->read_size(), UsesReadPlus()};
  }

  std::byte* LendBuffer() override {
    std::byte* const buffer = free_buffers_.back();
    free_buffers_.pop_back();
    return buffer;
  }

  void Answered(ReadChunk& chunk, const ReadChunk::Answer& answer) override {
    --in_flight_;
    awaits_first_ = false;
    if (!chunk.asked_read_plus() || !DistrustReadPlus(chunk, answer)) Use(chunk, answer);
    if (&chunk == trial_) trial_ = nullptr;
    Ask(chunk);
    Advance();
  }

  // If so, nothing of the reply counts, and the chunk is asked for again.
  bool DistrustReadPlus(const ReadChunk& chunk, const ReadChunk::Answer& answer) {
    const ReadOutcome& got = answer.outcome;
    std::string_view reason;
    if (answer.error.status == Nfsstat4::kNotsupp || answer.error.status == Nfsstat4::kOpIllegal) {
      reason = "the server does not support READ_PLUS";
    } else if (answer.error.ok() && got.bytes == 0) {
      reason = "the server's READ_PLUS returns no bytes";
    }
    if (!reason.empty()) {
      known_.lasting_reason = reason;
      known_.read_plus_fails = true;
    } else if (answer.error.ok() &&
               got.eof != (chunk.rest().offset + got.bytes == file_->info().size)) {
      reason = "READ_PLUS contradicts the file's size";
    }
    if (!reason.empty()) AvoidReadPlus(reason);
    return !reason.empty();
  }

  void Use(ReadChunk& chunk, const ReadChunk::Answer& answer) {
    const ReadOutcome& got = answer.outcome;
    const uint64_t offset = chunk.rest().offset;
    const auto fail = [&](const ClientError& why) {
      Fail(why.Within((chunk.asked_read_plus() ? "READ_PLUS at offset " : "READ at offset ") +
                      std::to_string(offset)));
    };
    if (!answer.error.ok()) return fail(answer.error);
    // Some servers set READ's eof only past the end, so it may be missing but not early.
    if (got.eof && offset + got.bytes < range.end()) {
      return fail({ClientError::Kind::kChanged,
                   "the file ends after " + std::to_string(offset + got.bytes) + " of its " +
                       std::to_string(file_->info().size) + " bytes"});
    }
    if (got.bytes == 0) return fail({ClientError::Kind::kBadReply, "the server makes no progress"});

    chunk.Accept(got.bytes);
    stats.data_segments += answer.data_segments;
    stats.hole_segments += answer.hole_segments;
    if (answer.hole_segments != 0) {
      known_.sends_holes = true;
      stats.unproved = {};
      if (UsesReadPlus()) StopSeeking();
      // The hole starts before `next_`. Chunks in flight bring their own part of it.
      if (options_.skip_holes && !seeking_) {
        hole_end_ = std::max(hole_end_, std::min(got.next_offset, range.end()));
      }
    } else if (&chunk == trial_ && chunk.asked_read_plus() && !known_.sends_holes) {
      AvoidReadPlus(known_.lasting_reason = "the server's READ_PLUS sends holes as data");
    }
  }

  void CountSeek() override { ++stats.seek_calls; }

  void Mapped(const ClientOr<HoleMapper::Stretch>& stretch) override {
    --in_flight_;
    mapping_ = false;
    if (!stretch.ok()) {
      // Whatever the server has against SEEK, reading may still work.
      const ClientError& why = stretch.error();
      const bool was_put_off = why.status == Nfsstat4::kDelay || why.status == Nfsstat4::kGrace;
      if (why.kind != ClientError::Kind::kRefused || why.status == Nfsstat4::kOk || was_put_off) {
        Fail(why);
      }
      StopSeeking();
    } else if (!stretch->unproved.empty()) {
      if (!(UsesReadPlus() && known_.sends_holes)) stats.unproved = stretch->unproved;
      StopSeeking();
    } else if (seeking_) {
      ahead_ = *stretch;
      if (!UsesReadPlus()) stats.method = ReadMethod::kSeekAndRead;
    }
    Advance();
  }

  ClientSession& session_;
  std::vector<ReadChunk> chunks_;
  size_t oldest_ = 0;
  size_t used_ = 0;
  internal::PageBuffers buffers_;
  std::vector<std::byte*> free_buffers_;
  HoleMapper mapper_;
  size_t in_flight_ = 0;

  ClientSession::ReadHabits& known_;

  ClientFile* file_ = nullptr;
  FileRange wanted_;
  int sizes_asked_ = 0;
  bool reads_end_ = false;
  uint32_t asked_ = 0;
  std::byte* memory_ = nullptr;
  SparseReadOptions options_;
  // From `next_` on, no chunk has been made. A hole reaches to `hole_end_`, if that is further, and
  // what follows it up to `mapped_end_` is to be read.
  uint64_t next_ = 0;
  uint64_t hole_end_ = 0;
  uint64_t mapped_end_ = 0;
  std::optional<HoleMapper::Stretch> ahead_;
  bool seeking_ = false;
  bool mapping_ = false;
  bool awaits_first_ = false;
  uint64_t trial_end_ = 0;
  const ReadChunk* trial_ = nullptr;
};

SparseReader::SparseReader(ClientSession& session, bool has_buffers)
    : work_(std::make_unique<Work>(session, has_buffers)) {}
SparseReader::~SparseReader() = default;

bool SparseReader::Start(ClientFile& file, uint64_t offset, std::span<std::byte> memory,
                         const SparseReadOptions& options) {
  return work_->Start(file, {offset, memory.size()}, memory.data(), options);
}

bool SparseReader::Start(ClientFile& file, FileRange range, const SparseReadOptions& options) {
  return work_->Start(file, range, nullptr, options);
}

std::optional<Segment> SparseReader::Next() { return work_->Next(); }
void SparseReader::Cancel(const ClientError& why) { work_->Cancel(why); }
bool SparseReader::has_runs() const { return work_->has_runs(); }
bool SparseReader::busy() const { return work_->busy(); }
const ClientError& SparseReader::error() const { return work_->error; }
FileRange SparseReader::range() const { return work_->range; }
const ReadStats& SparseReader::stats() const { return work_->stats; }

}  // namespace nfsxdr
