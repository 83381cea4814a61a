#include "nfsxdr/session/client/client_error.h"

#include "nfsxdr/xdr/printable.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr {

ClientError ClientError::Of(const OpStatus& result) {
  if (!result.error().ok()) return {Kind::kBadReply, ToString(result.error())};
  return Of(result.status());
}

ClientError ClientError::Of(const ReplyOutcome& outcome) {
  if (!outcome.error().ok()) return {Kind::kBadReply, ToString(outcome.error())};
  return Of(outcome.status());
}

ClientError ClientError::Of(Nfsstat4 status) {
  if (status == Nfsstat4::kOk) return {};
  return {Kind::kRefused,
          IsDeclared(status) ? std::string(Name(status))
                             : "nfsstat4 " + std::to_string(static_cast<int32_t>(status)),
          status};
}

ClientError ClientError::Within(std::string_view where) const {
  if (ok()) return {};
  return {kind, Printable(where).append(": ").append(message), status};
}

}  // namespace nfsxdr
