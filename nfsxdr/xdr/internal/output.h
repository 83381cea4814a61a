// Output: hands out an XdrBuf's memory and descriptors, within a size limit. It knows no XDR types.
//
// Small items go in the open run, inside the current chunk: the scratch memory first, and then
// pieces of pages. A payload closes the run and takes descriptors of its own. Nothing ever moves.
#ifndef NFSXDR_XDR_INTERNAL_OUTPUT_H_
#define NFSXDR_XDR_INTERNAL_OUTPUT_H_

#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "nfsxdr/xdr/bytes.h"
#include "nfsxdr/xdr/error.h"
#include "nfsxdr/xdr/internal/inlining.h"
#include "nfsxdr/xdr/internal/output_state.h"
#include "nfsxdr/xdr/internal/words.h"
#include "nfsxdr/xdr/xdr_buf.h"

namespace nfsxdr::internal {

class Output {
 public:
  // No message is longer: a record fragment holds no more.
  static constexpr size_t kMaxSize = 0x7fffffff;

  NFSXDR_INLINE explicit Output(XdrBuf& buf)  // NOLINT: see held_end_
      : buf_(&buf),
        fragments_(buf.memory_.fragments.data()),
        capacity_(static_cast<uint32_t>(Min(buf.memory_.fragments.size(), kMaxSize))) {
    buf.message_ = {};
    state_.pos = state_.run = buf.memory_.scratch.data();
    state_.chunk_end = state_.pos + buf.memory_.scratch.size();
    state_.free_pages.offset = buf.memory_.page_base;
    end_ = capacity_ == 0 ? state_.pos : state_.pos + Min(chunk_room(), kMaxSize);
  }

  // Bytes in [pos(), end()) may be written, and then kept with AdvanceTo().
  std::byte* pos() const { return state_.pos; }
  std::byte* end() const { return end_; }
  size_t window() const { return static_cast<size_t>(end_ - state_.pos); }
  void AdvanceTo(std::byte* pos) { state_.pos = pos; }

  size_t size() const { return state_.size(); }
  size_t limit() const { return limit_; }
  size_t room() const { return limit_ - Min(size(), limit_); }
  size_t chunk_room() const { return static_cast<size_t>(state_.chunk_end - state_.pos); }
  // Descriptors that closed fragments and the open run hold, and the others.
  size_t used_fragments() const { return state_.fragments + (state_.pos != state_.run ? 1 : 0); }
  size_t free_fragments() const { return capacity_ - used_fragments(); }
  size_t free_externals() const { return buf_->memory_.externals.size() - state_.externals; }
  const OutputState& state() const { return state_; }
  Error& error() { return error_; }
  const Error& error() const { return error_; }
  const XdrBuf& buf() const { return *buf_; }
  // The last `count` descriptors, as working space for a caller that knows they stay free.
  std::span<iovec> TopFragments(size_t count) { return {fragments_ + capacity_ - count, count}; }
  std::span<const iovec> FragmentsFrom(size_t index) const {
    return {fragments_ + index, state_.fragments - index};
  }

  Task& task() { return task_; }
  const Task& task() const { return task_; }
  // Null if there is none.
  const Note* note() const { return has_note_ ? &note_ : nullptr; }
  void SetNote(const Note& note) {
    note_ = note;
    has_note_ = true;
  }
  void ClearNote() { has_note_ = false; }

  NFSXDR_INLINE void SetLimit(size_t limit) {
    limit_ = Min(limit, kMaxSize);
    UpdateWindow();
  }

  // Goes back to an earlier state, forgets any error, and ends any hold.
  void Restore(const OutputState& state) {
    state_ = state;
    error_.Clear();
    if (holder_ != 0) dropped_hold_ = true;
    holder_ = 0;
    held_end_ = 0;
    if (size() < task_.begin) task_ = {};
    if (size() < task_.end) task_.end = 0;
    buf_->message_ = {};
    UpdateWindow();
  }

