// The flat tier's way to write a fattr4, shared by GETATTR and READDIR.
#ifndef NFSXDR_NFS4_ATTRIBUTE_WRITER_H_
#define NFSXDR_NFS4_ATTRIBUTE_WRITER_H_

#include <cstddef>
#include <cstdint>

#include "nfsxdr/proto/nfs4_attrs.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::internal {

// Gives up on any attribute that is not common. It claims room for all that are, in one step.
NFSXDR_INLINE bool WriteCommonFattr4(FlatWriter& out, const Attributes& attributes,
                                     const Bitmap& requested) {
  const Bitmap wanted = requested & attributes.mask();
  const Bitmap mask = wanted & AttributeCodec::kCommon;
  if (NFSXDR_UNLIKELY(mask != wanted) || !out.Claim(8 + AttributeCodec::kCommonMinSize) ||
      !out.Put(nullptr, mask)) {
    return false;
  }
  std::byte* const length = out.Advance(4);
  if (!AttributeCodec::WriteCommon(out, mask, attributes)) return false;
  StoreWord(length, static_cast<uint32_t>(out.pos() - length - 4));
  return true;
}

}  // namespace nfsxdr::internal

#endif  // NFSXDR_NFS4_ATTRIBUTE_WRITER_H_
