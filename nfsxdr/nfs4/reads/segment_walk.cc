#include "nfsxdr/nfs4/reads/segment_walk.h"

#include <cstddef>
#include <cstdint>

namespace nfsxdr::internal {

void SetFailure(const Error& error, ReadOutcome& outcome) { outcome = {.error = error}; }

CheckedSegment CheckSegment(const ReadPlusContent& content, size_t index, size_t count,
                            SegmentPosition before) {
  CheckedSegment checked = {.code = ErrorCode::kOk, .value = 0, .after = before, .segment = {}};
  const auto reject = [&](ErrorCode code) {
    checked.code = code;
    return checked;
  };
  const Data4* data = content.if_data();
  const DataInfo4* hole = content.if_hole();
  if (data == nullptr && hole == nullptr) {
    checked.value = static_cast<uint32_t>(content.content());
    return reject(ErrorCode::kUnknownSegment);
  }
  const uint64_t offset = data != nullptr ? data->offset : hole->offset;
  const uint64_t length = data != nullptr ? data->data.size() : hole->length;
  checked.value = offset;

  // Servers say "no bytes" with one empty segment, and do not all fill in its offset.
  if (length == 0 && count == 1) return checked;
  if (length > UINT64_MAX - offset) return reject(ErrorCode::kSegmentOverflow);
  if (offset > before.offset) return reject(ErrorCode::kSegmentGap);
  const uint64_t end = offset + length;
  if (offset < before.offset) {
    if (index != 0) return reject(ErrorCode::kSegmentOverlap);
    if (hole == nullptr || end <= before.offset) return reject(ErrorCode::kSegmentOutsideRequest);
  }
  if (data != nullptr && length > before.left) return reject(ErrorCode::kSegmentOutsideRequest);

  const auto inside = static_cast<size_t>(Min<uint64_t>(end - before.offset, before.left));
  checked.segment = {.offset = before.offset,
                     .length = inside,
                     .is_hole = hole != nullptr,
                     .data = data != nullptr ? Bytes(data->data) : Bytes()};
  checked.after.offset = end;
  checked.after.left -= inside;
  return checked;
}

bool ReadSegment(CarefulReader& in, size_t index, size_t count, SegmentPosition& at,
                 Segment& segment) {
  const size_t start = in.offset();
  // An unknown type is to be reported as that, whatever the Decoder does with enums.
  const bool kept_unknown_enums = in.keeps_unknown_enums();
  in.options().keep_unknown_enums = true;
  ReadPlusContent content;
  const bool decoded = in.Get(nullptr, content);
  in.options().keep_unknown_enums = kept_unknown_enums;

  if (decoded) {
    const CheckedSegment checked = CheckSegment(content, index, count, at);
    at = checked.after;
    segment = checked.segment;
    if (checked.code == ErrorCode::kOk) return true;
    in.Fail(checked.code, start, checked.value);
  }
  in.error().WithinElement(index);
  in.error().Within("rpr_contents");
  return false;
}

ReadOutcome CheckReadPlus(const ReadPlusRes4& result, FileRange request) {
  const auto ignore = [](const Segment&) {};
  ReadOutcome outcome;
  WalkList(result, request, ignore, outcome);
  return outcome;
}

ReadOutcome CheckReadPlus(Decoder& decoder, FileRange request) {
  return WalkOnce(decoder, request, [](const Segment&) {});
}

}  // namespace nfsxdr::internal
