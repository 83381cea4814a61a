// ScreenCall: the checks that a server makes on a call before it reads the arguments.
#ifndef NFSXDR_RPC_SCREEN_H_
#define NFSXDR_RPC_SCREEN_H_

#include <cstdint>

#include "nfsxdr/proto/rpc.h"
#include "nfsxdr/rpc/header.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// The RPC program that a server offers.
struct RpcService {
  uint32_t program{};         // its number, such as 100003 for NFS
  VersionRange versions{};    // the lowest and the highest version served
  uint32_t last_procedure{};  // procedures are numbered from 0 to this
};

// What a server is to do with a message, as ScreenCall() decides.
enum class CallVerdict : uint8_t {
  kServe,   // send the reply header, and then the procedure's results
  kRefuse,  // send the reply header alone
  kDrop,    // not a call, or too short to tell: there is nothing to send
};

namespace internal {

struct CarefulCall {
  CallVerdict verdict = CallVerdict::kRefuse;
  CallHeader call;
  ReplyHeader refusal;
};

// Reads the header field by field, so that a fault gets the reply that names it.
NFSXDR_COLD CarefulCall ReadCallCarefully(Decoder& decoder);

NFSXDR_COLD ReplyHeader RefusalOf(uint32_t xid, uint32_t prog, uint32_t vers,
                                  const RpcService& service);

}  // namespace internal

// Decodes a call's header into `call`, which borrows the message, and checks it against `service`.
// Sets `reply` to the header that answers it. With kServe, `decoder` stands at the arguments. If
// the header was malformed, decoder.error() says how. It does not judge the credential.
[[nodiscard]] NFSXDR_INLINE CallVerdict ScreenCall(Decoder& decoder, const RpcService& service,
                                                   CallHeader& call, ReplyHeader& reply) {
  const bool read = internal::ReaderOf(decoder).TryFlat(
      [&](internal::FlatReader& flat) NFSXDR_INLINE_LAMBDA { return flat.GetArm(nullptr, call); });
  if (NFSXDR_UNLIKELY(!read)) {
    // Through copies, so that the caller's headers can live in registers.
    const internal::CarefulCall careful = internal::ReadCallCarefully(decoder);
    call = careful.call;
    reply = careful.refusal;
    if (careful.verdict != CallVerdict::kServe) return careful.verdict;
  }
  if (NFSXDR_UNLIKELY(call.prog != service.program || call.vers < service.versions.low ||
                      call.vers > service.versions.high || call.proc > service.last_procedure)) {
    reply = internal::RefusalOf(call.xid, call.prog, call.vers, internal::Detached(service));
    return CallVerdict::kRefuse;
  }
  reply = {.xid = call.xid};
  return CallVerdict::kServe;
}

}  // namespace nfsxdr

#endif  // NFSXDR_RPC_SCREEN_H_
