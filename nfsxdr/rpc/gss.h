// The framing of RPCSEC_GSS (RFC 2203 §5.3): which bytes to checksum or wrap, and where the tokens
// go. The caller's GSS library does the cryptography. See credential.h for the credential.
#ifndef NFSXDR_RPC_GSS_H_
#define NFSXDR_RPC_GSS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "nfsxdr/proto/rpc.h"
#include "nfsxdr/rpc/header.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// What a call's verifier is the checksum of: all from the xid to the end of the credential.
// `message` starts at the xid, so skip the record mark of one that is being sent.
inline Bytes GssSignedHeader(const Bytes& message, const CallHeader& call) {
  const auto cred_size =
      static_cast<size_t>(kMinEncodedSize<OpaqueAuth> + internal::Padded(call.cred.body.size()));
  return message.Slice(0, internal::kCallWordsSize + cred_size);
}

// Appends a header with an RPCSEC_GSS verifier of `size` bytes, 1 to 400, in place of its `verf`.
// Returns those bytes, to be filled at any time before the message is sent; empty on failure.
// A denied reply has no verifier, and is kMisuse.
std::span<std::byte> PutWithLateVerifier(Encoder& encoder, const CallHeader& call, size_t size);
std::span<std::byte> PutWithLateVerifier(Encoder& encoder, const ReplyHeader& reply, size_t size);

// The most that a message grows after GssBodyWriter::Close(): the room to budget. `token_size` is
// the size of the checksum (integrity), or the most that wrapping adds to its input (privacy).
constexpr uint32_t GssTrailerSize(RpcGssServiceT service, uint32_t token_size) {
  const auto padded = static_cast<uint32_t>(internal::Padded(token_size));
  if (service == RpcGssServiceT::kIntegrity) return 4 + padded;
  return service == RpcGssServiceT::kPrivacy ? padded : 0;
}

// Frames arguments or results for the integrity and privacy services. Construct it after the
// header, encode the body, call Close() and then one of the last two methods, and finish the
// message as usual.
class GssBodyWriter {
 public:
  // `seq_num` is that of the call's credential. `encoder` must outlive the writer.
  GssBodyWriter(Encoder& encoder, uint32_t seq_num);

  // Ends the body, and returns the bytes to checksum or wrap. `buf` is the encoder's. Fails the
  // message if it has an open reservation or an external payload.
  [[nodiscard]] std::optional<Bytes> Close(const XdrBuf& buf);

  // Integrity: appends a copy of the checksum.
  bool AppendChecksum(const Bytes& checksum);

  // Privacy: puts the wrap token, which is borrowed, where the body was. The token must not lie in
  // the XdrBuf's memory.
  bool ReplaceWithToken(const Payload& token);

 private:
  // Fails the message unless the body is closed and nothing has followed it.
  bool BeginLastStep();

  Encoder* encoder_;
  Mark start_;
  Slot<uint32_t> length_;
  size_t end_offset_ = 0;  // zero unless the last step is due
};

// The arguments or results under the integrity service, for Decoder::Get(). Under privacy they are
// one Bytes, the wrap token.
struct GssIntegrityData {
  Bytes body{};
  Bytes checksum{};
};

// Reads the sequence number that starts a verified or unwrapped body. One that is not `seq_num`,
// the credential's, is kBadValue, which a server answers with GARBAGE_ARGS.
[[nodiscard]] bool ExpectGssSequence(Decoder& body, uint32_t seq_num);

template <>
struct internal::Codec<GssIntegrityData> : Layout<8, kUnboundedSize> {
  template <class In>
  static bool Read(In& in, GssIntegrityData& data) {
    return in.Get("databody_integ", data.body) && in.Get("checksum", data.checksum);
  }
  template <class Out>
  static bool Write(Out& out, const GssIntegrityData& data) {
    return out.Put("databody_integ", data.body) && out.Put("checksum", data.checksum);
  }
};

}  // namespace nfsxdr

#endif  // NFSXDR_RPC_GSS_H_
