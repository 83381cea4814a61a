// Walks the segments of a READ_PLUS result with no copy, checking and clipping them.
#ifndef NFSXDR_NFS4_SEGMENT_WALK_H_
#define NFSXDR_NFS4_SEGMENT_WALK_H_

#include <cstddef>
#include <cstdint>

#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/nfs4/internal/read_encoding.h"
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

NFSXDR_COLD void SetFailure(const Error& error, ReadOutcome& outcome);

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

// Decodes and checks one segment, with `at` before it and then after it. An error goes to `in`.
bool ReadSegment(CarefulReader& in, size_t index, size_t count, SegmentPosition& at,
                 Segment& segment);

// Steps over the window and `count` more bytes, which must exist.
NFSXDR_INLINE void SkipBeyond(Cursor& in, size_t count) {
  while (NFSXDR_UNLIKELY(in.next->iov_len < count)) {
    count -= in.next->iov_len;
    in.beyond -= in.next++->iov_len;
  }
  const auto* start = static_cast<const std::byte*>(in.next->iov_base);
  const size_t length = Min(in.next++->iov_len, in.beyond);
  in.pos = start + count;
  in.end = start + length;
  in.beyond -= length;
}

// Takes the usual segment, whose header is in one fragment and which needs no clipping. False for
// any other.
template <class Visit>
NFSXDR_INLINE bool TryPlainSegment(Cursor& in, uint64_t& offset, size_t& left, Visit& visit) {
  // A hole is this long, and so is the shortest data.
  if (NFSXDR_UNLIKELY(in.window() < kHoleSize)) return false;
  const std::byte* header = in.pos;
  if (NFSXDR_UNLIKELY(LoadWord<uint64_t>(header + 4) != offset)) return false;
  const auto content = static_cast<DataContent4>(LoadWord<uint32_t>(header));
  size_t length = 0;
  if (content == DataContent4::kData) {
    length = LoadWord<uint32_t>(header + 12);
    if (NFSXDR_UNLIKELY(length - 1 >= left)) return false;
    const std::byte* body = header + kDataHeaderSize;
    const auto here = static_cast<size_t>(in.end - body);
    if (Padded(length) <= here) {
      in.pos = body + Padded(length);
      const Segment segment = {offset, length, false, Bytes(body, length)};
      visit(segment);
    } else {
      // It runs on into other fragments, as it nearly always does in pages.
      if (NFSXDR_UNLIKELY(length <= here || Padded(length) - here > in.beyond)) return false;
      const Segment segment = {offset, length, false,
                               Bytes(Cursor{body, in.end, in.next, length - here})};
      SkipBeyond(in, static_cast<size_t>(Padded(length) - here));
      visit(segment);
    }
  } else {
    const auto hole = LoadWord<uint64_t>(header + 12);
    if (NFSXDR_UNLIKELY(content != DataContent4::kHole || hole - 1 >= left)) return false;
    in.pos += kHoleSize;
    length = static_cast<size_t>(hole);
    const Segment segment = {offset, length, true, Bytes()};
    visit(segment);
  }
  offset += length;
  left -= length;
  return true;
}

template <class Visit>
NFSXDR_INLINE bool WalkSegments(CarefulReader& in, size_t count, SegmentPosition& at,
                                Visit& visit) {
  for (size_t to_go = count; to_go != 0; --to_go) {
    if (NFSXDR_LIKELY(!in.options().strict_padding)) {
      Cursor rest = in.cursor();
      while (NFSXDR_LIKELY(TryPlainSegment(rest, at.offset, at.left, visit)) && --to_go != 0) {
      }
      in.AdvanceTo(rest);
      if (to_go == 0) break;
    }
    // Through a copy, so that `at` can live in registers.
    SegmentPosition moved = at;
    Segment segment;
    if (!ReadSegment(in, count - to_go, count, moved, segment)) return false;
    at.offset = moved.offset;
    at.left = moved.left;
    if (segment.length != 0) visit(static_cast<const Segment&>(segment));
  }
  return true;
}

// One pass. Offsets in errors count from the start of `result`.
template <class Visit>
NFSXDR_INLINE void WalkList(const ReadPlusRes4& result, FileRange request, Visit& visit,
                            ReadOutcome& outcome) {
  SegmentPosition at(request);
  const size_t count = result.contents.size();
  if (const ReadPlusContent* contents = SequenceAccess::Items(result.contents)) {
    for (size_t index = 0; index < count; ++index) {
      const CheckedSegment checked = CheckSegment(contents[index], index, count, at);
      if (checked.code != ErrorCode::kOk) {
        Error error(checked.code, 0, checked.value);
        error.WithinElement(index);
        error.Within("rpr_contents");
        return SetFailure(error, outcome);
      }
      at = checked.after;
      if (checked.segment.length != 0) visit(checked.segment);
    }
  } else {
    CarefulReader in(SequenceAccess::Encoded(result.contents), {.keep_unknown_enums = true},
                     kReadHeaderSize);
    if (!WalkSegments(in, count, at, visit)) return SetFailure(in.error(), outcome);
  }
  at.Describe(result.eof, outcome);
}

// Checks a whole result, and shows it to nobody.
ReadOutcome CheckReadPlus(const ReadPlusRes4& result, FileRange request);

}  // namespace internal

// Calls `visit(const Segment&)` for each segment, but only if the whole result is valid. It rejects
// gaps, overlaps, ends past 2^64, unknown types and data outside `request`, and clips holes to it.
// Offsets in errors count from the start of `result`.
template <class Visit>
ReadOutcome WalkReadPlus(const ReadPlusRes4& result, FileRange request, Visit visit) {
  ReadOutcome outcome = internal::CheckReadPlus(result, request);
  if (outcome.ok()) internal::WalkList(result, request, visit, outcome);
  return outcome;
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
  bool read = in.TryFlat([&](internal::FlatReader& flat) NFSXDR_INLINE_LAMBDA {
    return flat.Claim(internal::kReadHeaderSize) && flat.Get(nullptr, eof) && flat.Word(count);
  });
  if (NFSXDR_UNLIKELY(!read)) {
    // Through copies, so that these can live in registers.
    bool eof_copy = false;
    uint32_t count_copy = 0;
    read = in.Get("rpr_eof", eof_copy) && in.Get("rpr_contents", count_copy);
    eof = eof_copy;
    count = count_copy;
  }
  if (NFSXDR_LIKELY(read && internal::WalkSegments(in, count, at, visit))) {
    at.Describe(eof, outcome);
  } else {
    internal::SetFailure(decoder.error(), outcome);
  }
  return outcome;
}

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_SEGMENT_WALK_H_
