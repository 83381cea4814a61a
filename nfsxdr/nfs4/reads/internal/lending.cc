#include "nfsxdr/nfs4/reads/internal/lending.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "nfsxdr/nfs4/read_builder.h"
#include "nfsxdr/nfs4/reads/internal/read_encoding.h"
#include "nfsxdr/nfs4/reads/internal/segment_splitter.h"
#include "nfsxdr/nfs4/reads/segment_writer.h"

namespace nfsxdr::internal {
namespace {

constexpr size_t kMaxLentHoles = 64;
constexpr size_t kLentDataBytes = kDataHeaderSize + 4;  // with padding

// How many stretches of data, each with a hole before it and one after the last, surely have room.
size_t LendableStretches(const Output& out) {
  const size_t fragments = out.free_fragments();
  const size_t bytes = out.chunk_room();
  constexpr size_t kFixedBytes = kReadHeaderSize + kHoleSize;
  if (fragments == 0 || bytes < kFixedBytes) return 0;
  return Min(out.free_externals(),
             Min((fragments - 1) / 2, (bytes - kFixedBytes) / (kLentDataBytes + kHoleSize)));
}

}  // namespace

std::optional<Nfsstat4> TryLending(Encoder& encoder, const Read4Args& request, uint64_t file_size,
                                   ReadSource& source) {
  const ReadWindow window({request.offset, request.count}, file_size);
  if (window.empty() || LendableStretches(WriterOf(encoder)) == 0) return std::nullopt;
  const std::optional<ReadSource::Loan> loan = source.Lend({window.begin, window.size()}, {});
  if (!loan) return std::nullopt;
  return EncodeRead(
      encoder, request, file_size,
      ExternalPayload{loan->handle, window.begin, static_cast<uint32_t>(window.size())});
}

std::optional<Nfsstat4> TryLending(Encoder& encoder, const ReadPlus4Args& request,
                                   uint64_t file_size, ReadSource& source,
                                   const ReadPlusPolicy& policy) {
  const ReadWindow window({request.offset, request.count}, file_size);
  size_t stretches = LendableStretches(WriterOf(encoder));
  if (window.empty() || stretches == 0) return std::nullopt;
  std::array<FileRange, kMaxLentHoles> storage;
  const auto holes = std::span(storage).first(Min(stretches + 1, kMaxLentHoles));
  const std::optional<ReadSource::Loan> loan = source.Lend({window.begin, window.size()}, holes);
  if (!loan) return std::nullopt;

  size_t segments = static_cast<size_t>(MostSegments(policy));
  SegmentWriter writer(encoder, request, file_size);
  const auto lend_up_to = [&](uint64_t end) {
    writer.AppendData(ExternalPayload{loan->handle, writer.offset(),
                                      static_cast<uint32_t>(end - writer.offset())});
  };
  for (const FileRange hole : holes.first(Min(loan->hole_count, holes.size()))) {
    const uint64_t begin = Max(hole.offset, writer.offset());
    const uint64_t end = Min(hole.end(), policy.clip_holes ? window.end : file_size);
    if (writer.remaining() == 0 || begin >= window.end) break;
    if (end <= begin || end - begin < policy.min_hole) continue;
    // The data after the hole must keep its segment.
    const size_t before = begin != writer.offset() ? 1 : 0;
    const size_t after = end < window.end ? 1 : 0;
    if (before + after > stretches || before + 1 + after > segments) break;
    stretches -= before;
    segments -= before + 1;
    lend_up_to(begin);
    writer.AppendHole(end - begin);
  }
  if (writer.remaining() != 0) lend_up_to(window.end);
  return writer.Finish();
}

}  // namespace nfsxdr::internal
