#include "nfsxdr/nfs4/internal/hold.h"

#include <cstddef>
#include <cstdint>
#include <new>

namespace nfsxdr::internal {
namespace {

ErrorCode CodeOfFailure(Cause cause) {
  switch (cause) {
    case Cause::kSizeLimit:
      return ErrorCode::kOverLimit;
    case Cause::kMemory:
    case Cause::kPages:
      return ErrorCode::kNoMemory;
    case Cause::kDescriptors:
      return ErrorCode::kNoFragments;
    case Cause::kEncoderHeld:
      return ErrorCode::kEncoderHeld;
    case Cause::kNone:
    case Cause::kShortRead:
      return ErrorCode::kUnreadData;
    default:
      return ErrorCode::kMisuse;
  }
}

}  // namespace

Cause CauseOfFailure(const Error& error) {
  switch (error.code()) {
    case ErrorCode::kOverLimit:
      return Cause::kSizeLimit;
    case ErrorCode::kNoMemory:
      return Cause::kMemory;
    case ErrorCode::kNoFragments:
      return Cause::kDescriptors;
    case ErrorCode::kOpenReservation:
    case ErrorCode::kUnfinishedBuilder:
      return Cause::kBuilderNotFinished;
    case ErrorCode::kEncoderHeld:
      return Cause::kEncoderHeld;
    case ErrorCode::kMisuse:
      return Cause::kBadArgument;
    default:
      return Cause::kBadValue;
  }
}

const char* FieldOfFailure(const Error& error) {
  if (CauseOfFailure(error) != Cause::kBadValue) return nullptr;
  const char* innermost = nullptr;
  for (const PathStep& step : error.path()) {
    if (step.name != nullptr) innermost = step.name;
  }
  return innermost;
}

Cause ShortageFor(const Output& out, size_t size) {
  if (size > out.room()) return Cause::kSizeLimit;
  const bool has_pages = out.FitPages(1, {}, 1).size != 0;
  return out.free_fragments() == 0 && (has_pages || size <= out.chunk_room()) ? Cause::kDescriptors
                                                                              : Cause::kMemory;
}

void NoteProblem(Output& out, Operation operation, uint32_t index, Effect effect, Cause cause,
                 const char* field) {
  out.SetNote({static_cast<uint8_t>(cause), static_cast<uint8_t>(effect), operation, index, field});
}

Hold::Hold(Encoder& encoder, Operation operation) : encoder_(&encoder), operation_(operation) {
  if (!out().Usable()) {
    // A server that has refused this result has said why. Another builder's failure does not
    // explain that it was left open.
    const ErrorCode code = out().error().code();
    const bool explained = code == ErrorCode::kMisuse
                               ? out().note() != nullptr
                               : code != ErrorCode::kEncoderHeld && HasNotedFailure(out());
    if (explained) status_ = StatusOfFailure(out().error());
    FailFor(out().error());
  } else if (!IsExpected()) {
    const auto expected = static_cast<Operation>(out().task().operation);
    const Cause cause = expected == operation ? Cause::kStrayBytes : Cause::kWrongResult;
    Fail(Nfsstat4::kServerfault, OpcodeIn(expected) == 0 ? Cause::kNoOperation : cause);
    // A server finds that its result is missing. A client has nothing that would.
    if ((expected & kOfArguments) != 0) out().Fail(ErrorCode::kMisuse, 0);
  } else {
    ticket_ = out().NewTicket();
    Leave();
  }
}

void Hold::Lift() {
  if (out().error().code() == ErrorCode::kEncoderHeld) {
    FailFor(out().error());
    out().error().Clear();
  }
  // Finishing the message too early has sent nothing, and so has done no harm.
  if (out().error().code() == ErrorCode::kUnfinishedBuilder) out().error().Clear();
  out().LiftHold();
  if (!marked_) ::new (&encoder_->hold_start_) Mark(encoder_->mark());
  marked_ = inside_ = true;
}

bool Hold::Enter() {
  if (status_ != Nfsstat4::kOk || !holds()) return false;
  Lift();
  if (status_ == Nfsstat4::kOk) return true;
  Leave(0);
  return false;
}

void Hold::Record(Effect effect, Cause cause, const char* field) {
  const Task& task = out().task();
  const auto open = static_cast<Operation>(task.operation);
  NoteProblem(out(), OpcodeIn(open) != 0 ? open : operation_, task.index, effect, cause, field);
  effect_ = effect;
}

void Hold::Fail(Nfsstat4 status, Cause cause, const char* field) {
  if (status_ != Nfsstat4::kOk) return;
  status_ = status;
  cause_ = cause;
  if (!inside_ && holds()) Leave(0);  // a builder that has failed takes no more, even inline
  if (cause != Cause::kNone) {
    Record(Effect::kFailed, cause, field);
  } else if (effect_ != Effect::kNone) {
    out().ClearNote();
  }
}

void Hold::FailFor(const Error& error) {
  Fail(StatusOfFailure(error), CauseOfFailure(error), FieldOfFailure(error));
}

void Hold::Remark(Effect effect, Cause cause) {
  if (status_ == Nfsstat4::kOk && effect > effect_) Record(effect, cause, nullptr);
}

Nfsstat4 Hold::End() {
  if (!inside_ && !holds()) {
    if (status_ != Nfsstat4::kOk) return status_;
    if (!HasNotedFailure(out())) Record(Effect::kFailed, Cause::kBuilderOver, nullptr);
    return Nfsstat4::kServerfault;
  }
  if (!inside_) Lift();
  inside_ = false;
  if (!out().error().ok()) FailFor(out().error());
  if (status_ == Nfsstat4::kOk) {
    out().LiftHold();
    Succeed();
  } else {
    encoder_->Truncate(encoder_->hold_start_);
    ticket_ = kNoTicket;
  }
  return status_;
}

Nfsstat4 Hold::EndArguments() {
  const bool was_open = inside_ || holds();
  const Error error = out().error();
  const Nfsstat4 status = End();
  if (status == Nfsstat4::kOk || !was_open) return status;
  if (!error.ok() && error.code() != ErrorCode::kUnfinishedBuilder) out().error() = error;
  const ErrorCode code = CodeOfFailure(cause_);
  out().Fail(code, code == ErrorCode::kUnreadData ? static_cast<uint32_t>(status) : 4);
  return status;
}

}  // namespace nfsxdr::internal
