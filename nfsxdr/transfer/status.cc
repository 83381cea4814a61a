#include "nfsxdr/transfer/status.h"

#include <cerrno>
#include <cstring>

#include "absl/strings/str_format.h"

namespace nfsxdr::transfer {

absl::Status ErrnoError(std::string_view what) {
  const int error = errno;
  return Within(what, absl::Status(absl::ErrnoToStatusCode(error), std::strerror(error)));
}

absl::Status Within(std::string_view where, const absl::Status& status) {
  if (status.ok()) return status;
  absl::Status placed(status.code(), absl::StrFormat("%s: %s", where, status.message()));
  status.ForEachPayload([&](auto url, const auto& payload) { placed.SetPayload(url, payload); });
  return placed;
}

}  // namespace nfsxdr::transfer
