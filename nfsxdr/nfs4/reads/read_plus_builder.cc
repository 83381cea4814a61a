#include "nfsxdr/nfs4/read_plus_builder.h"

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <utility>

#include "nfsxdr/nfs4/reads/internal/lending.h"
#include "nfsxdr/nfs4/reads/internal/segment_splitter.h"

namespace nfsxdr {
namespace {

using internal::Cause;
using internal::Effect;
using internal::kLaterResultsBytes;
using internal::Ledger;
using internal::Max;
using internal::Min;
using internal::MostSegments;
using internal::SlotState;

constexpr int64_t kHoleBytes = internal::kHoleSize;
constexpr int64_t kDataBytes = internal::kDataHeaderSize;
// With padding, since a read may end anywhere.
constexpr int64_t kDataHeaderBytes = internal::kDataHeaderSize + 4;
constexpr size_t kBlockingSlots = 16;

}  // namespace

ReadPlusBuilder::ReadPlusBuilder(Encoder& encoder, const ReadPlus4Args& request, uint64_t file_size,
                                 std::span<DataSlot> slots, const ReadPlusPolicy& policy)
    : hold_(encoder, internal::ResultFor(NfsOpnum4::kReadPlus)),
      window_({request.offset, request.count}, file_size),
      policy_(policy),
      slots_(slots),
      planned_end_(window_.begin),
      reserved_end_(window_.begin) {
  if (slots.empty() || !std::has_single_bit(policy.align))
    hold_.Fail(Nfsstat4::kServerfault, Cause::kBadArgument);
  policy_.min_hole = Max(policy.min_hole, 1);
  planning_ = hold_.Run([&] {
    if (!window_.empty() || policy.single_segment)
      hold_.out().TryExtendChunk(internal::kReadHeaderSize + kHoleBytes);
    header_ = internal::TakeReadHeader(hold_);
    ledger_ = Ledger::Open(hold_.out(), MostSegments(policy));
    return header_ != nullptr;
  });
}

void ReadPlusBuilder::AddHolesOf(ReadSource& source) {
  uint64_t from = planned_end_;
  for (uint32_t probes = 0; planning_ && from < window_.end && probes <= policy_.max_segments;
       ++probes) {
    const std::optional<FileRange> hole = source.FindHole({from, window_.end - from});
    if (!hole || hole->end() <= from || !AddHole(*hole)) return;
    from = hole->end();
  }
}

bool ReadPlusBuilder::AddHole(FileRange hole) {
  const uint64_t begin = Max(hole.offset, planned_end_);
  const uint64_t end = Min(hole.end(), policy_.clip_holes ? window_.end : window_.file_size);
  if (!planning_ || begin >= window_.end || end <= begin) return false;
  const int64_t data_before = begin != planned_end_ ? 1 : 0;
  const int64_t new_hole = data_before != 0 || planned_end_ == window_.begin ? 1 : 0;
  if (new_hole != 0 && end - begin < policy_.min_hole) return true;

  // Each stretch of data needs a slot and descriptors, and the last must keep its segment and its
  // header.
  const int64_t data_after = end < window_.end ? 1 : 0;
  const Ledger cost = {.segments = data_before + new_hole,
                       .header_bytes = data_before * kDataHeaderBytes + new_hole * kHoleBytes};
  const size_t stretches = slot_count_ + static_cast<size_t>(data_before + data_after);
  const Cause lack =
      stretches > slots_.size()
          ? Cause::kSlots
          : ledger_.Lacks({.segments = cost.segments + data_after,
                           .header_bytes = cost.header_bytes + data_after * kDataHeaderBytes,
                           .fragments = 2 * static_cast<int64_t>(stretches) - 1});
  if (lack != Cause::kNone) {
    // The scan will come upon the hole again.
    if (!policy_.scan_for_zeros && hold_.holds()) hold_.Remark(Effect::kLessSparse, lack);
    return false;
  }
  ledger_.Spend(cost);
  if (data_before != 0)
    slots_[slot_count_++] = SlotState::Make({planned_end_, begin - planned_end_});
  planned_end_ = end;
  return data_after != 0;
}

bool ReadPlusBuilder::ReserveHole(uint64_t end) {
  if (end == reserved_end_) return true;
  if (ledger_.bytes < kHoleBytes) {
    shortage_ = Cause::kSizeLimit;
    return false;
  }
  ledger_.Spend({.bytes = kHoleBytes});
  reserved_end_ = end;
  return true;
}

// Returns whether the whole slot has room. It shrinks to what does.
bool ReadPlusBuilder::ReserveData(DataSlot& slot) {
  const bool is_first = pages_.size() == 0;
  Ledger left = ledger_;
  // The first run of headers is open already.
  left.Spend({.bytes = kDataBytes, .fragments = is_first ? 0 : 1});
  const internal::ReservedSlot reserved =
      internal::ReserveSlot(hold_.encoder(), left, SlotState::Wanted(slot), {policy_.align});
  shortage_ = reserved.shortage;
  if (reserved.slot.size() == 0) return false;
  ledger_ = left;
  slot = reserved.slot;
  reserved_end_ = SlotState::Wanted(slot).end();
  // One open reservation is enough: to commit it short takes back all that follow it.
  if (is_first) {
    pages_ = reserved.pages;
  } else {
    hold_.encoder().Commit(reserved.pages, reserved.pages.size());
  }
  return shortage_ == Cause::kNone;
}

std::span<DataSlot> ReadPlusBuilder::Reserve() {
  if (!std::exchange(planning_, false)) return slots_.first(hold_.holds() ? slot_count_ : 0);
  if (!hold_.Enter()) return slots_.first(slot_count_ = 0);
  if (planned_end_ < window_.end) {
    const Ledger cost = {.segments = 1, .header_bytes = kDataHeaderBytes};
    if (ledger_.header_bytes >= cost.header_bytes) {
      ledger_.Spend(cost);
      slots_[slot_count_++] = SlotState::Make({planned_end_, window_.end - planned_end_});
    } else {
      shortage_ = internal::ShortageFor(hold_.out(), kDataHeaderBytes);
    }
  }
  internal::KeepScratchForLaterResults(ledger_);

  size_t kept = 0;
  bool whole = true;
  for (; whole && kept < slot_count_; ++kept) {
    DataSlot& slot = slots_[kept];
    whole = ReserveHole(slot.offset()) && ReserveData(slot);
    if (slot.size() == 0) break;
  }
  slot_count_ = kept;
  if (whole && planned_end_ > reserved_end_) ReserveHole(planned_end_);
  hold_.Leave();
  return slots_.first(slot_count_);
}

// Headers go between the pages, so those leave the message, to come back in pieces. Their
// descriptors move to where the segments overwrite them last.
std::span<const iovec> ReadPlusBuilder::TakePagesOut() {
  if (slot_count_ == 0) return {};
  internal::Output& out = hold_.out();
  size_t count = 0;
  for (size_t index = slot_count_; index-- != 0;) {
    const std::span<const iovec> fragments = slots_[index].fragments();
    count += fragments.size();
    std::memmove(out.TopFragments(count).data(), fragments.data(), fragments.size_bytes());
  }
  const internal::PageCursor filled_end = out.state().free_pages;
  hold_.encoder().Commit(pages_, 0);
  out.PassOverPages(filled_end);
  return out.TopFragments(count);
}

void ReadPlusBuilder::WriteSegments() {
  std::span<const iovec> pages = TakePagesOut();
  internal::SegmentSplitter segments(hold_, window_.begin, policy_, ledger_);
  const DataSlot* last = nullptr;  // the slot that ends the reply early
  for (const DataSlot& slot : slots_.first(slot_count_)) {
    segments.AddHoleUpTo(SlotState::Wanted(slot).offset);
    segments.AddRead(pages, SlotState::Lead(slot), SlotState::Filled(slot));
    pages = pages.subspan(slot.fragments().size());
    if (!SlotState::IsFull(slot) || SlotState::AtEof(slot)) {
      last = &slot;
      break;
    }
  }
  if (last == nullptr) segments.AddHoleUpTo(reserved_end_);

  // After a hole, an empty read shows that the file has shrunk, but not to what size.
  const bool at_eof = last != nullptr && SlotState::AtEof(*last);
  const bool file_ended = at_eof && (SlotState::Filled(*last) != 0 || segments.count() == 0);
  if (segments.offset() < window_.end && !at_eof) {
    if (segments.count() == 0)
      return last != nullptr ? internal::FailForSlot(hold_, *last) : hold_.FailForRoom(shortage_);
    hold_.Remark(Effect::kShortened,
                 last != nullptr ? SlotState::CauseOfShortfall(*last) : shortage_);
  }
  if (segments.count() == 0 && policy_.single_segment) segments.AddEmptyData();
  internal::StoreReadHeader(header_, file_ended || window_.IsEof(segments.offset()),
                            segments.count());
}

Nfsstat4 ReadPlusBuilder::Commit() {
  Reserve();
  if (hold_.Enter())
    hold_.out().error().ok() ? WriteSegments() : hold_.FailFor(hold_.out().error());
  return hold_.End();
}

ReadMemory MemoryForRead(uint32_t count, size_t page_size, const ReadPlusPolicy& policy) {
  const uint64_t min_hole = Max(policy.min_hole, 1);
  const uint64_t block = Max(policy.align, 1);
  // The last hole may overhang the request, and so take less of it than `min_hole`.
  const uint64_t segments =
      Min(2 * (count / min_hole + 1), static_cast<uint64_t>(MostSegments(policy)));
  const uint64_t stretches = (segments + 1) / 2;
  // Widened slots share a block only around a hole that is shorter than one.
  const uint64_t bytes = count + 2 * (block - 1) + (min_hole < block ? stretches * block : 0);
  const uint64_t usable = Max<uint64_t>(page_size / block * block, 1);
  const uint64_t pages = (bytes + usable - 1) / usable;
  const uint64_t headers = internal::kReadHeaderSize + segments * kHoleBytes;
  return {
      .scratch = static_cast<size_t>(headers + Min<uint64_t>(headers / 3 + 1, kLaterResultsBytes)),
      .fragments = static_cast<size_t>(pages + 2 * stretches + 2),
      .pages = static_cast<size_t>(pages)};
}

Nfsstat4 EncodeReadPlus(Encoder& encoder, const ReadPlus4Args& request, ReadSource& source,
                        const ReadPlusPolicy& policy) {
  const ReadSource::Size size = source.GetSize();
  if (size.status != Nfsstat4::kOk) return size.status;
  if (const auto status = internal::TryLending(encoder, request, size.bytes, source, policy))
    return *status;
  std::array<DataSlot, kBlockingSlots> slots;
  ReadPlusBuilder builder(encoder, request, size.bytes, slots, policy);
  builder.AddHolesOf(source);
  for (DataSlot& slot : builder.Reserve()) {
    source.Read(slot);
    if (!SlotState::IsFull(slot)) break;
  }
  return builder.Commit();
}

}  // namespace nfsxdr
