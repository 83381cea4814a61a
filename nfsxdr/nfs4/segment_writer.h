// SegmentWriter: encodes a READ_PLUS result from data and holes that the server already has.
#ifndef NFSXDR_NFS4_SEGMENT_WRITER_H_
#define NFSXDR_NFS4_SEGMENT_WRITER_H_

#include <cstddef>
#include <cstdint>

#include "nfsxdr/nfs4/internal/read_encoding.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// Each call adds the segment that follows the one before, starting at the request's offset. Data is
// cut at the end of the request; a hole may overhang it, up to the end of the file. A call returns
// false if it could not add all that it was given. The reply is complete then, and later calls add
// nothing. Use the Encoder for nothing else until Finish().
class SegmentWriter {
 public:
  NFSXDR_INLINE SegmentWriter(Encoder& encoder, const ReadPlus4Args& request, uint64_t file_size)
      : out_(internal::WriterOf(encoder)),
        window_({request.offset, request.count}, file_size),
        header_(internal::TryTake(out_, internal::kReadHeaderSize)),
        offset_(window_.begin),
        left_(header_ != nullptr ? window_.size() : 0),
        full_(header_ == nullptr) {
    Reload();
    if (header_ != nullptr) internal::StoreReadHeader(header_, false, 0);
  }

  // Where the next segment starts, and how much of the request is still open.
  NFSXDR_INLINE uint64_t offset() const { return offset_; }
  NFSXDR_INLINE size_t remaining() const { return left_; }

  NFSXDR_INLINE bool AppendHole(uint64_t length) {
    if (NFSXDR_LIKELY(length - 1 < left_) && NFSXDR_LIKELY(pos_ < short_end_)) {
      internal::StoreHole(Take(internal::kHoleSize), offset_, length);
      Advance(static_cast<size_t>(length));
      return true;
    }
    if (length == 0 || left_ == 0) return length == 0;
    return OnCopy<&SegmentWriter::AppendAnyHole>(length);
  }

  // May borrow `data`, which must stay unchanged until the reply is sent.
  NFSXDR_INLINE bool AppendData(const Bytes& data) {
    const internal::Cursor from = internal::CursorOf(data);
    const size_t size = from.window();
    if (NFSXDR_LIKELY(from.beyond == 0) && NFSXDR_LIKELY(size - 1 < left_)) {
      // The same as the next case, but the compiler can drop the copy's choice among sizes.
      if (NFSXDR_LIKELY(size - 4 <= 4) && NFSXDR_LIKELY(pos_ < short_end_))
        return CopyData(from.pos, size);
      if (size <= internal::kMaxCopiedPayload &&
          NFSXDR_LIKELY(EncodedSize(size) <= static_cast<size_t>(out_.end() - pos_)))
        return CopyData(from.pos, size);
      if (NFSXDR_LIKELY(pos_ < short_end_) &&
          NFSXDR_LIKELY(out_.TryBorrowAt(pos_ + internal::kDataHeaderSize, from.pos, size, 4))) {
        std::byte* to = pos_;
        Reload();
        internal::StoreDataHeader(to, offset_, size);
        internal::StoreWord(Take(internal::PaddingAfter(size)), uint32_t{0});
        Advance(size);
        return true;
      }
    }
    if (from.size() == 0 || left_ == 0) return from.size() == 0;
    return OnCopy<&SegmentWriter::AppendAnyBytes>(from.pos, size, from.next, from.beyond);
  }

  // Data that the transport sends. The XdrBuf needs room in `externals`.
  NFSXDR_INLINE bool AppendData(const ExternalPayload& data) {
    if (data.length == 0 || left_ == 0) return data.length == 0;
    return OnCopy<&SegmentWriter::AppendExternal>(data);
  }

  // Fills in the count and eof. A reply that gets the client nowhere is never kOk: it is kRepTooBig
  // if there was no room, and kServerfault if nothing was appended.
  [[nodiscard]] NFSXDR_INLINE Nfsstat4 Finish() {
    out_.AdvanceTo(pos_);
    if (NFSXDR_UNLIKELY(header_ == nullptr || (count_ == 0 && !window_.empty()))) {
      return full_ ? Nfsstat4::kRepTooBig : Nfsstat4::kServerfault;
    }
    internal::StoreReadHeader(header_, window_.IsEof(offset_), count_);
    left_ = 0;
    return Nfsstat4::kOk;
  }

