#include "nfsxdr/pnfs/layout_builder.h"

#include "nfsxdr/pnfs/body.h"
#include "nfsxdr/pnfs/internal/stripe_rules.h"

namespace nfsxdr {
namespace {

using internal::Broken;

// The count of logr_layout, a layout4 up to its body, and the count of extents.
constexpr uint32_t kSizeWithoutExtents = 4 + kMinEncodedSize<Layout4> + 4;

bool IsLooselyCoupled(const FfDeviceAddr4& device) {
  for (const FfDeviceVersions4& version : device.versions) {
    if (version.tightly_coupled) return false;
  }
  return true;
}

// Stricter than a client need be.
LayoutError CheckFlexToSend(const FfLayout4& layout, std::span<const FfDeviceAddr4> devices) {
  constexpr Layouttype4 kType = Layouttype4::kFlexFiles;
  size_t width = 0;
  if (const LayoutError error = internal::CheckMirrors(layout, width); !error.ok()) return error;
  if (width == 1 && layout.stripe_unit != 0)
    return Broken(LayoutRule::kNeedlessStripeUnit, kType, 0, layout.stripe_unit);
  size_t index = 0;
  for (const FfMirror4& mirror : layout.mirrors) {
    for (const FfDataServer4& server : mirror.data_servers) {
      if (index == devices.size()) return Broken(LayoutRule::kMissingDevice, kType, index);
      if (const LayoutError error = internal::CheckDataServer(server, devices[index], index);
          !error.ok())
        return error;
      if (IsLooselyCoupled(devices[index]) && server.stateid != Stateid4{}) {
        return Broken(LayoutRule::kLooseStateid, kType, index);
      }
      ++index;
    }
  }
  return {};
}

}  // namespace

Nfsstat4 CheckLayoutGet(const Layoutget4Args& request) {
  if (request.iomode != Layoutiomode4::kRead && request.iomode != Layoutiomode4::kRw)
    return Nfsstat4::kBadiomode;
  const bool valid = request.minlength <= request.length &&
                     !internal::Overflows({request.offset, request.length}) &&
                     !internal::Overflows({request.offset, request.minlength});
  return valid ? Nfsstat4::kOk : Nfsstat4::kInval;
}

namespace internal {

LayoutGetWriter::LayoutGetWriter(Encoder& encoder, const Layoutget4Args& request,
                                 const LayoutGrant& grant)
    : hold_(encoder, ResultFor(NfsOpnum4::kLayoutget)),
      encoder_(encoder),
      segments_(request),
      iomode_(grant.upgrade ? Layoutiomode4::kRw : request.iomode),
      file_size_(grant.file_size) {
  if (const Nfsstat4 status = CheckLayoutGet(request); status != Nfsstat4::kOk) hold_.Fail(status);
  if (!hold_.Enter()) return;
  encoder.Put(grant.return_on_close);
  encoder.Put(grant.stateid);
  segment_count_ = encoder.ReserveSlot<uint32_t>();
  hold_.Leave();
}

bool LayoutGetWriter::Refuse(const LayoutError& error) {
  if (hold_.status() != Nfsstat4::kOk) return false;
  error_ = error;
  const bool unavailable = error.rule == LayoutRule::kShorterThanMinimum ||
                           error.rule == LayoutRule::kNoSegments ||
                           error.rule == LayoutRule::kNoExtents;
  if (!unavailable) {
    hold_.Fail(Nfsstat4::kServerfault, Cause::kBadLayout);
  } else {
    hold_.Fail(request().minlength != 0 ? Nfsstat4::kBadlayout : Nfsstat4::kLayouttrylater);
  }
  return false;
}

void LayoutGetWriter::Conclude(uint32_t segments_written, bool enough_written) {
  if (enough_written) {
    encoder_.Patch(segment_count_, segments_written);
    if (shortage_ != Cause::kNone) hold_.Remark(Effect::kShortened, shortage_);
  } else {
    needed_ > request().maxcount ? hold_.Fail(Nfsstat4::kToosmall) : hold_.FailForRoom(shortage_);
  }
}

}  // namespace internal

template <class Body>
bool LayoutBuilder::Put(FileRange range, Layouttype4 type, const Body& body,
                        const LayoutError& checked) {
  return !done_ &&
         hold_.Run([&] { return checked.ok() ? PutChecked(range, type, body) : Refuse(checked); });
}

// A segment that passes loga_maxcount is still written, to learn its size, and then taken back.
template <class Body>
bool LayoutBuilder::PutChecked(FileRange range, Layouttype4 type, const Body& body) {
  const LayoutError error = segments_.Add({range.offset, range.length, iomode_, {type, {}}});
  if (!error.ok()) return Refuse(error);
  const Mark before = encoder_.mark();
  encoder_.Put(range.offset);
  encoder_.Put(range.length);
  encoder_.Put(iomode_);
  encoder_.Put(type);
  internal::PutBody(encoder_, body);
  const bool encoded = encoder_.ok();
  if (!encoded && !internal::IsLackOfRoom(encoder_.error()))
    return Refuse(internal::FromXdrError(type, encoder_.error()));
  needed_ += encoder_.size() - before.offset();
  const bool enough = segments_.Finish(file_size_).ok();
  if (encoded && needed_ <= request().maxcount) {
    ++written_;
    enough_written_ = enough;
    return true;
  }
  if (!encoded) shortage_ = internal::CauseOfFailure(encoder_.error());
  encoder_.Truncate(before);
  if (!encoded && !enough_written_) hold_.FailForRoom(shortage_);
  done_ = enough || !encoded;
  return !done_;
}

bool LayoutBuilder::Add(FileRange range, const Nfsv41FileLayout4& layout,
                        const Nfsv41FileLayoutDsAddr4& device) {
  constexpr Layouttype4 kType = Layouttype4::kFiles;
  return Put(range, kType, layout,
             layout.pattern_offset > range.offset
                 ? Broken(LayoutRule::kPatternOffset, kType, 0, layout.pattern_offset)
                 : internal::CheckFilesLayout(layout, device));
}

bool LayoutBuilder::Add(FileRange range, const FfLayout4& layout,
                        std::span<const FfDeviceAddr4> devices) {
  return Put(range, Layouttype4::kFlexFiles, layout, CheckFlexToSend(layout, devices));
}

bool LayoutBuilder::Add(FileRange range, const Bytes& body) {
  const Layouttype4 type = request().layout_type;
  return Put(range, type, body,
             internal::IsTyped(type) ? internal::WrongType(type) : LayoutError{});
}

Nfsstat4 LayoutBuilder::Finish() {
  if (hold_.Enter()) {
    if (const LayoutError error = segments_.Finish(file_size_); !error.ok()) Refuse(error);
    Conclude(written_, enough_written_);
  }
  return hold_.End();
}

ExtentBuilder::ExtentBuilder(Encoder& encoder, const Layoutget4Args& request,
                             const LayoutGrant& grant, BlockGeometry geometry)
    : LayoutGetWriter(encoder, request, grant),
      out_(internal::WriterOf(encoder)),
      extents_(request.layout_type, iomode_, geometry),
      wanted_end_(FileRange{request.offset, internal::Max<uint64_t>(request.length, 1)}.end()),
      required_end_(internal::RequiredEnd(request, iomode_, file_size_)) {
  if (!hold_.Enter()) return;
  offset_slot_ = encoder.ReserveSlot<uint64_t>();
  length_slot_ = encoder.ReserveSlot<uint64_t>();
  encoder.Put(iomode_);
  encoder.Put(request.layout_type);
  body_ = internal::CountedBody(encoder);
  count_slot_ = encoder.ReserveSlot<uint32_t>();
  const LayoutError error = internal::HasExtents(request.layout_type)
                                ? internal::CheckGeometry(geometry, request.layout_type)
                                : internal::WrongType(request.layout_type);
  if (!error.ok()) Refuse(error);
  hold_.Leave();
}

bool ExtentBuilder::Stop() {
  stopped_ = true;
  return false;
}

// A cut precedes each usual extent. Only the last matters: sources may yet follow that extent.
void ExtentBuilder::CloseRun() {
  if (run_pos_ != nullptr && run_pos_ != out_.pos()) {
    count_ +=
        static_cast<uint32_t>(static_cast<size_t>(run_pos_ - out_.pos()) / internal::kExtentSize);
    out_.AdvanceTo(run_pos_ - internal::kExtentSize);
    const BlockExtent last = internal::LoadExtent(out_.pos());
    extents_.EndRun(last.file_offset, run_offset_, last.state);
    cut_ = {encoder_.mark(), count_ - 1, last.file_offset};
    out_.AdvanceTo(run_pos_);
    out_.LiftHold();  // for the window, should the limit have changed
  }
  run_pos_ = run_end_ = nullptr;
}

bool ExtentBuilder::AddCarefully(const BlockExtent& extent) {
  if (stopped_) return false;
  if (hold_.Run([&] { return AddEntered(extent); })) return true;
  run_pos_ = run_end_ = nullptr;
  return Stop();
}

bool ExtentBuilder::AddEntered(const BlockExtent& extent) {
  CloseRun();
  if (count_ != 0 && extents_.CanEndBefore(extent)) {
    if (extents_.end() >= (overflowed_ ? required_end_ : wanted_end_)) return Stop();
    if (!overflowed_) cut_ = {encoder_.mark(), count_, extents_.end()};
  }
  LayoutError error = extents_.Add(extent, count_);
  if (error.ok() && count_ == 0 && extent.file_offset <= request().offset &&
      extent.length <= request().offset - extent.file_offset) {
    error = Broken(LayoutRule::kFirstExtent, request().layout_type, 0, request().offset);
  }
  if (!error.ok()) {
    Refuse(error);
    return Stop();
  }
  ++count_;
  if (overflowed_) return true;

  const uint32_t most =
      (request().maxcount - internal::Min(request().maxcount, kSizeWithoutExtents)) /
      internal::kExtentSize;
  std::byte encoded[internal::kExtentSize];
  internal::StoreExtent(encoded, extent);
  if (count_ <= most && out_.Copy({encoded, encoded + sizeof encoded})) {
    run_offset_ = extents_.usual_offset();
    run_pos_ = out_.pos();
    run_end_ =
        run_pos_ + internal::Min<size_t>(most - count_, out_.window() / internal::kExtentSize) *
                       internal::kExtentSize;
    return true;
  }
  overflowed_ = true;
  if (count_ <= most) shortage_ = internal::CauseOfFailure(out_.error());
  return cut_.count == 0 || cut_.end < required_end_ || Stop();
}

bool ExtentBuilder::AddAll(std::span<const BlockExtent> extents) {
  if (!hold_.holds()) return extents.empty();
  const BlockExtent* const end = extents.data() + extents.size();
  const uint64_t wanted_end = wanted_end_;
  for (const BlockExtent* next = extents.data(); next != end; ++next) {
    // In locals, since a store to the message might change any member.
    std::byte* to = run_pos_;
    uint64_t offset = run_offset_;
    const BlockExtent* const stop =
        next + internal::Min(end - next, (run_end_ - to) / std::ptrdiff_t{internal::kExtentSize});
    for (; next != stop && offset < wanted_end; ++next, to += internal::kExtentSize) {
      const BlockExtent extent = *next;
      if (NFSXDR_UNLIKELY(!extents_.IsUsual(extent, offset))) break;
      offset += extent.length;
      internal::StoreExtent(to, extent);
    }
    run_pos_ = to;
    run_offset_ = offset;
    if (next == end) break;
    if (!AddCarefully(*next)) return false;
  }
  return true;
}

Nfsstat4 ExtentBuilder::Finish() {
  if (hold_.Enter()) Complete();
  run_pos_ = run_end_ = nullptr;
  Stop();
  return hold_.End();
}

void ExtentBuilder::Complete() {
  CloseRun();
  const bool cut = overflowed_ && cut_.count != 0 && cut_.end >= required_end_;
  const uint32_t count = cut ? cut_.count : count_;
  range_ = {extents_.begin(), (cut ? cut_.end : extents_.end()) - extents_.begin()};
  needed_ = kSizeWithoutExtents + uint64_t{count} * internal::kExtentSize;
  LayoutError error = cut ? LayoutError{} : extents_.Finish(count);
  if (error.ok())
    error = segments_.Add({range_.offset, range_.length, iomode_, {request().layout_type, {}}});
  if (error.ok()) error = segments_.Finish(file_size_);
  if (!error.ok()) Refuse(error);
  if (cut) encoder_.Truncate(cut_.mark);
  encoder_.Patch(offset_slot_, range_.offset);
  encoder_.Patch(length_slot_, range_.length);
  encoder_.Patch(count_slot_, count);
  body_.Close(encoder_);
  Conclude(1, cut || !overflowed_);
}

}  // namespace nfsxdr
