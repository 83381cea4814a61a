#include "nfsxdr/nfs4/reads/internal/read_encoding.h"

#include <cstddef>
#include <cstdint>

namespace nfsxdr::internal {
namespace {

// How much of a payload may be sent. The limit is rounded down, and a word of memory is secured,
// so that the payload can be cut anywhere and still be padded.
size_t FittingSize(Output& out, size_t size) {
  return out.chunk_room() >= 4 || out.TryExtendChunk(4) ? Min(size, out.room() & ~size_t{3}) : 0;
}

}  // namespace

std::byte* TakeReadHeader(Hold& hold) {
  std::byte* header = TryTake(hold.out(), kReadHeaderSize);
  if (header == nullptr) hold.FailForRoom(ShortageFor(hold.out(), kReadHeaderSize));
  return header;
}

size_t AppendFitting(Output& out, const Bytes& payload) {
  const Cursor& from = CursorOf(payload);
  size_t size = FittingSize(out, from.size());
  if (size == 0) return 0;
  const bool small = size <= kMaxCopiedPayload && Padded(size) <= out.window() &&
                     !BorrowsShortPayload(out, payload);
  const size_t borrowed = small ? 0 : out.Borrow(from.Prefix(size), /*spare=*/1);
  if (borrowed != 0) {
    size = borrowed;
  } else {
    size = Min(size, out.window() & ~size_t{3});
    out.Copy(from.Prefix(size));
  }
  out.PadAfter(size);
  return size;
}

size_t AppendFitting(Output& out, const ExternalPayload& payload) {
  ExternalPayload fitting = payload;
  fitting.length = static_cast<uint32_t>(FittingSize(out, payload.length));
  if (fitting.length == 0 || !out.CanAddExternal(/*spare=*/1)) return 0;
  out.AddExternal(fitting);
  out.PadAfter(fitting.length);
  return fitting.length;
}

Cause ShortageAfter(const Output& out, const Bytes& /*payload*/) {
  if (out.room() < 4) return Cause::kSizeLimit;
  return out.free_fragments() <= 1 ? Cause::kDescriptors : Cause::kMemory;
}

Cause ShortageAfter(const Output& out, const ExternalPayload& /*payload*/) {
  return out.room() >= 4 && out.free_externals() == 0 ? Cause::kExternals
                                                      : ShortageAfter(out, Bytes());
}

}  // namespace nfsxdr::internal
