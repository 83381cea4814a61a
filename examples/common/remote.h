// What the two clients share: errors as absl::Status, and interrupts.
#ifndef EXAMPLES_COMMON_REMOTE_H_
#define EXAMPLES_COMMON_REMOTE_H_

#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "examples/common/program.h"
#include "examples/common/status.h"
#include "nfsxdr/remote/remote_client.h"

namespace nfsxdr::examples {

inline absl::Status Checked(const ClientError& error) {
  return error.ok() ? absl::OkStatus() : absl::UnknownError(error.message);
}

template <class T>
absl::StatusOr<T> Checked(ClientOr<T> result) {
  if (!result.ok()) return Checked(result.error());
  return *std::move(result);
}

inline absl::StatusOr<RemoteClient> Connect(const std::string& url, RemoteOptions options) {
  options.interrupted = [] { return !CheckInterrupt().ok(); };
  return Checked(RemoteClient::Connect(url, options));
}

// Fails if the size or the modification time is no longer that of info().
inline absl::Status CheckUnchanged(RemoteFile& file) {
  const FileInfo before = file.info();
  RETURN_IF_ERROR(Checked(file.Refresh()));
  if (file.info().size == before.size && file.info().modified == before.modified) return {};
  return absl::AbortedError("changed while it was being read");
}

}  // namespace nfsxdr::examples

#endif  // EXAMPLES_COMMON_REMOTE_H_
