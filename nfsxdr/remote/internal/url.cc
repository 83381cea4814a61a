#include "nfsxdr/remote/internal/url.h"

#include <algorithm>
#include <charconv>

namespace nfsxdr::internal {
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

ClientError ParseAuthority(std::string_view authority, NfsUrl& url) {
  const bool bracketed = TakePrefix(authority, "[");
  url.host = authority.substr(0, authority.find(bracketed ? ']' : ':'));
  authority.remove_prefix(url.host.size());
  if (url.host.empty() || (bracketed && !TakePrefix(authority, "]"))) {
    return BadUrl("expected a host name, an IPv4 address or [an IPv6 address]");
  }
  if (!authority.empty() &&
      (!TakePrefix(authority, ":") || !ParseWhole(authority, 10, url.port) || url.port == 0)) {
    return BadUrl("expected a port from 1 to 65535");
  }
  return {};
}

}  // namespace

ClientOr<NfsUrl> ParseNfsUrl(std::string_view text) {
  if (!TakePrefix(text, "nfs://")) return BadUrl("expected nfs://HOST[:PORT]/PATH");
  NfsUrl url;
  const std::string_view authority = text.substr(0, text.find('/'));
  if (const ClientError error = ParseAuthority(authority, url); !error.ok()) return error;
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

}  // namespace nfsxdr::internal
