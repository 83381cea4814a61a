// InputFile: a local regular file that must not change while it is copied, or a pipe.
#ifndef NFSXDR_TRANSFER_INPUT_FILE_H_
#define NFSXDR_TRANSFER_INPUT_FILE_H_

#include <sys/stat.h>

#include <cstdint>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "nfsxdr/transfer/descriptor.h"

namespace nfsxdr::transfer {

class InputFile {
 public:
  static absl::StatusOr<InputFile> Open(const std::string& path);
  // The same, but it may be a pipe, and "-" is standard input.
  static absl::StatusOr<InputFile> OpenFileOrPipe(const std::string& path);

  const std::string& path() const { return path_; }
  int fd() const { return fd_.get(); }
  uint64_t size() const { return opened_.st_size; }
  uint32_t permissions() const { return opened_.st_mode & 0777; }
  // If so it has no size(), and is read with Fill().
  bool is_pipe() const { return !S_ISREG(opened_.st_mode); }
  // Returns the count, which is less only at the end.
  absl::StatusOr<size_t> Fill(std::span<std::byte> memory) const;

  // Whether `other` names this file, through any kind of link.
  bool IsAt(const std::string& other) const;

  // Fails if the size or a time of change is no longer what it was.
  absl::Status CheckUnchanged() const;

 private:
  std::string path_;
  Descriptor fd_;
  struct stat opened_ = {};
};

}  // namespace nfsxdr::transfer

#endif  // NFSXDR_TRANSFER_INPUT_FILE_H_
