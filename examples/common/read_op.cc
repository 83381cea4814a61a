#include "examples/common/read_op.h"

#include "absl/strings/str_format.h"
#include "examples/common/status.h"
#include "nfsxdr/interop/status.h"

namespace nfsxdr::examples {

PendingRead AddRead(CompoundClient& compound, ReadOp op, const Stateid4& stateid, FileRange range) {
  const auto count = static_cast<uint32_t>(range.length);
  return {.op = op,
          .range = range,
          .index = op == ReadOp::kRead
                       ? compound.Add(Read4Args{stateid, range.offset, count}).index
                       : compound.Add(ReadPlus4Args{stateid, range.offset, count}).index};
}

absl::StatusOr<ReadOutcome> TakeRead(const PendingRead& read, CompoundReply& reply,
                                     Decoder& decoder, std::vector<Segment>& segments) {
  segments.clear();
  if (read.op == ReadOp::kReadPlus) {
    RETURN_IF_ERROR(ToStatus(reply.Enter(OpHandle<ReadPlus4Args>{read.index})));
    const ReadOutcome outcome = WalkReadPlus(
        decoder, read.range, [&](const Segment& segment) { segments.push_back(segment); });
    RETURN_IF_ERROR(ToStatus(outcome.error));
    return outcome;
  }
  const Result<Read4Res> result = reply.Get(OpHandle<Read4Args>{read.index});
  RETURN_IF_ERROR(ToStatus(result));
  const size_t bytes = result->data.size();
  if (bytes > read.range.length) {
    return absl::DataLossError(
        absl::StrFormat("asked for %d bytes, and got %d", read.range.length, bytes));
  }
  if (bytes != 0) {
    segments.push_back({.offset = read.range.offset, .length = bytes, .data = result->data});
  }
  return ReadOutcome{
      .bytes = bytes, .eof = result->eof, .next_offset = read.range.offset + bytes, .error = {}};
}

void CountSegments(const std::vector<Segment>& segments, Traffic& traffic) {
  for (const Segment& segment : segments) {
    ++(segment.is_hole ? traffic.hole_segments : traffic.data_segments);
  }
}

uint64_t WireBytesOfRead(uint64_t file_bytes, uint32_t read_size, uint64_t call_bytes) {
  // The record mark; the headers of RPC and COMPOUND; SEQUENCE, PUTFH, and READ without its data.
  constexpr uint64_t kReplyBytes = kRecordMarkSize + 24 + 12 + 44 + 8 + 16;
  const auto exchange = [&](uint64_t data) {
    return call_bytes + kReplyBytes + (data + 3) / 4 * 4;
  };
  const uint64_t rest = file_bytes % read_size;
  return file_bytes / read_size * exchange(read_size) +
         (rest != 0 || file_bytes == 0 ? exchange(rest) : 0);
}

}  // namespace nfsxdr::examples
