#include "nfsxdr/remote/internal/url.h"

#include <algorithm>
#include <charconv>

namespace nfsxdr::internal::remote {
namespace {

ClientError BadUrl(const char* why) { return {ClientError::Kind::kMisuse, why}; }

bool TakePrefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

template <class Number>
bool ParseWhole(std::string_view text, int base, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  return error == std::errc() && end == text.data() + text.size();
}

// `port` stays 0 if there is none.
ClientError ParseAuthority(std::string_view authority, NfsUrl& url, uint16_t& port) {
  const bool bracketed = TakePrefix(authority, "[");
  url.host = authority.substr(0, authority.find(bracketed ? ']' : ':'));
  authority.remove_prefix(url.host.size());
  if (url.host.empty() || (bracketed && !TakePrefix(authority, "]"))) {
    return BadUrl("expected a host name, an IPv4 address or [an IPv6 address]");
  }
  if (!authority.empty() &&
      (!TakePrefix(authority, ":") || !ParseWhole(authority, 10, port) || port == 0)) {
    return BadUrl("expected a port from 1 to 65535");
  }
  return {};
}

// The options are those of libnfs's URLs that mean something here.
ClientError ParseOption(std::string_view name, std::string_view value, NfsUrl& url,
                        uint16_t& port) {
  if (name == "version") return value == "4" ? ClientError() : BadUrl("only 4 is spoken");
  if (name == "uid" || name == "gid") {
    return ParseWhole(value, 10, (name == "uid" ? url.uid : url.gid).emplace())
               ? ClientError()
               : BadUrl("expected a number below 2^32");
  }
  if (name == "nconnect") {
    uint32_t& count = url.connections.emplace();
    return ParseWhole(value, 10, count) && count >= 1 && count <= 16
               ? ClientError()
               : BadUrl("expected a number from 1 to 16");
  }
  if (name == "xprtsec") {
    if (!url.xprtsec.empty() && url.xprtsec != value) return BadUrl("the URL has another too");
    url.xprtsec = value;
    return value == "none" || value == "tls" || value == "mtls"
               ? ClientError()
               : BadUrl("expected none, tls or mtls");
  }
  if (name == "pnfs") {
    url.pnfs = value == "on";
    return value == "on" || value == "off" ? ClientError() : BadUrl("expected on or off");
  }
  if (name != "nfsport") {
    return BadUrl(
        "the name is not one of version, nfsport, nconnect, xprtsec, pnfs, uid and gid; in a name, "
        "write ? as %3F");
  }
  const uint16_t earlier = port;
  if (!ParseWhole(value, 10, port) || port == 0) return BadUrl("expected a port from 1 to 65535");
  return earlier == 0 || earlier == port ? ClientError() : BadUrl("the URL has another port too");
}

ClientError ParseOptions(std::string_view query, NfsUrl& url, uint16_t& port) {
  for (size_t start = 0; start <= query.size();) {
    const std::string_view option = query.substr(start, query.find('&', start) - start);
    const std::string_view name = option.substr(0, option.find('='));
    const ClientError error =
        ParseOption(name, option.substr(std::min(name.size() + 1, option.size())), url, port);
    if (!error.ok()) return error.Within("the option \"" + std::string(option) + "\"");
    start += option.size() + 1;
  }
  return {};
}

}  // namespace

ClientOr<NfsUrl> ParseNfsUrl(std::string_view text) {
  if (!TakePrefix(text, "nfs://")) return BadUrl("expected nfs://HOST[:PORT]/PATH");
  NfsUrl url;
  const std::string_view query = text.substr(std::min(text.find('?'), text.size()));
  text.remove_suffix(query.size());
  const std::string_view authority = text.substr(0, text.find('/'));
  uint16_t port = 0;
  ClientError error = ParseAuthority(authority, url, port);
  if (error.ok() && !query.empty()) error = ParseOptions(query.substr(1), url, port);
  if (!error.ok()) return error;
  if (port != 0) url.port = port;
  std::string path;
  for (size_t i = authority.size(); i < text.size(); ++i) {
    auto byte = static_cast<unsigned char>(text[i]);
    if (byte == '%') {
      if (text.size() - i < 3 || !ParseWhole(text.substr(i + 1, 2), 16, byte)) {
        return BadUrl("% needs two hex digits; % itself is %25");
      }
      if (byte == '/') return BadUrl("a name cannot hold a slash (%2F)");
      i += 2;
    }
    path += static_cast<char>(byte);
  }
  url.path = ResolvePath("", path);
  return url;
}

std::string ResolvePath(std::string base, std::string_view path) {
  if (path.starts_with('/')) base.clear();
  for (size_t start = 0; start < path.size();) {
    const std::string_view name = path.substr(start, path.find('/', start) - start);
    if (name == "..") {
      base.resize(std::min(base.rfind('/'), base.size()));
    } else if (!name.empty() && name != ".") {
      base.append("/").append(name);
    }
    start += name.size() + 1;
  }
  return base;
}

}  // namespace nfsxdr::internal::remote
