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
    if (!hold_.Enter()) return;
    write_head();
    items_end_ = uint64_t{encoder.size()} + maxcount - kHeadSize - kTailSize;
    Leave();
  }

  Encoder& encoder() const { return hold_.encoder(); }
  uint32_t count() const { return count_; }
  bool has_refused() const { return refused_; }

  // Runs `write(FlatWriter&)` in the window that Leave() set. False refuses nothing.
  template <class Write>
  NFSXDR_INLINE bool TryFlat(Write write) {
    CarefulWriter& writer = hold_.out();
    std::byte* const start = writer.pos();
    const auto address = reinterpret_cast<uintptr_t>(start);
    if (NFSXDR_UNLIKELY(!hold_.holds() || writer.held_end() < address)) return false;
    FlatWriter flat(start, start + (writer.held_end() - address));
    if (NFSXDR_UNLIKELY(!write(flat))) return false;
    writer.AdvanceHeldTo(flat.pos());
    ++count_;
    return true;
  }

  // Runs `write()`, which uses the encoder, and takes it back unless it and the tail fit.
  template <class Write>
  bool Add(Write write) {
    if (refused_) return false;
    const bool entered = hold_.Enter();
    refused_ = !entered || !AddEntered(write);
    if (entered) Leave();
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
    const bool maxcount_binds = left() + kTailSize <= out.room();
    if (maxcount_binds) out.SetLimit(static_cast<size_t>(items_end_));
    write();
    out.SetLimit(limit);
    if (hold_.out().HasRoomFor(kTailSize)) {
      ++count_;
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

  uint64_t left() const { return items_end_ - encoder().size(); }

  // Keeps a window for items that is within maxcount, and spares the tail.
  void Leave() {
    const Output& out = hold_.out();
    const size_t window = refused_ ? 0 : out.window() - Min<size_t>(out.window(), kTailSize);
    hold_.Leave(reinterpret_cast<uintptr_t>(out.pos()) +
                static_cast<size_t>(Min<uint64_t>(window, left())));
  }

  Hold hold_;
  uint64_t items_end_ = 0;  // the size of the message when maxcount is used up, less the tail
  uint32_t count_ = 0;
  bool refused_ = false;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_NFS4_INTERNAL_ITEM_BUDGET_H_
