#include "nfsxdr/nfs4/attributes.h"

#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <span>

#include "nfsxdr/nfs4/internal/attribute_writer.h"
#include "nfsxdr/nfs4/internal/hold.h"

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

// Of the common values, only one that crosses an edge costs a call.
struct InliningReader {
  template <class T>
  NFSXDR_INLINE bool GetArm(const char* name, T& value) {
    return decoder.Get(name, value);
  }

  Decoder& decoder;
};

NFSXDR_NOINLINE Error DecodeAny(const Fattr4& fattr, Attributes& attributes,
                                DecodeOptions options) {
  const Bitmap mask = DecodablePart(fattr.attrmask);
  AttributeCodec::MaskOf(attributes) = mask;
  Decoder decoder(fattr.attr_vals, options);
  InliningReader in{decoder};
  const bool read = (mask - AttributeCodec::kCommon).empty()
                        ? AttributeCodec::ReadCommon(in, mask, attributes)
                        : AttributeCodec::Read(internal::ReaderOf(decoder), mask, attributes);
  if (read && mask != fattr.attrmask) {
    AttributeCodec::SetUnknown(attributes, {fattr.attrmask - mask, decoder.rest()});
    return {};
  }
  if (read && decoder.Finish()) return {};
  attributes.Clear();
  return decoder.error();
}

// The bits that have a value, be it known or not.
Bitmap WholeMask(const Attributes& attributes) {
  const internal::UnknownAttributes* unknown = AttributeCodec::UnknownOf(attributes);
  return unknown != nullptr ? attributes.mask() | unknown->mask : attributes.mask();
}

// Unknown values can go out only all together, and last.
NFSXDR_NOINLINE bool WriteValues(Encoder& encoder, const Bitmap& mask,
                                 const Attributes& attributes) {
  internal::CarefulWriter& out = internal::WriterOf(encoder);
  const Bitmap known = mask & attributes.mask();
  if (!AttributeCodec::Write(out, known, attributes)) return false;
  if (known == mask) return true;
  const internal::UnknownAttributes& unknown = *AttributeCodec::UnknownOf(attributes);
  if (mask.overflowed() || mask - DecodablePart(mask) != unknown.mask ||
      !(known & unknown.mask).empty()) {
    return out.Fail(ErrorCode::kBadValue, unknown.mask.lowest());
  }
  return encoder.PutFixedOpaque(unknown.values);
}

NFSXDR_NOINLINE Nfsstat4 EncodeCarefully(Encoder& encoder, const Attributes& attributes,
                                         const Bitmap& requested) {
  const Bitmap mask = requested & WholeMask(attributes);
  encoder.Put("attrmask", mask);
  const Slot<uint32_t> length = encoder.ReserveSlot<uint32_t>();
  const size_t start = encoder.size();
  if (!encoder.ok() || !WriteValues(encoder, mask, attributes)) {
    return internal::StatusOfFailure(encoder.error());
  }
  encoder.Patch(length, static_cast<uint32_t>(encoder.size() - start));
  return Nfsstat4::kOk;
}

// A fattr4 is also part of some arguments, and of a READDIR result that is written by hand.
bool MayHoldAttributes(uint32_t operation) {
  return operation == 0 || (operation & internal::kOfArguments) != 0 ||
         operation == internal::ResultFor(NfsOpnum4::kReaddir) ||
         operation == internal::ResultFor(NfsCbOpnum4::kGetattr);
}

}  // namespace

NFSXDR_NOINLINE bool internal::WriteAnyFattr4(FlatWriter& out, const Attributes& attributes,
                                              const Bitmap& requested) {
  const Bitmap mask = requested & attributes.mask();
  if (AttributeCodec::UnknownOf(attributes) != nullptr) return false;
  FlatWriter local = out;  // which can live in registers
  const bool written =
      local.Claim(kMinEncodedSize<Fattr4>) && WriteFattr4(local, mask, [&]() NFSXDR_INLINE_LAMBDA {
        return AttributeCodec::Write(local, mask, attributes);
      });
  out = local;
  return written;
}

Error DecodeAttributes(const Fattr4& fattr, Attributes& attributes, DecodeOptions options) {
  const Bitmap mask = fattr.attrmask & AttributeCodec::kCommon;
  AttributeCodec::MaskOf(attributes) = fattr.attrmask & AttributeCodec::kCommon;
  attributes.ClearUnknown();
  const internal::Cursor values = internal::CursorOf(fattr.attr_vals);
  FlatReader in(values.pos, values.end);
  if (NFSXDR_LIKELY(mask == fattr.attrmask && values.beyond == 0 && !options.strict_padding &&
                    AttributeCodec::ReadCommon(in, mask, attributes) && in.pos() == values.end)) {
    return {};
  }
  return DecodeAny(fattr, attributes, options);
}

Nfsstat4 EncodeAttributes(Encoder& encoder, const Attributes& attributes, const Bitmap& requested) {
  const auto any = [&](FlatWriter& out) {
    return internal::WriteAnyFattr4(out, attributes, requested);
  };
  internal::CarefulWriter& writer = internal::WriterOf(encoder);
  constexpr internal::Operation kGetattr = internal::ResultFor(NfsOpnum4::kGetattr);
  internal::Task& task = writer.task();
  const bool is_result = task.operation == kGetattr && task.begin == writer.size();
  if (!is_result && !MayHoldAttributes(task.operation))
    return internal::Hold(encoder, kGetattr).End();
  const Nfsstat4 status =
      writer.TryFlat(any) ? Nfsstat4::kOk : EncodeCarefully(encoder, attributes, requested);
  if (is_result) task.end = static_cast<uint32_t>(writer.size());
  return status;
}

std::optional<Fattr4> MakeFattr4(const Attributes& attributes, std::span<std::byte> scratch) {
  iovec fragment;
  XdrBuf buf({.scratch = scratch, .fragments = {&fragment, 1}});
  Encoder encoder(buf);
  const Bitmap mask = WholeMask(attributes);
  if (!WriteValues(encoder, mask, attributes)) return std::nullopt;
  return Fattr4{.attrmask = mask, .attr_vals = scratch.first(encoder.size())};
}

Nfsstat4 CheckAttributesToGet(const Bitmap& requested, uint32_t minor_version) {
  const Bitmap forbidden = kSetOnlyAttributes & AttributesOfMinorVersion(minor_version);
  return (requested & forbidden).empty() ? Nfsstat4::kOk : Nfsstat4::kInval;
}

Nfsstat4 CheckAttributesToSet(const Bitmap& given, const Bitmap& supported,
                              uint32_t minor_version) {
  const bool is_closed = minor_version + uint64_t{1} < std::size(AttributeCodec::kAddedBy);
  if (!(given & kGetOnlyAttributes).empty() ||
      (is_closed && !(given - AttributesOfMinorVersion(minor_version)).empty())) {
    return Nfsstat4::kInval;
  }
  return (given - (supported & kKnownAttributes)).empty() ? Nfsstat4::kOk : Nfsstat4::kAttrnotsupp;
}

}  // namespace nfsxdr
