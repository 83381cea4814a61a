// The flat tier's two ways to write a fattr4. GETATTR and READDIR try each in turn.
#ifndef NFSXDR_NFS4_INTERNAL_ATTRIBUTE_WRITER_H_
#define NFSXDR_NFS4_INTERNAL_ATTRIBUTE_WRITER_H_

#include <cstddef>
#include <cstdint>

#include "nfsxdr/proto/nfs4_attrs.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::internal {

// The mask and the length must be claimed.
template <class WriteValues>
NFSXDR_INLINE bool WriteFattr4(FlatWriter& out, const Bitmap& mask, WriteValues write_values) {
  if (!out.Put(nullptr, mask)) return false;
  std::byte* const length = out.Advance(4);
  if (!write_values()) return false;
  StoreWord(length, static_cast<uint32_t>(out.pos() - length - 4));
  return true;
}

// Gives up on any attribute that is not common. It claims room for all that are, in one step.
// `wanted` must be within the attributes' mask.
NFSXDR_INLINE bool WriteCommonFattr4(FlatWriter& out, const Attributes& attributes,
                                     const Bitmap& wanted) {
  const Bitmap mask = wanted & AttributeCodec::kCommon;
  return NFSXDR_LIKELY(mask == wanted && AttributeCodec::UnknownOf(attributes) == nullptr) &&
         out.Claim(kMinEncodedSize<Fattr4> + AttributeCodec::kCommonMinSize) &&
         WriteFattr4(out, mask, [&]() NFSXDR_INLINE_LAMBDA {
           return AttributeCodec::WriteCommon(out, mask, attributes);
         });
}

bool WriteAnyFattr4(FlatWriter& out, const Attributes& attributes, const Bitmap& requested);

}  // namespace nfsxdr::internal

#endif  // NFSXDR_NFS4_INTERNAL_ATTRIBUTE_WRITER_H_
