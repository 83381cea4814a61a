#include "nfsxdr/nfs4/internal/op_rules.h"

#include <cstddef>
#include <cstdint>

namespace nfsxdr::internal {
namespace {

using Op = NfsOpnum4;

// Result sizes, where the XDR gives no bound. A server whose results are longer says so with
// CompoundServer::HasRoomFor().
constexpr size_t kOpcodeAndStatus = 8;
constexpr size_t kBitmap = 4 + 4 * Bitmap::kWords;
constexpr size_t kStateid = kMaxEncodedSize<Stateid4>;
constexpr size_t kChangeInfo = kMaxEncodedSize<ChangeInfo4>;
constexpr size_t kUsualName = 4 + 64;
// A write delegation, with its space limit and its ACE.
constexpr size_t kDelegation = 4 + kStateid + 4 + 12 + 12 + kUsualName;
// One layout with a short body; builders of longer ones report TOOSMALL themselves.
constexpr size_t kLayout = 4 + kStateid + 4 + kMinEncodedSize<Layout4> + 128;

template <class Res>
constexpr size_t kResult = 4 + kMaxEncodedSize<Res>;

constexpr size_t kOpened = kOpcodeAndStatus + kStateid + kChangeInfo + 4 + kBitmap + kDelegation;
static_assert(kOpened + kResult<Getfh4Res> + kMaxFailureSize <= Nfs4Program::kRoomToOpen);

// Zero for an operation that changes nothing.
size_t SuccessSize(Op opcode) {
  switch (opcode) {
    case Op::kAllocate:
    case Op::kBackchannelCtl:
    case Op::kClone:
    case Op::kDeallocate:
    case Op::kDelegpurge:
    case Op::kDelegreturn:
    case Op::kDestroyClientid:
    case Op::kDestroySession:
    case Op::kFreeStateid:
    case Op::kOffloadCancel:
    case Op::kOpenattr:
    case Op::kReclaimComplete:
    case Op::kReleaseLockowner:
    case Op::kSetclientidConfirm:
      return kOpcodeAndStatus;
    case Op::kClose:
    case Op::kLock:
    case Op::kLocku:
    case Op::kOpenConfirm:
    case Op::kOpenDowngrade:
      return kOpcodeAndStatus + kStateid;
    case Op::kLink:
    case Op::kRemove:
    case Op::kRemovexattr:
    case Op::kSetxattr:
      return kOpcodeAndStatus + kChangeInfo;
    case Op::kBindConnToSession:
      return kResult<BindConnToSession4Res>;
    case Op::kCopy:
      return kResult<Copy4Res>;
    case Op::kCopyNotify:
      return kOpcodeAndStatus + 12 + kStateid + 8 + kUsualName;
    case Op::kCreate:
      return kOpcodeAndStatus + kChangeInfo + kBitmap;
    case Op::kCreateSession:
      return kResult<CreateSession4Res>;
    case Op::kExchangeId:
      return kOpcodeAndStatus + 32 + 4 * kUsualName + 12;
    case Op::kGetDirDelegation:
      return kOpcodeAndStatus + 12 + kStateid + 3 * kBitmap;
    case Op::kLayoutcommit:
      return kResult<Layoutcommit4Res>;
    case Op::kLayoutget:
      return kOpcodeAndStatus + kLayout;
    case Op::kLayoutreturn:
      return kResult<Layoutreturn4Res>;
    case Op::kOpen:
      return kOpened;
    case Op::kRename:
      return kResult<Rename4Res>;
    case Op::kSetattr:
      return kOpcodeAndStatus + kBitmap;
    case Op::kSetclientid:
      return kOpcodeAndStatus + 16;
    case Op::kSetSsv:
      return kOpcodeAndStatus + kUsualName;
    case Op::kWantDelegation:
      return kOpcodeAndStatus + kDelegation;
    case Op::kWrite:
      return kResult<Write4Res>;
    case Op::kWriteSame:
      return kResult<WriteSame4Res>;
    default:
      return 0;
  }
}

bool NeedsNoSession(Op opcode) {
  return opcode == Op::kExchangeId || opcode == Op::kCreateSession ||
         opcode == Op::kDestroySession || opcode == Op::kDestroyClientid ||
         opcode == Op::kBindConnToSession;
}

bool ReplacedBySessions(Op opcode) {
  return opcode == Op::kOpenConfirm || opcode == Op::kRenew || opcode == Op::kSetclientid ||
         opcode == Op::kSetclientidConfirm || opcode == Op::kReleaseLockowner;
}

// RFC 8178 §8.2: to minor version 0, an arm that came later is no arm.
bool UsesLaterArm(const Open4Args& open) {
  const Createhow4* how = open.openhow.if_how();
  return open.claim.claim() > OpenClaimType4::kDelegatePrev ||
         (how != nullptr && how->mode() > Createmode4::kExclusive);
}

}  // namespace

bool Nfs4Program::Defines(uint32_t minor_version, Op opcode) {
  const Op last = minor_version == 0
                      ? Op::kReleaseLockowner
                      : (minor_version == 1 ? Op::kReclaimComplete : Op::kRemovexattr);
  return opcode >= Op::kAccess && opcode <= last;
}

// RFC 5661 §18.46.3 and §18.34.3.
Nfsstat4 Nfs4Program::Screen(const NfsArgop4& op, OpPosition at) {
  const Op opcode = op.argop();
  if (at.minor_version == 0) {
    const Open4Args* open = op.if_open();
    return open != nullptr && UsesLaterArm(*open) ? Nfsstat4::kBadxdr : Nfsstat4::kOk;
  }
  if (opcode == Op::kSequence) return at.index == 0 ? Nfsstat4::kOk : Nfsstat4::kSequencePos;
  if (ReplacedBySessions(opcode)) return Nfsstat4::kNotsupp;
  if (at.index != 0) return opcode == Op::kBindConnToSession ? Nfsstat4::kNotOnlyOp : Nfsstat4::kOk;
  if (!NeedsNoSession(opcode)) return Nfsstat4::kOpNotInSession;
  return at.count == 1 ? Nfsstat4::kOk : Nfsstat4::kNotOnlyOp;
}

// RFC 5661 §2.10.6.4: a client that cannot learn the new filehandle cannot undo the operation.
size_t Nfs4Program::RoomToRun(Op opcode, Op next) {
  const bool sets_filehandle =
      opcode == Op::kOpen || opcode == Op::kCreate || opcode == Op::kOpenattr;
  return SuccessSize(opcode) + (sets_filehandle && next == Op::kGetfh ? kResult<Getfh4Res> : 0);
}

// The bodies claim as little as they can; a server that knows more passes its own to Reply().
void Nfs4Program::PutFailureBody(Encoder& encoder, Op opcode, Nfsstat4 status) {
  if (opcode == Op::kSetattr) {
    encoder.Put(Bitmap());
  } else if ((opcode == Op::kLock || opcode == Op::kLockt) && status == Nfsstat4::kDenied) {
    encoder.Put(Lock4Denied{.length = UINT64_MAX, .locktype = NfsLockType4::kWrite});
  } else if (opcode == Op::kSetclientid && status == Nfsstat4::kClidInuse) {
    encoder.Put(Clientaddr4{});
  } else if (opcode == Op::kGetdeviceinfo && status == Nfsstat4::kToosmall) {
    encoder.Put(Count4{0});
  } else if (opcode == Op::kLayoutget && status == Nfsstat4::kLayouttrylater) {
    encoder.Put(false);
  } else if (opcode == Op::kCopy && status == Nfsstat4::kOffloadNoReqs) {
    encoder.Put(CopyRequirements4{});
  }
}

bool CallbackProgram::Defines(uint32_t minor_version, Opcode opcode) {
  const Opcode last = minor_version == 0
                          ? Opcode::kRecall
                          : (minor_version == 1 ? Opcode::kNotifyDeviceid : Opcode::kOffload);
  return opcode >= Opcode::kGetattr && opcode <= last;
}

// RFC 5661 §20.9.3.
Nfsstat4 CallbackProgram::Screen(const NfsCbArgop4& op, OpPosition at) {
  if (at.minor_version == 0) return Nfsstat4::kOk;
  if (op.argop() == Opcode::kSequence)
    return at.index == 0 ? Nfsstat4::kOk : Nfsstat4::kSequencePos;
  return at.index == 0 ? Nfsstat4::kOpNotInSession : Nfsstat4::kOk;
}

// Only these two results hold more than a status.
size_t CallbackProgram::RoomToRun(Opcode opcode, Opcode /*next*/) {
  return opcode == Opcode::kGetattr || opcode == Opcode::kSequence ? 0 : kOpcodeAndStatus;
}

}  // namespace nfsxdr::internal
