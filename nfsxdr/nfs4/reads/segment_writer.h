// SegmentWriter: encodes a READ_PLUS result from data and holes that the server already has.
#ifndef NFSXDR_NFS4_READS_SEGMENT_WRITER_H_
#define NFSXDR_NFS4_READS_SEGMENT_WRITER_H_

#include <cstddef>
#include <cstdint>
#include <utility>

#include "nfsxdr/nfs4/internal/hold.h"
#include "nfsxdr/nfs4/reads/internal/read_encoding.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// Encodes the body of a READ_PLUS result from data and holes that the server already has. Append
// them in order, starting at the request's offset, and call Finish(). Nothing else may write to the
// Encoder until then.
//
// Data is cut at the end of the request; a hole may go on to the end of the file. An append returns
// false if it could not add all that it was given. That is no error: the result is complete, and
// later appends add nothing.
class SegmentWriter {
 public:
  // Starts the result in `encoder`, which must outlive the writer.
  SegmentWriter(Encoder& encoder, const ReadPlus4Args& request, uint64_t file_size)
      : hold_(encoder, kOperation, internal::Hold::InLane{}),
        window_({request.offset, request.count}, file_size),
        left_(window_.size()),
        header_(out().pos()),
        end_(window_.end) {
    if (NFSXDR_LIKELY(out().window() >= internal::kReadHeaderSize && hold_.TryBeginInLane())) {
      OpenLane();
      lane_.pos += internal::kReadHeaderSize;
    } else {
      OnCopy<&SegmentWriter::Start>();
    }
  }

  // Where in the file the next segment starts.
  uint64_t offset() const { return end_ - left_; }
  // How many more bytes the request and the file allow. Zero once the result is complete.
  size_t remaining() const { return left_; }

  // Appends a hole of `length` bytes. Returns whether all of it went in.
  NFSXDR_INLINE bool AppendHole(uint64_t length) {
    if (NFSXDR_LIKELY(length - 1 < left_) && NFSXDR_LIKELY(LaneHolds(0))) {
      internal::StoreHole(Take(internal::kHoleSize), offset(), length);
      Advance(static_cast<size_t>(length));
      return true;
    }
    if (length == 0 || left_ == 0) return length == 0;
    return OnCopy<&SegmentWriter::AppendAnyHole>(length);
  }

  // Appends `data`, which is borrowed, and must stay unchanged until the reply is sent. Returns
  // whether all of it went in.
  NFSXDR_INLINE bool AppendData(const Bytes& data) {
    const internal::Cursor from = internal::CursorOf(data);
    const size_t size = from.window();
    if (NFSXDR_LIKELY(from.beyond == 0)) {
      if (kMaxCopied != 0 && size - 4 <= 4) {
        // The same as the last case, but the compiler can drop the copy's choice among sizes.
        if (NFSXDR_LIKELY(size <= left_ && LaneHolds(0))) return CopyData(from.pos, size);
      } else if (NFSXDR_LIKELY(size > kMaxCopied)) {
        if (NFSXDR_LIKELY(size <= left_ && LaneHolds(0) && lane_.CanBorrow()))
          return BorrowData(from.pos, size);
      } else if (size - 1 < left_ && LaneHolds(size < 4 ? 0 : internal::Padded(size) - 8)) {
        return CopyData(from.pos, size);
      }
    }
    if (from.size() == 0 || left_ == 0) return from.size() == 0;
    return OnCopy<&SegmentWriter::AppendAnyBytes>(from.pos, size, from.next, from.beyond);
  }

  // The same for data that the transport sends from a file. It needs a free entry in
  // XdrMemory::externals.
  NFSXDR_INLINE bool AppendData(const ExternalPayload& data) {
    if (data.length == 0 || left_ == 0) return data.length == 0;
    return OnCopy<&SegmentWriter::AppendExternal>(data);
  }

  // Fills in the segment count and eof. Returns kOk; kRepTooBig if not one segment had room; or
  // kServerfault if nothing was appended although the file has bytes in the request. After a
  // failure nothing is written.
  [[nodiscard]] NFSXDR_INLINE Nfsstat4 Finish() {
    if (NFSXDR_UNLIKELY(count_ == 0 || !LaneIsOpen())) return OnCopy<&SegmentWriter::FinishAny>();
    internal::StoreReadHeader(header_, window_.IsEof(offset()), count_);
    hold_.EndInLane(lane_);
    Stop();
    count_ = 0;
    return Nfsstat4::kOk;
  }

