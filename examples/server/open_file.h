// OpenFile: one client's descriptor for a file. The kernel keeps read-ahead state with the
// descriptor, so that does not depend on which thread takes a request.
#ifndef EXAMPLES_SERVER_OPEN_FILE_H_
#define EXAMPLES_SERVER_OPEN_FILE_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "examples/server/node.h"

namespace nfsxdr::server {

class OpenFile {
 public:
  // `census` counts the OpenFiles that exist.
  OpenFile(Node node, bool writable, std::atomic<size_t>& census);
  ~OpenFile() { --census_; }

  const Node& node() const { return node_; }
  int fd() const { return node_.fd.get(); }
  bool writable() const { return writable_; }
  // False where io_uring would hand even a cached read to another thread, as on tmpfs.
  bool suits_uring();

 private:
  enum class Answer : uint8_t { kUnknown, kYes, kNo };

  const Node node_;
  const bool writable_;
  std::atomic<size_t>& census_;
  std::atomic<Answer> suits_uring_ = Answer::kUnknown;
};
using OpenFilePtr = std::shared_ptr<OpenFile>;

inline NodePtr NodeOf(const OpenFilePtr& file) { return {file, &file->node()}; }

}  // namespace nfsxdr::server

#endif  // EXAMPLES_SERVER_OPEN_FILE_H_
