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
#include "nfsxdr/nfs4/server_call.h"
#include "nfsxdr/nfsxdr.h"
#include "nfsxdr/posix/file_source.h"

namespace nfsxdr::examples {

class FileServer {
 public:
  // No reply holds more than `max_read` bytes of the file.
  FileServer(FileSource file, uint32_t max_read);

  // Answers an RPC message with a record, which is valid until the next call.
  absl::StatusOr<Bytes> Respond(const Bytes& message);

  // With one client and one file, there is no slot to check and no filehandle to look up.
  static Sequence4Res On(const Sequence4Args& args);
  static Nfsstat4 On(const Putfh4Args&) { return Nfsstat4::kOk; }
  Step On(const ReadPlus4Args& args, Answer<ReadPlus4Res>& answer) {
    return answer.From(args, file_);
  }
  Step On(const Read4Args& args, Answer<Read4Res>& answer) { return answer.From(args, file_); }

 private:
  FileSource file_;
  // The file is read straight into `page_`, and the headers around the data go in `scratch_`.
  std::vector<std::byte> page_;
  std::array<std::byte, 16 << 10> scratch_{};
  std::array<iovec, IOV_MAX> fragments_{};
};

}  // namespace nfsxdr::examples

#endif  // EXAMPLES_SPARSE_COPY_FILE_SERVER_H_
