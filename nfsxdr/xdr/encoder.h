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

// A point to which an Encoder can go back. Truncating to an earlier point ends its life.
class Mark {
 public:
  size_t offset() const { return state_.size(); }

 private:
  friend class Encoder;

  internal::OutputState state_;
  uint64_t reservations_made_ = 0;
  std::byte* count_at_ = nullptr;
  uint32_t count_ = 0;
  bool failed_ = false;
};

// Room for a fixed-size value that is known only later. It holds zeros until it is patched.
// Truncating it away ends its life.
template <class T>
class Slot {
 private:
  friend class Encoder;

  std::byte* at_ = nullptr;
  size_t end_offset_ = 0;
};

// Pages in the message that the caller is to fill, and then commit.
class Reservation {
 public:
  // For readv and the like; valid until Commit(). Empty if the reservation failed.
  std::span<const iovec> fragments() const { return fragments_; }
  size_t size() const { return size_; }

 private:
  friend class Encoder;

  std::span<const iovec> fragments_;
  size_t size_ = 0;
  internal::PageShape shape_;
  uint64_t serial_ = 0;  // from 1
  Mark start_;
};

// After an error every call does nothing, until Truncate() goes back to before it: so it is enough
// to check Finish(). No byte ever moves. A message holds at most 2^31 - 1 bytes.
class Encoder {
 public:
  static constexpr size_t kMaxOpenReservations = 64;

  // Starts a new message in `buf`, which must outlive the Encoder.
  NFSXDR_INLINE explicit Encoder(XdrBuf& buf) : writer_(buf) {}  // NOLINT: open_ stays unwritten
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;

  // Appends a value. All of it is copied, except that Payload fields may be borrowed.
  template <class T>
  NFSXDR_INLINE bool Put(const char* field, const T& value) {
    return writer_.PutInline(field, value);
  }
  template <class T>
  NFSXDR_INLINE bool Put(const T& value) {
    return Put(nullptr, value);
  }

  // Appends a copy of `body` and its padding, with no length word; also for XDR encoded elsewhere.
  bool PutFixedOpaque(const Bytes& body) { return writer_.OpaqueBody(body); }

  // Appends `size` contiguous bytes, all zero, and their padding. Empty on failure. Pages that
  // are too small for them are passed over.
  std::span<std::byte> ReserveSpace(size_t size) {
    if (size == 0 || !writer_.Admit(size)) return {};
    const auto padded = static_cast<size_t>(internal::Padded(size));
    std::byte* start = writer_.Take(padded);
    if (start == nullptr) return {};
    std::memset(start, 0, padded);
    return {start, size};
  }

  // Appends `size` bytes of the XdrBuf's pages, and their padding. Each fragment starts at a
  // multiple of `align`, a power of two. If `size` is a multiple too, so is each fragment's length
  // where the pages allow, as O_DIRECT needs. Encoding may go on while the reservation is open.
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

  // Declares the first `used` bytes of a reservation filled. If that is not all of them, the rest
  // and everything after the reservation leave the message, so no I/O may still target them.
  // Returns false, and does nothing, for a reservation that failed, left or is committed already.
  bool Commit(const Reservation& reservation, size_t used) { return Commit(reservation, 0, used); }

  // The same for `used` bytes after the first `skipped`, as when whole blocks had to be read.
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

  // Appends borrowed bytes, which must stay unchanged until they are sent, and their padding.
  bool Attach(const Bytes& body) {
    const size_t size = body.size();
    if (!writer_.Admit(size)) return false;
    if (writer_.Borrow(internal::CursorOf(body), 0) != size)
      return writer_.Fail(ErrorCode::kNoFragments, size);
    return writer_.PadAfter(size);
  }

  // Appends bytes that the transport fetches, and their padding.
  bool Attach(const ExternalPayload& payload) {
    if (payload.length == 0 || !writer_.Admit(payload.length)) return ok();
    if (!writer_.CanAddExternal(0)) return writer_.Fail(ErrorCode::kNoFragments, payload.length);
    writer_.AddExternal(payload);
    return writer_.PadAfter(payload.length);
  }

  template <class T>
  NFSXDR_INLINE Slot<T> ReserveSlot() {
    static_assert(kMinEncodedSize<T> == kMaxEncodedSize<T> && kMinEncodedSize<T> != 0);
    return ZeroedSlot<T>(writer_.Take(kMinEncodedSize<T>));
  }

  // A leading word that belongs to the transport, such as a record mark. It is sent, but size(),
  // the limit and the offsets in errors do not count it.
  NFSXDR_INLINE Slot<uint32_t> ReserveFraming() {
    return ZeroedSlot<uint32_t>(writer_.TakeFraming(4));
  }

  // Fills a slot, even after an error. Does nothing if the slot is not in the message.
  template <class T>
  NFSXDR_INLINE void Patch(const Slot<T>& slot, const std::type_identity_t<T>& value) {
    if (NFSXDR_UNLIKELY(slot.at_ == nullptr || slot.end_offset_ > size())) return;
    internal::FlatWriter flat(slot.at_, slot.at_ + kMinEncodedSize<T>);
    flat.PutArm(nullptr, value);
  }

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
  // an open builder and any error. No I/O may still target the reservations. The limit stays as it
  // is. It does nothing if `mark` was made after an error, or while a builder was open.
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

  // Makes the message visible in the XdrBuf. Fails after an error, or while a reservation or a
  // builder is open.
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

  // The most that size() may become.
  NFSXDR_INLINE void SetLimit(size_t bytes) { writer_.SetLimit(bytes); }
  NFSXDR_INLINE size_t limit() const { return writer_.limit(); }
  NFSXDR_INLINE size_t size() const { return writer_.size(); }
  // How many more bytes the limit allows. Memory or descriptors may run out sooner.
  NFSXDR_INLINE size_t room() const { return writer_.room(); }

  NFSXDR_INLINE bool ok() const { return error().ok(); }
  NFSXDR_INLINE const Error& error() const { return writer_.error(); }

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

NFSXDR_INLINE internal::CarefulWriter& internal::WriterOf(Encoder& encoder) {
  return encoder.writer_;
}
NFSXDR_INLINE const internal::CarefulWriter& internal::WriterOf(const Encoder& encoder) {
  return encoder.writer_;
}

}  // namespace nfsxdr

#endif  // NFSXDR_XDR_ENCODER_H_
