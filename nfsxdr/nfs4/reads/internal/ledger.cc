#include "nfsxdr/nfs4/reads/internal/ledger.h"

#include <bit>
#include <cstddef>
#include <cstdint>

namespace nfsxdr::internal {

Ledger Ledger::Open(Output& out, int64_t segments) {
  out.PassOverPages(out.state().free_pages);
  return {.segments = segments,
          .bytes = static_cast<int64_t>(out.room()),
          .header_bytes = static_cast<int64_t>(out.chunk_room()),
          // Less one, for the run that follows the last data.
          .fragments = static_cast<int64_t>(out.free_fragments()) - 1};
}

ReservedSlot ReserveSlot(Encoder& encoder, Ledger& ledger, FileRange wanted, SlotShape shape) {
  // The limit is rounded down, so that the data can be cut anywhere and still be padded.
  uint64_t length = Min(wanted.length, static_cast<uint64_t>(Max(ledger.bytes, 0)) & ~uint64_t{3});
  ReservedSlot reserved;
  if (length != wanted.length) reserved.shortage = Cause::kSizeLimit;
  if (length == 0) return reserved;

  // No device has smaller blocks. A smaller alignment is for the memory alone.
  constexpr size_t kLeastBlock = 512;
  const uint64_t odd_bits = shape.widen && shape.align >= kLeastBlock ? shape.align - 1 : 0;
  const uint64_t lead = wanted.offset & odd_bits;
  const uint64_t size = (lead + length + odd_bits) & ~odd_bits;
  const auto most_fragments = static_cast<size_t>(Max(ledger.fragments, 0));
  const auto most_size = (Output::kMaxSize - encoder.size()) & ~(odd_bits | 3);
  const Output::PageFit fit = WriterOf(encoder).FitPages(
      static_cast<size_t>(Min(size, most_size)), {shape.align, shape.align}, most_fragments);
  if (fit.size != size) {
    reserved.shortage = fit.fragments == most_fragments ? Cause::kDescriptors : Cause::kPages;
    if (fit.size == 0) return reserved;
    length = Min(length, fit.size - lead);
  }

  // What widens the slot is never sent, so the limit does not count it.
  const size_t limit = encoder.limit();
  encoder.SetLimit(Output::kMaxSize);
  reserved.pages = encoder.ReserveSpaceVec(fit.size, shape.align);
  encoder.SetLimit(limit);
  if (reserved.pages.size() == 0) {
    reserved.shortage = CauseOfFailure(encoder.error());
    return reserved;
  }
  reserved.slot =
      SlotState::Make({wanted.offset, length}, static_cast<size_t>(lead), reserved.pages);
  ledger.Spend({.bytes = static_cast<int64_t>(Padded(length)),
                .fragments = static_cast<int64_t>(reserved.pages.fragments().size())});
  return reserved;
}

ReservedSlot ReserveOnlySlot(Hold& hold, FileRange wanted, SlotShape shape) {
  Output& out = hold.out();
  if (!std::has_single_bit(shape.align)) hold.Fail(Nfsstat4::kServerfault, Cause::kBadArgument);
  if (!out.error().ok()) hold.FailFor(out.error());
  if (hold.status() != Nfsstat4::kOk || wanted.length == 0) return {};
  if (!out.TryExtendChunk(4)) {
    hold.FailForRoom(ShortageFor(out, 4));
    return {};
  }
  out.ReleaseChunk(/*keep=*/4);  // for the padding
  Ledger ledger = Ledger::Open(out);
  const ReservedSlot reserved = ReserveSlot(hold.encoder(), ledger, wanted, shape);
  if (!out.error().ok()) hold.FailFor(out.error());
  if (reserved.slot.size() == 0) hold.FailForRoom(reserved.shortage);
  return reserved;
}

size_t CommitOnlySlot(Hold& hold, const ReservedSlot& reserved) {
  const DataSlot& slot = reserved.slot;
  if (slot.size() == 0) return 0;
  const size_t size = SlotState::Filled(slot);
  hold.encoder().Commit(reserved.pages, SlotState::Lead(slot), size);
  if (SlotState::AtEof(slot)) return size;
  if (size == 0) {
    FailForSlot(hold, slot);
  } else if (!SlotState::IsFull(slot)) {
    hold.Remark(Effect::kShortened, Cause::kShortRead);
  } else if (reserved.shortage != Cause::kNone) {
    hold.Remark(Effect::kShortened, reserved.shortage);
  }
  return size;
}

void FailForSlot(Hold& hold, const DataSlot& slot) {
  const Cause cause = SlotState::CauseOfShortfall(slot);
  if (cause == Cause::kFailedRead) return hold.Fail(SlotState::Status(slot));
  // A read that ends among the bytes that widen the slot: the file has probably shrunk.
  hold.Fail(cause == Cause::kShortRead ? Nfsstat4::kDelay : Nfsstat4::kServerfault, cause);
}

}  // namespace nfsxdr::internal
