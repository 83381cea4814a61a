// What READDIR and LISTXATTRS share: a head, as many whole items as maxcount allows, and a tail.
#ifndef NFSXDR_NFS4_INTERNAL_ITEM_BUDGET_H_
#define NFSXDR_NFS4_INTERNAL_ITEM_BUDGET_H_

#include <cstddef>
#include <cstdint>

#include "nfsxdr/nfs4/internal/hold.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::internal {

// Once it has refused an item it refuses all, so that none is skipped.
template <uint32_t kHeadSize, uint32_t kTailSize>
class ItemBudget {
 public:
  // `write_head()` uses the encoder.
  template <class Write>
  ItemBudget(Encoder& encoder, NfsOpnum4 opcode, uint32_t maxcount, Write write_head)
      : hold_(encoder, ResultFor(opcode)) {
    if (maxcount < kHeadSize + kTailSize) hold_.Fail(Nfsstat4::kToosmall);
    hold_.Run([&] {
      write_head();
      left_ = maxcount - kHeadSize - kTailSize;
      return true;
    });
  }

  NFSXDR_INLINE Encoder& encoder() const { return hold_.encoder(); }
  uint32_t count() const { return count_; }
  bool has_refused() const { return refused_; }

  // Runs `write(FlatWriter&)` in a window that spares the tail. False refuses nothing.
  template <class Write>
  NFSXDR_INLINE bool TryFlat(Write write) {
    CarefulWriter& writer = hold_.out();
    if (NFSXDR_UNLIKELY(!hold_.holds())) return false;
    std::byte* const start = writer.pos();
    const size_t window = writer.held_end() - reinterpret_cast<uintptr_t>(start);
    if (NFSXDR_UNLIKELY(window < kTailSize)) return false;
    FlatWriter flat(start, start + Min(window - kTailSize, left_));
    if (NFSXDR_UNLIKELY(!write(flat))) return false;
    writer.AdvanceHeldTo(flat.pos());
    Spend(static_cast<size_t>(flat.pos() - start));
    return true;
  }

  // Runs `write()`, which uses the encoder, and takes it back unless it and the tail fit.
  template <class Write>
  bool Add(Write write) {
    refused_ = refused_ || !hold_.Run([&] { return AddEntered(write); });
    if (refused_) left_ = 0;
    return !refused_;
  }

  // Runs `write_tail()`, which uses the encoder, and returns the operation's status.
  template <class Write>
  Nfsstat4 Finish(Write write_tail) {
    if (hold_.Enter()) write_tail();
    return hold_.End();
  }

 private:
  template <class Write>
  bool AddEntered(Write write) {
    Encoder& out = encoder();
    const Mark start = out.mark();
    const size_t limit = out.limit();
    const bool maxcount_binds = uint64_t{left_} + kTailSize <= out.room();
    if (maxcount_binds) out.SetLimit(start.offset() + left_);
    write();
    out.SetLimit(limit);
    if (hold_.out().HasRoomFor(kTailSize)) {
      Spend(out.size() - start.offset());
      return true;
    }
    if (maxcount_binds && out.error().code() == ErrorCode::kOverLimit) {
      if (count_ == 0) hold_.Fail(Nfsstat4::kToosmall);
    } else if (out.ok() || IsLackOfRoom(out.error())) {
      const Cause cause =
          out.ok() ? ShortageFor(hold_.out(), kTailSize) : CauseOfFailure(out.error());
      count_ == 0 ? hold_.FailForRoom(cause) : hold_.Remark(Effect::kShortened, cause);
    } else {
      hold_.FailFor(out.error());
    }
    out.Truncate(start);
    return false;
  }

  NFSXDR_INLINE void Spend(size_t size) {
    left_ -= static_cast<uint32_t>(size);
    ++count_;
  }

  Hold hold_;
  uint32_t left_ = 0;  // for items
  uint32_t count_ = 0;
  bool refused_ = false;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_NFS4_INTERNAL_ITEM_BUDGET_H_
