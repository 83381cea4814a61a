#include "nfsxdr/nfs4/decode_reply.h"

#include <cstdint>

namespace nfsxdr::internal {

CompoundReply ReplyAccess::Open(Decoder& decoder, uint32_t xid, ReplyOutcome& outcome) {
  ReplyHeader header;
  ReaderOf(decoder).options().keep_unknown_enums = true;
  if (NFSXDR_UNLIKELY(!decoder.Get(header))) {
    outcome.status_ = Nfsstat4::kBadxdr;
    outcome.error_ = decoder.error();
  } else if (NFSXDR_UNLIKELY(header.xid != xid)) {
    outcome.status_ = Nfsstat4::kBadxdr;
    outcome.error_ = Error(ErrorCode::kBadValue, 0, header.xid);
    outcome.error_.Within("xid");
  } else if (NFSXDR_UNLIKELY(!header.ok())) {
    outcome.status_ = Nfsstat4::kServerfault;
    outcome.refusal_ = header;
  }
  return CompoundReply(decoder);
}

void ReplyAccess::Note(OpStatus status, ReplyOutcome& outcome) {
  if (status.ok()) {
    ++outcome.successes_;
  } else {
    outcome.status_ = status.status();
    outcome.error_ = status.error();
  }
}

}  // namespace nfsxdr::internal
