// The groups of rows in the codec benchmark, and what they share.
#ifndef BENCHMARKS_CODEC_ROWS_H_
#define BENCHMARKS_CODEC_ROWS_H_

#include <cstdint>
#include <functional>

#include "benchmark/benchmark.h"
#include "nfsxdr/xdr/bytes.h"

namespace nfsxdr::bench {

void AddLinuxRows();
void AddSegmentRows();
void AddIoCompoundRows();
void AddOpenRows();
void AddReaddirRows();
void AddMemoryRows();
void AddScalingRows();
void AddFileRows();

// Times the same `decode`, which returns a sum that is not 0, on pages and on one piece of memory.
void ComparePaged(benchmark::State& state, const Bytes& message,
                  const std::function<uint64_t(const Bytes&)>& decode, double at_most = 1.15);

}  // namespace nfsxdr::bench

#endif  // BENCHMARKS_CODEC_ROWS_H_
