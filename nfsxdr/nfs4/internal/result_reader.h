// A result reader takes the body of a success in one pass, in place of a decoded value.
#ifndef NFSXDR_NFS4_INTERNAL_RESULT_READER_H_
#define NFSXDR_NFS4_INTERNAL_RESULT_READER_H_

#include <sys/uio.h>

#include <cstddef>
#include <cstdint>

#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::internal {

// An opcode and NFS4_OK, as one word.
template <class Opcode>
constexpr uint64_t SuccessOf(Opcode opcode) {
  return static_cast<uint64_t>(opcode) << 32;
}

// A Cursor that keeps its window's size, which is what each result and segment asks about.
struct SizedCursor {
  NFSXDR_INLINE explicit SizedCursor(const Cursor& from)
      : pos(from.pos), window(from.window()), next(from.next), beyond(from.beyond) {}
  NFSXDR_INLINE Cursor cursor() const { return {pos, pos + window, next, beyond}; }

  NFSXDR_INLINE void Advance(size_t count) {
    pos += count;
    window -= count;
  }
  // Steps over the window and `count` more bytes, which must exist.
  NFSXDR_INLINE void SkipBeyond(size_t count) {
    while (NFSXDR_UNLIKELY(next->iov_len < count)) {
      count -= next->iov_len;
      beyond -= next++->iov_len;
    }
    pos = static_cast<const std::byte*>(next->iov_base);
    window = Min(next++->iov_len, beyond);
    beyond -= window;
    Advance(count);
  }

  const std::byte* pos;
  size_t window;
  const iovec* next;
  size_t beyond;
};

// A reader has three internal methods:
//
//   // Takes the usual body, and steps over it. With any other it does nothing but spoil `body`.
//   bool TryFlat(SizedCursor& body);
//   // Takes any body. Returns the status that it amounts to; what is malformed fails the Decoder.
//   Nfsstat4 Read(Decoder&);
//   // `own` is whether the status is that of the reader's operation.
//   void Failed(Nfsstat4 status, bool own);
template <class Reader>
concept IsResultReader = requires { typename Reader::Args; };

struct Nfs4Program;
struct ReplyAccess;
template <class Program>
class BasicCompoundReply;

}  // namespace nfsxdr::internal

#endif  // NFSXDR_NFS4_INTERNAL_RESULT_READER_H_
