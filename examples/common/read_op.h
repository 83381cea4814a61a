// The choice between READ and READ_PLUS, and what each puts on the wire.
#ifndef EXAMPLES_COMMON_READ_OP_H_
#define EXAMPLES_COMMON_READ_OP_H_

#include <cstdint>
#include <vector>

#include "examples/common/report.h"
#include "nfsxdr/nfsxdr.h"

namespace nfsxdr::examples {

enum class ReadOp : uint8_t { kReadPlus, kRead };

inline constexpr uint32_t kDefaultReadSize = 1 << 20;
inline constexpr uint32_t kMaxReadSize = 8 << 20;

inline const char* NameOf(ReadOp op) { return op == ReadOp::kRead ? "READ" : "READ_PLUS"; }

void CountSegments(const std::vector<Segment>& segments, Traffic& traffic);

// The bytes on the wire if READ fetches the whole file, in calls of `call_bytes` each.
uint64_t WireBytesOfRead(uint64_t file_bytes, uint32_t read_size, uint64_t call_bytes);

}  // namespace nfsxdr::examples

#endif  // EXAMPLES_COMMON_READ_OP_H_
