// Universal addresses of IPv4 and IPv6 (RFC 5665 §5.2.3), as netaddr4 holds them: "192.0.2.7.8.1"
// is port 2049 of 192.0.2.7.
#ifndef NFSXDR_RPC_UNIVERSAL_ADDRESS_H_
#define NFSXDR_RPC_UNIVERSAL_ADDRESS_H_

#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <optional>
#include <string_view>

#include "nfsxdr/xdr/bytes.h"
#include "nfsxdr/xdr/error.h"

namespace nfsxdr {

// An IPv4 or IPv6 address with its port: connect(fd, address.get(), address.size()).
struct SocketAddress {
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage); }
  socklen_t size() const {
    return storage.ss_family == AF_INET6 ? sizeof(sockaddr_in6) : sizeof(sockaddr_in);
  }

  sockaddr_storage storage{};
};

using UniversalAddressStorage = std::array<char, INET6_ADDRSTRLEN + sizeof ".255.255">;

// On failure `address` is unchanged, and the error's path is "host" or "port". No name is looked
// up.
[[nodiscard]] Error ParseUniversalAddress(const Bytes& text, SocketAddress& address);

// The text, which lies in `storage`. Nothing unless `address` is of AF_INET or AF_INET6.
std::optional<std::string_view> PrintUniversalAddress(const sockaddr* address,
                                                      UniversalAddressStorage& storage);

}  // namespace nfsxdr

#endif  // NFSXDR_RPC_UNIVERSAL_ADDRESS_H_
