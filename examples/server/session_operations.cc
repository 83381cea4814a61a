// SEQUENCE, and the operations that set up a session.
#include "examples/server/operations.h"

namespace nfsxdr::server {

void Sequence(Request& request, const Sequence4Args& args) {
  CompoundServer& compound = request.compound;
  std::shared_ptr<Session>& session = request.channel.session;
  if (session == nullptr || session->id() != args.sessionid || session->destroyed()) {
    session = request.service.registry.FindSession(args.sessionid);
    if (session == nullptr) return compound.Fail(Nfsstat4::kBadsession);
  }
  const Nfsstat4 fits = compound.ApplySessionLimits(session->limits(), args.cachethis);
  if (fits != Nfsstat4::kOk) return compound.Fail(fits);
  const Session::Admission admission = session->Admit(args.slotid, args.sequenceid);
  if (admission.status != Nfsstat4::kOk) return compound.Fail(admission.status);

  session->client().RenewLease();
  if (!admission.cached_reply.empty()) return compound.Replay(admission.cached_reply);
  request.is_uncached_retry = admission.is_retry;
  if (!admission.is_retry) request.slot = args.slotid;
  request.cache_reply = args.cachethis;
  const Slotid4 highest = session->limits().maxrequests - 1;
  compound.Reply(Sequence4Res::Ok({.sessionid = args.sessionid,
                                   .sequenceid = args.sequenceid,
                                   .slotid = args.slotid,
                                   .highest_slotid = highest,
                                   .target_highest_slotid = highest}));
}

void ReleaseSlot(Request& request) {
  if (!request.slot) return;
  std::byte reply[kMaxCachedReplySize];
  const size_t size = request.cache_reply ? request.compound.CopyReplyTo(reply).value_or(0) : 0;
  request.channel.session->Release(*request.slot, {reply, size});
}

Nfsstat4 ExchangeId(Request& request, const ExchangeId4Args& args) {
  if (args.state_protect.how() != StateProtectHow4::kNone) return Nfsstat4::kNotsupp;
  if ((args.flags & kExchgid4FlagConfirmedR) != 0) return Nfsstat4::kInval;
  const Service& service = request.service;
  ExchangeId4Resok result = {.flags = service.options.data_servers.empty()
                                          ? kExchgid4FlagUseNonPnfs
                                          : kExchgid4FlagUsePnfsMds,
                             .state_protect = StateProtect4R(StateProtectHow4::kNone),
                             .server_owner = {.major_id = service.identity},
                             .server_scope = service.identity};
  if (service.options.is_data_server) result.flags |= kExchgid4FlagUsePnfsDs;
  RETURN_IF_FAILED(request.service.registry.ExchangeId(args, result));
  return Succeed(request, result);
}

Nfsstat4 CreateSession(Request& request, const CreateSession4Args& args) {
  CreateSession4Resok result;
  RETURN_IF_FAILED(request.service.registry.CreateSession(args, result));
  return Succeed(request, result);
}

// Without state protection any connection may carry any session, so there is nothing to record.
Nfsstat4 BindConnToSession(Request& request, const BindConnToSession4Args& args) {
  if (request.service.registry.FindSession(args.sessid) == nullptr) return Nfsstat4::kBadsession;
  if (args.dir == ChannelDirFromClient4::kFore) {
    return Succeed(request, BindConnToSession4Resok{args.sessid, ChannelDirFromServer4::kFore});
  }
  // Granting the back channel costs nothing, as no callback is ever sent.
  const bool both = args.dir != ChannelDirFromClient4::kBack;
  return Succeed(request,
                 BindConnToSession4Resok{args.sessid, both ? ChannelDirFromServer4::kBoth
                                                           : ChannelDirFromServer4::kBack});
}

}  // namespace nfsxdr::server
