#include "benchmarks/codec/rows.h"

#include <vector>

#include "benchmarks/support/comparison.h"
#include "benchmarks/support/paged.h"

namespace nfsxdr::bench {

void ComparePaged(benchmark::State& state, const Bytes& message,
                  const std::function<uint64_t(const Bytes&)>& decode, double at_most) {
  const std::vector<std::byte> copy = CopyOf(message);
  const Paged pages(copy);
  const Bytes flat(copy);
  const Bytes paged(pages.fragments());
  if (!Require(state, decode(flat) != 0 && decode(flat) == decode(paged), "the values differ"))
    return;
  Compare(state, [&] { return decode(paged); },
          {Floor("flat input", [&] { return decode(flat); }, at_most)});
}

void AddRows() {
  AddLinuxRows();
  AddSegmentRows();
  AddIoCompoundRows();
  AddOpenRows();
  AddReaddirRows();
  AddMemoryRows();
  AddFileRows();
  AddScalingRows();
}

}  // namespace nfsxdr::bench