  NFSXDR_COLD bool Fail(ErrorCode code, uint64_t value) {
    if (error_.ok()) error_.Set(code, size(), value);
    end_ = state_.pos;
    held_end_ = 0;
    return false;
  }

  // A builder holds the output between its calls. The window is empty then, and a write is an
  // error. The ticket tells the builder whether the hold is still its own. It is odd.
  uint16_t NewTicket() { return (last_ticket_ += 2) | 1; }
  bool held() const { return holder_ != 0; }
  bool IsHeldBy(uint16_t ticket) const { return holder_ == ticket; }
  NFSXDR_INLINE void Hold(uint16_t ticket, uintptr_t held_end) {
    holder_ = ticket;
    held_end_ = dropped_hold_ ? 0 : held_end;
    end_ = state_.pos;
  }
  NFSXDR_INLINE void LiftHold() {
    holder_ = 0;
    UpdateWindow();
  }

  // The holder's own window, for its common case. It is zero after an error or a new limit. Once a
  // hold has been taken away it stays so, or that builder would take the next one's for its own.
  uintptr_t held_end() const { return held_end_; }
  void AdvanceHeldTo(std::byte* pos) { state_.pos = end_ = pos; }

  // Nothing else may change the output until the lane is closed.
  NFSXDR_INLINE Lane OpenLane() const {
    return {state_.pos, state_.run, fragments_ + state_.fragments, fragments_ + capacity_, 0, end_};
  }
  // CloseLane() and LiftHold(), while held_end() is still open.
  NFSXDR_INLINE void EndHoldInLane(const Lane& lane) {
    holder_ = 0;
    end_ = lane.window_end;
    CloseLane(lane);
    if (lane.borrowed != 0) UpdateWindow();
  }
  // It leaves the window to LiftHold().
  NFSXDR_INLINE void CloseLane(const Lane& lane) {
    state_.pos = lane.pos;
    if (lane.borrowed == 0) return;
    if (state_.pages_end == 0) state_.pages_begin = state_.fragments + 1;
    state_.pages_end = state_.fragments = static_cast<uint32_t>(lane.next - fragments_);
    state_.closed_size += static_cast<size_t>(lane.run - state_.run) + lane.borrowed;
    state_.run = lane.run;
  }

  // Takes `size` contiguous bytes, which the caller must fill. Null on failure.
  NFSXDR_INLINE std::byte* Take(size_t size) {
    if (NFSXDR_UNLIKELY(size > window()) && !(Admit(size) && Spill(size, size))) return nullptr;
    std::byte* start = state_.pos;
    state_.pos += size;
    return start;
  }

  // Takes bytes that are sent, but that size() and the limit do not count.
  NFSXDR_INLINE std::byte* TakeFraming(uint32_t size) {
    std::byte* start = Take(size);
    if (start != nullptr) {
      state_.closed_size -= size;
      state_.framing += size;
      UpdateWindow();
    }
    return start;
  }

  // Copies bytes in, across as many chunks as it takes.
  NFSXDR_NOINLINE bool Copy(Cursor from) {
    if (!Admit(from.size())) return false;
    while (from.size() != 0) {
      if (window() == 0 && !Spill(1, from.size())) return false;
      const size_t count = Min(window(), from.size());
      from.CopyOut(state_.pos, count);
      state_.pos += count;
    }
    return true;
  }

  NFSXDR_INLINE bool PadAfter(uint64_t size) {
    if (size % 4 == 0) return true;
    return Copy({kZeros, kZeros + PaddingAfter(size)});
  }

  // Whether there is no error so far. To ask while a builder holds the output is one.
  NFSXDR_INLINE bool Usable() {
    return error_.ok() && (holder_ == 0 || Fail(ErrorCode::kEncoderHeld, 0));
  }

  // Usable(), and the limit allows `size` more bytes.
  NFSXDR_INLINE bool Admit(uint64_t size) {
    return Usable() && (size <= room() || Fail(ErrorCode::kOverLimit, size));
  }

