#include "nfsxdr/server/server_connection.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <utility>

#include "nfsxdr/server/internal/call.h"
#include "nfsxdr/server/internal/clear_text.h"
#include "nfsxdr/server/internal/memory_pool.h"
#include "nfsxdr/server/internal/service.h"
#include "nfsxdr/server/internal/streams.h"

namespace nfsxdr {

struct ServerCore::Parts {
  Parts(FileSystemRef files, ServerOptions options)
      : service(files, std::move(options)), pool(service) {}

  internal::serving::Service service;
  internal::serving::MemoryPool pool;
};

ServerCore::ServerCore(FileSystemRef files, ServerOptions options)
    : parts_(std::make_unique<Parts>(files, std::move(options))) {}

ServerCore::~ServerCore() = default;

const std::string& ServerCore::error() const { return parts_->service.error; }

void ServerCore::Tick(std::chrono::steady_clock::time_point now) {
  internal::serving::Service& service = parts_->service;
  // Ahead of time, since a client that has reclaimed an open needs no new one to take a lock.
  if (service.client_list.DropAbsentees(now + std::chrono::seconds(2)) != Nfsstat4::kOk)
    service.sessions.options().report("new opens fail: the state directory cannot be written");
  service.sessions.ExpireLeases(now);
  service.can.files.Tick();
  parts_->pool.Trim();
}

bool ServerCore::is_short_of_memory() const { return parts_->pool.has_waiters(); }

void ServerCore::Report(std::string_view line) const {
  parts_->service.sessions.options().report(line);
}

ServerCounters ServerCore::counters() const {
  const auto& all = parts_->service.counters;
  return {all.compounds, all.reads,         all.read_pluses, all.read_bytes,
          all.sendfiles, all.written_bytes, all.layouts};
}

std::vector<ClientInfo> ServerCore::Clients() { return parts_->service.sessions.Clients(); }

bool ServerCore::Evict(Clientid4 id) {
  return parts_->service.sessions.Evict(id, std::chrono::steady_clock::now()) == Nfsstat4::kOk;
}

class ServerConnection::State final : public internal::serving::CallOrigin {
 public:
  using Call = internal::serving::Call;
  using Pause = internal::serving::Strand::Pause;

  State(ServerCore::Parts& core, Peer from, std::function<void()> waker)
      : pool(core.pool),
        wake(std::move(waker)),
        max_running(core.service.options.max_calls_per_connection),
        allows_clear_text(core.service.options.allow_clear_text),
        incoming(core.service.options.sessions.max_message_size),
        offers_tls(!core.service.options.tls.empty()),
        closed(!core.service.error.empty()) {
    peer = std::move(from);
    number = ++core.service.connections_made;
  }

  void Continue(Call& call) override {
    const std::lock_guard lock(mutex);
    answered.push_back(&call);
    changed.notify_all();
    wake();
  }

  // A peer that does not read its replies gets no more made.
  bool MayStart() const {
    constexpr size_t kMaxUnsent = 2 << 20;
    return !incoming.records.empty() && !broken && running < max_running &&
           outgoing.size() < kMaxUnsent;
  }
  bool TakesInput() const {
    return !closed && !broken && !input_ended && !awaits_handshake && incoming.records.empty();
  }
  void RestIfIdle() {
    if (!receiving && running == 0) incoming.Rest();
  }

  bool RunOne() {
    std::unique_lock lock(mutex);
    const bool batch_has_run = !deferred.empty() && started >= deferred.front().second;
    if (answered.empty() && !batch_has_run && MayStart()) {
      if (offers_tls && AnswerWithoutCall()) return true;
      Call* call = pool.TakeCall(outgoing.size() == 0, &wake).release();
      lacks_call = call == nullptr;
      if (call != nullptr) return Start(*call, lock);
    }
    Call* call = nullptr;
    if (!answered.empty()) {
      call = answered.front();
      answered.pop_front();
    } else if (!deferred.empty()) {
      call = deferred.front().first;
      deferred.pop_front();
    } else {
      return false;
    }
    lock.unlock();
    return Step(*call, [&] { return call->Continue(); });
  }

  internal::serving::MemoryPool& pool;
  const std::function<void()> wake;
  const size_t max_running;
  const bool allows_clear_text;

  std::mutex mutex;  // guards the rest
  std::condition_variable changed;
  internal::serving::IncomingRecords incoming;
  internal::serving::OutgoingRecords outgoing;
  std::chrono::steady_clock::time_point last_received;
  // A running call belongs to these lists, to a thread, or to the storage.
  std::deque<Call*> answered;
  std::deque<std::pair<Call*, uint64_t>> deferred;  // until so many have started
  uint64_t started = 0;
  size_t running = 0;
  bool receiving = false;
  bool lacks_buffer = false;
  bool lacks_call = false;
  bool had_session = false;
  bool input_ended = false;
  bool broken = false;
  bool awaits_handshake = false;
  bool offers_tls;  // and does not use it yet
  bool closed;

