// The headers of RPC calls and replies (RFC 5531 §9). Encoder::Put() and Decoder::Get() take them
// like any other value; the procedure's arguments or results follow.
#ifndef NFSXDR_RPC_HEADER_H_
#define NFSXDR_RPC_HEADER_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "nfsxdr/proto/rpc.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// The only version of RPC itself.
inline constexpr uint32_t kRpcVersion = 2;

// The most bytes in the body of a credential or verifier: 400.
inline constexpr size_t kMaxAuthBodySize =
    kMaxEncodedSize<OpaqueAuth> - kMinEncodedSize<OpaqueAuth>;

// The header of a call. An empty `cred` or `verf` is AUTH_NONE, and every flavour is accepted,
// known or not; once decoded, their bodies borrow the message. Decoding fails with kBadValue on a
// reply, and on an RPC version other than 2.
struct CallHeader {
  uint32_t xid{};     // the caller's number for the call, which the reply repeats
  uint32_t prog{};    // the program, such as 100003 for NFS
  uint32_t vers{};    // the program's version
  uint32_t proc{};    // the procedure
  OpaqueAuth cred{};  // who calls; see MakeCredential() and ParseCredential()
  OpaqueAuth verf{};  // the verifier, which proves `cred`
};

// The header of a reply. `{.xid = xid}` is a successful one. Members that do not apply to its
// status are not encoded, and decode as zero. Once decoded, `verf` borrows the message.
struct ReplyHeader {
  // The reply to a call for a version of the program that is not in `supported`.
  static ReplyHeader ProgMismatch(uint32_t xid, VersionRange supported) {
    return {.xid = xid, .accept_stat = AcceptStat::kProgMismatch, .supported = supported};
  }
  // The reply to a call whose RPC version is not 2.
  static ReplyHeader RpcMismatch(uint32_t xid) {
    return {.xid = xid,
            .reply_stat = ReplyStat::kDenied,
            .reject_stat = RejectStat::kRpcMismatch,
            .supported = {kRpcVersion, kRpcVersion}};
  }
  // The reply that refuses a call's credential or verifier.
  static ReplyHeader AuthError(uint32_t xid, AuthStat why) {
    return {.xid = xid,
            .reply_stat = ReplyStat::kDenied,
            .reject_stat = RejectStat::kAuthError,
            .auth_stat = why};
  }

  // Whether the procedure ran, so that its results follow.
  bool ok() const {
    return reply_stat == ReplyStat::kAccepted && accept_stat == AcceptStat::kSuccess;
  }

  uint32_t xid{};            // that of the call
  ReplyStat reply_stat{};    // accepted or denied
  OpaqueAuth verf{};         // the server's verifier, if accepted
  AcceptStat accept_stat{};  // whether the procedure ran, if accepted
  RejectStat reject_stat{};  // the reason, if denied
  AuthStat auth_stat{};      // what was wrong, with AUTH_ERROR
  VersionRange supported{};  // the versions served, with PROG_MISMATCH and RPC_MISMATCH
};

// The first 8 bytes of any message. A connection with a back channel carries both types.
struct MessageStart {
  uint32_t xid{};  // pairs a reply with its call
  MsgType type{};  // call or reply
};

// Reads the xid and the type of a message that has no record mark. Returns nullopt if it is shorter
// than 8 bytes, or is neither a call nor a reply.
NFSXDR_INLINE std::optional<MessageStart> PeekMessage(const Bytes& message) {
  Decoder decoder(message);
  MessageStart start;
  if (!decoder.Get(start.xid) || !decoder.Get(start.type)) return std::nullopt;
  return start;
}

