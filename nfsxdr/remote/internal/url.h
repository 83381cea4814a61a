// nfs://HOST[:PORT]/PATH[?OPTION=VALUE&...]
#ifndef NFSXDR_REMOTE_INTERNAL_URL_H_
#define NFSXDR_REMOTE_INTERNAL_URL_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "nfsxdr/session/client/client_error.h"

namespace nfsxdr::internal::remote {

struct NfsUrl {
  std::string host;
  uint16_t port = 2049;
  std::string path;  // as ResolvePath() gives it, with %XX decoded
  std::optional<uint32_t> uid;
  std::optional<uint32_t> gid;
  std::optional<uint32_t> connections;
  std::string xprtsec;  // "none", "tls", "mtls", or empty
};

ClientOr<NfsUrl> ParseNfsUrl(std::string_view text);

// Where `path` leads from `base`, which is itself a result: "/a/b", or "" for the root. A `path`
// that starts with a slash starts at the root. "." and ".." are resolved in the text.
std::string ResolvePath(std::string base, std::string_view path);

}  // namespace nfsxdr::internal::remote

#endif  // NFSXDR_REMOTE_INTERNAL_URL_H_
