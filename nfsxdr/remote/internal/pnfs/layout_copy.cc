// A long write through a layout. Data goes to the data servers, and holes to the metadata server.
#include <algorithm>
#include <cerrno>

#include "nfsxdr/remote/internal/operations.h"
#include "nfsxdr/remote/internal/pnfs/layout_io.h"
#include "nfsxdr/session/sparse/internal/source.h"

namespace nfsxdr::internal::remote {
namespace {

class LayoutCopy {
 public:
  LayoutCopy(FilePtr file, uint64_t offset, Bytes data, ReadSource* source,
             const SparseWriteOptions& options)
      : file_(std::move(file)),
        data_(data),
        source_(source),
        options_(options),
        range_{offset, data.size()},
        piece_size_(file_->engine.session.options().io_size),
        min_hole_(std::max<uint32_t>(options.min_hole, kBlock)),
        next_(offset) {}

  Task<ClientError> Run(size_t window) {
    SharedFile& shared = *file_->shared;
    const uint64_t losses = shared.losses;
    const uint64_t commits = shared.commits_ended;
    const uint64_t rewrites = shared.rewrites;
    if (source_ != nullptr) NFSXDR_CO_TRY(co_await Measure());
    NFSXDR_CO_TRY(op::CheckEnd(range_));
    const PageBuffers buffers(source_ != nullptr ? window : 0, piece_size_);
    const std::function<Task<ClientError>(size_t)> work = [&](size_t index) {
      return Work(source_ != nullptr ? buffers[index] : nullptr);
    };
    NFSXDR_CO_TRY(co_await InParallel(window, window, work));
    NFSXDR_CO_TRY(co_await Uncancelled());
    if (source_ != nullptr) NFSXDR_CO_TRY(CheckSizeOf(*source_, range_.length));
    while (shared.HasUnflushed(range_)) NFSXDR_CO_TRY(co_await CommitJournal(file_->shared));
    if (shared.losses != losses) co_return shared.latest_loss;
    if (source_ != nullptr) NFSXDR_CO_TRY(co_await SetSize());
    stats.commits = shared.commits_ended - commits;
    stats.rewrites = shared.rewrites - rewrites;
    co_return ClientError();
  }

  WriteStats stats;

 private:
  static constexpr uint32_t kBlock = 4096;

  struct Stretch {
    FileRange range;
    Bytes data{};  // empty for zeros
    bool is_hole = false;
  };

  Task<ClientError> Measure() {
    const ClientOr<uint64_t> size = SizeOf(*source_);
    NFSXDR_CO_TRY(size);
    range_.length = *size;
    const ClientOr<FileInfo> info = co_await op::RefreshClaimed(file_);
    NFSXDR_CO_TRY(info);
    old_size_ = info->size;
    is_new_file_ = file_->was_created && old_size_ == 0;
    co_return ClientError();
  }

  Task<ClientError> SetSize() {
    const ClientOr<FileInfo> info = co_await op::RefreshClaimed(file_);
    NFSXDR_CO_TRY(info);
    if (info->size == range_.length) co_return ClientError();
    FileChanges changes;
    changes.size = range_.length;
    co_return co_await op::ChangeClaimed(*file_->shared, file_.get(), changes);
  }

  // Takes pieces in the file's order, beside the other workers.
  Task<ClientError> Work(std::byte* buffer) {
    // A call among so many pieces of zeros keeps the lease, and the caller's loop, alive.
    constexpr int kMaxSilentPieces = 64;
    std::vector<Stretch> stretches;
    for (int silent = 0; !failed_ && next_ != range_.end();) {
      NFSXDR_CO_TRY(co_await Uncancelled());
      stretches.clear();
      ClientError error = TakePiece(buffer, stretches);
      silent = stretches.empty() ? silent + 1 : 0;
      if (error.ok() && silent % kMaxSilentPieces == kMaxSilentPieces - 1)
        error = co_await op::Ping(file_->engine);
      for (const Stretch& stretch : stretches) {
        if (!error.ok()) break;
        Task<ClientError> send =
            stretch.data.empty() ? Zero(stretch) : Write(stretch.range.offset, stretch.data);
        error = co_await send;
      }
      failed_ = failed_ || !error.ok();
      NFSXDR_CO_TRY(error);
    }
    co_return ClientError();
  }

  ClientError TakePiece(std::byte* buffer, std::vector<Stretch>& stretches) {
    FileRange wanted = {next_, std::min(piece_size_ - next_ % piece_size_, range_.end() - next_)};
    if (source_ == nullptr) {
      Cut(data_.Slice(static_cast<size_t>(next_ - range_.offset),
                      static_cast<size_t>(wanted.length)),
          stretches);
    } else if (!SkipHole(wanted)) {
      const ClientOr<size_t> count = ReadFrom(*source_, wanted, buffer);
      if (!count.ok()) return count.error();
      Cut(Bytes(buffer, *count), stretches);
    }
    if (next_ == range_.end()) EndZeros(stretches);
    return {};
  }

