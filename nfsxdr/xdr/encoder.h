// Encoder: writes XDR values and payloads into an XdrBuf.
#ifndef NFSXDR_XDR_ENCODER_H_
#define NFSXDR_XDR_ENCODER_H_

#include <sys/uio.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>

#include "nfsxdr/xdr/bytes.h"
#include "nfsxdr/xdr/codec.h"
#include "nfsxdr/xdr/error.h"
#include "nfsxdr/xdr/internal/careful_writer.h"
#include "nfsxdr/xdr/internal/inlining.h"
#include "nfsxdr/xdr/xdr_buf.h"

namespace nfsxdr {

class Encoder;

namespace internal {
class Hold;
NFSXDR_INLINE const CarefulWriter& WriterOf(const Encoder& encoder);
NFSXDR_INLINE CarefulWriter& WriterOf(Encoder& encoder);
}  // namespace internal

// A place in a message: Encoder::mark() makes one, and Encoder::Truncate() goes back to it. Do not
// use it after the Encoder has been truncated to an earlier place.
class Mark {
 public:
  // The size that the message had when the mark was made.
  size_t offset() const { return state_.size(); }

 private:
  friend class Encoder;

  internal::OutputState state_;
  uint64_t reservations_made_ = 0;
  std::byte* count_at_ = nullptr;
  uint32_t count_ = 0;
  bool failed_ = false;
};

// Room in a message for a fixed-size value that is known only later, such as a count.
// Encoder::ReserveSlot() makes one, and it holds zeros until Encoder::Patch() fills it. Do not use
// it after the Encoder has been truncated to before it. For file data, see DataSlot.
template <class T>
class Slot {
 private:
  friend class Encoder;

  std::byte* at_ = nullptr;
  size_t end_offset_ = 0;
};

// Pages in a message that the caller fills, for example with readv. Encoder::ReserveSpaceVec()
// makes one, and Encoder::Commit() says how much of it was filled.
class Reservation {
 public:
  // The memory to fill, valid until Encoder::Commit(). Empty if the reservation failed.
  std::span<const iovec> fragments() const { return fragments_; }
  // The number of bytes reserved. Zero if the reservation failed.
  size_t size() const { return size_; }

 private:
  friend class Encoder;

  std::span<const iovec> fragments_;
  size_t size_ = 0;
  internal::PageShape shape_;
  uint64_t serial_ = 0;  // from 1
  Mark start_;
};

// Writes one message into an XdrBuf. A method that returns bool returns false on failure, and
// error() says why. After an error later calls write nothing, until Truncate() goes back to before
// it, so it is enough to check Finish(). Bytes that have been written never move. A message holds
// at most 2^31 - 1 bytes.
class Encoder {
 public:
  // How many reservations may wait for Commit() at once.
  static constexpr size_t kMaxOpenReservations = 64;

  // Starts a new message in `buf`, in place of any earlier one. `buf` must outlive the Encoder.
  explicit Encoder(XdrBuf& buf) : writer_(buf) {}  // NOLINT: open_ stays unwritten
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;

  // Appends a value. All of it is copied, except Payload fields, whose bytes must stay unchanged
  // until the message is sent. Fails if there is no room, or if XDR forbids the value. `field`
  // names the value in error(), and must outlive that: pass a literal.
  template <class T>
  NFSXDR_INLINE bool Put(const char* field, const T& value) {
    return writer_.PutInline(field, value);
  }
  // The same, with no name for errors.
  template <class T>
  NFSXDR_INLINE bool Put(const T& value) {
    return Put(nullptr, value);
  }

  // Appends a copy of `body` and its padding, with no length word. It also serves for XDR that was
  // encoded elsewhere. Fails if there is no room.
  bool PutFixedOpaque(const Bytes& body) { return writer_.OpaqueBody(body); }

  // Appends `size` contiguous bytes, all zero, and their padding. Returns them, to be filled at any
  // time before the message is sent; empty if there is no room. Pages that are too small for them
  // stay unused.
  std::span<std::byte> ReserveSpace(size_t size) {
    if (size == 0 || !writer_.Admit(size)) return {};
    const auto padded = static_cast<size_t>(internal::Padded(size));
    std::byte* start = writer_.Take(padded);
    if (start == nullptr) return {};
    std::memset(start, 0, padded);
    return {start, size};
  }

