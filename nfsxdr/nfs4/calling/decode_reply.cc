#include "nfsxdr/nfs4/calling/decode_reply.h"

#include <cstdint>

namespace nfsxdr::internal {

bool ReplyAccess::ReadHeadersApart(ReplyPlace& place, uint32_t xid, uint32_t first,
                                   ReplyOutcome& outcome) {
  Decoder decoder(Bytes(place.rest.cursor()), {.keep_unknown_enums = true});
  ReplyHeader header;
  if (!decoder.Get(header)) {
    outcome.status_ = Nfsstat4::kBadxdr;
    outcome.error_ = decoder.error();
  } else if (header.xid != xid) {
    outcome.status_ = Nfsstat4::kBadxdr;
    outcome.error_ = Error(ErrorCode::kBadValue, 0, header.xid);
    outcome.error_.Within("xid");
  } else if (!header.ok()) {
    outcome.status_ = Nfsstat4::kServerfault;
    outcome.refusal_ = header;
  } else {
    CompoundReply reply(decoder);
    if (!decoder.ok()) return Check(reply.Malformed(), 0, outcome);
    if (first != 0 && !Check(reply.Get(OpHandle<Sequence4Args>{0}), 0, outcome)) return false;
    place = {SizedCursor(CursorOf(decoder.rest())), reply.count_, reply.status_};
    return true;
  }
  outcome.successes_ = 0;
  return false;
}

bool ReplyAccess::Check(const OpStatus& status, uint32_t index, ReplyOutcome& outcome) {
  if (status.ok()) return true;
  outcome.successes_ = index;
  outcome.status_ = status.status();
  outcome.error_ = status.error();
  return false;
}

}  // namespace nfsxdr::internal
