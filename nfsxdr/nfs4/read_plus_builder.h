// ReadPlusBuilder: a READ_PLUS result whose data is read straight into reserved pages.
#ifndef NFSXDR_NFS4_READ_PLUS_BUILDER_H_
#define NFSXDR_NFS4_READ_PLUS_BUILDER_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "nfsxdr/nfs4/data_slot.h"
#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/nfs4/internal/hold.h"
#include "nfsxdr/nfs4/internal/ledger.h"
#include "nfsxdr/nfs4/internal/read_encoding.h"
#include "nfsxdr/nfs4/read_source.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

struct ReadPlusPolicy {
  // Shorter runs of zeros are sent as data.
  uint32_t min_hole = 4096;
  // The last segment that this allows is data, and covers the rest of the range.
  uint32_t max_segments = 512;
  // Always exactly one segment, even for no bytes, as some decoders demand.
  bool single_segment = false;
  // Looks for zeros in what was read, in blocks of `min_hole` or 4096 bytes, whichever is less.
  bool scan_for_zeros = true;
  // For O_DIRECT: each slot is whole blocks of this power of two, in the file and in memory.
  size_t align = 1;
  // Ends every hole with the request. A pNFS data server needs it: a longer hole could cover
  // another server's stripe (RFC 7862 §15.10.4.1).
  bool clip_holes = false;
};

// Sizes for the members of XdrMemory.
struct ReadMemory {
  size_t scratch = 0;
  size_t fragments = 0;
  size_t pages = 0;
};

// With this much free, a READ or READ_PLUS result of `count` bytes is as long and as sparse as the
// policy allows. Add what the rest of the reply takes. Each page must be aligned as the policy
// says.
ReadMemory MemoryForRead(uint32_t count, size_t page_size, const ReadPlusPolicy& policy = {});

// AddHole() for the holes that are known; Reserve(); read into the slots, in any order; Commit().
// It holds the Encoder until then.
//
// When scratch memory or descriptors run out, the rest of the range stays data. When pages,
// descriptors or the limit cannot hold even that, the reply is shorter. ProblemOf() says which.
class ReadPlusBuilder {
 public:
  // `slots` needs an element for each stretch of data between known holes, and at least one.
  ReadPlusBuilder(Encoder& encoder, const ReadPlus4Args& request, uint64_t file_size,
                  std::span<DataSlot> slots, const ReadPlusPolicy& policy = {});
  ReadPlusBuilder(const ReadPlusBuilder&) = delete;
  ReadPlusBuilder& operator=(const ReadPlusBuilder&) = delete;

  // Asks `source` for holes, and adds them.
  void AddHolesOf(ReadSource& source);

  // Plans a range that reads as zeros; all that is not planned so is read. Give holes in ascending
  // order. Returns false when it wants no more: the range is covered, there is no room, or this
  // hole is empty or out of order.
  bool AddHole(FileRange hole);

  // Ends planning, and returns what is to be read; that may be nothing.
  std::span<DataSlot> Reserve();

  // Call it when no read is in flight. The reply ends at the first slot that is short or failed.
  // A failure leaves no byte; kRepTooBig means that not one segment had room.
  [[nodiscard]] Nfsstat4 Commit();

 private:
  bool ReserveHole(uint64_t end);
  bool ReserveData(DataSlot& slot);
  std::span<const iovec> TakePagesOut();
  void WriteSegments();

  internal::Hold hold_;
  internal::ReadWindow window_;
  ReadPlusPolicy policy_;
  std::span<DataSlot> slots_;
  size_t slot_count_ = 0;
  uint64_t planned_end_;   // of the last hole
  uint64_t reserved_end_;  // of what has room
  internal::Ledger ledger_;
  Reservation pages_;  // of the first slot
  std::byte* header_ = nullptr;
  internal::Cause shortage_ = internal::Cause::kNone;  // why not all has room
  bool planning_ = false;
};

// Encodes a read_plus_res4 from blocking storage.
[[nodiscard]] Nfsstat4 EncodeReadPlus(Encoder& encoder, const ReadPlus4Args& request,
                                      ReadSource& source, const ReadPlusPolicy& policy = {});

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_READ_PLUS_BUILDER_H_
