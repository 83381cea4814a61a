// Typed fattr4 (RFC 5661 §3.3.7): between an Attributes object and the wire, in both directions.
#ifndef NFSXDR_NFS4_ATTRIBUTES_H_
#define NFSXDR_NFS4_ATTRIBUTES_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/proto/nfs4_attrs.h"  // IWYU pragma: export
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// Replaces `attributes` with the values in `fattr`, whose bytes they borrow.
//
// Values have no length, so decoding stops, without an error, at the first attribute that is not
// among kKnownAttributes: `fattr.attrmask - attributes.mask()` is what was left. `attributes` keeps
// those bytes, and encodes them again, until ClearUnknown().
// After an error `attributes` is empty. The error's offset counts from the start of attr_vals.
[[nodiscard]] Error DecodeAttributes(const Fattr4& fattr, Attributes& attributes,
                                     DecodeOptions options = {});

// Appends a fattr4, which is also a whole GETATTR4resok, with those of `requested` that have a
// value. Returns kOk, kRepTooBig if there is no room, or kServerfault for a value that cannot be
// encoded, such as some unknown attributes without the others; after a failure the encoder holds
// the error.
Nfsstat4 EncodeAttributes(Encoder& encoder, const Attributes& attributes, const Bitmap& requested);

// All of `attributes` as a Fattr4 that borrows `scratch`, for the arguments of SETATTR, OPEN,
// CREATE and VERIFY. Nothing if `scratch` is too short, or a value cannot be encoded.
std::optional<Fattr4> MakeFattr4(const Attributes& attributes, std::span<std::byte> scratch);

// The known attributes that exist in a minor version.
constexpr Bitmap AttributesOfMinorVersion(uint32_t minor_version) {
  Bitmap all;
  uint32_t version = 0;
  for (const Bitmap& added : internal::AttributeCodec::kAddedBy) {
    if (version++ <= minor_version) all = all | added;
  }
  return all;
}

// For GETATTR and READDIR: kInval if `requested` names a set-only attribute (RFC 5661 §5.5). One
// that the minor version lacks is no error, since Linux has asked for such: answer with `requested
// & AttributesOfMinorVersion(minor_version)`.
Nfsstat4 CheckAttributesToGet(const Bitmap& requested, uint32_t minor_version);

// For SETATTR, OPEN and CREATE: kInval for a get-only attribute, or one that minor version 0 or 1
// lacks (RFC 8178 §8.2). Then kAttrnotsupp for any that is unknown or not in `supported`. After
// kOk, DecodeAttributes() leaves nothing out.
Nfsstat4 CheckAttributesToSet(const Bitmap& given, const Bitmap& supported, uint32_t minor_version);

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_ATTRIBUTES_H_
