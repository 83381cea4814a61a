#include "nfsxdr/nfs4/serving/compound_server.h"

#include <cstddef>
#include <cstdint>
#include <new>
#include <optional>
#include <utility>

namespace nfsxdr::internal {

template <class Program>
BasicCompoundServer<Program>::BasicCompoundServer(Decoder& request, Encoder& reply,
                                                  const FlatStart& start)
    : in_(ReaderOf(request)),
      reply_(reply),
      out_(WriterOf(reply)),
      options_{.write_verifier = start.write_verifier},
      outer_limit_(start.outer_limit),
      limit_(reply.limit()),
      start_offset_(start.offset),
      status_at_(start.status_at),
      count_at_(start.status_at + 8 + Padded(start.tag.size())),
      tag_(start.tag),
      minor_version_(start.at.minor_version),
      count_(start.at.count),
      cache_this_(start.cache_this),
      cache_binds_(start.cache_binds) {
  ExpectNoBuilder();
}

template <class Program>
BasicCompoundServer<Program>::BasicCompoundServer(Decoder& request, Encoder& reply,
                                                  const CompoundServerOptions& options)
    : in_(ReaderOf(request)),
      reply_(reply),
      out_(WriterOf(reply)),
      options_(options),
      outer_limit_(reply.limit()),
      limit_(outer_limit_),
      start_offset_(reply.size()) {
  ExpectNoBuilder();
  header_is_flat_ = false;
  new (&header_start_) Mark(reply_.mark());
  if (!ReadHeader()) {
    status_ = in_.error().ok() ? Nfsstat4::kMinorVersMismatch : Nfsstat4::kBadxdr;
    count_ = 0;
  }
  const size_t first_failure = count_ != 0 ? Rules::FailureSize(PeekOpcode()) : 0;
  if (!PutHeader(tag_) || !out_.HasRoomFor(first_failure)) {
    if (status_ == Nfsstat4::kOk) status_ = TooBigStatus();
    NoteProblem(out_, Program::kHasCallbackIdent ? kOfCallback : 0, 0, Effect::kFailed,
                reply_.ok() ? ShortageFor(out_, first_failure) : CauseOfFailure(reply_.error()));
    if (!reply_.ok()) {
      reply_.Truncate(header_start_);
      PutHeader({});
    }
  }
  if (status_ != Nfsstat4::kOk) stage_ = Stage::kOver;
}

template <class Program>
bool BasicCompoundServer<Program>::ReadHeader() {
  uint32_t callback_ident = 0;
  return in_.Get("tag", tag_) && in_.Get("minorversion", minor_version_) &&
         ServesMinorVersion(minor_version_, options_.min_minor_version,
                            options_.max_minor_version) &&
         (!Program::kHasCallbackIdent || in_.Get("callback_ident", callback_ident)) &&
         in_.Get("argarray", count_);
}

template <class Program>
bool BasicCompoundServer<Program>::PutHeader(const Bytes& tag) {
  status_at_ = out_.Take(4);
  reply_.Put("tag", tag);
  count_at_ = out_.Take(4);
  if (count_at_ == nullptr) return false;
  StoreWord(status_at_, static_cast<uint32_t>(Nfsstat4::kServerfault));
  StoreWord(count_at_, uint32_t{0});
  return true;
}

template <class Program>
void BasicCompoundServer<Program>::MoveTo(uint32_t index, Opcode running, Nfsstat4 status) {
  answered_ = index;
  status_ = status;
  ::new (&op_) ArgOp(running);
  stage_ = status != Nfsstat4::kOk       ? Stage::kOver
           : running != Opcode::kIllegal ? Stage::kRunning
                                         : Stage::kBetween;
}

template <class Program>
bool BasicCompoundServer<Program>::HasMore() {
  if (stage_ > Stage::kOver) EndForgotten();
  return stage_ != Stage::kOver && answered_ != count_;
}

template <class Program>
const typename Program::ArgOp* BasicCompoundServer<Program>::Next() {
  if (!HasMore()) return nullptr;
  const Nfsstat4 status = Admit();
  if (status == Nfsstat4::kOk) return &op_;
  Fail(status);
  return nullptr;
}

// Leaves in op_ at least the opcode under which to answer.
template <class Program>
Nfsstat4 BasicCompoundServer<Program>::Admit() {
  stage_ = Stage::kRunning;
  const Opcode opcode = PeekOpcode();
  const OpFacts& facts = Rules::Facts(opcode);
  if (in_.remaining() >= 4 && minor_version_ < facts.minor_version) {
    op_ = ArgOp(Opcode::kIllegal);
    return Nfsstat4::kOpIllegal;
  }
  if (!in_.GetElement(answered_, op_)) {
    in_.error().Within("argarray");
    op_ = ArgOp(opcode);
    return Nfsstat4::kBadxdr;
  }
  if (const Nfsstat4 status = Rules::Screen(op_, facts, {minor_version_, answered_, count_});
      status != Nfsstat4::kOk)
    return status;
  if (facts.room_to_run == 0) return Nfsstat4::kOk;
  const size_t needed = RoomToRun(
      facts, answered_ + 1 < count_ && static_cast<NfsOpnum4>(PeekOpcode()) == NfsOpnum4::kGetfh);
  return HasRoomFor(needed) ? Nfsstat4::kOk : NoRoomFor(needed);
}

template <class Program>
Nfsstat4 BasicCompoundServer<Program>::ApplySessionLimits(const ChannelAttrs4& channel,
                                                          bool cache_this) {
  const SessionLimits limits(channel, cache_this,
                             in_.offset() + in_.remaining() + options_.request_overhead, count_);
  if (limits.status != Nfsstat4::kOk) return limits.status;
  cache_this_ = cache_this;
  const size_t limit = limits.reply_size - Min(limits.reply_size, options_.reply_overhead);
  if (limit < limit_) {
    out_.SetLimit(limit_ = limit);
    cache_binds_ = limits.cache_binds;
  }
  constexpr size_t kSequenceResult = 4 + kMaxEncodedSize<typename Program::SequenceRes>;
  return HasRoomFor(kSequenceResult) ? Nfsstat4::kOk : NoRoomFor(kSequenceResult);
}

template <class Program>
size_t BasicCompoundServer<Program>::RoomForNextFailure() const {
  return answered_ + 1 < count_ ? Rules::FailureSize(PeekOpcode()) : 0;
}

template <class Program>
bool BasicCompoundServer<Program>::HasRoomFor(size_t size) const {
  return size <= out_.room() && out_.HasRoomFor(size, RoomForNextFailure());
}

template <class Program>
Nfsstat4 BasicCompoundServer<Program>::TooBigStatus() const {
  if (minor_version_ == 0) return Nfsstat4::kResource;
  return cache_binds_ ? Nfsstat4::kRepTooBigToCache : Nfsstat4::kRepTooBig;
}

template <class Program>
Encoder& BasicCompoundServer<Program>::BeginResult() {
  if (stage_ == Stage::kRunning) {
    Open();
    reply_.Put(Nfsstat4::kOk);
    Expect(out_, ResultFor(op_.argop()), answered_);
    return reply_;
  }
  // What the caller now writes must not reach the wire.
  if (stage_ == Stage::kBuilding) {
    Note(Cause::kResultNotEnded);
  } else if (stage_ != Stage::kDiscarding && end_offset_ == 0) {
    NoteNoOperation();
    new (&result_start_) Mark(reply_.mark());
    stage_before_discarding_ = std::exchange(stage_, Stage::kDiscarding);
  }
  out_.Fail(ErrorCode::kMisuse, 0);
  return reply_;
}

template <class Program>
void BasicCompoundServer<Program>::EndDiscarding() {
  reply_.Truncate(result_start_);
  stage_ = stage_before_discarding_;
}

template <class Program>
void BasicCompoundServer<Program>::EndResult(Nfsstat4 status) {
  if (stage_ == Stage::kRunning && (status == Nfsstat4::kOk || status == Nfsstat4::kServerfault))
    return Fault(Cause::kResultNotBegun);
  if (status != Nfsstat4::kOk || stage_ != Stage::kBuilding) return Fail(status);
  if (out_.held()) return Fault(Cause::kBuilderNotFinished);
  if (reply_.ok()) {
    const Task& task = out_.task();
    if (task.end != 0 && task.end != out_.size()) return Fault(Cause::kStrayBytes);
    if (task.begin == out_.size()) {
      // The caller may have passed over a builder's failure.
      if (CurrentProblem().is_mistake()) return Fail(Nfsstat4::kServerfault);
      if (Rules::HasResultBody(op_.argop())) return Fault(Cause::kEmptyResult);
    }
  }
  Close(status);
}

template <class Program>
void BasicCompoundServer<Program>::EndForgotten() {
  if (stage_ == Stage::kDiscarding) return EndDiscarding();
  if (stage_ == Stage::kRunning) return Fault(Cause::kUnanswered);
  Fault(out_.held() ? Cause::kBuilderNotFinished : Cause::kResultNotEnded);
}

// Starts a result that may use all the room there is, but for the next operation's failure.
template <class Program>
void BasicCompoundServer<Program>::Open() {
  new (&result_start_) Mark(reply_.mark());
  stage_ = Stage::kBuilding;
  reply_.Put(op_.argop());
  const size_t next = RoomForNextFailure();
  if (next == 0 || !reply_.ok()) return;
  withholding_ = out_.Withhold(next, withheld_);
  if (!withholding_)
    out_.Fail(out_.chunk_room() >= next ? ErrorCode::kNoFragments : ErrorCode::kNoMemory, next);
  out_.SetLimit(limit_ - Min(limit_, next));
}

template <class Program>
void BasicCompoundServer<Program>::EndOpen() {
  if (withholding_) out_.Release(withheld_);
  withholding_ = false;
  ExpectNoBuilder();
  out_.SetLimit(limit_);
}

template <class Program>
void BasicCompoundServer<Program>::Close(Nfsstat4 status) {
  if (!reply_.ok() || out_.size() > out_.limit()) {
    if (reply_.ok()) Note(Cause::kSizeLimit);
    return Fail(reply_.ok() ? Nfsstat4::kRepTooBig : Nfsstat4::kServerfault);
  }
  EndOpen();
  ++answered_;
  status_ = status;
  stage_ = status == Nfsstat4::kOk ? Stage::kBetween : Stage::kOver;
}

template <class Program>
void BasicCompoundServer<Program>::CancelResult() {
  if (stage_ == Stage::kDiscarding) EndDiscarding();
  if (stage_ != Stage::kBuilding) return;
  // A mistake is still worth knowing, and the caller may yet send the SERVERFAULT that it caused.
  if (const Problem noted = CurrentProblem(); noted && !noted.is_mistake()) out_.ClearNote();
  DropResult();
}

template <class Program>
void BasicCompoundServer<Program>::DropResult() {
  EndOpen();
  reply_.Truncate(result_start_);
  stage_ = Stage::kRunning;
}

template <class Program>
void BasicCompoundServer<Program>::ReplyWithWrongType() {
  Fault(stage_ == Stage::kBuilding ? Cause::kResultNotEnded : Cause::kWrongResult);
}

// Of the operation that is being answered.
template <class Program>
Problem BasicCompoundServer<Program>::CurrentProblem() const {
  if (out_.note() == nullptr || out_.note()->index != answered_) return {};
  return out_.note()->operation == ResultFor(op_.argop()) ? problem() : Problem();
}

template <class Program>
void BasicCompoundServer<Program>::Note(Cause cause, const char* field) {
  NoteProblem(out_, ResultFor(op_.argop()), answered_, Effect::kFailed, cause, field);
}

template <class Program>
void BasicCompoundServer<Program>::NoteNoOperation() {
  if (HasNotedFailure(out_)) return;
  const bool knows_last = answered_ != 0 && op_.argop() != Opcode::kIllegal;
  NoteProblem(out_, ResultFor(knows_last ? op_.argop() : Opcode{}), knows_last ? answered_ - 1 : 0,
              Effect::kIgnored, Cause::kNoOperation);
}

template <class Program>
Nfsstat4 BasicCompoundServer<Program>::NoRoomFor(size_t size) {
  Note(ShortageFor(out_, size + RoomForNextFailure()));
  return TooBigStatus();
}

template <class Program>
void BasicCompoundServer<Program>::Fault(Cause cause) {
  if (stage_ == Stage::kRunning || stage_ == Stage::kBuilding) Note(cause);
  Fail(Nfsstat4::kServerfault);
}

template <class Program>
void BasicCompoundServer<Program>::Fail(Nfsstat4 status) {
  if (stage_ == Stage::kDiscarding) return EndDiscarding();
  if (stage_ != Stage::kRunning && stage_ != Stage::kBuilding) return NoteNoOperation();
  if (status == Nfsstat4::kOk) return Fault(Cause::kOkAsFailure);
  const Effect noted = CurrentProblem().effect;
  if (noted != Effect::kNone && noted != Effect::kFailed) out_.ClearNote();
  if (stage_ == Stage::kBuilding) {
    if (const Error& error = reply_.error(); !error.ok()) {
      // The Encoder knows best why a builder got nowhere.
      if (IsLackOfRoom(error) && status == Nfsstat4::kServerfault) status = Nfsstat4::kRepTooBig;
      if (error.code() == ErrorCode::kMisuse) status = Nfsstat4::kServerfault;
      if (noted != Effect::kFailed && (status == Nfsstat4::kServerfault || IsTooBig(status))) {
        Note(CauseOfFailure(error), FieldOfFailure(error));
      }
    }
    DropResult();
  }
  if (IsTooBig(status)) status = TooBigStatus();

  // RFC 5661 §2.10.6.4: SEQUENCE may fail even if that passes the session's limit.
  if (answered_ == 0) out_.SetLimit(outer_limit_);
  const Mark start = reply_.mark();
  PutFailure(status);
  if (!reply_.ok()) {
    Note(CauseOfFailure(reply_.error()));
    reply_.Truncate(start);
    PutFailure(TooBigStatus());
  }
  ++answered_;
  stage_ = Stage::kOver;
}

template <class Program>
void BasicCompoundServer<Program>::PutFailure(Nfsstat4 status) {
  status_ = status;
  reply_.Put(op_.argop());
  Rules::PutFailure(reply_, op_.argop(), status);
}

template <class Program>
void BasicCompoundServer<Program>::Replay(const Bytes& stored) {
  Decoder results(stored);
  Nfsstat4 stored_status{};
  if (stage_ != Stage::kRunning || answered_ != 0 || !results.Get(stored_status) ||
      stored.size() % 4 != 0) {
    return Fault(Cause::kBadReplay);
  }
  if (header_is_flat_) {
    out_.AdvanceTo(status_at_);
  } else {
    reply_.Truncate(header_start_);
  }
  // It met the session's limits when it was first sent.
  out_.SetLimit(outer_limit_);
  const Mark start = reply_.mark();
  if (!reply_.PutFixedOpaque(stored)) {
    Note(CauseOfFailure(reply_.error()));
    reply_.Truncate(start);
    PutHeader(tag_);
    return Fail(Nfsstat4::kRepTooBig);
  }
  status_ = stored_status;
  count_at_ = nullptr;
  stage_ = Stage::kOver;
}

template <class Program>
bool BasicCompoundServer<Program>::Finish() {
  if (stage_ > Stage::kOver) EndForgotten();
  out_.task().operation = 0;
  stage_ = Stage::kOver;
  if (count_at_ != nullptr) {
    StoreWord(status_at_, static_cast<uint32_t>(status_));
    StoreWord(count_at_, answered_);
  }
  end_offset_ = out_.size();
  out_.SetLimit(outer_limit_);
  return reply_.ok();
}

template <class Program>
std::optional<size_t> BasicCompoundServer<Program>::CopyReplyTo(std::span<std::byte> storage) {
  if (end_offset_ == 0 || end_offset_ - start_offset_ > storage.size() || !reply_.Finish())
    return std::nullopt;
  const size_t size = end_offset_ - start_offset_;
  const Bytes results = out_.buf().bytes().Slice(out_.state().framing + start_offset_, size);
  if (results.size() != size) return std::nullopt;
  return results.CopyTo(storage);
}

template class BasicCompoundServer<Nfs4Program>;
template class BasicCompoundServer<CallbackProgram>;

}  // namespace nfsxdr::internal
