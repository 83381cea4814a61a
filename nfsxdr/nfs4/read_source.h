// ReadSource: blocking storage, for the one-line forms of READ and READ_PLUS.
#ifndef NFSXDR_NFS4_READ_SOURCE_H_
#define NFSXDR_NFS4_READ_SOURCE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "nfsxdr/nfs4/data_slot.h"
#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/proto/nfs4.h"

namespace nfsxdr {

class ReadSource {
 public:
  struct Size {
    Nfsstat4 status = Nfsstat4::kOk;
    uint64_t bytes = 0;
  };

  struct Loan {
    int64_t handle = -1;  // for each ExternalPayload, whose offset is that in the file
    size_t hole_count = 0;
  };

  virtual ~ReadSource() = default;

  // Called first, once for each reply.
  virtual Size GetSize() = 0;

  // A range that surely reads as zeros, pending writes included, and that starts in or before
  // `within`; it may end after it. Missing a hole is harmless: the zero scan finds it.
  virtual std::optional<FileRange> FindHole(FileRange /*within*/) { return std::nullopt; }

  // Reads into the slot, and completes it.
  virtual void Read(DataSlot& slot) = 0;

  // Offers to have the transport send `range` itself, in place of FindHole() and Read(). Called
  // only if the XdrBuf has room in `externals`. Put ranges that surely read as zeros at the start
  // of `holes`, in ascending order; nothing else is a hole, since nothing is scanned. For a READ,
  // `holes` is empty. Return nothing to have the data copied.
  virtual std::optional<Loan> Lend(FileRange /*range*/, std::span<FileRange> /*holes*/) {
    return std::nullopt;
  }
};

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_READ_SOURCE_H_
