// OpenFile: one client's descriptor for a file, and what reading it has taught. The kernel keeps
// read-ahead state with the descriptor, so neither depends on which thread takes a request.
#ifndef EXAMPLES_SERVER_OPEN_FILE_H_
#define EXAMPLES_SERVER_OPEN_FILE_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "examples/server/node.h"

namespace nfsxdr::server {

// Whether looking for zeros pays. Each scan that finds none is followed by a longer run of reads
// without one. A wrong guess costs time and never a byte, so races between threads do no harm.
class ScanHint {
 public:
  // Counts a read. A file whose change attribute moves is always scanned.
  bool MaySkipScan(uint64_t change);
  void RecordScan(bool found_zeros);

 private:
  std::atomic<uint64_t> change_ = 0;
  std::atomic<int32_t> run_ = 0;
  std::atomic<int32_t> skips_left_ = 0;
};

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
  ScanHint& scan_hint() { return scan_hint_; }

 private:
  enum class Answer : uint8_t { kUnknown, kYes, kNo };

  const Node node_;
  const bool writable_;
  std::atomic<size_t>& census_;
  std::atomic<Answer> suits_uring_ = Answer::kUnknown;
  ScanHint scan_hint_;
};
using OpenFilePtr = std::shared_ptr<OpenFile>;

inline NodePtr NodeOf(const OpenFilePtr& file) { return {file, &file->node()}; }

}  // namespace nfsxdr::server

#endif  // EXAMPLES_SERVER_OPEN_FILE_H_
