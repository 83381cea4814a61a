// Reads and writes through a file's layout. Each uses the metadata server for what that cannot do.
#ifndef NFSXDR_REMOTE_INTERNAL_PNFS_LAYOUT_IO_H_
#define NFSXDR_REMOTE_INTERNAL_PNFS_LAYOUT_IO_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "nfsxdr/remote/internal/open_file.h"
#include "nfsxdr/session/sparse/internal/buffers.h"

namespace nfsxdr::internal::remote {

// How many pieces of `range` to keep under way; zero if there is no layout for it.
Task<ClientOr<size_t>> LayoutWindow(FilePtr file, StepKind kind, FileRange range);

// Sends a first part of `entry`, perhaps all or none, and takes that off it. The rest may then go
// to the metadata server.
Task<ClientError> SendThroughLayout(FilePtr file, Journal::Entry& entry, StableHow4 how);
// Makes what data servers have taken stable, and tells the metadata server. What cannot be made so
// moves to the file's own journal, to be written again. It fails only if it is cancelled.
Task<ClientError> CommitLayoutWrites(std::shared_ptr<SharedFile> file);
// As a SparseWriter, with `window` pieces under way. It needs a claim whose way is clear.
Task<ClientError> CopyThroughLayout(FilePtr file, uint64_t offset, Bytes data, ReadSource* source,
                                    const SparseWriteOptions& options, size_t window);

// As a SparseReader, for one range.
class LayoutReader {
 public:
  // With null `memory`, the bytes come through Next().
  LayoutReader(FilePtr file, FileRange wanted, std::byte* memory, const SparseReadOptions& options,
               size_t window);

  // Ends once all has arrived, which needs the runs to be taken.
  Task<ClientError> Run();
  std::optional<Segment> Next();
  bool has_runs() const { return error_.ok() && !pieces_.empty() && pieces_.front().is_whole; }
  FileRange range() const { return range_; }
  ReadStats stats() const;

 private:
  struct Piece {
    FileRange range;
    std::byte* memory = nullptr;     // null for a hole that needs none
    std::vector<FileRange> holes{};  // whose memory is not filled
    bool met_end = false;            // of a data file
    bool is_whole = false;
    std::optional<Task<ClientError>> task{};
    uint64_t shown = 0;
    size_t shown_holes = 0;
  };

  Task<ClientError> ReadRange();
  Task<ClientError> AddPieces();
  Task<ClientOr<uint64_t>> AskWhereHoleEnds(uint64_t offset);
  void AddHole(FileRange hole);
  void Retire();
  Task<ClientError> Complete(Piece& piece);
  Task<ClientError> Fill(Piece& piece);
  Task<ClientError> ReadStep(Piece& piece, LayoutSegment& segment, const IoStep& step,
                             std::vector<FileRange>& unread);
  Task<ClientError> ReadFromMetadata(Piece& piece, FileRange range);

  FilePtr file_;
  FileRange wanted_;
  std::byte* memory_;
  SparseReadOptions options_;
  size_t window_;
  size_t piece_size_;
  PageBuffers buffers_;
  std::vector<std::byte*> free_buffers_;

  FileRange range_;
  bool size_is_fresh_ = false;
  std::deque<Piece> pieces_;   // in the file's order
  size_t holes_in_a_row_ = 0;  // pieces that held no data
  ClientError error_;
  ReadStats stats_;
};

// A LayoutReader that is a request of the engine's, with the methods of a SparseReader. Do not
// destroy it while it is busy().
class LayoutWalk {
 public:
  LayoutWalk(const FilePtr& file, FileRange range, const SparseReadOptions& options, size_t window);
  LayoutWalk(const LayoutWalk&) = delete;
  LayoutWalk& operator=(const LayoutWalk&) = delete;

  std::optional<Segment> Next() { return error_.ok() ? reader_->Next() : std::nullopt; }
  bool has_runs() const { return error_.ok() && reader_->has_runs(); }
  void Cancel(const ClientError& why);
  bool busy() const { return !has_ended_ || has_runs(); }
  const ClientError& error() const { return error_; }
  ReadStats stats() const { return reader_->stats(); }

 private:
  Engine& engine_;
  std::shared_ptr<LayoutReader> reader_;  // which a request that is cancelled keeps to its end
  RequestId request_;
  bool has_ended_ = false;
  ClientError error_;
};

}  // namespace nfsxdr::internal::remote

#endif  // NFSXDR_REMOTE_INTERNAL_PNFS_LAYOUT_IO_H_
