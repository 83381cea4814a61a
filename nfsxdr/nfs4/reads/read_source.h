// ReadSource: blocking storage, for the one-line forms of READ and READ_PLUS.
#ifndef NFSXDR_NFS4_READS_READ_SOURCE_H_
#define NFSXDR_NFS4_READS_READ_SOURCE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "nfsxdr/nfs4/data_slot.h"
#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/proto/nfs4.h"

namespace nfsxdr {

// A file as Answer::From(), EncodeRead() and EncodeReadPlus() read it. Derive from it for storage
// that blocks while it reads; FileSource does so for a file descriptor. GetSize() and Read() are
// enough, and the other two make it faster.
class ReadSource {
 public:
  // What GetSize() returns.
  struct Size {
    Nfsstat4 status = Nfsstat4::kOk;  // any but kOk is the operation's answer
    uint64_t bytes = 0;               // the file's size
  };

  // What Lend() returns.
  struct Loan {
    int64_t handle = -1;    // goes into each ExternalPayload, whose offset is that in the file
    size_t hole_count = 0;  // how many of `holes` were set
  };

  virtual ~ReadSource() = default;

  // Returns the file's size, or why it cannot be read. It is called first, once for each reply.
  virtual Size GetSize() = 0;

  // Returns the first range that is sure to read as zeros, pending writes included, and that starts
  // in or before `within`; it may end after it. Returns nullopt if none is known. Missing a hole is
  // harmless, since what is read is scanned for zeros.
  virtual std::optional<FileRange> FindHole(FileRange /*within*/) { return std::nullopt; }

  // Reads the file at `slot.offset()` into `slot.fragments()`, and calls the slot's Done(),
  // EndOfFile() or Fail() before it returns.
  virtual void Read(DataSlot& slot) = 0;

  // Lets the transport send `range` straight from the file, in place of FindHole() and Read(). It
  // is called only if the XdrBuf has room in `externals`. Put the ranges that are sure to read as
  // zeros at the start of `holes`, in ascending order; nothing is scanned, so all else is data. For
  // a READ, `holes` is empty. The handle must stay valid until the reply is sent. Return nullopt to
  // have the data read as usual.
  virtual std::optional<Loan> Lend(FileRange /*range*/, std::span<FileRange> /*holes*/) {
    return std::nullopt;
  }
};

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_READS_READ_SOURCE_H_
