#include "examples/server/server.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstring>

namespace nfsxdr::server {
namespace {

template <class Value>
bool SetOption(const Descriptor& socket, int level, int option, Value value) {
  return setsockopt(socket.get(), level, option, &value, sizeof value) == 0;
}

void PrepareProcess() {
  std::signal(SIGPIPE, SIG_IGN);  // sendfile has no MSG_NOSIGNAL
  std::signal(SIGXFSZ, SIG_IGN);
  rlimit descriptors = {};
  if (getrlimit(RLIMIT_NOFILE, &descriptors) != 0) return;
  descriptors.rlim_cur = descriptors.rlim_max;
  setrlimit(RLIMIT_NOFILE, &descriptors);
}

}  // namespace

std::unique_ptr<Server> Server::Start(const Options& options, std::string& error) {
  PrepareProcess();
  std::unique_ptr<Server> server(new Server);
  server->service_ = Service::Create(options, error);
  if (server->service_ == nullptr || !server->Listen(error)) return nullptr;
  const size_t share = (options.max_connections + options.threads - 1) / options.threads;
  for (unsigned i = 0; i < options.threads; ++i) {
    std::unique_ptr<Worker> worker = Worker::Start(*server->service_, share);
    if (worker == nullptr) {
      error = std::string("cannot start a thread: ") + std::strerror(errno);
      return nullptr;
    }
    server->workers_.push_back(std::move(worker));
  }
  server->acceptor_ = std::thread(&Server::AcceptUntilStopped, server.get());
  return server;
}

// Connections inherit the listener's options.
bool Server::Listen(std::string& error) {
  const Options& options = service_->options;
  const std::string port = std::to_string(options.port);
  const auto fail = [&](const char* why) {
    error = "cannot listen on " + options.address + ":" + port + ": " + why;
    return false;
  };
  addrinfo hints = {};
  hints.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV;
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (getaddrinfo(options.address.c_str(), port.c_str(), &hints, &found) != 0) {
    return fail("not an IPv4 or IPv6 address");
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> address(found, freeaddrinfo);

  listener_ = Descriptor(socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  const uint64_t pace = options.pace_bits_per_second / 8;
  sockaddr_in6 bound = {};  // an IPv4 address has its port in the same place
  socklen_t size = sizeof bound;
  if (!listener_.valid() || !SetOption(listener_, SOL_SOCKET, SO_REUSEADDR, 1) ||
      !SetOption(listener_, IPPROTO_TCP, TCP_NODELAY, 1) ||
      (pace != 0 && !SetOption(listener_, SOL_SOCKET, SO_MAX_PACING_RATE, pace)) ||
      bind(listener_.get(), address->ai_addr, address->ai_addrlen) != 0 ||
      listen(listener_.get(), SOMAXCONN) != 0 ||
      getsockname(listener_.get(), reinterpret_cast<sockaddr*>(&bound), &size) != 0) {
    return fail(std::strerror(errno));
  }
  port_ = ntohs(bound.sin6_port);
  return true;
}

// Also keeps the time for the leases.
void Server::AcceptUntilStopped() {
  using std::chrono::steady_clock;
  steady_clock::time_point last_tick = steady_clock::now();
  pollfd waiting = {.fd = listener_.get(), .events = POLLIN, .revents = 0};
  while (poll(&waiting, 1, /*timeout=*/250) <= 0 || (waiting.revents & POLLHUP) == 0) {
    Descriptor socket(accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (socket.valid()) {
      const auto less_busy = [](const auto& a, const auto& b) { return a->load() < b->load(); };
      (*std::min_element(workers_.begin(), workers_.end(), less_busy))->Adopt(std::move(socket));
    } else if (errno == EMFILE || errno == ENFILE) {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
    if (steady_clock::now() - last_tick >= std::chrono::seconds(1)) {
      last_tick = steady_clock::now();
      service_->registry.Tick();
    }
  }
}

Counters Server::Stop() {
  if (acceptor_.joinable()) {
    shutdown(listener_.get(), SHUT_RDWR);
    acceptor_.join();
  }
  Counters total;
  for (const auto& worker : workers_) total += worker->Stop();
  return total;
}

}  // namespace nfsxdr::server
