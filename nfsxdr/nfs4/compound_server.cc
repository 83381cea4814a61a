#include "nfsxdr/nfs4/compound_server.h"

#include <cstddef>
#include <cstdint>
#include <new>
#include <optional>
#include <type_traits>

namespace nfsxdr {

template <class Program>
BasicCompoundServer<Program>::BasicCompoundServer(Decoder& request, Encoder& reply,
                                                  const internal::CompoundProgress& progress,
                                                  Opcode running)
    : in_(internal::ReaderOf(request)),
      reply_(reply),
      out_(internal::WriterOf(reply)),
      outer_limit_(progress.outer_limit),
      limit_(reply.limit()),
      start_offset_(progress.start_offset),
      status_at_(progress.status_at),
      count_at_(progress.status_at + 8 + internal::Padded(progress.tag.size())),
      tag_(progress.tag),
      minor_version_(progress.at.minor_version),
      count_(progress.at.count),
      answered_(progress.at.index),
      status_(progress.status),
      cache_this_(progress.cache_this),
      cache_binds_(progress.cache_binds),
      op_(running) {
  if (running != Opcode::kIllegal) stage_ = Stage::kRunning;
  if (status_ != Nfsstat4::kOk) stage_ = Stage::kOver;
}

template <class Program>
void BasicCompoundServer<Program>::Start() {
  header_is_flat_ = false;
  new (&header_start_) Mark(reply_.mark());
  if (!ReadHeader(in_)) {
    status_ = in_.error().ok() ? Nfsstat4::kMinorVersMismatch : Nfsstat4::kBadxdr;
    count_ = 0;
  }
  const size_t first_failure = count_ != 0 ? Rules::FailureSize(PeekOpcode()) : 0;
  if (!PutHeader(tag_) || !out_.HasRoomFor(first_failure)) {
    if (status_ == Nfsstat4::kOk) status_ = TooBigStatus();
    if (!reply_.ok()) {
      reply_.Truncate(header_start_);
      PutHeader({});
    }
  }
  if (status_ != Nfsstat4::kOk) stage_ = Stage::kOver;
}

template <class Program>
bool BasicCompoundServer<Program>::PutHeader(const Bytes& tag) {
  status_at_ = out_.Take(4);
  reply_.Put("tag", tag);
  count_at_ = out_.Take(4);
  if (count_at_ == nullptr) return false;
  internal::StoreWord(status_at_, static_cast<uint32_t>(Nfsstat4::kServerfault));
  internal::StoreWord(count_at_, uint32_t{0});
  return true;
}

template <class Program>
typename Program::Opcode BasicCompoundServer<Program>::PeekOpcode() const {
  internal::Cursor at = in_.cursor();
  if (NFSXDR_LIKELY(at.window() >= 4))
    return static_cast<Opcode>(internal::LoadWord<uint32_t>(at.pos));
  if (at.size() < 4) return Opcode::kIllegal;
  std::byte word[4];
  at.CopyOut(word, sizeof word);
  return static_cast<Opcode>(internal::LoadWord<uint32_t>(word));
}

// A WRITE whose data runs on into other fragments, as it nearly always does in pages.
template <class Program>
bool BasicCompoundServer<Program>::TryPagedWrite() {
  if constexpr (std::is_same_v<Program, internal::Nfs4Program>) {
    internal::FlatReader flat = in_.Flat();
    Opcode opcode{};
    if (!flat.Claim(4 + kMinEncodedSize<Write4Args>) || !flat.Get(nullptr, opcode) ||
        opcode != Opcode::kWrite) {
      return false;
    }
    Write4Args& write = op_.emplace_write();
    uint32_t size = 0;
    return flat.Get(nullptr, write.stateid) && flat.Get(nullptr, write.offset) &&
           flat.Get(nullptr, write.stable) && flat.Word(size) &&
           internal::RunsAsItIs(write, position(), out_.window()) &&
           in_.TryOpaqueBodyAt(flat.pos(), size, write.data);
  }
  return false;
}

template <class Program>
const typename Program::ArgOp* BasicCompoundServer<Program>::NextCarefully() {
  if (stage_ == Stage::kOver) return nullptr;
  if (stage_ == Stage::kBetween && TryPagedWrite()) {
    stage_ = Stage::kRunning;
    return &op_;
  }
  // If the last operation is still open, the caller forgot to answer it.
  const Nfsstat4 status = stage_ == Stage::kBetween ? Admit() : Nfsstat4::kServerfault;
  if (status == Nfsstat4::kOk) return &op_;
  Fail(status);
  return nullptr;
}

// Leaves in op_ at least the opcode under which to answer.
template <class Program>
Nfsstat4 BasicCompoundServer<Program>::Admit() {
  stage_ = Stage::kRunning;
  const Opcode opcode = PeekOpcode();
  if (in_.remaining() >= 4 && minor_version_ < Rules::Facts(opcode).minor_version) {
    op_ = ArgOp(Opcode::kIllegal);
    return Nfsstat4::kOpIllegal;
  }
  if (!in_.GetElement(answered_, op_)) {
    in_.error().Within("argarray");
    op_ = ArgOp(opcode);
    return Nfsstat4::kBadxdr;
  }
  if (const Nfsstat4 status = Rules::Screen(op_, position()); status != Nfsstat4::kOk)
    return status;
  const size_t needed =
      Rules::RoomToRun(opcode, answered_ + 1 < count_ ? PeekOpcode() : Opcode::kIllegal);
  return needed == 0 || HasRoomFor(needed) ? Nfsstat4::kOk : Nfsstat4::kRepTooBig;
}

template <class Program>
size_t BasicCompoundServer<Program>::RoomForNextFailure() const {
  return answered_ + 1 < count_ ? Rules::FailureSize(PeekOpcode()) : 0;
}

template <class Program>
bool BasicCompoundServer<Program>::HasRoomCarefully(size_t size) const {
  return size <= out_.room() && out_.HasRoomFor(size, RoomForNextFailure());
}

template <class Program>
Nfsstat4 BasicCompoundServer<Program>::TooBigStatus() const {
  if (minor_version_ == 0) return Nfsstat4::kResource;
  return cache_binds_ ? Nfsstat4::kRepTooBigToCache : Nfsstat4::kRepTooBig;
}

template <class Program>
void BasicCompoundServer<Program>::BeginCarefully() {
  if (stage_ != Stage::kRunning) return Refuse();
  Open();
  reply_.Put(Nfsstat4::kOk);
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
  if (!withholding_) out_.Fail(ErrorCode::kNoMemory, next);
  out_.SetLimit(limit_ - internal::Min(limit_, next));
}

template <class Program>
void BasicCompoundServer<Program>::EndOpen() {
  if (withholding_) out_.Release(withheld_);
  withholding_ = false;
  out_.SetLimit(limit_);
}

template <class Program>
void BasicCompoundServer<Program>::Close(Nfsstat4 status) {
  if (NFSXDR_UNLIKELY(!reply_.ok() || out_.size() > out_.limit())) {
    return Fail(reply_.ok() ? Nfsstat4::kRepTooBig : Nfsstat4::kServerfault);
  }
  EndOpen();
  ++answered_;
  status_ = status;
  stage_ = status == Nfsstat4::kOk ? Stage::kBetween : Stage::kOver;
}

template <class Program>
void BasicCompoundServer<Program>::CancelResult() {
  if (stage_ != Stage::kBuilding) return;
  EndOpen();
  reply_.Truncate(result_start_);
  stage_ = Stage::kRunning;
}

template <class Program>
void BasicCompoundServer<Program>::ReplyWithWrongType() {
  Fail(Nfsstat4::kServerfault);
}

// With no operation to answer, what a builder writes must not reach the wire.
template <class Program>
void BasicCompoundServer<Program>::Refuse() {
  out_.Fail(ErrorCode::kMisuse, 0);
}

template <class Program>
void BasicCompoundServer<Program>::Fail(Nfsstat4 status) {
  if (stage_ == Stage::kBuilding && !reply_.ok()) {
    // The Encoder knows best why a builder got nowhere.
    if (internal::IsLackOfRoom(reply_.error()) && status == Nfsstat4::kServerfault)
      status = Nfsstat4::kRepTooBig;
    if (reply_.error().code() == ErrorCode::kMisuse) status = Nfsstat4::kServerfault;
  }
  CancelResult();
  if (stage_ != Stage::kRunning) return Refuse();
  if (status == Nfsstat4::kOk) status = Nfsstat4::kServerfault;
  if (internal::IsTooBig(status)) status = TooBigStatus();

  // RFC 5661 §2.10.6.4: SEQUENCE may fail even if that passes the session's limit.
  if (answered_ == 0) out_.SetLimit(outer_limit_);
  const Mark start = reply_.mark();
  PutFailure(status);
  if (!reply_.ok()) {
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
    return Fail(Nfsstat4::kServerfault);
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
    reply_.Truncate(start);
    PutHeader(tag_);
    return Fail(Nfsstat4::kRepTooBig);
  }
  status_ = stored_status;
  count_at_ = nullptr;
  stage_ = Stage::kOver;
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

template class BasicCompoundServer<internal::Nfs4Program>;
template class BasicCompoundServer<internal::CallbackProgram>;

}  // namespace nfsxdr
