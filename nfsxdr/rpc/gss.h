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

// Returns the part of `message` whose checksum is the call's verifier: from the xid to the end of
// the credential. `message` must start at the xid, so skip the record mark of one that is being
// sent.
inline Bytes GssSignedHeader(const Bytes& message, const CallHeader& call) {
  const auto cred_size =
      static_cast<size_t>(kMinEncodedSize<OpaqueAuth> + internal::Padded(call.cred.body.size()));
  return message.Slice(0, internal::kCallWordsSize + cred_size);
}

// Appends a header whose `verf` is replaced by an RPCSEC_GSS verifier of `size` bytes, 1 to 400.
// Returns those bytes, to be filled at any time before the message is sent. On failure they are
// empty, and encoder.error() says why. A denied reply has no verifier, and is kMisuse.
std::span<std::byte> PutWithLateVerifier(Encoder& encoder, const CallHeader& call, size_t size);
std::span<std::byte> PutWithLateVerifier(Encoder& encoder, const ReplyHeader& reply, size_t size);

// The most bytes that a message grows by after GssBodyWriter::Close(): leave that much room.
// `token_size` is the size of the checksum (integrity), or the most that wrapping adds to its input
// (privacy).
constexpr uint32_t GssTrailerSize(RpcGssServiceT service, uint32_t token_size) {
  const auto padded = static_cast<uint32_t>(internal::Padded(token_size));
  if (service == RpcGssServiceT::kIntegrity) return 4 + padded;
  return service == RpcGssServiceT::kPrivacy ? padded : 0;
}

// Frames arguments or results for the integrity and privacy services. Construct it after the
// header, encode the body, and call Close(). Then call AppendChecksum() or ReplaceWithToken(), and
// finish the message as usual.
class GssBodyWriter {
 public:
  // Starts the body with `seq_num`, that of the call's credential. `encoder` must outlive the
  // writer.
  GssBodyWriter(Encoder& encoder, uint32_t seq_num);

  // Ends the body, and returns a view of the bytes to checksum or wrap. `buf` is the encoder's.
  // Returns nullopt, and fails the message, if that has an error, an open reservation or an
  // external payload.
  [[nodiscard]] std::optional<Bytes> Close(const XdrBuf& buf);

  // For integrity: appends a copy of the checksum. Returns false, and fails the message, if there
  // is no room or Close() was not the last step.
  bool AppendChecksum(const Bytes& checksum);

  // For privacy: puts the wrap token where the body was, and fails as AppendChecksum() does. The
  // token is borrowed until the message is sent, and must not lie in the XdrBuf's memory.
  bool ReplaceWithToken(const Payload& token);

 private:
  // Fails the message unless the body is closed and nothing has followed it.
  bool BeginLastStep();

  Encoder* encoder_;
  Mark start_;
  Slot<uint32_t> length_;
  size_t end_offset_ = 0;  // zero unless the last step is due
};

// What follows the header under the integrity service; read it with Decoder::Get(). It borrows the
// message. Under privacy one Bytes follows instead, the wrap token.
struct GssIntegrityData {
  Bytes body{};      // the sequence number, and then the arguments or results
  Bytes checksum{};  // of `body`, for the GSS library to verify
};

// Reads the sequence number that starts a verified or unwrapped body. Returns false, with
// kBadValue, if it is not `seq_num`, the credential's. A server answers that with GARBAGE_ARGS.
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
