// Worker: a thread, and the connections that only it serves.
#ifndef EXAMPLES_SERVER_WORKER_H_
#define EXAMPLES_SERVER_WORKER_H_

#include <atomic>
#include <chrono>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "examples/server/connection.h"
#include "examples/server/handler.h"

namespace nfsxdr::server {

class Worker {
 public:
  // Null if the system has no descriptor to spare.
  static std::unique_ptr<Worker> Start(Service& service, size_t max_connections);
  ~Worker() { Stop(); }

  // For any thread.
  void Adopt(Descriptor socket);
  size_t load() const { return load_; }

  // Closes the connections, and returns what was done.
  const Counters& Stop();

 private:
  using Clock = std::chrono::steady_clock;
  struct Peer {
    explicit Peer(Descriptor socket) : connection(std::move(socket)) {}

    Connection connection;
    Connection::Next awaited = Connection::Next::kReceive;
    Clock::time_point last_active = Clock::now();
  };

  Worker(Service& service, size_t max_connections);
  void Run();
  void TakeArrivals();
  void Serve(int socket);
  void CloseStalled(Clock::time_point now);
  void Close(int socket);
  bool Watch(int operation, int fd, uint32_t events);

  const std::chrono::seconds stall_limit_;
  const size_t max_connections_;
  Handler handler_;
  Descriptor epoll_;
  Descriptor wake_;
  std::map<int, Peer> peers_;

  std::mutex arrivals_mutex_;
  std::vector<Descriptor> arrivals_;
  std::atomic<size_t> load_ = 0;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace nfsxdr::server

#endif  // EXAMPLES_SERVER_WORKER_H_
