// Passes: how a data server learns which layouts are out, with no protocol between the servers.
//
// For each layout the metadata server holds a read lock on the root directory, at an offset that
// follows from the file and a secret in the layout. A data server asks the kernel for that lock
// before each use. So a layout ends everywhere at once, and so do all if the server dies.
#ifndef NFSXDR_SERVER_DIRECTORY_INTERNAL_PASSES_H_
#define NFSXDR_SERVER_DIRECTORY_INTERNAL_PASSES_H_

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>

#include "nfsxdr/server/file_types.h"
#include "nfsxdr/server/internal/system.h"
#include "nfsxdr/session/server/internal/secrets.h"

namespace nfsxdr::internal::serving {

// Thread-safe.
class Passes {
 public:
  // `path` is the file or directory to lock. Returns why it cannot be.
  std::string Open(const std::string& path);

  // Returns the secret, unless there is no room.
  std::optional<uint64_t> Issue(FileId file, bool to_write);
  void End(FileId file, uint64_t secret);
  bool Allows(FileId file, uint64_t secret, bool to_write) const;

 private:
  OwnedFd holder_;
  OwnedFd asker_;  // apart, since a descriptor does not see its own locks
  std::mutex mutex_;
  Secrets secrets_;
  size_t count_ = 0;
};

}  // namespace nfsxdr::internal::serving

#endif  // NFSXDR_SERVER_DIRECTORY_INTERNAL_PASSES_H_
