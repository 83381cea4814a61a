// Times a segment encoder on libtirpc beside nfsxdr's and the floor.

#include <rpc/types.h>
#include <rpc/xdr.h>

#include <span>
#include <vector>

#include "nfsxdr/testing/segment_benchmark.h"

namespace {

using nfsxdr::testing::PlainSegment;
using nfsxdr::testing::SegmentBenchmark;
using nfsxdr::testing::SegmentJob;

size_t EncodeWithTirpc(const SegmentJob& job, std::vector<char>& out) {
  XDR xdr;
  xdrmem_create(&xdr, out.data(), out.size(), XDR_ENCODE);
  const auto put32 = [&](uint32_t value) { return xdr_uint32_t(&xdr, &value); };
  const auto put64 = [&](uint64_t value) { return xdr_uint64_t(&xdr, &value); };
  bool ok = put32(job.eof) && put32(job.segments.size());
  uint64_t offset = job.offset;
  for (const PlainSegment segment : job.segments) {
    auto* data = reinterpret_cast<char*>(const_cast<std::byte*>(segment.data));
    ok = ok && put32(data == nullptr) && put64(offset) &&
         (data == nullptr ? put64(segment.length)
                          : put32(segment.length) && xdr_opaque(&xdr, data, segment.length));
    offset += segment.length;
  }
  return ok ? xdr_getpos(&xdr) : 0;
}

BENCHMARK_DEFINE_F(SegmentBenchmark, Tirpc)(benchmark::State& state) {
  std::vector<char> out(1 << 20);
  Compare(state, [&](const SegmentJob& job) {
    return nfsxdr::Bytes(out.data(), EncodeWithTirpc(job, out));
  });
}
BENCHMARK_REGISTER_F(SegmentBenchmark, Tirpc)->Apply(SegmentBenchmark::UsualShapes);

// A control: the floor itself, entered as any encoder is. Its x_floor shows the noise around 1.
BENCHMARK_DEFINE_F(SegmentBenchmark, Floor)(benchmark::State& state) {
  const auto segments = static_cast<size_t>(state.range(0));
  std::vector<std::byte> headers(8 + 20 * segments);
  std::vector<iovec> fragments(1 + 2 * segments);
  Compare(state, [&](const SegmentJob& job) {
    const size_t count = nfsxdr::testing::FloorEncodeSegments(job.offset, job.segments, job.eof,
                                                              headers.data(), fragments.data());
    return nfsxdr::Bytes(std::span(fragments).first(count));
  });
}
BENCHMARK_REGISTER_F(SegmentBenchmark, Floor)->Apply(SegmentBenchmark::UsualShapes);

}  // namespace

BENCHMARK_MAIN();
