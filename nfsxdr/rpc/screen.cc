#include "nfsxdr/rpc/screen.h"

#include <cstdint>

namespace nfsxdr::internal {

CallVerdict ReadCallCarefully(Decoder& decoder, CallHeader& call, ReplyHeader& reply) {
  call = {};
  reply = {};
  CarefulReader& in = ReaderOf(decoder);
  if (!in.Get("xid", call.xid) || !ExpectWord<static_cast<uint32_t>(MsgType::kCall)>(in, "mtype")) {
    return CallVerdict::kDrop;
  }
  const ReplyHeader garbage = {.xid = call.xid, .accept_stat = AcceptStat::kGarbageArgs};
  if (!ExpectWord<kRpcVersion>(in, "rpcvers")) {
    const bool cut = decoder.error().code() == ErrorCode::kTruncated;
    reply = cut ? garbage : ReplyHeader::RpcMismatch(call.xid);
  } else if (!in.Get("prog", call.prog) || !in.Get("vers", call.vers) ||
             !in.Get("proc", call.proc)) {
    reply = garbage;
  } else if (!in.Get("cred", call.cred)) {
    reply = ReplyHeader::AuthError(call.xid, AuthStat::kBadcred);
  } else if (!in.Get("verf", call.verf)) {
    reply = ReplyHeader::AuthError(call.xid, AuthStat::kBadverf);
  } else {
    return CallVerdict::kServe;
  }
  return CallVerdict::kRefuse;
}

ReplyHeader RefusalOf(const CallHeader& call, const RpcService& service) {
  if (call.prog != service.program)
    return {.xid = call.xid, .accept_stat = AcceptStat::kProgUnavail};
  if (call.vers < service.versions.low || call.vers > service.versions.high) {
    return ReplyHeader::ProgMismatch(call.xid, service.versions);
  }
  return {.xid = call.xid, .accept_stat = AcceptStat::kProcUnavail};
}

}  // namespace nfsxdr::internal
