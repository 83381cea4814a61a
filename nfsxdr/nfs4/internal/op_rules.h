// The rules by which a server admits an operation, for each of the two programs. The facts that
// they use come from spec/nfs.annotations.
#ifndef NFSXDR_NFS4_INTERNAL_OP_RULES_H_
#define NFSXDR_NFS4_INTERNAL_OP_RULES_H_

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/proto/nfs4_ops.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::internal {

inline constexpr uint32_t kNewestMinorVersion = 2;

// Opcode and status. SETATTR's also holds an empty bitmap.
inline constexpr size_t kFailureSize = 8;
inline constexpr size_t kMaxFailureSize = 12;

struct Nfs4Program {
  using Opcode = NfsOpnum4;
  using ArgOp = NfsArgop4;
  using ResOp = NfsResop4;
  using SequenceRes = Sequence4Res;
  static constexpr bool kHasCallbackIdent = false;
};

struct CallbackProgram {
  using Opcode = NfsCbOpnum4;
  using ArgOp = NfsCbArgop4;
  using ResOp = NfsCbResop4;
  using SequenceRes = CbSequence4Res;
  static constexpr bool kHasCallbackIdent = true;
};

template <class Args>
concept IsArguments = requires { OpTraits<Args>::kOpcode; };
template <class Res>
concept IsResult = requires { sizeof(ResultTraits<Res>); };

// The operations of most calls. Their handlers are inlined into the server's loop.
template <class Args>
inline constexpr bool kIsFrequent =
    std::is_same_v<Args, Sequence4Args> || std::is_same_v<Args, Putfh4Args> ||
    std::is_same_v<Args, Getattr4Args> || std::is_same_v<Args, Read4Args> ||
    std::is_same_v<Args, ReadPlus4Args> || std::is_same_v<Args, Write4Args>;

// The arguments in `op`, which must be that operation.
template <class Args, class ArgOp>
NFSXDR_INLINE const Args& ArgumentsOf(const ArgOp& op) {
  if constexpr (std::is_empty_v<Args>) {
    static constexpr Args kNone;
    return kNone;
  } else {
    return *(op.*OpTraits<Args>::kArguments)();
  }
}

// A result with this status, and the least body that the status needs.
template <class Res>
NFSXDR_INLINE Res ResultWith(Nfsstat4 status) {
  return Res{status};
}

struct OpPosition {
  uint32_t minor_version;
  uint32_t index;
  uint32_t count;
};

inline bool ServesMinorVersion(uint32_t version, uint32_t lowest, uint32_t highest) {
  return version >= lowest && version <= Min(highest, kNewestMinorVersion);
}

// Whether an operation may stand here (RFC 5661 §18.46.3, §18.34.3 and §20.9.3).
NFSXDR_INLINE constexpr Nfsstat4 ScreenPlace(const OpFacts& op, const OpPosition& at) {
  if (at.minor_version < op.minor_version) return Nfsstat4::kOpIllegal;
  if (op.starts_compound) return at.index == 0 ? Nfsstat4::kOk : Nfsstat4::kSequencePos;
  if (op.replaced_by_sessions && at.minor_version != 0) return Nfsstat4::kNotsupp;
  if (NFSXDR_LIKELY(at.index != 0)) return op.stands_alone ? Nfsstat4::kNotOnlyOp : Nfsstat4::kOk;
  if (at.minor_version == 0) return Nfsstat4::kOk;
  if (!op.needs_no_session) return Nfsstat4::kOpNotInSession;
  return at.count == 1 ? Nfsstat4::kOk : Nfsstat4::kNotOnlyOp;
}

// RFC 8178 §8.2: to minor version 0, an arm that came later is no arm.
NFSXDR_INLINE bool FitsMinorVersion(const Open4Args& open, uint32_t minor_version) {
  if (NFSXDR_LIKELY(minor_version != 0)) return true;
  const Createhow4* how = open.openhow.if_how();
  return open.claim.claim() <= OpenClaimType4::kDelegatePrev &&
         (how == nullptr || how->mode() <= Createmode4::kExclusive);
}
template <class Args>
bool FitsMinorVersion(const Args&, uint32_t) {
  return true;
}

// The room that must be left before an operation has any effect; zero if it has none.
// RFC 5661 §2.10.6.4: a client that cannot learn the new filehandle cannot undo the operation.
constexpr size_t RoomToRun(const OpFacts& op, bool getfh_follows) {
  return op.room_to_run +
         (op.makes_filehandle && getfh_follows ? 4 + kMaxEncodedSize<Getfh4Res> : 0);
}

// Whether `window` bytes hold a result of `size`, and then any operation's failure.
constexpr bool AmplyFits(size_t size, size_t window) {
  return size < window && window - size >= kMaxFailureSize;
}

// Whether an operation's place and room plainly let it run. If not, Admit() finds the status.
NFSXDR_INLINE bool MayRunHere(const OpFacts& op, const OpPosition& at, size_t window) {
  return ScreenPlace(op, at) == Nfsstat4::kOk &&
         (op.room_to_run == 0 || AmplyFits(RoomToRun(op, true), window));
}

// The opcode at `in`, or kIllegal if the message ends first.
template <class Opcode>
Opcode PeekOpcode(Cursor in) {
  if (in.window() >= 4) return static_cast<Opcode>(LoadWord<uint32_t>(in.pos));
  if (in.size() < 4) return Opcode::kIllegal;
  std::byte word[4];
  in.CopyOut(word, sizeof word);
  return static_cast<Opcode>(LoadWord<uint32_t>(word));
}

// What a session allows (RFC 5661 §2.10.6.4).
struct SessionLimits {
  SessionLimits(const ChannelAttrs4& channel, bool cache_this, size_t request_size,
                uint32_t operation_count)
      : cache_binds(cache_this && channel.maxresponsesize_cached < channel.maxresponsesize),
        reply_size(cache_binds ? channel.maxresponsesize_cached : channel.maxresponsesize),
        status(request_size > channel.maxrequestsize     ? Nfsstat4::kReqTooBig
               : operation_count > channel.maxoperations ? Nfsstat4::kTooManyOps
                                                         : Nfsstat4::kOk) {}

  bool cache_binds;
  uint32_t reply_size;
  Nfsstat4 status;  // of the request
};

inline bool IsTooBig(Nfsstat4 status) {
  return status == Nfsstat4::kRepTooBig || status == Nfsstat4::kResource;
}

// The rules for an operation whose type is known only at run time.
template <class Program>
struct AnyOperation {
  using Opcode = typename Program::Opcode;

  static const OpFacts& Facts(Opcode opcode);
  static Nfsstat4 Screen(const typename Program::ArgOp& op, const OpFacts& facts, OpPosition at);
  static size_t FailureSize(Opcode opcode);
  // Whether anything follows the status of a success.
  static bool HasResultBody(Opcode opcode);
  // Writes all of a failed operation's result but the opcode.
  static void PutFailure(Encoder& encoder, Opcode opcode, Nfsstat4 status);
};

extern template struct AnyOperation<Nfs4Program>;
extern template struct AnyOperation<CallbackProgram>;

}  // namespace nfsxdr::internal

#endif  // NFSXDR_NFS4_INTERNAL_OP_RULES_H_
