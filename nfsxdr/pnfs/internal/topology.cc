#include "nfsxdr/pnfs/internal/topology.h"

#include <algorithm>
#include <span>

#include "nfsxdr/pnfs/body.h"

namespace nfsxdr::internal {

using Kind = Volume::Kind;

LayoutError Topology::Load(const Device& device, Layouttype4 type) {
  return type == Layouttype4::kScsi ? LoadAs<PnfsScsiDeviceaddr4>(device)
                                    : LoadAs<PnfsBlockDeviceaddr4>(device);
}

template <class Address>
LayoutError Topology::LoadAs(const Device& device) {
  constexpr Layouttype4 kType = BodyTraits<Address>::kType;
  DeviceAddr4 carrier = device.address;
  std::vector<std::byte> copy;
  Retain(carrier.addr_body, copy);
  Address address;
  if (const LayoutError error = DecodeBody(carrier, address); !error.ok()) return error;
  if (address.volumes.empty()) return Broken(LayoutRule::kNoVolumes, kType);

  std::vector<VolumeFacts> facts;
  for (const auto& wire_volume : address.volumes) {
    const uint64_t given =
        facts.size() < device.volume_sizes.size() ? device.volume_sizes[facts.size()] : 0;
    facts.push_back({.size = given != 0 ? given : kUnknownSize, .depth = 0});
    const Volume volume = Generalize(wire_volume);
    if (const LayoutError error = MeasureVolume(volume, kType, facts); !error.ok()) return error;
    Append(volume, facts);
  }
  size_ = facts.back().size;
  return CheckStartsKnown(kType, facts);
}

void Topology::Append(const Volume& volume, const std::vector<VolumeFacts>& facts) {
  const size_t first = members_.size();
  if (volume.kind == Kind::kSlice) members_.push_back({volume.sliced, 0});
  uint64_t start = 0;
  for (const uint32_t member : volume.members) {
    members_.push_back({member, start});
    start = FileRange{start, facts[member].size}.end();
  }
  nodes_.push_back({volume.kind, volume.kind == Kind::kSlice ? volume.start : volume.length, first,
                    members_.size() - first});
}

// Only of the volumes that the root is made of.
LayoutError Topology::CheckStartsKnown(Layouttype4 type,
                                       const std::vector<VolumeFacts>& facts) const {
  std::vector<bool> used(nodes_.size());
  used.back() = true;
  for (size_t index = nodes_.size(); index-- != 0;) {
    const Node& node = nodes_[index];
    for (size_t place = 0; used[index] && place < node.member_count; ++place) {
      const uint32_t member = members_[node.first_member + place].volume;
      used[member] = true;
      if (node.kind == Kind::kConcat && place + 1 < node.member_count &&
          facts[member].size == kUnknownSize) {
        return Broken(LayoutRule::kUnknownVolumeSize, type, index, member);
      }
    }
  }
  return {};
}

// Each level's offset and length stay within that level's size, so no sum here can wrap.
void Topology::Resolve(IoStep& step) const {
  uint64_t& offset = step.target_offset;
  uint64_t& length = step.range.length;
  step.target = static_cast<uint32_t>(nodes_.size() - 1);
  while (nodes_[step.target].kind != Kind::kLeaf) {
    const Node& node = nodes_[step.target];
    const auto members = std::span(members_).subspan(node.first_member, node.member_count);
    if (node.kind == Kind::kSlice) {
      offset += node.start_or_unit;
      step.target = members[0].volume;
    } else if (node.kind == Kind::kConcat) {
      const auto next =
          std::partition_point(members.begin(), members.end(),
                               [&](const Member& member) { return member.start <= offset; });
      if (next != members.end()) length = Min(length, next->start - offset);
      offset -= next[-1].start;
      step.target = next[-1].volume;
    } else {
      const uint64_t unit = node.start_or_unit;
      const uint64_t number = offset / unit;
      length = Min(length, unit - offset % unit);
      offset = number / members.size() * unit + offset % unit;
      step.target = members[static_cast<size_t>(number % members.size())].volume;
    }
  }
}

}  // namespace nfsxdr::internal
