// How the cost of a block layout grows with its extents. Each figure is nanoseconds of CPU for one
// extent, look-up or write, so a column that grows like log n, or less, is n log n in all.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <random>
#include <vector>

#include "benchmarks/pnfs/long_layout.h"

namespace nfsxdr::bench {
namespace {

// `work` returns whether it did what it should. The best of three.
template <class Work>
void PrintCost(size_t count, Work work) {
  const size_t repeats = std::max<size_t>(1, 200'000 / count);
  double best = 1e30;
  for (int round = 0; round < 3; ++round) {
    const std::clock_t start = std::clock();
    for (size_t repeat = 0; repeat < repeats; ++repeat) {
      if (work()) continue;
      std::fputs("\nthe result is wrong\n", stderr);
      std::exit(1);
    }
    best = std::min(best, static_cast<double>(std::clock() - start));
  }
  std::printf(" %10.1f", best * 1e9 / CLOCKS_PER_SEC / static_cast<double>(repeats * count));
}

bool LookUpEach(const BlockMap& map, std::span<const BlockExtent> extents) {
  return std::all_of(extents.begin(), extents.end(), [&](const BlockExtent& extent) {
    const IoStep step = *map.PlanRead({extent.file_offset, extent.length}).begin();
    return step.range.length == extent.length;
  });
}

bool WriteEachAndCommit(const BlockMap& map, std::span<const BlockExtent> extents) {
  WriteTracker tracker(map);
  for (const BlockExtent& extent : extents) tracker.RecordWrite({extent.file_offset, 1});
  while (tracker.NeedsCommit()) {
    InlineXdrBuf<65536> buf;
    Encoder encoder(buf);
    const std::optional<CommitBatch> batch = tracker.EncodeCommit(encoder, {});
    if (!batch) return false;
    tracker.RecordCommit(*batch);
  }
  return true;
}

void PrintRow(size_t count) {
  std::vector<BlockExtent> extents = MakeExtents(count);
  std::vector<std::byte> wire = EncodeLayout(extents);
  std::printf("%9zu", count);
  PrintCost(count, [&] { return EncodeLayout(extents, wire) != 0; });
  PrintCost(count,
            [&] { return WalkExtents(DecodeSegment(wire), {}, [](const BlockExtent&) {}).ok(); });
  PrintCost(count, [&] { return MapOf(wire).ok(); });
  const BlockMap map = *MapOf(wire);
  std::shuffle(extents.begin(), extents.end(), std::mt19937(1));
  PrintCost(count, [&] { return LookUpEach(map, extents); });
  PrintCost(count, [&] { return WriteEachAndCommit(map, extents); });
  std::puts("");
}

}  // namespace
}  // namespace nfsxdr::bench

int main() {
  std::printf(
      "ns for each extent; look-ups and writes in random order\n%9s %10s %10s %10s %10s %10s\n",
      "extents", "encode", "check", "map", "look up", "track");
  for (size_t count = 1000; count <= 1'000'000; count *= 10) nfsxdr::bench::PrintRow(count);
}
