#include "nfsxdr/testing/segment_benchmark.h"

#include <algorithm>
#include <chrono>
#include <string>
#include <vector>

#include "nfsxdr/nfs4/reads/segment_writer.h"

namespace nfsxdr::testing {
namespace {

using Encode = std::function<Bytes(const SegmentJob&)>;

constexpr int64_t kMaxSegments = 65536;
constexpr int64_t kMaxBytes = int64_t{1} << 30;
constexpr int kRounds = 25;
constexpr double kBatchNanoseconds = 2e5;

// A job, and the memory in which the two rivals encode it. They make their Bytes as a user's
// encoder must, by adding up the fragments, so that the same code has the same time in any row.
class Workload {
 public:
  Workload(size_t count, uint32_t length)
      : data_((count + 1) / 2 * length),
        scratch_(8 + count * 24 + data_.size()),
        fragments_(2 + 2 * count),
        buf_({.scratch = scratch_, .fragments = fragments_}),
        request_{.offset = uint64_t{1} << 33, .count = static_cast<uint32_t>(count * length)} {
    for (size_t i = 0; i < data_.size(); ++i) data_[i] = static_cast<std::byte>(1 + i % 251);
    for (size_t i = 0; i < count; ++i) {
      segments_.push_back({i % 2 == 0 ? &data_[i / 2 * length] : nullptr, length});
    }
    job_ = {.offset = request_.offset, .segments = segments_, .eof = true};
    job_.encoded_size = EncodeUnchecked().size();
  }

  const SegmentJob& job() const { return job_; }

  Bytes EncodeChecked() {
    Encoder encoder(buf_);
    SegmentWriter writer(encoder, request_, request_.offset + request_.count);
    for (const PlainSegment segment : job_.segments) {
      segment.data != nullptr ? writer.AppendData(Bytes(segment.data, segment.length))
                              : writer.AppendHole(segment.length);
    }
    if (writer.Finish() != Nfsstat4::kOk || !encoder.Finish()) return {};
    return buf_.bytes();
  }

  Bytes EncodeUnchecked() {
    const size_t count = FloorEncodeSegments(job_.offset, job_.segments, job_.eof, scratch_.data(),
                                             fragments_.data());
    return std::span(fragments_).first(count);
  }

 private:
  std::vector<std::byte> data_;
  std::vector<std::byte> scratch_;
  std::vector<iovec> fragments_;
  XdrBuf buf_;
  ReadPlus4Args request_;
  std::vector<PlainSegment> segments_;
  SegmentJob job_;
};

double NanosecondsEach(const Encode& encode, const SegmentJob& job, size_t times) {
  const auto start = std::chrono::steady_clock::now();
  for (size_t i = 0; i < times; ++i) {
    benchmark::DoNotOptimize(encode(job));
    benchmark::ClobberMemory();
  }
  const std::chrono::duration<double, std::nano> spent = std::chrono::steady_clock::now() - start;
  return spent.count() / static_cast<double>(times);
}

// They take turns, so that a slow spell of the machine touches all alike. Each keeps its best.
void ReportSideBySide(benchmark::State& state, const Encode (&encoders)[3], const SegmentJob& job) {
  double best[3];
  for (size_t i = 0; i < 3; ++i) best[i] = NanosecondsEach(encoders[i], job, 1);
  for (int round = 0; round < kRounds; ++round) {
    for (size_t i = 0; i < 3; ++i) {
      const auto times = static_cast<size_t>(1 + kBatchNanoseconds / (1 + best[i]));
      best[i] = std::min(best[i], NanosecondsEach(encoders[i], job, times));
    }
  }
  state.counters["yours_ns"] = best[0];
  state.counters["nfsxdr_ns"] = best[1];
  state.counters["floor_ns"] = best[2];
  state.counters["x_nfsxdr"] = best[0] / best[1];
  state.counters["x_floor"] = best[0] / best[2];
}

}  // namespace

void SegmentBenchmark::UsualShapes(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgNames({"segments", "bytes"})->ArgsProduct({{1, 16, 256}, {4, 4096}});
}

void SegmentBenchmark::Compare(benchmark::State& state, const Encode& encode) {
  const int64_t count = state.range(0);
  const int64_t length = state.range(1);
  if (count < 1 || count > kMaxSegments || length < 1 || length > kMaxBytes / count) {
    return state.SkipWithError("it takes 1 to 65536 segments, of 1 byte or more and 1 GiB in all");
  }
  Workload workload(static_cast<size_t>(count), static_cast<uint32_t>(length));
  const SegmentJob& job = workload.job();
  const Encode encoders[] = {encode, [&](const SegmentJob&) { return workload.EncodeChecked(); },
                             [&](const SegmentJob&) { return workload.EncodeUnchecked(); }};

  std::vector<std::byte> expected(job.encoded_size);
  workload.EncodeUnchecked().CopyTo(expected);
  if (workload.EncodeChecked() != Bytes(expected)) {
    return state.SkipWithError("nfsxdr's bytes differ from the floor's");
  }
  if (const Bytes theirs = encode(job); theirs != Bytes(expected)) {
    std::vector<std::byte> flat(theirs.size());
    theirs.CopyTo(flat);
    const auto differs = std::mismatch(flat.begin(), flat.end(), expected.begin(), expected.end());
    const std::string offset = std::to_string(differs.first - flat.begin());
    return state.SkipWithError(
        std::string("your bytes differ from offset ").append(offset).c_str());
  }

  while (state.KeepRunning()) {
    benchmark::DoNotOptimize(encode(job));
    benchmark::ClobberMemory();
  }
  ReportSideBySide(state, encoders, job);
#ifndef __OPTIMIZE__
  state.SetLabel("nfsxdr was built without optimisation");
#endif
}

}  // namespace nfsxdr::testing
