// The probe that turns a connection to TLS (RFC 9289 §4.1). The handshake is the caller's.
#ifndef NFSXDR_RPC_TLS_H_
#define NFSXDR_RPC_TLS_H_

#include <cstdint>

#include "nfsxdr/proto/rpc.h"
#include "nfsxdr/rpc/header.h"

namespace nfsxdr {

namespace internal {
inline OpaqueAuth StartTlsVerifier() { return {.flavor = AuthFlavor::kNone, .body = "STARTTLS"}; }
}  // namespace internal

// The header of the call with which a client asks for TLS. Send it first, with no arguments.
inline CallHeader TlsProbe(uint32_t xid, uint32_t program, uint32_t version) {
  return {.xid = xid, .prog = program, .vers = version, .cred = {.flavor = AuthFlavor::kTls}};
}

// The whole reply of a server that offers TLS to a call whose flavour is AuthFlavor::kTls. Send it.
// If it is ok(), start the handshake; otherwise the call was not a valid probe.
inline ReplyHeader AnswerTlsProbe(const CallHeader& call) {
  if (call.proc != 0 || call.cred != OpaqueAuth{.flavor = AuthFlavor::kTls}) {
    return ReplyHeader::AuthError(call.xid, AuthStat::kBadcred);
  }
  if (call.verf != OpaqueAuth{}) return ReplyHeader::AuthError(call.xid, AuthStat::kBadverf);
  return {.xid = call.xid, .verf = internal::StartTlsVerifier()};
}

// Whether the reply to a probe invites the handshake. `reply.ok()` does not tell, because a server
// without TLS may reply with success.
inline bool OffersTls(const ReplyHeader& reply) {
  return reply.reply_stat == ReplyStat::kAccepted && reply.verf == internal::StartTlsVerifier();
}

}  // namespace nfsxdr

#endif  // NFSXDR_RPC_TLS_H_
