// SparseReader: reads a range of a file, and keeps its holes off the wire with any server.
#ifndef NFSXDR_SESSION_SPARSE_READER_H_
#define NFSXDR_SESSION_SPARSE_READER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/nfs4/reads/segment_walk.h"
#include "nfsxdr/session/client_file.h"

namespace nfsxdr {

// How a range is read: by kReadPlus, whose replies name the holes; by kSeekAndRead, which finds
// long holes with SEEK and reads the rest; or by kRead alone, which moves every byte.
enum class ReadMethod : uint8_t { kReadPlus, kSeekAndRead, kRead };

// The method in words, such as "SEEK and READ".
std::string_view Name(ReadMethod method);

// Settings for one read. The defaults suit most servers.
struct SparseReadOptions {
  // Whether READ_PLUS may be used.
  bool read_plus = true;
  // Whether SEEK may be used.
  bool seek = true;
  // Whether to skip the rest of a hole that a READ_PLUS reply says goes on past its request.
  bool skip_holes = true;
  // The bytes that a pair of SEEKs must save on average. Among shorter holes it reads on without
  // asking.
  uint32_t min_seek_hole = 512 << 10;
  // Whether to believe a hole that SEEK names without proof. Some servers then lose data. The proof
  // needs COMMIT, which a read-only export may refuse; without it, holes are read as data.
  bool trust_seeks = false;
};

// How a range was read.
struct ReadStats {
  // The method that was in use at the end.
  ReadMethod method = ReadMethod::kReadPlus;
  std::string_view reason{};  // why that is not READ_PLUS, or else empty; it is static text
  // read_plus_calls, read_calls and seek_calls count the operations that were sent.
  uint64_t read_plus_calls = 0;
  uint64_t read_calls = 0;
  uint64_t seek_calls = 0;
  // data_segments and hole_segments count the runs that the server named.
  uint64_t data_segments = 0;
  uint64_t hole_segments = 0;
  // Why holes that SEEK named were not believed, or else empty; it is static text.
  std::string_view unproved{};
};

// Reads ranges of files, one at a time, with many calls in flight. It keeps holes off the
// wire by whatever means the server has. Keep it for many ranges: it allocates only when it is
// made, and remembers what the server cannot do. Destroying a reader that is busy aborts the
// session.
class SparseReader {
 public:
  // `session` must outlive the reader. Without `has_buffers` it is small, and reads only into
  // memory.
  explicit SparseReader(ClientSession& session, bool has_buffers = true);
  SparseReader(const SparseReader&) = delete;
  SparseReader& operator=(const SparseReader&) = delete;
  ~SparseReader();

  // Starts to fill `memory` from `offset` on, up to where the file ends now; holes become zeros. It
  // borrows `file` and `memory` while busy(), and may bring `file.info()` up to date. Drive the
  // session until busy() is false, and then look at error() and range(); after an error `memory`
  // may hold anything. Returns false, and does nothing, if it is busy() already.
  [[nodiscard]] bool Start(ClientFile& file, uint64_t offset, std::span<std::byte> memory,
                           const SparseReadOptions& options = {});
  // The same, but the bytes of `range` come through Next().
  [[nodiscard]] bool Start(ClientFile& file, FileRange range,
                           const SparseReadOptions& options = {});

  // Returns the next run of data or hole, in the file's order; nullopt if more must arrive first,
  // at the end, and after an error. Its data is in one piece, and is valid until the next call.
  // Neighbours may be of one kind, and data may hold zeros. Reading goes on only as runs are taken.
  std::optional<Segment> Next();

  // Whether Next() would get further.
  bool has_runs() const;

  // Ends the range with an error. It stays busy() until the calls in flight are answered, but no
  // longer touches the memory that it was to fill.
  void Cancel(const ClientError& why);

  // Whether calls are in flight, or runs have yet to be taken.
  bool busy() const;
  // Why the latest range failed; ok() if it did not. It is kChanged if the file became shorter
  // while its runs were being taken.
  const ClientError& error() const;
  // The latest range, cut to the file's size once busy() is false.
  FileRange range() const;
  // How the latest range was read.
  const ReadStats& stats() const;

 private:
  class Work;
  std::unique_ptr<Work> work_;
};

}  // namespace nfsxdr

#endif  // NFSXDR_SESSION_SPARSE_READER_H_
