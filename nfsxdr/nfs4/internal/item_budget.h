// What READDIR and LISTXATTRS share: a head, as many whole items as maxcount allows, and a tail.
#ifndef NFSXDR_NFS4_INTERNAL_ITEM_BUDGET_H_
#define NFSXDR_NFS4_INTERNAL_ITEM_BUDGET_H_

#include <cstddef>
#include <cstdint>

#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::internal {

// What to answer when encoding a result has failed.
inline Nfsstat4 StatusOfFailure(const Error& error) {
  return IsLackOfRoom(error) ? Nfsstat4::kRepTooBig : Nfsstat4::kServerfault;
}

// Once it has refused an item it refuses all, so that none is skipped.
template <uint32_t kHeadSize, uint32_t kTailSize>
class ItemBudget {
 public:
  ItemBudget(Encoder& encoder, uint32_t maxcount) : encoder_(encoder) {
    if (maxcount < kHeadSize + kTailSize) {
      refusal_ = Nfsstat4::kToosmall;
    } else {
      left_ = maxcount - kHeadSize - kTailSize;
    }
  }

  NFSXDR_INLINE Encoder& encoder() const { return encoder_; }
  uint32_t count() const { return count_; }
  bool has_refused() const { return refusal_ != Nfsstat4::kOk; }

  // Runs `write(FlatWriter&)` in a window that spares the tail. False refuses nothing.
  template <class Write>
  NFSXDR_INLINE bool TryFlat(Write write) {
    CarefulWriter& writer = WriterOf(encoder_);
    std::byte* const start = writer.pos();
    const size_t window = writer.window();
    if (NFSXDR_UNLIKELY(window < kTailSize)) return false;
    FlatWriter flat(start, start + Min(window - kTailSize, left_));
    if (NFSXDR_UNLIKELY(!write(flat))) return false;
    writer.AdvanceTo(flat.pos());
    Spend(static_cast<size_t>(flat.pos() - start));
    return true;
  }

  // Runs `write()`, which uses the encoder, and takes it back unless it and the tail fit.
  template <class Write>
  bool Add(Write write) {
    if (has_refused()) return false;
    const Mark start = encoder_.mark();
    const size_t limit = encoder_.limit();
    const bool maxcount_binds = uint64_t{left_} + kTailSize <= encoder_.room();
    if (maxcount_binds) encoder_.SetLimit(start.offset() + left_);
    write();
    encoder_.SetLimit(limit);
    if (WriterOf(encoder_).HasRoomFor(kTailSize)) {
      Spend(encoder_.size() - start.offset());
      return true;
    }
    if (maxcount_binds && encoder_.error().code() == ErrorCode::kOverLimit) {
      refusal_ = Nfsstat4::kToosmall;
    } else {
      refusal_ = encoder_.ok() ? Nfsstat4::kRepTooBig : StatusOfFailure(encoder_.error());
    }
    left_ = 0;
    encoder_.Truncate(start);
    return false;
  }

  // The operation's status, once the tail is written.
  Nfsstat4 status() const {
    if (has_refused() && (count_ == 0 || refusal_ == Nfsstat4::kServerfault)) return refusal_;
    return encoder_.ok() ? Nfsstat4::kOk : StatusOfFailure(encoder_.error());
  }

 private:
  NFSXDR_INLINE void Spend(size_t size) {
    left_ -= static_cast<uint32_t>(size);
    ++count_;
  }

  Encoder& encoder_;
  uint32_t left_ = 0;  // for items
  uint32_t count_ = 0;
  Nfsstat4 refusal_ = Nfsstat4::kOk;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_NFS4_INTERNAL_ITEM_BUDGET_H_
