#include "nfsxdr/pnfs/flex_route.h"

#include <charconv>

#include "nfsxdr/pnfs/body.h"

namespace nfsxdr {
namespace {

constexpr size_t kLongestNfs3Filehandle = 64;
// For a device that gives a size of 0, which Linux's client also takes to mean a default.
constexpr uint32_t kDefaultIoSize = 4096;

std::optional<uint32_t> NumericId(const Bytes& name) {
  char digits[10];
  if (name.size() > sizeof digits) return std::nullopt;
  const char* end = digits + name.CopyTo(std::as_writable_bytes(std::span(digits)));
  uint32_t id = 0;
  const auto result = std::from_chars(digits, end, id);
  return result.ec == std::errc() && result.ptr == end ? std::optional(id) : std::nullopt;
}

bool Speaks(const FlexRouteOptions& options, const FfDeviceVersions4& offered,
            const NfsFh4& filehandle) {
  if (offered.version == 3) return options.nfs3 && filehandle.size() <= kLongestNfs3Filehandle;
  return offered.version == 4 && options.nfs4 && offered.minorversion <= 2;
}

bool ChooseVersion(const FfDataServer4& server, const FfDeviceAddr4& device,
                   const FlexRouteOptions& options, FlexRoute& route) {
  auto next_filehandle = server.fh_vers.begin();
  std::optional<uint32_t> filehandle_version;
  for (const FfDeviceVersions4& offered : device.versions) {
    // FreeBSD gives one filehandle for 4.2 and 4.1. It cannot be taken for another major version.
    if (next_filehandle != server.fh_vers.end()) {
      route.filehandle = *next_filehandle;
      filehandle_version = offered.version;
      ++next_filehandle;
    }
    if (filehandle_version != offered.version || !Speaks(options, offered, route.filehandle)) {
      continue;
    }
    route.version = offered.version;
    route.minor_version = offered.version == 4 ? offered.minorversion : 0;
    route.tightly_coupled = offered.version == 4 && offered.tightly_coupled;
    route.rsize = offered.rsize != 0 ? offered.rsize : kDefaultIoSize;
    route.wsize = offered.wsize != 0 ? offered.wsize : kDefaultIoSize;
    return true;
  }
  return false;
}

bool ChooseAddress(const FfDeviceAddr4& device, std::string_view netid, SocketAddress& address) {
  for (const Netaddr4& offered : device.netaddrs) {
    const Bytes suffix = offered.r_netid.Slice(netid.size());
    if (offered.r_netid.Slice(0, netid.size()) == netid && (suffix.empty() || suffix == "6") &&
        ParseUniversalAddress(offered.r_addr, address).ok()) {
      return true;
    }
  }
  return false;
}

}  // namespace

LayoutOr<FlexRoute> RouteTo(const FfDataServer4& server, std::span<const Device> devices,
                            const FlexRouteOptions& options) {
  const auto broken = [](LayoutRule rule) {
    return internal::Broken(rule, Layouttype4::kFlexFiles);
  };
  uint32_t place = 0;
  while (place < devices.size() && devices[place].id != server.deviceid) ++place;
  if (place == devices.size()) return broken(LayoutRule::kMissingDevice);

  FfDeviceAddr4 device;
  FlexRoute route;
  LayoutError error = DecodeBody(devices[place].address, device);
  if (error.ok() && !ChooseVersion(server, device, options, route)) {
    error = broken(LayoutRule::kNoUsableVersion);
  }
  if (error.ok() && !ChooseAddress(device, options.netid, route.address)) {
    error = broken(LayoutRule::kNoUsableAddress);
  }
  if (!error.ok()) return internal::InDevice(error, place);
  route.stateid = server.stateid;
  route.uid = NumericId(server.user);
  route.gid = NumericId(server.group);
  return route;
}

}  // namespace nfsxdr
