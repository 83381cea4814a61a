// Read delegations (RFC 5661 §10.4), and the recalls that come before a change.
#include <memory>
#include <string>
#include <utility>

#include "nfsxdr/server/internal/call.h"

namespace nfsxdr::internal::serving {

// Until the operation ends, the file gets no new loan of these kinds.
Task Call::AwaitReturns(FileId file, StateKinds kinds) {
  kinds &= service_.loan_kinds;
  if (kinds == 0) co_return Nfsstat4::kOk;
  const NfsFh4 handle = MakeHandle(service_.traits.root, file, FileType::kRegular);
  StateTable& state = service_.sessions.state();
  if (state.BeginChange(HandleText(handle), kinds, changes_.emplace_back()))
    co_return Nfsstat4::kOk;
  RecallWaiter waiter = {std::string(HandleText(handle)), kinds, origin_->number};
  waiter.tell = [done = std::make_shared<Done<>>(Into())](Nfsstat4 status) {
    status == Nfsstat4::kOk ? (*done)() : done->Fail(status);
  };
  NFSXDR_ASK(state.AwaitRecalls(std::move(waiter)));
  co_return Nfsstat4::kOk;
}

// In grace, a client that has yet to notice the restart may rely on a loan of the last run.
Task Call::MakeWay(const FileStat& file, bool ends_layouts) {
  const StateKinds kinds =
      KindsOf(StateKind::kDelegation) | (ends_layouts ? KindsOf(StateKind::kLayout) : 0);
  if (file.type != FileType::kRegular || (kinds & service_.loan_kinds) == 0)
    co_return Nfsstat4::kOk;
  if (layer().is_in_grace()) co_return Nfsstat4::kGrace;
  co_return co_await AwaitReturns(file.id, kinds);
}

// `name` is in `directory`, or is empty. The file is current, and open.
Task Call::Delegate(FileId directory, const std::string& name, OpenDelegation4& delegation) {
  StateTable& state = service_.sessions.state();
  const StateTable::Subject subject = layer().subject();
  if (!state.MayDelegate(subject)) co_return Nfsstat4::kOk;
  const FileId file = IdInHandle(current().handle);
  LoanPart part = {.ticket = state.MakeTicket(subject.handle, StateKind::kDelegation)};
  const Recall recall = state.RecallOf(part.ticket);
  NFSXDR_ASK(files_.Watch(caller_, file, recall, Into(part.object)));
  // The client will take the name to stay the file's, and that may have changed before the watch.
  FileStat again;
  if (name.empty()) {
    NFSXDR_ASK(files_.Stat(caller_, file, Into(again)));
  } else {
    NFSXDR_ASK(files_.Lookup(caller_, directory, name, Into(again)));
  }
  if (again.id != file || again.links == 0) co_return Nfsstat4::kOk;
  const std::optional<Stateid4> stateid = state.Delegate(subject, part, layer().call_name());
  if (!stateid) co_return Nfsstat4::kOk;
  // Its `permissions` allow nothing, so the client asks ACCESS for each user.
  delegation = OpenDelegation4::Read({.stateid = *stateid});
  ++service_.counters.delegations;
  co_return Nfsstat4::kOk;
}

// Linux asks for the change attribute as it returns a delegation, and takes that to describe what
// it has cached, even if the delegation had ended. It would then keep old bytes for good.
Nfsstat4 Call::On(const Delegreturn4Args& args) {
  const Nfsstat4 status = service_.sessions.state().ReturnDelegation(
      layer().subject(), ResolveStateid(args.deleg_stateid));
  outdates_changes_ = status != Nfsstat4::kOk;
  return status;
}

}  // namespace nfsxdr::internal::serving
