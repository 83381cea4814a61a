// FlexMap: from file ranges to mirrors and stripes, under a flexible files layout (RFC 8435).
#ifndef NFSXDR_PNFS_FLEX_MAP_H_
#define NFSXDR_PNFS_FLEX_MAP_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "nfsxdr/pnfs/layout_error.h"
#include "nfsxdr/pnfs/plan.h"
#include "nfsxdr/proto/layouts.h"

namespace nfsxdr {
namespace internal {

struct FlexPattern;

struct FlexPlanner {
  IoStep Next();

  const FlexPattern* pattern;
  StepKind kind;
  Interval left;
  std::optional<uint32_t> chosen_mirror;
  uint32_t next_mirror = 0;
};

}  // namespace internal

using FlexPlan = Plan<internal::FlexPlanner>;

// Immutable, so threads may share one. Copies share their state, and borrow nothing.
class FlexMap {
 public:
  // A client may fetch a device only when it first needs it, so `devices` may lack some. Those that
  // it holds are checked against their data servers.
  static LayoutOr<FlexMap> Create(const Layout4& layout, std::span<const Device> devices);

  // Reads each stripe unit from `mirror`, or else from the mirror whose data server has the highest
  // efficiency. All is unmapped for a mirror that does not exist, and under FF_FLAGS_NO_READ_IO.
  FlexPlan PlanRead(FileRange range, std::optional<uint32_t> mirror = {}) const {
    return FlexPlan({pattern_.get(), StepKind::kRead, internal::Interval::Of(range), mirror});
  }
  // Writes each stripe unit to every mirror; under FF_FLAGS_WRITE_ONE_MIRROR, to the most
  // efficient.
  FlexPlan PlanWrite(FileRange range) const {
    return FlexPlan({pattern_.get(), StepKind::kWrite, internal::Interval::Of(range), {}});
  }

  // By a step's target, which is mirror * width() + stripe.
  std::span<const FfDataServer4> data_servers() const;
  size_t width() const;
  // For its flags and its hint.
  const FfLayout4& layout() const;

 private:
  explicit FlexMap(std::shared_ptr<const internal::FlexPattern> pattern)
      : pattern_(std::move(pattern)) {}

  std::shared_ptr<const internal::FlexPattern> pattern_;
};

}  // namespace nfsxdr

#endif  // NFSXDR_PNFS_FLEX_MAP_H_
