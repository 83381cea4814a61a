#include "nfsxdr/nfs4/compound_reply.h"

#include <cstddef>
#include <cstdint>

namespace nfsxdr {

template <class Program>
OpStatus BasicCompoundReply<Program>::Malformed() {
  OpStatus outcome;
  outcome.status_ = Nfsstat4::kBadxdr;
  outcome.executed_ = false;
  outcome.error_ = &in_.error();
  return outcome;
}

template <class Program>
OpStatus BasicCompoundReply<Program>::Ended(bool decoded, Nfsstat4 status) {
  if (!decoded) {
    in_.error().WithinElement(next_);
    in_.error().Within("resarray");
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
OpStatus BasicCompoundReply<Program>::Seek(uint32_t index, Opcode expected) {
  if (index < next_) in_.Fail(ErrorCode::kMisuse, in_.offset(), index);
  if (!in_.error().ok()) return Malformed();

  while (next_ < index && next_ < count_) {
    // Every result starts with its opcode and its status.
    Decoder start{Bytes(in_.cursor())};
    Opcode opcode{};
    Nfsstat4 status{};
    typename Program::ResOp skipped;
    const bool decoded = in_.Get(nullptr, skipped) && start.Get(opcode) && start.Get(status);
    const OpStatus outcome = Ended(decoded, status);
    if (!decoded) return outcome;
  }

  if (next_ == count_) {
    OpStatus outcome;
    outcome.executed_ = false;
    outcome.status_ = failure_ != Nfsstat4::kOk ? failure_ : status_;
    if (!outcome.ok()) return outcome;
    in_.Fail(ErrorCode::kMissingResult, in_.offset(), count_);
    return Ended(false, Nfsstat4::kBadxdr);
  }

  const size_t start = in_.offset();
  Opcode opcode{};
  if (!in_.Get("resop", opcode)) return Ended(false, Nfsstat4::kBadxdr);
  if (opcode == expected) return {};
  Nfsstat4 status{};
  if (opcode == Opcode::kIllegal && in_.Get("status", status) && status != Nfsstat4::kOk) {
    OpStatus outcome = Ended(true, status);
    outcome.executed_ = false;
    return outcome;
  }
  in_.Fail(ErrorCode::kWrongOperation, start, static_cast<uint32_t>(opcode));
  return Ended(false, Nfsstat4::kBadxdr);
}

template <class Program>
OpStatus BasicCompoundReply<Program>::EnterCarefully(uint32_t index, Opcode expected) {
  const OpStatus found = Seek(index, expected);
  if (!found.ok()) return found;
  Nfsstat4 status{};
  const bool decoded = in_.Get("status", status);
  return Ended(decoded, status);
}

template class BasicCompoundReply<internal::Nfs4Program>;
template class BasicCompoundReply<internal::CallbackProgram>;

}  // namespace nfsxdr
