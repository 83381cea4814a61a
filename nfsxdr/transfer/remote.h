// RemoteClient with errors as absl::Status, and with interrupts.
#ifndef NFSXDR_TRANSFER_REMOTE_H_
#define NFSXDR_TRANSFER_REMOTE_H_

#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "nfsxdr/remote/remote_client.h"
#include "nfsxdr/transfer/interrupt.h"
#include "nfsxdr/transfer/status.h"

namespace nfsxdr::transfer {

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

// Returns the attributes to compare with after reading. On XFS, a server's change attribute also
// moves when it writes data back or sets the access time, so both are made to happen first.
inline absl::StatusOr<FileInfo> InfoBeforeReading(RemoteFile& file) {
  const ClientFile& state = file.state();
  const ClientError error =
      file.client()
          .Call(Putfh4Args{state.handle()}, Read4Args{state.stateid(), 0, 1}, Commit4Args{})
          .error();
  if (error.kind != ClientError::Kind::kRefused || error.status == Nfsstat4::kDelay) {
    RETURN_IF_ERROR(Checked(error));
  }
  RETURN_IF_ERROR(Checked(file.Refresh()));
  return file.info();
}

// Fails if the file is no longer as `before` describes it.
inline absl::Status CheckUnchanged(RemoteFile& file, const FileInfo& before) {
  RETURN_IF_ERROR(Checked(file.Refresh()));
  const FileInfo& now = file.info();
  if (now.size != before.size || now.modified != before.modified) {
    return absl::AbortedError("changed while it was being read");
  }
  if (now.change == before.change) return {};
  return absl::AbortedError("changed while it was being read, says its change attribute");
}

}  // namespace nfsxdr::transfer

#endif  // NFSXDR_TRANSFER_REMOTE_H_
