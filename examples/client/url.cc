#include "examples/client/url.h"

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "examples/common/status.h"

namespace nfsxdr::examples {
namespace {

absl::Status ParseAuthority(absl::string_view authority, Url& url) {
  const bool bracketed = absl::ConsumePrefix(&authority, "[");
  url.host = std::string(authority.substr(0, authority.find(bracketed ? ']' : ':')));
  authority.remove_prefix(url.host.size());
  if (url.host.empty() || (bracketed && !absl::ConsumePrefix(&authority, "]"))) {
    return absl::InvalidArgumentError("expected a host name, an IPv4 address or [an IPv6 address]");
  }
  if (authority.empty()) return absl::OkStatus();
  uint32_t port = 0;
  if (!absl::ConsumePrefix(&authority, ":") || !absl::SimpleAtoi(authority, &port) || port == 0 ||
      port > UINT16_MAX) {
    return absl::InvalidArgumentError("expected a port from 1 to 65535");
  }
  url.port = static_cast<uint16_t>(port);
  return absl::OkStatus();
}

absl::StatusOr<std::string> DecodeName(absl::string_view text) {
  std::string name;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      name += text[i];
      continue;
    }
    const absl::string_view digits = text.substr(i + 1, 2);
    if (digits.size() < 2 || !absl::ascii_isxdigit(digits[0]) || !absl::ascii_isxdigit(digits[1])) {
      return absl::InvalidArgumentError("% needs two hex digits; % itself is %25");
    }
    name += absl::HexStringToBytes(digits);
    i += 2;
  }
  return name;
}

}  // namespace

absl::StatusOr<Url> ParseUrl(const std::string& text) {
  absl::string_view rest = text;
  if (!absl::ConsumePrefix(&rest, "nfs://")) {
    return absl::InvalidArgumentError("expected nfs://HOST[:PORT]/PATH");
  }
  Url url;
  const absl::string_view authority = rest.substr(0, rest.find('/'));
  RETURN_IF_ERROR(ParseAuthority(authority, url));
  for (const absl::string_view part : absl::StrSplit(rest.substr(authority.size()), '/')) {
    ASSIGN_OR_RETURN(std::string name, DecodeName(part));
    if (name == std::string_view("..")) {
      if (!url.path.empty()) url.path.pop_back();
    } else if (!name.empty() && name != std::string_view(".")) {
      url.path.push_back(std::move(name));
    }
  }
  return url;
}

}  // namespace nfsxdr::examples
