#include "nfsxdr/transfer/sink.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "nfsxdr/transfer/interrupt.h"
#include "nfsxdr/transfer/status.h"

namespace nfsxdr::transfer {
namespace {

constexpr size_t kBlockSize = 4096;
constexpr std::byte kZeros[16 * kBlockSize] = {};

bool IsZero(const Bytes& block) { return block == Bytes(kZeros, block.size()); }

// The leading blocks of `data`, which lies at `offset`, that are all zero or all not.
Segment FirstRun(uint64_t offset, const Bytes& data) {
  size_t length = kBlockSize - offset % kBlockSize;
  const bool zero = IsZero(data.Slice(0, length));
  while (length < data.size() && IsZero(data.Slice(length, kBlockSize)) == zero) {
    length += kBlockSize;
  }
  const Bytes run = data.Slice(0, length);
  return {.offset = offset, .length = run.size(), .is_hole = zero, .data = zero ? Bytes() : run};
}

void Draw(const Segment& segment, Report& report) {
  const FileRange range = {segment.offset, segment.length};
  segment.is_hole ? report.AddHole(range) : report.AddData(range);
}

}  // namespace

absl::Status Sink::Land(std::span<const Segment> segments, Report& report) {
  for (const Segment& segment : segments) {
    for (size_t done = 0; done < segment.length;) {
      const Segment piece =
          segment.is_hole ? segment : FirstRun(segment.offset + done, segment.data.Slice(done));
      Draw(piece, report);
      RETURN_IF_ERROR(Store(piece));
      done += piece.length;
    }
  }
  return absl::OkStatus();
}

absl::Status FileSink::Store(const Segment& piece) {
  if (!piece.is_hole) return file_.Write(piece.offset, piece.data);
  for (size_t done = 0; holes_ == Holes::kFill && done < piece.length; done += sizeof kZeros) {
    RETURN_IF_ERROR(file_.Write(piece.offset + done, Bytes(kZeros).Slice(0, piece.length - done)));
  }
  return absl::OkStatus();
}

bool PipeSink::Takes(const std::string& path) {
  struct stat info = {};
  return path == "-" || (stat(path.c_str(), &info) == 0 && S_ISFIFO(info.st_mode));
}

absl::StatusOr<std::unique_ptr<PipeSink>> PipeSink::Open(const std::string& path) {
  auto sink = std::make_unique<PipeSink>();
  sink->path_ = path == "-" ? "standard output" : path;
  sink->fd_ =
      Descriptor(path == "-" ? dup(STDOUT_FILENO) : open(path.c_str(), O_WRONLY | O_CLOEXEC));
  if (!sink->fd_.valid()) return ErrnoError(sink->path_);
  std::signal(SIGPIPE, SIG_IGN);  // so that the session is ended properly
  return sink;
}

absl::Status PipeSink::Store(const Segment& piece) {
  for (size_t done = 0; done < piece.length;) {
    RETURN_IF_ERROR(CheckInterrupt());
    const Bytes rest =
        piece.is_hole ? Bytes(kZeros).Slice(0, piece.length - done) : piece.data.Slice(done);
    const std::span<const std::byte> first = *rest.chunks();
    const ssize_t count = write(fd_.get(), first.data(), first.size());
    if (count < 0 && errno != EINTR) return ErrnoError(path_);
    if (count > 0) done += static_cast<size_t>(count);
  }
  return absl::OkStatus();
}

absl::Status MemorySink::Land(std::span<const Segment> segments, Report& report) {
  for (const Segment& segment : segments) {
    Draw(segment, report);
    if (segment.is_hole && holes_ == Holes::kSkip) continue;
    for (size_t done = 0; done < segment.length;) {
      const auto rest = buffer_.subspan((segment.offset + done) % buffer_.size());
      const auto part = rest.first(std::min(rest.size(), segment.length - done));
      if (segment.is_hole) std::memset(part.data(), 0, part.size());
      segment.data.Slice(done).CopyTo(part);
      done += part.size();
    }
  }
  return absl::OkStatus();
}

}  // namespace nfsxdr::transfer
