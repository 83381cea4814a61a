// A result reader takes the body of a success in one pass, in place of a decoded value.
#ifndef NFSXDR_NFS4_INTERNAL_RESULT_READER_H_
#define NFSXDR_NFS4_INTERNAL_RESULT_READER_H_

#include <cstdint>

#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::internal {

// An opcode and NFS4_OK, as one word.
template <class Opcode>
NFSXDR_INLINE constexpr uint64_t SuccessOf(Opcode opcode) {
  return static_cast<uint64_t>(opcode) << 32;
}

template <class Reader>
concept IsResultReader = requires { typename Reader::Args; };

// The private side of a reader.
struct ReaderAccess {
  // The flat tier has two steps, so that nothing has had an effect if any of a reply fails it.
  // Look() checks the usual body, and Deliver() takes what it found.
  template <class Reader>
  NFSXDR_INLINE static bool Look(const Reader& reader, FlatReader& in,
                                 typename Reader::Found& found) {
    return reader.Look(in, found);
  }
  template <class Reader>
  NFSXDR_INLINE static void Deliver(Reader& reader, const typename Reader::Found& found) {
    reader.Deliver(found);
  }
  template <class Reader>
  using Found = typename Reader::Found;

  // Takes any body. Returns the status that it amounts to; what is malformed fails the Decoder.
  template <class Reader>
  NFSXDR_INLINE static Nfsstat4 Read(Reader& reader, Decoder& decoder) {
    return reader.Read(decoder);
  }
  // `own` is whether the status is that of the reader's operation.
  template <class Reader>
  NFSXDR_INLINE static void Failed(Reader& reader, Nfsstat4 status, bool own) {
    reader.Failed(status, own);
  }
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_NFS4_INTERNAL_RESULT_READER_H_
