// Walks the segments of a READ_PLUS result with no copy, checking and clipping them.
#ifndef NFSXDR_NFS4_READS_SEGMENT_WALK_H_
#define NFSXDR_NFS4_READS_SEGMENT_WALK_H_

#include <cstddef>
#include <cstdint>

#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/nfs4/internal/result_reader.h"
#include "nfsxdr/nfs4/reads/internal/read_encoding.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// One run of data, or one hole, of a READ_PLUS result. It is never empty, lies inside the request,
// and starts where the one before ended.
struct Segment {
  uint64_t offset = 0;   // in the file
  size_t length = 0;     // in bytes
  bool is_hole = false;  // whether it reads as zeros
  Bytes data;            // borrowed from the reply; empty for a hole
};

// What a READ or READ_PLUS result holds of the requested range, or what is wrong with it.
struct ReadOutcome {
  // How many bytes arrived, holes included, from the request's offset on. If 0 and not `eof`,
  // asking again may not help.
  size_t bytes = 0;
  // Whether the file ends after those bytes.
  bool eof = false;
  // Where to read next. It is past those bytes if the last hole goes on beyond the request.
  uint64_t next_offset = 0;
  // What is malformed. After an error the other members are zero.
  Error error;

  // Whether there is no error.
  bool ok() const { return error.ok(); }
};

namespace internal {

NFSXDR_COLD void SetFailure(const Error& error, ReadOutcome& outcome);

// How far a reply's segments have come.
struct SegmentPosition {
  explicit SegmentPosition(FileRange request)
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

// Takes the usual segment, whose header is in one fragment and which needs no clipping. False for
// any other.
template <class Visit>
NFSXDR_INLINE bool TryPlainSegment(SizedCursor& in, uint64_t& offset, size_t& left, Visit& visit) {
  // A hole is this long, and so is the shortest data.
  if (NFSXDR_UNLIKELY(in.window < kHoleSize)) return false;
  const std::byte* header = in.pos;
  if (NFSXDR_UNLIKELY(LoadWord<uint64_t>(header + 4) != offset)) return false;
  const auto take = [&](size_t length, bool is_hole, const Bytes& data) NFSXDR_INLINE_LAMBDA {
    const Segment segment = {offset, length, is_hole, data};
    offset += length;
    left -= length;
    NFSXDR_INLINE_CALL visit(segment);
    return true;
  };
  if (!HasWord(header, DataContent4::kData)) {
    const auto length = LoadWord<uint64_t>(header + 12);
    if (NFSXDR_UNLIKELY(!HasWord(header, DataContent4::kHole) || length - 1 >= left)) return false;
    in.Advance(kHoleSize);
    return take(static_cast<size_t>(length), true, Bytes());
  }
  const size_t length = LoadWord<uint32_t>(header + 12);
  if (NFSXDR_UNLIKELY(length - 1 >= left)) return false;
  const std::byte* body = header + kDataHeaderSize;
  const uint64_t size = Padded(uint64_t{length} + kDataHeaderSize);
  if (size <= in.window) {
    in.Advance(static_cast<size_t>(size));
    return take(length, false, Bytes(body, length));
  }
  // It runs on into other fragments, as it nearly always does in pages.
  const size_t here = in.window - kDataHeaderSize;
  if (NFSXDR_UNLIKELY(length <= here || size - in.window > in.beyond)) return false;
  const Bytes data(Cursor{body, body + here, in.next, length - here});
  in.SkipBeyond(static_cast<size_t>(size - in.window));
  return take(length, false, data);
}

template <class Visit>
NFSXDR_INLINE bool WalkSegments(CarefulReader& in, size_t count, SegmentPosition& at,
                                Visit& visit) {
  for (size_t to_go = count; to_go != 0; --to_go) {
    if (NFSXDR_LIKELY(!in.options().strict_padding)) {
      SizedCursor rest(in.cursor());
      while (NFSXDR_LIKELY(TryPlainSegment(rest, at.offset, at.left, visit)) && --to_go != 0) {
      }
      in.AdvanceTo(rest.cursor());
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

// One pass from a Decoder, which gets any error too.
template <class Visit>
NFSXDR_INLINE ReadOutcome WalkOnce(Decoder& decoder, FileRange request, Visit&& visit) {
  CarefulReader& in = ReaderOf(decoder);
  SegmentPosition at(request);
  ReadOutcome outcome;
  bool eof = false;
  uint32_t count = 0;
  bool read = in.TryFlat([&](FlatReader& flat) NFSXDR_INLINE_LAMBDA {
    return flat.Claim(kReadHeaderSize) && flat.Get(nullptr, eof) && flat.Word(count);
  });
  if (NFSXDR_UNLIKELY(!read)) {
    // Through copies, so that these can live in registers.
    bool eof_copy = false;
    uint32_t count_copy = 0;
    read = in.Get("rpr_eof", eof_copy) && in.Get("rpr_contents", count_copy);
    eof = eof_copy;
    count = count_copy;
  }
  if (NFSXDR_LIKELY(read && WalkSegments(in, count, at, visit))) {
    at.Describe(eof, outcome);
  } else {
    SetFailure(decoder.error(), outcome);
  }
  return outcome;
}

// Checks a whole result, and visits nothing.
ReadOutcome CheckReadPlus(const ReadPlusRes4& result, FileRange request);
ReadOutcome CheckReadPlus(Decoder& decoder, FileRange request);

}  // namespace internal

// Checks all of `result`, and if it is valid calls `visit(const Segment&)` for each segment, with
// holes clipped to `request`. The outcome has an error for a gap, an overlap, an end past 2^64, an
// unknown type, or data outside `request`; its offset counts from the start of `result`.
// ReadPlusWalk makes fewer passes, but may visit segments before it finds a fault.
template <class Visit>
ReadOutcome WalkReadPlus(const ReadPlusRes4& result, FileRange request, Visit visit) {
  ReadOutcome outcome = internal::CheckReadPlus(result, request);
  if (outcome.ok()) internal::WalkList(result, request, visit, outcome);
  return outcome;
}

// The same from a Decoder that stands at the body of a READ_PLUS result, as after
// CompoundReply::Enter(). The Decoder gets any error too.
template <class Visit>
ReadOutcome WalkReadPlus(Decoder& decoder, FileRange request, Visit visit) {
  Decoder again(decoder.rest());
  const ReadOutcome outcome = internal::CheckReadPlus(decoder, request);
  return outcome.ok() ? internal::WalkOnce(again, request, visit) : outcome;
}

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_READS_SEGMENT_WALK_H_
