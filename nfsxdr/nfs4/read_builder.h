// READ results: read straight into reserved pages, borrowed, or left to the transport.
#ifndef NFSXDR_NFS4_READ_BUILDER_H_
#define NFSXDR_NFS4_READ_BUILDER_H_

#include <cstddef>
#include <cstdint>

#include "nfsxdr/nfs4/data_slot.h"
#include "nfsxdr/nfs4/internal/hold.h"
#include "nfsxdr/nfs4/internal/ledger.h"
#include "nfsxdr/nfs4/internal/read_encoding.h"
#include "nfsxdr/nfs4/read_source.h"
#include "nfsxdr/nfs4/write_builder.h"  // IWYU pragma: export
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// Encodes a READ4resok. The read shrinks to what the limit, pages and descriptors allow. It holds
// the Encoder until Commit().
class ReadBuilder {
 public:
  // For O_DIRECT, the slot is whole blocks of `align`, a power of two, in the file and in memory.
  ReadBuilder(Encoder& encoder, const Read4Args& request, uint64_t file_size, size_t align = 1);

  // What to read. If its size is 0 there is nothing to do but Commit().
  DataSlot& slot() { return reserved_.slot; }

  // Call it once, when the read is over. A failure leaves no byte; kRepTooBig means that not one
  // byte had room.
  [[nodiscard]] Nfsstat4 Commit();

 private:
  internal::Hold hold_;
  internal::ReadWindow window_;
  std::byte* header_ = nullptr;
  internal::ReservedSlot reserved_;
};

// Encodes a READ4resok from blocking storage.
[[nodiscard]] Nfsstat4 EncodeRead(Encoder& encoder, const Read4Args& request, ReadSource& source,
                                  size_t align = 1);

// Encodes a READ4resok from data that starts at the request's offset, and that is borrowed or sent
// by the transport. It is cut to the request, the file and the room.
[[nodiscard]] Nfsstat4 EncodeRead(Encoder& encoder, const Read4Args& request, uint64_t file_size,
                                  const Bytes& data);
[[nodiscard]] Nfsstat4 EncodeRead(Encoder& encoder, const Read4Args& request, uint64_t file_size,
                                  const ExternalPayload& data);

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_READ_BUILDER_H_
