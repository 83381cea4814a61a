#include "nfsxdr/pnfs/flex_map.h"

#include <vector>

#include "nfsxdr/pnfs/body.h"
#include "nfsxdr/pnfs/internal/segment_rules.h"
#include "nfsxdr/pnfs/internal/stripe_rules.h"

namespace nfsxdr {
namespace internal {

struct FlexPattern {
  std::vector<std::byte> layout_bytes;
  FfLayout4 layout;
  size_t width = 0;
  std::vector<FfDataServer4> servers;
  std::vector<uint32_t> most_efficient;  // a server for each stripe
  Interval readable;
  Interval writable;
};

IoStep FlexPlanner::Next() {
  if (left.empty()) return {};
  const FfLayout4& layout = pattern->layout;
  Interval mapped = kind == StepKind::kWrite ? pattern->writable : pattern->readable;
  if (chosen_mirror.value_or(0) >= layout.mirrors.size()) mapped = {};
  IoStep step = Unmapped(left, mapped);
  if (mapped.Contains(left.begin)) {
    step = {.kind = kind, .range = left.Within(mapped).range(), .target_offset = left.begin};
    size_t stripe = 0;
    if (pattern->width > 1) {
      stripe = static_cast<size_t>(left.begin / layout.stripe_unit % pattern->width);
      step.range.length =
          Min(step.range.length, layout.stripe_unit - left.begin % layout.stripe_unit);
    }
    const bool to_all = kind == StepKind::kWrite && (layout.flags & kFfFlagsWriteOneMirror) == 0;
    step.target =
        to_all || chosen_mirror
            ? static_cast<uint32_t>(chosen_mirror.value_or(next_mirror) * pattern->width + stripe)
            : pattern->most_efficient[stripe];
    if (to_all && ++next_mirror < layout.mirrors.size()) return step;
    next_mirror = 0;
  }
  left.begin += step.range.length;
  return step;
}

}  // namespace internal

namespace {

// Less than a builder checks, since RouteTo() passes over the versions that it cannot use.
LayoutError CheckReachable(const FfDataServer4& server, const FfDeviceAddr4& device, size_t index) {
  const LayoutRule rule = device.netaddrs.empty()   ? LayoutRule::kNoAddresses
                          : device.versions.empty() ? LayoutRule::kNoVersions
                          : server.fh_vers.empty()  ? LayoutRule::kVersionCount
                                                    : LayoutRule::kOk;
  return internal::Broken(rule, Layouttype4::kFlexFiles, index);
}

// Decodes each device once, however many data servers it holds.
LayoutError CheckDevices(std::span<const FfDataServer4> servers, std::span<const Device> devices) {
  const internal::DeviceIndex device_index(devices);
  std::vector<std::optional<FfDeviceAddr4>> decoded(devices.size());
  for (size_t index = 0; index < servers.size(); ++index) {
    const std::optional<uint32_t> place = device_index.Find(servers[index].deviceid);
    if (!place) continue;
    std::optional<FfDeviceAddr4>& device = decoded[*place];
    LayoutError error;
    if (!device) error = DecodeBody(devices[*place].address, device.emplace());
    if (error.ok()) error = CheckReachable(servers[index], *device, index);
    if (!error.ok()) return internal::InDevice(error, *place);
  }
  return {};
}

}  // namespace

LayoutOr<FlexMap> FlexMap::Create(const Layout4& layout, std::span<const Device> devices) {
  const auto pattern = std::make_shared<internal::FlexPattern>();
  LayoutContent4 content = layout.content;
  internal::Retain(content.body, pattern->layout_bytes);
  // With short owner names, Linux's server has left the end of a zero hint in the body's padding.
  pattern->layout_bytes.resize(internal::Padded(pattern->layout_bytes.size()));
  content.body = pattern->layout_bytes;
  LayoutError error = internal::CheckLayoutSegment(layout);
  if (error.ok()) error = DecodeBody(content, pattern->layout);
  if (error.ok()) error = internal::CheckMirrors(pattern->layout, pattern->width);
  if (!error.ok()) return error;

  std::vector<FfDataServer4>& servers = pattern->servers;
  for (const FfMirror4& mirror : pattern->layout.mirrors) {
    for (const FfDataServer4& server : mirror.data_servers) servers.push_back(server);
  }
  error = CheckDevices(servers, devices);
  if (!error.ok()) return error;

  pattern->most_efficient.resize(pattern->width);
  for (uint32_t index = 0; index < servers.size(); ++index) {
    uint32_t& best = pattern->most_efficient[index % pattern->width];
    if (index < pattern->width || servers[index].efficiency > servers[best].efficiency)
      best = index;
  }
  const auto held = internal::Interval::Of({layout.offset, layout.length});
  if (layout.iomode == Layoutiomode4::kRw) pattern->writable = held;
  if (pattern->writable.empty() || (pattern->layout.flags & kFfFlagsNoReadIo) == 0)
    pattern->readable = held;
  return FlexMap(pattern);
}

std::span<const FfDataServer4> FlexMap::data_servers() const { return pattern_->servers; }
size_t FlexMap::width() const { return pattern_->width; }
const FfLayout4& FlexMap::layout() const { return pattern_->layout; }

}  // namespace nfsxdr
