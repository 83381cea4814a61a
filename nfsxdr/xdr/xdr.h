// The XDR runtime (RFC 4506): buffer, encoder, decoder and types. Generated code includes this.
#ifndef NFSXDR_XDR_XDR_H_
#define NFSXDR_XDR_XDR_H_

// IWYU pragma: begin_exports
#include "nfsxdr/xdr/bitmap.h"
#include "nfsxdr/xdr/bytes.h"
#include "nfsxdr/xdr/containers.h"
#include "nfsxdr/xdr/decoder.h"
#include "nfsxdr/xdr/encoder.h"
#include "nfsxdr/xdr/error.h"
#include "nfsxdr/xdr/opaque.h"
#include "nfsxdr/xdr/scalars.h"
#include "nfsxdr/xdr/xdr_buf.h"
// IWYU pragma: end_exports

// Internal. Generated code uses it to build both tiers of a codec that is not inline.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define NFSXDR_INSTANTIATE_CODEC(Type)                        \
  template bool Codec<Type>::Read(FlatReader&, Type&);        \
  template bool Codec<Type>::Read(CarefulReader&, Type&);     \
  template bool Codec<Type>::Write(FlatWriter&, const Type&); \
  template bool Codec<Type>::Write(CarefulWriter&, const Type&)
// NOLINTEND(bugprone-macro-parentheses)

#endif  // NFSXDR_XDR_XDR_H_