namespace internal {

// With no verifier. g++ clears a header that is not given every member with a slow `rep stos`.
NFSXDR_INLINE CallHeader CallHeaderOf(uint32_t xid, uint32_t prog, uint32_t vers, uint32_t proc,
                                      const OpaqueAuth& cred) {
  const OpaqueAuth none;
  return {xid, prog, vers, proc, cred, none};
}

// A word that has one valid value.
template <uint32_t kValue>
struct FixedWord {};

template <uint32_t kValue>
struct Codec<FixedWord<kValue>> : Layout<4, 4> {
  template <class In>
  NFSXDR_INLINE static bool Read(In& in, FixedWord<kValue>&) {
    uint32_t word = 0;
    return in.Word(word) &&
           (NFSXDR_LIKELY(word == kValue) || in.Reject(ErrorCode::kBadValue, word));
  }
};

template <uint32_t kValue, class In>
NFSXDR_INLINE bool ExpectWord(In& in, const char* name) {
  FixedWord<kValue> word;
  return in.Get(name, word);
}

// Only RPCSEC_GSS gives a verifier a body, so it pays to test for none before copying.
template <class Out>
NFSXDR_INLINE bool PutVerifier(Out& out, const OpaqueAuth& verf) {
  if (Out::kIsFlat && NFSXDR_LIKELY(verf.body.empty())) {
    return out.Put(nullptr, verf.flavor) && out.Word(uint32_t{0});
  }
  return out.Put("verf", verf);
}

// The size of a call's header before its credential.
inline constexpr size_t kCallWordsSize = 24;

template <>
struct Codec<CallHeader> : Layout<kCallWordsSize + 2 * kMinEncodedSize<OpaqueAuth>,
                                  kCallWordsSize + 2 * kMaxEncodedSize<OpaqueAuth>> {
  template <class In>
  NFSXDR_INLINE static bool Read(In& in, CallHeader& call) {
    return in.Get("xid", call.xid) &&
           ExpectWord<static_cast<uint32_t>(MsgType::kCall)>(in, "mtype") &&
           ExpectWord<kRpcVersion>(in, "rpcvers") && in.Get("prog", call.prog) &&
           in.Get("vers", call.vers) && in.Get("proc", call.proc) && in.Get("cred", call.cred) &&
           in.Get("verf", call.verf);
  }

  template <class Out>
  NFSXDR_INLINE static bool Write(Out& out, const CallHeader& call) {
    return WriteBeforeVerifier(out, call) && PutVerifier(out, call.verf);
  }

  template <class Out>
  NFSXDR_INLINE static bool WriteBeforeVerifier(Out& out, const CallHeader& call) {
    return out.Put("xid", call.xid) && out.Put("mtype", MsgType::kCall) &&
           out.Put("rpcvers", kRpcVersion) && out.Put("prog", call.prog) &&
           out.Put("vers", call.vers) && out.Put("proc", call.proc) && out.Put("cred", call.cred);
  }
};

// The shortest reply is AUTH_ERROR, of five words. The flat tier takes only accepted replies,
// and claims their sixth word at once.
template <>
struct Codec<ReplyHeader> : Layout<20, 24 + kMaxEncodedSize<OpaqueAuth>> {
  template <class In>
  NFSXDR_INLINE static bool Read(In& in, ReplyHeader& reply) {
    if constexpr (In::kIsFlat) {
      if (NFSXDR_UNLIKELY(!in.Claim(4))) return false;
      if (NFSXDR_LIKELY(IsPlainSuccess(in.pos()))) {
        reply = {.xid = LoadWord<uint32_t>(in.Advance(24))};
        return true;
      }
    }
    reply = {};
    if (!in.Get("xid", reply.xid) ||
        !ExpectWord<static_cast<uint32_t>(MsgType::kReply)>(in, "mtype") ||
        !in.Get("stat", reply.reply_stat)) {
      return false;
    }
    if (NFSXDR_LIKELY(reply.reply_stat == ReplyStat::kAccepted)) {
      return in.Get("verf", reply.verf) && in.Get("accept_stat", reply.accept_stat) &&
             (NFSXDR_LIKELY(reply.accept_stat != AcceptStat::kProgMismatch) ||
              in.GetArm("mismatch_info", reply.supported));
    }
    if constexpr (In::kIsFlat) {
      return false;
    } else {
      if (reply.reply_stat != ReplyStat::kDenied) return in.NoArm("stat", reply.reply_stat);
      if (!in.Get("reject_stat", reply.reject_stat)) return false;
      switch (reply.reject_stat) {
        case RejectStat::kRpcMismatch:
          return in.Get("mismatch_info", reply.supported);
        case RejectStat::kAuthError:
          return in.Get("auth_stat", reply.auth_stat);
      }
      return in.NoArm("reject_stat", reply.reject_stat);
    }
  }

  template <class Out>
  NFSXDR_INLINE static bool Write(Out& out, const ReplyHeader& reply) {
    if (NFSXDR_LIKELY(reply.reply_stat == ReplyStat::kAccepted)) {
      return out.Claim(4) && WriteBeforeVerifier(out, reply) && PutVerifier(out, reply.verf) &&
             WriteAfterVerifier(out, reply);
    }
    if constexpr (Out::kIsFlat) {
      return false;
    } else {
      if (reply.reply_stat != ReplyStat::kDenied) return out.NoArm("stat", reply.reply_stat);
      if (!WriteBeforeVerifier(out, reply) || !out.Put("reject_stat", reply.reject_stat)) {
        return false;
      }
      switch (reply.reject_stat) {
        case RejectStat::kRpcMismatch:
          return out.Put("mismatch_info", reply.supported);
        case RejectStat::kAuthError:
          return out.Put("auth_stat", reply.auth_stat);
      }
      return out.NoArm("reject_stat", reply.reject_stat);
    }
  }

  template <class Out>
  NFSXDR_INLINE static bool WriteBeforeVerifier(Out& out, const ReplyHeader& reply) {
    return out.Put("xid", reply.xid) && out.Put("mtype", MsgType::kReply) &&
           out.Put("stat", reply.reply_stat);
  }

  template <class Out>
  NFSXDR_INLINE static bool WriteAfterVerifier(Out& out, const ReplyHeader& reply) {
    return out.Put("accept_stat", reply.accept_stat) &&
           (NFSXDR_LIKELY(reply.accept_stat != AcceptStat::kProgMismatch) ||
            out.PutArm("mismatch_info", reply.supported));
  }

 private:
  // MSG_ACCEPTED, an empty AUTH_NONE verifier and SUCCESS are four words of zero.
  NFSXDR_INLINE static bool IsPlainSuccess(const std::byte* header) {
    return LoadWord<uint32_t>(header + 4) == static_cast<uint32_t>(MsgType::kReply) &&
           (LoadWord<uint64_t>(header + 8) | LoadWord<uint64_t>(header + 16)) == 0;
  }
};

}  // namespace internal
}  // namespace nfsxdr

#endif  // NFSXDR_RPC_HEADER_H_
