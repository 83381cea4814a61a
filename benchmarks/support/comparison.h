// Times our code beside others that do the same work, and reports ratios.
//
// The contenders take turns in batches of about 0.3 ms, and each round gives one ratio, so a slow
// spell of the machine touches both sides alike. scripts/bench prints the counters as a table.
#ifndef BENCHMARKS_SUPPORT_COMPARISON_H_
#define BENCHMARKS_SUPPORT_COMPARISON_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "benchmark/benchmark.h"

namespace nfsxdr::bench {

// Does one contender's work so many times.
class Work {
 public:
  // `once` must return something that depends on all that it read, or else write to memory.
  template <class Once>
  Work(Once once)  // NOLINT(*-explicit-*)
      : repeat_([once](size_t times) mutable {
          for (; times != 0; --times) {
            benchmark::DoNotOptimize(Call(once));
            benchmark::ClobberMemory();
          }
        }) {}

  void operator()(size_t times) const { repeat_(times); }

 private:
  // Out of line, so that nothing is hoisted from one repeat to the next.
  template <class Once>
  [[gnu::noinline, gnu::aligned(64)]] static auto Call(Once& once) {
    benchmark::ClobberMemory();
    return once();
  }

  std::function<void(size_t)> repeat_;
};

struct Rival {
  std::string name;
  Work work;
  bool is_floor;
  double target;  // 0 if there is none
};

// The ratio is our time over theirs, and should be at most `at_most`.
inline Rival Floor(std::string name, Work work, double at_most = 0) {
  return {std::move(name), std::move(work), true, at_most};
}
// The ratio is their time over ours, and should be at least `at_least`.
inline Rival Peer(std::string name, Work work, double at_least = 0) {
  return {std::move(name), std::move(work), false, at_least};
}

// Fails the benchmark, and so the program, unless `holds`. Check that the work is the same first.
[[nodiscard]] bool Require(benchmark::State& state, bool holds, const char* what);

void Compare(benchmark::State& state, const Work& ours, const std::vector<Rival>& rivals);

// NFSXDR_BENCH_ROUNDS sets it. With 1, a run only checks that the work is the same.
int64_t Rounds();

// Adds a row, whose body calls Compare().
void AddRow(const std::string& name, std::function<void(benchmark::State&)> body);

// Each benchmark program defines this, and links this library's main().
void AddRows();

}  // namespace nfsxdr::bench

#endif  // BENCHMARKS_SUPPORT_COMPARISON_H_