  // Appends `size` bytes of the XdrBuf's pages, and their padding, for the caller to fill and then
  // Commit(). Encoding may go on meanwhile. Each fragment starts at a multiple of `align`, a power
  // of two. If `size` is a multiple too, so is each fragment's length where the pages allow, as
  // O_DIRECT needs. On failure the reservation is empty, and error() says why.
  Reservation ReserveSpaceVec(size_t size, size_t align = 1) {
    Reservation reservation;
    if (open_count_ == kMaxOpenReservations) writer_.Fail(ErrorCode::kOpenReservation, open_count_);
    if (!std::has_single_bit(align)) writer_.Fail(ErrorCode::kMisuse, align);
    if (!writer_.Usable()) return {};
    reservation.start_ = mark();
    reservation.size_ = size;
    reservation.shape_ = {.align = align};
    if (size != 0 && align != 1 && size % align == 0) {
      writer_.ReleaseChunk();
      if (writer_.FitPages(size, {align, align}, writer_.free_fragments()).size == size)
        reservation.shape_.block = align;
    }
    if (!AppendPages(0, size, reservation.shape_, reservation.fragments_)) return {};
    reservation.serial_ = open_[open_count_++] = ++reservations_made_;
    return reservation;
  }

  // Says that the first `used` bytes of a reservation are filled. If that is not all of them, the
  // rest and everything after the reservation are removed from the message, so no I/O into them may
  // still be running. More than was reserved is kMisuse. Returns false, and does nothing, if the
  // reservation failed, was removed or is committed already.
  bool Commit(const Reservation& reservation, size_t used) { return Commit(reservation, 0, used); }

  // The same, but the first `skipped` bytes are left out of the message, as when whole blocks had
  // to be read.
  bool Commit(const Reservation& reservation, size_t skipped, size_t used) {
    size_t index = 0;
    while (index < open_count_ && open_[index] != reservation.serial_) ++index;
    if (index == open_count_) return false;
    if (skipped > reservation.size_ || used > reservation.size_ - skipped)
      return writer_.Fail(ErrorCode::kMisuse, used);
    if (used == reservation.size_) {
      std::memmove(open_ + index, open_ + index + 1, (--open_count_ - index) * sizeof open_[0]);
      return true;
    }
    // The same state yields the same pages again.
    Truncate(reservation.start_);
    std::span<const iovec> kept;
    return AppendPages(skipped, used, reservation.shape_, kept);
  }

  // Appends `body` without a copy, and its padding, with no length word. Its bytes must stay
  // unchanged until the message is sent. Fails past the limit, or if the XdrBuf's descriptors run
  // out.
  bool Attach(const Bytes& body) {
    const size_t size = body.size();
    if (!writer_.Admit(size)) return false;
    if (writer_.Borrow(internal::CursorOf(body), 0) != size)
      return writer_.Fail(ErrorCode::kNoFragments, size);
    return writer_.PadAfter(size);
  }

  // The same for bytes that are not in memory, which the transport sends with sendfile or the like.
  // It needs a free entry in XdrMemory::externals.
  bool Attach(const ExternalPayload& payload) {
    if (payload.length == 0 || !writer_.Admit(payload.length)) return ok();
    if (!writer_.CanAddExternal(0)) return writer_.Fail(ErrorCode::kNoFragments, payload.length);
    writer_.AddExternal(payload);
    return writer_.PadAfter(payload.length);
  }

  // Appends zeros in place of a T, which must have a fixed size, for Patch() to fill later. If
  // there is no room, error() says so and Patch() ignores the slot.
  template <class T>
  NFSXDR_INLINE Slot<T> ReserveSlot() {
    static_assert(kMinEncodedSize<T> == kMaxEncodedSize<T> && kMinEncodedSize<T> != 0);
    return ZeroedSlot<T>(writer_.Take(kMinEncodedSize<T>));
  }

  // Reserves a leading word that belongs to the transport; BeginRecord() uses it for the record
  // mark. It is sent, but size(), the limit and the offsets in errors do not count it.
  NFSXDR_INLINE Slot<uint32_t> ReserveFraming() {
    return ZeroedSlot<uint32_t>(writer_.TakeFraming(4));
  }

  // Writes `value` into a slot, even after an error. Does nothing if the slot could not be
  // reserved, or lies past the end of the message.
  template <class T>
  NFSXDR_INLINE void Patch(const Slot<T>& slot, const std::type_identity_t<T>& value) {
    if (NFSXDR_UNLIKELY(slot.at_ == nullptr || slot.end_offset_ > size())) return;
    internal::FlatWriter flat(slot.at_, slot.at_ + kMinEncodedSize<T>);
    flat.PutArm(nullptr, value);
  }

