// The steps of get, put, ls and holes.
#ifndef NFSXDR_TRANSFER_STEPS_H_
#define NFSXDR_TRANSFER_STEPS_H_

#include "absl/status/statusor.h"
#include "nfsxdr/posix/file_source.h"
#include "nfsxdr/transfer/input_file.h"
#include "nfsxdr/transfer/remote.h"
#include "nfsxdr/transfer/report.h"
#include "nfsxdr/transfer/sink.h"

namespace nfsxdr::transfer {

// Puts in `traffic` what a client has done between two looks at its stats().
inline void CountServers(const RemoteStats& before, const RemoteStats& after, Traffic& traffic) {
  traffic.wire_bytes =
      after.bytes_sent - before.bytes_sent + after.bytes_received - before.bytes_received;
  traffic.sessions = after.sessions;
  traffic.data_servers = after.data_servers;
  traffic.layout_failures = after.layout_failures;
  traffic.latest_failure = after.latest_failure;
}

// These two fail unless the file stays as `before`, from InfoBeforeReading(), describes it.
absl::Status Download(RemoteFile& file, const FileInfo& before, const SparseReadOptions& how,
                      Sink& sink, Report& report);
// False, with no run in the report, if the server has no SEEK or its holes cannot be proved.
absl::StatusOr<bool> MapBySeeking(RemoteFile& file, const FileInfo& before,
                                  const SparseReadOptions& how, Report& report);

struct UploadOptions {
  FileOptions reading;
  bool in_place = false;
  SparseWriteOptions writing;
};

// To the file that the client's URL names. Unless `in_place`, it gets that name, and replaces any
// other of that name, only once all of it is on disk. The same people can use it as before.
absl::Status Upload(const InputFile& source, const UploadOptions& options, RemoteClient& client,
                    Report& report);

// Gives `made` the owner, group, permissions and ACL of the file `old`, or refuses to replace that.
// If `made` had the right owner and group from the start, it sets `same_owner`.
absl::Status CopyAccess(const NfsFh4& old, RemoteFile& made, bool& same_owner);

// A line for each entry of the directory that the client's URL names, or for that file: type and
// permissions, size, space used, modification time in UTC, and name. If some entries have no
// attributes it prints all the same, and then fails.
absl::Status PrintListing(RemoteClient& client);

}  // namespace nfsxdr::transfer

#endif  // NFSXDR_TRANSFER_STEPS_H_
