#include "nfsxdr/c/server.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "nfsxdr/c/internal/bridge.h"
#include "nfsxdr/nfs4/serving/compound_server.h"

namespace nfsxdr::internal {

// A result that has been encoded elsewhere, and checked.
struct EncodedResult {
  Nfsstat4 status;
  Bytes body;  // what follows the status
};

template <>
struct Codec<EncodedResult> : Layout<4, kUnboundedSize> {
  template <class Out>
  static bool Write(Out& out, const EncodedResult& result) {
    return out.Put(nullptr, result.status) && (result.body.empty() || out.OpaqueBody(result.body));
  }
};

template <>
struct ResultTraits<EncodedResult> {
  static constexpr bool Answers(NfsOpnum4) { return true; }
  static Nfsstat4 Status(const EncodedResult& result) { return result.status; }
};

namespace {

struct ServerState {
  ServerState(const nfsxdr_request& from, nfsxdr_buffer* to)
      : request(BytesOf(from.fragments, from.fragment_count).Slice(from.start)),
        reply(to),
        compound(request, EncoderOf(to),
                 {.min_minor_version = from.min_minor_version,
                  .max_minor_version = from.max_minor_version,
                  .request_overhead = from.request_overhead,
                  .reply_overhead = from.reply_overhead}) {}

  Decoder request;
  nfsxdr_buffer* reply;
  CompoundServer compound;
  nfsxdr_op op{};
};

CompoundServer& CompoundOf(nfsxdr_server* server) { return Held<ServerState>(server).compound; }

// Fails the operation for a mistake that only this layer can see.
void Fault(nfsxdr_server* server, Cause cause, const char* field = nullptr) {
  ServerState& state = Held<ServerState>(server);
  const uint32_t index = state.compound.operation_index();
  state.compound.Fail(Nfsstat4::kServerfault);
  if (state.compound.operation_index() == index) return;  // it had its answer already
  NoteProblem(WriterOf(EncoderOf(state.reply)), ResultFor(static_cast<NfsOpnum4>(state.op.code)),
              index, Effect::kFailed, cause, field);
}

template <size_t kSize>
std::array<std::byte, kSize> ArrayOf(const unsigned char* bytes) {
  std::array<std::byte, kSize> array;
  std::memcpy(array.data(), bytes, kSize);
  return array;
}

nfsxdr_stateid StateidOf(const Stateid4& from) {
  nfsxdr_stateid to;
  to.seqid = from.seqid;
  std::memcpy(to.other, from.other.data(), sizeof to.other);
  return to;
}

void ExportArguments(const NfsArgop4& op, decltype(nfsxdr_op::args)& to) {
  if (const auto* sequence = op.if_sequence()) {
    to.sequence = {
        {}, sequence->sequenceid, sequence->slotid, sequence->highest_slotid, sequence->cachethis};
    std::memcpy(to.sequence.sessionid, sequence->sessionid.data(), sizeof to.sequence.sessionid);
  } else if (const auto* putfh = op.if_putfh()) {
    to.putfh = {reinterpret_cast<const unsigned char*>(putfh->object.span().data()),
                putfh->object.size()};
  } else if (const auto* read_plus = op.if_read_plus()) {
    to.read = {StateidOf(read_plus->stateid), read_plus->offset, read_plus->count};
  } else if (const auto* read = op.if_read()) {
    to.read = {StateidOf(read->stateid), read->offset, read->count};
  } else if (const auto* write = op.if_write()) {
    to.write = {StateidOf(write->stateid), write->offset, static_cast<uint32_t>(write->stable), {}};
    Export(write->data, to.write.data);
  } else if (const auto* commit = op.if_commit()) {
    to.commit = {commit->offset, commit->count};
  } else if (const auto* seek = op.if_seek()) {
    to.seek = {StateidOf(seek->stateid), seek->offset, static_cast<uint32_t>(seek->what)};
  } else if (const auto* allocate = op.if_allocate()) {
    to.allocate = {StateidOf(allocate->stateid), allocate->offset, allocate->length};
  } else if (const auto* deallocate = op.if_deallocate()) {
    to.allocate = {StateidOf(deallocate->stateid), deallocate->offset, deallocate->length};
  }
}

// Whether `encoded` is exactly one nfs_resop4, and for this operation. Results carry no length, so
// a wrong one would garble all that follows it.
Error CheckResult(const Bytes& encoded, uint32_t opcode) {
  Decoder decoder(encoded, {.keep_unknown_enums = true, .strict_padding = true});
  NfsResop4 result;
  if (!decoder.Get(result) || !decoder.Finish()) return decoder.error();
  const auto found = static_cast<uint32_t>(result.resop());
  return found == opcode ? Error() : Error(ErrorCode::kWrongOperation, 0, found);
}

}  // namespace
}  // namespace nfsxdr::internal

using nfsxdr::Bytes;
using nfsxdr::Nfsstat4;
using nfsxdr::internal::ArrayOf;
using nfsxdr::internal::Cause;
using nfsxdr::internal::CompoundOf;
using nfsxdr::internal::Held;
using nfsxdr::internal::Report;
using nfsxdr::internal::ServerState;

void nfsxdr_server_init(nfsxdr_server* server, const nfsxdr_request* request,
                        nfsxdr_buffer* reply) {
  nfsxdr::internal::Emplace<ServerState>(server, *request, reply);
}

uint32_t nfsxdr_server_minor_version(const nfsxdr_server* server) {
  return Held<const ServerState>(server).compound.minor_version();
}

