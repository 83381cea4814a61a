// A data file may end before the file does, and the rest is zeros. But it also ends early if the
// file has become shorter, so zeros need the metadata server's size from both before and after.
#include <algorithm>
#include <cstring>
#include <string>

#include "nfsxdr/remote/internal/operations.h"
#include "nfsxdr/remote/internal/pnfs/layout_io.h"
#include "nfsxdr/session/sparse/internal/mapper.h"

namespace nfsxdr::internal::remote {
namespace {

ClientError Shortened() {
  return {ClientError::Kind::kChanged, "the file became shorter while it was being read"};
}

// Asks the metadata server for long holes, which a data server shows only a stripe at a time.
class Mapper final : HoleMapper::Owner {
 public:
  Mapper(const OpenFile& file, FileRange range, const SparseReadOptions& options, ReadStats& stats)
      : mapper_(file.engine.session, *this), stats_(stats), end_(range.end()) {
    const FileInfo& info = file.state.info();
    seeks_ = options.seek && file.engine.session.minor_version() >= 2 && info.space_used &&
             *info.space_used < info.size &&
             info.size - *info.space_used >= options.min_seek_hole &&
             range.length > options.min_seek_hole;
    mapper_.Reset(file.state, range, options);
  }

  Task<ClientOr<HoleMapper::Stretch>> Next(uint64_t offset) {
    if (seeks_) {
      NFSXDR_CO_TRY(co_await Uncancelled());
      stretch_.reset();
      mapper_.Map(offset);
      NFSXDR_CO_TRY(co_await Drain([&] { return stretch_.has_value(); },
                                   [&](const ClientError&) { mapper_.Withdraw(); }));
      if (stretch_->ok() ? (*stretch_)->unproved.empty()
                         : stretch_->error().kind != ClientError::Kind::kRefused) {
        co_return *stretch_;
      }
      if (stretch_->ok()) stats_.unproved = (*stretch_)->unproved;
      seeks_ = false;
    }
    co_return HoleMapper::Stretch{{offset, 0}, end_};
  }

 private:
  void CountSeek() override { ++stats_.seek_calls; }
  void Mapped(const ClientOr<HoleMapper::Stretch>& stretch) override { stretch_ = stretch; }

