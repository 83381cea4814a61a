#include "examples/server/pool.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <exception>
#include <new>
#include <utility>

namespace nfsxdr::server {
namespace {

// A live client renews its lease much more often.
constexpr auto kIdleLimit = 4 * kLease;
constexpr auto kQuickTurn = std::chrono::milliseconds(3);
constexpr int kSpareThreadIdleMilliseconds = 1000;

// Connections and threads leave this much for the requests that they serve.
bool HasMemoryToSpare() {
  constexpr size_t kSize = 32 << 20;
  void* probe = mmap(nullptr, kSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return probe != MAP_FAILED && munmap(probe, kSize) == 0;
}

}  // namespace

Pool::Pool(Service& service)
    : service_(service), epoll_(epoll_create1(EPOLL_CLOEXEC)), stop_(eventfd(0, EFD_CLOEXEC)) {}

bool Pool::Start() {
  bool started = Watch(EPOLL_CTL_ADD, stop_.get(), EPOLLIN, nullptr);
  while (started && threads_.size() < service_.options.threads) started = AddThread();
  return started;
}

const Counters& Pool::Stop() {
  eventfd_write(stop_.get(), 1);
  for (; !threads_.empty(); threads_.pop_front()) done_ += threads_.front().get();
  peers_.clear();
  return done_;
}

bool Pool::Watch(int operation, int fd, uint32_t events, Peer* peer) {
  epoll_event event = {.events = events, .data = {.ptr = peer}};
  return epoll_ctl(epoll_.get(), operation, fd, &event) == 0;
}

bool Pool::AddThread() try {
  std::list<std::future<Counters>> added(1);
  added.front() = std::async(std::launch::async, &Pool::Work, this);
  threads_.splice(threads_.end(), added);
  ++running_;
  return true;
} catch (const std::exception&) {
  errno = EAGAIN;
  return false;
}

// EPOLLONESHOT gives a connection to one thread, and only that thread may destroy it.
Counters Pool::Work() {
  Worker worker = {Ring(service_.options.use_uring)};
  while (true) {
    epoll_event event = {};
    ++waiting_;
    const int count = epoll_wait(epoll_.get(), &event, 1, kSpareThreadIdleMilliseconds);
    const bool others_wait = --waiting_ != 0;
    if (count > 0) {
      auto* peer = static_cast<Peer*>(event.data.ptr);
      if (peer == nullptr) break;
      if (TakeTurn(*peer, worker)) continue;
      const std::lock_guard lock(peers_mutex_);
      leaving_ -= peer->dismissed ? 1 : 0;
      peers_.remove_if([&](const Peer& other) { return &other == peer; });
    } else if (unsigned running = running_; others_wait && running > service_.options.threads &&
                                            running_.compare_exchange_weak(running, running - 1)) {
      break;
    }
  }
  return worker.counters;
}

// False if the connection is over.
bool Pool::TakeTurn(Peer& peer, Worker& worker) try {
  const std::lock_guard lock(peer.turn);
  const Clock::time_point start = Clock::now();
  using enum Connection::Next;
  const Connection::Next next = peer.dismissed ? kClose : peer.connection.Advance(worker);
  peer.last_active = Clock::now();
  if (peer.last_active - start < kQuickTurn && !had_quick_turn_) had_quick_turn_ = true;
  return next != kClose && Watch(EPOLL_CTL_MOD, peer.connection.socket(),
                                 (next == kSend ? EPOLLOUT : EPOLLIN) | EPOLLONESHOT, &peer);
} catch (const std::bad_alloc&) {
  return false;
}

void Pool::Adopt(Descriptor socket) try {
  const std::lock_guard lock(peers_mutex_);
  const size_t staying = peers_.size() - leaving_;
  const bool full =
      staying >= service_.options.max_connections || (staying != 0 && !HasMemoryToSpare());
  if (full && !DismissLeastWorth()) return;
  Peer& peer = peers_.emplace_back(service_, std::move(socket));
  if (!Watch(EPOLL_CTL_ADD, peer.connection.socket(), EPOLLIN | EPOLLONESHOT, &peer))
    peers_.pop_back();
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): closing the socket refuses it
}

// The connection that has been silent longest gives way; one that has no session goes first. So
// idle connections can lock nobody out.
bool Pool::DismissLeastWorth() {
  const auto worth = [](const Peer& peer) {
    return std::pair(peer.connection.has_session(), peer.last_active);
  };
  Peer* least = nullptr;
  std::unique_lock<std::mutex> least_lock;
  for (Peer& peer : peers_) {
    std::unique_lock lock(peer.turn, std::try_to_lock);
    if (!lock || peer.dismissed || (least != nullptr && worth(peer) >= worth(*least))) continue;
    least = &peer;
    least_lock = std::move(lock);
  }
  if (least != nullptr) Dismiss(*least);
  return least != nullptr;
}

// The shutdown wakes a thread, which closes it.
void Pool::Dismiss(Peer& peer) {
  peer.dismissed = true;
  ++leaving_;
  shutdown(peer.connection.socket(), SHUT_RDWR);
}

void Pool::Supervise() {
  const Clock::time_point now = Clock::now();
  if (now - last_supervised_ < kSuperviseEvery) return;
  last_supervised_ = now;
  const bool held_up = !had_quick_turn_.exchange(false) && waiting_ == 0;
  if (held_up && running_ < service_.options.max_threads && HasMemoryToSpare()) AddThread();

  if (now - last_swept_ < std::chrono::seconds(1)) return;
  last_swept_ = now;
  service_.Tick(now);
  threads_.remove_if([&](std::future<Counters>& thread) {
    if (thread.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return false;
    done_ += thread.get();
    return true;
  });
  const std::chrono::seconds stall_limit(service_.options.stall_seconds);
  const std::lock_guard lock(peers_mutex_);
  for (Peer& peer : peers_) {
    const std::unique_lock turn(peer.turn, std::try_to_lock);
    if (turn && !peer.dismissed &&
        now - peer.last_active > (peer.connection.in_message() ? stall_limit : kIdleLimit)) {
      Dismiss(peer);
    }
  }
}

}  // namespace nfsxdr::server
