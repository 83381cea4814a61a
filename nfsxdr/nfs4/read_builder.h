// READ results: read straight into reserved pages, borrowed, or left to the transport.
#ifndef NFSXDR_NFS4_READ_BUILDER_H_
#define NFSXDR_NFS4_READ_BUILDER_H_

#include <cstddef>
#include <cstdint>

#include "nfsxdr/nfs4/data_slot.h"
#include "nfsxdr/nfs4/internal/hold.h"
#include "nfsxdr/nfs4/reads/internal/ledger.h"
#include "nfsxdr/nfs4/reads/internal/read_encoding.h"
#include "nfsxdr/nfs4/reads/read_source.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// Encodes the body of a READ result whose data is read straight into the reply's pages, now or
// later. Read into slot(), and then call Commit(); nothing else may write to the Encoder until
// then. The read shrinks to what the limit, pages and descriptors allow.
class ReadBuilder {
 public:
  // Reserves pages in `encoder`, which must outlive the builder. For O_DIRECT, set `align` to the
  // block size, a power of two: the slot is then whole blocks, in the file and in memory.
  ReadBuilder(Encoder& encoder, const Read4Args& request, uint64_t file_size, size_t align = 1);

  // What to read, and where to. If its size is 0 there is nothing to do but Commit().
  DataSlot& slot() { return reserved_.slot; }

  // Completes the result; call it once, when the read is over. Returns kOk; the status with which
  // the slot failed; kRepTooBig if not one byte had room; or kServerfault for a mistake, which
  // ProblemOf() names. After a failure nothing is written.
  [[nodiscard]] Nfsstat4 Commit();

 private:
  internal::Hold hold_;
  internal::ReadWindow window_;
  std::byte* header_ = nullptr;
  internal::ReservedSlot reserved_;
};

// Encodes the body of a READ result by reading from `source`, which blocks, and is needed only
// during this call. Returns what ReadBuilder::Commit() would, or the status of a failed GetSize().
// A handler calls Answer::From() instead, unless it needs `align`.
[[nodiscard]] Nfsstat4 EncodeRead(Encoder& encoder, const Read4Args& request, ReadSource& source,
                                  size_t align = 1);

// Encodes the body of a READ result from `data`, which starts at the request's offset, and must
// stay unchanged until the reply is sent. It is cut to the request, to `file_size` and to the room
// in the reply. Returns kOk; kRepTooBig if not one byte had room; or kServerfault for no data where
// the file has some.
[[nodiscard]] Nfsstat4 EncodeRead(Encoder& encoder, const Read4Args& request, uint64_t file_size,
                                  const Bytes& data);
[[nodiscard]] Nfsstat4 EncodeRead(Encoder& encoder, const Read4Args& request, uint64_t file_size,
                                  const ExternalPayload& data);

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_READ_BUILDER_H_
