// The rules of files (RFC 5661 §13.3) and flexible files (RFC 8435) layouts and devices.
#ifndef NFSXDR_PNFS_INTERNAL_STRIPE_RULES_H_
#define NFSXDR_PNFS_INTERNAL_STRIPE_RULES_H_

#include <cstddef>
#include <cstdint>

#include "nfsxdr/pnfs/layout_error.h"
#include "nfsxdr/proto/layouts.h"

namespace nfsxdr::internal {

// Of a dense layout, summed over its stripes. They are compared in pairs.
inline constexpr size_t kMaxDenseAddresses = 4096;

LayoutError CheckDevice(const Nfsv41FileLayoutDsAddr4& device);
// `index` is that of the data server, for errors.
LayoutError CheckDevice(const FfDeviceAddr4& device, size_t index = 0);

// Checks the device too. It is fastest if the outer lists borrow arrays.
LayoutError CheckFilesLayout(const Nfsv41FileLayout4& layout,
                             const Nfsv41FileLayoutDsAddr4& device);

// `width` receives the number of data servers in each mirror.
LayoutError CheckMirrors(const FfLayout4& layout, size_t& width);
// Checks the device too.
LayoutError CheckDataServer(const FfDataServer4& server, const FfDeviceAddr4& device, size_t index);

}  // namespace nfsxdr::internal

#endif  // NFSXDR_PNFS_INTERNAL_STRIPE_RULES_H_