 private:
  // Calls a member that is out of line on a copy, so that this writer can live in registers.
  template <auto kAppend, class... Values>
  NFSXDR_INLINE bool OnCopy(Values... values) {
    out_.AdvanceTo(pos_);
    SegmentWriter copy = *this;
    const bool whole = (copy.*kAppend)(values...);
    offset_ = copy.offset_;
    left_ = copy.left_;
    count_ = copy.count_;
    full_ = copy.full_;
    Reload();
    return whole;
  }

  NFSXDR_NOINLINE bool AppendAnyHole(uint64_t length) {
    const uint64_t inside = internal::Min(length, window_.file_size - offset_);
    std::byte* to = internal::TryTake(out_, internal::kHoleSize);
    if (to == nullptr) return EndFull();
    internal::StoreHole(to, offset_, inside);
    left_ -= static_cast<size_t>(internal::Min<uint64_t>(inside, left_));
    offset_ += inside;
    ++count_;
    return inside == length;
  }

  // Takes the parts of a Cursor, which g++ would otherwise build in memory on the common path.
  NFSXDR_NOINLINE bool AppendAnyBytes(const std::byte* pos, size_t window, const iovec* next,
                                      size_t beyond) {
    const internal::Cursor from = {pos, pos + window, next, beyond};
    return AppendPayload(Bytes(from.Prefix(internal::Min(from.size(), left_))), from.size());
  }

  NFSXDR_NOINLINE bool AppendExternal(const ExternalPayload& data) {
    ExternalPayload inside = data;
    inside.length = static_cast<uint32_t>(internal::Min<size_t>(data.length, left_));
    return AppendPayload(inside, data.length);
  }

  template <class Source>
  bool AppendPayload(const Source& inside, size_t offered) {
    // With a word for the padding, so that the header stays in the open run until it is kept.
    if (!out_.TryExtendChunk(EncodedSize(4))) return EndFull();
    std::byte* header = internal::TryTake(out_, internal::kDataHeaderSize);
    if (header == nullptr) return EndFull();
    const size_t size = internal::AppendFitting(out_, inside);
    internal::StoreDataHeader(header, offset_, size);
    size == 0 ? out_.AdvanceTo(header) : Advance(size);
    return size == offered || EndFull();
  }

  NFSXDR_INLINE static constexpr size_t EncodedSize(size_t data_size) {
    return internal::kDataHeaderSize + static_cast<size_t>(internal::Padded(data_size));
  }

  NFSXDR_INLINE bool CopyData(const std::byte* from, size_t size) {
    internal::StoreDataHeader(pos_, offset_, size);
    internal::CopyPadded(pos_ + internal::kDataHeaderSize, from, size);
    Take(EncodedSize(size));
    Advance(size);
    return true;
  }

  NFSXDR_INLINE std::byte* Take(size_t size) {
    pos_ += size;
    return pos_ - size;
  }

  NFSXDR_INLINE void Reload() {
    pos_ = out_.pos();
    short_end_ = out_.end() - internal::Min(out_.window(), EncodedSize(8) - 1);
  }

  NFSXDR_INLINE void Advance(size_t size) {
    offset_ += size;
    left_ -= size;
    ++count_;
  }

  // A later segment would be labelled with the wrong offset.
  NFSXDR_INLINE bool EndFull() {
    left_ = 0;
    full_ = true;
    return false;
  }

  internal::Output& out_;
  internal::ReadWindow window_;
  std::byte* header_;
  uint64_t offset_;
  size_t left_;
  size_t count_ = 0;
  bool full_;
  // The Encoder's window, which is told of the progress only when it must know.
  std::byte* pos_;
  std::byte* short_end_;  // a hole or two words of data fit, if they start before this
};

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_SEGMENT_WRITER_H_
