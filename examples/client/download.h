// Reads a remote file into a sink, with READ_PLUS for as long as the server gets that right.
#ifndef EXAMPLES_CLIENT_DOWNLOAD_H_
#define EXAMPLES_CLIENT_DOWNLOAD_H_

#include "absl/status/status.h"
#include "examples/client/remote_file.h"
#include "examples/common/read_op.h"
#include "examples/common/report.h"
#include "examples/common/sink.h"

namespace nfsxdr::examples {

// Fails if the file changes meanwhile.
absl::Status Download(const RemoteFile& file, ReadOp op, Holes holes, Sink& sink, Report& report);

}  // namespace nfsxdr::examples

#endif  // EXAMPLES_CLIENT_DOWNLOAD_H_
