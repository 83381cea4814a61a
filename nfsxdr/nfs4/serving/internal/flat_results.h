// The flat tier of Answer::From(): the body of a success, if all of it fits as it is.
#ifndef NFSXDR_NFS4_SERVING_INTERNAL_FLAT_RESULTS_H_
#define NFSXDR_NFS4_SERVING_INTERNAL_FLAT_RESULTS_H_

#include <cstddef>
#include <cstdint>

#include "nfsxdr/nfs4/internal/attribute_writer.h"
#include "nfsxdr/nfs4/reads/internal/read_encoding.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::internal {

// How much of `data` is to be sent; zero if that is nothing, or is not in one piece.
NFSXDR_INLINE size_t PlainSize(const ReadWindow& window, const Cursor& data) {
  return window.size() <= data.window() ? window.size() : (data.beyond == 0 ? data.window() : 0);
}

NFSXDR_INLINE bool WriteResult(FlatWriter& out, const Read4Args& args, uint64_t file_size,
                               const Bytes& data) {
  const ReadWindow window({args.offset, args.count}, file_size);
  const Cursor from = CursorOf(data);
  const size_t size = PlainSize(window, from);
  if (NFSXDR_UNLIKELY(size == 0) || !out.Claim(kReadHeaderSize)) return false;
  StoreReadHeader(out.Advance(kReadHeaderSize), window.IsEof(window.begin + size), size);
  return out.PayloadBody(Bytes(from.pos, size));
}

NFSXDR_INLINE bool WriteResult(FlatWriter& out, const ReadPlus4Args& args, uint64_t file_size,
                               const Bytes& data) {
  const ReadWindow window({args.offset, args.count}, file_size);
  const Cursor from = CursorOf(data);
  const size_t size = PlainSize(window, from);
  if (NFSXDR_UNLIKELY(size == 0) || !out.Claim(kReadHeaderSize + kDataHeaderSize)) return false;
  StoreReadHeader(out.Advance(kReadHeaderSize), window.IsEof(window.begin + size), 1);
  StoreDataHeader(out.Advance(kDataHeaderSize), window.begin, size);
  return out.PayloadBody(Bytes(from.pos, size));
}

NFSXDR_INLINE bool WriteResult(FlatWriter& out, const Getattr4Args& args,
                               const Attributes& attributes) {
  const Bitmap wanted = args.attr_request & attributes.mask();
  FlatWriter any = out;
  if (NFSXDR_LIKELY(WriteCommonFattr4(out, attributes, wanted))) return true;
  const bool written = WriteAnyFattr4(any, attributes, Bitmap(wanted));
  out = any;
  return written;
}

}  // namespace nfsxdr::internal

#endif  // NFSXDR_NFS4_SERVING_INTERNAL_FLAT_RESULTS_H_
