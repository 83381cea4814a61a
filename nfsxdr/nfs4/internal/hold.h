// Hold: the contract that every builder keeps (docs/architecture.md), in one place.
#ifndef NFSXDR_NFS4_INTERNAL_HOLD_H_
#define NFSXDR_NFS4_INTERNAL_HOLD_H_

#include <cstddef>
#include <cstdint>

#include "nfsxdr/nfs4/problem.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::internal {

using Cause = Problem::Cause;
using Effect = Problem::Effect;

// What a Task or a Note is about: an opcode, and these flags.
using Operation = uint16_t;
inline constexpr Operation kOfArguments = 0x8000;
inline constexpr Operation kOfCallback = 0x4000;
// In place of an opcode: a COMPOUND is being written, but no operation is open to a builder.
inline constexpr Operation kNoOpcode = 0x3fff;

constexpr Operation ResultFor(NfsOpnum4 opcode) {
  return static_cast<Operation>(opcode) & kNoOpcode;
}
constexpr Operation ResultFor(NfsCbOpnum4 opcode) {
  return (static_cast<Operation>(opcode) & kNoOpcode) | kOfCallback;
}
template <class Opcode>
constexpr Operation ArgumentsFor(Opcode opcode) {
  return ResultFor(opcode) | kOfArguments;
}
constexpr uint32_t OpcodeIn(Operation operation) {
  return (operation & kNoOpcode) == kNoOpcode ? 0 : operation & kNoOpcode;
}

// Lets only a builder of `operation` write next.
NFSXDR_INLINE void Expect(Output& out, Operation operation, uint32_t index) {
  out.task() = {.operation = operation, .index = index, .begin = static_cast<uint32_t>(out.size())};
}

// What to answer when encoding a result has failed, and why.
inline Nfsstat4 StatusOfFailure(const Error& error) {
  return IsLackOfRoom(error) ? Nfsstat4::kRepTooBig : Nfsstat4::kServerfault;
}
Cause CauseOfFailure(const Error& error);
const char* FieldOfFailure(const Error& error);
// Why `size` more bytes of small items do not fit.
Cause ShortageFor(const Output& out, size_t size);

void NoteProblem(Output& out, Operation operation, uint32_t index, Effect effect, Cause cause,
                 const char* field = nullptr);

// Whether the latest problem is a failure, which says more than whatever follows from it.
inline bool HasNotedFailure(const Output& out) {
  return out.note() != nullptr && out.note()->effect == static_cast<uint8_t>(Effect::kFailed);
}

// A builder makes one first, brackets each use of the Encoder with Enter() and Leave(), or Run(),
// and returns End(). Between those uses nobody else can write or finish the message.
class Hold {
 public:
  Hold(Encoder& encoder, Operation operation);

  // Whether the builder may use the Encoder now. Once it is false it stays so.
  bool Enter();
  void Leave() { Leave(reinterpret_cast<uintptr_t>(out().end())); }
  // `held_end` bounds what the builder may write without entering again.
  NFSXDR_INLINE void Leave(uintptr_t held_end) {
    inside_ = false;
    out().Hold(ticket_, held_end);
  }

  template <class Use>
  bool Run(Use use) {
    if (!Enter()) return false;
    const bool result = use();
    Leave();
    return result;
  }

  // The first failure stands. Without a cause it is an ordinary answer, and no problem.
  void Fail(Nfsstat4 status, Cause cause = Cause::kNone, const char* field = nullptr);
  void FailForRoom(Cause cause) { Fail(Nfsstat4::kRepTooBig, cause); }
  void FailFor(const Error& error);
  // Notes a result that is right, but less than it could be.
  void Remark(Effect effect, Cause cause);

  // Gives the Encoder back. After a failure, that is as it was before the builder.
  Nfsstat4 End();
  // The same for a client, which has no status to send: a failure fails the message.
  Nfsstat4 EndArguments();

  Encoder& encoder() const { return *encoder_; }
  NFSXDR_INLINE CarefulWriter& out() const { return WriterOf(*encoder_); }
  Nfsstat4 status() const { return status_; }
  bool holds() const { return out().IsHeldBy(ticket_); }

  // The inline form, for a builder that writes through a Lane: the Encoder stays as it is until
  // Enter(), so there is nothing to go back to. It must have a window. Call TryBeginInLane(), and
  // then Leave().
  struct InLane {};
  Hold(Encoder& encoder, Operation operation, InLane) : encoder_(&encoder), operation_(operation) {}
  NFSXDR_INLINE bool TryBeginInLane() {
    if (NFSXDR_UNLIKELY(!IsExpected())) return false;
    ticket_ = out().NewTicket();
    return true;
  }
  // After a copy of this hold has been used. The compiler keeps what it knows of the Encoder.
  NFSXDR_INLINE void CatchUpWith(const Hold& copy) {
    Encoder* const encoder = encoder_;
    *this = copy;
    encoder_ = encoder;
  }
  // End(), for a builder that has not failed, and whose held_end() is still open.
  NFSXDR_INLINE void EndInLane(const Lane& lane) {
    out().EndHoldInLane(lane);
    Succeed();
  }

 private:
  static constexpr uint16_t kNoTicket = 2;

  NFSXDR_INLINE bool IsExpected() const {
    const Task& task = out().task();
    return task.operation == 0 || (task.operation == operation_ && task.begin == out().size());
  }
  NFSXDR_INLINE void Succeed() {
    out().task().end = static_cast<uint32_t>(out().size());
    ticket_ = kNoTicket;
  }
  void Lift();
  void Record(Effect effect, Cause cause, const char* field);

  Encoder* encoder_;
  Nfsstat4 status_ = Nfsstat4::kOk;
  Operation operation_;
  uint16_t ticket_ = kNoTicket;
  Effect effect_ = Effect::kNone;
  Cause cause_ = Cause::kNone;
  bool inside_ = false;
  bool marked_ = false;  // the Encoder knows where the builder began
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_NFS4_INTERNAL_HOLD_H_
