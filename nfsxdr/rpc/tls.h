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

// A client's first call. It has no arguments.
inline CallHeader TlsProbe(uint32_t xid, uint32_t program, uint32_t version) {
  return {.xid = xid, .prog = program, .vers = version, .cred = {.flavor = AuthFlavor::kTls}};
}

// For a server that offers TLS, the whole reply to a call whose flavour is AuthFlavor::kTls. If it
// is ok(), send it and start the handshake; otherwise the call was not a valid probe.
inline ReplyHeader AnswerTlsProbe(const CallHeader& call) {
  if (call.proc != 0 || call.cred != OpaqueAuth{.flavor = AuthFlavor::kTls}) {
    return ReplyHeader::AuthError(call.xid, AuthStat::kBadcred);
  }
  if (call.verf != OpaqueAuth{}) return ReplyHeader::AuthError(call.xid, AuthStat::kBadverf);
  return {.xid = call.xid, .verf = internal::StartTlsVerifier()};
}

// Whether the reply to a probe invites the handshake. A server without TLS may reply with success.
inline bool OffersTls(const ReplyHeader& reply) {
  return reply.reply_stat == ReplyStat::kAccepted && reply.verf == internal::StartTlsVerifier();
}

}  // namespace nfsxdr

#endif  // NFSXDR_RPC_TLS_H_
