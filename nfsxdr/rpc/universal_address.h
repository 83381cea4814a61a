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
  // The address for socket calls. It points into this object.
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage); }
  // The length of what get() points to.
  socklen_t size() const {
    return storage.ss_family == AF_INET6 ? sizeof(sockaddr_in6) : sizeof(sockaddr_in);
  }

  sockaddr_storage storage{};  // holds a sockaddr_in or a sockaddr_in6
};

// Room for the text of any universal address.
using UniversalAddressStorage = std::array<char, INET6_ADDRSTRLEN + sizeof ".255.255">;

// Turns text such as "192.0.2.7.8.1" into an address and a port. No name is looked up. On failure
// `address` is unchanged, and the error is kTooLong, or kBadValue with the path "host" or "port".
[[nodiscard]] Error ParseUniversalAddress(const Bytes& text, SocketAddress& address);

// Writes the universal address into `storage`, and returns a view of it. Returns nullopt unless
// `address` is of AF_INET or AF_INET6.
std::optional<std::string_view> PrintUniversalAddress(const sockaddr* address,
                                                      UniversalAddressStorage& storage);

}  // namespace nfsxdr

#endif  // NFSXDR_RPC_UNIVERSAL_ADDRESS_H_
