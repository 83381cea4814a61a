// Walks the segments of a READ_PLUS result with no copy, checking and clipping them.
#ifndef NFSXDR_NFS4_SEGMENT_WALK_H_
#define NFSXDR_NFS4_SEGMENT_WALK_H_

#include <cstddef>
#include <cstdint>

#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/nfs4/read_encoding.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// Never empty, inside the request, and starting where the one before ended.
struct Segment {
  uint64_t offset = 0;
  size_t length = 0;
  bool is_hole = false;
  Bytes data;  // borrowed from the reply; empty for a hole
};

// What a reply holds of the requested range.
struct ReadOutcome {
  // How many bytes from the request's offset on. If 0 and not `eof`, asking again may not help.
  size_t bytes = 0;
  // Whether the file ends after those bytes.
  bool eof = false;
  // Where to read next. All from the end of `bytes` up to here is a hole that overhangs the
  // request.
  uint64_t next_offset = 0;
  // After an error the other members are zero.
  Error error;

  NFSXDR_INLINE bool ok() const { return error.ok(); }
};

namespace internal {

// How far a reply's segments have come.
struct SegmentPosition {
  NFSXDR_INLINE explicit SegmentPosition(FileRange request)
      : begin(request.offset),
        offset(request.offset),
        left(static_cast<size_t>(Min<uint64_t>(request.end() - request.offset, UINT32_MAX))),
        count(left) {}

  NFSXDR_INLINE void Describe(bool reply_eof, ReadOutcome& outcome) const {
    outcome.bytes = count - left;
    outcome.next_offset = offset;
    outcome.eof = reply_eof && offset == begin + outcome.bytes;
  }

  uint64_t begin;
  uint64_t offset;  // where the last segment ended, unclipped
  size_t left;      // of the request
  size_t count;
};

struct CheckedSegment {
  ErrorCode code;
  uint64_t value;
  SegmentPosition after;
  Segment segment;  // empty if nothing of it is in the request
};

// Every rule for one segment, the `index`th of `count`.
CheckedSegment CheckSegment(const ReadPlusContent& content, size_t index, size_t count,
                            SegmentPosition before);

// Decodes and checks one segment. An error goes to `in`.
CheckedSegment ReadSegment(CarefulReader& in, size_t index, size_t count, SegmentPosition before);

// Takes the usual segment, which is in one fragment and needs no clipping. False for any other.
NFSXDR_INLINE bool TryPlainSegment(FlatReader& in, const SegmentPosition& at, Segment& segment) {
  uint32_t content = 0;
  if (NFSXDR_UNLIKELY(!in.Claim(kDataHeaderSize))) return false;
  in.Word(content);
  in.Word(segment.offset);
  if (NFSXDR_UNLIKELY(segment.offset != at.offset)) return false;
  if (content == static_cast<uint32_t>(DataContent4::kData)) {
    uint32_t length = 0;
    in.Word(length);
    segment.length = length;
    return NFSXDR_LIKELY(segment.length - 1 < at.left) && in.OpaqueBody(length, segment.data);
  }
  uint64_t length = 0;
  if (NFSXDR_UNLIKELY(content != static_cast<uint32_t>(DataContent4::kHole) || !in.Claim(4)))
    return false;
  in.Word(length);
  segment.length = static_cast<size_t>(length);
  segment.is_hole = true;
  return NFSXDR_LIKELY(length - 1 < at.left);
}

template <class Visit>
NFSXDR_INLINE bool WalkSegments(CarefulReader& in, size_t count, SegmentPosition& at,
                                Visit& visit) {
  FlatReader flat = in.Flat();
  for (size_t left = count; left != 0; --left) {
    const std::byte* start = flat.pos();
    Segment segment;
    if (NFSXDR_LIKELY(TryPlainSegment(flat, at, segment))) {
      at.offset += segment.length;
      at.left -= segment.length;
    } else {
      in.AdvanceTo(start);
      const CheckedSegment checked = ReadSegment(in, count - left, count, at);
      if (checked.code != ErrorCode::kOk) return false;
      flat = in.Flat();
      at = checked.after;
      segment = checked.segment;
      if (segment.length == 0) continue;
    }
    visit(static_cast<const Segment&>(segment));
  }
  in.AdvanceTo(flat.pos());
  return true;
}

// One pass. Offsets in errors count from the start of `result`.
template <class Visit>
NFSXDR_INLINE ReadOutcome WalkList(const ReadPlusRes4& result, FileRange request, Visit& visit) {
  ReadOutcome outcome;
  SegmentPosition at(request);
  const size_t count = result.contents.size();
  if (const ReadPlusContent* contents = SequenceAccess::Items(result.contents)) {
    for (size_t index = 0; index < count; ++index) {
      const CheckedSegment checked = CheckSegment(contents[index], index, count, at);
      if (checked.code != ErrorCode::kOk) {
        outcome.error = Error(checked.code, 0, checked.value);
        outcome.error.WithinElement(index);
        outcome.error.Within("rpr_contents");
        return outcome;
      }
      at = checked.after;
      if (checked.segment.length != 0) visit(checked.segment);
    }
  } else {
    CarefulReader in(SequenceAccess::Encoded(result.contents), {.keep_unknown_enums = true},
                     kReadHeaderSize);
    if (!WalkSegments(in, count, at, visit)) {
      outcome.error = in.error();
      return outcome;
    }
  }
  at.Describe(result.eof, outcome);
  return outcome;
}

// Checks a whole result, and shows it to nobody.
ReadOutcome CheckReadPlus(const ReadPlusRes4& result, FileRange request);

}  // namespace internal

// Calls `visit(const Segment&)` for each segment, but only if the whole result is valid. It rejects
// gaps, overlaps, ends past 2^64, unknown types and data outside `request`, and clips holes to it.
// Offsets in errors count from the start of `result`.
template <class Visit>
ReadOutcome WalkReadPlus(const ReadPlusRes4& result, FileRange request, Visit visit) {
  const ReadOutcome checked = internal::CheckReadPlus(result, request);
  return checked.ok() ? internal::WalkList(result, request, visit) : checked;
}

// The same in one pass, from a Decoder that is at a read_plus_res4 (see CompoundReply::Enter).
// Segments before a faulty one have been visited by the time that the error is found.
template <class Visit>
NFSXDR_INLINE ReadOutcome WalkReadPlus(Decoder& decoder, FileRange request, Visit visit) {
  internal::CarefulReader& in = internal::ReaderOf(decoder);
  internal::SegmentPosition at(request);
  ReadOutcome outcome;
  bool eof = false;
  uint32_t count = 0;
  if (NFSXDR_LIKELY(decoder.Get("rpr_eof", eof) && decoder.Get("rpr_contents", count) &&
                    internal::WalkSegments(in, count, at, visit))) {
    at.Describe(eof, outcome);
  } else {
    outcome.error = decoder.error();
  }
  return outcome;
}

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_SEGMENT_WALK_H_