  // The present end of the message, for Truncate().
  NFSXDR_INLINE Mark mark() const {
    Mark here;
    here.state_ = writer_.state();
    here.reservations_made_ = reservations_made_;
    here.count_at_ = writer_.count_at();
    if (here.count_at_ != nullptr) here.count_ = internal::LoadWord<uint32_t>(here.count_at_);
    here.failed_ = !ok() || writer_.held();
    return here;
  }

  // Removes all that followed `mark`: bytes, payloads, reservations, a CompoundClient's operations,
  // an open builder and any error. No I/O into those reservations may still be running. The limit
  // stays as it is. Does nothing if `mark` was made after an error or while a builder was open. A
  // mark past the end of the message is kMisuse.
  void Truncate(const Mark& mark) {
    if (mark.failed_) return;
    if (mark.offset() > size()) {
      writer_.Fail(ErrorCode::kMisuse, mark.offset());
      return;
    }
    writer_.Restore(mark.state_);
    writer_.set_count_at(mark.count_at_);
    if (mark.count_at_ != nullptr) internal::StoreWord(mark.count_at_, mark.count_);
    while (open_count_ != 0 && open_[open_count_ - 1] > mark.reservations_made_) --open_count_;
  }

  // Ends the message, so that XdrBuf::fragments() gives it. Returns false, and leaves the XdrBuf
  // empty, after an error or while a reservation or a builder is open.
  [[nodiscard]] NFSXDR_INLINE bool Finish() {
    if (NFSXDR_UNLIKELY(writer_.held())) writer_.Fail(ErrorCode::kUnfinishedBuilder, 0);
    if (NFSXDR_UNLIKELY(open_count_ != 0)) writer_.Fail(ErrorCode::kOpenReservation, open_count_);
    if (NFSXDR_UNLIKELY(!ok())) {
      writer_.Unpublish();
      return false;
    }
    writer_.Publish();
    return true;
  }

  // Sets the most that size() may become. A write past that fails with kOverLimit.
  void SetLimit(size_t bytes) { writer_.SetLimit(bytes); }
  // The most that size() may become: 2^31 - 1, unless SetLimit() has lowered it.
  size_t limit() const { return writer_.limit(); }
  // The bytes in the message so far, payloads included, but not the record mark.
  size_t size() const { return writer_.size(); }
  // How many more bytes the limit allows. Memory or descriptors may run out sooner.
  size_t room() const { return writer_.room(); }

  // Whether there is no error.
  bool ok() const { return error().ok(); }
  // The first error, which is ok() if there is none.
  const Error& error() const { return writer_.error(); }

 private:
  friend class internal::Hold;
  friend const internal::CarefulWriter& internal::WriterOf(const Encoder& encoder);
  friend internal::CarefulWriter& internal::WriterOf(Encoder& encoder);

  template <class T>
  NFSXDR_INLINE Slot<T> ZeroedSlot(std::byte* at) {
    Slot<T> slot;
    if (NFSXDR_UNLIKELY(at == nullptr)) return slot;
    slot.at_ = at;
    slot.end_offset_ = size();
    std::memset(at, 0, kMinEncodedSize<T>);
    return slot;
  }

  bool AppendPages(size_t skipped, size_t size, internal::PageShape shape,
                   std::span<const iovec>& fragments) {
    if (size == 0 || !writer_.Admit(size)) return ok();
    writer_.ReleaseChunk();
    const size_t first = writer_.used_fragments();
    if (writer_.BorrowPages(skipped + size, shape) != skipped + size) {
      return writer_.Fail(
          writer_.free_fragments() == 0 ? ErrorCode::kNoFragments : ErrorCode::kNoMemory, size);
    }
    if (skipped != 0) writer_.DropStartOfPayload(first, skipped);
    fragments = writer_.FragmentsFrom(first);
    return writer_.PadAfter(size);
  }

  internal::CarefulWriter writer_;
  uint64_t reservations_made_ = 0;
  size_t open_count_ = 0;
  uint64_t open_[kMaxOpenReservations];  // their serials, ascending
  union {
    Mark hold_start_;  // where the open builder began
  };
};

inline internal::CarefulWriter& internal::WriterOf(Encoder& encoder) { return encoder.writer_; }
inline const internal::CarefulWriter& internal::WriterOf(const Encoder& encoder) {
  return encoder.writer_;
}

}  // namespace nfsxdr

#endif  // NFSXDR_XDR_ENCODER_H_
