#include "nfsxdr/pnfs/layout_error.h"

#include <string_view>

#include "nfsxdr/xdr/text.h"

namespace nfsxdr {
namespace {

// The same rule has a place in the RFC of each layout type that it applies to.
struct Source {
  const char* usual = nullptr;  // null for a limit or argument of this library
  const char* scsi = nullptr;
  const char* flex = nullptr;
};

constexpr Source kLayoutGet{"5661 section 18.43.3"};
constexpr Source kLayoutCommit{"5661 section 18.42.3"};
constexpr Source kAlignment{"5663 section 2.1", "8154 section 2.1"};
constexpr Source kExtent{"5663 section 2.3", "8154 section 2.4"};
constexpr Source kExtentList{"5663 section 2.3.1", "8154 section 2.4.1"};
constexpr Source kCommitList{"5663 section 2.3.2", "8154 section 2.4.2"};
constexpr Source kTopology{"5663 section 2.2.2", "8154 section 2.3.2"};
constexpr Source kFiles{"5661 section 13.3"};
constexpr Source kFlexLayout{"8435 section 5.1"};
constexpr Source kFlexDevice{"8435 section 4.1"};

// In `text`, '#' stands for the error's index and '%' for its value.
struct Wording {
  std::string_view text;
  Source source{};
};

Wording WordingOf(LayoutRule rule) {
  using R = LayoutRule;
  switch (rule) {
    case R::kOk:
      return {"no error"};
    case R::kXdr:
      return {"malformed body at its offset #"};
    case R::kWrongType:
      return {"layout type % is not the one expected here"};
    case R::kBodyNotEmpty:
      return {"the body must be empty for this layout type, but has % bytes"};
    case R::kBadBlockSize:
      return {
          "% is no block or sector size: each is a power of two from 512, and a block holds whole "
          "sectors"};
    case R::kMissingDevice:
      return {"the layout names a device that was not given, in entry #"};
    case R::kNoSegments:
      return {"the layout has no segments", kLayoutGet};
    case R::kSegmentIomode:
      return {"segment #: iomode % is not allowed here", kLayoutGet};
    case R::kSegmentRange:
      return {"segment #: length % is zero or overflows 64 bits", kLayoutGet};
    case R::kSegmentGap:
      return {"segment #: a gap precedes it, at file offset %", kLayoutGet};
    case R::kSegmentOverlap:
      return {"segment #: overlaps the one before, at file offset %", kLayoutGet};
    case R::kStartsAfterRequest:
      return {"the layout starts at %, after the requested offset", kLayoutGet};
    case R::kShorterThanMinimum:
      return {"the layout ends at %, short of the minimum length", kLayoutGet};
    case R::kNoExtents:
      return {"the layout has no extents in its range", kExtentList};
    case R::kFirstExtent:
      return {"extent #: does not contain the requested offset, %", kExtentList};
    case R::kExtentState:
      return {"extent #: state % is not allowed with this iomode", kExtentList};
    case R::kExtentEmpty:
      return {"extent #: its length is zero", kExtent};
    case R::kExtentOverflow:
      return {"extent #: offset % plus its length overflows 64 bits", kExtent};
    case R::kExtentAlignment:
      return {"extent #: an offset or its length is not aligned to % bytes", kAlignment};
    case R::kExtentOrder:
      return {"extent #: out of order, at file offset %", kExtentList};
    case R::kExtentGap:
      return {"extent #: a gap precedes it, at file offset %", kExtentList};
    case R::kExtentOverlap:
      return {"extent #: overlaps an earlier one, at file offset %", kExtentList};
    case R::kSourceUncovered:
      return {
          "extent #: READ_DATA in a writable layout is not covered by INVALID_DATA at file offset "
          "%",
          kExtentList};
    case R::kExtentOutsideVolume:
      return {"extent #: its storage is out of range of a volume of % bytes", kExtent};
    case R::kNoVolumes:
      return {"there are no volumes", kTopology};
    case R::kTooManyVolumes:
      return {"% volumes are more than a builder checks"};
    case R::kVolumeType:
      return {"volume #: type % is unknown", kTopology};
    case R::kVolumeReference:
      return {
          "volume #: its reference to volume % is out of range or allows a cycle: it must be to a "
          "lower index",
          kTopology};
    case R::kVolumeDepth:
      return {"volume #: nested deeper than the limit of % levels"};
    case R::kNoMembers:
      return {"volume #: has no members", kTopology};
    case R::kZeroVolumeStripeUnit:
      return {"volume #: the stripe unit is zero", kTopology};
    case R::kUnequalMembers:
      return {"volume #: stripe member % differs in size from the others", kTopology};
    case R::kSliceOutsideVolume:
      return {"volume #: the slice is out of range of a volume of % bytes", kTopology};
    case R::kVolumeOverflow:
      return {"volume #: its size overflows 64 bits", kTopology};
    case R::kUnknownVolumeSize:
      return {"volume #: concatenation needs the size of volume %, which was not given"};
    case R::kZeroStripeUnit:
      return {"the stripe unit is zero", {kFiles.usual, nullptr, kFlexLayout.usual}};
    case R::kNoStripes:
      return {"there are no stripe indices", kFiles};
    case R::kNoAddresses:
      return {"data server #: has no address", {kFiles.usual, nullptr, kFlexDevice.usual}};
    case R::kStripeIndex:
      return {"stripe #: data server index % is out of range", kFiles};
    case R::kFirstStripeIndex:
      return {"the first stripe index, %, is out of range", kFiles};
    case R::kPatternOffset:
      return {"the pattern offset, %, lies after the start of the segment",
              {"5661 section 13.4.1"}};
    case R::kFilehandleCount:
      return {"a filehandle count of % does not suit the stripes and their packing", kFiles};
    case R::kFilehandleReused:
      return {"stripe #: shares a data server and a filehandle with stripe %, under dense packing",
              kFiles};
    case R::kTooManyPaths:
      return {"the stripes of a dense layout have more than the limit of % addresses"};
    case R::kNoMirrors:
      return {"there are no mirrors", kFlexLayout};
    case R::kMirrorWidth:
      return {"mirror #: has % data servers, which is none or unlike the first mirror",
              kFlexLayout};
    case R::kNeedlessStripeUnit:
      return {"the stripe unit must be zero with one stripe, but is %", kFlexLayout};
    case R::kNoVersions:
      return {"data server #: its device offers no NFS version", kFlexDevice};
    case R::kVersion3:
      return {"data server #: entry % offers NFSv3 with a minor version or tight coupling",
              kFlexDevice};
    case R::kVersionCount:
      return {"data server #: a filehandle count of % is not one for each version", kFlexLayout};
    case R::kLooseStateid:
      return {"data server #: loose coupling needs the anonymous stateid", kFlexLayout};
    case R::kCommitRange:
      return {"the committed range, from offset %, overflows 64 bits", kLayoutCommit};
    case R::kLastWriteOutside:
      return {"the last write offset, %, is outside the committed range", kLayoutCommit};
    case R::kCommitState:
      return {"commit entry #: state % is not READ_WRITE_DATA", kCommitList};
    case R::kCommitAlignment:
      return {"commit entry #: is empty, overflows, or is not aligned to % bytes", kCommitList};
    case R::kCommitOrder:
      return {"commit entry #: overlaps or is out of order, at file offset %", kCommitList};
    case R::kNoUsableVersion:
      return {"no version of NFS that the client speaks comes with a filehandle that fits it"};
    case R::kNoUsableAddress:
      return {"no address is a valid universal address with the client's netid"};
  }
  return {"unknown rule"};
}

const char* SectionFor(const Source& source, Layouttype4 type) {
  if (type == Layouttype4::kScsi && source.scsi != nullptr) return source.scsi;
  if (type == Layouttype4::kFlexFiles && source.flex != nullptr) return source.flex;
  return source.usual;
}

}  // namespace

std::string ToString(const LayoutError& error) {
  const Wording wording = WordingOf(error.rule);
  std::string text;
  if (error.device) text.append("device ").append(std::to_string(*error.device)).append(", ");
  for (const char c : wording.text) {
    if (c == '#' || c == '%') {
      text.append(std::to_string(c == '#' ? error.index : error.value));
    } else {
      text.push_back(c);
    }
  }
  if (error.rule == LayoutRule::kXdr) {
    if (error.field != nullptr) text.append(", ").append(error.field);
    text.append(": ").append(CauseOf(Error(error.xdr_code, error.index, error.value)));
  }
  if (const char* section = SectionFor(wording.source, error.type)) {
    text.append(" (RFC ").append(section).append(")");
  }
  return text;
}

LayoutError internal::FromXdrError(Layouttype4 type, const Error& error) {
  if (error.ok()) return {};
  LayoutError converted = Broken(LayoutRule::kXdr, type, error.offset(), error.value());
  converted.xdr_code = error.code();
  for (const PathStep& step : error.path()) {
    if (step.name != nullptr) converted.field = step.name;
  }
  return converted;
}

}  // namespace nfsxdr
