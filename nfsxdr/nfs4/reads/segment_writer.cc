#include "nfsxdr/nfs4/reads/segment_writer.h"

#include <cstddef>
#include <cstdint>

namespace nfsxdr {

using internal::Cause;
using internal::Min;

bool SegmentWriter::Start() {
  hold_ = internal::Hold(hold_.encoder(), kOperation);
  const bool entered = hold_.Enter();
  header_ = entered ? internal::TakeReadHeader(hold_) : nullptr;
  if (header_ == nullptr) Stop();
  if (entered) OpenLane();
  return header_ != nullptr;
}

// Brings the Encoder up to date, for a segment that does not suit the lane.
bool SegmentWriter::Enter() {
  if (!hold_.Enter()) {
    Stop();
    count_ = 0;
    return false;
  }
  out().CloseLane(lane_);
  out().LiftHold();
  return true;
}

// A later segment would be labelled with the wrong offset.
void SegmentWriter::EndFull(Cause cause) {
  count_ == 0 ? hold_.FailForRoom(cause) : hold_.Remark(internal::Effect::kShortened, cause);
  Stop();
}

bool SegmentWriter::AppendAnyHole(uint64_t length) {
  if (!Enter()) return false;
  const uint64_t inside = Min(length, window_.file_size - offset());
  std::byte* to = internal::TryTake(out(), internal::kHoleSize);
  if (to != nullptr) {
    internal::StoreHole(to, offset(), inside);
    const auto wanted = static_cast<size_t>(Min<uint64_t>(inside, left_));
    Advance(wanted);
    end_ += inside - wanted;
  } else {
    EndFull(internal::ShortageFor(out(), internal::kHoleSize));
  }
  OpenLane();
  return to != nullptr && inside == length;
}

template <class Source>
bool SegmentWriter::AppendPayload(const Source& inside, size_t offered) {
  if (!Enter()) return false;
  // With a word for the padding, so that the header stays in the open run until it is kept.
  constexpr size_t kLeast = internal::kDataHeaderSize + 4;
  const size_t wanted = Min(offered, left_);
  size_t size = 0;
  if (std::byte* header = out().TryExtendChunk(kLeast)
                              ? internal::TryTake(out(), internal::kDataHeaderSize)
                              : nullptr) {
    size = internal::AppendFitting(out(), inside);
    internal::StoreDataHeader(header, offset(), size);
    if (size != 0) Advance(size);
    if (size != wanted) EndFull(internal::ShortageAfter(out(), inside));
    if (size == 0) out().AdvanceTo(header);
  } else {
    EndFull(internal::ShortageFor(out(), kLeast));
  }
  OpenLane();
  return size == offered;
}

bool SegmentWriter::AppendAnyBytes(const std::byte* pos, size_t window, const iovec* next,
                                   size_t beyond) {
  const internal::Cursor from = {pos, pos + window, next, beyond};
  return AppendPayload(Bytes(from.Prefix(Min(from.size(), left_))), from.size());
}

bool SegmentWriter::AppendExternal(const ExternalPayload& data) {
  ExternalPayload inside = data;
  inside.length = static_cast<uint32_t>(Min<size_t>(data.length, left_));
  return AppendPayload(inside, data.length);
}

Nfsstat4 SegmentWriter::FinishAny() {
  if (Enter()) {
    internal::StoreReadHeader(header_, window_.IsEof(offset()), count_);
    if (count_ == 0 && !window_.empty()) hold_.Fail(Nfsstat4::kServerfault, Cause::kEmptyResult);
  }
  Stop();
  count_ = 0;
  return hold_.End();
}

}  // namespace nfsxdr
