// WRITE arguments whose data goes straight into reserved pages, or is left to the transport.
#ifndef NFSXDR_NFS4_READS_WRITE_BUILDER_H_
#define NFSXDR_NFS4_READS_WRITE_BUILDER_H_

#include <cstddef>
#include <cstdint>

#include "nfsxdr/nfs4/data_slot.h"
#include "nfsxdr/nfs4/internal/hold.h"
#include "nfsxdr/nfs4/reads/internal/ledger.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// Encodes the arguments of a WRITE whose data is read straight into the call's pages. Construct it
// after CompoundClient::Begin() for Write4Args, fill slot(), and call Commit(). Nothing else may
// write to the Encoder until then. For data that is in memory already, put it in Write4Args::data
// instead.
class WriteBuilder {
 public:
  // For a source that is opened with O_DIRECT, and is read at the slot's offset: makes the slot
  // whole blocks, which Commit() trims.
  struct WholeBlocks {
    size_t size;  // of a block, a power of two
  };

  // Reserves up to `max_bytes` of pages in `encoder`, which must outlive the builder. The slot
  // starts at `args.offset`, and each of its fragments at a multiple of `align`. `args.data` is not
  // used.
  WriteBuilder(Encoder& encoder, const Write4Args& args, uint32_t max_bytes, size_t align = 1)
      : WriteBuilder(encoder, args, max_bytes, internal::SlotShape{align, /*widen=*/false}) {}
  // The same, with a slot of whole blocks in the file and in memory.
  WriteBuilder(Encoder& encoder, const Write4Args& args, uint32_t max_bytes, WholeBlocks blocks)
      : WriteBuilder(encoder, args, max_bytes, internal::SlotShape{blocks.size}) {}

  // Where to put the data; smaller than `max_bytes` if the buffer allows no more.
  DataSlot& slot() { return reserved_.slot; }

  // Completes the arguments; call it once, after the slot's Done(), EndOfFile() or Fail(). Returns
  // how many bytes the WRITE carries. If that is 0, either eof() or status() says why.
  size_t Commit();

  // After Commit(): kOk; the status with which the slot failed; kRepTooBig if not one byte had
  // room; or kServerfault for a mistake. Unless it is kOk, the Encoder has failed too.
  Nfsstat4 status() const { return status_; }
  // After Commit(): whether the slot said that the source ends with the bytes of this WRITE.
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

// Encodes the arguments of a WRITE whose data the transport sends from a file, after
// CompoundClient::Begin() for Write4Args. `args.data` is not used. Returns false, and the Encoder
// has failed, if the limit, the descriptors or XdrMemory::externals leave no room.
bool EncodeWrite(Encoder& encoder, const Write4Args& args, const ExternalPayload& data);

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_READS_WRITE_BUILDER_H_
