// The loop of ServerCall. It does the usual item on the flat tier, and decides nothing by itself:
// where a rule of op_rules.h does not plainly hold, or a value does not lie in one fragment, the
// careful tier does that one item, and the loop goes on after it.
#ifndef NFSXDR_NFS4_SERVING_INTERNAL_FLAT_LOOP_H_
#define NFSXDR_NFS4_SERVING_INTERNAL_FLAT_LOOP_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>

#include "nfsxdr/nfs4/internal/op_rules.h"
#include "nfsxdr/nfs4/serving/handler.h"
#include "nfsxdr/nfs4/serving/internal/call_state.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/proto/nfs4_ops.h"
#include "nfsxdr/rpc/header.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::internal {

NFSXDR_INLINE bool HasWords(const std::byte* at, uint32_t first, uint32_t second) {
  return LoadWord<uint64_t>(at) == (uint64_t{first} << 32 | second);
}

// Room for a credential, which stays unwritten until one has been read.
union UserStorage {
  UserStorage() {}  // NOLINT(*-member-init)
  AuthsysParms parms;
};

// The RPC header of a COMPOUND with AUTH_NONE or AUTH_SYS, and no verifier. It also claims the
// three words that follow.
NFSXDR_INLINE bool ReadCompoundCall(FlatReader& in, uint32_t& xid, OpaqueAuth& cred,
                                    UserStorage& user) {
  if (!in.Claim(kMinEncodedSize<CallHeader> + 12)) return false;
  const std::byte* words = in.Advance(kCallWordsSize);
  xid = LoadWord<uint32_t>(words);
  if (!HasWords(words + 4, static_cast<uint32_t>(MsgType::kCall), kRpcVersion) ||
      !HasWords(words + 12, kNfs4Program, kNfsV4) || !HasWord(words + 20, kNfsproc4Compound) ||
      !in.Get(nullptr, cred) || !HasWords(in.Advance(8), 0, 0)) {
    return false;
  }
  if (NFSXDR_UNLIKELY(cred.flavor != AuthFlavor::kSys)) {
    ::new (&user.parms) AuthsysParms;  // or g++ warns handlers of reading it unwritten
    return cred.flavor == AuthFlavor::kNone;
  }
  FlatReader body(CursorOf(cred.body).pos, CursorOf(cred.body).end);
  AuthsysParms read;
  if (!body.GetArm(nullptr, read) || body.unclaimed() != 0) return false;
  ::new (&user.parms) AuthsysParms{read.stamp, read.machinename, read.uid, read.gid, read.gids};
  return true;
}

// Reads the COMPOUND's header, which is claimed, and writes all of the reply's headers.
NFSXDR_INLINE bool StartReply(CallState& state, uint32_t xid, FlatReader& in) {
  OutWindow out;
  if (!state.record.Begin(state.options.max_reply_size, out)) return false;
  state.tag_at = in.pos();
  // Between operations there is always room for the next one to fail.
  const auto write = [&](FlatWriter& flat) NFSXDR_INLINE_LAMBDA {
    if (!flat.Claim(kPlainReplyHeaderSize + 12 + kMaxFailureSize)) return false;
    flat.Word(xid);
    flat.Word(static_cast<uint32_t>(MsgType::kReply));
    // MSG_ACCEPTED, an empty verifier, SUCCESS, NFS4_OK and an empty tag are all zeros.
    std::memset(flat.Advance(20), 0, 24);
    if (NFSXDR_LIKELY(LoadWord<uint32_t>(in.pos()) == 0)) {
      in.Advance(4);
      flat.Advance(4);
    } else if (Bytes tag; !in.Get(nullptr, tag) || !flat.Put(nullptr, tag)) {
      return false;
    }
    state.count_at = flat.Advance(4);
    return true;
  };
  if (!state.record.TryFor<ReplyHeader>(out, write)) return false;
  OpPosition at = {};
  in.Word(at.minor_version);
  in.Word(at.count);
  state.out = out;
  state.at = at;
  state.status = Nfsstat4::kOk;
  state.cache_this = state.cache_binds = false;
  return at.minor_version >= state.options.min_minor_version &&
         at.minor_version <= state.options.max_minor_version;
}

