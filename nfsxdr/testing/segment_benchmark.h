// A Google Benchmark fixture that times your READ_PLUS segment encoder beside this library's and
// the unchecked floor, after checking that all three make the same bytes.
//
//   BENCHMARK_DEFINE_F(SegmentBenchmark, Mine)(benchmark::State& state) {
//     Compare(state, [&](const SegmentJob& job) { return Bytes(out, MyEncode(job, out)); });
//   }
//   BENCHMARK_REGISTER_F(SegmentBenchmark, Mine)->Apply(SegmentBenchmark::UsualShapes);
#ifndef NFSXDR_TESTING_SEGMENT_BENCHMARK_H_
#define NFSXDR_TESTING_SEGMENT_BENCHMARK_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "benchmark/benchmark.h"
#include "nfsxdr/testing/segment_floor.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::testing {

// What to encode, as a read_plus_res4. The fixture owns the segments and their data.
struct SegmentJob {
  uint64_t offset = 0;                     // Where the first segment starts in the file.
  std::span<const PlainSegment> segments;  // Data and holes in turn, data first.
  bool eof = false;                        // The value of rpr_eof.
  size_t encoded_size = 0;                 // The number of bytes in the right encoding.
};

// The fixture. A row's two arguments are the number of segments, 1 to 65,536, and the length of
// each, at least 1. Together they may cover 1 GiB.
class SegmentBenchmark : public benchmark::Fixture {
 public:
  // For Apply(): adds rows of 1, 16 and 256 segments, of 4 and of 4096 bytes.
  static void UsualShapes(benchmark::internal::Benchmark* benchmark);

  // Times `encode`, which returns its output, flat or in fragments. That must stay valid until its
  // next call. The row's time is yours. Its counters are yours_ns, nfsxdr_ns and floor_ns, for one
  // encoding, and x_nfsxdr and x_floor, your time over theirs. The two rivals pass data by
  // reference and copy none of it. Wrong bytes or arguments make the row an error.
  static void Compare(benchmark::State& state,
                      const std::function<Bytes(const SegmentJob&)>& encode);
};

}  // namespace nfsxdr::testing

#endif  // NFSXDR_TESTING_SEGMENT_BENCHMARK_H_
