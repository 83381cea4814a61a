#include "examples/server/worker.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <utility>

namespace nfsxdr::server {
namespace {

constexpr auto kSweepInterval = std::chrono::milliseconds(500);
// A live client renews its lease much more often.
constexpr auto kIdleLimit = std::chrono::seconds(4 * kLeaseSeconds);

}  // namespace

Worker::Worker(Service& service, size_t max_connections)
    : stall_limit_(service.options.stall_seconds),
      max_connections_(max_connections),
      handler_(service),
      epoll_(epoll_create1(EPOLL_CLOEXEC)),
      wake_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {}

std::unique_ptr<Worker> Worker::Start(Service& service, size_t max_connections) {
  std::unique_ptr<Worker> worker(new Worker(service, max_connections));
  if (!worker->Watch(EPOLL_CTL_ADD, worker->wake_.get(), EPOLLIN)) return nullptr;
  worker->thread_ = std::thread(&Worker::Run, worker.get());
  return worker;
}

const Counters& Worker::Stop() {
  stopping_ = true;
  eventfd_write(wake_.get(), 1);
  if (thread_.joinable()) thread_.join();
  peers_.clear();
  return handler_.counters();
}

void Worker::Adopt(Descriptor socket) {
  const std::lock_guard lock(arrivals_mutex_);
  if (arrivals_.size() == max_connections_) return;
  arrivals_.push_back(std::move(socket));
  ++load_;
  eventfd_write(wake_.get(), 1);
}

bool Worker::Watch(int operation, int fd, uint32_t events) {
  epoll_event event = {.events = events, .data = {.fd = fd}};
  return epoll_ctl(epoll_.get(), operation, fd, &event) == 0;
}

void Worker::Run() {
  Clock::time_point last_sweep = Clock::now();
  std::vector<epoll_event> events(max_connections_ + 1);
  while (!stopping_) {
    const int count = epoll_wait(epoll_.get(), events.data(), static_cast<int>(events.size()),
                                 kSweepInterval.count());
    // As of now, so that a slow disk does not make the peers that wait for it look stalled.
    const Clock::time_point now = Clock::now();
    for (int i = 0; i < count; ++i) {
      if (events[i].data.fd == wake_.get()) {
        TakeArrivals();
      } else {
        Serve(events[i].data.fd);
      }
    }
    if (now - last_sweep < kSweepInterval) continue;
    CloseStalled(now);
    last_sweep = now;
  }
}

// When there is no room, the connection that has been silent longest gives way; one that has no
// session goes first. So idle connections can lock nobody out.
void Worker::TakeArrivals() {
  eventfd_t ignored = 0;
  eventfd_read(wake_.get(), &ignored);
  const std::lock_guard lock(arrivals_mutex_);
  for (Descriptor& socket : std::exchange(arrivals_, {})) {
    if (peers_.size() == max_connections_) {
      const auto worth = [](const Peer& peer) {
        return std::pair(peer.connection.has_session(), peer.last_active);
      };
      Close(std::min_element(peers_.begin(), peers_.end(), [&](const auto& a, const auto& b) {
              return worth(a.second) < worth(b.second);
            })->first);
    }
    const int fd = socket.get();
    peers_.try_emplace(fd, std::move(socket));
    if (!Watch(EPOLL_CTL_ADD, fd, EPOLLIN)) Close(fd);
  }
}

void Worker::Serve(int socket) {
  const auto found = peers_.find(socket);
  if (found == peers_.end()) return;  // it gave way since the event
  Peer& peer = found->second;
  const Connection::Next next = peer.connection.Advance(handler_);
  const uint32_t events = next == Connection::Next::kSend ? EPOLLOUT : EPOLLIN;
  if (next == Connection::Next::kClose ||
      (next != peer.awaited && !Watch(EPOLL_CTL_MOD, socket, events))) {
    return Close(socket);
  }
  peer.awaited = next;
  peer.last_active = Clock::now();
}

void Worker::CloseStalled(Clock::time_point now) {
  load_ -= std::erase_if(peers_, [&](const auto& entry) {
    const Peer& peer = entry.second;
    return now - peer.last_active > (peer.connection.in_message() ? stall_limit_ : kIdleLimit);
  });
}

void Worker::Close(int socket) { load_ -= peers_.erase(socket); }

}  // namespace nfsxdr::server
