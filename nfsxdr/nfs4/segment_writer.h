// SegmentWriter: encodes a READ_PLUS result from data and holes that the server already has.
#ifndef NFSXDR_NFS4_SEGMENT_WRITER_H_
#define NFSXDR_NFS4_SEGMENT_WRITER_H_

#include <cstddef>
#include <cstdint>

#include "nfsxdr/nfs4/read_encoding.h"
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
        full_(header_ == nullptr),
        pos_(out_.pos()),
        window_left_(out_.window()) {
    if (header_ != nullptr) internal::StoreReadHeader(header_, false, 0);
  }

  // Where the next segment starts, and how much of the request is still open.
  NFSXDR_INLINE uint64_t offset() const { return offset_; }
  NFSXDR_INLINE size_t remaining() const { return left_; }

  NFSXDR_INLINE bool AppendHole(uint64_t length) {
    if (NFSXDR_LIKELY(length - 1 < left_ && window_left_ >= internal::kHoleSize)) {
      internal::StoreHole(Take(internal::kHoleSize), offset_, length);
      Advance(static_cast<size_t>(length));
      return true;
    }
    if (length == 0 || left_ == 0) return length == 0;
    const uint64_t inside = internal::Min(length, window_.file_size - offset_);
    out_.AdvanceTo(pos_);
    const bool fitted = PutHole(out_, offset_, inside);
    Reload();
    if (!fitted) return EndFull();
    left_ -= static_cast<size_t>(internal::Min<uint64_t>(inside, left_));
    offset_ += inside;
    ++count_;
    return inside == length;
  }

  // May borrow `data`, which must stay unchanged until the reply is sent.
  NFSXDR_INLINE bool AppendData(const Bytes& data) {
    const internal::Cursor from = internal::CursorOf(data);
    const size_t size = from.window();
    if (NFSXDR_LIKELY(from.beyond == 0 && size - 1 < left_)) {
      const size_t encoded =
          internal::kDataHeaderSize + static_cast<size_t>(internal::Padded(size));
      if (NFSXDR_LIKELY(size <= internal::kMaxCopiedPayload && encoded <= window_left_)) {
        std::byte* to = Take(encoded);
        internal::StoreDataHeader(to, offset_, size);
        internal::CopyPadded(to + internal::kDataHeaderSize, from.pos, size);
        Advance(size);
        return true;
      }
      if (NFSXDR_LIKELY(window_left_ >= internal::kDataHeaderSize + 4 &&
                        out_.TryBorrowAt(pos_ + internal::kDataHeaderSize, from.pos, size, 4))) {
        std::byte* to = pos_;
        Reload();
        internal::StoreDataHeader(to, offset_, size);
        internal::StoreWord(Take(internal::PaddingAfter(size)), uint32_t{0});
        Advance(size);
        return true;
      }
    }
    return AppendPayload(Bytes(from.Prefix(internal::Min(from.size(), left_))), from.size());
  }

  // Data that the transport sends. The XdrBuf needs room in `externals`.
  NFSXDR_INLINE bool AppendData(const ExternalPayload& data) {
    ExternalPayload inside = data;
    inside.length = static_cast<uint32_t>(internal::Min<size_t>(data.length, left_));
    return AppendPayload(inside, data.length);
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
  // These two are static, and take values, so that the writer's members can live in registers.
  NFSXDR_NOINLINE static bool PutHole(internal::Output& out, uint64_t offset, uint64_t length) {
    std::byte* to = internal::TryTake(out, internal::kHoleSize);
    if (to != nullptr) internal::StoreHole(to, offset, length);
    return to != nullptr;
  }

  template <class Source>
  NFSXDR_NOINLINE static size_t PutData(internal::Output& out, uint64_t offset, Source payload) {
    // With a word for the padding, so that the header stays in the open run until it is kept.
    if (!out.TryExtendChunk(internal::kDataHeaderSize + 4)) return 0;
    std::byte* header = internal::TryTake(out, internal::kDataHeaderSize);
    if (header == nullptr) return 0;
    const size_t size = internal::AppendFitting(out, payload);
    internal::StoreDataHeader(header, offset, size);
    if (size == 0) out.AdvanceTo(header);
    return size;
  }

  template <class Source>
  NFSXDR_INLINE bool AppendPayload(const Source& inside, size_t offered) {
    if (offered == 0 || left_ == 0) return offered == 0;
    out_.AdvanceTo(pos_);
    const size_t size = PutData(out_, offset_, inside);
    Reload();
    if (size != 0) Advance(size);
    return size == offered || EndFull();
  }

  NFSXDR_INLINE std::byte* Take(size_t size) {
    window_left_ -= size;
    pos_ += size;
    return pos_ - size;
  }

  NFSXDR_INLINE void Reload() {
    pos_ = out_.pos();
    window_left_ = out_.window();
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
  size_t window_left_;
};

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_SEGMENT_WRITER_H_
