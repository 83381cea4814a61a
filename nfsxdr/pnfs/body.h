// The typed values inside the opaque bodies of pNFS operations. A body that spec/nfs.annotations
// does not list stays the Bytes that its carrier holds.
#ifndef NFSXDR_PNFS_BODY_H_
#define NFSXDR_PNFS_BODY_H_

#include <cstddef>
#include <span>
#include <type_traits>

#include "nfsxdr/pnfs/layout_error.h"
#include "nfsxdr/proto/layout_bodies.h"
#include "nfsxdr/proto/layouts.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {
namespace internal {

template <class Body>
using CarrierOf = typename BodyTraits<Body>::Carrier;

template <class Carrier>
LayoutContent4 Unwrap(const Carrier& carrier) {
  return {carrier.type, carrier.body};
}
inline LayoutContent4 Unwrap(const DeviceAddr4& address) {
  return {address.layout_type, address.addr_body};
}
inline LayoutContent4 Unwrap(const Layoutreturn4Args& args) {
  const LayoutreturnFile4* file = args.layoutreturn.if_layout();
  return {args.layout_type, file != nullptr ? file->body : Bytes()};
}

template <class Carrier>
void Wrap(const LayoutContent4& content, Carrier& carrier) {
  carrier.type = content.type;
  carrier.body = content.body;
}
inline void Wrap(const LayoutContent4& content, DeviceAddr4& address) {
  address = {content.type, content.body};
}
inline void Wrap(const LayoutContent4& content, Layoutreturn4Args& args) {
  const LayoutreturnFile4* given = args.layoutreturn.if_layout();
  LayoutreturnFile4 file = given != nullptr ? *given : LayoutreturnFile4{};
  file.body = content.body;
  args.layout_type = content.type;
  args.layoutreturn = Layoutreturn4::File(file);
}

constexpr bool HasExtents(Layouttype4 type) {
  return type == Layouttype4::kBlockVolume || type == Layouttype4::kScsi;
}
constexpr bool IsTyped(Layouttype4 type) {
  return HasExtents(type) || type == Layouttype4::kFiles || type == Layouttype4::kFlexFiles;
}

inline LayoutError WrongType(Layouttype4 type) {
  return Broken(LayoutRule::kWrongType, type, 0, static_cast<uint32_t>(type));
}

}  // namespace internal

// Decodes the opaque body in `carrier`, which is the LayoutContent4, DeviceAddr4, Layoutupdate4,
// Layouthint4, Layoutreturn4Args or LayoutWcc4Args that holds such a Body. `body` borrows what
// `carrier` does. Returns kWrongType for another layout type, and kXdr if the body is malformed or
// has bytes left over; a flexible files layout or device may have 8.
template <class Body>
LayoutError DecodeBody(const internal::CarrierOf<Body>& carrier, Body& body) {
  const LayoutContent4 content = internal::Unwrap(carrier);
  if (content.type != internal::BodyTraits<Body>::kType) return internal::WrongType(content.type);
  Decoder decoder(content.body);
  // Linux's server has overstated the length of these two.
  constexpr size_t kSlack =
      std::is_same_v<Body, FfLayout4> || std::is_same_v<Body, FfDeviceAddr4> ? 8 : 0;
  if (decoder.Get(body) && (decoder.remaining() <= kSlack || decoder.Finish())) return {};
  return internal::FromXdrError(content.type, decoder.error());
}

// Encodes `body` into `storage`, and gives `carrier` its layout type and those bytes, which it
// borrows. Returns kXdr, and leaves `carrier` unchanged, if `storage` is too short or a value
// cannot be encoded. A server uses the builders instead, which also check the rules.
template <class Body>
LayoutError EncodeBody(const Body& body, std::span<std::byte> storage,
                       internal::CarrierOf<Body>& carrier) {
  constexpr Layouttype4 kType = internal::BodyTraits<Body>::kType;
  iovec fragments[2];
  XdrBuf buf({.scratch = storage, .fragments = fragments});
  Encoder encoder(buf);
  if (!encoder.Put(body)) return internal::FromXdrError(kType, encoder.error());
  internal::Wrap({kType, storage.first(encoder.size())}, carrier);
  return {};
}

}  // namespace nfsxdr

#endif  // NFSXDR_PNFS_BODY_H_
