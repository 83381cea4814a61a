// A real FUSE mount of a file system that says as little about its file as any does.
#ifndef TESTS_POSIX_FUSE_MOUNT_H_
#define TESTS_POSIX_FUSE_MOUNT_H_

#include <sys/types.h>

#include <string>

#include "tests/support/files.h"

namespace nfsxdr::testing {

// Holds one file, at first empty. Its st_blocks stays 0, and its times never move. Its seeks are
// right about what the kernel has written back, which is all that a FUSE daemon can know.
//
// Moves this process, which must have one thread, to a mount namespace of its own.
class FuseMount {
 public:
  explicit FuseMount(bool write_back);
  FuseMount(const FuseMount&) = delete;
  FuseMount& operator=(const FuseMount&) = delete;
  ~FuseMount();

  // Why there is no mount; empty if there is one.
  const std::string& failure() const { return failure_; }
  const std::string& directory() const { return directory_.path(); }
  std::string file() const { return directory_ / "file"; }

 private:
  TempDirectory directory_;
  std::string failure_;
  pid_t daemon_ = 0;
};

}  // namespace nfsxdr::testing

#endif  // TESTS_POSIX_FUSE_MOUNT_H_
