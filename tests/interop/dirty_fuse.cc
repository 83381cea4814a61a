// Runs a command beside a FUSE file of 4 MiB, whose page at 2 MiB it keeps dirty through a
// mapping.
//
// Usage: dirty_fuse COMMAND    For sh, with the mount in $FUSE. `redirty` dirties the page again.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <string>

#include "tests/posix/fuse_mount.h"
#include "tests/support/require.h"

namespace {

constexpr size_t kSize = 4 << 20;
char* page = nullptr;

void Dirty(int /*signal*/) { std::memset(page, 'd', 4096); }

}  // namespace

int main(int argc, char** argv) {
  NFSXDR_REQUIRE(argc == 2);
  const nfsxdr::testing::FuseMount mount(/*write_back=*/false);
  NFSXDR_REQUIRE_NO_FAULT(std::string(mount.failure()));
  // The command must not have it: each of its programs would write the page back as it ends.
  const int fd = open(mount.file().c_str(), O_RDWR | O_CLOEXEC);
  NFSXDR_REQUIRE(ftruncate(fd, kSize) == 0);
  void* const mapping = mmap(nullptr, kSize, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  NFSXDR_REQUIRE(mapping != MAP_FAILED);
  page = static_cast<char*>(mapping) + kSize / 2;
  std::signal(SIGUSR1, Dirty);
  setenv("FUSE", mount.directory().c_str(), 1);
  const std::string command = "redirty() { kill -USR1 " + std::to_string(getpid()) + "; }\n";
  return std::system((command + argv[1]).c_str()) == 0 ? 0 : 1;  // NOLINT(*-command-processor)
}
