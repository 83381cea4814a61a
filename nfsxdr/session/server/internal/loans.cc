// The StateTable's loans: read delegations and layouts, which the server can ask back
// (RFC 5661 §10.4, §12.5).
//
// A client that does not answer may still be using its loan. So that is first revoked, which every
// SEQUENCE then shows, and stands in the way until the client has freed it or cannot have renewed
// its lease without seeing so.
#include <algorithm>
#include <utility>

#include "nfsxdr/session/server/internal/state.h"

namespace nfsxdr::internal {
namespace {

using Stage = Loan::Stage;

constexpr uint64_t kOneChangeBegun = uint64_t{1} << 32;
constexpr size_t kMaxLayoutParts = 1024;
// Longer than a client waits to try again after DELAY.
constexpr std::chrono::seconds kQuietTime{30};
constexpr std::chrono::seconds kTickTime{1};

bool IsAmong(StateKind kind, StateKinds kinds) { return (KindsOf(kind) & kinds) != 0; }

bool IsLive(const HeldState& state) { return state.loan->stage <= Stage::kRecalled; }

HeldState* FindLoan(StateTable::Subject subject, StateKind kind) {
  const auto found = subject.client.loans.find({subject.handle, kind});
  return found != subject.client.loans.end() ? found->second : nullptr;
}

// What the client's opens and delegation let it do.
uint32_t AccessHeld(StateTable::Subject subject) {
  const auto first = subject.client.opens.lower_bound({subject.handle, false, {}});
  if (first != subject.client.opens.end() && first->second->file->handle == subject.handle)
    return first->second->share.access | kOpen4ShareAccessRead;
  const HeldState* delegation = FindLoan(subject, StateKind::kDelegation);
  return delegation != nullptr && IsLive(*delegation) ? kOpen4ShareAccessRead : 0;
}

bool HasMode(const LoanPart& part, Layoutiomode4 iomode) {
  return iomode == Layoutiomode4::kAny || part.is_writable == (iomode == Layoutiomode4::kRw);
}

// Layout operations run side by side, so an earlier seqid is no error (RFC 5661 §12.5.5.2.1).
Nfsstat4 UnlessOld(Nfsstat4 status) {
  return status == Nfsstat4::kOldStateid ? Nfsstat4::kOk : status;
}

}  // namespace

StateTable::Aftermath::~Aftermath() {
  objects.clear();
  for (const auto& [tell, status] : answers) tell(status);
}

StateTable::LoanBucket& StateTable::BucketOf(std::string_view handle, StateKind kind) {
  auto& buckets = buckets_[kind == StateKind::kLayout ? 1 : 0];
  return buckets[std::hash<std::string_view>()(handle) % buckets.size()];
}

std::shared_ptr<LoanTicket> StateTable::MakeTicket(std::string_view handle, StateKind kind) {
  return std::make_shared<LoanTicket>(
      LoanTicket{std::string(handle), BucketOf(handle, kind).changes});
}

std::function<void()> StateTable::RecallOf(const std::shared_ptr<LoanTicket>& ticket) {
  return [anchor = anchor_, ticket] {
    const std::lock_guard anchor_lock(anchor->mutex);
    if (anchor->table == nullptr) return;
    StateTable& table = *anchor->table;
    const std::lock_guard lock(table.mutex_);
    ticket->is_recalled = true;
    const auto file = table.files_.find(ticket->handle);
    if (file == table.files_.end()) return;
    for (HeldState* state : file->second.loans) {
      const std::vector<LoanPart>& parts = state->loan->parts;
      if (std::ranges::find(parts, ticket, &LoanPart::ticket) != parts.end())
        table.StartRecall(*state);
    }
  };
}

void StateTable::Retire() {
  const std::lock_guard lock(anchor_->mutex);
  anchor_->table = nullptr;
}

// ---- Granting.

// `over_limit` is the answer if only a limit stands in the way.
Nfsstat4 StateTable::MayLend(Subject subject, StateKind kind, Nfsstat4 over_limit) {
  const ServerClient& client = subject.client;
  const auto file = files_.find(subject.handle);
  if (file == files_.end() || file->second.denials.Union() != 0 || client.revoked_loans != 0 ||
      now_ < BucketOf(subject.handle, kind).quiet_until.load() ||
      !back_channels_.CanReach(client.id)) {
    return Nfsstat4::kLayoutunavailable;
  }
  const bool is_layout = kind == StateKind::kLayout;
  const size_t limit = is_layout ? options_.max_layouts : options_.max_delegations;
  // No one client may take all.
  return loan_parts_[is_layout] < limit && client.loan_parts[is_layout] < (limit + 3) / 4
             ? Nfsstat4::kOk
             : over_limit;
}

bool StateTable::MayDelegateLocked(Subject subject) {
  return !is_stopping_ && FindLoan(subject, StateKind::kDelegation) == nullptr &&
         MayLend(subject, StateKind::kDelegation, Nfsstat4::kDelay) == Nfsstat4::kOk &&
         files_.find(subject.handle)->second.accesses.Union() == kOpen4ShareAccessRead;
}

bool StateTable::MayDelegate(Subject subject) {
  const std::lock_guard lock(mutex_);
  return MayDelegateLocked(subject);
}

void StateTable::CountParts(HeldState& state, ptrdiff_t more) {
  const bool is_layout = state.kind == StateKind::kLayout;
  loan_parts_[is_layout] += more;
  state.client->loan_parts[is_layout] += more;
  BucketOf(state.file->handle, state.kind).parts += static_cast<uint32_t>(more);
}

// Null if the file may have changed since the part's ticket was made.
HeldState* StateTable::Lend(Subject subject, StateKind kind, const LoanPart& part,
                            const CallName& call) {
  // BeginChange() does these two steps the other way round, so one of the two sees the other.
  LoanBucket& bucket = BucketOf(subject.handle, kind);
  ++bucket.parts;
  const std::unique_ptr<LoanBucket, void (*)(LoanBucket*)> counted(
      &bucket, [](LoanBucket* same) { --same->parts; });
  const uint64_t changes = bucket.changes;
  if (changes != part.ticket->changes || changes % kOneChangeBegun != 0 || part.ticket->is_recalled)
    return nullptr;

  HeldState* state = FindLoan(subject, kind);
  if (state == nullptr) {
    // All is allocated first, so that nothing can fail once the state exists.
    FileState& file = files_.find(subject.handle)->second;
    auto loan = std::make_unique<Loan>();
    loan->parts.reserve(1);
    std::list<HeldState*> place = {nullptr};
    decltype(ServerClient::loans) entry = {{{file.handle, kind}, nullptr}};
    state = entry.begin()->second = place.front() = &Add(subject.client, file, {}, nullptr);
    state->kind = kind;
    loan->place = place.begin();
    state->loan = std::move(loan);
    file.loans.splice(file.loans.end(), place);
    subject.client.loans.merge(entry);
  }
  state->loan->parts.push_back(part);
  CountParts(*state, 1);
  Advance(*state);
  state->loan->parts.back().seqid = state->stateid.seqid;
  state->loan->granted_by = call;
  return state;
}

std::optional<Stateid4> StateTable::Delegate(Subject subject, const LoanPart& part,
                                             const CallName& call) {
  const std::lock_guard lock(mutex_);
  const std::lock_guard client_lock(subject.client.mutex);
  const HeldState* state =
      MayDelegateLocked(subject) ? Lend(subject, StateKind::kDelegation, part, call) : nullptr;
  return state != nullptr ? std::optional(state->stateid) : std::nullopt;
}

Nfsstat4 StateTable::MayGetLayoutLocked(Subject subject, const Stateid4& stateid, bool to_write) {
  HeldState* state = nullptr;
  const Nfsstat4 status = Find(subject.client, subject.handle, stateid, kAnyKind, state);
  if (status != Nfsstat4::kOk &&
      (status != Nfsstat4::kOldStateid || state->kind != StateKind::kLayout)) {
    return status;
  }
  if ((AccessHeld(subject) & (to_write ? kOpen4ShareAccessWrite : kOpen4ShareAccessRead)) == 0)
    return Nfsstat4::kOpenmode;
  if (HeldState* layout = FindLoan(subject, StateKind::kLayout)) {
    if (layout->loan->parts.size() >= kMaxLayoutParts) StartRecall(*layout);
    if (layout->loan->stage == Stage::kRecalled) return Nfsstat4::kRecallconflict;
  }
  const Nfsstat4 room = MayLend(subject, StateKind::kLayout, kOverLimit);
  if (room != kOverLimit) return room;
  options_.report("a LAYOUTGET gets LAYOUTUNAVAILABLE: max_layouts is reached");
  return Nfsstat4::kLayoutunavailable;
}

Nfsstat4 StateTable::MayGetLayout(Subject subject, const Stateid4& stateid, bool to_write) {
  const std::lock_guard lock(mutex_);
  return MayGetLayoutLocked(subject, stateid, to_write);
}

Nfsstat4 StateTable::GetLayout(Subject subject, Stateid4& stateid, Layouttype4 type,
                               const LoanPart& part, const CallName& call) {
  const std::lock_guard lock(mutex_);
  const Nfsstat4 status = MayGetLayoutLocked(subject, stateid, part.is_writable);
  if (status != Nfsstat4::kOk) return status;
  const std::lock_guard client_lock(subject.client.mutex);
  const HeldState* state = Lend(subject, StateKind::kLayout, part, call);
  if (state == nullptr) return Nfsstat4::kLayouttrylater;
  state->loan->layout_type = type;
  stateid = state->stateid;
  return Nfsstat4::kOk;
}

// ---- Ending.

void StateTable::DropParts(HeldState& state, const std::function<bool(const LoanPart&)>& ends,
                           Aftermath& aftermath) {
  std::vector<LoanPart>& parts = state.loan->parts;
  for (const LoanPart& part : parts) {
    if (ends(part)) aftermath.objects.push_back(part.object);
  }
  CountParts(state, -static_cast<ptrdiff_t>(std::erase_if(parts, ends)));
  if (parts.empty()) RemoveLoan(state, aftermath);
}

// After this it stands in nobody's way.
void StateTable::ReleaseLoan(HeldState& state, Aftermath& aftermath) {
  Loan& loan = *state.loan;
  for (const LoanPart& part : loan.parts) aftermath.objects.push_back(part.object);
  CountParts(state, -std::ssize(loan.parts));
  loan.parts.clear();
  std::erase_if(waiters_, [&](const RecallWaiter& waiter) {
    const bool is_free = waiter.handle == state.file->handle &&
                         std::ranges::none_of(state.file->loans, [&](const HeldState* other) {
                           return IsAmong(other->kind, waiter.kinds) && !other->loan->parts.empty();
                         });
    if (is_free) aftermath.answers.emplace_back(waiter.tell, Nfsstat4::kOk);
    return is_free;
  });
}

void StateTable::RemoveLoan(HeldState& state, Aftermath& aftermath) {
  ServerClient& client = *state.client;
  ReleaseLoan(state, aftermath);
  if (state.loan->callback != 0) back_channels_.Cancel(client.id, state.loan->callback);
  if (!IsLive(state) && --client.revoked_loans == 0) client.revocation = 0;
  recalled_.erase(state.loan->recall_number);
  client.loans.erase({state.file->handle, state.kind});
  state.file->loans.erase(state.loan->place);
  Remove(state);
}

// A layout lasts no longer than the open that allows it, so that it needs no rights of its own.
void StateTable::FitLayout(Subject subject, Aftermath& aftermath) {
  HeldState* layout = FindLoan(subject, StateKind::kLayout);
  if (layout == nullptr || !IsLive(*layout)) return;
  const uint32_t access = AccessHeld(subject);
  const auto lacks_access = [&](const LoanPart& part) {
    return (access & (part.is_writable ? kOpen4ShareAccessWrite : kOpen4ShareAccessRead)) == 0;
  };
  DropParts(*layout, lacks_access, aftermath);
}

void StateTable::UndoLayout(Subject subject, const LoanPart& part, const Stateid4& granted) {
  Aftermath aftermath;
  const std::lock_guard lock(mutex_);
  const std::lock_guard client_lock(subject.client.mutex);
  HeldState* layout = FindLoan(subject, StateKind::kLayout);
  if (layout == nullptr || !IsLive(*layout)) return;
  if (layout->stateid == granted) --layout->stateid.seqid;
  DropParts(*layout, [&](const LoanPart& each) { return each.ticket == part.ticket; }, aftermath);
}

Nfsstat4 StateTable::ReturnDelegation(Subject subject, const Stateid4& stateid) {
  Aftermath aftermath;
  const std::lock_guard lock(mutex_);
  const std::lock_guard client_lock(subject.client.mutex);
  HeldState* state = nullptr;
  const Nfsstat4 status =
      Find(subject.client, subject.handle, stateid, KindsOf(StateKind::kDelegation), state);
  if (status != Nfsstat4::kOk && status != Nfsstat4::kDelegRevoked) return status;
  RemoveLoan(*state, aftermath);
  FitLayout(subject, aftermath);
  return status;
}

// RFC 5661 §18.44.3.
Nfsstat4 StateTable::ReturnLayout(Subject subject, FileRange range, Layoutiomode4 iomode,
                                  std::optional<Stateid4>& stateid) {
  Aftermath aftermath;
  const std::lock_guard lock(mutex_);
  const std::lock_guard client_lock(subject.client.mutex);
  HeldState* state = nullptr;
  const Nfsstat4 status =
      UnlessOld(Find(subject.client, subject.handle, *stateid, KindsOf(StateKind::kLayout), state));
  if (status == Nfsstat4::kDelegRevoked && range == FileRange{0, UINT64_MAX} &&
      iomode == Layoutiomode4::kAny) {
    RemoveLoan(*state, aftermath);
  }
  if (status != Nfsstat4::kOk) return status;

  // What was granted after the client sent this is not meant.
  const auto is_meant = [&](const LoanPart& part) {
    return HasMode(part, iomode) &&
           (stateid->seqid == 0 || static_cast<int32_t>(part.seqid - stateid->seqid) <= 0) &&
           part.range.offset < range.end() && range.offset < part.range.end();
  };
  std::vector<LoanPart> kept;
  for (const LoanPart& part : state->loan->parts) {
    const auto keep = [&](uint64_t start, uint64_t end) {
      if (start < end) kept.emplace_back(part).range = {start, end - start};
    };
    aftermath.objects.push_back(part.object);
    keep(part.range.offset, is_meant(part) ? range.offset : part.range.end());
    if (is_meant(part)) keep(range.end(), part.range.end());
  }
  if (kept.empty()) {
    RemoveLoan(*state, aftermath);
    stateid.reset();
    return Nfsstat4::kOk;
  }
  // Past the limit no part is split: the client then seems to hold more than it does.
  if (kept.size() <= state->loan->parts.size() ||
      (kept.size() <= kMaxLayoutParts &&
       subject.client.loan_parts[1] + kept.size() <= options_.max_layouts / 4 &&
       loan_parts_[1] + kept.size() <= options_.max_layouts)) {
    CountParts(*state, std::ssize(kept) - std::ssize(state->loan->parts));
    state->loan->parts = std::move(kept);
  }
  Advance(*state);
  // The client may take this for all that it had.
  state->loan->is_acknowledged = false;
  stateid = state->stateid;
  return Nfsstat4::kOk;
}

void StateTable::ReturnAllLayouts(ServerClient& client, Layoutiomode4 iomode) {
  Aftermath aftermath;
  const std::lock_guard lock(mutex_);
  const std::lock_guard client_lock(client.mutex);
  for (auto next = client.loans.begin(); next != client.loans.end();) {
    HeldState& state = *(next++)->second;
    if (state.kind == StateKind::kLayout)
      DropParts(state, [&](const LoanPart& part) { return HasMode(part, iomode); }, aftermath);
  }
}

Nfsstat4 StateTable::CheckLayout(Subject subject, const Stateid4& stateid,
                                 std::optional<uint64_t> written) {
  const std::lock_guard lock(mutex_);
  HeldState* state = nullptr;
  const Nfsstat4 status =
      UnlessOld(Find(subject.client, subject.handle, stateid, KindsOf(StateKind::kLayout), state));
  if (status != Nfsstat4::kOk || !written) return status;
  const auto covers = [&](const LoanPart& part) {
    return part.is_writable &&
           (*written == 0 || (part.range.offset < *written && *written <= part.range.end()));
  };
  return std::ranges::any_of(state->loan->parts, covers) ? Nfsstat4::kOk : Nfsstat4::kBadlayout;
}

// ---- Recalling.

void StateTable::SendRecall(HeldState& state) {
  Loan& loan = *state.loan;
  const bool is_layout = state.kind == StateKind::kLayout;
  // A recall that is repeated keeps its seqid (RFC 5661 §12.5.3).
  if (is_layout && state.stateid.seqid != loan.recall_seqid) {
    const std::lock_guard client_lock(state.client->mutex);
    Advance(state);
    loan.recall_seqid = state.stateid.seqid;
  }
  loan.callback = back_channels_.Send(
      state.client->id,
      {is_layout ? NfsCbOpnum4::kLayoutrecall : NfsCbOpnum4::kRecall, loan.recall_number,
       std::string(state.file->handle), state.stateid, loan.layout_type, loan.granted_by});
}

void StateTable::StartRecall(HeldState& state) {
  Loan& loan = *state.loan;
  if (loan.stage != Stage::kHeld) return;
  recalled_[loan.recall_number = ++recalls_] = &state;
  {
    const std::lock_guard client_lock(state.client->mutex);
    loan.stage = Stage::kRecalled;
  }
  // A file that changes now is likely to do so again.
  if (state.kind == StateKind::kDelegation)
    BucketOf(state.file->handle, state.kind).quiet_until = now_ + kQuietTime;
  SendRecall(state);
}

bool StateTable::BeginChange(std::string_view handle, StateKinds kinds, ChangeGuard& guard) {
  bool is_clear = true;
  for (const StateKind kind : {StateKind::kDelegation, StateKind::kLayout}) {
    if (!IsAmong(kind, kinds)) continue;
    LoanBucket& bucket = BucketOf(handle, kind);
    bucket.changes += kOneChangeBegun + 1;
    guard[kind == StateKind::kLayout ? 1 : 0].reset(&bucket.changes);
    if (bucket.parts != 0) {
      is_clear = false;
    } else if (kind == StateKind::kLayout) {
      bucket.quiet_until = ServerTime::min();
    }
  }
  return is_clear;
}

// The client will ask again, and no new loan may be in its way then.
void StateTable::PutOff(const RecallWaiter& waiter, Aftermath& aftermath) {
  for (const StateKind kind : {StateKind::kDelegation, StateKind::kLayout}) {
    if (IsAmong(kind, waiter.kinds)) BucketOf(waiter.handle, kind).quiet_until = now_ + kQuietTime;
  }
  aftermath.answers.emplace_back(waiter.tell, Nfsstat4::kDelay);
}

void StateTable::AwaitRecalls(RecallWaiter waiter) {
  Aftermath aftermath;
  const std::lock_guard lock(mutex_);
  bool is_clear = true;
  bool is_overdue = false;
  if (const auto file = files_.find(waiter.handle); file != files_.end()) {
    for (HeldState* state : file->second.loans) {
      const Loan& loan = *state->loan;
      if (!IsAmong(state->kind, waiter.kinds) || loan.parts.empty()) continue;
      StartRecall(*state);
      is_clear = false;
      is_overdue |= !IsLive(*state) || (loan.since && *loan.since != now_);
    }
  }
  if (is_clear) {
    aftermath.answers.emplace_back(std::move(waiter.tell), Nfsstat4::kOk);
  } else if (is_overdue || !back_channels_.IsAttached(waiter.connection)) {
    PutOff(waiter, aftermath);
  } else {
    waiters_.push_back(std::move(waiter));
  }
}

void StateTable::StopWaiting(const std::function<bool(RecallWaiter&)>& stops,
                             Aftermath& aftermath) {
  for (auto next = waiters_.begin(); next != waiters_.end();) {
    const auto waiter = next++;
    if (!stops(*waiter)) continue;
    PutOff(*waiter, aftermath);
    waiters_.erase(waiter);
  }
}

void StateTable::Disconnect(uint64_t connection) {
  back_channels_.Detach(connection);
  Aftermath aftermath;
  const std::lock_guard lock(mutex_);
  StopWaiting([&](const RecallWaiter& waiter) { return waiter.connection == connection; },
              aftermath);
}

bool StateTable::RecallAllDelegations() {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(is_stopping_, true) && loan_parts_[0] != 0) {
    for (auto& [handle, file] : files_) {
      for (HeldState* state : file.loans) {
        if (state->kind == StateKind::kDelegation) StartRecall(*state);
      }
    }
  }
  return loan_parts_[0] == 0;
}

