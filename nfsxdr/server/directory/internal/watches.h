// Watches: notice of what other programs do to files. A lease of the kernel holds back whoever
// opens one to write. Changes of names and attributes break no lease, so inotify tells of those,
// once they are made.
#ifndef NFSXDR_SERVER_DIRECTORY_INTERNAL_WATCHES_H_
#define NFSXDR_SERVER_DIRECTORY_INTERNAL_WATCHES_H_

#include <sys/types.h>

#include <chrono>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "nfsxdr/server/directory/internal/open_files.h"

namespace nfsxdr::internal::serving {

// How long a lease holds a writer back. Zero if the file system may change unseen by this kernel.
std::chrono::seconds LongestHoldAt(const Node& root);

// Thread-safe. The first watch starts a thread.
class Watches {
 public:
  explicit Watches(size_t limit) : limit_(limit) {}
  // All watches must have ended.
  ~Watches();

  // Null if there can be none: the file is another user's, or is open for writing.
  std::shared_ptr<void> Add(OpenFilePtr file, Recall recall);

 private:
  struct Watch {
    OpenFilePtr file;  // so that a client can still claim its opens once the file is removed
    OwnedFd lease;
    Recall recall;
  };
  using Table = std::multimap<int, Watch>;  // by inotify's number, which is one for a file

  bool Start();
  void Listen();
  void ReadEvents();
  void Remove(Table::iterator watch);

  const size_t limit_;
  std::mutex mutex_;
  Table watches_;
  OwnedFd signals_;
  OwnedFd events_;
  OwnedFd stop_;
  pid_t listener_id_ = 0;
  std::thread listener_;
};

}  // namespace nfsxdr::internal::serving

#endif  // NFSXDR_SERVER_DIRECTORY_INTERNAL_WATCHES_H_
