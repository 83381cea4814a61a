// Writes a local file to the server, leaving out its holes.
#ifndef EXAMPLES_CLIENT_UPLOAD_H_
#define EXAMPLES_CLIENT_UPLOAD_H_

#include <string>

#include "absl/status/status.h"
#include "examples/client/session.h"
#include "examples/common/input_file.h"
#include "examples/common/report.h"

namespace nfsxdr::examples {

// The file gets its name, and replaces any other of that name, only once all of it is on disk.
absl::Status Upload(const InputFile& source, Session& session, const NfsFh4& directory,
                    const std::string& name, Report& report);

}  // namespace nfsxdr::examples

#endif  // EXAMPLES_CLIENT_UPLOAD_H_