  HoleMapper mapper_;
  ReadStats& stats_;
  uint64_t end_;
  bool seeks_;
  std::optional<ClientOr<HoleMapper::Stretch>> stretch_;
};

Task<ClientError> RunShared(std::shared_ptr<LayoutReader> reader) {
  co_return co_await reader->Run();
}

}  // namespace

LayoutWalk::LayoutWalk(const FilePtr& file, FileRange range, const SparseReadOptions& options,
                       size_t window)
    : engine_(file->engine),
      reader_(std::make_shared<LayoutReader>(file, range, nullptr, options, window)),
      request_(engine_.Start(RunShared(reader_), [this](const ClientError& error) {
        has_ended_ = true;
        if (error_.ok()) error_ = error;
      })) {}

void LayoutWalk::Cancel(const ClientError& why) {
  if (error_.ok()) error_ = why;
  engine_.Cancel(request_, why);
}

Task<ClientOr<size_t>> LayoutWindow(FilePtr file, StepKind kind, FileRange range) {
  const ClientOr<SegmentPtr> segment = co_await file->engine.layouts.FindSegment(file, kind, range);
  NFSXDR_CO_TRY(segment);
  if (*segment == nullptr) co_return size_t{0};
  const ClientSession& session = file->engine.session;
  // A COMMIT waits behind the WRITEs in flight, and their copies take room until it ends.
  const size_t depth =
      kind == StepKind::kWrite ? (session.transfer_depth() + 1) / 2 : session.transfer_depth();
  co_return (*segment)->Window(depth, session.options().io_size);
}

LayoutReader::LayoutReader(FilePtr file, FileRange wanted, std::byte* memory,
                           const SparseReadOptions& options, size_t window)
    : file_(std::move(file)),
      wanted_(wanted),
      memory_(memory),
      options_(options),
      window_(window),
      piece_size_(file_->engine.session.options().io_size),
      buffers_(memory == nullptr ? window : 0, piece_size_) {
  while (memory == nullptr && free_buffers_.size() < window)
    free_buffers_.push_back(buffers_[free_buffers_.size()]);
}

ReadStats LayoutReader::stats() const {
  ReadStats stats = stats_;
  if (stats.hole_segments != 0) stats.unproved = {};
  if (stats.read_plus_calls >= stats.read_calls) return stats;
  stats.method = stats.seek_calls != 0 ? ReadMethod::kSeekAndRead : ReadMethod::kRead;
  stats.reason =
      options_.read_plus ? "the data servers have no READ_PLUS" : "READ_PLUS was turned off";
  return stats;
}

Task<ClientError> LayoutReader::Run() {
  constexpr int kMaxTries = 8;
  // A data server may have lost such a write, or not have been told of it.
  if (file_->shared->HasUnflushed(wanted_)) NFSXDR_CO_TRY(co_await CommitJournal(file_->shared));
  for (int tries = 1;; ++tries) {
    uint64_t size = file_->state.info().size;
    size_is_fresh_ = tries != 1 || memory_ == nullptr || wanted_.end() > size;
    if (size_is_fresh_) {
      const ClientOr<FileInfo> info = co_await op::RefreshClaimed(file_);
      NFSXDR_CO_TRY(info);
      size = info->size;
    }
    range_ = {wanted_.offset, std::clamp(size, wanted_.offset, wanted_.end()) - wanted_.offset};
    ClientError error = co_await ReadRange();
    if (error.kind != ClientError::Kind::kChanged || memory_ == nullptr || tries == kMaxTries)
      co_return error;
    pieces_.clear();
    error_ = {};
  }
}

Task<ClientError> LayoutReader::ReadRange() {
  const ClientError error = co_await AddPieces();
  if (error_.ok()) error_ = error;
  co_await Drain([&] {
    return std::ranges::all_of(
        pieces_, [](const Piece& piece) { return !piece.task || piece.task->done(); });
  });
  co_return error_;
}

Task<ClientError> LayoutReader::AddPieces() {
  TaskContext* const context = co_await OwnContext();
  Mapper mapper(*file_, range_, options_, stats_);
  uint64_t mapped_end = range_.offset;
  for (uint64_t next = range_.offset; next != range_.end();) {
    NFSXDR_CO_TRY(co_await Until([&] {
      return !error_.ok() || pieces_.size() < window_ || (memory_ != nullptr && has_runs());
    }));
    NFSXDR_CO_TRY(error_);
    while (memory_ != nullptr && has_runs()) Retire();
    uint64_t hole_end = next;
    if (next >= mapped_end) {
      const ClientOr<HoleMapper::Stretch> stretch = co_await mapper.Next(next);
      NFSXDR_CO_TRY(stretch);
      hole_end = stretch->hole.end();
      mapped_end = std::min(stretch->end, range_.end());
    } else if (holes_in_a_row_ >= window_) {
      holes_in_a_row_ = 0;
      const ClientOr<uint64_t> end = co_await AskWhereHoleEnds(next);
      NFSXDR_CO_TRY(end);
      hole_end = *end;
    }
    if (hole_end != next) {
      AddHole({next, hole_end - next});
      next = hole_end;
      continue;
    }
    Piece& piece = pieces_.emplace_back();
    piece.range = {next, std::min(piece_size_ - next % piece_size_, mapped_end - next)};
    if (memory_ != nullptr) {
      piece.memory = memory_ + (next - range_.offset);
    } else {
      piece.memory = free_buffers_.back();
      free_buffers_.pop_back();
    }
    next = piece.range.end();
    piece.task.emplace(Complete(piece)).Begin(*context);
  }
  co_return ClientError();
}

// The metadata server's READ_PLUS may announce all of a hole.
Task<ClientOr<uint64_t>> LayoutReader::AskWhereHoleEnds(uint64_t offset) {
  ClientSession& session = file_->engine.session;
  if (!options_.read_plus || !options_.skip_holes || session.minor_version() < 2) co_return offset;
  const ClientFile& state = file_->state;
  Compound read(
      session, Compound::Effect::kNone,
      [&](ClientRequest& request) {
        request.Add(Putfh4Args{state.handle()}, ReadPlus4Args{state.stateid(), offset, 1});
      },
      &state);
  ++stats_.read_plus_calls;
  NFSXDR_CO_TRY(co_await read.Exchange());
  const auto result = read.Get<ReadPlus4Args>(2);
  if (!result.ok()) co_return offset;
  bool is_hole = false;
  const ReadOutcome got =
      WalkReadPlus(*result, {offset, 1}, [&](const Segment& run) { is_hole = run.is_hole; });
  co_return got.ok() && is_hole ? std::min(got.next_offset, range_.end()) : offset;
}

void LayoutReader::AddHole(FileRange hole) {
  ++stats_.hole_segments;
  if (memory_ != nullptr) {
    std::memset(memory_ + (hole.offset - range_.offset), 0, static_cast<size_t>(hole.length));
  } else {
    pieces_.push_back({.range = hole, .holes = {hole}, .is_whole = true});
  }
}

void LayoutReader::Retire() {
  if (memory_ == nullptr && pieces_.front().memory != nullptr)
    free_buffers_.push_back(pieces_.front().memory);
  pieces_.pop_front();
}

std::optional<Segment> LayoutReader::Next() {
  // A 32-bit size_t cannot hold every hole.
  constexpr uint64_t kMaxRun = SIZE_MAX / 2 + 1;
  while (has_runs() && pieces_.front().shown == pieces_.front().range.length) Retire();
  if (!has_runs()) return std::nullopt;
  Piece& piece = pieces_.front();
  const uint64_t offset = piece.range.offset + piece.shown;
  const FileRange hole = piece.shown_holes < piece.holes.size() ? piece.holes[piece.shown_holes]
                                                                : FileRange{piece.range.end(), 0};
  Segment run = {.offset = offset, .is_hole = offset >= hole.offset, .data = {}};
  run.length =
      static_cast<size_t>(std::min((run.is_hole ? hole.end() : hole.offset) - offset, kMaxRun));
  if (!run.is_hole) run.data = Bytes(piece.memory + piece.shown, run.length);
  piece.shown += run.length;
  if (run.is_hole && offset + run.length == hole.end()) ++piece.shown_holes;
  return run;
}

Task<ClientError> LayoutReader::Complete(Piece& piece) {
  const ClientError error = co_await Fill(piece);
  if (error_.ok()) error_ = error;
  std::ranges::sort(piece.holes, {}, &FileRange::offset);
  uint64_t in_holes = 0;
  for (const FileRange& hole : piece.holes) in_holes += hole.length;
  holes_in_a_row_ = in_holes == piece.range.length ? holes_in_a_row_ + 1 : 0;
  piece.is_whole = true;
  co_return ClientError();
}

Task<ClientError> LayoutReader::Fill(Piece& piece) {
  std::vector<FileRange> unread;
  for (uint64_t offset = piece.range.offset; offset != piece.range.end();) {
    const FileRange rest = {offset, piece.range.end() - offset};
    const ClientOr<SegmentPtr> segment =
        co_await file_->engine.layouts.FindSegment(file_, StepKind::kRead, rest);
    NFSXDR_CO_TRY(segment);
    if (*segment == nullptr) {
      unread.push_back(rest);
      break;
    }
    const FileLayout::Use use(file_->shared->layout);
    const std::vector<IoStep> steps = (*segment)->Plan(StepKind::kRead, rest);
    const std::function<Task<ClientError>(size_t)> read = [&](size_t index) {
      return ReadStep(piece, **segment, steps[index], unread);
    };
    NFSXDR_CO_TRY(co_await InParallel(steps.size(), steps.size(), read));
    offset = steps.back().range.end();
  }
  const std::function<Task<ClientError>(size_t)> read = [&](size_t index) {
    return ReadFromMetadata(piece, unread[index]);
  };
  NFSXDR_CO_TRY(co_await InParallel(unread.size(), file_->engine.session.transfer_depth(), read));
  if (!piece.met_end) co_return ClientError();
  if (!size_is_fresh_) co_return Shortened();
  const ClientOr<FileInfo> info = co_await op::RefreshClaimed(file_);
  NFSXDR_CO_TRY(info);
  co_return info->size < piece.range.end() ? Shortened() : ClientError();
}

// Tries each mirror, and adds the step to `unread` if none serves.
Task<ClientError> LayoutReader::ReadStep(Piece& piece, LayoutSegment& segment, const IoStep& step,
                                         std::vector<FileRange>& unread) {
  Engine& engine = file_->engine;
  const std::span memory(piece.memory + (step.range.offset - piece.range.offset),
                         static_cast<size_t>(step.range.length));
  const std::vector<uint32_t> mirrors = segment.MirrorsOf(step);
  for (const uint32_t mirror : mirrors) {
    LayoutSegment::Target& target = segment.targets[mirror];
    if (!target.IsUp(engine.now)) continue;
    const DataFile from = segment.FileOf(step, mirror, file_->state.handle());
    DataRead read;
    read.offset = step.target_offset;
    read.memory = memory;
    read.read_plus = options_.read_plus;
    read.fills_holes = memory_ != nullptr;
    ClientError error = target.unusable;
    if (error.ok()) error = co_await from.server->Read(from, file_->state, read, stats_);
    NFSXDR_CO_TRY(co_await Uncancelled());
    if (!error.ok()) {
      target.down_until = engine.now + Layouts::kDownTime;
      engine.layouts.Failed(file_->shared, from, NfsOpnum4::kRead, step.range, error);
      if (file_->shared->layout.returning) break;
      continue;
    }
    file_->shared->layout.setbacks = 0;
    for (const FileRange& hole : read.holes)
      piece.holes.push_back({step.range.offset + (hole.offset - read.offset), hole.length});
    if (read.count == memory.size()) co_return ClientError();
    piece.met_end = true;
    if (read.fills_holes) {
      std::ranges::fill(memory.subspan(read.count), std::byte{0});
    } else {
      piece.holes.push_back({step.range.offset + read.count, memory.size() - read.count});
    }
    co_return ClientError();
  }
  unread.push_back(step.range);
  co_return ClientError();
}

Task<ClientError> LayoutReader::ReadFromMetadata(Piece& piece, FileRange range) {
  const std::span memory(piece.memory + (range.offset - piece.range.offset),
                         static_cast<size_t>(range.length));
  SparseReadOptions options = options_;
  options.seek = false;  // the long holes are known
  const ClientOr<size_t> count = co_await op::ReadFromServer(file_, range.offset, memory, options);
  NFSXDR_CO_TRY(count);
  const ReadStats& stats = file_->engine.read_stats;
  stats_.read_plus_calls += stats.read_plus_calls;
  stats_.read_calls += stats.read_calls;
  stats_.data_segments += stats.data_segments;
  stats_.hole_segments += stats.hole_segments;
  if (*count != memory.size()) co_return Shortened();
  if (memory_ == nullptr && stats.data_segments == 0 && stats.hole_segments != 0)
    piece.holes.push_back(range);
  co_return ClientError();
}

}  // namespace nfsxdr::internal::remote
