#include "examples/server/server.h"

#include <malloc.h>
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
#include <system_error>

namespace nfsxdr::server {
namespace {

template <class Value>
bool SetOption(const Descriptor& socket, int level, int option, Value value) {
  return setsockopt(socket.get(), level, option, &value, sizeof value) == 0;
}

void PrepareProcess(Options& options) {
  std::signal(SIGPIPE, SIG_IGN);  // sendfile has no MSG_NOSIGNAL
  std::signal(SIGXFSZ, SIG_IGN);
  rlimit limit = {};
  // Otherwise each thread's heap would reserve 64 MiB of it.
  if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) mallopt(M_ARENA_MAX, 1);

  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
  constexpr unsigned kFixed = 10;
  constexpr unsigned kPerThread = 6;
  const unsigned left = std::clamp<rlim_t>(limit.rlim_max, kFixed + 4, 1 << 20) - kFixed;
  options.max_connections = std::min(options.max_connections, left / 4);
  options.max_threads = std::clamp(left / 3 / kPerThread, 1U, options.max_threads);
  options.threads = std::min(options.threads, options.max_threads);
  const unsigned taken = options.max_connections + options.max_threads * kPerThread;
  options.max_open_files = std::min(options.max_open_files, left - std::min(taken, left - 1));
}

}  // namespace

std::unique_ptr<Server> Server::Start(Options options, std::string& error) {
  PrepareProcess(options);
  std::unique_ptr<Server> server(new Server);
  server->service_ = Service::Create(options, error);
  if (server->service_ == nullptr || !server->Listen(error)) return nullptr;
  server->pool_ = std::make_unique<Pool>(*server->service_);
  try {
    if (!server->pool_->Start()) throw std::system_error(errno, std::generic_category());
    server->acceptor_ = std::thread(&Server::AcceptUntilStopped, server.get());
  } catch (const std::system_error& failure) {
    error = std::string("cannot start a thread: ") + failure.what();
    return nullptr;
  }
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

void Server::AcceptUntilStopped() {
  pollfd waiting = {.fd = listener_.get(), .events = POLLIN, .revents = 0};
  while (poll(&waiting, 1, Pool::kSuperviseEvery.count()) <= 0 ||
         (waiting.revents & POLLHUP) == 0) {
    pool_->Supervise();
    if ((waiting.revents & POLLIN) == 0) continue;
    Descriptor socket(pool_->CanAdopt()
                          ? accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)
                          : -1);
    if (socket.valid()) {
      pool_->Adopt(std::move(socket));
    } else {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
}

Counters Server::Stop() {
  if (acceptor_.joinable()) {
    shutdown(listener_.get(), SHUT_RDWR);
    acceptor_.join();
  }
  return pool_ != nullptr ? pool_->Stop() : Counters();
}

}  // namespace nfsxdr::server
