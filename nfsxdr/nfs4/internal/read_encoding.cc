#include "nfsxdr/nfs4/internal/read_encoding.h"

#include <cstddef>
#include <cstdint>

namespace nfsxdr::internal {

size_t AppendFitting(Output& out, const Bytes& payload) {
  const Cursor& from = CursorOf(payload);
  size_t size = FittingSize(out, from.size());
  if (size == 0) return 0;
  const bool small = size <= kMaxCopiedPayload && Padded(size) <= out.window();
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

}  // namespace nfsxdr::internal