  // Borrows the start of `from`: as much as fits while `spare` descriptors stay free. The caller
  // has checked the limit. Returns the number of bytes.
  NFSXDR_INLINE size_t Borrow(Cursor from, size_t spare) {
    const size_t free = free_fragments();
    if (NFSXDR_UNLIKELY(free <= spare || from.size() == 0)) return 0;
    const size_t wanted = from.size();
    iovec* next = BeginPayload();
    for (iovec* const last = next + (free - spare); next != last && from.size() != 0; ++next) {
      from.Refill();
      *next = {const_cast<std::byte*>(from.pos), from.window()};
      from.pos = from.end;
    }
    return EndPayload(next, wanted - from.size());
  }

  // AdvanceTo(at), and then borrows one fragment, if the limit also allows `following` more bytes
  // and a descriptor is left for them. Otherwise does nothing. The open run must not be empty.
  NFSXDR_INLINE bool TryBorrowAt(std::byte* at, const std::byte* payload, size_t size,
                                 size_t following) {
    const uint32_t index = state_.fragments;
    const auto run_size = static_cast<size_t>(at - state_.run);
    const size_t room_at = limit_ - state_.closed_size - run_size;
    if (NFSXDR_UNLIKELY(capacity_ - index < 3 || size > room_at || following > room_at - size))
      return false;
    iovec* const next = fragments_ + index;
    next[0] = {state_.run, run_size};
    next[1] = {const_cast<std::byte*>(payload), size};
    if (state_.pages_end == 0) state_.pages_begin = index + 1;
    state_.pages_end = state_.fragments = index + 2;
    state_.closed_size += run_size + size;
    state_.pos = state_.run = at;
    end_ = at + Min(static_cast<size_t>(end_ - at), room_at - size);
    return true;
  }

  // How much of `wanted` the free pages hold in at most `most_fragments`, and in how many.
  struct PageFit {
    size_t size = 0;
    size_t fragments = 0;
  };
  PageFit FitPages(size_t wanted, PageShape shape, size_t most_fragments) const {
    PageCursor at = state_.free_pages;
    PageFit fit;
    for (; fit.size != wanted && fit.fragments != most_fragments; ++fit.fragments) {
      const size_t length = TakePiece(at, wanted - fit.size, shape).iov_len;
      if (length == 0) break;
      fit.size += length;
    }
    return fit;
  }

  // Like Borrow(), from the free pages, with no descriptor to spare.
  size_t BorrowPages(size_t wanted, PageShape shape) {
    const size_t free = free_fragments();
    if (free == 0 || wanted == 0) return 0;
    iovec piece = TakePiece(state_.free_pages, wanted, shape);
    if (piece.iov_len == 0) return 0;
    state_.chunk_is_page_top = false;
    size_t left = wanted;
    iovec* next = BeginPayload();
    for (iovec* const last = next + free; piece.iov_len != 0;) {
      *next++ = piece;
      left -= piece.iov_len;
      if (left == 0 || next == last) break;
      piece = TakePiece(state_.free_pages, left, shape);
    }
    return EndPayload(next, wanted - left);
  }

  // Takes the first `size` bytes, not all, out of the last payload, whose descriptors start at
  // `first`.
  void DropStartOfPayload(size_t first, size_t size) {
    state_.closed_size -= size;
    iovec* kept = fragments_ + first;
    for (; size >= kept->iov_len; ++kept) size -= kept->iov_len;
    *kept = {static_cast<std::byte*>(kept->iov_base) + size, kept->iov_len - size};
    const auto count = static_cast<size_t>(fragments_ + state_.fragments - kept);
    std::memmove(fragments_ + first, kept, count * sizeof *kept);
    state_.pages_end = state_.fragments = static_cast<uint32_t>(first + count);
    UpdateWindow();
  }

  // Leaves the pages before `free_pages` to the caller, who has filled them.
  void PassOverPages(PageCursor free_pages) {
    state_.free_pages = free_pages;
    state_.chunk_is_page_top = false;
  }

  bool CanAddExternal(size_t spare) const {
    return free_fragments() > spare && free_externals() != 0;
  }
  void AddExternal(const ExternalPayload& payload) {
    buf_->memory_.externals[state_.externals++] = payload;
    iovec* next = BeginPayload();
    *next = {nullptr, payload.length};
    EndPayload(next + 1, payload.length);
  }

