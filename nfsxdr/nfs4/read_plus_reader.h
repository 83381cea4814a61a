// ReadPlusLanding and ReadPlusWalk: take a READ_PLUS result in one pass. Give one to DecodeReply()
// or CompoundReply::Get(), in the place of that result.
#ifndef NFSXDR_NFS4_READ_PLUS_READER_H_
#define NFSXDR_NFS4_READ_PLUS_READER_H_

#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/nfs4/internal/result_reader.h"
#include "nfsxdr/nfs4/landing.h"
#include "nfsxdr/nfs4/segment_walk.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// The base of ReadPlusLanding and ReadPlusWalk: what they say once the reply has been decoded. They
// reject what WalkReadPlus() does.
class ReadPlusReader {
 public:
  using Args = ReadPlus4Args;  // the operation whose result it reads

  // How many bytes arrived, holes included, from the request's offset on. Zero after a failure.
  // After a success it is zero only at eof(), or if nothing was asked for.
  size_t bytes() const { return bytes_; }
  // Whether the file ends after those bytes.
  bool eof() const { return eof_; }
  // Where to read next. It is past those bytes if the last hole goes on beyond the request.
  uint64_t next_offset() const { return next_offset_; }

  // Whether to ask again with READ. True if the server lacks READ_PLUS, or sent no bytes although
  // the file has some, as NFS-Ganesha 4.3 does. The call has then failed, with kNotsupp or
  // kOpIllegal.
  bool use_read() const { return use_read_; }

 protected:
  struct Found {
    const std::byte* data = nullptr;  // null for a hole
    size_t length = 0;
    bool eof = false;
  };

  NFSXDR_INLINE ReadPlusReader(FileRange request, uint64_t file_size)
      : request_(request), file_size_(file_size), next_offset_(request.offset) {}

  // The usual body: one segment that needs no clipping.
  NFSXDR_INLINE bool Look(internal::FlatReader& in, Found& found) const {
    internal::SegmentPosition at(request_);
    uint32_t count = 0;
    const auto keep = [&](const Segment& segment) NFSXDR_INLINE_LAMBDA {
      found.data = internal::CursorOf(segment.data).pos;
      found.length = segment.length;
    };
    if (!in.Claim(internal::kReadHeaderSize) || !in.Get(nullptr, found.eof) || !in.Word(count) ||
        count != 1) {
      return false;
    }
    internal::SegmentInput rest({in.pos(), in.pos() + in.unclaimed()});
    if (!internal::TryPlainSegment(rest, at.offset, at.left, keep)) return false;
    in = {rest.pos, rest.pos + rest.window};
    return true;
  }

  NFSXDR_INLINE Segment SegmentOf(const Found& found) const {
    const bool is_hole = found.data == nullptr;
    return {request_.offset, found.length, is_hole, Bytes(found.data, is_hole ? 0 : found.length)};
  }

  NFSXDR_INLINE void Took(size_t bytes, bool eof, uint64_t next_offset) {
    bytes_ = bytes;
    eof_ = eof;
    next_offset_ = next_offset;
    use_read_ = false;
  }
  NFSXDR_INLINE void Took(const Found& found) {
    Took(found.length, found.eof, request_.offset + found.length);
  }
  NFSXDR_INLINE Nfsstat4 Took(const ReadOutcome& got) {
    Took(got.bytes, got.eof, got.next_offset);
    return internal::IsBelievable(got, request_, file_size_) ? Nfsstat4::kOk : Nfsstat4::kNotsupp;
  }
  NFSXDR_INLINE void Failed(Nfsstat4 status, bool own) {
    Took(0, false, request_.offset);
    use_read_ = own && (status == Nfsstat4::kNotsupp || status == Nfsstat4::kOpIllegal);
  }

  NFSXDR_INLINE FileRange request() const { return request_; }

 private:
  friend struct internal::ReaderAccess;

  FileRange request_;
  uint64_t file_size_;
  uint64_t next_offset_;
  size_t bytes_ = 0;
  bool eof_ = false;
  bool use_read_ = false;
};

// Copies the data of a READ_PLUS result to the caller's memory, and fills holes with zeros. Give it
// to DecodeReply() or CompoundReply::Get() in place of that result. If the reply proves malformed,
// the segments before the fault have been written; LandReadPlus() checks all of them first.
class ReadPlusLanding : public ReadPlusReader {
 public:
  // `file_size` is the size that the client knows, from OPEN's GETATTR or a later one. `memory` is
  // borrowed until the reply is decoded, and its first byte receives the one at `request.offset`.
  // If it is shorter than the request, decoding fails with kNoMemory.
  NFSXDR_INLINE ReadPlusLanding(FileRange request, uint64_t file_size, std::span<std::byte> memory)
      : ReadPlusReader(request, file_size), memory_(memory) {}
  NFSXDR_INLINE ReadPlusLanding(FileRange request, uint64_t file_size,
                                std::span<const iovec> memory)
      : ReadPlusReader(request, file_size), memory_(memory) {}

 private:
  friend struct internal::ReaderAccess;

  NFSXDR_INLINE bool Look(internal::FlatReader& in, Found& found) const {
    return memory_.size() >= request().length && ReadPlusReader::Look(in, found);
  }
  NFSXDR_INLINE void Deliver(const Found& found) {
    internal::Destination(memory_).Take(SegmentOf(found));
    Took(found);
  }
  NFSXDR_INLINE Nfsstat4 Read(Decoder& decoder) {
    return Took(internal::LandAtOnce(decoder, request(), memory_));
  }

  internal::Destination memory_;
};

// Calls `visit(const Segment&)` for each segment of a READ_PLUS result, with no copy. Give it to
// DecodeReply() or CompoundReply::Get() in place of that result. If the reply proves malformed, the
// segments before the fault have been visited.
template <class Visit>
class ReadPlusWalk : public ReadPlusReader {
 public:
  // Keeps a copy of `visit`. `file_size` is the size that the client knows, as for ReadPlusLanding.
  NFSXDR_INLINE ReadPlusWalk(FileRange request, uint64_t file_size, Visit visit)
      : ReadPlusReader(request, file_size), visit_(visit) {}

 private:
  friend struct internal::ReaderAccess;

  NFSXDR_INLINE void Deliver(const Found& found) {
    const Segment segment = SegmentOf(found);
    visit_(segment);
    Took(found);
  }
  NFSXDR_INLINE Nfsstat4 Read(Decoder& decoder) {
    return Took(WalkReadPlus<Visit&>(decoder, request(), visit_));
  }

  Visit visit_;
};

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_READ_PLUS_READER_H_
