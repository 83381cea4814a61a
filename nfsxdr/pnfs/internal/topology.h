// A block or SCSI device's volumes, from an offset in the root to one in a leaf.
#ifndef NFSXDR_PNFS_INTERNAL_TOPOLOGY_H_
#define NFSXDR_PNFS_INTERNAL_TOPOLOGY_H_

#include <cstdint>
#include <vector>

#include "nfsxdr/pnfs/internal/volume_rules.h"
#include "nfsxdr/pnfs/layout_error.h"
#include "nfsxdr/pnfs/plan.h"

namespace nfsxdr::internal {

class Topology {
 public:
  LayoutError Load(const Device& device, Layouttype4 type);

  bool loaded() const { return !nodes_.empty(); }
  // kUnknownSize if no leaf's size bounds it.
  uint64_t size() const { return size_; }

  // Takes `step.target_offset` from the root down to a leaf, names the leaf, and shortens the step
  // to what is contiguous there. The step must lie within size().
  void Resolve(IoStep& step) const;

 private:
  struct Member {
    uint32_t volume;
    uint64_t start;  // in a concatenation
  };
  struct Node {
    Volume::Kind kind;
    uint64_t start_or_unit;
    size_t first_member;
    size_t member_count;
  };

  template <class Address>
  LayoutError LoadAs(const Device& device);
  void Append(const Volume& volume, const std::vector<VolumeFacts>& facts);
  LayoutError CheckStartsKnown(Layouttype4 type, const std::vector<VolumeFacts>& facts) const;

  std::vector<Node> nodes_;
  std::vector<Member> members_;
  uint64_t size_ = 0;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_PNFS_INTERNAL_TOPOLOGY_H_