 private:
  static constexpr internal::Operation kOperation = internal::ResultFor(NfsOpnum4::kReadPlus);
  static constexpr size_t kMaxCopied =
      internal::kAddressSanitizer ? 0 : internal::kMaxCopiedPayload;
  // A hole, or a header and two words.
  static constexpr size_t kShortSegment = internal::kDataHeaderSize + 8;

  internal::Output& out() const { return hold_.out(); }

  // Calls a member that is out of line on a copy, so that this writer can live in registers.
  template <auto kCall, class... Values>
  NFSXDR_INLINE auto OnCopy(Values... values)
      -> decltype((std::declval<SegmentWriter&>().*kCall)(values...)) {
    internal::Rarely();
    SegmentWriter copy = *this;
    const auto result = (copy.*kCall)(values...);
    hold_.CatchUpWith(copy.hold_);
    header_ = copy.header_;
    end_ = copy.end_;
    left_ = copy.left_;
    count_ = copy.count_;
    lane_ = copy.lane_;
    return result;
  }

  // The lane leaves room under the limit for all the rest of the request to be borrowed, so that
  // a segment need not look at the limit.
  NFSXDR_INLINE void OpenLane() {
    const size_t room = out().room();
    size_t size = out().window();
    if (NFSXDR_UNLIKELY(left_ > room - size)) {
      internal::Rarely();
      size = room - internal::Min(room, left_);
    }
    lane_ = out().OpenLane();
    hold_.Leave(reinterpret_cast<uintptr_t>(lane_.pos) + size - (kShortSegment - 1));
  }
  // Whether any byte fits, which shows that nothing has happened to the Encoder meanwhile.
  NFSXDR_INLINE bool LaneIsOpen() const {
    return reinterpret_cast<uintptr_t>(lane_.pos) - (kShortSegment - 1) < out().held_end();
  }
  // Whether a short segment fits, and `more` bytes.
  bool LaneHolds(uint64_t more) const {
    return reinterpret_cast<uintptr_t>(lane_.pos) + more < out().held_end();
  }

  NFSXDR_INLINE bool CopyData(const std::byte* from, size_t size) {
    internal::StoreDataHeader(Take(internal::kDataHeaderSize), offset(), size);
    internal::CopyPadded(Take(static_cast<size_t>(internal::Padded(size))), from, size);
    Advance(size);
    return true;
  }

  NFSXDR_INLINE bool BorrowData(const std::byte* from, size_t size) {
    internal::StoreDataHeader(Take(internal::kDataHeaderSize), offset(), size);
    lane_.Borrow(from, size);
    if (NFSXDR_UNLIKELY(size % 4 != 0))
      internal::StoreWord(Take(internal::PaddingAfter(size)), uint32_t{0});
    Advance(size);
    return true;
  }

  NFSXDR_INLINE std::byte* Take(size_t size) {
    lane_.pos += size;
    return lane_.pos - size;
  }

  NFSXDR_INLINE void Advance(size_t size) {
    left_ -= size;
    ++count_;
  }
  NFSXDR_INLINE void Stop() {
    end_ -= left_;
    left_ = 0;
  }

  bool Start();
  bool Enter();
  bool AppendAnyHole(uint64_t length);
  // Takes the parts of a Cursor, which g++ would otherwise build in memory on the common path.
  bool AppendAnyBytes(const std::byte* pos, size_t window, const iovec* next, size_t beyond);
  bool AppendExternal(const ExternalPayload& data);
  template <class Source>
  bool AppendPayload(const Source& inside, size_t offered);
  void EndFull(internal::Cause cause);
  Nfsstat4 FinishAny();

  internal::Hold hold_;
  internal::ReadWindow window_;
  // Those that change lie apart, or g++ would keep two of them in one vector register.
  size_t left_;
  std::byte* header_;
  uint64_t end_;        // of the request, or else of the reply once that is complete
  uint32_t count_ = 0;  // zero once the writer has failed or finished
  internal::Lane lane_{};
};

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_READS_SEGMENT_WRITER_H_
