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

// Which protocols the client can use with a data server.
struct FlexRouteOptions {
  bool nfs3 = true;  // NFSv3
  bool nfs4 = true;  // NFSv4, minor versions 0 to 2
  // The transport. It also matches its IPv6 form, such as "tcp6".
  std::string_view netid = "tcp";
};

// Where and how to call one data server: what RouteTo() returns. It borrows nothing.
struct FlexRoute {
  SocketAddress address;       // to connect to
  uint32_t version = 0;        // of NFS: 3 or 4
  uint32_t minor_version = 0;  // 0 for NFSv3
  // The file on that server. For NFSv3 it has at most 64 bytes, so NfsFh3(filehandle.span()) holds
  // it.
  NfsFh4 filehandle;
  Stateid4 stateid;  // for NFSv4
  // rsize and wsize are the most bytes that one READ or WRITE may move. Neither is 0.
  uint32_t rsize = 0;
  uint32_t wsize = 0;
  // If true, calls carry the user's own credential. If not, they carry AUTH_SYS with `uid` and
  // `gid`, and writes must be stable before LAYOUTCOMMIT.
  bool tightly_coupled = false;
  // The uid and gid to call with. Each is nullopt if the layout gives a name, for the client to
  // map, and not a number.
  std::optional<uint32_t> uid;
  std::optional<uint32_t> gid;
};

// Returns the route to `server`, one of FlexMap::data_servers(), by the first version and the first
// address of its device that the client can use. It fails with kMissingDevice unless `devices`
// holds that device, and with kNoUsableVersion or kNoUsableAddress.
LayoutOr<FlexRoute> RouteTo(const FfDataServer4& server, std::span<const Device> devices,
                            const FlexRouteOptions& options = {});

}  // namespace nfsxdr

#endif  // NFSXDR_PNFS_FLEX_ROUTE_H_
