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

// The steps of a read or write under a files layout; see Plan.
using FilesPlan = Plan<internal::FilesPlanner>;

// Says which data server has a file's bytes, under one segment of a files layout. It is immutable,
// so threads may share one. Copies share their state, and borrow nothing.
class FilesMap {
 public:
  // Checks a segment and its device, which `devices` must hold, and copies what it needs of them. A
  // dense layout's stripes may have 4096 addresses in all. Returns the map, or the rule that is
  // broken.
  static LayoutOr<FilesMap> Create(const Layout4& layout, std::span<const Device> devices);

  // Returns one kRead step for each stripe unit in `range`. Bytes outside the segment, or before
  // its pattern offset, are kUnmapped. The plan borrows this map.
  FilesPlan PlanRead(FileRange range) const {
    return FilesPlan({pattern_.get(), StepKind::kRead, internal::Interval::Of(range)});
  }
  // The same with kWrite steps. All is kUnmapped if the layout is only for reading.
  FilesPlan PlanWrite(FileRange range) const {
    return FilesPlan({pattern_.get(), StepKind::kWrite, internal::Interval::Of(range)});
  }

  // The addresses of each data server; a step's `target` is an index into them. They lie in the
  // map.
  std::span<const MultipathList4> data_servers() const;
  // The decoded layout, for the flags in its `util`. It lies in the map.
  const Nfsv41FileLayout4& layout() const;

 private:
  explicit FilesMap(std::shared_ptr<const internal::FilesPattern> pattern)
      : pattern_(std::move(pattern)) {}

  std::shared_ptr<const internal::FilesPattern> pattern_;
};

}  // namespace nfsxdr

#endif  // NFSXDR_PNFS_FILES_MAP_H_
