// The flat tier of ServerCall: the usual call, with the loop's state in locals. It decides nothing
// by itself: where a rule of op_rules.h does not plainly hold, or a value does not lie in one
// fragment, it hands its place to a CompoundServer. So no handler runs twice.
#ifndef NFSXDR_NFS4_INTERNAL_FLAT_LOOP_H_
#define NFSXDR_NFS4_INTERNAL_FLAT_LOOP_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <type_traits>

#include "nfsxdr/nfs4/handler.h"
#include "nfsxdr/nfs4/internal/call_state.h"
#include "nfsxdr/nfs4/internal/op_rules.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/proto/nfs4_ops.h"
#include "nfsxdr/rpc/header.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::internal {

enum class FlatEnd : uint8_t { kFinished, kPaused, kRefused, kNotStarted, kHandedOver };

template <class Handler>
CallHook HookOf(Handler& handler) {
  return {[](void* erased, const CallHeader& call, const AuthsysParms* user) {
            return RunOnCall(*static_cast<Handler*>(erased), call, user);
          },
          const_cast<std::remove_const_t<Handler>*>(&handler)};
}

NFSXDR_INLINE bool HasWords(const std::byte* at, uint32_t first, uint32_t second) {
  return LoadWord<uint64_t>(at) == (uint64_t{first} << 32 | second);
}

// Cleared member by member: g++ would clear the whole with a slow `rep stos`.
union BlankUser {
  NFSXDR_INLINE BlankUser() {  // NOLINT(*-member-init)
    parms.stamp = parms.uid = parms.gid = 0;
    ::new (&parms.machinename) decltype(parms.machinename);
    ::new (&parms.gids) decltype(parms.gids);
  }
  AuthsysParms parms;
};

// The RPC header of a COMPOUND with AUTH_NONE or AUTH_SYS, and no verifier. It also claims the
// three words that follow.
NFSXDR_INLINE bool ReadCompoundCall(FlatReader& in, uint32_t& xid, OpaqueAuth& cred,
                                    AuthsysParms& user) {
  if (!in.Claim(kMinEncodedSize<CallHeader> + 12)) return false;
  const std::byte* words = in.Advance(kCallWordsSize);
  xid = LoadWord<uint32_t>(words);
  if (!HasWords(words + 4, static_cast<uint32_t>(MsgType::kCall), kRpcVersion) ||
      !HasWords(words + 12, kNfs4Program, kNfsV4) || !HasWord(words + 20, kNfsproc4Compound) ||
      !in.Get(nullptr, cred) || !HasWords(in.Advance(8), 0, 0)) {
    return false;
  }
  if (NFSXDR_UNLIKELY(cred.flavor != AuthFlavor::kSys)) return cred.flavor == AuthFlavor::kNone;
  FlatReader body(CursorOf(cred.body).pos, CursorOf(cred.body).end);
  return body.GetArm(nullptr, user) && body.unclaimed() == 0;
}

// Reads the COMPOUND's header, which is claimed, and writes all of the reply's headers.
NFSXDR_INLINE bool StartReply(CallState& state, uint32_t xid, FlatReader& in, OutWindow& out,
                              OpPosition& at) {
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
  in.Word(at.minor_version);
  in.Word(at.count);
  state.minor_version = at.minor_version;
  state.count = at.count;
  state.cache_this = state.cache_binds = false;
  return ServesMinorVersion(at.minor_version, state.options.min_minor_version,
                            state.options.max_minor_version);
}

// `status` is the COMPOUND's, if it is finished.
template <class Handler>
NFSXDR_INLINE FlatEnd RunFlat(CallState& state, const Bytes& message, Handler& handler,
                              Nfsstat4& status) {
  state.stage = CallState::Stage::kFlat;
  state.message = &message;
  state.request_size = message.size();
  const std::byte* pos = CursorOf(message).pos;
  const std::byte* const end = CursorOf(message).end;
  OutWindow out;
  OpPosition at = {};
  {
    FlatReader in(pos, end);
    uint32_t xid = 0;
    OpaqueAuth cred;
    BlankUser blank;
    AuthsysParms& user = blank.parms;
    if (NFSXDR_UNLIKELY(!ReadCompoundCall(in, xid, cred, user) ||
                        !StartReply(state, xid, in, out, at))) {
      Rarely();
      return FlatEnd::kNotStarted;
    }
    const AuthStat verdict =
        RunOnCall(handler, CallHeaderOf(xid, kNfs4Program, kNfsV4, kNfsproc4Compound, cred),
                  cred.flavor == AuthFlavor::kSys ? &user : nullptr);
    if (NFSXDR_UNLIKELY(verdict != AuthStat::kOk)) {
      state.Refuse(xid, verdict);
      return FlatEnd::kRefused;
    }
    pos = in.pos();
  }

  enum class Ran : uint8_t { kAnswered, kFailed, kNotAtAll, kHandedOver, kPaused };
  const auto not_at_all = []() NFSXDR_INLINE_LAMBDA { return Ran::kNotAtAll; };
  const auto run = [&]<class Args>(OpTag<Args>) NFSXDR_INLINE_LAMBDA {
    if constexpr (Serves<Handler, Args>) {
      FlatReader in(pos + 4, end);
      Args args;
      if (NFSXDR_UNLIKELY(!in.GetArm(nullptr, args) || !RunsAsItIs(args, at, out.size())))
        return Ran::kNotAtAll;
      pos = in.pos();
      auto answer =
          AnswerAccess::Make<ResultOf<Args>>(state, OpTraits<Args>::kOpcode, at.index, pos, out);
      static_cast<void>(Dispatch(handler, args, answer));
      if (NFSXDR_LIKELY(AnswerAccess::StayedFlat(answer, out, status)))
        return NFSXDR_LIKELY(status == Nfsstat4::kOk) ? Ran::kAnswered : Ran::kFailed;
      return AnswerAccess::Paused(answer) ? Ran::kPaused : Ran::kHandedOver;
    } else {
      return Ran::kNotAtAll;
    }
  };
  while (at.index != at.count) {
    const Ran ran =
        NFSXDR_LIKELY(end - pos >= 4)
            ? VisitOpcode(static_cast<NfsOpnum4>(LoadWord<uint32_t>(pos)), run, not_at_all)
            : Ran::kNotAtAll;
    if (NFSXDR_LIKELY(ran == Ran::kAnswered)) {
      ++at.index;
    } else if (ran == Ran::kFailed) {
      ++at.index;
      StoreWord(state.record.body() + kPlainReplyHeaderSize, static_cast<uint32_t>(status));
      break;
    } else {
      if (ran == Ran::kNotAtAll) state.HandOver(pos, out.pos, at.index, NfsOpnum4::kIllegal);
      return ran == Ran::kPaused ? FlatEnd::kPaused : FlatEnd::kHandedOver;
    }
  }
  StoreWord(state.count_at, at.index);
  state.record.Publish(out.pos);
  return FlatEnd::kFinished;
}

}  // namespace nfsxdr::internal

#endif  // NFSXDR_NFS4_INTERNAL_FLAT_LOOP_H_
