// The choice between READ and READ_PLUS, and what each puts on the wire.
#ifndef NFSXDR_TRANSFER_READ_OP_H_
#define NFSXDR_TRANSFER_READ_OP_H_

#include <cstdint>
#include <vector>

#include "nfsxdr/nfsxdr.h"
#include "nfsxdr/transfer/report.h"

namespace nfsxdr::transfer {

enum class ReadOp : uint8_t { kReadPlus, kRead };

inline constexpr uint32_t kDefaultReadSize = 1 << 20;
inline constexpr uint32_t kMaxReadSize = 8 << 20;

inline const char* NameOf(ReadOp op) { return op == ReadOp::kRead ? "READ" : "READ_PLUS"; }

void CountSegments(const std::vector<Segment>& segments, Traffic& traffic);

// The bytes on the wire if READ fetches the whole file, in calls of `call_bytes` each.
uint64_t WireBytesOfRead(uint64_t file_bytes, uint32_t read_size, uint64_t call_bytes);

}  // namespace nfsxdr::transfer

#endif  // NFSXDR_TRANSFER_READ_OP_H_
