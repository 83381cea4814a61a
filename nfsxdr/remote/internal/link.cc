#include "nfsxdr/remote/internal/link.h"

#include <poll.h>
#include <pthread.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <climits>
#include <csignal>
#include <string>
#include <system_error>

#include "nfsxdr/remote/internal/operations.h"

namespace nfsxdr::internal::remote {
namespace {

using Clock = std::chrono::steady_clock;

// How often a blocking call asks whether it is interrupted, and an idle client looks to its locks.
constexpr std::chrono::milliseconds kTick(200);

// The result borrows `storage`.
ClientOptions WithOwnIdentity(ClientOptions options, const NfsUrl& url,
                              CredentialStorage&& storage = {}) {
  if (options.credential.flavor == AuthFlavor::kNone) {
    utsname machine = {};
    uname(&machine);
    constexpr size_t kMaxGroups = 16;
    std::vector<uint32_t> groups(std::max(getgroups(0, nullptr), 0));
    const int count = getgroups(static_cast<int>(groups.size()), groups.data());
    groups.resize(std::min({static_cast<size_t>(std::max(count, 0)), groups.size(), kMaxGroups}));
    if (url.uid || url.gid) groups.clear();
    const AuthsysParms user = {.machinename = std::string_view(machine.nodename),
                               .uid = url.uid.value_or(geteuid()),
                               .gid = url.gid.value_or(getegid()),
                               .gids = groups};
    static_cast<void>(MakeCredential(user, storage, options.credential));  // all is within bounds
  }
  return options;
}

}  // namespace

ClientOr<std::shared_ptr<RemoteLink>> RemoteLink::Create(std::string_view url,
                                                         RemoteOptions options) {
  ClientOr<NfsUrl> server = ParseNfsUrl(url);
  if (!server.ok()) return server.error();
  if ((server->uid || server->gid) && options.session.credential.flavor != AuthFlavor::kNone) {
    return ClientError{ClientError::Kind::kMisuse, "the URL has a uid or gid beside a credential"};
  }
  ClientOr<Security> security = SecurityOf(*server, options.tls);
  if (!security.ok()) return security.error();
  ClientOr<Addresses> addresses = LookUpHost(*server);
  if (!addresses.ok()) return addresses.error();
  options.session.connections =
      options.watch ? 1 : server->connections.value_or(options.session.connections);
  // So that adding it to a time cannot overflow.
  options.timeout = std::min<std::chrono::milliseconds>(options.timeout, std::chrono::years(10));
  auto link = std::make_shared<RemoteLink>(*std::move(server), *std::move(addresses),
                                           *std::move(security), std::move(options));
  if (link->poller_is_done_.fd() < 0 || link->all_events_.fd() < 0 ||
      link->has_callbacks_.fd() < 0 || !link->traffic_.Control(EPOLL_CTL_ADD, link->timer_.fd())) {
    return ClientError{ClientError::Kind::kConnection, "cannot connect: too many open files"};
  }
  return link;
}

RemoteLink::RemoteLink(NfsUrl server, Addresses addresses, Security security, RemoteOptions given)
    : url(std::move(server)),
      options(std::move(given)),
      engine(WithOwnIdentity(options.session, url), options.max_unflushed),
      transport(engine.session, options, std::move(addresses), std::move(security), traffic_) {}

// The server forgets the session anyway when its lease runs out. So one that has gone silent is
// tried again only for a call that could otherwise run after this client's end.
RemoteLink::~RemoteLink() {
  Lock lock = Acquire();
  ending_ = true;
  keeper_wake_.notify_one();
  if (!engine.idle()) Await(lock, [&] { return engine.idle(); });
  lock.unlock();
  if (keeper_.joinable()) keeper_.join();
  while (!callbacks_.empty()) {
    for (const auto& callback : std::exchange(callbacks_, {})) callback();
  }
  lock.lock();
  if (!transport.connected() && !engine.session.has_call_in_doubt()) return;
  options.timeout = std::min<std::chrono::milliseconds>(options.timeout, std::chrono::seconds(5));
  const ClientTime deadline = Clock::now() + options.timeout;
  engine.session.Close();
  Await(lock, [&] { return engine.session.idle() || Clock::now() >= deadline; });
}

ClientTime RemoteLink::WakeTime() const {
  return std::min(engine.next_deadline(), transport.wake_time());
}

void RemoteLink::Turn() {
  const ClientTime now = Clock::now();
  transport.Receive(now);
  Advance(now);
}

void RemoteLink::Advance(ClientTime now) {
  engine.Run(now);
  do {
    transport.Send(now);
  } while (engine.Run(now));
  timer_.RingBy(WakeTime(), now);
  if (poller_ != nullptr && poller_->done()) poller_is_done_.Set(true);
  for (const Sleeper* sleeper : sleepers_) {
    if (sleeper->done()) sleeper->wake->notify_one();
  }
  if (has_loop_ && running_callbacks_ != std::this_thread::get_id())
    has_callbacks_.Set(!callbacks_.empty());
}

// What callbacks start goes out together, after the last of them.
void RemoteLink::Changed() {
  if (running_callbacks_ == std::this_thread::get_id()) return;
  // A call that went into a connection that had ended long ago would count as one that may have
  // run.
  const ClientTime now = Clock::now();
  transport.MayBeStale(now) ? Turn() : Advance(now);
}

void RemoteLink::Await(Lock& lock, const std::function<bool()>& done,
                       const std::function<void()>& on_interrupt) {
  const ClientTime start = Clock::now();
  transport.MayBeStale(start) ? Turn() : Advance(start);
  while (!done()) {
    if (interrupted()) {
      if (on_interrupt) on_interrupt();
      Turn();
      if (done()) break;
      transport.Interrupt(Clock::now());
      Turn();
      if (done()) break;
    }
    Sleep(lock, done);
  }
  if (poller_ == nullptr && !sleepers_.empty()) sleepers_.front()->wake->notify_one();
}

void RemoteLink::Sleep(Lock& lock, const std::function<bool()>& done) {
  if (poller_ != nullptr) {
    std::condition_variable_any wake;
    const Sleeper sleeper = {done, &wake};
    sleepers_.push_back(&sleeper);
    wake.wait_for(lock, kTick);
    std::erase(sleepers_, &sleeper);
    return;
  }
  const Sleeper poller = {done};
  poller_ = &poller;
  pollfd watched[] = {{traffic_.fd(), POLLIN, 0}, {poller_is_done_.fd(), POLLIN, 0}};
  const int limit = options.interrupted || ending_ ? static_cast<int>(kTick.count()) : -1;
  lock.unlock();
  poll(watched, std::size(watched), limit);
  lock.lock();
  poller_ = nullptr;
  poller_is_done_.Set(false);
  Turn();
}

// A client that has only blocking calls is spared the second set.
int RemoteLink::fd() {
  const Lock lock = Acquire();
  if (!std::exchange(has_loop_, true)) {
    all_events_.Control(EPOLL_CTL_ADD, traffic_.fd());
    all_events_.Control(EPOLL_CTL_ADD, has_callbacks_.fd());
    has_callbacks_.Set(!callbacks_.empty());
  }
  return all_events_.fd();
}

int RemoteLink::timeout() const {
  const Lock lock = Acquire();
  if (!callbacks_.empty()) return 0;
  const ClientTime time = WakeTime();
  if (time == ClientTime::max()) return -1;
  const ClientTime now = Clock::now();
  return static_cast<int>(std::min<int64_t>(
      std::chrono::ceil<std::chrono::milliseconds>(std::max(time, now) - now).count(), INT_MAX));
}

void RemoteLink::Service() {
  const std::shared_ptr<RemoteLink> alive = shared_from_this();  // a callback may drop the client
  Lock lock = Acquire();
  running_callbacks_ = std::this_thread::get_id();
  Turn();
  std::vector<std::function<void()>> due = std::exchange(callbacks_, {});
  has_callbacks_.Set(false);
  if (due.empty()) {
    running_callbacks_ = {};
    return;
  }
  lock.unlock();
  for (const auto& callback : due) callback();
  due.clear();
  lock.lock();
  running_callbacks_ = {};
  Advance(Clock::now());
}

void RemoteLink::KeepLease() {
  const Lock lock = Acquire();
  if (keeper_.joinable()) return;
  // The program's signals are not for this thread.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  keeper_ = std::thread([this] {
    Lock held = Acquire();
    while (!keeper_wake_.wait_for(held, kTick, [&] { return ending_; })) {
      if (engine.idle() && !engine.session.has_locks()) continue;
      // A server that has restarted waits only so long for its locks to be reclaimed.
      if (!transport.has_sockets() && engine.session.idle() && engine.session.has_locks())
        engine.Spawn(op::Ping(engine));
      Turn();
    }
  });
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

Bytes RemoteLink::KeepReply(std::vector<std::byte> reply) {
  const Lock lock = Acquire();
  return Bytes(replies_[std::this_thread::get_id()] = std::move(reply));
}

}  // namespace nfsxdr::internal::remote
