#include "nfsxdr/pnfs/internal/volume_rules.h"

namespace nfsxdr::internal {
namespace {

using Kind = Volume::Kind;

template <class WireVolume>
Volume GeneralizeEither(const WireVolume& volume) {
  if (volume.if_simple_info() != nullptr) return {.kind = Kind::kLeaf};
  if (const auto* slice = volume.if_slice_info()) {
    return {.kind = Kind::kSlice,
            .start = slice->start,
            .length = slice->length,
            .sliced = slice->volume};
  }
  if (const auto* concat = volume.if_concat_info())
    return {.kind = Kind::kConcat, .members = concat->volumes};
  if (const auto* stripe = volume.if_stripe_info()) {
    return {.kind = Kind::kStripe, .length = stripe->stripe_unit, .members = stripe->volumes};
  }
  return {.length = static_cast<uint32_t>(volume.type())};
}

class Measurer {
 public:
  Measurer(const Volume& volume, Layouttype4 type, std::span<VolumeFacts> facts)
      : volume_(volume), type_(type), lower_(facts.first(facts.size() - 1)), own_(facts.back()) {}

  LayoutError Measure() {
    own_.depth = 1;
    if (volume_.kind == Kind::kLeaf) return {};
    if (volume_.kind == Kind::kUnknown) return Breaks(LayoutRule::kVolumeType, volume_.length);
    if (volume_.kind == Kind::kSlice) return Slice();
    if (volume_.members.empty()) return Breaks(LayoutRule::kNoMembers);
    for (const uint32_t member : volume_.members) {
      if (const LayoutError error = Refer(member); !error.ok()) return error;
    }
    return volume_.kind == Kind::kConcat ? Concat() : Stripe();
  }

 private:
  LayoutError Breaks(LayoutRule rule, uint64_t value = 0) const {
    return Broken(rule, type_, lower_.size(), value);
  }

  LayoutError Refer(uint32_t member) {
    if (member >= lower_.size()) return Breaks(LayoutRule::kVolumeReference, member);
    if (lower_[member].depth == kMaxVolumeDepth)
      return Breaks(LayoutRule::kVolumeDepth, kMaxVolumeDepth);
    own_.depth = Max<uint8_t>(own_.depth, lower_[member].depth + 1);
    return {};
  }

  LayoutError Slice() {
    if (const LayoutError error = Refer(volume_.sliced); !error.ok()) return error;
    if (volume_.length >= kUnknownSize - volume_.start) return Breaks(LayoutRule::kVolumeOverflow);
    const uint64_t whole = lower_[volume_.sliced].size;
    if (volume_.start + volume_.length > whole)
      return Breaks(LayoutRule::kSliceOutsideVolume, whole);
    own_.size = volume_.length;
    return {};
  }

  LayoutError Concat() {
    uint64_t sum = 0;
    bool known = true;
    for (const uint32_t member : volume_.members) {
      const uint64_t size = lower_[member].size;
      if (size == kUnknownSize) {
        known = false;
      } else if (size >= kUnknownSize - sum) {
        return Breaks(LayoutRule::kVolumeOverflow);
      } else {
        sum += size;
      }
    }
    own_.size = known ? sum : kUnknownSize;
    return {};
  }

  LayoutError Stripe() {
    const uint64_t unit = volume_.length;
    if (unit == 0) return Breaks(LayoutRule::kZeroVolumeStripeUnit);
    uint64_t each = kUnknownSize;
    for (const uint32_t member : volume_.members) {
      const uint64_t size = lower_[member].size;
      if (each == kUnknownSize) each = size;
      if (size != kUnknownSize && size != each) return Breaks(LayoutRule::kUnequalMembers, member);
    }
    own_.size = kUnknownSize;
    if (each == kUnknownSize) return {};
    // In a last row of short units, the addresses break off after the first member's.
    const uint64_t rest = each % unit;
    if (each - rest > (kUnknownSize - 1 - rest) / volume_.members.size())
      return Breaks(LayoutRule::kVolumeOverflow);
    own_.size = (each - rest) * volume_.members.size() + rest;
    return {};
  }

  const Volume& volume_;
  Layouttype4 type_;
  std::span<const VolumeFacts> lower_;
  VolumeFacts& own_;
};

template <class WireVolume>
LayoutError CheckVolumes(const List<WireVolume>& volumes, Layouttype4 type) {
  if (volumes.empty()) return Broken(LayoutRule::kNoVolumes, type);
  if (volumes.size() > kMaxBuiltVolumes)
    return Broken(LayoutRule::kTooManyVolumes, type, 0, volumes.size());
  VolumeFacts facts[kMaxBuiltVolumes];
  size_t count = 0;
  for (const WireVolume& volume : volumes) {
    facts[count++].size = kUnknownSize;
    if (const LayoutError error = MeasureVolume(Generalize(volume), type, {facts, count});
        !error.ok())
      return error;
  }
  return {};
}

}  // namespace

Volume Generalize(const PnfsBlockVolume4& volume) { return GeneralizeEither(volume); }
Volume Generalize(const PnfsScsiVolume4& volume) { return GeneralizeEither(volume); }

LayoutError MeasureVolume(const Volume& volume, Layouttype4 type, std::span<VolumeFacts> facts) {
  return Measurer(volume, type, facts).Measure();
}

LayoutError CheckDevice(const PnfsBlockDeviceaddr4& device) {
  return CheckVolumes(device.volumes, Layouttype4::kBlockVolume);
}
LayoutError CheckDevice(const PnfsScsiDeviceaddr4& device) {
  return CheckVolumes(device.volumes, Layouttype4::kScsi);
}

}  // namespace nfsxdr::internal
