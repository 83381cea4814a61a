// DataSlot: reserved pages, and the range of a file that is to be read into them.
#ifndef NFSXDR_NFS4_DATA_SLOT_H_
#define NFSXDR_NFS4_DATA_SLOT_H_

#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/nfs4/problem.h"
#include "nfsxdr/proto/nfs4.h"

namespace nfsxdr {

namespace internal {
struct SlotState;
}  // namespace internal

// A range of a file, and the pages of a message to read it into. ReadBuilder, ReadPlusBuilder and
// WriteBuilder give these out, and each is valid until its builder's Commit(). Read into
// fragments(), and then call one of Done(), EndOfFile() and Fail(). Those touch only this slot, so
// any thread may call them, as long as that happens before Commit().
//
// With an alignment, the slot of a READ or READ_PLUS is whole blocks, as O_DIRECT needs. It may
// then start before the request, and end after the request or the file. Commit() trims it.
class DataSlot {
 public:
  // Where in the file to read.
  uint64_t offset() const { return offset_; }
  // How many bytes to read.
  size_t size() const { return size_; }
  // The memory to read into, ready for preadv.
  std::span<const iovec> fragments() const { return fragments_; }

  // Says that the first `bytes` are filled. As with read(2), zero means the end of the file. More
  // than size() is a mistake, and then none of the slot is sent.
  void Done(size_t bytes) { Complete(bytes, bytes == 0); }
  // Says that the first `bytes` are filled, and that the file ends there.
  void EndOfFile(size_t bytes) { Complete(bytes, true); }
  // Says that the read failed. The message then ends before this slot; `status` is the answer only
  // if there is no earlier byte to send.
  void Fail(Nfsstat4 status) {
    Complete(0, false);
    status_ = status;
    cause_ = status == Nfsstat4::kOk ? Problem::Cause::kOkAsFailure : Problem::Cause::kFailedRead;
  }

 private:
  friend struct internal::SlotState;

  void Complete(size_t bytes, bool at_eof) {
    const bool valid = bytes <= size_;
    filled_ = valid ? static_cast<uint32_t>(bytes) : 0;
    at_eof_ = valid && at_eof;
    cause_ = valid ? Problem::Cause::kShortRead : Problem::Cause::kSlotOverfilled;
  }

  uint64_t offset_ = 0;
  std::span<const iovec> fragments_;
  uint32_t size_ = 0;
  // The bytes to send are `wanted_` after the first `lead_`.
  uint32_t lead_ = 0;
  uint32_t wanted_ = 0;
  uint32_t filled_ = 0;
  Nfsstat4 status_ = Nfsstat4::kOk;
  Problem::Cause cause_ = Problem::Cause::kSlotNotCompleted;  // should it turn out not to be full
  bool at_eof_ = false;
};

// The builders' side of a slot.
struct internal::SlotState {
  // A slot that is only planned has no pages.
  static DataSlot Make(FileRange wanted, size_t lead = 0, const Reservation& pages = {}) {
    DataSlot slot;
    slot.offset_ = wanted.offset - lead;
    slot.fragments_ = pages.fragments();
    slot.size_ = static_cast<uint32_t>(pages.size());
    slot.lead_ = static_cast<uint32_t>(lead);
    slot.wanted_ = static_cast<uint32_t>(wanted.length);
    return slot;
  }
  static FileRange Wanted(const DataSlot& slot) {
    return {slot.offset_ + slot.lead_, slot.wanted_};
  }
  static size_t Lead(const DataSlot& slot) { return slot.lead_; }
  // Of the bytes that are wanted.
  static size_t Filled(const DataSlot& slot) {
    return Min(slot.filled_ - Min(slot.filled_, slot.lead_), slot.wanted_);
  }
  static bool IsFull(const DataSlot& slot) { return Filled(slot) == slot.wanted_; }
  // Whether the file has no byte after those.
  static bool AtEof(const DataSlot& slot) {
    return slot.at_eof_ && slot.filled_ <= slot.lead_ + slot.wanted_;
  }
  static Problem::Cause CauseOfShortfall(const DataSlot& slot) { return slot.cause_; }
  static Nfsstat4 Status(const DataSlot& slot) { return slot.status_; }
};

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_DATA_SLOT_H_
