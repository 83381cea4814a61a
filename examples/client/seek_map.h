// Finds a remote file's data and holes with SEEK, which moves none of the data.
#ifndef EXAMPLES_CLIENT_SEEK_MAP_H_
#define EXAMPLES_CLIENT_SEEK_MAP_H_

#include "absl/status/statusor.h"
#include "examples/client/remote_file.h"
#include "examples/common/report.h"

namespace nfsxdr::examples {

// False, with the report untouched, if the server has no SEEK.
absl::StatusOr<bool> MapBySeeking(const RemoteFile& file, Report& report);

}  // namespace nfsxdr::examples

#endif  // EXAMPLES_CLIENT_SEEK_MAP_H_