void StateTable::TakeCallbackReply(uint64_t connection, const Bytes& message) {
  Aftermath aftermath;
  const std::lock_guard lock(mutex_);
  const std::optional<BackChannels::Outcome> outcome =
      back_channels_.TakeReply(connection, message);
  const auto found = outcome ? recalled_.find(outcome->key) : recalled_.end();
  if (found == recalled_.end()) return;
  HeldState& state = *found->second;
  const bool is_layout = state.kind == StateKind::kLayout;
  state.loan->callback = 0;
  // After any other answer it is sent again at the next tick.
  state.loan->is_acknowledged = outcome->status == Nfsstat4::kOk &&
                                (!is_layout || state.stateid.seqid == state.loan->recall_seqid);
  if (is_layout && outcome->status == Nfsstat4::kNomatchingLayout) {
    const std::lock_guard client_lock(state.client->mutex);
    RemoveLoan(state, aftermath);
  }
}

void StateTable::Revoke(HeldState& state) {
  ServerClient& client = *state.client;
  const std::lock_guard client_lock(client.mutex);
  state.loan->stage = Stage::kRevoked;
  state.loan->since = now_;
  ++client.revoked_loans;
  ++client.state_version;
  client.revocation = state.loan->revocation = ++revocations_;
  back_channels_.Cancel(client.id, std::exchange(state.loan->callback, 0));
  options_.report("a delegation or layout is revoked: its client did not give it back in time");
}

