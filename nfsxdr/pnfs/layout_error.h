// LayoutError: the rule that a layout, a device or a commit list breaks, and where.
#ifndef NFSXDR_PNFS_LAYOUT_ERROR_H_
#define NFSXDR_PNFS_LAYOUT_ERROR_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/error.h"

namespace nfsxdr {

// ToString() gives each in words, with its section of the RFC.
enum class LayoutRule : uint8_t {
  kOk,
  // Bodies and arguments.
  kXdr,
  kWrongType,
  kBodyNotEmpty,
  kBadBlockSize,
  kMissingDevice,
  // The segments of a LAYOUTGET result.
  kNoSegments,
  kSegmentIomode,
  kSegmentRange,
  kSegmentGap,
  kSegmentOverlap,
  kStartsAfterRequest,
  kShorterThanMinimum,
  // Extents.
  kNoExtents,
  kFirstExtent,
  kExtentState,
  kExtentEmpty,
  kExtentOverflow,
  kExtentAlignment,
  kExtentOrder,
  kExtentGap,
  kExtentOverlap,
  kSourceUncovered,
  kExtentOutsideVolume,
  // Volumes.
  kNoVolumes,
  kTooManyVolumes,
  kVolumeType,
  kVolumeReference,
  kVolumeDepth,
  kNoMembers,
  kZeroVolumeStripeUnit,
  kUnequalMembers,
  kSliceOutsideVolume,
  kVolumeOverflow,
  kUnknownVolumeSize,
  // Files and flexible files.
  kZeroStripeUnit,
  kNoStripes,
  kNoAddresses,
  kStripeIndex,
  kFirstStripeIndex,
  kPatternOffset,
  kFilehandleCount,
  kFilehandleReused,
  kTooManyPaths,
  kNoMirrors,
  kMirrorWidth,
  kNeedlessStripeUnit,
  kNoVersions,
  kVersion3,
  kVersionCount,
  kLooseStateid,
  // LAYOUTCOMMIT.
  kCommitRange,
  kLastWriteOutside,
  kCommitState,
  kCommitAlignment,
  kCommitOrder,
  // Routes to flexible files data servers.
  kNoUsableVersion,
  kNoUsableAddress,
};

struct [[nodiscard]] LayoutError {
  LayoutRule rule = LayoutRule::kOk;
  Layouttype4 type{};
  // Of the segment, extent, volume, stripe, mirror or data server that the rule is about. For kXdr,
  // the offset in the body.
  uint32_t index = 0;
  // The offset, size, count or state that breaks the rule.
  uint64_t value = 0;
  // For a rule about a device, its place among those given to Create().
  std::optional<uint32_t> device{};
  // Only for kXdr. `field` may be null.
  ErrorCode xdr_code = ErrorCode::kOk;
  const char* field = nullptr;

  bool ok() const { return rule == LayoutRule::kOk; }
};

// For example "extent 1: overlaps the one before, at file offset 0 (RFC 5663 section 2.3.1)".
std::string ToString(const LayoutError& error);

// A value, or why there is none.
template <class T>
class [[nodiscard]] LayoutOr {
 public:
  LayoutOr(T value) : value_(std::move(value)) {}        // NOLINT(*-explicit-*)
  LayoutOr(const LayoutError& error) : error_(error) {}  // NOLINT(*-explicit-*)

  bool ok() const { return value_.has_value(); }
  const LayoutError& error() const { return error_; }

  // Only if ok().
  const T& operator*() const& { return *value_; }
  T operator*() && { return *std::move(value_); }
  const T* operator->() const { return &*value_; }

 private:
  std::optional<T> value_;
  LayoutError error_;
};

namespace internal {

inline LayoutError Broken(LayoutRule rule, Layouttype4 type, uint64_t index = 0,
                          uint64_t value = 0) {
  return {.rule = rule, .type = type, .index = static_cast<uint32_t>(index), .value = value};
}

// Keeps the innermost name of the error's path.
LayoutError FromXdrError(Layouttype4 type, const Error& error);

}  // namespace internal
}  // namespace nfsxdr

#endif  // NFSXDR_PNFS_LAYOUT_ERROR_H_
