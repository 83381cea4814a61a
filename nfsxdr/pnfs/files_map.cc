#include "nfsxdr/pnfs/files_map.h"

#include <vector>

#include "nfsxdr/pnfs/body.h"
#include "nfsxdr/pnfs/internal/segment_rules.h"
#include "nfsxdr/pnfs/internal/stripe_rules.h"

namespace nfsxdr {
namespace internal {

struct FilesPattern {
  std::vector<std::byte> layout_bytes;
  std::vector<std::byte> device_bytes;
  Nfsv41FileLayout4 layout;
  std::vector<NfsFh4> filehandles;
  std::vector<uint32_t> stripes;
  std::vector<MultipathList4> servers;
  Interval readable;
  Interval writable;
};

IoStep FilesPlanner::Next() {
  if (left.empty()) return {};
  const Interval mapped = kind == StepKind::kWrite ? pattern->writable : pattern->readable;
  IoStep step = Unmapped(left, mapped);
  if (mapped.Contains(left.begin)) {
    const Nfsv41FileLayout4& layout = pattern->layout;
    const uint64_t unit = layout.util & kNfl4UflgStripeUnitSizeMask;
    const uint64_t relative = left.begin - layout.pattern_offset;
    const uint64_t number = relative / unit;  // below 2^58, so the sum cannot wrap
    const uint64_t inside = relative % unit;
    const size_t stripes = pattern->stripes.size();
    const auto stripe = static_cast<size_t>((number + layout.first_stripe_index) % stripes);
    step.kind = kind;
    step.range.length = Min(unit - inside, left.Within(mapped).range().length);
    step.target = pattern->stripes[stripe];
    const std::vector<NfsFh4>& filehandles = pattern->filehandles;
    if ((layout.util & kNfl4UflgDense) != 0) {
      step.target_offset = number / stripes * unit + inside;
      step.filehandle = &filehandles[stripe];
    } else {
      step.target_offset = left.begin;
      if (!filehandles.empty())
        step.filehandle = &filehandles[filehandles.size() == 1 ? 0 : step.target];
    }
  }
  left.begin += step.range.length;
  return step;
}

}  // namespace internal

LayoutOr<FilesMap> FilesMap::Create(const Layout4& layout, std::span<const Device> devices) {
  if (const LayoutError error = internal::CheckLayoutSegment(layout); !error.ok()) return error;
  const auto pattern = std::make_shared<internal::FilesPattern>();
  Nfsv41FileLayout4& body = pattern->layout;
  LayoutContent4 content = layout.content;
  internal::Retain(content.body, pattern->layout_bytes);
  if (const LayoutError error = DecodeBody(content, body); !error.ok()) return error;

  const std::optional<uint32_t> place = internal::DeviceIndex(devices).Find(body.deviceid);
  if (!place) return internal::Broken(LayoutRule::kMissingDevice, content.type);
  DeviceAddr4 address = devices[*place].address;
  internal::Retain(address.addr_body, pattern->device_bytes);
  Nfsv41FileLayoutDsAddr4 device;
  LayoutError error = DecodeBody(address, device);
  if (error.ok()) error = internal::CheckDevice(device);
  if (!error.ok()) return internal::InDevice(error, *place);

  pattern->stripes.assign(device.stripe_indices.begin(), device.stripe_indices.end());
  pattern->servers.assign(device.multipath_ds_list.begin(), device.multipath_ds_list.end());
  error = internal::CheckFilesLayout(body, {pattern->stripes, pattern->servers});
  if (!error.ok()) return error;
  pattern->filehandles.assign(body.fh_list.begin(), body.fh_list.end());
  pattern->readable = internal::Interval::Of({layout.offset, layout.length})
                          .Within({body.pattern_offset, UINT64_MAX});
  if (layout.iomode == Layoutiomode4::kRw) pattern->writable = pattern->readable;
  return FilesMap(pattern);
}

std::span<const MultipathList4> FilesMap::data_servers() const { return pattern_->servers; }
const Nfsv41FileLayout4& FilesMap::layout() const { return pattern_->layout; }

}  // namespace nfsxdr
