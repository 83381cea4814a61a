// Pool: the connections, and the threads that take turns at those that are ready. While every
// thread is held up, by a disk or a search, it adds spare ones.
#ifndef EXAMPLES_SERVER_POOL_H_
#define EXAMPLES_SERVER_POOL_H_

#include <atomic>
#include <chrono>
#include <cstddef>
#include <future>
#include <list>
#include <mutex>

#include "examples/server/connection.h"
#include "examples/server/handler.h"

namespace nfsxdr::server {

// Its methods are for one thread at a time.
class Pool {
 public:
  static constexpr std::chrono::milliseconds kSuperviseEvery{10};

  explicit Pool(Service& service);
  ~Pool() { Stop(); }

  // False, with errno set, if the system has no descriptor or thread to spare.
  bool Start();
  // False while connections that gave way still hold their descriptors and memory.
  bool CanAdopt() const { return leaving_ < 2; }
  void Adopt(Descriptor socket);
  void Supervise();
  // Closes the connections, and returns what was done.
  const Counters& Stop();

 private:
  using Clock = std::chrono::steady_clock;
  struct Peer {
    Peer(Service& service, Descriptor socket) : connection(service, std::move(socket)) {}

    std::mutex turn;  // guards the rest
    Connection connection;
    Clock::time_point last_active = Clock::now();
    bool dismissed = false;
  };

  bool AddThread();
  Counters Work();
  bool TakeTurn(Peer& peer, Worker& worker);
  bool Watch(int operation, int fd, uint32_t events, Peer* peer);
  bool DismissLeastWorth();
  void Dismiss(Peer& peer);

  Service& service_;
  Descriptor epoll_;
  Descriptor stop_;
  std::list<std::future<Counters>> threads_;
  Counters done_;
  Clock::time_point last_supervised_;
  Clock::time_point last_swept_;

  std::mutex peers_mutex_;
  std::list<Peer> peers_;
  std::atomic<unsigned> leaving_ = 0;
  std::atomic<unsigned> running_ = 0;
  std::atomic<unsigned> waiting_ = 0;
  std::atomic<bool> had_quick_turn_ = false;
};

}  // namespace nfsxdr::server

#endif  // EXAMPLES_SERVER_POOL_H_
