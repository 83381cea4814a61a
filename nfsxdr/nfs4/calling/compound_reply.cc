#include "nfsxdr/nfs4/calling/compound_reply.h"

#include <cstddef>
#include <cstdint>

namespace nfsxdr::internal {

template <class Program>
BasicCompoundReply<Program>::BasicCompoundReply(Decoder& reply) : decoder_(reply) {
  in().options().keep_unknown_enums = true;
  if (!in().Get("status", status_) || !in().Get("tag", tag_) || !in().Get("resarray", count_)) {
    status_ = Nfsstat4::kBadxdr;
    count_ = 0;
  }
}

template <class Program>
OpStatus BasicCompoundReply<Program>::Malformed() {
  OpStatus outcome;
  outcome.status_ = Nfsstat4::kBadxdr;
  outcome.executed_ = false;
  outcome.error_ = &in().error();
  return outcome;
}

template <class Program>
OpStatus BasicCompoundReply<Program>::Ended(bool decoded, Nfsstat4 status) {
  if (!decoded) {
    in().error().WithinElement(next_);
    in().error().Within("resarray");
    return Malformed();
  }
  ++next_;
  OpStatus outcome;
  outcome.status_ = status;
  // Nothing runs after a failure, whatever the count says.
  if (status != Nfsstat4::kOk) {
    failure_ = status;
    count_ = next_;
  }
  return outcome;
}

template <class Program>
OpStatus BasicCompoundReply<Program>::Entered(Nfsstat4 status) {
  --next_;
  return Ended(decoder_.ok(), status);
}

template <class Program>
bool BasicCompoundReply<Program>::Next(typename Program::ResOp& result) {
  if (next_ == count_) return false;
  // Every result starts with its opcode and its status.
  Decoder start(decoder_.rest());
  uint64_t opcode_and_status = 0;
  const bool decoded = in().Get(nullptr, result) && start.Get(opcode_and_status);
  Ended(decoded, static_cast<Nfsstat4>(static_cast<uint32_t>(opcode_and_status)));
  return decoded;
}

template <class Program>
OpStatus BasicCompoundReply<Program>::Seek(uint32_t index, OpcodeTest expected) {
  if (index < next_) in().Fail(ErrorCode::kMisuse, in().offset(), index);
  if (!in().error().ok()) return Malformed();

  while (next_ < index && next_ < count_) {
    typename Program::ResOp skipped;
    if (!Next(skipped)) return Malformed();
  }

  if (next_ == count_) {
    OpStatus outcome;
    outcome.executed_ = false;
    outcome.status_ = failure_ != Nfsstat4::kOk ? failure_ : status_;
    if (!outcome.ok()) return outcome;
    in().Fail(ErrorCode::kMissingResult, in().offset(), count_);
    return Ended(false, Nfsstat4::kBadxdr);
  }

  const size_t start = in().offset();
  Opcode opcode{};
  if (!in().Get("resop", opcode)) return Ended(false, Nfsstat4::kBadxdr);
  if (expected(opcode)) return {};
  Nfsstat4 status{};
  if (opcode == Opcode::kIllegal && in().Get("status", status) && status != Nfsstat4::kOk) {
    OpStatus outcome = Ended(true, status);
    outcome.executed_ = false;
    return outcome;
  }
  in().Fail(ErrorCode::kWrongOperation, start, static_cast<uint32_t>(opcode));
  return Ended(false, Nfsstat4::kBadxdr);
}

template <class Program>
OpStatus BasicCompoundReply<Program>::EnterAt(uint32_t index, OpcodeTest expected) {
  const OpStatus found = Seek(index, expected);
  if (!found.ok()) return found;
  Nfsstat4 status{};
  const bool decoded = in().Get("status", status);
  return Ended(decoded, status);
}

template class BasicCompoundReply<Nfs4Program>;
template class BasicCompoundReply<CallbackProgram>;

}  // namespace nfsxdr::internal