const nfsxdr_op* nfsxdr_server_next(nfsxdr_server* server) {
  ServerState& state = Held<ServerState>(server);
  const Bytes rest = state.request.rest();
  const nfsxdr::NfsArgop4* op = state.compound.Next();
  if (op == nullptr) return nullptr;
  state.op.code = static_cast<uint32_t>(op->argop());
  state.op.index = state.compound.operation_index();
  nfsxdr::internal::Export(rest.Slice(0, rest.size() - state.request.remaining()), state.op.raw);
  nfsxdr::internal::ExportArguments(*op, state.op.args);
  return &state.op;
}

nfsxdr_status nfsxdr_server_apply_limits(nfsxdr_server* server, const nfsxdr_session_limits* limits,
                                         bool cachethis) {
  return static_cast<nfsxdr_status>(CompoundOf(server).ApplySessionLimits(
      {.maxrequestsize = limits->maxrequestsize,
       .maxresponsesize = limits->maxresponsesize,
       .maxresponsesize_cached = limits->maxresponsesize_cached,
       .maxoperations = limits->maxoperations},
      cachethis));
}

bool nfsxdr_server_has_room(const nfsxdr_server* server, size_t size) {
  return Held<const ServerState>(server).compound.HasRoomFor(size);
}

void nfsxdr_server_reply_status(nfsxdr_server* server, nfsxdr_status status) {
  if (status != 0) return CompoundOf(server).Fail(static_cast<Nfsstat4>(status));
  const uint32_t opcode = Held<ServerState>(server).op.code;
  if (opcode == NFSXDR_OP_PUTFH) return CompoundOf(server).Reply(nfsxdr::Putfh4Res{});
  std::byte result[8] = {};
  nfsxdr::internal::StoreWord(result, opcode);
  nfsxdr_server_reply_raw(server, result, sizeof result, nullptr);
}

void nfsxdr_server_reply_sequence(nfsxdr_server* server, const nfsxdr_sequence_result* result) {
  CompoundOf(server).Reply(
      nfsxdr::Sequence4Res::Ok({.sessionid = ArrayOf<sizeof result->sessionid>(result->sessionid),
                                .sequenceid = result->sequenceid,
                                .slotid = result->slotid,
                                .highest_slotid = result->highest_slotid,
                                .target_highest_slotid = result->target_highest_slotid,
                                .status_flags = result->status_flags}));
}

void nfsxdr_server_reply_write(nfsxdr_server* server, uint32_t count, uint32_t committed,
                               const unsigned char writeverf[8]) {
  if (committed > static_cast<uint32_t>(nfsxdr::StableHow4::kFileSync)) {
    return nfsxdr::internal::Fault(server, Cause::kBadValue, "committed");
  }
  CompoundOf(server).Reply(
      nfsxdr::Write4Res::Ok({.count = count,
                             .committed = static_cast<nfsxdr::StableHow4>(committed),
                             .writeverf = ArrayOf<nfsxdr::kNfs4VerifierSize>(writeverf)}));
}

void nfsxdr_server_reply_commit(nfsxdr_server* server, const unsigned char writeverf[8]) {
  CompoundOf(server).Reply(
      nfsxdr::Commit4Res::Ok({.writeverf = ArrayOf<nfsxdr::kNfs4VerifierSize>(writeverf)}));
}

void nfsxdr_server_reply_seek(nfsxdr_server* server, bool eof, uint64_t offset) {
  CompoundOf(server).Reply(nfsxdr::Seek4Res::Ok({.eof = eof, .offset = offset}));
}

nfsxdr_code nfsxdr_server_reply_raw(nfsxdr_server* server, const void* result, size_t size,
                                    nfsxdr_error* error) {
  ServerState& state = Held<ServerState>(server);
  const Bytes encoded(result, size);
  const nfsxdr::Error fault = nfsxdr::internal::CheckResult(encoded, state.op.code);
  if (!fault.ok()) {
    nfsxdr::internal::Fault(server, Cause::kWrongResult);
    return Report(fault, error);
  }
  const auto status =
      nfsxdr::internal::LoadWord<uint32_t>(static_cast<const std::byte*>(result) + 4);
  state.compound.Reply(
      nfsxdr::internal::EncodedResult{static_cast<Nfsstat4>(status), encoded.Slice(8)});
  return NFSXDR_OK;
}

nfsxdr_buffer* nfsxdr_server_begin_result(nfsxdr_server* server) {
  CompoundOf(server).BeginResult();
  return Held<ServerState>(server).reply;
}

void nfsxdr_server_end_result(nfsxdr_server* server, nfsxdr_status status) {
  CompoundOf(server).EndResult(static_cast<Nfsstat4>(status));
}

void nfsxdr_server_replay(nfsxdr_server* server, const void* stored, size_t size) {
  CompoundOf(server).Replay(Bytes(stored, size));
}

nfsxdr_status nfsxdr_server_finish(nfsxdr_server* server) {
  CompoundOf(server).Finish();
  return static_cast<nfsxdr_status>(CompoundOf(server).status());
}

size_t nfsxdr_server_copy_reply(nfsxdr_server* server, void* storage, size_t capacity) {
  return CompoundOf(server).CopyReplyTo({static_cast<std::byte*>(storage), capacity}).value_or(0);
}

nfsxdr_code nfsxdr_server_request_error(const nfsxdr_server* server, nfsxdr_error* error) {
  return Report(Held<const ServerState>(server).request.error(), error);
}
