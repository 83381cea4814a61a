// Opening and creating regular files. The session layer keeps the opens.
#include <array>
#include <bit>
#include <string>
#include <tuple>
#include <utility>

#include "nfsxdr/server/internal/call.h"

namespace nfsxdr::internal::serving {
namespace {

// An exclusive create keeps its verifier in the file's times, where a retry finds it even after a
// restart. The client then sets the real ones (RFC 5661 §18.16.4).
std::array<time_t, 2> TimesOf(const Verifier4& verifier) {
  const auto halves = std::bit_cast<std::array<int32_t, 2>>(verifier);
  return {halves[0] & INT32_MAX, halves[1] & INT32_MAX};
}

// What an OPEN cannot share the file with. Data servers know of no reservations.
StateKinds LoansInTheWay(const Open4Args& args, bool truncates) {
  const bool ends_delegations = (args.share_access & kOpen4ShareAccessWrite) != 0 ||
                                (args.share_deny & kOpen4ShareDenyRead) != 0;
  return (ends_delegations ? KindsOf(StateKind::kDelegation) : 0) |
         (truncates || args.share_deny != 0 ? KindsOf(StateKind::kLayout) : 0);
}

bool MayTakeDelegation(const Open4Args& args) {
  const OpenClaimType4 claim = args.claim.claim();
  return (claim == OpenClaimType4::kNull || claim == OpenClaimType4::kFh) &&
         (args.share_access & kOpen4ShareAccessWantDelegMask) < kOpen4ShareAccessWantNoDeleg;
}

}  // namespace

struct Call::Opening {
  FileStat directory{};
  FileStat file{};
  ChangeInfo4 cinfo{};
  Bitmap attrset{};
  bool is_callers_own = false;  // then it opens, whatever its mode
  bool truncates = false;
};

Task Call::FindOrCreate(const Createhow4& how, const std::string& name, Opening& opening) {
  const Creatverfattr* both = how.if_createboth();
  const Fattr4* fattr = both != nullptr ? &both->attrs : how.if_createattrs();
  const Verifier4* verifier = both != nullptr ? &both->verf : how.if_createverf();
  WantedChanges wanted;
  if (fattr != nullptr) NFSXDR_TRY(wanted.Parse(*fattr, minor_version()));
  opening.attrset = wanted.mask;
  if (verifier != nullptr && !(wanted.mask - kExclusiveCreateAttributes).empty())
    co_return Nfsstat4::kInval;
  if (verifier != nullptr && service_.can.sets_stat) {
    wanted.accessed = {TimesOf(*verifier)[0], 0};
    wanted.modified = {TimesOf(*verifier)[1], 0};
    wanted.times_are_now = false;
    opening.attrset = wanted.mask | Bitmap{Attr::kTimeAccess, Attr::kTimeModify};
  }

  FileStat& file = opening.file;
  Nfsstat4 status = co_await FetchChild(opening.directory, name, file);
  if (status == Nfsstat4::kNoent) {
    opening.cinfo.atomic = false;
    const NewFile regular;
    status = co_await Make(name, regular, wanted, file, opening.cinfo);
    opening.is_callers_own = status == Nfsstat4::kOk;
    if (status != Nfsstat4::kExist) co_return status;
    // Another made it meanwhile, and may have removed it again.
    status = co_await FetchChild(opening.directory, name, file);
    if (status == Nfsstat4::kNoent) co_return Nfsstat4::kDelay;
  }
  NFSXDR_TRY(status);
  if (how.mode() == Createmode4::kGuarded) co_return Nfsstat4::kExist;
  if (verifier != nullptr) {
    const bool is_retry = file.type == FileType::kRegular &&
                          TimesOf(*verifier)[0] == file.accessed.tv_sec &&
                          TimesOf(*verifier)[1] == file.modified.tv_sec;
    // Anyone can read the times, so they prove no right.
    opening.is_callers_own = file.owner == caller_.uid;
    co_return is_retry ? Nfsstat4::kOk : Nfsstat4::kExist;
  }
  // Of a file that exists, only a size of zero is set.
  opening.truncates = wanted.size == 0U;
  opening.attrset = opening.truncates ? Bitmap{Attr::kSize} : Bitmap();
  co_return Nfsstat4::kOk;
}

Task Call::Run(Open4Args args, PendingAnswer<Open4Res> answer) {
  std::string name;
  NFSXDR_TRY(CheckOpen(args, name));
  const bool to_write = (args.share_access & kOpen4ShareAccessWrite) != 0;
  if (to_write && (service_.read_only || !service_.can.writes)) co_return Nfsstat4::kRofs;
  NFSXDR_TRY(service_.client_list.DropAbsentees(std::chrono::steady_clock::now()));

  Opening opening;
  FileStat& file = opening.file;
  if (name.empty()) {
    NFSXDR_TRY(co_await Look(current(), file));
    // The mode may have changed since the open that is reclaimed, or was made under a delegation.
    const OpenClaimType4 claim = args.claim.claim();
    opening.is_callers_own = (claim == OpenClaimType4::kPrevious ||
                              (claim == OpenClaimType4::kDelegCurFh && !to_write)) &&
                             file.owner == caller_.uid;
  } else {
    NFSXDR_TRY(co_await Look(current(), opening.directory));
    const Changeid4 change = ChangeOf(service_, opening.directory);
    opening.cinfo = {true, change, change};
    if (const Createhow4* how = args.openhow.if_how()) {
      NFSXDR_TRY(co_await FindOrCreate(*how, name, opening));
    } else {
      NFSXDR_TRY(co_await FetchChild(opening.directory, name, file));
    }
  }
  // Of any other file, the session layer says what it is.
  if (file.type == FileType::kRegular) {
    if (opening.truncates && !to_write) co_return Nfsstat4::kInval;
    if (!opening.is_callers_own) NFSXDR_TRY(co_await RequireToOpen(file, args.share_access));
    NFSXDR_TRY(co_await AwaitReturns(file.id, LoansInTheWay(args, opening.truncates)));
    auto hold = std::make_shared<OpenCounts::Hold>(service_.opens, file.id);
    NFSXDR_ASK(files_.Open(caller_, file.id, to_write, Into(hold->of_storage)));
    if (to_write) hold->writer = caller_.uid;
    fetched_open_ = std::move(hold);
  }
  fetched_ = file;
  const Open4Res granted = AnswerByDefault(args);
  fetched_open_.reset();
  NFSXDR_TRY(granted.status());

  if (opening.truncates) {
    WantedChanges empty;
    empty.size = 0;
    Bitmap set;
    Nfsstat4 status = co_await Apply(file, empty, set);
    if (status == Nfsstat4::kOk) status = co_await Sync(file.id);
    if (status != Nfsstat4::kOk) UndoOpen();
    NFSXDR_TRY(status);
  }
  Open4Resok result = *granted.if_resok4();
  result.cinfo = opening.cinfo;
  result.attrset = opening.attrset;
  if (service_.delegates() && !to_write && MayTakeDelegation(args)) {
    if (OpenNoneDelegation4* why = result.delegation.if_whynone()) why->emplace_contention();
    // The open stands, whatever the storage says.
    std::ignore = co_await Delegate(opening.directory.id, name, result.delegation);
  }
  answer.Reply(Open4Res::Ok(result));
  co_return Nfsstat4::kOk;
}

Nfsstat4 Call::Open(const Open4Args& /*args*/, const std::string& /*name*/, ServedFile& file,
                    Open4Resok& /*result*/) {
  file = ServedFileOf(fetched_);
  file.object = std::move(fetched_open_);
  return Nfsstat4::kOk;
}

// A data server cannot check what another issued. It checks the pass, and the caller's rights.
bool Call::AcceptsForeignStateid(const Stateid4& /*stateid*/, uint32_t /*access*/) {
  return HasPass(current().handle);
}

}  // namespace nfsxdr::internal::serving