  // Returns the unused end of a chunk, less `keep` bytes, to the pages that it came from.
  void ReleaseChunk(size_t keep = 0) {
    if (!state_.chunk_is_page_top || chunk_room() <= keep) return;
    state_.free_pages.offset -= chunk_room() - keep;
    state_.chunk_end = state_.pos + keep;
    UpdateWindow();
  }

  // Makes the chunk at least `size` bytes long, if the pages allow. Never fails the message.
  bool TryExtendChunk(size_t size) {
    if (size <= chunk_room()) return true;
    PageCursor at = state_.free_pages;
    if (state_.chunk_is_page_top) at.offset -= chunk_room();
    const std::span<std::byte> piece = FreePiece(at, size, 1);
    if (piece.empty()) return false;
    if (!state_.chunk_is_page_top || at.page != state_.free_pages.page) {
      if (free_fragments() == 0) return false;
      CloseRun();
      state_.pos = state_.run = piece.data();
    }
    const size_t length = Min(piece.size(), Max(size, kPageChunkSize));
    state_.chunk_end = state_.pos + length;
    state_.free_pages = {at.page, at.offset + length};
    state_.chunk_is_page_top = true;
    UpdateWindow();
    return true;
  }

  // Whether `size` more bytes of small items are sure to fit, with `withheld` more withheld.
  bool HasRoomFor(size_t size, size_t withheld = 0) const {
    const size_t total = size + withheld;
    if (total <= window()) return true;
    if (!error_.ok() || total > room()) return false;
    // Withholding takes a descriptor, and may pass over memory that is too short for it.
    const size_t needed = total + withheld;
    size_t found = chunk_room();
    PageCursor at = state_.free_pages;
    for (size_t used = state_.fragments + (withheld != 0 ? 2 : 1);
         found < needed && used < capacity_; ++used) {
      const size_t length = FreePiece(at, 1, 1).size();
      if (length == 0 || length < withheld) break;
      found += length;
      at.offset += length;
    }
    return found >= needed && state_.fragments < capacity_;
  }

  // Withholds `size` bytes and a descriptor, so that an item of that size fits after Release().
  // What is written next must be a small item.
  bool Withhold(size_t size, Withheld& withheld) {
    if (state_.fragments == capacity_ || !TryExtendChunk(size)) return false;
    // The last descriptor is shared, so it must start in this chunk: then it can go nowhere else.
    if (capacity_ - state_.fragments == 1 && state_.pos == state_.run && chunk_room() == size)
      return false;
    state_.chunk_end -= size;
    withheld = {state_.chunk_end, size, capacity_ - state_.fragments > 1, state_.chunk_is_page_top,
                state_.free_pages};
    state_.chunk_is_page_top = false;
    if (withheld.has_fragment) --capacity_;
    UpdateWindow();
    return true;
  }
  void Release(const Withheld& withheld) {
    if (withheld.has_fragment) ++capacity_;
    if (state_.chunk_end == withheld.start) {
      state_.chunk_end += withheld.size;
      state_.chunk_is_page_top = withheld.was_page_top && state_.free_pages == withheld.free_pages;
    } else if (chunk_room() < withheld.size) {
      CloseRun();
      state_.pos = state_.run = withheld.start;
      state_.chunk_end = withheld.start + withheld.size;
      state_.chunk_is_page_top = false;
    }
    UpdateWindow();
  }

