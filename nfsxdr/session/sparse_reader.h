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
#include "nfsxdr/nfs4/segment_walk.h"
#include "nfsxdr/session/client_file.h"

namespace nfsxdr {

enum class ReadMethod : uint8_t { kReadPlus, kSeekAndRead, kRead };

// Such as "SEEK and READ".
std::string_view Name(ReadMethod method);

struct SparseReadOptions {
  // What may be used besides READ.
  bool read_plus = true;
  bool seek = true;
  // Whether to pass over the rest of a hole that a READ_PLUS reply has announced.
  bool skip_holes = true;
  // What a pair of SEEKs must save on average. Among shorter holes it reads on without asking.
  uint32_t min_seek_hole = 512 << 10;
};

struct ReadStats {
  // The way that it has come to, and why if that is not READ_PLUS.
  ReadMethod method = ReadMethod::kReadPlus;
  std::string_view reason{};
  uint64_t read_plus_calls = 0;
  uint64_t read_calls = 0;
  uint64_t seek_calls = 0;
  // As the server has named them.
  uint64_t data_segments = 0;
  uint64_t hole_segments = 0;
};

// It keeps a read in flight on every slot, and does one range at a time. Keep it for many: it
// allocates only when it is made, and remembers what the server cannot do. Destroying a reader that
// is busy aborts the session.
class SparseReader {
 public:
  explicit SparseReader(ClientSession& session);
  SparseReader(const SparseReader&) = delete;
  SparseReader& operator=(const SparseReader&) = delete;
  ~SparseReader();

  // Both forms stop at file.info().size, borrow `file` while busy(), and return false if busy()
  // already. Drive the session until busy() is false, and then look at error().

  // Fills `memory` from `offset` on; holes become zeros. After an error it may hold anything.
  [[nodiscard]] bool Start(const ClientFile& file, uint64_t offset, std::span<std::byte> memory,
                           const SparseReadOptions& options = {});
  // Gives the range through Next().
  [[nodiscard]] bool Start(const ClientFile& file, FileRange range,
                           const SparseReadOptions& options = {});

  // The next run of data or hole, in the file's order; nothing until more has arrived. Its data is
  // in one piece, and lasts until the next call. Neighbours may be of one kind, and data may hold
  // zeros. Reading goes on only as runs are taken.
  std::optional<Segment> Next();

  // Ends the range with an error. It stays busy() until the calls in flight are answered.
  void Cancel(const ClientError& why);

  bool busy() const;
  const ClientError& error() const;
  // The range, cut to the file's size.
  FileRange range() const;
  const ReadStats& stats() const;

 private:
  class Work;
  std::unique_ptr<Work> work_;
};

}  // namespace nfsxdr

#endif  // NFSXDR_SESSION_SPARSE_READER_H_
