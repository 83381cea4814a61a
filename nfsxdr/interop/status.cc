#include "nfsxdr/interop/status.h"

#include <cstdint>
#include <string>

#include "absl/strings/cord.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr {
namespace {

using absl::StatusCode;

// Names the payload that holds the nfsstat4, in decimal.
constexpr char kNfsstat4Payload[] = "nfsxdr/nfsstat4";

template <class Enum>
std::string NameOrNumber(const char* type, Enum value) {
  if (IsDeclared(value)) return std::string(Name(value));
  return absl::StrCat(type, " ", static_cast<int32_t>(value));
}

StatusCode CodeOf(ErrorCode code) {
  switch (code) {
    case ErrorCode::kOk:
      return StatusCode::kOk;
    case ErrorCode::kTruncated:
    case ErrorCode::kTooLong:
    case ErrorCode::kBadBool:
    case ErrorCode::kBadEnum:
    case ErrorCode::kNoArm:
    case ErrorCode::kBadPadding:
    case ErrorCode::kTrailingBytes:
    case ErrorCode::kBadValue:
      return StatusCode::kInvalidArgument;
    case ErrorCode::kOverLimit:
    case ErrorCode::kNoMemory:
    case ErrorCode::kNoFragments:
      return StatusCode::kResourceExhausted;
    case ErrorCode::kOpenReservation:
    case ErrorCode::kMisuse:
    case ErrorCode::kUnfinishedBuilder:
    case ErrorCode::kEncoderHeld:
    case ErrorCode::kLateWrite:
      return StatusCode::kFailedPrecondition;
    case ErrorCode::kWrongOperation:
    case ErrorCode::kMissingResult:
    case ErrorCode::kSegmentGap:
    case ErrorCode::kSegmentOverlap:
    case ErrorCode::kSegmentOverflow:
    case ErrorCode::kSegmentOutsideRequest:
    case ErrorCode::kUnknownSegment:
    case ErrorCode::kUnreadData:
      return StatusCode::kDataLoss;
  }
  return StatusCode::kUnknown;
}

StatusCode CodeOf(Nfsstat4 status) {
  switch (status) {
    case Nfsstat4::kOk:
      return StatusCode::kOk;
    case Nfsstat4::kNoent:
    case Nfsstat4::kNxio:
    case Nfsstat4::kStale:
    case Nfsstat4::kFhexpired:
    case Nfsstat4::kNoxattr:
      return StatusCode::kNotFound;
    case Nfsstat4::kExist:
    case Nfsstat4::kClidInuse:
      return StatusCode::kAlreadyExists;
    case Nfsstat4::kPerm:
    case Nfsstat4::kAccess:
    case Nfsstat4::kRofs:
    case Nfsstat4::kWrongCred:
    case Nfsstat4::kPartnerNoAuth:
    case Nfsstat4::kOffloadDenied:
      return StatusCode::kPermissionDenied;
    case Nfsstat4::kWrongsec:
      return StatusCode::kUnauthenticated;
    case Nfsstat4::kInval:
    case Nfsstat4::kNametoolong:
    case Nfsstat4::kBadhandle:
    case Nfsstat4::kBadCookie:
    case Nfsstat4::kBadtype:
    case Nfsstat4::kBadxdr:
    case Nfsstat4::kBadowner:
    case Nfsstat4::kBadchar:
    case Nfsstat4::kBadname:
    case Nfsstat4::kBadlabel:
    case Nfsstat4::kBadiomode:
    case Nfsstat4::kBadlayout:
    case Nfsstat4::kOpIllegal:
      return StatusCode::kInvalidArgument;
    case Nfsstat4::kFbig:
    case Nfsstat4::kBadRange:
    case Nfsstat4::kXattr2big:
      return StatusCode::kOutOfRange;
    case Nfsstat4::kNospc:
    case Nfsstat4::kDquot:
    case Nfsstat4::kMlink:
    case Nfsstat4::kResource:
    case Nfsstat4::kToosmall:
    case Nfsstat4::kReqTooBig:
    case Nfsstat4::kRepTooBig:
    case Nfsstat4::kRepTooBigToCache:
    case Nfsstat4::kTooManyOps:
      return StatusCode::kResourceExhausted;
    case Nfsstat4::kNotsupp:
    case Nfsstat4::kAttrnotsupp:
    case Nfsstat4::kLockNotsupp:
    case Nfsstat4::kUnionNotsupp:
    case Nfsstat4::kPartnerNotsupp:
    case Nfsstat4::kMinorVersMismatch:
    case Nfsstat4::kUnknownLayouttype:
    case Nfsstat4::kHashAlgUnsupp:
    case Nfsstat4::kEncrAlgUnsupp:
      return StatusCode::kUnimplemented;
    case Nfsstat4::kDelay:
    case Nfsstat4::kGrace:
    case Nfsstat4::kLayouttrylater:
    case Nfsstat4::kRecallconflict:
    case Nfsstat4::kBackChanBusy:
      return StatusCode::kUnavailable;
    case Nfsstat4::kDenied:
    case Nfsstat4::kLocked:
    case Nfsstat4::kShareDenied:
    case Nfsstat4::kDeadlock:
      return StatusCode::kAborted;
    case Nfsstat4::kIo:
    case Nfsstat4::kServerfault:
      return StatusCode::kInternal;
    default:
      // The rest say that a file, a session or some other state does not allow the operation.
      return IsDeclared(status) ? StatusCode::kFailedPrecondition : StatusCode::kUnknown;
  }
}

StatusCode CodeOf(AcceptStat stat) {
  switch (stat) {
    case AcceptStat::kSuccess:
      return StatusCode::kOk;
    case AcceptStat::kProgUnavail:
    case AcceptStat::kProgMismatch:
    case AcceptStat::kProcUnavail:
      return StatusCode::kUnimplemented;
    case AcceptStat::kGarbageArgs:
      return StatusCode::kInvalidArgument;
    case AcceptStat::kSystemErr:
      return StatusCode::kInternal;
  }
  return StatusCode::kUnknown;
}

absl::Status NfsFailure(Nfsstat4 status, const std::string& prefix) {
  absl::Status result(CodeOf(status), prefix + NameOrNumber("nfsstat4", status));
  // Not a temporary: Cord's constructor for those does not link between clang 18 and g++.
  const std::string number = absl::StrCat(static_cast<int32_t>(status));
  result.SetPayload(kNfsstat4Payload, absl::Cord(number));
  return result;
}

std::string SupportedVersions(const ReplyHeader& reply) {
  return absl::StrCat(": the server has versions ", reply.supported.low, " to ",
                      reply.supported.high);
}

}  // namespace

