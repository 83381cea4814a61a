// The operations that make, use and end stateids.
#include <utility>

#include "nfsxdr/session/server/internal/operations.h"

namespace nfsxdr::internal {
namespace {

constexpr char kTooManyOpens[] =
    "an OPEN gets SERVERFAULT: max_opens or max_opens_per_client is reached";
constexpr char kTooManyLocks[] =
    "a LOCK or LOCKU gets SERVERFAULT: max_locks or max_locks_per_client is reached";

// `others` are the further bits that the operation defines.
bool AreValidShareFlags(uint32_t access, uint32_t deny, uint32_t others) {
  return (access & ~(kOpen4ShareAccessBoth | kOpen4ShareAccessWantDelegMask | others)) == 0 &&
         (access & kOpen4ShareAccessBoth) != 0 &&
         (access & kOpen4ShareAccessWantDelegMask) <= kOpen4ShareAccessWantCancel &&
         deny <= kOpen4ShareDenyBoth;
}

// A client that says what it wants must be told why it gets nothing (RFC 5661 §18.16.3).
OpenDelegation4 RefusalOfDelegation(uint32_t access) {
  const uint32_t want = access & kOpen4ShareAccessWantDelegMask;
  if (want == 0) return OpenDelegation4(OpenDelegationType4::kNone);
  WhyNoDelegation4 why = WhyNoDelegation4::kNotSuppFtype;
  if (want == kOpen4ShareAccessWantNoDeleg) why = WhyNoDelegation4::kNotWanted;
  if (want == kOpen4ShareAccessWantCancel) why = WhyNoDelegation4::kCancelled;
  return OpenDelegation4::NoneExt(OpenNoneDelegation4(why));
}

const Stateid4* DelegationInClaim(const OpenClaim4& claim) {
  const OpenClaimDelegateCur4* by_name = claim.if_delegate_cur_info();
  return by_name != nullptr ? &by_name->delegate_stateid : claim.if_delegate_stateid();
}

}  // namespace

// RFC 5661 §18.51. No file system has moved here, so one of them has nothing to reclaim.
Nfsstat4 SessionOperations::On(const ReclaimComplete4Args& args) {
  if (args.one_fs) return Check(request_.current_, FileNeed::kAny);
  return server().grace_.Complete(client(), request_.origin_.now);
}

// What an expired lease holds must stand in nobody's way (RFC 5661 §8.4.3).
template <class Attempt>
Nfsstat4 SessionOperations::DespiteExpiredClients(Nfsstat4 conflict, const char* over_limit,
                                                  Attempt attempt) {
  Nfsstat4 status = attempt();
  if (status != conflict && status != StateTable::kOverLimit) return status;
  if (server().ExpireLeases(request_.origin_.now) != 0) status = attempt();
  if (status == StateTable::kOverLimit) server().options_.report(over_limit);
  return status;
}

// RFC 5661 §18.16.3. All that can be refused without the file is refused before it is created.
Nfsstat4 SessionOperations::CheckOpen(const Open4Args& args, std::string& name) {
  using enum OpenClaimType4;
  uint32_t wishes = kOpen4ShareAccessWantSignalDelegWhenResrcAvail |
                    kOpen4ShareAccessWantPushDelegWhenUncontended;
  if (request_.minor_version_ >= 2) {
    wishes |= kOpen4ShareAccessWantDelegTimestamps | kOpen4ShareAccessWantOpenXorDelegation;
  }
  if (!AreValidShareFlags(args.share_access, args.share_deny, wishes)) {
    return Nfsstat4::kInval;
  }
  const OpenClaimType4 claim = args.claim.claim();
  const Createhow4* how = args.openhow.if_how();
  if (how != nullptr && claim != kNull && claim != kDelegateCur && claim != kDelegatePrev) {
    return Nfsstat4::kInval;
  }
  if (how != nullptr && how->mode() == Createmode4::kExclusive &&
      (server().options_.roles & kExchgid4FlagUsePnfsMds) != 0) {
    return Nfsstat4::kInval;
  }
  if (const Stateid4* delegation = DelegationInClaim(args.claim)) {
    const Nfsstat4 held = StateTable::Test(client(), *delegation, KindsOf(StateKind::kDelegation));
    if (held != Nfsstat4::kOk) return held;
  }
  if (claim == kDelegatePrev || claim == kDelegPrevFh) return Nfsstat4::kNotsupp;

  Nfsstat4 status = CheckGrace(claim == kPrevious);
  if (status != Nfsstat4::kOk) return status;
  const Bytes* named = args.claim.if_file();
  if (claim == kDelegateCur) named = &args.claim.if_delegate_cur_info()->file;
  status =
      Check(request_.current_, named != nullptr ? FileNeed::kDirectoryOnPath : FileNeed::kRegular);
  if (status == Nfsstat4::kOk && named != nullptr) status = ParseFileName(*named, name);
  if (status != Nfsstat4::kOk) return status;
  if ((args.share_access & kOpen4ShareAccessWrite) != 0 && !request_.abilities_.write) {
    return Nfsstat4::kRofs;
  }
  if (how == nullptr) return Nfsstat4::kOk;
  return DespiteExpiredClients(StateTable::kOverLimit, kTooManyOpens,
                               [&] { return server().state_.CheckRoomToOpen(client()); });
}

Nfsstat4 SessionOperations::OpenFile(const Open4Args& args, Open4Resok& result) {
  std::string name;
  Nfsstat4 status = CheckOpen(args, name);
  if (status != Nfsstat4::kOk) return status;
  ServedFile file = name.empty() ? request_.current() : ServedFile();
  request_.must_truncate_ = false;
  status = request_.Open(args, name, file, result);
  if (status == Nfsstat4::kOk) status = CheckFileType(file.type, FileNeed::kRegular);
  if (status != Nfsstat4::kOk) return status;

  StateTable& state = server().state_;
  const StateTable::Subject opened = {client(), HandleText(file.handle)};
  if (const Stateid4* delegation = DelegationInClaim(args.claim)) {
    status =
        StateTable::Test(client(), *delegation, KindsOf(StateKind::kDelegation), opened.handle);
    if (status != Nfsstat4::kOk) return status;
  }
  StateTable::Granted& granted = request_.granted_;
  status = DespiteExpiredClients(Nfsstat4::kShareDenied, kTooManyOpens,
                                 [&] { return state.Open(opened, args, file.object, granted); });
  if (status == Nfsstat4::kShareDenied && args.claim.claim() == OpenClaimType4::kPrevious) {
    return Nfsstat4::kReclaimConflict;
  }
  if (status != Nfsstat4::kOk) return status;
  status = request_.FinishOpen(args, file, result);
  if (status != Nfsstat4::kOk) {
    UndoOpen(file);
    return status;
  }
  request_.SetCurrent(std::move(file));
  request_.current_.stateid = result.stateid = granted.stateid;
  return Nfsstat4::kOk;
}

Open4Res SessionOperations::On(const Open4Args& args) {
  Open4Resok result = {.rflags = kOpen4ResultLocktypePosix,
                       .delegation = RefusalOfDelegation(args.share_access)};
  const Nfsstat4 status = OpenFile(args, result);
  if (server().back_channels_.CanReach(client().id)) result.rflags |= kOpen4ResultMayNotifyLock;
  return status == Nfsstat4::kOk ? Open4Res::Ok(result) : Open4Res(status);
}

// For CLOSE and OPEN_DOWNGRADE the current stateid keeps its seqid (RFC 5661 §8.2.3).
Stateid4 SessionOperations::ResolveWithSeqid(const Stateid4& stateid) const {
  return stateid == kCurrentStateid ? request_.current_.stateid : stateid;
}

OpenDowngrade4Res SessionOperations::On(const OpenDowngrade4Args& args) {
  if (!AreValidShareFlags(args.share_access, args.share_deny, 0)) {
    return OpenDowngrade4Res(Nfsstat4::kInval);
  }
  Stateid4 stateid = ResolveWithSeqid(args.open_stateid);
  const Nfsstat4 status = server().state_.Downgrade(
      subject(), stateid, args.share_access & kOpen4ShareAccessBoth, args.share_deny);
  if (status != Nfsstat4::kOk) return OpenDowngrade4Res(status);
  request_.current_.stateid = stateid;
  return OpenDowngrade4Res::Ok({stateid});
}

Close4Res SessionOperations::On(const Close4Args& args) {
  const Nfsstat4 status = server().state_.Close(subject(), ResolveWithSeqid(args.open_stateid));
  if (status != Nfsstat4::kOk) return Close4Res(status);
  request_.current_.stateid = kInvalidStateid;
  return Close4Res::Ok(kInvalidStateid);
}

Lock4Res SessionOperations::On(const Lock4Args& args) {
  Nfsstat4 status = CheckGrace(args.reclaim);
  if (status != Nfsstat4::kOk) return Lock4Res(status);
  const OpenToLockOwner4* first_lock = args.locker.if_open_owner();
  Stateid4 stateid = request_.ResolveStateid(
      first_lock != nullptr ? first_lock->open_stateid : args.locker.if_lock_owner()->lock_stateid);
  Lock4Denied denied;
  status = DespiteExpiredClients(Nfsstat4::kDenied, kTooManyLocks, [&] {
    return server().state_.Lock(subject(), args, stateid, {denied, request_.denied_owner_});
  });
  if (status == Nfsstat4::kDenied) {
    return args.reclaim ? Lock4Res(Nfsstat4::kReclaimConflict) : Lock4Res::Denied(denied);
  }
  if (status != Nfsstat4::kOk) return Lock4Res(status);
  request_.current_.stateid = stateid;
  return Lock4Res::Ok({stateid});
}

Lockt4Res SessionOperations::On(const Lockt4Args& args) {
  if (server().grace_.Lasts(request_.origin_.now)) return Lockt4Res(Nfsstat4::kGrace);
  Lock4Denied denied;
  const Nfsstat4 status = DespiteExpiredClients(Nfsstat4::kDenied, kTooManyLocks, [&] {
    return server().state_.TestLock(subject(), args, {denied, request_.denied_owner_});
  });
  return status == Nfsstat4::kDenied ? Lockt4Res::Denied(denied) : Lockt4Res(status);
}

Locku4Res SessionOperations::On(const Locku4Args& args) {
  Stateid4 stateid = request_.ResolveStateid(args.lock_stateid);
  const Nfsstat4 status = DespiteExpiredClients(StateTable::kOverLimit, kTooManyLocks, [&] {
    return server().state_.Unlock(subject(), args, stateid);
  });
  if (status != Nfsstat4::kOk) return Locku4Res(status);
  request_.current_.stateid = stateid;
  return Locku4Res::Ok(stateid);
}

Nfsstat4 SessionOperations::On(const FreeStateid4Args& args) {
  return server().state_.Free(client(), request_.ResolveStateid(args.stateid));
}

// Here even the current stateid is invalid (RFC 5661 §18.48.3).
void SessionOperations::TestStateids(const TestStateid4Args& args, Encoder& result) {
  result.Put(static_cast<uint32_t>(args.stateids.size()));
  for (const Stateid4& stateid : args.stateids) {
    if (!result.Put(StateTable::Test(client(), stateid))) return;
  }
}

}  // namespace nfsxdr::internal
