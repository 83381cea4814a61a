#include "nfsxdr/nfs4/read_builder.h"

#include <cstddef>
#include <cstdint>

#include "nfsxdr/nfs4/reads/internal/lending.h"

namespace nfsxdr {
namespace {

using internal::Cause;
using internal::Hold;
using internal::ReadWindow;

constexpr internal::Operation kRead = internal::ResultFor(NfsOpnum4::kRead);

// `data` has `size` bytes, all within the window.
template <class Source>
Nfsstat4 EncodeReadOf(Encoder& encoder, const ReadWindow& window, const Source& data, size_t size) {
  Hold hold(encoder, kRead);
  std::byte* header = hold.Enter() ? internal::TakeReadHeader(hold) : nullptr;
  if (header == nullptr) return hold.End();
  const size_t sent = internal::AppendFitting(hold.out(), data);
  internal::StoreReadHeader(header, window.IsEof(window.begin + sent), sent);
  if (size == 0 && !window.empty()) {
    hold.Fail(Nfsstat4::kServerfault, Cause::kEmptyResult);
  } else if (sent != size) {
    const Cause shortage = internal::ShortageAfter(hold.out(), data);
    sent == 0 ? hold.FailForRoom(shortage) : hold.Remark(internal::Effect::kShortened, shortage);
  }
  return hold.End();
}

}  // namespace

ReadBuilder::ReadBuilder(Encoder& encoder, const Read4Args& request, uint64_t file_size,
                         size_t align)
    : hold_(encoder, kRead), window_({request.offset, request.count}, file_size) {
  if (!hold_.Enter()) return;
  header_ = internal::TakeReadHeader(hold_);
  reserved_ = internal::ReserveOnlySlot(hold_, {window_.begin, window_.size()}, {align});
  hold_.Leave();
}

Nfsstat4 ReadBuilder::Commit() {
  if (hold_.Enter()) {
    const size_t size = internal::CommitOnlySlot(hold_, reserved_);
    const bool file_ended = slot().size() != 0 && internal::SlotState::AtEof(slot());
    internal::StoreReadHeader(header_, file_ended || window_.IsEof(window_.begin + size), size);
  }
  return hold_.End();
}

Nfsstat4 EncodeRead(Encoder& encoder, const Read4Args& request, ReadSource& source, size_t align) {
  const ReadSource::Size size = source.GetSize();
  if (size.status != Nfsstat4::kOk) return size.status;
  if (const auto status = internal::TryLending(encoder, request, size.bytes, source))
    return *status;
  ReadBuilder builder(encoder, request, size.bytes, align);
  if (builder.slot().size() != 0) source.Read(builder.slot());
  return builder.Commit();
}

Nfsstat4 EncodeRead(Encoder& encoder, const Read4Args& request, uint64_t file_size,
                    const Bytes& data) {
  const ReadWindow window({request.offset, request.count}, file_size);
  const Bytes inside = data.Slice(0, window.size());
  return EncodeReadOf(encoder, window, inside, inside.size());
}

Nfsstat4 EncodeRead(Encoder& encoder, const Read4Args& request, uint64_t file_size,
                    const ExternalPayload& data) {
  const ReadWindow window({request.offset, request.count}, file_size);
  ExternalPayload inside = data;
  inside.length = static_cast<uint32_t>(internal::Min<size_t>(data.length, window.size()));
  return EncodeReadOf(encoder, window, inside, inside.length);
}

}  // namespace nfsxdr
