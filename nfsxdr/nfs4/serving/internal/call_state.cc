#include "nfsxdr/nfs4/serving/internal/call_state.h"

#include <cstddef>
#include <cstdint>
#include <new>

#include "nfsxdr/rpc/credential.h"
#include "nfsxdr/rpc/screen.h"

namespace nfsxdr::internal {

size_t CallState::JoinHeaders() {
  const size_t size = Min(request_size, sizeof joined_headers);
  Cursor(in).CopyOut(joined_headers, size);
  return size;
}

bool CallState::StartCarefully(CallHeader& call, AuthsysParms& user) {
  constexpr RpcService kNfs = {
      .program = kNfs4Program, .versions = {kNfsV4, kNfsV4}, .last_procedure = kNfsproc4Compound};
  ::new (&decoder) Decoder(Bytes(in));
  Encoder& encoder = record.BeginCarefully(options.max_reply_size);
  ReplyHeader reply;
  if (ScreenCall(decoder, kNfs, call, reply) != CallVerdict::kDrop) {
    if (reply.ok() && call.cred.flavor != AuthFlavor::kNone &&
        !ParseCredential(call.cred, user).ok())
      reply = ReplyHeader::AuthError(call.xid, AuthStat::kBadcred);
    encoder.Put(reply);
    if (reply.ok() && call.proc == kNfsproc4Compound) {
      ::new (&server) CompoundServer(decoder, encoder,
                                     {.min_minor_version = options.min_minor_version,
                                      .max_minor_version = options.max_minor_version,
                                      .write_verifier = options.write_verifier});
      is_handed_over = true;
      return true;
    }
    record.FinishCarefully();
  }
  record.has_encoder = false;
  return false;
}

void CallState::Refuse(uint32_t xid, AuthStat why) {
  record.BeginCarefully(options.max_reply_size).Put(ReplyHeader::AuthError(xid, why));
  record.FinishCarefully();
  record.has_encoder = is_handed_over = false;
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
  const bool has_server = record.has_encoder;
  Encoder& encoder = record.HandOver(out.pos);
  if (!has_server) {
    ::new (&decoder) Decoder(Bytes(in));
    ReaderOf(decoder).set_offset(request_size - in.size());
    const FlatStart start = {.status_at = record.body() + kPlainReplyHeaderSize,
                             .offset = kPlainReplyHeaderSize,
                             .outer_limit = options.max_reply_size,
                             .tag = Bytes(tag_at + 4, LoadWord<uint32_t>(tag_at)),
                             .at = at,
                             .cache_this = cache_this,
                             .cache_binds = cache_binds,
                             .write_verifier = options.write_verifier};
    ::new (&server) CompoundServer(decoder, encoder, start);
  }
  ReaderOf(decoder).AdvanceTo(in);
  is_handed_over = true;
  server.MoveTo(at.index, running, status);
  return server;
}

bool CallState::TakeBack() {
  if (!server.HasMore()) return false;
  CopyPlaceFromServer();
  return true;
}

void CallState::CopyPlaceFromServer() {
  is_handed_over = false;
  status = Nfsstat4::kOk;
  at = {server.minor_version(), server.operation_index(), server.operation_count()};
  in = ReaderOf(decoder).cursor();
  out = record.TakeBack();
}

void CallState::FinishCarefully() {
  if (!is_handed_over) HandOver();
  server.Finish();
  record.FinishCarefully();
  is_handed_over = false;
  status = server.status();
}

}  // namespace nfsxdr::internal
