// The flat tier of ServerCall: the usual call, with the loop's state in locals. It decides nothing
// by itself: where a rule of op_rules.h does not plainly hold, or a value does not lie in one
// fragment, it hands its place to a CompoundServer. So no handler runs twice.
#ifndef NFSXDR_NFS4_INTERNAL_FLAT_LOOP_H_
#define NFSXDR_NFS4_INTERNAL_FLAT_LOOP_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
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
NFSXDR_INLINE AuthStat Greet(Handler& handler, const CallHeader& call, const AuthsysParms* user) {
  // A hook with other parameters is to be an error, and not passed over.
  if constexpr (requires { &Handler::OnCall; } || requires { handler.OnCall(call, user); }) {
    if constexpr (!std::is_void_v<decltype(handler.OnCall(call, user))>) {
      return handler.OnCall(call, user);
    } else {
      handler.OnCall(call, user);
    }
  }
  return AuthStat::kOk;
}

template <class Handler>
CallHook HookOf(Handler& handler) {
  return {[](void* erased, const CallHeader& call, const AuthsysParms* user) {
            return Greet(*static_cast<Handler*>(erased), call, user);
          },
          const_cast<std::remove_const_t<Handler>*>(&handler)};
}

NFSXDR_INLINE bool ReadCompoundCall(FlatReader& in, CallHeader& call, AuthsysParms& user) {
  if (!in.GetArm(nullptr, call) || call.prog != kNfs4Program || call.vers != kNfsV4 ||
      call.proc != kNfsproc4Compound) {
    return false;
  }
  if (call.cred.flavor != AuthFlavor::kSys) return call.cred.flavor == AuthFlavor::kNone;
  FlatReader body(CursorOf(call.cred.body).pos, CursorOf(call.cred.body).end);
  return body.GetArm(nullptr, user) && body.unclaimed() == 0;
}

// Whether the call is a COMPOUND whose headers could be read and answered. It has no effects.
NFSXDR_INLINE bool StartFlat(CallState& state, FlatReader& in, OutWindow& out, CallHeader& call,
                             AuthsysParms& user, OpPosition& at, std::byte*& count_at) {
  if (!ReadCompoundCall(in, call, user)) return false;
  state.tag_at = in.pos();
  Bytes tag;
  if (!in.Claim(12) || !in.Get(nullptr, tag) || !in.Word(at.minor_version) || !in.Word(at.count) ||
      !ServesMinorVersion(at.minor_version, state.options.min_minor_version,
                          state.options.max_minor_version) ||
      !state.record.Begin(state.options.max_reply_size, out)) {
    return false;
  }
  state.minor_version = at.minor_version;
  state.count = at.count;
  state.cache_this = state.cache_binds = false;
  // Between operations there is always room for the next one to fail.
  return state.record.TryFor<ReplyHeader>(out, [&](FlatWriter& flat) NFSXDR_INLINE_LAMBDA {
    if (!flat.Claim(kPlainReplyHeaderSize + 12 + kMaxFailureSize)) return false;
    flat.Word(call.xid);
    flat.Word(static_cast<uint32_t>(MsgType::kReply));
    // MSG_ACCEPTED, an empty verifier, SUCCESS, NFS4_OK and an empty tag are all zeros.
    std::memset(flat.Advance(20), 0, 24);
    if (NFSXDR_LIKELY(tag.empty())) {
      flat.Advance(4);
    } else if (!flat.Put(nullptr, tag)) {
      return false;
    }
    count_at = flat.Advance(4);
    return true;
  });
}

// `status` is the COMPOUND's, if it is finished.
template <class Handler>
NFSXDR_INLINE FlatEnd RunFlat(CallState& state, const Bytes& message, Handler& handler,
                              Nfsstat4& status) {
  state.stage = CallState::Stage::kFlat;
  state.message = &message;
  const std::byte* pos = CursorOf(message).pos;
  const std::byte* const end = CursorOf(message).end;
  OutWindow out;
  OpPosition at = {};
  std::byte* count_at = nullptr;
  {
    FlatReader in(pos, end);
    CallHeader call;
    AuthsysParms user;
    if (NFSXDR_UNLIKELY(!StartFlat(state, in, out, call, user, at, count_at))) {
      Rarely();
      return FlatEnd::kNotStarted;
    }
    const AuthStat verdict =
        Greet(handler, call, call.cred.flavor == AuthFlavor::kSys ? &user : nullptr);
    if (NFSXDR_UNLIKELY(verdict != AuthStat::kOk)) {
      state.Refuse(call.xid, verdict);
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
          AnswerAccess::Make<ResultOf<Args>>(state, OpTraits<Args>::kOpcode, at, pos, out);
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
  StoreWord(count_at, at.index);
  state.record.Publish(out.pos);
  return FlatEnd::kFinished;
}

}  // namespace nfsxdr::internal

#endif  // NFSXDR_NFS4_INTERNAL_FLAT_LOOP_H_
