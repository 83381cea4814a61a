// What a server that has TLS does with a call that comes in clear text (RFC 9289 §4.1).
#ifndef NFSXDR_SERVER_INTERNAL_CLEAR_TEXT_H_
#define NFSXDR_SERVER_INTERNAL_CLEAR_TEXT_H_

#include <cstddef>
#include <optional>
#include <span>

#include "nfsxdr/nfsxdr.h"
#include "nfsxdr/rpc/tls.h"

namespace nfsxdr::internal::serving {

// The whole reply, or nothing if the call is to be served as usual. NULL always is, and so is a
// call whose header is at fault, since it gets no further.
inline std::optional<ReplyHeader> AnswerClearText(std::span<const std::byte> request,
                                                  bool may_start_tls, bool allows_files) {
  Decoder in{Bytes(request)};
  CallHeader call;
  if (!in.Get(call)) return std::nullopt;
  if (call.cred.flavor == AuthFlavor::kTls && may_start_tls) return AnswerTlsProbe(call);
  if (call.cred.flavor == AuthFlavor::kTls || call.proc == 0 || allows_files) return std::nullopt;
  return ReplyHeader::AuthError(call.xid, AuthStat::kTooweak);
}

}  // namespace nfsxdr::internal::serving

#endif  // NFSXDR_SERVER_INTERNAL_CLEAR_TEXT_H_
