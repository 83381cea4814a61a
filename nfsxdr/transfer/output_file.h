// OutputFile: a local file that appears under its name whole or not at all, unless it is written in
// place.
#ifndef NFSXDR_TRANSFER_OUTPUT_FILE_H_
#define NFSXDR_TRANSFER_OUTPUT_FILE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "nfsxdr/transfer/descriptor.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::transfer {

class OutputFile {
 public:
  // `path` must be free, or lead to a writable regular file. Such a file stays as it is until
  // Publish(), and hands on its owner, group, permissions and ACL; if it cannot, or has other
  // names, it is refused. With `in_place` it is emptied by Resize() and written itself. A new file
  // gets `permissions`, less the umask.
  static absl::StatusOr<std::unique_ptr<OutputFile>> Create(const std::string& path,
                                                            uint32_t permissions, bool in_place);
  ~OutputFile();

  // The absolute path that Publish() fills, with symbolic links resolved.
  const std::string& target() const { return target_; }

  // Makes it `size` bytes of zeros.
  absl::Status Resize(uint64_t size);
  absl::Status Write(uint64_t offset, const Bytes& data);
  absl::Status Append(const Bytes& data);

  // Waits until the contents are on disk. A full disk may show only here.
  absl::Status Sync();
  // Call it after Sync(). It returns once the name is on disk too.
  absl::Status Publish();

 private:
  OutputFile() = default;

  std::string path_;
  std::string target_;
  std::string temporary_;  // empty if it is written in place
  bool temporary_exists_ = false;
  Descriptor fd_;
  uint64_t appended_ = 0;
};

// The refusal to replace a file, which tells of --in-place.
absl::Status CannotReplace(std::string_view why);

// A hidden file name that no one else uses.
std::string TemporaryName();

}  // namespace nfsxdr::transfer

#endif  // NFSXDR_TRANSFER_OUTPUT_FILE_H_
