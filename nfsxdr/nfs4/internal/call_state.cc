#include "nfsxdr/nfs4/internal/call_state.h"

#include <cstddef>
#include <cstdint>
#include <new>
#include <tuple>

#include "nfsxdr/rpc/credential.h"
#include "nfsxdr/rpc/record.h"
#include "nfsxdr/rpc/screen.h"

namespace nfsxdr::internal {
namespace {

CompoundServerOptions ForServer(const ServeOptions& options) {
  return {.min_minor_version = options.min_minor_version,
          .max_minor_version = options.max_minor_version,
          .write_verifier = options.write_verifier};
}

AuthStat Authenticate(const CallHeader& call, CallHook on_call) {
  AuthsysParms user;
  const bool has_user = call.cred.flavor != AuthFlavor::kNone;
  if (has_user && !ParseCredential(call.cred, user).ok()) return AuthStat::kBadcred;
  if (call.proc != kNfsproc4Compound) return AuthStat::kOk;
  return on_call.function(on_call.handler, call, has_user ? &user : nullptr);
}

}  // namespace

NFSXDR_INLINE void CallState::StartReply() {
  ::new (&encoder_) Encoder(record.buf());
  ::new (&mark_) Slot<uint32_t>(BeginRecord(encoder_));
  encoder_.SetLimit(options.max_reply_size);
}

bool CallState::StartCarefully(const Bytes& request, CallHook on_call) {
  constexpr RpcService kNfs = {
      .program = kNfs4Program, .versions = {kNfsV4, kNfsV4}, .last_procedure = kNfsproc4Compound};
  ::new (&decoder_) Decoder(request);
  StartReply();
  CallHeader call;
  ReplyHeader reply;
  if (ScreenCall(decoder_, kNfs, call, reply) == CallVerdict::kDrop) return false;
  if (reply.ok()) {
    const AuthStat verdict = Authenticate(call, on_call);
    if (verdict != AuthStat::kOk) reply = ReplyHeader::AuthError(call.xid, verdict);
  }
  encoder_.Put(reply);
  if (!reply.ok() || call.proc != kNfsproc4Compound) {
    std::ignore = FinishRecord(encoder_, mark_);
    return false;
  }
  ::new (&server) CompoundServer(decoder_, encoder_, ForServer(options));
  stage = Stage::kCareful;
  return true;
}

void CallState::Refuse(uint32_t xid, AuthStat why) {
  StartReply();
  encoder_.Put(ReplyHeader::AuthError(xid, why));
  std::ignore = FinishRecord(encoder_, mark_);
}

CompoundServer& CallState::HandOver(const std::byte* in, std::byte* out, uint32_t index,
                                    NfsOpnum4 running, Nfsstat4 status) {
  ::new (&decoder_) Decoder(*message);
  ReaderOf(decoder_).AdvanceTo(in);
  StartReply();
  const size_t outer_limit = encoder_.limit();
  record.ContinueIn(encoder_, out);
  const CompoundProgress progress = {.status_at = record.body() + kPlainReplyHeaderSize,
                                     .start_offset = kPlainReplyHeaderSize,
                                     .outer_limit = outer_limit,
                                     .tag = Bytes(tag_at + 4, LoadWord<uint32_t>(tag_at)),
                                     .at = {minor_version, index, count},
                                     .status = status,
                                     .cache_this = cache_this,
                                     .cache_binds = cache_binds,
                                     .write_verifier = options.write_verifier};
  stage = Stage::kCareful;
  return *::new (&server) CompoundServer(decoder_, encoder_, progress, running);
}

Nfsstat4 CallState::FinishCarefully() {
  server.Finish();
  std::ignore = FinishRecord(encoder_, mark_);
  stage = Stage::kOver;
  return server.status();
}

}  // namespace nfsxdr::internal
