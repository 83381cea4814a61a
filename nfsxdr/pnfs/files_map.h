// FilesMap: from file ranges to data servers, under a files layout (RFC 5661 §13.4).
#ifndef NFSXDR_PNFS_FILES_MAP_H_
#define NFSXDR_PNFS_FILES_MAP_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "nfsxdr/pnfs/layout_error.h"
#include "nfsxdr/pnfs/plan.h"
#include "nfsxdr/proto/layouts.h"

namespace nfsxdr {
namespace internal {

struct FilesPattern;

struct FilesPlanner {
  IoStep Next();

  const FilesPattern* pattern;
  StepKind kind;
  Interval left;
};

}  // namespace internal

using FilesPlan = Plan<internal::FilesPlanner>;

// Immutable, so threads may share one. Copies share their state, and borrow nothing.
class FilesMap {
 public:
  // A dense layout's stripes may have 4096 addresses in all.
  static LayoutOr<FilesMap> Create(const Layout4& layout, std::span<const Device> devices);

  // One step for each stripe unit. Bytes before the pattern offset are unmapped.
  FilesPlan PlanRead(FileRange range) const {
    return FilesPlan({pattern_.get(), StepKind::kRead, internal::Interval::Of(range)});
  }
  FilesPlan PlanWrite(FileRange range) const {
    return FilesPlan({pattern_.get(), StepKind::kWrite, internal::Interval::Of(range)});
  }

  // The addresses of each data server, by a step's target.
  std::span<const MultipathList4> data_servers() const;
  // For the flags in its `util`.
  const Nfsv41FileLayout4& layout() const;

 private:
  explicit FilesMap(std::shared_ptr<const internal::FilesPattern> pattern)
      : pattern_(std::move(pattern)) {}

  std::shared_ptr<const internal::FilesPattern> pattern_;
};

}  // namespace nfsxdr

#endif  // NFSXDR_PNFS_FILES_MAP_H_
