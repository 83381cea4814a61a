// DataSlot: reserved pages, and the range of a file that is to be read into them.
#ifndef NFSXDR_NFS4_DATA_SLOT_H_
#define NFSXDR_NFS4_DATA_SLOT_H_

#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "nfsxdr/proto/nfs4.h"

namespace nfsxdr {

namespace internal {
struct SlotState;
}  // namespace internal

// Read into fragments(), then call one of Done(), EndOfFile() and Fail(). They touch only this
// slot, so any thread may call them, provided that it happens before the builder's Commit().
class DataSlot {
 public:
  uint64_t offset() const { return offset_; }
  size_t size() const { return size_; }
  std::span<const iovec> fragments() const { return fragments_; }

  // The first `bytes` are filled. As with read(2), zero means the end of the file.
  void Done(size_t bytes) { Complete(bytes, bytes == 0); }
  // The first `bytes` are filled, and the file ends there.
  void EndOfFile(size_t bytes) { Complete(bytes, true); }
  // Nothing is filled. The client hears `status` only if no earlier byte can be sent.
  void Fail(Nfsstat4 status) {
    Complete(0, false);
    status_ = status == Nfsstat4::kOk ? Nfsstat4::kServerfault : status;
  }

 private:
  friend struct internal::SlotState;

  void Complete(size_t bytes, bool at_eof) {
    const bool valid = bytes <= size_;
    filled_ = valid ? bytes : 0;
    at_eof_ = valid && at_eof;
    status_ = valid ? Nfsstat4::kOk : Nfsstat4::kServerfault;
  }

  uint64_t offset_ = 0;
  size_t size_ = 0;
  std::span<const iovec> fragments_;
  size_t filled_ = 0;
  Nfsstat4 status_ = Nfsstat4::kServerfault;  // until it completes
  bool at_eof_ = false;
};

// The builders' side of a slot.
struct internal::SlotState {
  static DataSlot Make(uint64_t offset, size_t size, std::span<const iovec> fragments = {}) {
    DataSlot slot;
    slot.offset_ = offset;
    slot.size_ = size;
    slot.fragments_ = fragments;
    return slot;
  }
  static size_t Filled(const DataSlot& slot) { return slot.filled_; }
  static Nfsstat4 Status(const DataSlot& slot) { return slot.status_; }
  static bool AtEof(const DataSlot& slot) { return slot.at_eof_; }
};

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_DATA_SLOT_H_