absl::Status ToStatus(const Error& error) {
  return error.ok() ? absl::OkStatus() : absl::Status(CodeOf(error.code()), ToString(error));
}

absl::Status ToStatus(const LayoutError& error) {
  return error.ok() ? absl::OkStatus() : absl::InvalidArgumentError(ToString(error));
}

absl::Status ToStatus(Nfsstat4 status) {
  return status == Nfsstat4::kOk ? absl::OkStatus() : NfsFailure(status, "");
}

absl::Status ToStatus(const OpStatus& result) {
  if (result.ok()) return absl::OkStatus();
  if (!result.error().ok()) return ToStatus(result.error());
  return NfsFailure(result.status(), result.executed() ? "" : "not executed, after ");
}

absl::Status ToStatus(const ReplyHeader& reply) {
  if (reply.ok()) return absl::OkStatus();
  if (reply.reply_stat == ReplyStat::kAccepted) {
    std::string message = NameOrNumber("accept_stat", reply.accept_stat);
    if (reply.accept_stat == AcceptStat::kProgMismatch) message += SupportedVersions(reply);
    return {CodeOf(reply.accept_stat), message};
  }
  const std::string rejection = NameOrNumber("reject_stat", reply.reject_stat);
  if (reply.reject_stat == RejectStat::kRpcMismatch) {
    return absl::UnimplementedError(rejection + SupportedVersions(reply));
  }
  return absl::UnauthenticatedError(
      absl::StrCat(rejection, ": ", NameOrNumber("auth_stat", reply.auth_stat)));
}

absl::Status ToStatus(const ReplyOutcome& outcome) {
  if (outcome.ok()) return absl::OkStatus();
  if (!outcome.error().ok()) return ToStatus(outcome.error());
  if (const auto& refusal = outcome.refusal()) return ToStatus(*refusal);
  return NfsFailure(outcome.status(), absl::StrCat("operation ", outcome.successes(), ": "));
}

std::optional<Nfsstat4> Nfsstat4Of(const absl::Status& status) {
  if (status.ok()) return Nfsstat4::kOk;
  const auto payload = status.GetPayload(kNfsstat4Payload);
  int32_t number = 0;
  if (!payload.has_value() || !absl::SimpleAtoi(std::string(*payload), &number))
    return std::nullopt;
  return static_cast<Nfsstat4>(number);
}

}  // namespace nfsxdr
