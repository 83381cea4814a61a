// LocalCopy: what a file on the server is known to hold.

#ifndef NFSXDR_CHECK_LOCAL_COPY_H_
#define NFSXDR_CHECK_LOCAL_COPY_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "nfsxdr/testing/oracle.h"

namespace nfsxdr::check {

struct LocalCopy {
  // Maps the file. Its holes are never read. Errors begin with its name.
  static absl::StatusOr<LocalCopy> Load(const std::string& path);

  testing::FileImage image() const { return {.size = size, .extents = extents}; }

  std::string name;    // without its directory
  std::string origin;  // for findings
  uint64_t size = 0;
  std::vector<testing::FileExtent> extents;
  std::shared_ptr<const void> owner;  // of the extents' bytes
};

}  // namespace nfsxdr::check

#endif  // NFSXDR_CHECK_LOCAL_COPY_H_
