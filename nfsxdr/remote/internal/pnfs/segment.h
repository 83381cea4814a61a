// LayoutSegment: one segment of a files or flexible files layout, with its data servers.
#ifndef NFSXDR_REMOTE_INTERNAL_PNFS_SEGMENT_H_
#define NFSXDR_REMOTE_INTERNAL_PNFS_SEGMENT_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "nfsxdr/pnfs/files_map.h"
#include "nfsxdr/pnfs/flex_map.h"
#include "nfsxdr/remote/internal/pnfs/server_pool.h"

namespace nfsxdr::internal::remote {

class LayoutSegment {
 public:
  // What a step's `target` names.
  struct Target {
    bool IsUp(ClientTime now) const {
      return now >= down_until && (file.server == nullptr || now >= file.server->down_until);
    }

    DataFile file{};
    ClientError unusable{};  // why it has no server
    ClientTime down_until{};
  };

  static ClientOr<std::shared_ptr<LayoutSegment>> Create(const Layout4& layout,
                                                         std::span<const Device> devices,
                                                         ServerPool& pool);

  bool Maps(StepKind kind, uint64_t offset) const { return !Plan(kind, {offset, 1}).empty(); }
  // The steps for a first part of `range`, each with all its mirrors if it is a write. There are
  // none if its first byte is not mapped.
  std::vector<IoStep> Plan(StepKind kind, FileRange range) const;
  // The targets that can be read in place of the step's, which comes first.
  std::vector<uint32_t> MirrorsOf(const IoStep& step) const;
  DataFile FileOf(const IoStep& step, uint32_t target, const NfsFh4& opened) const;
  // How many pieces of `size` must be under way to give each data server `depth` of them.
  size_t Window(size_t depth, size_t size) const;

  std::vector<Target> targets;
  bool commits_through_metadata = false;
  bool needs_layoutcommit = true;

 private:
  ClientError TakeFiles(const Layout4& layout, std::span<const Device> devices, ServerPool& pool);
  ClientError TakeFlex(const Layout4& layout, std::span<const Device> devices, ServerPool& pool);

  std::optional<FilesMap> files_;
  std::optional<FlexMap> flex_;
  size_t width_ = 1;
  uint64_t unit_ = 0;
};

using SegmentPtr = std::shared_ptr<LayoutSegment>;

inline ClientError BadLayout(const LayoutError& error) {
  return {ClientError::Kind::kBadReply, "the layout is not valid: " + ToString(error)};
}

}  // namespace nfsxdr::internal::remote

#endif  // NFSXDR_REMOTE_INTERNAL_PNFS_SEGMENT_H_
