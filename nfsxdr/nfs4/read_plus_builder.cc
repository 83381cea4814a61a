#include "nfsxdr/nfs4/read_plus_builder.h"

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>

#include "nfsxdr/nfs4/internal/segment_splitter.h"

namespace nfsxdr {
namespace {

using internal::Max;
using internal::Min;
using internal::SlotState;

constexpr int64_t kHoleBytes = internal::kHoleSize;
constexpr int64_t kDataBytes = internal::kDataHeaderSize;
// With padding, since a read may end anywhere.
constexpr int64_t kDataHeaderBytes = internal::kDataHeaderSize + 4;
// Splitting leaves a quarter of the scratch memory, up to this, to the operations that follow.
constexpr int64_t kLaterResultsBytes = 512;
constexpr size_t kBlockingSlots = 16;

}  // namespace

ReadPlusBuilder::ReadPlusBuilder(Encoder& encoder, const ReadPlus4Args& request, uint64_t file_size,
                                 std::span<DataSlot> slots, const ReadPlusPolicy& policy)
    : out_(internal::WriterOf(encoder)),
      window_({request.offset, request.count}, file_size),
      policy_(policy),
      slots_(slots),
      planned_end_(window_.begin),
      reserved_end_(window_.begin) {
  if (slots.empty() || !std::has_single_bit(policy.align)) out_.Fail(ErrorCode::kMisuse, 0);
  policy_.min_hole = Max(policy.min_hole, 1);
  if (!window_.empty() || policy.single_segment)
    out_.TryExtendChunk(internal::kReadHeaderSize + kHoleBytes);
  header_ = internal::TryTake(out_, internal::kReadHeaderSize);
  if (header_ == nullptr) return;
  internal::StoreReadHeader(header_, false, 0);
  start_ = out_.state();
  room_ = {.segments = policy.single_segment ? 1 : Max(policy.max_segments, 1),
           .bytes = static_cast<int64_t>(out_.room()),
           .header_bytes = static_cast<int64_t>(out_.chunk_room()),
           // Less one, for the run that follows the last data.
           .fragments = static_cast<int64_t>(out_.free_fragments()) - 1};
  out_.Block();
  stage_ = Stage::kPlanning;
}

void ReadPlusBuilder::AddHolesOf(ReadSource& source) {
  uint64_t from = planned_end_;
  for (uint32_t probes = 0;
       stage_ == Stage::kPlanning && from < window_.end && probes <= policy_.max_segments;
       ++probes) {
    const std::optional<FileRange> hole = source.FindHole({from, window_.end - from});
    if (!hole || hole->end() <= from || !AddHole(*hole)) return;
    from = hole->end();
  }
}

bool ReadPlusBuilder::AddHole(FileRange hole) {
  const uint64_t begin = Max(hole.offset, planned_end_);
  const uint64_t end = Min(hole.end(), window_.file_size);
  if (stage_ != Stage::kPlanning || begin >= window_.end || end <= begin) return false;
  const bool data_before = begin != planned_end_;
  const bool extends_hole = !data_before && planned_end_ != window_.begin;
  if (!extends_hole && end - begin < policy_.min_hole) return true;

  // Each stretch of data needs a slot and descriptors, and the last must keep its segment and its
  // header.
  const bool data_after = end < window_.end;
  const int64_t segments = (data_before ? 1 : 0) + (extends_hole ? 0 : 1);
  const int64_t headers =
      room_.header_bytes - (data_before ? kDataHeaderBytes : 0) - (extends_hole ? 0 : kHoleBytes);
  const size_t stretches = slot_count_ + (data_before ? 1 : 0) + (data_after ? 1 : 0);
  if (stretches > slots_.size() ||
      2 * static_cast<int64_t>(stretches) - 1 > Max(room_.fragments, 0) ||
      segments + (data_after ? 1 : 0) > room_.segments ||
      headers < (data_after ? kDataHeaderBytes : 0)) {
    return false;
  }
  room_.segments -= segments;
  room_.header_bytes = headers;
  if (data_before) {
    slots_[slot_count_++] =
        SlotState::Make(planned_end_, static_cast<size_t>(begin - planned_end_));
  }
  planned_end_ = end;
  return data_after;
}

bool ReadPlusBuilder::ReserveHole(uint64_t end) {
  if (end == reserved_end_) return true;
  if (room_.bytes < kHoleBytes) return false;
  room_.bytes -= kHoleBytes;
  reserved_end_ = end;
  return true;
}

// Returns whether the whole slot has room. Its size becomes what does.
bool ReadPlusBuilder::ReserveData(DataSlot& slot, size_t& page_fragments) {
  const size_t planned = slot.size();
  // The first run of headers is open already.
  const int64_t header_fragments = page_fragments == 0 ? 0 : 1;
  const int64_t allowed = room_.fragments - header_fragments;
  size_t size = 0;
  if (room_.bytes > kDataBytes && allowed > 0) {
    const size_t first = out_.used_fragments();
    size =
        out_.BorrowPages(Min(planned, static_cast<size_t>(room_.bytes - kDataBytes) & ~size_t{3}),
                         policy_.align, out_.free_fragments() - static_cast<size_t>(allowed));
    if (size != 0) {
      slot = SlotState::Make(slot.offset(), size, out_.FragmentsFrom(first));
      page_fragments += slot.fragments().size();
      room_.fragments = allowed - static_cast<int64_t>(slot.fragments().size());
      room_.bytes -= kDataBytes + static_cast<int64_t>(internal::Padded(size));
    }
  }
  reserved_end_ += size;
  return size == planned;
}

std::span<DataSlot> ReadPlusBuilder::Reserve() {
  if (stage_ != Stage::kPlanning) return slots_.first(stage_ == Stage::kReserved ? slot_count_ : 0);
  stage_ = Stage::kReserved;
  if (planned_end_ < window_.end && room_.header_bytes >= kDataHeaderBytes) {
    slots_[slot_count_++] =
        SlotState::Make(planned_end_, static_cast<size_t>(window_.end - planned_end_));
    room_.segments -= 1;
    room_.header_bytes -= kDataHeaderBytes;
  }
  room_.header_bytes -= Min(room_.header_bytes / 4, kLaterResultsBytes);

  out_.Restore(start_);
  const size_t first = out_.used_fragments();
  size_t page_fragments = 0;
  size_t kept = 0;
  bool whole = true;
  for (; whole && kept < slot_count_; ++kept) {
    DataSlot& slot = slots_[kept];
    whole = ReserveHole(slot.offset()) && ReserveData(slot, page_fragments);
    if (slot.fragments().empty()) break;
  }
  slot_count_ = kept;
  if (whole && planned_end_ > reserved_end_) ReserveHole(planned_end_);

  // The pages stay taken, and their descriptors wait where Commit() overwrites them last.
  if (page_fragments != 0) {
    std::span<iovec> top = out_.TopFragments(page_fragments);
    std::memmove(top.data(), out_.FragmentsFrom(first).data(), top.size_bytes());
    for (DataSlot& slot : slots_.first(slot_count_)) {
      const size_t count = slot.fragments().size();
      slot = SlotState::Make(slot.offset(), slot.size(), top.first(count));
      top = top.subspan(count);
    }
    start_.free_pages = out_.state().free_pages;
    start_.chunk_is_page_top = false;
  }
  out_.Restore(start_);
  out_.Block();
  return slots_.first(slot_count_);
}

Nfsstat4 ReadPlusBuilder::Commit() {
  if (header_ == nullptr) return Nfsstat4::kRepTooBig;
  if (stage_ == Stage::kOver) return Nfsstat4::kServerfault;
  const std::span<const DataSlot> slots = Reserve();
  stage_ = Stage::kOver;
  out_.Restore(start_);

  internal::SegmentSplitter segments(out_, window_.begin, policy_, room_);
  const DataSlot* last = nullptr;  // the slot that ends the reply early
  for (const DataSlot& slot : slots) {
    segments.AddHoleUpTo(slot.offset());
    segments.AddRead(slot.fragments(), SlotState::Filled(slot));
    if (SlotState::Filled(slot) != slot.size() || SlotState::AtEof(slot)) {
      last = &slot;
      break;
    }
  }
  if (last == nullptr) segments.AddHoleUpTo(reserved_end_);

  // After a hole, an empty read shows that the file has shrunk, but not to what size.
  const bool file_ended = last != nullptr && SlotState::AtEof(*last) &&
                          (SlotState::Filled(*last) != 0 || segments.count() == 0);
  if (segments.count() == 0) {
    if (!window_.empty() && !file_ended)
      return last != nullptr ? SlotState::Status(*last) : Nfsstat4::kRepTooBig;
    if (policy_.single_segment) segments.AddEmptyData();
  }
  internal::StoreReadHeader(header_, file_ended || window_.IsEof(segments.offset()),
                            segments.count());
  return out_.error().ok() ? Nfsstat4::kOk : Nfsstat4::kRepTooBig;
}

Nfsstat4 EncodeReadPlus(Encoder& encoder, const ReadPlus4Args& request, ReadSource& source,
                        const ReadPlusPolicy& policy) {
  const ReadSource::Size size = source.GetSize();
  if (size.status != Nfsstat4::kOk) return size.status;
  std::array<DataSlot, kBlockingSlots> slots;
  ReadPlusBuilder builder(encoder, request, size.bytes, slots, policy);
  builder.AddHolesOf(source);
  for (DataSlot& slot : builder.Reserve()) {
    source.Read(slot);
    if (SlotState::Filled(slot) != slot.size()) break;
  }
  return builder.Commit();
}

}  // namespace nfsxdr
