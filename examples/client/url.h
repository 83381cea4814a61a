// nfs://HOST[:PORT]/PATH
#ifndef EXAMPLES_CLIENT_URL_H_
#define EXAMPLES_CLIENT_URL_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace nfsxdr::examples {

struct Url {
  std::string host;
  uint16_t port = 2049;
  std::vector<std::string> path;  // from the server's root, with %XX decoded
};

absl::StatusOr<Url> ParseUrl(const std::string& text);

}  // namespace nfsxdr::examples

#endif  // EXAMPLES_CLIENT_URL_H_
