#include "nfsxdr/remote/internal/engine.h"

#include <algorithm>

namespace nfsxdr::internal::remote {
namespace {

Task<ClientError> TakeSteps(size_t& next, size_t count,
                            const std::function<Task<ClientError>(size_t)>& step) {
  while (next < count) {
    Task<ClientError> task = step(next++);
    ClientError error = co_await task;
    if (error.ok()) continue;
    next = count;
    co_return error;
  }
  co_return ClientError();
}

}  // namespace

Engine::Engine(const ClientOptions& options, uint64_t max_unflushed, const LayoutOptions& pnfs)
    : session(WithCallbacks(options, pnfs.enabled)),
      copies(max_unflushed),
      layouts(*this, session, pnfs) {}

ClientOptions Engine::WithCallbacks(ClientOptions options, bool has_pnfs) {
  if (!has_pnfs) return options;
  options.on_callback = [this](const NfsCbArgop4& callback) {
    return layouts.OnCallback(callback);
  };
  options.is_id_taken = [this](const Sessionid4& id) {
    return layouts.servers.IsTaken(id, &session);
  };
  return options;
}

Engine::~Engine() {
  const ClientError why = {ClientError::Kind::kCancelled, "the client has ended"};
  while (!idle()) {
    while (!queued_.empty()) Cancel(queued_.front()->id, why);
    for (const auto& request : running_) Cancel(request->id, why);
    session.Abort(why);
    for (const auto& [key, server] : layouts.servers.all()) server->channel().Abort(why);
    Run(ClientTime::min());
  }
}

void Engine::Spawn(Task<ClientError> task) {
  Begin(Make(std::move(task), [](const ClientError&) {}));
}

void Engine::Begin(std::unique_ptr<Request> request) {
  running_.emplace_back(std::move(request))->Begin();
}

Engine::Request* Engine::Find(RequestId id) {
  if (const auto found = std::ranges::find(running_, id, &Request::id); found != running_.end()) {
    return found->get();
  }
  const auto found = std::ranges::lower_bound(queued_, id, {}, &Request::id);
  return found != queued_.end() && (*found)->id == id ? found->get() : nullptr;
}

void Engine::Report(Request& request) {
  if (request.deadline) deadlines_.erase(*std::exchange(request.deadline, std::nullopt));
  if (!std::exchange(request.reported, true)) request.Report();
}

void Engine::Cancel(RequestId id, const ClientError& why) {
  Request* const request = Find(id);
  if (request == nullptr || !request->cancelled.ok() || request->HasEnded()) return;
  request->cancelled = why;
  Stake stake = Stake::kNothing;
  for (Wait* wait : waits_) {
    if (wait->context != request) continue;
    wait->Interrupt();
    if (!wait->IsOver()) stake = std::max(stake, wait->stake);
  }
  if (stake == Stake::kBorrowedMemory) return;
  request->is_orphan = stake == Stake::kChange;
  if (request->is_orphan) ++orphans_;
  Report(*request);
  const auto queued = std::ranges::lower_bound(queued_, id, {}, &Request::id);
  if (queued != queued_.end() && queued->get() == request) queued_.erase(queued);
}

void Engine::SetDeadline(RequestId id, ClientTime deadline) {
  Request* const request = Find(id);
  if (request == nullptr || request->reported) return;
  if (request->deadline) deadlines_.erase(*request->deadline);
  request->deadline = deadlines_.emplace(deadline, id);
}

bool Engine::Run(ClientTime time) {
  now = time;
  layouts.NoticeLosses();
  bool moved = false;
  for (;;) {
    while (ResumeWaiters() || Reap() || Admit()) moved = true;
    if (deadlines_.empty() || next_deadline() > now) return moved;
    while (!deadlines_.empty() && next_deadline() <= now) {
      const RequestId id = deadlines_.extract(deadlines_.begin()).mapped();
      Find(id)->deadline.reset();
      Cancel(id, {ClientError::Kind::kTimedOut, "the deadline has passed"});
    }
    moved = true;
  }
}

bool Engine::ResumeWaiters() {
  // NOLINTNEXTLINE(modernize-loop-convert): those that are resumed add to the list
  for (size_t index = 0; index < waits_.size(); ++index) {
    if (waits_[index]->IsOver()) std::exchange(waits_[index], nullptr)->waiter.resume();
  }
  return std::erase(waits_, nullptr) != 0;
}

bool Engine::Reap() {
  return std::erase_if(running_, [&](const std::unique_ptr<Request>& request) {
           if (!request->HasEnded()) return false;
           if (request->is_orphan) --orphans_;
           Report(*request);
           return true;
         }) != 0;
}

bool Engine::Admit() {
  bool any = false;
  for (; !queued_.empty() && orphans_ == 0 && running_.size() < kMaxRunning; any = true) {
    std::unique_ptr<Request> request = std::move(queued_.front());
    queued_.pop_front();
    Begin(std::move(request));
  }
  return any;
}

Task<ClientError> InParallel(size_t count, size_t width,
                             const std::function<Task<ClientError>(size_t)>& step) {
  TaskContext* const context = co_await OwnContext();
  size_t next = 0;
  std::vector<Task<ClientError>> workers;
  while (workers.size() < std::min(count, width)) {
    workers.push_back(TakeSteps(next, count, step));
  }
  for (Task<ClientError>& worker : workers) worker.Begin(*context);
  co_await Drain([&] { return std::ranges::all_of(workers, &Task<ClientError>::done); });
  for (Task<ClientError>& worker : workers) NFSXDR_CO_TRY(worker.TakeResult());
  co_return ClientError();
}

Task<ClientError> Uncancellable(Task<ClientError>& task, Stake stake) {
  const TaskContext* const context = co_await OwnContext();
  TaskContext own;
  own.waits = context->waits;
  task.Begin(own);
  co_await Drain([&] { return task.done(); }, IgnoreCancel(), stake);
  co_return task.TakeResult();
}

}  // namespace nfsxdr::internal::remote
