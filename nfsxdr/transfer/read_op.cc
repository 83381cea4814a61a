#include "nfsxdr/transfer/read_op.h"

namespace nfsxdr::transfer {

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

}  // namespace nfsxdr::transfer
