// OpenFiles: the descriptors through which regular files are read and written.
#ifndef NFSXDR_SERVER_DIRECTORY_INTERNAL_OPEN_FILES_H_
#define NFSXDR_SERVER_DIRECTORY_INTERNAL_OPEN_FILES_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

#include "nfsxdr/server/directory/internal/node.h"

namespace nfsxdr::internal::serving {

struct OpenFile : Node {
  // False where io_uring would hand even a cached read to another thread, as on tmpfs.
  bool SuitsUring();

  bool can_write = false;
  std::atomic<int8_t> suits_uring = -1;
  std::atomic<bool> is_unsynced = false;
};
using OpenFilePtr = std::shared_ptr<OpenFile>;

// A file is here while it is open or in use, and until two seconds after any use without an open.
// With unsynced writes it stays for two minutes: a descriptor that is opened later is not told of a
// failed write-back that another server has seen. Thread-safe.
class OpenFiles {
 public:
  explicit OpenFiles(size_t limit) : limit_(limit) {}

  OpenFilePtr Find(FileId id, bool to_write);
  OpenFilePtr Add(Node node, bool can_write, bool lingers);
  void StopLingering(FileId id);
  // Whether a file can be opened, if need be in place of those that linger.
  bool MakeRoom();
  void Tick();

  size_t count() const { return count_; }

 private:
  struct Entry {
    std::weak_ptr<OpenFile> reader;
    std::weak_ptr<OpenFile> writer;
  };
  struct Lingering {
    OpenFilePtr file;
    unsigned idle_seconds = 0;
  };

  const size_t limit_;
  std::atomic<size_t> count_ = 0;
  std::mutex mutex_;  // no file may be destroyed under it
  std::map<FileId, Entry> entries_;
  std::map<FileId, Lingering> lingering_;
};

}  // namespace nfsxdr::internal::serving

#endif  // NFSXDR_SERVER_DIRECTORY_INTERNAL_OPEN_FILES_H_
