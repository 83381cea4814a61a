#include "nfsxdr/session/client/client_error.h"

#include <cerrno>
#include <utility>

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

int ClientError::ToErrno() const {
  using enum Nfsstat4;
  constexpr std::pair<Kind, int> kOfKind[] = {{Kind::kNone, 0},
                                              {Kind::kConnection, ENOTCONN},
                                              {Kind::kCancelled, ECANCELED},
                                              {Kind::kTimedOut, ETIMEDOUT},
                                              {Kind::kNoMemory, ENOMEM},
                                              {Kind::kUncertain, EIO}};
  constexpr std::pair<Nfsstat4, int> kOfStatus[] = {{kPerm, EPERM},
                                                    {kNoent, ENOENT},
                                                    {kNxio, ENXIO},
                                                    {kAccess, EACCES},
                                                    {kExist, EEXIST},
                                                    {kXdev, EXDEV},
                                                    {kNotdir, ENOTDIR},
                                                    {kIsdir, EISDIR},
                                                    {kInval, EINVAL},
                                                    {kFbig, EFBIG},
                                                    {kNospc, ENOSPC},
                                                    {kRofs, EROFS},
                                                    {kMlink, EMLINK},
                                                    {kNametoolong, ENAMETOOLONG},
                                                    {kNotempty, ENOTEMPTY},
                                                    {kDquot, EDQUOT},
                                                    {kStale, ESTALE},
                                                    {kBadhandle, ESTALE},
                                                    {kFhexpired, ESTALE},
                                                    {kSymlink, ELOOP},
                                                    {kOpenmode, EBADF},
                                                    {kNotsupp, ENOTSUP},
                                                    {kOpIllegal, ENOTSUP},
                                                    {kAttrnotsupp, ENOTSUP},
                                                    {kLockNotsupp, ENOTSUP},
                                                    {kLockRange, ENOTSUP},
                                                    {kDelay, EAGAIN},
                                                    {kGrace, EAGAIN},
                                                    {kDenied, EAGAIN},
                                                    {kLocked, EAGAIN},
                                                    {kDeadlock, EDEADLK},
                                                    {kShareDenied, EACCES},
                                                    {kWrongsec, EACCES},
                                                    {kFileOpen, EBUSY},
                                                    {kBadname, EINVAL},
                                                    {kBadchar, EINVAL},
                                                    {kBadowner, EINVAL},
                                                    {kBadtype, EINVAL},
                                                    {kWrongType, EINVAL},
                                                    {kNoxattr, ENODATA},
                                                    {kXattr2big, E2BIG},
                                                    {kMoved, EREMOTE},
                                                    {kMinorVersMismatch, EPROTONOSUPPORT}};
  for (const auto& [each, number] : kOfKind) {
    if (each == kind) return number;
  }
  for (const auto& [each, number] : kOfStatus) {
    if (each == status) return number;
  }
  return kind == Kind::kMisuse ? EINVAL : EIO;
}

ClientError ClientError::Within(std::string_view where) const {
  if (ok()) return {};
  return {kind, Printable(where).append(": ").append(message), status};
}

}  // namespace nfsxdr
