// InputFile: a local regular file that must not change while it is copied.
#ifndef EXAMPLES_COMMON_INPUT_FILE_H_
#define EXAMPLES_COMMON_INPUT_FILE_H_

#include <sys/stat.h>

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "examples/common/descriptor.h"

namespace nfsxdr::examples {

class InputFile {
 public:
  static absl::StatusOr<InputFile> Open(const std::string& path);

  const std::string& path() const { return path_; }
  int fd() const { return fd_.get(); }
  uint64_t size() const { return opened_.st_size; }
  uint32_t permissions() const { return opened_.st_mode & 0777; }

  // Whether `other` names this file, through any kind of link.
  bool IsAt(const std::string& other) const;

  // Fails if the size or a time of change is no longer what it was.
  absl::Status CheckUnchanged() const;

 private:
  std::string path_;
  Descriptor fd_;
  struct stat opened_ = {};
};

}  // namespace nfsxdr::examples

#endif  // EXAMPLES_COMMON_INPUT_FILE_H_
