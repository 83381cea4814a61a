#include "nfsxdr/rpc/screen.h"

#include <cstdint>

namespace nfsxdr::internal {

CarefulCall ReadCallCarefully(Decoder& decoder) {
  CarefulCall result;
  auto& [verdict, call, refusal] = result;
  CarefulReader& in = ReaderOf(decoder);
  if (!in.Get("xid", call.xid) || !ExpectWord<static_cast<uint32_t>(MsgType::kCall)>(in, "mtype")) {
    verdict = CallVerdict::kDrop;
    return result;
  }
  const ReplyHeader garbage = {.xid = call.xid, .accept_stat = AcceptStat::kGarbageArgs};
  if (!ExpectWord<kRpcVersion>(in, "rpcvers")) {
    const bool cut = decoder.error().code() == ErrorCode::kTruncated;
    refusal = cut ? garbage : ReplyHeader::RpcMismatch(call.xid);
  } else if (!in.Get("prog", call.prog) || !in.Get("vers", call.vers) ||
             !in.Get("proc", call.proc)) {
    refusal = garbage;
  } else if (!in.Get("cred", call.cred)) {
    refusal = ReplyHeader::AuthError(call.xid, AuthStat::kBadcred);
  } else if (!in.Get("verf", call.verf)) {
    refusal = ReplyHeader::AuthError(call.xid, AuthStat::kBadverf);
  } else {
    verdict = CallVerdict::kServe;
  }
  return result;
}

ReplyHeader RefusalOf(uint32_t xid, uint32_t prog, uint32_t vers, const RpcService& service) {
  if (prog != service.program) return {.xid = xid, .accept_stat = AcceptStat::kProgUnavail};
  if (vers < service.versions.low || vers > service.versions.high) {
    return ReplyHeader::ProgMismatch(xid, service.versions);
  }
  return {.xid = xid, .accept_stat = AcceptStat::kProcUnavail};
}

}  // namespace nfsxdr::internal
