#include "nfsxdr/pnfs/internal/stripe_rules.h"

namespace nfsxdr::internal {
namespace {

constexpr Layouttype4 kFiles = Layouttype4::kFiles;
constexpr Layouttype4 kFlex = Layouttype4::kFlexFiles;

template <class T>
T Nth(const List<T>& list, size_t index) {
  if (const T* items = SequenceAccess::Items(list)) return items[index];
  for (const T& item : list) {
    if (index-- == 0) return item;
  }
  return {};
}

bool Intersect(const MultipathList4& first, const MultipathList4& second) {
  for (const Netaddr4& one : first) {
    for (const Netaddr4& other : second) {
      if (one == other) return true;
    }
  }
  return false;
}

// Two stripes in one data file would overwrite each other.
LayoutError CheckDenseFilehandles(const List<NfsFh4>& filehandles,
                                  const Nfsv41FileLayoutDsAddr4& device) {
  const auto addresses_of = [&](size_t stripe) {
    return Nth(device.multipath_ds_list, Nth(device.stripe_indices, stripe));
  };
  size_t stripe = 0;
  size_t address_count = 0;
  for (const NfsFh4& filehandle : filehandles) {
    const MultipathList4 addresses = addresses_of(stripe);
    address_count += addresses.size();
    if (address_count > kMaxDenseAddresses)
      return Broken(LayoutRule::kTooManyPaths, kFiles, 0, kMaxDenseAddresses);
    size_t earlier = 0;
    for (auto other = filehandles.begin(); earlier < stripe; ++other, ++earlier) {
      if (*other == filehandle && Intersect(addresses, addresses_of(earlier))) {
        return Broken(LayoutRule::kFilehandleReused, kFiles, stripe, earlier);
      }
    }
    ++stripe;
  }
  return {};
}

}  // namespace

LayoutError CheckDevice(const Nfsv41FileLayoutDsAddr4& device) {
  if (device.stripe_indices.empty()) return Broken(LayoutRule::kNoStripes, kFiles);
  size_t index = 0;
  for (const uint32_t server : device.stripe_indices) {
    if (server >= device.multipath_ds_list.size())
      return Broken(LayoutRule::kStripeIndex, kFiles, index, server);
    ++index;
  }
  index = 0;
  for (const MultipathList4& addresses : device.multipath_ds_list) {
    if (addresses.empty()) return Broken(LayoutRule::kNoAddresses, kFiles, index);
    ++index;
  }
  return {};
}

LayoutError CheckFilesLayout(const Nfsv41FileLayout4& layout,
                             const Nfsv41FileLayoutDsAddr4& device) {
  if (const LayoutError error = CheckDevice(device); !error.ok()) return error;
  if ((layout.util & kNfl4UflgStripeUnitSizeMask) == 0)
    return Broken(LayoutRule::kZeroStripeUnit, kFiles);
  if (layout.first_stripe_index >= device.stripe_indices.size()) {
    return Broken(LayoutRule::kFirstStripeIndex, kFiles, 0, layout.first_stripe_index);
  }
  const size_t count = layout.fh_list.size();
  const bool dense = (layout.util & kNfl4UflgDense) != 0;
  if (dense ? count != device.stripe_indices.size()
            : count > 1 && count != device.multipath_ds_list.size()) {
    return Broken(LayoutRule::kFilehandleCount, kFiles, 0, count);
  }
  return dense ? CheckDenseFilehandles(layout.fh_list, device) : LayoutError{};
}

LayoutError CheckDevice(const FfDeviceAddr4& device, size_t index) {
  if (device.netaddrs.empty()) return Broken(LayoutRule::kNoAddresses, kFlex, index);
  if (device.versions.empty()) return Broken(LayoutRule::kNoVersions, kFlex, index);
  size_t entry = 0;
  for (const FfDeviceVersions4& offered : device.versions) {
    if (offered.version == 3 && (offered.minorversion != 0 || offered.tightly_coupled)) {
      return Broken(LayoutRule::kVersion3, kFlex, index, entry);
    }
    ++entry;
  }
  return {};
}

LayoutError CheckMirrors(const FfLayout4& layout, size_t& width) {
  if (layout.mirrors.empty()) return Broken(LayoutRule::kNoMirrors, kFlex);
  width = layout.mirrors.begin()->data_servers.size();
  size_t index = 0;
  for (const FfMirror4& mirror : layout.mirrors) {
    if (width == 0 || mirror.data_servers.size() != width) {
      return Broken(LayoutRule::kMirrorWidth, kFlex, index, mirror.data_servers.size());
    }
    ++index;
  }
  if (width > 1 && layout.stripe_unit == 0) return Broken(LayoutRule::kZeroStripeUnit, kFlex);
  return {};
}

LayoutError CheckDataServer(const FfDataServer4& server, const FfDeviceAddr4& device,
                            size_t index) {
  if (server.fh_vers.size() != device.versions.size() && !device.versions.empty()) {
    return Broken(LayoutRule::kVersionCount, kFlex, index, server.fh_vers.size());
  }
  return CheckDevice(device, index);
}

}  // namespace nfsxdr::internal
