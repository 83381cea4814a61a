#include "nfsxdr/session/client_error.h"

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
  constexpr char kDigits[] = "0123456789abcdef";
  std::string text;
  for (const unsigned char character : where) {
    if (character < ' ' || character == 0x7f) {
      text += {'\\', 'x', kDigits[character / 16], kDigits[character % 16]};
    } else {
      text += static_cast<char>(character);
    }
  }
  return {kind, text.append(": ").append(message), status};
}

}  // namespace nfsxdr