  // Shows the message in the XdrBuf. The run stays open, so encoding can go on.
  NFSXDR_INLINE void Publish() {
    uint32_t count = state_.fragments;
    if (count == 0 && NFSXDR_LIKELY(state_.pos != state_.run)) {
      const auto length = static_cast<size_t>(state_.pos - state_.run);
      XdrBuf& buf = *buf_;
      fragments_[0] = {state_.run, length};
      buf.message_ = {.size = length, .fragments = 1, .pages_begin = 1, .pages_end = 1};
      return;
    }
    if (state_.pos != state_.run) {
      fragments_[count++] = {state_.run, static_cast<size_t>(state_.pos - state_.run)};
    }
    const bool has_payload = state_.pages_end != 0;
    buf_->message_ = {.size = size() + state_.framing,
                      .fragments = count,
                      .externals = state_.externals,
                      .pages_begin = has_payload ? state_.pages_begin : count,
                      .pages_end = has_payload ? state_.pages_end : count};
  }
  void Unpublish() { buf_->message_ = {}; }

 private:
  // Small items take no more of a large page at a time, which leaves the rest to payloads.
  static constexpr size_t kPageChunkSize = 4096;
  static constexpr std::byte kZeros[4] = {};

  NFSXDR_INLINE void UpdateWindow() {
    if (NFSXDR_LIKELY(error_.ok() && holder_ == 0 && state_.fragments < capacity_)) {
      end_ = state_.pos + Min(chunk_room(), room());
    } else {
      end_ = state_.pos;
      held_end_ = 0;
    }
  }

  NFSXDR_INLINE void CloseRun() {
    const auto length = static_cast<size_t>(state_.pos - state_.run);
    if (length == 0) return;
    fragments_[state_.fragments++] = {state_.run, length};
    state_.closed_size += length;
    state_.run = state_.pos;
  }

  NFSXDR_INLINE iovec* BeginPayload() {
    CloseRun();
    if (state_.pages_end == 0) state_.pages_begin = state_.fragments;
    return fragments_ + state_.fragments;
  }

  NFSXDR_INLINE size_t EndPayload(const iovec* end, size_t size) {
    state_.pages_end = state_.fragments = static_cast<uint32_t>(end - fragments_);
    state_.closed_size += size;
    UpdateWindow();
    return size;
  }

  // Gets a window of `least` bytes, on the way to `wanted`, or fails the message.
  NFSXDR_NOINLINE bool Spill(size_t least, size_t wanted) {
    if (TryExtendChunk(least) && least <= window()) return true;
    return Fail(free_fragments() == 0 ? ErrorCode::kNoFragments : ErrorCode::kNoMemory, wanted);
  }

  // Moves `at` to the first aligned free piece of `least` bytes or more. Empty if there is none.
  NFSXDR_INLINE std::span<std::byte> FreePiece(PageCursor& at, size_t least, size_t align) const {
    for (const std::span<const iovec> pages = buf_->memory_.pages; at.page < pages.size();
         ++at.page) {
      const size_t length = pages[at.page].iov_len;
      if (at.offset >= length) {
        at.offset -= length;
        continue;
      }
      std::byte* start = static_cast<std::byte*>(pages[at.page].iov_base) + at.offset;
      const size_t skip = -reinterpret_cast<uintptr_t>(start) & (align - 1);
      if (skip < length - at.offset && least <= length - at.offset - skip) {
        at.offset += skip;
        return {start + skip, length - at.offset};
      }
      at.offset = 0;
    }
    return {};
  }

  // Takes the next fragment of a payload in pages, of `most` bytes or fewer. Empty if there is
  // none.
  NFSXDR_INLINE iovec TakePiece(PageCursor& at, size_t most, PageShape shape) const {
    PageCursor found = at;
    const std::span<std::byte> piece = FreePiece(found, shape.block, shape.align);
    const size_t length = Min(piece.size() & ~(shape.block - 1), most);
    if (length != 0) at = {found.page, found.offset + length};
    return {piece.data(), length};
  }

  OutputState state_;
  std::byte* end_;
  size_t limit_ = kMaxSize;
  XdrBuf* buf_;
  iovec* fragments_;
  uint32_t capacity_;
  uint16_t holder_ = 0;
  uint16_t last_ticket_ = 0;
  Task task_;
  bool has_note_ = false;
  bool dropped_hold_ = false;
  Error error_;
  // Unwritten until there is a hold, or a note.
  uintptr_t held_end_;
  Note note_;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_XDR_INTERNAL_OUTPUT_H_
