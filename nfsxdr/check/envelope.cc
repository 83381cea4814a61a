#include "nfsxdr/check/envelope.h"

#include <algorithm>

#include "nfsxdr/proto/nfs3.h"
#include "nfsxdr/schema/internal/procedures.h"
#include "nfsxdr/walk/wire.h"

namespace nfsxdr::check {

std::optional<Envelope> Envelope::Of(std::span<const std::byte> call) {
  Decoder decoder(call);
  CallHeader header;
  if (!decoder.Get(header)) return std::nullopt;
  Envelope envelope = {.call_header_size = decoder.offset()};
  if (header.cred.flavor == AuthFlavor::kRpcsecGss) {
    RpcGssCredT credential;
    const bool is_known = Decoder(header.cred.body).Get(credential);
    const RpcGssServiceT service =
        is_known ? credential.if_vers_1()->service : RpcGssServiceT::kPrivacy;
    envelope.has_checksum = service == RpcGssServiceT::kIntegrity;
    envelope.is_encrypted = service == RpcGssServiceT::kPrivacy;
  }
  // A client may choose another number, but then nothing tells it from any other program. RFC 5661
  // gave the version as 4; it is 1.
  envelope.is_callback =
      header.prog == kNfs4Callback && (header.vers == kNfsCb || header.vers == kNfsV4);
  const bool writes_in_v3 =
      header.vers == kNfsV3 && (header.proc == kNfsproc3Setattr || header.proc == kNfsproc3Write ||
                                header.proc == kNfsproc3Create);
  envelope.changes_unseen = header.prog == kNfs4Program && (envelope.is_encrypted || writes_in_v3);
  envelope.is_compound =
      header.prog == kNfs4Program && header.vers == kNfsV4 && header.proc == kNfsproc4Compound;
  for (const internal::Procedure& known : internal::Procedures()) {
    if (known.program == header.prog &&
        known.version == (envelope.is_callback ? kNfsCb : header.vers) &&
        known.number == header.proc) {
      envelope.servers_type = envelope.is_callback ? known.arguments : known.results;
    }
  }
  return envelope;
}

// A checksummed body is a length, a sequence number and the value (RFC 2203 §5.3.2.2).
Body Envelope::Open(std::span<const std::byte> message, size_t header_size) const {
  const std::span<const std::byte> rest = message.subspan(header_size);
  if (!has_checksum) return {rest, header_size};
  if (rest.size() < 8) return {{}, message.size()};
  const size_t length = std::clamp<size_t>(internal::WordAt(rest, 0), 4, rest.size() - 4);
  return {rest.subspan(8, length - 4), header_size + 8};
}

}  // namespace nfsxdr::check
