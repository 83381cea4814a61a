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

// The steps of a read or write under a flexible files layout; see Plan.
using FlexPlan = Plan<internal::FlexPlanner>;

// Says which data servers have a file's bytes, under one segment of a flexible files layout. It is
// immutable, so threads may share one. Copies share their state, and borrow nothing.
class FlexMap {
 public:
  // Checks a segment, and copies it. A client may fetch a device only when it first needs it, so
  // `devices` may lack some; those that it holds are checked too. Returns the map, or the rule that
  // is broken.
  static LayoutOr<FlexMap> Create(const Layout4& layout, std::span<const Device> devices);

  // Returns one kRead step for each stripe unit in `range`: from `mirror`, or else from the mirror
  // whose data server has the highest efficiency. All is kUnmapped for a mirror that does not
  // exist, and for a writable layout with FF_FLAGS_NO_READ_IO. The plan borrows this map.
  FlexPlan PlanRead(FileRange range, std::optional<uint32_t> mirror = {}) const {
    return FlexPlan({pattern_.get(), StepKind::kRead, internal::Interval::Of(range), mirror});
  }
  // Returns a kWrite step for each stripe unit and each mirror; under FF_FLAGS_WRITE_ONE_MIRROR,
  // only for the most efficient. All is kUnmapped if the layout is only for reading. The plan
  // borrows this map.
  FlexPlan PlanWrite(FileRange range) const {
    return FlexPlan({pattern_.get(), StepKind::kWrite, internal::Interval::Of(range), {}});
  }

  // The data servers, for RouteTo(). A step's `target` is an index into them: mirror * width() +
  // stripe. They lie in the map.
  std::span<const FfDataServer4> data_servers() const;
  // How many data servers each mirror has.
  size_t width() const;
  // The decoded layout, for its flags and its hint. It lies in the map.
  const FfLayout4& layout() const;

 private:
  explicit FlexMap(std::shared_ptr<const internal::FlexPattern> pattern)
      : pattern_(std::move(pattern)) {}

  std::shared_ptr<const internal::FlexPattern> pattern_;
};

}  // namespace nfsxdr

#endif  // NFSXDR_PNFS_FLEX_MAP_H_
