// Ledger: the room that a builder has left to promise, and the pages that it reserves against it.
#ifndef NFSXDR_NFS4_READS_INTERNAL_LEDGER_H_
#define NFSXDR_NFS4_READS_INTERNAL_LEDGER_H_

#include <cstddef>
#include <cstdint>

#include "nfsxdr/nfs4/data_slot.h"
#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/nfs4/internal/hold.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::internal {

// A cost may be negative: to cut a hole out of data gives bytes back.
struct Ledger {
  int64_t segments = 0;
  int64_t bytes = 0;  // on the wire
  int64_t header_bytes = 0;
  int64_t fragments = 0;

  // Opens one on all that `out` has left. Its chunk is kept for headers and padding from now on.
  static Ledger Open(Output& out, int64_t segments = 1);

  // What there is too little of, or kNone.
  Cause Lacks(const Ledger& cost) const {
    if (cost.segments > segments) return Cause::kMaxSegments;
    if (cost.bytes > bytes) return Cause::kSizeLimit;
    if (cost.header_bytes > header_bytes) return Cause::kScratch;
    return cost.fragments > fragments ? Cause::kDescriptors : Cause::kNone;
  }
  void Spend(const Ledger& cost) {
    segments -= cost.segments;
    bytes -= cost.bytes;
    header_bytes -= cost.header_bytes;
    fragments -= cost.fragments;
  }
};

struct SlotShape {
  size_t align = 1;
  bool widen = true;  // to whole blocks of the file, each `align` bytes long
};

struct ReservedSlot {
  DataSlot slot;
  Reservation pages;
  Cause shortage = Cause::kNone;  // why the slot covers less than was wanted, or nothing
};

// Reserves pages for as much of `wanted` as the ledger and the pages allow, and charges for them.
ReservedSlot ReserveSlot(Encoder& encoder, Ledger& ledger, FileRange wanted, SlotShape shape);

// For READ and WRITE, whose one slot follows its header.
ReservedSlot ReserveOnlySlot(Hold& hold, FileRange wanted, SlotShape shape);
// Keeps what was filled, and returns its size. Fails the builder if that gets the peer nowhere.
size_t CommitOnlySlot(Hold& hold, const ReservedSlot& reserved);

// Fails a builder for a slot that yielded no byte, and no end of the file.
void FailForSlot(Hold& hold, const DataSlot& slot);

}  // namespace nfsxdr::internal

#endif  // NFSXDR_NFS4_READS_INTERNAL_LEDGER_H_