  // Passes a hole of the source's that starts here, or else ends `wanted` before the next.
  bool SkipHole(FileRange& wanted) {
    const std::optional<FileRange> hole = source_->FindHole(wanted);
    if (!hole || hole->end() <= next_) return false;
    const uint64_t start = std::max(hole->offset, next_);
    const uint64_t end = std::min(hole->end(), range_.end());
    if (start >= wanted.end() || end - start < min_hole_) return false;
    if (start != next_) {
      wanted.length = start - next_;
      return false;
    }
    AddZeros(end - start);
    return true;
  }

  // Zeros at either end of a piece wait, since they may be part of a longer run.
  void Cut(const Bytes& piece, std::vector<Stretch>& stretches) {
    const uint64_t offset = next_;
    const auto add_data_to = [&](uint64_t end) {
      if (end == next_) return;
      EndZeros(stretches);
      const FileRange range = {next_, end - next_};
      Show(range, false);
      stretches.push_back({range, piece.Slice(static_cast<size_t>(next_ - offset),
                                              static_cast<size_t>(range.length))});
      next_ = end;
    };
    const uint64_t end = offset + piece.size();
    for (uint64_t from = offset; (source_ != nullptr || options_.holes) && from != end;) {
      const auto zeros = FindZeros(piece.Slice(static_cast<size_t>(from - offset)), from, kBlock);
      if (!zeros) break;
      from = zeros->end();
      if (zeros->length < min_hole_ && from != end && (zeros->offset != offset || zeros_ == 0))
        continue;
      add_data_to(zeros->offset);
      AddZeros(zeros->length);
    }
    add_data_to(end);
  }

  void AddZeros(uint64_t length) {
    zeros_ += length;
    next_ += length;
  }

  void EndZeros(std::vector<Stretch>& stretches) {
    if (zeros_ == 0) return;
    const FileRange range = {next_ - zeros_, zeros_};
    const bool is_hole = std::exchange(zeros_, 0) >= min_hole_ || is_new_file_;
    Show(range, is_hole);
    if (!is_new_file_) stretches.push_back({range, {}, is_hole});
  }

  void Show(FileRange range, bool is_hole) const {
    if (options_.on_run) options_.on_run(range, is_hole);
  }

  Task<ClientError> Write(uint64_t offset, Bytes data) {
    ++stats.calls;
    ++stats.writes;
    // One WRITE can commit itself.
    return WritePiece(file_, offset, data,
                      data.size() == range_.length ? StableHow4::kFileSync : StableHow4::kUnstable);
  }

  Task<ClientError> Zero(const Stretch& stretch) {
    static std::byte zeros[1 << 20];  // never written; as a constant it would take room on disk
    Interval left = Interval::Of(stretch.range);
    if (stretch.is_hole && can_deallocate_) {
      // DEALLOCATE does not extend a file, and only a copy sets the size.
      const bool extends = source_ == nullptr && left.end == range_.end();
      const FileRange hole = {left.begin, stretch.range.length - (extends ? 1 : 0)};
      ++stats.calls;
      ClientError error = co_await op::Deallocate(*file_, hole);
      if (error.ok()) {
        ++stats.deallocates;
        left.begin = hole.end();
      } else if (error.ToErrno() == ENOTSUP || error.status == Nfsstat4::kInval) {
        can_deallocate_ = false;
      } else {
        co_return error;
      }
    }
    if (stretch.is_hole) left.end = std::min(left.end, old_size_);
    while (!left.empty()) {
      const auto size = static_cast<size_t>(
          std::min<uint64_t>({left.end - left.begin, piece_size_, sizeof zeros}));
      const Bytes data(zeros, size);
      NFSXDR_CO_TRY(co_await Write(left.begin, data));
      left.begin += size;
    }
    co_return ClientError();
  }

  FilePtr file_;
  Bytes data_;
  ReadSource* source_;
  const SparseWriteOptions& options_;
  FileRange range_;
  uint64_t piece_size_;
  uint64_t min_hole_;
  // For a copy: where the file ended when it began, and whether its open created the file.
  uint64_t old_size_ = UINT64_MAX;
  bool is_new_file_ = false;
  bool can_deallocate_ = true;
  bool failed_ = false;
  uint64_t next_;
  uint64_t zeros_ = 0;  // that end at `next_`, and are in no stretch yet
};

}  // namespace

Task<ClientError> CopyThroughLayout(FilePtr file, uint64_t offset, Bytes data, ReadSource* source,
                                    const SparseWriteOptions& options, size_t window) {
  LayoutCopy copy(file, offset, data, source, options);
  ClientError error = co_await copy.Run(window);
  file->engine.write_stats = copy.stats;
  co_return error;
}

}  // namespace nfsxdr::internal::remote
