#include "examples/server/handler.h"

#include "examples/server/operations.h"
#include "nfsxdr/rpc/rpc.h"

namespace nfsxdr::server {
namespace {

using Op = NfsOpnum4;

// These change the export, and so are refused here unless it is writable. OPEN decides for itself.
std::optional<Nfsstat4> RunIfChange(Request& request, const NfsArgop4& op) {
  const auto run = [&](auto operation, const auto* args) {
    if (request.current.node == nullptr) return Nfsstat4::kNofilehandle;
    return request.service.options.writable ? operation(request, *args) : Nfsstat4::kRofs;
  };
  switch (op.argop()) {
    case Op::kWrite:
      return run(Write, op.if_write());
    case Op::kCommit:
      return run(Commit, op.if_commit());
    case Op::kSetattr:
      return run(Setattr, op.if_setattr());
    case Op::kAllocate:
      return run(Allocate, op.if_allocate());
    case Op::kDeallocate:
      return run(Deallocate, op.if_deallocate());
    case Op::kCreate:
      return run(Create, op.if_create());
    case Op::kRemove:
      return run(Remove, op.if_remove());
    case Op::kRename:
      return run(Rename, op.if_rename());
    default:
      return std::nullopt;
  }
}

Nfsstat4 Getfh(Request& request) {
  return Succeed(request, request.service.tree.HandleOf(request.node().id));
}

Nfsstat4 Savefh(Request& request) {
  request.saved = request.current;
  return Nfsstat4::kOk;
}

// These need a current filehandle.
std::optional<Nfsstat4> RunIfOnFile(Request& request, const NfsArgop4& op) {
  const auto run = [&](auto operation, const auto*... args) {
    return request.current.node != nullptr ? operation(request, *args...) : Nfsstat4::kNofilehandle;
  };
  switch (op.argop()) {
    case Op::kRead:
      return run(Read, op.if_read());
    case Op::kReadPlus:
      return run(ReadPlus, op.if_read_plus());
    case Op::kSeek:
      return run(Seek, op.if_seek());
    case Op::kGetfh:
      return run(Getfh);
    case Op::kSavefh:
      return run(Savefh);
    case Op::kLookup:
      return run(Lookup, op.if_lookup());
    case Op::kLookupp:
      return run(Lookupp);
    case Op::kSecinfo:
      return run(Secinfo, op.if_secinfo());
    case Op::kSecinfoNoName:
      return run(SecinfoNoName, op.if_secinfo_no_name());
    case Op::kAccess:
      return run(Access, op.if_access());
    case Op::kGetattr:
      return run(Getattr, op.if_getattr());
    case Op::kReaddir:
      return run(Readdir, op.if_readdir());
    case Op::kReadlink:
      return run(Readlink);
    case Op::kLayoutget:
      return run(Layoutget, op.if_layoutget());
    case Op::kOpen:
      return run(Open, op.if_open());
    case Op::kOpenDowngrade:
      return run(OpenDowngrade, op.if_open_downgrade());
    case Op::kClose:
      return run(Close, op.if_close());
    default:
      return RunIfChange(request, op);
  }
}

Nfsstat4 Run(Request& request, const NfsArgop4& op) {
  Registry& registry = request.service.registry;
  switch (op.argop()) {
    case Op::kPutfh:
      return Putfh(request, *op.if_putfh());
    case Op::kPutrootfh:
    case Op::kPutpubfh:
      request.current = {request.service.tree.root()};
      return Nfsstat4::kOk;
    case Op::kRestorefh:
      request.current = request.saved;
      return request.saved.node != nullptr ? Nfsstat4::kOk : Nfsstat4::kNofilehandle;
    case Op::kExchangeId:
      return ExchangeId(request, *op.if_exchange_id());
    case Op::kCreateSession:
      return CreateSession(request, *op.if_create_session());
    case Op::kBindConnToSession:
      return BindConnToSession(request, *op.if_bind_conn_to_session());
    case Op::kDestroySession:
      return registry.DestroySession(op.if_destroy_session()->sessionid);
    case Op::kDestroyClientid:
      return registry.DestroyClient(op.if_destroy_clientid()->clientid);
    case Op::kReclaimComplete:
      return op.if_reclaim_complete()->one_fs || request.client().CompleteReclaim()
                 ? Nfsstat4::kOk
                 : Nfsstat4::kCompleteAlready;
    case Op::kLayoutreturn:
      return Layoutreturn(request, *op.if_layoutreturn());
    case Op::kTestStateid:
      return TestStateid(request, *op.if_test_stateid());
    case Op::kFreeStateid:  // only CLOSE ends an open
      RETURN_IF_FAILED(request.client().Test(op.if_free_stateid()->stateid));
      return Nfsstat4::kLocksHeld;
    default:
      return RunIfOnFile(request, op).value_or(Nfsstat4::kNotsupp);
  }
}

}  // namespace

Channel::Channel()
    : memory_(new Memory),
      reply_({.scratch = memory_->scratch,
              .fragments = memory_->fragments,
              .pages = memory_->page_list,
              .externals = memory_->externals}) {
  memory_->page_list[0] = {memory_->pages, sizeof memory_->pages};
}

Counters& Counters::operator+=(const Counters& other) {
  compounds += other.compounds;
  reads += other.reads;
  read_pluses += other.read_pluses;
  read_bytes += other.read_bytes;
  sendfiles += other.sendfiles;
  written_bytes += other.written_bytes;
  layouts += other.layouts;
  return *this;
}

bool Handler::Handle(const Bytes& message, Channel& channel) {
  constexpr RpcService kNfs = {
      .program = kNfs4Program, .versions = {kNfsV4, kNfsV4}, .last_procedure = kNfsproc4Compound};
  Decoder decoder(message);
  CallHeader call;
  ReplyHeader reply;
  if (ScreenCall(decoder, kNfs, call, reply) == CallVerdict::kDrop) return false;
  if (reply.ok() && call.cred.flavor != AuthFlavor::kNone && call.cred.flavor != AuthFlavor::kSys) {
    reply = ReplyHeader::AuthError(call.xid, AuthStat::kBadcred);
  }

  Encoder encoder(channel.reply());
  const auto mark = BeginRecord(encoder);
  encoder.SetLimit(kMaxMessageSize);
  encoder.Put(reply);
  if (reply.ok() && call.proc == kNfsproc4Compound) RunCompound(decoder, encoder, channel);
  if (!FinishRecord(encoder, mark)) return false;
  if (!channel.reply().externals().empty()) ++counters_.sendfiles;
  return true;
}

void Handler::RunCompound(Decoder& arguments, Encoder& results, Channel& channel) {
  ++counters_.compounds;
  CompoundServer compound(arguments, results, {.min_minor_version = 1});
  Request request = {service_, ring_, counters_, channel, compound, results};
  while (const NfsArgop4* op = compound.Next()) {
    if (request.is_uncached_retry) {
      compound.Fail(Nfsstat4::kRetryUncachedRep);
    } else if (op->argop() == Op::kSequence) {
      Sequence(request, *op->if_sequence());
    } else if (op->argop() == Op::kGetdeviceinfo) {
      Getdeviceinfo(request, *op->if_getdeviceinfo());
    } else {
      compound.BeginResult();
      compound.EndResult(Run(request, *op));
    }
  }
  compound.Finish();
  ReleaseSlot(request);
}

}  // namespace nfsxdr::server
