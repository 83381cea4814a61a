// The rules of block (RFC 5663 §2.2.2) and SCSI (RFC 8154 §2.3.2) volume topologies.
#ifndef NFSXDR_PNFS_INTERNAL_VOLUME_RULES_H_
#define NFSXDR_PNFS_INTERNAL_VOLUME_RULES_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "nfsxdr/pnfs/layout_error.h"
#include "nfsxdr/proto/layouts.h"

namespace nfsxdr::internal {

inline constexpr uint8_t kMaxVolumeDepth = 64;

// What the two layout types' volumes have in common.
struct Volume {
  enum class Kind : uint8_t { kLeaf, kSlice, kConcat, kStripe, kUnknown };

  Kind kind = Kind::kUnknown;
  uint64_t start = 0;   // of a slice
  uint64_t length = 0;  // of a slice or a stripe unit; the type of an unknown volume
  uint32_t sliced = 0;
  List<uint32_t> members{};
};

Volume Generalize(const PnfsBlockVolume4& volume);
Volume Generalize(const PnfsScsiVolume4& volume);

// The protocol does not carry the size of a leaf.
inline constexpr uint64_t kUnknownSize = UINT64_MAX;

struct VolumeFacts {
  uint64_t size;
  uint8_t depth;
};

// Checks the last of the volumes that `facts` stands for, and fills in its entry. A leaf keeps the
// size that it has there.
LayoutError MeasureVolume(const Volume& volume, Layouttype4 type, std::span<VolumeFacts> facts);

// For builders, which keep the facts on the stack.
inline constexpr size_t kMaxBuiltVolumes = 1024;

LayoutError CheckDevice(const PnfsBlockDeviceaddr4& device);
LayoutError CheckDevice(const PnfsScsiDeviceaddr4& device);

}  // namespace nfsxdr::internal

#endif  // NFSXDR_PNFS_INTERNAL_VOLUME_RULES_H_
