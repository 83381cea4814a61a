// The groups of rows in the codec benchmark, and what they share.
#ifndef BENCHMARKS_CODEC_ROWS_H_
#define BENCHMARKS_CODEC_ROWS_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "benchmark/benchmark.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/bytes.h"

namespace nfsxdr::bench {

void AddLinuxRows();
void AddRealServerRows();
void AddSegmentRows();
void AddIoCompoundRows();
void AddOpenRows();
void AddReaddirRows();
void AddMemoryRows();
void AddScalingRows();
void AddFileRows();

// A whole reply to xid 0, whose one result has this body. Ours reads the headers; the others start
// after them.
inline constexpr size_t kReplyHeaders = 44;
std::vector<std::byte> ReplyOf(NfsOpnum4 opcode, const Bytes& body);

// Times the same `decode`, which returns a sum that is not 0, on pages and on one piece of memory.
void ComparePaged(benchmark::State& state, const Bytes& message,
                  const std::function<uint64_t(const Bytes&)>& decode, double at_most = 1.15);

}  // namespace nfsxdr::bench

#endif  // BENCHMARKS_CODEC_ROWS_H_
