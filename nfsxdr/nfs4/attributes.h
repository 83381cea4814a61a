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

// Replaces `attributes` with the values in `fattr`. Strings and lists among them borrow its bytes.
// On a malformed value it returns the error, whose offset counts from the start of attr_vals, and
// `attributes` is empty.
//
// Values have no length, so decoding stops, without an error, at the first attribute that is not
// among kKnownAttributes: `fattr.attrmask - attributes.mask()` is what was left. `attributes`
// borrows those bytes too, and encodes them again, until ClearUnknown().
[[nodiscard]] Error DecodeAttributes(const Fattr4& fattr, Attributes& attributes,
                                     DecodeOptions options = {});

// Appends a fattr4, which is also a whole GETATTR4resok, with a copy of those of `requested` that
// have a value. Returns kOk; kRepTooBig if there is no room; or kServerfault for a value that
// cannot be encoded, such as some unknown attributes without the others. After a failure the
// encoder holds the error. A handler calls Answer::From() instead.
Nfsstat4 EncodeAttributes(Encoder& encoder, const Attributes& attributes, const Bitmap& requested);

// Encodes all of `attributes` into `scratch`, for the arguments of SETATTR, OPEN, CREATE and
// VERIFY. The result borrows `scratch`. Returns nullopt if that is too short, or a value cannot be
// encoded.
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

// Checks the mask of a GETATTR or READDIR. Returns kInval if it names a set-only attribute (RFC
// 5661 §5.5), and else kOk. An attribute that the minor version lacks is no error, since Linux has
// asked for such: answer only those in AttributesOfMinorVersion().
Nfsstat4 CheckAttributesToGet(const Bitmap& requested, uint32_t minor_version);

// Checks the mask of a SETATTR, OPEN or CREATE. Returns kInval for a get-only attribute, or one
// that minor version 0 or 1 lacks (RFC 8178 §8.2); else kAttrnotsupp for one that is unknown or not
// in `supported`; else kOk. After kOk, DecodeAttributes() leaves nothing out.
Nfsstat4 CheckAttributesToSet(const Bitmap& given, const Bitmap& supported, uint32_t minor_version);

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_ATTRIBUTES_H_