 private:
  // Answers the next request if it is a probe for TLS, or is refused for lack of TLS.
  bool AnswerWithoutCall() {
    const std::optional<ReplyHeader> reply = internal::serving::AnswerClearText(
        incoming.records.front().bytes, running == 0 && !had_session, allows_clear_text);
    if (!reply) return false;
    incoming.records.pop_front();
    awaits_handshake = reply->ok();
    InlineXdrBuf<64> record;
    Encoder out(record);
    const Slot<uint32_t> mark = BeginRecord(out);
    out.Put(*reply);
    // What came behind a probe was not protected, and must not pass for that.
    broken = (awaits_handshake && (!incoming.records.empty() || incoming.in_record())) ||
             !FinishRecord(out, mark) || !outgoing.AddCopy(pool, record.bytes());
    if (incoming.records.empty()) RestIfIdle();
    return true;
  }

  bool Start(Call& call, std::unique_lock<std::mutex>& lock) {
    internal::serving::IncomingRecords::Record record = std::move(incoming.records.front());
    incoming.records.pop_front();
    ++started;
    ++running;
    const auto now = last_received;
    lock.unlock();
    return Step(call,
                [&] { return call.Start(*this, std::move(record.memory), record.bytes, now); });
  }

  template <class Function>
  bool Step(Call& call, Function step) {
    Pause pause{};
    try {
      pause = step();
    } catch (...) {
      // Memory ran out between two operations, or an observer threw.
      pool.Destroy(&call);
      const std::lock_guard lock(mutex);
      --running;
      broken = true;
      return true;
    }
    if (pause == Pause::kForStorage) return true;
    const std::lock_guard lock(mutex);
    if (pause == Pause::kForBatch) {
      deferred.emplace_back(&call, started + incoming.records.size());
      return true;
    }
    internal::serving::MemoryPool::CallPtr finished(&call, {&pool});
    --running;
    had_session |= call.had_session();
    // This server makes no calls, so a reply is as wrong as any other message that is no call.
    broken |= call.reply() == nullptr;
    if (!broken && !closed) outgoing.Add(pool, std::move(finished));
    finished.reset();
    if (incoming.records.empty()) RestIfIdle();
    return true;
  }
};

ServerConnection::ServerConnection(ServerCore& core, Peer peer, std::function<void()> wake)
    : state_(std::make_unique<State>(*core.parts_, std::move(peer), std::move(wake))) {}

ServerConnection::~ServerConnection() {
  Close();
  while (status().calls != 0) {
    if (RunOne()) continue;
    std::unique_lock lock(state_->mutex);
    state_->changed.wait(lock, [&] { return !state_->answered.empty(); });
  }
  state_->pool.Forget(&state_->wake);
}

std::span<std::byte> ServerConnection::Input() {
  const std::lock_guard lock(state_->mutex);
  if (!state_->TakesInput()) return {};
  const std::span<std::byte> room = state_->incoming.Room(state_->pool, state_->wake);
  state_->lacks_buffer = room.empty();
  state_->receiving = !room.empty();
  return room;
}

void ServerConnection::Received(size_t count) {
  const std::lock_guard lock(state_->mutex);
  if (!std::exchange(state_->receiving, false)) return;
  state_->last_received = std::chrono::steady_clock::now();
  state_->broken |= !state_->incoming.Received(count);
  if (state_->incoming.records.empty()) state_->RestIfIdle();
}

bool ServerConnection::RunOne() { return state_->RunOne(); }

std::span<iovec> ServerConnection::Output(std::span<iovec> pieces) {
  const std::lock_guard lock(state_->mutex);
  return state_->outgoing.Front(pieces);
}

const XdrBuf* ServerConnection::lent_reply() const {
  const std::lock_guard lock(state_->mutex);
  return state_->outgoing.lent();
}

void ServerConnection::Sent(size_t count) {
  const std::lock_guard lock(state_->mutex);
  state_->outgoing.Sent(count);
  state_->lacks_call = false;
}

void ServerConnection::Secured(Trust trust) {
  const std::lock_guard lock(state_->mutex);
  if (!std::exchange(state_->awaits_handshake, false)) return;
  state_->offers_tls = false;
  state_->peer = {.trust = trust};
}

void ServerConnection::EndInput() {
  const std::lock_guard lock(state_->mutex);
  state_->input_ended = true;
}

void ServerConnection::Close() {
  const std::lock_guard lock(state_->mutex);
  state_->closed = true;
  state_->incoming.Clear();
  state_->outgoing.Clear();
}

ServerConnection::Status ServerConnection::status() const {
  State& state = *state_;
  const std::lock_guard lock(state.mutex);
  const size_t calls = state.running + state.incoming.records.size();
  return {.wants_input = state.TakesInput() && !state.lacks_buffer,
          .can_run = !state.answered.empty() || !state.deferred.empty() ||
                     (state.MayStart() && !state.lacks_call),
          .in_request = state.incoming.in_record() || state.awaits_handshake,
          .had_session = state.had_session,
          .is_over = state.closed || state.broken ||
                     (state.input_ended && calls == 0 && state.outgoing.size() == 0),
          .wants_handshake = state.awaits_handshake && state.outgoing.size() == 0,
          .calls = calls,
          .unsent = state.outgoing.size()};
}

}  // namespace nfsxdr
