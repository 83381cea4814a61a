// FlexRoute: all that a call to one data server of a flexible files layout needs (RFC 8435 §5.1).
#ifndef NFSXDR_PNFS_FLEX_ROUTE_H_
#define NFSXDR_PNFS_FLEX_ROUTE_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "nfsxdr/pnfs/layout_error.h"
#include "nfsxdr/pnfs/plan.h"
#include "nfsxdr/proto/layouts.h"
#include "nfsxdr/rpc/universal_address.h"

namespace nfsxdr {

// What the client speaks.
struct FlexRouteOptions {
  bool nfs3 = true;
  bool nfs4 = true;  // minor versions 0 to 2
  // It also matches its IPv6 form, such as "tcp6".
  std::string_view netid = "tcp";
};

// It borrows nothing.
struct FlexRoute {
  SocketAddress address;
  uint32_t version = 0;  // 3 or 4
  uint32_t minor_version = 0;
  // For NFSv3 it has at most 64 bytes, so NfsFh3(filehandle.span()) holds it.
  NfsFh4 filehandle;
  Stateid4 stateid;  // for NFSv4
  // The most that one READ or WRITE may move. Neither is 0.
  uint32_t rsize = 0;
  uint32_t wsize = 0;
  // If so, calls carry the user's own credential. If not, they carry AUTH_SYS with `uid` and `gid`,
  // and writes must be stable before LAYOUTCOMMIT.
  bool tightly_coupled = false;
  // Empty if the layout gives a name, for the client to map, and not a number.
  std::optional<uint32_t> uid;
  std::optional<uint32_t> gid;
};

// The route to `server`, one of FlexMap::data_servers(), by the first version and the first address
// of its device that the client can use. `devices` must hold that device.
LayoutOr<FlexRoute> RouteTo(const FfDataServer4& server, std::span<const Device> devices,
                            const FlexRouteOptions& options = {});

}  // namespace nfsxdr

#endif  // NFSXDR_PNFS_FLEX_ROUTE_H_