// What the loop is to do next.
enum class LoopStep : uint8_t {
  kOperation,  // run the operation at the state's place
  kFinish,     // complete the reply
  kWait,       // leave the call alone: it is paused
  kNothing,    // the call was no COMPOUND to run
};

NFSXDR_INLINE FlatReader WindowOf(const CallState& state) { return {state.in.pos, state.in.end}; }

NFSXDR_INLINE LoopStep GoOnAfterServer(CallState& state, FlatReader& in) {
  if (!state.TakeBack()) return LoopStep::kFinish;
  in = WindowOf(state);
  return LoopStep::kOperation;
}

template <class Handler>
NFSXDR_INLINE bool AcceptsCall(CallState& state, Handler& handler, const CallHeader& call,
                               const AuthsysParms& user) {
  const AuthStat verdict =
      RunOnCall(handler, call, call.cred.flavor == AuthFlavor::kSys ? &user : nullptr);
  if (NFSXDR_UNLIKELY(verdict != AuthStat::kOk)) state.Refuse(call.xid, verdict);
  return verdict == AuthStat::kOk;
}

template <class Handler>
NFSXDR_COLD bool StartCallCarefully(CallState& state, Handler& handler) {
  CallHeader call;
  AuthsysParms user;
  return state.StartCarefully(call, user) && AcceptsCall(state, handler, call, user);
}

// Reads the headers of the call and writes those of the reply. Anything but a COMPOUND that may run
// is answered whole, and gives kNothing.
template <class Handler>
NFSXDR_INLINE LoopStep StartCall(CallState& state, FlatReader& in, Handler& handler) {
  const bool is_cut = state.in.beyond != 0 && in.unclaimed() < CallState::kUsualHeadersSize;
  if (NFSXDR_UNLIKELY(is_cut))
    in = {state.joined_headers, state.joined_headers + state.JoinHeaders()};
  uint32_t xid = 0;
  OpaqueAuth cred;
  UserStorage user;
  if (NFSXDR_UNLIKELY(!ReadCompoundCall(in, xid, cred, user) || !StartReply(state, xid, in)))
    return StartCallCarefully(state, handler) ? GoOnAfterServer(state, in) : LoopStep::kNothing;
  if (NFSXDR_UNLIKELY(is_cut)) {
    state.in.Skip(static_cast<size_t>(in.pos() - state.joined_headers));
    in = WindowOf(state);
  }
  state.in.pos = in.pos();
  const CallHeader call = CallHeaderOf(xid, kNfs4Program, kNfsV4, kNfsproc4Compound, cred);
  if (!AcceptsCall(state, handler, call, user.parms)) return LoopStep::kNothing;
  return state.at.count != 0 ? LoopStep::kOperation : LoopStep::kFinish;
}

// Reads an opcode, which is known, and its arguments. `state` moves on only if that works.
template <class Args>
NFSXDR_INLINE bool ReadArguments(CallState& state, FlatReader& in, Args& args) {
  if (!in.Claim(4 + kMinEncodedSize<Args>)) return false;
  in.Advance(4);
  if (!in.Get(nullptr, args) || !FitsMinorVersion(args, state.at.minor_version)) return false;
  state.in.pos = in.pos();
  return true;
}
// In pages, the data of a WRITE nearly always runs on into other fragments.
NFSXDR_INLINE bool ReadArguments(CallState& state, FlatReader& in, Write4Args& args) {
  uint32_t size = 0;
  if (!in.Claim(4 + kMinEncodedSize<Write4Args>)) return false;
  in.Advance(4);
  if (!in.Get(nullptr, args.stateid) || !in.Get(nullptr, args.offset) ||
      !in.Get(nullptr, args.stable) || !in.Word(size)) {
    return false;
  }
  if (in.OpaqueBody(size, args.data)) {
    state.in.pos = in.pos();
    return true;
  }
  Cursor rest = {in.pos(), state.in.end, state.in.next, state.in.beyond};
  if (Padded(size) > rest.size()) return false;
  args.data = Bytes(rest.Take(size));
  rest.Skip(PaddingAfter(size));
  state.in = rest;
  in = WindowOf(state);
  return true;
}

