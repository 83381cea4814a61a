// WRITE arguments whose data goes straight into reserved pages, or is left to the transport.
#ifndef NFSXDR_NFS4_WRITE_BUILDER_H_
#define NFSXDR_NFS4_WRITE_BUILDER_H_

#include <cstddef>
#include <cstdint>

#include "nfsxdr/nfs4/data_slot.h"
#include "nfsxdr/nfs4/internal/hold.h"
#include "nfsxdr/nfs4/internal/ledger.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// Encodes a WRITE4args, after CompoundClient::Begin<Write4Args>(). `args.data` is not used. It
// holds the Encoder until Commit().
class WriteBuilder {
 public:
  // For a source that is opened with O_DIRECT, and is read at the slot's offset: the slot is whole
  // blocks of this size, a power of two, and Commit() trims it.
  struct WholeBlocks {
    size_t size;
  };

  // The slot starts at `args.offset`, and each of its fragments at a multiple of `align`.
  WriteBuilder(Encoder& encoder, const Write4Args& args, uint32_t max_bytes, size_t align = 1)
      : WriteBuilder(encoder, args, max_bytes, internal::SlotShape{align, /*widen=*/false}) {}
  WriteBuilder(Encoder& encoder, const Write4Args& args, uint32_t max_bytes, WholeBlocks blocks)
      : WriteBuilder(encoder, args, max_bytes, internal::SlotShape{blocks.size}) {}

  // Where to put the data; smaller than `max_bytes` if the buffer allows no more.
  DataSlot& slot() { return reserved_.slot; }

  // Call it once, when the slot is complete. Returns the size of the WRITE. If that is 0, either
  // eof() or status() says why.
  size_t Commit();

  // After Commit(): kOk; the status with which the slot failed; kRepTooBig if not one byte had
  // room; or kServerfault for a mistake. Unless it is kOk, the Encoder has failed too.
  Nfsstat4 status() const { return status_; }
  // After Commit(): whether the slot said that the source has no byte after those of the WRITE.
  bool eof() const { return eof_; }

 private:
  WriteBuilder(Encoder& encoder, const Write4Args& args, uint32_t max_bytes,
               internal::SlotShape shape);

  internal::Hold hold_;
  Slot<uint32_t> length_;
  internal::ReservedSlot reserved_;
  Nfsstat4 status_ = Nfsstat4::kServerfault;
  bool eof_ = false;
};

// Encodes a WRITE4args whose data the transport sends. `args.data` is not used. If it returns
// false, the Encoder has failed.
bool EncodeWrite(Encoder& encoder, const Write4Args& args, const ExternalPayload& data);

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_WRITE_BUILDER_H_
