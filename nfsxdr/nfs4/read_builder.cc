#include "nfsxdr/nfs4/read_builder.h"

#include <bit>
#include <cstddef>
#include <cstdint>

namespace nfsxdr {
namespace internal {

PagedPayload::PagedPayload(Output& out, uint64_t offset, size_t wanted, size_t align)
    : out_(out), align_(align) {
  if (!std::has_single_bit(align)) out.Fail(ErrorCode::kMisuse, align);
  if (!out.error().ok()) return;
  wanted = FittingSize(out, wanted);
  out.ReleaseChunk(/*keep=*/4);
  start_ = out.state();
  const size_t first = out.used_fragments();
  const size_t size = out.BorrowPages(wanted, align, /*spare=*/1);
  if (size == 0) return;
  slot_ = SlotState::Make(offset, size, out.FragmentsFrom(first));
  out.Block();
  open_ = true;
}

size_t PagedPayload::Commit() {
  if (!open_) return 0;
  open_ = false;
  // The same state yields the same pages again.
  out_.Restore(start_);
  const size_t size = out_.BorrowPages(SlotState::Filled(slot_), align_, /*spare=*/1);
  out_.PadAfter(size);
  return size;
}

}  // namespace internal
namespace {

using internal::ReadWindow;
using internal::SlotState;

template <class Source>
Nfsstat4 EncodeReadOf(Encoder& encoder, const ReadWindow& window, const Source& data,
                      size_t offered) {
  internal::Output& out = internal::WriterOf(encoder);
  std::byte* header = internal::TryTake(out, internal::kReadHeaderSize);
  if (header == nullptr) return Nfsstat4::kRepTooBig;
  const size_t size = internal::AppendFitting(out, data);
  internal::StoreReadHeader(header, window.IsEof(window.begin + size), size);
  if (size != 0 || window.empty()) return Nfsstat4::kOk;
  return offered != 0 ? Nfsstat4::kRepTooBig : Nfsstat4::kServerfault;
}

std::byte* TakeReadHeader(Encoder& encoder) {
  std::byte* header = internal::TryTake(internal::WriterOf(encoder), internal::kReadHeaderSize);
  if (header != nullptr) internal::StoreReadHeader(header, false, 0);
  return header;
}

Slot<uint32_t> PutWriteHeader(Encoder& encoder, const Write4Args& args) {
  encoder.Put("stateid", args.stateid);
  encoder.Put("offset", args.offset);
  encoder.Put("stable", args.stable);
  return encoder.ReserveSlot<uint32_t>();
}

}  // namespace

ReadBuilder::ReadBuilder(Encoder& encoder, const Read4Args& request, uint64_t file_size,
                         size_t align)
    : window_({request.offset, request.count}, file_size),
      header_(TakeReadHeader(encoder)),
      payload_(internal::WriterOf(encoder), request.offset, header_ != nullptr ? window_.size() : 0,
               align) {}

Nfsstat4 ReadBuilder::Commit() {
  const size_t size = payload_.Commit();
  if (header_ == nullptr) return Nfsstat4::kRepTooBig;
  const bool eof = SlotState::AtEof(slot()) && slot().size() != 0;
  internal::StoreReadHeader(header_, eof || window_.IsEof(window_.begin + size), size);
  if (window_.empty()) return Nfsstat4::kOk;
  return slot().size() == 0 ? Nfsstat4::kRepTooBig : SlotState::Status(slot());
}

Nfsstat4 EncodeRead(Encoder& encoder, const Read4Args& request, ReadSource& source) {
  const ReadSource::Size size = source.GetSize();
  if (size.status != Nfsstat4::kOk) return size.status;
  ReadBuilder builder(encoder, request, size.bytes);
  if (builder.slot().size() != 0) source.Read(builder.slot());
  return builder.Commit();
}

Nfsstat4 EncodeRead(Encoder& encoder, const Read4Args& request, uint64_t file_size,
                    const Bytes& data) {
  const ReadWindow window({request.offset, request.count}, file_size);
  return EncodeReadOf(encoder, window, data.Slice(0, window.size()), data.size());
}

Nfsstat4 EncodeRead(Encoder& encoder, const Read4Args& request, uint64_t file_size,
                    const ExternalPayload& data) {
  const ReadWindow window({request.offset, request.count}, file_size);
  ExternalPayload inside = data;
  inside.length = static_cast<uint32_t>(internal::Min<size_t>(data.length, window.size()));
  return EncodeReadOf(encoder, window, inside, data.length);
}

WriteBuilder::WriteBuilder(Encoder& encoder, const Write4Args& args, uint32_t max_bytes,
                           size_t align)
    : encoder_(encoder),
      length_(PutWriteHeader(encoder, args)),
      payload_(internal::WriterOf(encoder), args.offset, max_bytes, align) {}

size_t WriteBuilder::Commit() {
  const size_t size = payload_.Commit();
  encoder_.Patch(length_, static_cast<uint32_t>(size));
  return size;
}

bool EncodeWrite(Encoder& encoder, const Write4Args& args, const ExternalPayload& data) {
  encoder.Patch(PutWriteHeader(encoder, args), data.length);
  return encoder.Attach(data);
}

}  // namespace nfsxdr
