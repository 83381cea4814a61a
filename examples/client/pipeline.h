// Moves the ranges of a file, with a request in flight on every slot of the session.
#ifndef EXAMPLES_CLIENT_PIPELINE_H_
#define EXAMPLES_CLIENT_PIPELINE_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "examples/client/remote_file.h"
#include "examples/common/report.h"

namespace nfsxdr::examples {

// What differs between reading and writing.
class Transfer {
 public:
  virtual ~Transfer() = default;

  // The next range that has not been asked for; empty if there is none.
  virtual absl::StatusOr<FileRange> NextRange() = 0;

  // Adds the operation that follows SEQUENCE and PUTFH.
  virtual absl::Status Ask(uint32_t slot, FileRange range, CompoundClient& compound,
                           Encoder& encoder) = 0;

  // Returns how many bytes at the start of `range` are done. The rest is asked for again, so 0
  // must not be the answer for ever.
  virtual absl::StatusOr<uint64_t> Take(FileRange range, Reply& reply) = 0;
};

// Adds the calls and their bytes to the report.
absl::Status RunPipeline(const RemoteFile& file, Transfer& transfer, Report& report);

}  // namespace nfsxdr::examples

#endif  // EXAMPLES_CLIENT_PIPELINE_H_
