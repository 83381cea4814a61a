// FileServer: the server's half of sparse_copy. It answers reads of one open file.
#ifndef EXAMPLES_SPARSE_COPY_FILE_SERVER_H_
#define EXAMPLES_SPARSE_COPY_FILE_SERVER_H_

#include <sys/uio.h>

#include <array>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "nfsxdr/nfsxdr.h"

namespace nfsxdr::examples {

class FileServer {
 public:
  // Borrows `fd`. No reply holds more than `max_read` bytes of the file.
  FileServer(int fd, uint32_t max_read);

  // Answers an RPC message with a record, which is valid until the next call.
  absl::StatusOr<Bytes> Answer(const Bytes& message);

 private:
  void RunCompound(Decoder& request, Encoder& reply) const;

  int fd_;
  // The file is read straight into `page_`, and the headers around the data go in `scratch_`.
  std::vector<std::byte> page_;
  std::array<std::byte, 16 << 10> scratch_{};
  std::array<iovec, IOV_MAX> fragments_{};
};

}  // namespace nfsxdr::examples

#endif  // EXAMPLES_SPARSE_COPY_FILE_SERVER_H_
