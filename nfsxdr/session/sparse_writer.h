// SparseWriter: writes to a file, keeps runs of zeros off the wire, and commits.
#ifndef NFSXDR_SESSION_SPARSE_WRITER_H_
#define NFSXDR_SESSION_SPARSE_WRITER_H_

#include <cstdint>
#include <functional>
#include <memory>

#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/nfs4/read_source.h"
#include "nfsxdr/session/client_file.h"

namespace nfsxdr {

struct SparseWriteOptions {
  // It commits after this much data, and so writes no more than that again after a restart.
  uint64_t commit_bytes = 256 << 20;
  // Whether a COMPOUND may hold several large WRITEs, which saves calls among small holes. Only for
  // a server that is known to take them: Linux 6.12 stores wrong bytes, and reports success.
  bool pack_writes = false;
  // If set, it is told of each run once, in order, before that is sent. It must not use the
  // session.
  std::function<void(FileRange run, bool is_zeros)> on_run{};
};

struct WriteStats {
  uint64_t calls = 0;  // that held a WRITE or a DEALLOCATE
  uint64_t writes = 0;
  uint64_t deallocates = 0;
  uint64_t commits = 0;
  // How often the server may have lost what was not committed, which was then written again.
  uint64_t rewrites = 0;
};

// Zeros are found in blocks of 4096 bytes that are aligned in the file. Past the file's old end
// they are left out. Before it they become DEALLOCATE, or are written if the server refuses that.
//
// It does one job at a time, and allocates only when it is made. Destroying a writer that is busy
// aborts the session.
class SparseWriter {
 public:
  explicit SparseWriter(ClientSession& session);
  SparseWriter(const SparseWriter&) = delete;
  SparseWriter& operator=(const SparseWriter&) = delete;
  ~SparseWriter();

  // Both forms borrow the file and the data while busy(), and return false if busy() already. Drive
  // the session until busy() is false. If error() is then ok, everything is on stable storage; if
  // not, any part may have been written.

  [[nodiscard]] bool Start(ClientFile& file, uint64_t offset, const Bytes& data,
                           SparseWriteOptions options = {});
  // Makes `file` a copy of `source`, of the same size. Parts of `source` may be read twice.
  [[nodiscard]] bool Start(ClientFile& file, ReadSource& source, SparseWriteOptions options = {});

  // Ends the job with an error. It stays busy() until the calls in flight are answered.
  void Cancel(const ClientError& why);

  bool busy() const;
  const ClientError& error() const;
  const WriteStats& stats() const;

 private:
  class Work;

  static void SetSize(ClientFile& file, uint64_t size) { file.info_.size = size; }

  std::unique_ptr<Work> work_;
};

}  // namespace nfsxdr

#endif  // NFSXDR_SESSION_SPARSE_WRITER_H_
