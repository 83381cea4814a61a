#include "benchmarks/support/comparison.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>

namespace nfsxdr::bench {
namespace {

constexpr double kBatchSeconds = 300e-6;
constexpr int kDefaultRounds = 301;

bool any_row_failed = false;

class Contender {
 public:
  explicit Contender(const Work& work) : work_(&work) {
    (*work_)(1);
    while (Time() * static_cast<double>(batch_) < kBatchSeconds) batch_ *= 2;
  }

  // Warms the caches first, since another contender has just used them.
  double Measure() {
    (*work_)(std::max<size_t>(batch_ / 8, 1));
    return seconds_.emplace_back(Time());
  }
  const std::vector<double>& seconds() const { return seconds_; }

 private:
  double Time() const {
    const auto start = std::chrono::steady_clock::now();
    (*work_)(batch_);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    return taken.count() / static_cast<double>(batch_);
  }

  const Work* work_;
  size_t batch_ = 1;
  std::vector<double> seconds_;
};

double Quantile(std::vector<double> values, double share) {
  std::sort(values.begin(), values.end());
  return values[static_cast<size_t>(share * static_cast<double>(values.size() - 1))];
}

void Report(benchmark::State& state, const Rival& rival, const Contender& ours,
            const Contender& theirs) {
  std::vector<double> ratios;
  for (size_t round = 0; round < ours.seconds().size(); ++round) {
    const double slowdown = ours.seconds()[round] / theirs.seconds()[round];
    ratios.push_back(rival.is_floor ? slowdown : 1 / slowdown);
  }
  const std::string prefix = (rival.is_floor ? "floor:" : "peer:") + rival.name + ":";
  state.counters[prefix + "ns"] = Quantile(theirs.seconds(), 0.5) * 1e9;
  state.counters[prefix + "ratio"] = Quantile(ratios, 0.5);
  state.counters[prefix + "q1"] = Quantile(ratios, 0.25);
  state.counters[prefix + "q3"] = Quantile(ratios, 0.75);
  if (rival.target != 0) state.counters[prefix + "target"] = rival.target;
}

}  // namespace

bool Require(benchmark::State& state, bool holds, const char* what) {
  if (!holds) {
    any_row_failed = true;
    state.SkipWithError(what);
  }
  return holds;
}

void Compare(benchmark::State& state, const Work& ours, const std::vector<Rival>& rivals) {
  Contender us(ours);
  std::vector<Contender> others;
  others.reserve(rivals.size());
  for (const Rival& rival : rivals) others.emplace_back(rival.work);
  for ([[maybe_unused]] auto round : state) {
    state.SetIterationTime(us.Measure());
    for (Contender& other : others) other.Measure();
  }
  state.counters["ns"] = Quantile(us.seconds(), 0.5) * 1e9;
  for (size_t index = 0; index < rivals.size(); ++index)
    Report(state, rivals[index], us, others[index]);
}

int64_t Rounds() {
  const char* rounds = std::getenv("NFSXDR_BENCH_ROUNDS");
  return rounds != nullptr ? std::max(std::strtol(rounds, nullptr, 10), 1L) : kDefaultRounds;
}

void AddRow(const std::string& name, std::function<void(benchmark::State&)> body) {
  benchmark::RegisterBenchmark(name.c_str(), std::move(body))
      ->UseManualTime()
      ->Iterations(Rounds());
}

}  // namespace nfsxdr::bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  nfsxdr::bench::AddRows();
  const size_t rows = benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return rows == 0 || nfsxdr::bench::any_row_failed ? 1 : 0;
}
