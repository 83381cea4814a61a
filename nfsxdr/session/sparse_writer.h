// SparseWriter: writes to a file and commits. It can keep runs of zeros off the wire.
#ifndef NFSXDR_SESSION_SPARSE_WRITER_H_
#define NFSXDR_SESSION_SPARSE_WRITER_H_

#include <cstdint>
#include <functional>
#include <memory>

#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/nfs4/reads/read_source.h"
#include "nfsxdr/session/client_file.h"

namespace nfsxdr {

// Settings for one write. The defaults are safe with any server.
struct SparseWriteOptions {
  // It commits after this much data, and so writes no more than that again after a restart.
  uint64_t commit_bytes = 256 << 20;
  // Whether a COMPOUND may hold several large WRITEs, which saves calls among small holes. Only for
  // a server that is known to take them: Linux 6.12 stores wrong bytes, and reports success.
  bool pack_writes = false;
  // If set, it is called once for each run, in order, before that is sent. `is_zeros` is true for
  // one that is to be a hole. It must not use the session.
  std::function<void(FileRange run, bool is_zeros)> on_run{};
  // Whether a write of memory makes holes of its zeros, and so frees their storage. A copy always
  // does.
  bool holes = false;
  // A run of zeros between data goes as data if it is shorter, since a hole there costs a call.
  // With `pack_writes` it costs none, and every block of zeros is a hole.
  uint32_t min_hole = 64 << 10;
};

// What a write took.
struct WriteStats {
  uint64_t calls = 0;  // COMPOUNDs that held a WRITE or a DEALLOCATE
  // writes, deallocates and commits count those operations.
  uint64_t writes = 0;
  uint64_t deallocates = 0;
  uint64_t commits = 0;
  // How often the server may have lost what was not committed, which was then written again.
  uint64_t rewrites = 0;
};

// Writes to files, one job at a time, and commits. A write changes the bytes that it names and no
// others, whoever else is writing. Holes are found in aligned blocks of 4096 bytes, and become
// DEALLOCATE, or zeros if the server refuses that.
//
// It allocates only when it is made. Destroying a writer that is busy aborts the session.
class SparseWriter {
 public:
  // `session` must outlive the writer.
  explicit SparseWriter(ClientSession& session);
  SparseWriter(const SparseWriter&) = delete;
  SparseWriter& operator=(const SparseWriter&) = delete;
  ~SparseWriter();

  // Starts to write `data` at `offset`. It borrows `file` and `data` while busy(). Drive the
  // session until busy() is false. If error() is then ok, everything is on stable storage; if not,
  // any part may have been written. Returns false, and does nothing, if it is busy() already.
  [[nodiscard]] bool Start(ClientFile& file, uint64_t offset, const Bytes& data,
                           SparseWriteOptions options = {});
  // The same, but it makes `file` a copy of `source`, of the same size. Parts of `source` may be
  // read twice. It fails with kSource if `source` changes its size, or ends before it.
  [[nodiscard]] bool Start(ClientFile& file, ReadSource& source, SparseWriteOptions options = {});

  // Ends the job with an error. It stays busy() until the calls in flight are answered.
  void Cancel(const ClientError& why);

  // Whether a job is under way.
  bool busy() const;
  // Why the latest job failed; ok() if it did not.
  const ClientError& error() const;
  // What the latest job took.
  const WriteStats& stats() const;

 private:
  class Work;

  std::unique_ptr<Work> work_;
};

}  // namespace nfsxdr

#endif  // NFSXDR_SESSION_SPARSE_WRITER_H_