// `in` is the window of `state`, before and after.
template <class Args, class Handler>
NFSXDR_INLINE LoopStep RunOperation(CallState& state, FlatReader& in, Handler& handler) {
  Args args;
  if (NFSXDR_UNLIKELY(!MayRunHere(OpTraits<Args>::kFacts, state.at, state.out.size()) ||
                      !ReadArguments(state, in, args))) {
    Rarely();
    const NfsArgop4* operation = state.ReadCarefully();
    if (operation == nullptr) return LoopStep::kFinish;
    args = ArgumentsOf<Args>(*operation);
    in = WindowOf(state);
  }
  Answer<ResultOf<Args>> answer(state, OpTraits<Args>::kOpcode);
  static_cast<void>(Dispatch(handler, args, answer));
  const Step step = answer.step();
  if (!answer.EndedFlat()) return step.paused() ? LoopStep::kWait : GoOnAfterServer(state, in);
  if (NFSXDR_LIKELY(step.status() == Nfsstat4::kOk))
    return ++state.at.index != state.at.count ? LoopStep::kOperation : LoopStep::kFinish;
  state.Answered(step.status());
  return LoopStep::kFinish;
}

// The same out of line, which keeps the loop small, and inlines no more than the compiler would.
template <class Args, class Handler>
NFSXDR_NOINLINE LoopStep RunOperationApart(CallState& state, Handler& handler) {
  FlatReader in = WindowOf(state);
  return RunOperation<Args>(state, in, handler);
}

// Runs a new call, whose window is `in`, or the rest of a paused one. After kFinish, the reply
// to a COMPOUND is complete.
template <class Handler>
NFSXDR_INLINE_CALLEES LoopStep RunCall(CallState& state, FlatReader in, Handler& handler) {
  CheckHandler<NfsOpnum4, Handler>();
  const auto unserved = [&] {
    state.AnswerUnserved();
    return LoopStep::kFinish;
  };
  const auto run = [&]<class Args>(OpTag<Args>) NFSXDR_INLINE_LAMBDA {
    if constexpr (!Serves<Handler, Args>) {
      return unserved();
    } else if constexpr (kIsFrequent<Args>) {
      return RunOperation<Args>(state, in, handler);
    } else {
      const LoopStep next = RunOperationApart<Args>(state, handler);
      if (next == LoopStep::kOperation) in = WindowOf(state);
      return next;
    }
  };
  LoopStep next = NFSXDR_UNLIKELY(state.is_handed_over) ? GoOnAfterServer(state, in)
                                                        : StartCall(state, in, handler);
  while (NFSXDR_LIKELY(next == LoopStep::kOperation)) {
    NfsOpnum4 opcode{};
    if (NFSXDR_LIKELY(in.unclaimed() >= 4)) {
      opcode = static_cast<NfsOpnum4>(LoadWord<uint32_t>(in.pos()));
    } else {
      opcode = state.PeekOpcode();
      in = WindowOf(state);
    }
    next = VisitOpcode(opcode, run, unserved);
  }
  if (NFSXDR_UNLIKELY(next == LoopStep::kWait || next == LoopStep::kNothing)) return next;
  if (!state.record.has_encoder) {
    if (state.status != Nfsstat4::kOk)
      StoreWord(state.record.body() + kPlainReplyHeaderSize, static_cast<uint32_t>(state.status));
    StoreWord(state.count_at, state.at.index);
    state.record.Publish(state.out.pos);
  } else {
    state.FinishCarefully();
  }
  return LoopStep::kFinish;
}

}  // namespace nfsxdr::internal

#endif  // NFSXDR_NFS4_SERVING_INTERNAL_FLAT_LOOP_H_
