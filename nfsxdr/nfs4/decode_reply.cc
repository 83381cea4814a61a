#include "nfsxdr/nfs4/decode_reply.h"

#include <cstdint>

namespace nfsxdr::internal {

bool ReplyAccess::Open(Decoder& decoder, uint32_t xid, ReplyOutcome& outcome) {
  ReplyHeader header;
  ReaderOf(decoder).options().keep_unknown_enums = true;
  if (!decoder.Get(header)) {
    outcome.error_ = decoder.error();
  } else if (header.xid != xid) {
    outcome.error_ = Error(ErrorCode::kBadValue, 0, header.xid);
    outcome.error_.Within("xid");
  } else if (header.ok()) {
    return true;
  } else {
    outcome.refusal_ = header;
  }
  outcome.status_ = outcome.refusal_ ? Nfsstat4::kServerfault : Nfsstat4::kBadxdr;
  return false;
}

void ReplyAccess::Note(const OpStatus& status, ReplyOutcome& outcome) {
  if (status.ok()) {
    ++outcome.successes_;
  } else {
    outcome.status_ = status.status();
    outcome.error_ = status.error();
  }
}

}  // namespace nfsxdr::internal