void StateTable::Pursue(HeldState& state, RecallTimes times, Aftermath& aftermath) {
  Loan& loan = *state.loan;
  const ServerTime heard = state.client->lease_start;
  if (!loan.since) loan.since = now_;
  if (loan.stage == Stage::kRecalled) {
    const auto patience = state.kind == StateKind::kLayout ? times.lease : times.patience;
    if (now_ >= *loan.since + patience || now_ >= heard + times.lease) return Revoke(state);
    if (loan.callback == 0 && !loan.is_acknowledged) SendRecall(state);
    return;
  }
  const std::lock_guard client_lock(state.client->mutex);
  if (!loan.parts.empty() && now_ >= std::min(*loan.since, heard) + times.lease + kTickTime)
    ReleaseLoan(state, aftermath);
  // Linux never frees a revoked layout, so it is enough that the client knows.
  if (loan.parts.empty() && state.client->revocation_heard >= loan.revocation)
    RemoveLoan(state, aftermath);
}

void StateTable::Tick(ServerTime now, RecallTimes times) {
  back_channels_.Tick();
  Aftermath aftermath;
  const std::lock_guard lock(mutex_);
  now_ = now;
  for (auto next = recalled_.begin(); next != recalled_.end();)
    Pursue(*(next++)->second, times, aftermath);
  StopWaiting([](RecallWaiter& waiter) { return ++waiter.ticks == 2; }, aftermath);
}

}  // namespace nfsxdr::internal
