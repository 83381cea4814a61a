// READ and READ_PLUS behind one interface: either result becomes a list of segments.
#ifndef EXAMPLES_COMMON_READ_OP_H_
#define EXAMPLES_COMMON_READ_OP_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "examples/common/report.h"
#include "nfsxdr/nfsxdr.h"

namespace nfsxdr::examples {

enum class ReadOp : uint8_t { kReadPlus, kRead };

inline constexpr uint32_t kDefaultReadSize = 1 << 20;
inline constexpr uint32_t kMaxReadSize = 8 << 20;

inline const char* NameOf(ReadOp op) { return op == ReadOp::kRead ? "READ" : "READ_PLUS"; }

// A read that has been sent.
struct PendingRead {
  ReadOp op = ReadOp::kRead;
  FileRange range;
  uint32_t index = 0;  // in its COMPOUND
};

PendingRead AddRead(CompoundClient& compound, ReadOp op, const Stateid4& stateid, FileRange range);

// Replaces `segments` with those of the result, which borrow the reply. `reply` reads `decoder`.
absl::StatusOr<ReadOutcome> TakeRead(const PendingRead& read, CompoundReply& reply,
                                     Decoder& decoder, std::vector<Segment>& segments);

void CountSegments(const std::vector<Segment>& segments, Traffic& traffic);

// The bytes on the wire if READ fetches the whole file, in calls of `call_bytes` each.
uint64_t WireBytesOfRead(uint64_t file_bytes, uint32_t read_size, uint64_t call_bytes);

}  // namespace nfsxdr::examples

#endif  // EXAMPLES_COMMON_READ_OP_H_
