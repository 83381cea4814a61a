// LayoutError: the rule that a layout, a device or a commit list breaks, and where.
#ifndef NFSXDR_PNFS_LAYOUT_ERROR_H_
#define NFSXDR_PNFS_LAYOUT_ERROR_H_

#include <cstdint>
#include <optional>
#include <string>

#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/error.h"
#include "nfsxdr/xdr/value_or.h"  // IWYU pragma: export

namespace nfsxdr {

// What can be wrong with a layout, a device or a commit list. ToString() of a LayoutError gives the
// details, and the section of the RFC.
enum class LayoutRule : uint8_t {
  kOk,                    // no rule is broken
  kXdr,                   // a body is malformed, or cannot be encoded
  kWrongType,             // the layout type is not the one expected
  kBodyNotEmpty,          // a body that must be empty is not
  kBadBlockSize,          // the BlockGeometry is invalid
  kMissingDevice,         // the layout names a device that was not given
  kNoSegments,            // there is no segment
  kSegmentIomode,         // a segment's iomode is not allowed here
  kSegmentRange,          // a segment's length is zero, or overflows
  kSegmentGap,            // a gap precedes a segment
  kSegmentOverlap,        // a segment overlaps the one before
  kStartsAfterRequest,    // the layout starts after the requested offset
  kShorterThanMinimum,    // the layout ends short of loga_minlength
  kNoExtents,             // there is no extent in the layout's range
  kFirstExtent,           // the first extent does not contain the requested offset
  kExtentState,           // an extent's state is not allowed with this iomode
  kExtentEmpty,           // an extent's length is zero
  kExtentOverflow,        // an extent ends past 2^64
  kExtentAlignment,       // an extent is not aligned to blocks or sectors
  kExtentOrder,           // an extent is out of order
  kExtentGap,             // a gap precedes an extent
  kExtentOverlap,         // an extent overlaps an earlier one
  kSourceUncovered,       // READ_DATA in a writable layout is not covered by INVALID_DATA
  kExtentOutsideVolume,   // an extent's storage passes the end of its volume
  kNoVolumes,             // a device has no volume
  kTooManyVolumes,        // it has more than the 1024 that a builder checks
  kVolumeType,            // a volume's type is unknown
  kVolumeReference,       // a volume refers to one that does not precede it
  kVolumeDepth,           // volumes nest more than 64 deep
  kNoMembers,             // a concatenation or stripe has no member
  kZeroVolumeStripeUnit,  // a striped volume's unit is zero
  kUnequalMembers,        // the members of a stripe differ in size
  kSliceOutsideVolume,    // a slice passes the end of its volume
  kVolumeOverflow,        // a volume's size overflows
  kUnknownVolumeSize,     // a concatenation needs a size that Device::volume_sizes lacks
  kZeroStripeUnit,        // the stripe unit is zero
  kNoStripes,             // there is no stripe index
  kNoAddresses,           // a data server has no address
  kStripeIndex,           // a stripe names a data server that does not exist
  kFirstStripeIndex,      // the first stripe index is out of range
  kPatternOffset,         // the pattern starts after the segment does
  kFilehandleCount,       // the number of filehandles does not suit the stripes
  kFilehandleReused,      // two dense stripes share a data server and a filehandle
  kTooManyPaths,          // dense stripes have more than 4096 addresses in all
  kNoMirrors,             // there is no mirror
  kMirrorWidth,           // a mirror has no data server, or not as many as the first
  kNeedlessStripeUnit,    // there is one stripe, but the stripe unit is not zero
  kNoVersions,            // a device offers no version of NFS
  kVersion3,              // NFSv3 is offered with a minor version or tight coupling
  kVersionCount,          // there is not one filehandle for each version
  kLooseStateid,          // loose coupling comes without the anonymous stateid
  kCommitRange,           // the committed range overflows
  kLastWriteOutside,      // the last write offset is outside that range
  kCommitState,           // an entry's state is not READ_WRITE_DATA
  kCommitAlignment,       // an entry is empty, overflows, or is not whole blocks
  kCommitOrder,           // an entry overlaps another, or is out of order
  kNoUsableVersion,       // no version that the client speaks has a filehandle that fits it
  kNoUsableAddress,       // no address is valid and has the client's netid
};

// The rule that a layout, a device or a commit list breaks, and where; or nothing, if ok(). It does
// not borrow the message. ToString() prints it.
struct [[nodiscard]] LayoutError {
  LayoutRule rule = LayoutRule::kOk;  // what is wrong
  Layouttype4 type{};                 // of the layout
  // The index of the segment, extent, volume, stripe, mirror or data server that the rule is about.
  // For kXdr, the offset in the body.
  uint32_t index = 0;
  // The offset, size, count or state that breaks the rule.
  uint64_t value = 0;
  // For a rule about a device, its place among those given to Create().
  std::optional<uint32_t> device{};
  // For kXdr: what is malformed.
  ErrorCode xdr_code = ErrorCode::kOk;
  // For kXdr: the RFC's name for the field, or null if it is not known.
  const char* field = nullptr;

  // Whether no rule is broken.
  bool ok() const { return rule == LayoutRule::kOk; }
};

// The error in words, for example "extent 1: overlaps an earlier one, at file offset 0 (RFC 5663
// section 2.3.1)".
std::string ToString(const LayoutError& error);

// A T, or the LayoutError that kept one from being made.
template <class T>
using LayoutOr = ValueOr<T, LayoutError>;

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
