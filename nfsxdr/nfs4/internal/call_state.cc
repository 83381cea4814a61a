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

AuthStat Authenticate(const CallHeader& call, CallHook on_call) {
  AuthsysParms user;
  const bool has_user = call.cred.flavor != AuthFlavor::kNone;
  if (has_user && !ParseCredential(call.cred, user).ok()) return AuthStat::kBadcred;
  if (call.proc != kNfsproc4Compound) return AuthStat::kOk;
  return on_call.function(on_call.handler, call, has_user ? &user : nullptr);
}

}  // namespace

size_t CallState::JoinHeaders() {
  const size_t size = Min(request_size, sizeof joined_headers);
  Cursor(in).CopyOut(joined_headers, size);
  return size;
}

inline void CallState::MakeCoders() {
  ::new (&decoder_) Decoder(Bytes(in));
  ReaderOf(decoder_).set_offset(request_size - in.size());
  ::new (&encoder_) Encoder(record.buf());
  ::new (&mark_) Slot<uint32_t>(BeginRecord(encoder_));
  encoder_.SetLimit(options.max_reply_size);
}

bool CallState::StartCarefully(CallHook on_call) {
  constexpr RpcService kNfs = {
      .program = kNfs4Program, .versions = {kNfsV4, kNfsV4}, .last_procedure = kNfsproc4Compound};
  MakeCoders();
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
  ::new (&server) CompoundServer(decoder_, encoder_,
                                 {.min_minor_version = options.min_minor_version,
                                  .max_minor_version = options.max_minor_version,
                                  .write_verifier = options.write_verifier});
  stage = Stage::kCareful;
  return true;
}

void CallState::Refuse(uint32_t xid, AuthStat why) {
  MakeCoders();
  encoder_.Put(ReplyHeader::AuthError(xid, why));
  std::ignore = FinishRecord(encoder_, mark_);
}

NfsOpnum4 CallState::PeekOpcode() {
  in.Refill();
  return internal::PeekOpcode<NfsOpnum4>(in);
}

const NfsArgop4* CallState::ReadCarefully() {
  // An operation that only crosses an edge needs no server.
  CarefulReader reader(in, {});
  ::new (&operation_) NfsArgop4;
  if (Codec<NfsArgop4>::Read(reader, operation_)) {
    const Open4Args* open = operation_.if_open();
    if (MayRunHere(AnyOperation<Nfs4Program>::Facts(operation_.argop()), at, out.size()) &&
        (open == nullptr || FitsMinorVersion(*open, at.minor_version))) {
      in = reader.cursor();
      return &operation_;
    }
  }
  const NfsArgop4* const operation = HandOver().Next();
  if (operation != nullptr) CopyPlaceFromServer();
  return operation;
}

void CallState::AnswerUnserved() {
  if (HandOver().Next() != nullptr) server.Fail(Nfsstat4::kNotsupp);
}

CompoundServer& CallState::HandOver(NfsOpnum4 running) {
  if (stage == Stage::kFlat) {
    MakeCoders();
    const FlatStart start = {.status_at = record.body() + kPlainReplyHeaderSize,
                             .offset = kPlainReplyHeaderSize,
                             .outer_limit = encoder_.limit(),
                             .tag = Bytes(tag_at + 4, LoadWord<uint32_t>(tag_at)),
                             .at = at,
                             .cache_this = cache_this,
                             .cache_binds = cache_binds,
                             .write_verifier = options.write_verifier};
    record.ContinueIn(encoder_, out.pos);
    ::new (&server) CompoundServer(decoder_, encoder_, start);
  } else {
    ReaderOf(decoder_).AdvanceTo(in);
    WriterOf(encoder_).AdvanceTo(out.pos);
  }
  stage = Stage::kCareful;
  server.MoveTo(at.index, running, status);
  return server;
}

bool CallState::TakeBack() {
  if (!server.HasMore()) return false;
  CopyPlaceFromServer();
  return true;
}

void CallState::CopyPlaceFromServer() {
  stage = Stage::kFlatAgain;
  status = Nfsstat4::kOk;
  at = {server.minor_version(), server.operation_index(), server.operation_count()};
  in = ReaderOf(decoder_).cursor();
  out = {WriterOf(encoder_).pos(), WriterOf(encoder_).end()};
  record.StopBorrowing();
}

void CallState::FinishCarefully() {
  if (stage != Stage::kCareful) HandOver();
  server.Finish();
  std::ignore = FinishRecord(encoder_, mark_);
  stage = Stage::kOver;
  status = server.status();
}

}  // namespace nfsxdr::internal
