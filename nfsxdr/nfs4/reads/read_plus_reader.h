// ReadPlusLanding and ReadPlusWalk: take a READ_PLUS result in one pass. Give one to DecodeReply()
// or CompoundReply::Get(), in the place of that result.
#ifndef NFSXDR_NFS4_READS_READ_PLUS_READER_H_
#define NFSXDR_NFS4_READS_READ_PLUS_READER_H_

#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/nfs4/internal/result_reader.h"
#include "nfsxdr/nfs4/reads/landing.h"
#include "nfsxdr/nfs4/reads/segment_walk.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

namespace internal {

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
  ReadPlusReader(FileRange request, uint64_t file_size)
      : request_(request), file_size_(file_size), next_offset_(request.offset) {}

  // The usual body: one segment that needs no clipping.
  template <class Visit>
  NFSXDR_INLINE bool TryOneSegment(SizedCursor& body, Visit&& visit) {
    if (body.window < kReadHeaderSize) return false;
    const auto eof_and_count = LoadWord<uint64_t>(body.pos);
    constexpr uint64_t kEof = uint64_t{1} << 32;
    SegmentPosition at(request_);
    body.Advance(kReadHeaderSize);
    if ((eof_and_count & ~kEof) != 1 || !TryPlainSegment(body, at.offset, at.left, visit))
      return false;
    SetOutcome(at.count - at.left, eof_and_count != 1, at.offset);
    return true;
  }

  void SetOutcome(size_t bytes, bool eof, uint64_t next_offset) {
    bytes_ = bytes;
    eof_ = eof;
    next_offset_ = next_offset;
    use_read_ = false;
  }
  // Returns the status that the result amounts to.
  NFSXDR_INLINE Nfsstat4 SetOutcome(const ReadOutcome& got) {
    SetOutcome(got.bytes, got.eof, got.next_offset);
    return IsBelievable(got, request_, file_size_) ? Nfsstat4::kOk : Nfsstat4::kNotsupp;
  }
  NFSXDR_INLINE void Failed(Nfsstat4 status, bool own) {
    SetOutcome(0, false, request_.offset);
    use_read_ = own && (status == Nfsstat4::kNotsupp || status == Nfsstat4::kOpIllegal);
  }

  FileRange request() const { return request_; }

 private:
  FileRange request_;
  uint64_t file_size_;
  uint64_t next_offset_;
  size_t bytes_ = 0;
  bool eof_ = false;
  bool use_read_ = false;
};

}  // namespace internal

// Copies the data of a READ_PLUS result to the caller's memory, and fills holes with zeros. Give it
// to DecodeReply() or CompoundReply::Get() in place of that result. If the reply proves malformed,
// the segments before the fault have been written; LandReadPlus() checks all of them first.
class ReadPlusLanding : public internal::ReadPlusReader {
 public:
  // `file_size` is the size that the client knows, from OPEN's GETATTR or a later one. `memory` is
  // borrowed until the reply is decoded, and its first byte receives the one at `request.offset`.
  // If it is shorter than the request, decoding fails with kNoMemory.
  ReadPlusLanding(FileRange request, uint64_t file_size, std::span<std::byte> memory)
      : ReadPlusReader(request, file_size), memory_(memory) {}
  ReadPlusLanding(FileRange request, uint64_t file_size, std::span<const iovec> memory)
      : ReadPlusReader(request, file_size), memory_(memory) {}

 private:
  friend struct internal::ReplyAccess;
  friend class internal::BasicCompoundReply<internal::Nfs4Program>;

  NFSXDR_INLINE bool TryFlat(internal::SizedCursor& body) {
    return memory_.size() >= request().length &&
           TryOneSegment(body,
                         [to = memory_](const Segment& segment) mutable { to.Take(segment); });
  }
  Nfsstat4 Read(Decoder& decoder) {
    return SetOutcome(internal::LandAtOnce(decoder, request(), memory_));
  }

  internal::Destination memory_;
};

// Calls `visit(const Segment&)` for each segment of a READ_PLUS result, with no copy. Give it to
// DecodeReply() or CompoundReply::Get() in place of that result. If the reply proves malformed, the
// segments before the fault have been visited.
template <class Visit>
class ReadPlusWalk : public internal::ReadPlusReader {
 public:
  // Keeps a copy of `visit`. `file_size` is the size that the client knows, as for ReadPlusLanding.
  ReadPlusWalk(FileRange request, uint64_t file_size, Visit visit)
      : ReadPlusReader(request, file_size), visit_(visit) {}

 private:
  friend struct internal::ReplyAccess;
  friend class internal::BasicCompoundReply<internal::Nfs4Program>;

  NFSXDR_INLINE bool TryFlat(internal::SizedCursor& body) { return TryOneSegment(body, visit_); }
  Nfsstat4 Read(Decoder& decoder) {
    return SetOutcome(internal::WalkOnce(decoder, request(), visit_));
  }

  Visit visit_;
};

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_READS_READ_PLUS_READER_H_
