// OpenFile: one client's descriptor for a file. The kernel keeps read-ahead state with the
// descriptor, so that does not depend on which thread takes a request.
#ifndef EXAMPLES_SERVER_OPEN_FILE_H_
#define EXAMPLES_SERVER_OPEN_FILE_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "examples/server/node.h"

namespace nfsxdr::server {

class OpenFile : public Node {
 public:
  // `census` counts the OpenFiles that exist.
  OpenFile(Node node, bool writable, std::atomic<size_t>& census);
  ~OpenFile() { --census_; }

  // False where io_uring would hand even a cached read to another thread, as on tmpfs.
  bool suits_uring();

 private:
  enum class Known : uint8_t { kUnknown, kYes, kNo };

  std::atomic<size_t>& census_;
  std::atomic<Known> suits_uring_ = Known::kUnknown;
};
using OpenFilePtr = std::shared_ptr<OpenFile>;

// The descriptors of one client's latest reads and writes that no OPEN preceded. Thread-safe.
class RecentFiles {
 public:
  OpenFilePtr Find(FileId id, bool to_write);
  void Add(OpenFilePtr file);
  // Call it once a second. Closes those that are no longer in use.
  void Tick();

 private:
  struct Entry {
    OpenFilePtr file;
    unsigned idle_seconds = 0;
  };

  std::mutex mutex_;
  std::vector<Entry> entries_;
};

}  // namespace nfsxdr::server

#endif  // EXAMPLES_SERVER_OPEN_FILE_H_
