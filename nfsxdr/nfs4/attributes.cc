#include "nfsxdr/nfs4/attributes.h"

#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <span>

#include "nfsxdr/nfs4/attribute_writer.h"
#include "nfsxdr/nfs4/item_budget.h"

namespace nfsxdr {
namespace {

using internal::AttributeCodec;
using internal::FlatReader;
using internal::FlatWriter;

// The bits of `mask` that come before its first unknown one.
Bitmap DecodablePart(const Bitmap& mask) {
  const uint32_t end = (mask - kKnownAttributes).lowest();
  Bitmap part = mask & kKnownAttributes;
  for (uint32_t bit = end; bit < Bitmap::kBits; ++bit) part.Clear(bit);
  return part;
}

NFSXDR_NOINLINE Error DecodeAny(const Fattr4& fattr, Attributes& attributes,
                                DecodeOptions options) {
  const Bitmap mask = DecodablePart(fattr.attrmask);
  Decoder decoder(fattr.attr_vals, options);
  if (AttributeCodec::Read(internal::ReaderOf(decoder), mask, attributes) &&
      (mask != fattr.attrmask || decoder.Finish())) {
    return {};
  }
  attributes.Clear();
  return decoder.error();
}

NFSXDR_NOINLINE Nfsstat4 EncodeAny(Encoder& encoder, const Attributes& attributes,
                                   const Bitmap& requested) {
  const Bitmap mask = requested & attributes.mask();
  encoder.Put("attrmask", mask);
  const Slot<uint32_t> length = encoder.ReserveSlot<uint32_t>();
  const size_t start = encoder.size();
  if (!encoder.ok() || !AttributeCodec::Write(internal::WriterOf(encoder), mask, attributes)) {
    return internal::StatusOfFailure(encoder.error());
  }
  encoder.Patch(length, static_cast<uint32_t>(encoder.size() - start));
  return Nfsstat4::kOk;
}

bool IsInvalid(const Bitmap& mask, const Bitmap& forbidden, uint32_t minor_version) {
  const bool is_closed = minor_version + uint64_t{1} < std::size(AttributeCodec::kAddedBy);
  return !(mask & forbidden).empty() ||
         (is_closed && !(mask - AttributesOfMinorVersion(minor_version)).empty());
}

}  // namespace

Error DecodeAttributes(const Fattr4& fattr, Attributes& attributes, DecodeOptions options) {
  const internal::Cursor& values = internal::CursorOf(fattr.attr_vals);
  const Bitmap mask = fattr.attrmask & AttributeCodec::kCommon;
  const std::byte* const end = values.end;
  FlatReader in(values.pos, end);
  if (NFSXDR_LIKELY(mask == fattr.attrmask && values.beyond == 0 && !options.strict_padding &&
                    AttributeCodec::ReadCommon(in, mask, attributes) && in.pos() == end)) {
    return {};
  }
  return DecodeAny(fattr, attributes, options);
}

Nfsstat4 EncodeAttributes(Encoder& encoder, const Attributes& attributes, const Bitmap& requested) {
  const bool written =
      internal::WriterOf(encoder).TryFlat([&](FlatWriter& out) NFSXDR_INLINE_LAMBDA {
        return internal::WriteCommonFattr4(out, attributes, requested);
      });
  return NFSXDR_LIKELY(written) ? Nfsstat4::kOk : EncodeAny(encoder, attributes, requested);
}

std::optional<Fattr4> MakeFattr4(const Attributes& attributes, std::span<std::byte> scratch) {
  iovec fragment;
  XdrBuf buf({.scratch = scratch, .fragments = {&fragment, 1}});
  Encoder encoder(buf);
  if (!AttributeCodec::Write(internal::WriterOf(encoder), attributes.mask(), attributes)) {
    return std::nullopt;
  }
  return Fattr4{.attrmask = attributes.mask(), .attr_vals = scratch.first(encoder.size())};
}

Nfsstat4 CheckAttributesToGet(const Bitmap& requested, uint32_t minor_version) {
  return IsInvalid(requested, kSetOnlyAttributes, minor_version) ? Nfsstat4::kInval : Nfsstat4::kOk;
}

Nfsstat4 CheckAttributesToSet(const Bitmap& given, const Bitmap& supported,
                              uint32_t minor_version) {
  if (IsInvalid(given, kGetOnlyAttributes, minor_version)) return Nfsstat4::kInval;
  return (given - (supported & kKnownAttributes)).empty() ? Nfsstat4::kOk : Nfsstat4::kAttrnotsupp;
}

}  // namespace nfsxdr
