// ReadPlusBuilder: a READ_PLUS result whose data is read straight into reserved pages.
#ifndef NFSXDR_NFS4_READ_PLUS_BUILDER_H_
#define NFSXDR_NFS4_READ_PLUS_BUILDER_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "nfsxdr/nfs4/data_slot.h"
#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/nfs4/internal/hold.h"
#include "nfsxdr/nfs4/reads/internal/ledger.h"
#include "nfsxdr/nfs4/reads/internal/read_encoding.h"
#include "nfsxdr/nfs4/reads/read_source.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// How a READ_PLUS result is split into data and holes. The defaults suit most servers.
struct ReadPlusPolicy {
  // Shorter runs of zeros are sent as data.
  uint32_t min_hole = 4096;
  // The most segments in a result. When they run out, the last is data, and covers the rest of the
  // range.
  uint32_t max_segments = 512;
  // Sends exactly one segment, even for no bytes, as some decoders demand.
  bool single_segment = false;
  // Looks for zeros in what was read, in blocks of `min_hole` or 4096 bytes, whichever is less.
  bool scan_for_zeros = true;
  // For O_DIRECT: each slot is whole blocks of this power of two, in the file and in memory.
  size_t align = 1;
  // Ends every hole with the request. A pNFS data server needs it: a longer hole could cover
  // another server's stripe (RFC 7862 §15.10.4.1).
  bool clip_holes = false;
};

// What MemoryForRead() returns: sizes for the members of XdrMemory.
struct ReadMemory {
  size_t scratch = 0;    // in bytes
  size_t fragments = 0;  // in iovecs
  size_t pages = 0;      // in pages of the size that was given
};

// The free memory with which a READ or READ_PLUS result of `count` bytes is never shorter or less
// sparse than the policy allows. Add what the rest of the reply takes. Each page must be aligned as
// the policy says.
ReadMemory MemoryForRead(uint32_t count, size_t page_size, const ReadPlusPolicy& policy = {});

// Encodes the body of a READ_PLUS result whose data is read straight into the reply's pages, now or
// later. Call AddHole() for the holes that are known, and then Reserve(). Read into the slots, in
// any order, and call Commit(). Nothing else may write to the Encoder until then.
//
// When scratch memory or descriptors run out, the rest of the range stays data. When pages,
// descriptors or the limit cannot hold even that, the reply is shorter. ProblemOf() says which.
class ReadPlusBuilder {
 public:
  // Starts the result. It borrows `encoder` and `slots` until Commit(). `slots` needs an element
  // for each stretch of data between known holes, and at least one.
  ReadPlusBuilder(Encoder& encoder, const ReadPlus4Args& request, uint64_t file_size,
                  std::span<DataSlot> slots, const ReadPlusPolicy& policy = {});
  ReadPlusBuilder(const ReadPlusBuilder&) = delete;
  ReadPlusBuilder& operator=(const ReadPlusBuilder&) = delete;

  // Calls AddHole() for each hole that `source.FindHole()` reports in the request.
  void AddHolesOf(ReadSource& source);

  // Says that a range reads as zeros, so that it need not be read. Give holes in ascending order.
  // Returns false when there is no use in giving more: the request is covered, there is no room, or
  // this hole is empty or out of order. That is no error; the rest is read.
  bool AddHole(FileRange hole);

  // Reserves pages for all that is not a known hole, and returns the slots to read into; there may
  // be none. No hole can be added after it.
  std::span<DataSlot> Reserve();

  // Turns blocks of zeros into holes, and completes the result, which ends at the first slot that
  // is short or failed. Call it once, when no read is running. Returns kOk; the status of a read
  // that failed before any segment; kRepTooBig if not one segment had room; or kServerfault for a
  // mistake. After a failure nothing is written.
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

// Encodes the body of a READ_PLUS result by reading from `source`, which blocks, and is needed only
// during this call. Returns what ReadPlusBuilder::Commit() would, or the status of a failed
// GetSize(). A handler calls Answer::From() instead.
[[nodiscard]] Nfsstat4 EncodeReadPlus(Encoder& encoder, const ReadPlus4Args& request,
                                      ReadSource& source, const ReadPlusPolicy& policy = {});

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_READ_PLUS_BUILDER_H_
