#include "nfsxdr/rpc/universal_address.h"

#include <arpa/inet.h>

#include <charconv>
#include <cstdint>
#include <cstdio>
#include <cstring>

namespace nfsxdr {
namespace {

Error BadAddressPart(const char* part, size_t offset) {
  Error error(ErrorCode::kBadValue, offset);
  error.Within(part);
  return error;
}

// Takes ".N" off the end of `text`.
bool TakeLastOctet(std::string_view& text, uint8_t& octet) {
  const size_t dot = text.rfind('.');
  if (dot == std::string_view::npos) return false;
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data() + dot + 1, end, octet);
  text = text.substr(0, dot);
  return result.ec == std::errc() && result.ptr == end;
}

}  // namespace

Error ParseUniversalAddress(const Bytes& text, SocketAddress& address) {
  UniversalAddressStorage copy;
  if (text.size() >= copy.size()) return {ErrorCode::kTooLong, 0, text.size()};
  std::string_view host(copy.data(), text.CopyTo(std::as_writable_bytes(std::span(copy))));
  uint8_t low = 0;
  uint8_t high = 0;
  if (!TakeLastOctet(host, low) || !TakeLastOctet(host, high)) {
    return BadAddressPart("port", host.size());
  }
  if (host.find('\0') != std::string_view::npos) return BadAddressPart("host", 0);
  copy[host.size()] = '\0';

  sockaddr_in v4 = {};
  sockaddr_in6 v6 = {};
  v4.sin_family = AF_INET;
  v6.sin6_family = AF_INET6;
  v4.sin_port = v6.sin6_port = htons(static_cast<uint16_t>(high << 8 | low));
  const bool is_v4 = inet_pton(AF_INET, copy.data(), &v4.sin_addr) == 1;
  if (!is_v4 && inet_pton(AF_INET6, copy.data(), &v6.sin6_addr) != 1) {
    return BadAddressPart("host", 0);
  }
  address = {};
  std::memcpy(&address.storage, is_v4 ? static_cast<void*>(&v4) : &v6,
              is_v4 ? sizeof v4 : sizeof v6);
  return {};
}

std::optional<std::string_view> PrintUniversalAddress(const sockaddr* address,
                                                      UniversalAddressStorage& storage) {
  unsigned port = 0;
  if (address->sa_family == AF_INET) {
    sockaddr_in v4;
    std::memcpy(&v4, address, sizeof v4);
    inet_ntop(AF_INET, &v4.sin_addr, storage.data(), INET6_ADDRSTRLEN);
    port = ntohs(v4.sin_port);
  } else if (address->sa_family == AF_INET6) {
    sockaddr_in6 v6;
    std::memcpy(&v6, address, sizeof v6);
    inet_ntop(AF_INET6, &v6.sin6_addr, storage.data(), INET6_ADDRSTRLEN);
    port = ntohs(v6.sin6_port);
  } else {
    return std::nullopt;
  }
  const size_t host_size = std::strlen(storage.data());
  std::snprintf(&storage[host_size], storage.size() - host_size, ".%u.%u", port >> 8, port & 0xff);
  return storage.data();
}

}  // namespace nfsxdr
