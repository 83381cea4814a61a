// What a server must know about an operation before it runs it, for each of the two programs.
#ifndef NFSXDR_NFS4_INTERNAL_OP_RULES_H_
#define NFSXDR_NFS4_INTERNAL_OP_RULES_H_

#include <cstddef>
#include <cstdint>

#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/proto/nfs4_ops.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::internal {

inline constexpr uint32_t kNewestMinorVersion = 2;

// Opcode and status. SETATTR's also holds an empty bitmap.
inline constexpr size_t kFailureSize = 8;
inline constexpr size_t kMaxFailureSize = 12;

struct OpPosition {
  uint32_t minor_version;
  uint32_t index;
  uint32_t count;
};

struct Nfs4Program {
  using Opcode = NfsOpnum4;
  using ArgOp = NfsArgop4;
  using ResOp = NfsResop4;
  using SequenceRes = Sequence4Res;
  static constexpr bool kHasCallbackIdent = false;

  static bool Defines(uint32_t minor_version, Opcode opcode);
  // Whether the operation may stand here, with these arguments.
  static Nfsstat4 Screen(const ArgOp& op, OpPosition at);
  // The room that must be left before the operation has any effect, in which `next` is counted.
  // Zero if it has none.
  static size_t RoomToRun(Opcode opcode, Opcode next);
  static size_t FailureSize(Opcode opcode) {
    return opcode == Opcode::kSetattr ? kMaxFailureSize : kFailureSize;
  }
  // What follows the status of a failed operation.
  static void PutFailureBody(Encoder& encoder, Opcode opcode, Nfsstat4 status);

  // Decodes an operation of the I/O path, if it needs no more screening than is done here.
  NFSXDR_INLINE static bool TryCommon(FlatReader& in, OpPosition at, size_t room, ArgOp& op) {
    Opcode opcode{};
    if (!in.GetArm(nullptr, opcode)) return false;
    if (at.index == 0 && at.minor_version != 0) {
      return opcode == Opcode::kSequence && in.GetArm(nullptr, op.emplace_sequence());
    }
    if (opcode == Opcode::kPutfh) return in.GetArm(nullptr, op.emplace_putfh());
    if (opcode == Opcode::kReadPlus)
      return at.minor_version >= 2 && in.GetArm(nullptr, op.emplace_read_plus());
    if (opcode == Opcode::kRead) return in.GetArm(nullptr, op.emplace_read());
    if (opcode == Opcode::kWrite) {
      return room >= kRoomToWrite && in.GetArm(nullptr, op.emplace_write());
    }
    if (opcode == Opcode::kGetattr) return in.GetArm(nullptr, op.emplace_getattr());
    return opcode == Opcode::kOpen && at.minor_version != 0 && room >= kRoomToOpen &&
           in.GetArm(nullptr, op.emplace_open());
  }

  // The same for a WRITE whose data runs on into other fragments, as it nearly always does in
  // pages.
  NFSXDR_INLINE static bool TryPagedWrite(CarefulReader& in, OpPosition at, size_t room,
                                          ArgOp& op) {
    FlatReader flat = in.Flat();
    Opcode opcode{};
    if (!flat.Claim(4 + kMinEncodedSize<Write4Args>) || !flat.Get(nullptr, opcode) ||
        opcode != Opcode::kWrite || at.index == 0 || room < kRoomToWrite) {
      return false;
    }
    Write4Args& write = op.emplace_write();
    uint32_t size = 0;
    return flat.Get(nullptr, write.stateid) && flat.Get(nullptr, write.offset) &&
           flat.Get(nullptr, write.stable) && flat.Word(size) &&
           in.TryOpaqueBodyAt(flat.pos(), size, write.data);
  }

  // No less than RoomToRun() asks, and a failure after it.
  static constexpr size_t kRoomToOpen = 512;
  static constexpr size_t kRoomToWrite = 4 + kMaxEncodedSize<Write4Res> + kMaxFailureSize;
};

struct CallbackProgram {
  using Opcode = NfsCbOpnum4;
  using ArgOp = NfsCbArgop4;
  using ResOp = NfsCbResop4;
  using SequenceRes = CbSequence4Res;
  static constexpr bool kHasCallbackIdent = true;

  static bool Defines(uint32_t minor_version, Opcode opcode);
  static Nfsstat4 Screen(const ArgOp& op, OpPosition at);
  static size_t RoomToRun(Opcode opcode, Opcode next);
  static size_t FailureSize(Opcode) { return kFailureSize; }
  static void PutFailureBody(Encoder&, Opcode, Nfsstat4) {}
  static bool TryCommon(FlatReader&, OpPosition, size_t, ArgOp&) { return false; }
  static bool TryPagedWrite(CarefulReader&, OpPosition, size_t, ArgOp&) { return false; }
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_NFS4_INTERNAL_OP_RULES_H_
