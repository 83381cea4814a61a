#include "examples/common/sink.h"

#include <algorithm>
#include <cstring>

#include "examples/common/status.h"

namespace nfsxdr::examples {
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

}  // namespace nfsxdr::examples
