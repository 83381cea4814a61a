#include "nfsxdr/server/nfs_server.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <asio/post.hpp>
#include <asio/signal_set.hpp>
#include <asio/steady_timer.hpp>
#include <condition_variable>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <deque>
#include <map>
#include <optional>
#include <system_error>
#include <utility>

#include "nfsxdr/server/network/internal/link.h"
#include "nfsxdr/server/network/internal/peer_trust.h"
#include "nfsxdr/xdr/printable.h"

namespace nfsxdr {
namespace {

using internal::serving::Link;
using internal::serving::SteadyTime;

template <class Value>
bool SetSocketOption(int socket, int level, int option, Value value) {
  return setsockopt(socket, level, option, &value, sizeof value) == 0;
}

// A loop takes three descriptors, and the storage may take some for each thread.
void FitDescriptorLimit(ServerOptions& options) {
  rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_NOFILE, &limit);
  const auto fit = [&](unsigned& value, unsigned share) {
    value = std::max<unsigned>(std::min<rlim_t>(value, limit.rlim_cur / share), 1);
  };
  if (options.threads == 0) options.threads = std::min(std::thread::hardware_concurrency(), 8U);
  fit(options.threads, 64);
  fit(options.max_threads, 24);
  fit(options.max_connections, 4);
}

}  // namespace

class NfsServer::Network {
 public:
  Network(FileSystemRef storage, ServerOptions chosen)
      : files(storage), options(std::move(chosen)) {}

  bool Start() {
    const std::lock_guard lock(lifecycle_);
    if (std::exchange(used_, true)) return Fail("a server can be started only once");
    FitDescriptorLimit(options);
    if (!LoadCertificates()) return false;
    if (!core.emplace(files, options).error().empty()) return Fail(core->error());
    try {
      for (unsigned i = 0; i < options.threads; ++i) loops_.emplace_back(threads_);
      pause_.emplace(loops_[0].io);
      if (!Listen()) return false;
    } catch (const std::system_error& failure) {
      return Fail(std::string("cannot wait for sockets: ") + failure.what());
    }
    Accept();
    bool started = threads_.Start(options.max_threads + options.threads, [this] { DoChores(); });
    for (internal::serving::Loop& loop : loops_) started = started && loop.Relieve();
    return started || Fail("cannot start a thread");
  }

  void Stop() {
    const std::lock_guard lock(lifecycle_);
    used_ = true;
    {
      const std::lock_guard accepting(accept_mutex_);
      listener_.reset();
    }
    for (const std::shared_ptr<Link>& link : AllLinks()) link->Drain();
    std::unique_lock links_lock(mutex_);
    link_ended_.wait_for(links_lock, std::chrono::seconds(5), [&] { return links_.empty(); });
    links_lock.unlock();
    for (const std::shared_ptr<Link>& link : AllLinks()) link->Close();
    links_lock.lock();
    link_ended_.wait(links_lock, [&] { return links_.empty(); });
    links_lock.unlock();
    for (internal::serving::Loop& loop : loops_) loop.io.stop();
    threads_.Stop();
    signals.stop();
  }

  const FileSystemRef files;
  ServerOptions options;
  std::optional<ServerCore> core;
  std::string error;
  uint16_t port = 0;
  asio::io_context signals;

 private:
  bool Fail(const std::string& why) {
    error = why;
    return false;
  }

  bool LoadCertificates() {
    if (options.tls.empty()) return true;
    tls_ = {internal::TlsContext::Load(internal::TlsContext::Side::kServer, options.tls, error),
            options.tls.ca.empty() ? Trust::kNobody : options.trust.remote};
    return tls_.context != nullptr;
  }

  // Connections inherit the listener's options.
  bool Listen() {
    const std::string service = std::to_string(options.port);
    const auto fail = [&](const char* why) {
      return Fail("cannot listen on " + options.address + ":" + service + ": " + why);
    };
    addrinfo hints = {};
    hints.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV;
    hints.ai_socktype = SOCK_STREAM;
    addrinfo* found = nullptr;
    if (getaddrinfo(options.address.c_str(), service.c_str(), &hints, &found) != 0)
      return fail("not an IPv4 or IPv6 address");
    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> address(found, freeaddrinfo);

    const int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0) return fail(std::strerror(errno));
    listener_.emplace(loops_[0].io, fd);
    const uint64_t pace = options.pace_bits_per_second / 8;
    sockaddr_in6 bound = {};  // an IPv4 address has its port in the same place
    socklen_t size = sizeof bound;
    if (!SetSocketOption(fd, SOL_SOCKET, SO_REUSEADDR, 1) ||
        !SetSocketOption(fd, SOL_SOCKET, SO_KEEPALIVE, 1) ||
        !SetSocketOption(fd, IPPROTO_TCP, TCP_NODELAY, 1) ||
        (pace != 0 && !SetSocketOption(fd, SOL_SOCKET, SO_MAX_PACING_RATE, pace)) ||
        bind(fd, address->ai_addr, address->ai_addrlen) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, reinterpret_cast<sockaddr*>(&bound), &size) != 0) {
      return fail(std::strerror(errno));
    }
    port = ntohs(bound.sin6_port);
    return true;
  }

  void Accept() {
    const std::lock_guard lock(accept_mutex_);
    if (!listener_) return;
    const int fd =
        accept4(listener_->native_handle(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
    const auto again = [this](asio::error_code) { Accept(); };
    if (fd < 0 && errno != EAGAIN) {
      pause_->expires_after(std::chrono::milliseconds(10));
      return pause_->async_wait(again);
    }
    if (fd >= 0 && !(MakeRoom() && Adopt(fd))) close(fd);
    listener_->async_wait(asio::posix::descriptor_base::wait_read, again);
  }

  bool Adopt(int fd) {
    const auto forget = [this](Link& ended) {
      const std::lock_guard lock(mutex_);
      links_.erase(&ended);
      link_ended_.notify_all();
    };
    const auto link =
        std::make_shared<Link>(*core, threads_, loops_[accepted_++ % loops_.size()], tls_,
                               internal::serving::TrustOfPeer(fd, options.trust), forget);
    {
      const std::lock_guard lock(mutex_);
      links_[link.get()] = link;
    }
    if (link->Adopt(fd)) return true;
    forget(*link);
    return false;
  }

  // The connection that has been idle longest gives way. Those without a session go first only
  // when they are most: else clients that arrive together would push one another out.
  bool MakeRoom() {
    if (const std::lock_guard lock(mutex_); links_.size() < options.max_connections) return true;
    const std::vector<std::shared_ptr<Link>> links = AllLinks();
    Link* idlest[2] = {};  // of all, and of those without a session
    size_t open = 0;
    size_t sessionless = 0;
    for (const std::shared_ptr<Link>& link : links) {
      if (link->is_closed()) continue;
      const ServerConnection::Status status = link->status();
      ++open;
      sessionless += status.had_session ? 0 : 1;
      if (status.calls != 0) continue;
      for (Link*& best : std::span(idlest, status.had_session ? 1 : 2)) {
        if (best == nullptr || link->last_active() < best->last_active()) best = link.get();
      }
    }
    if (open < options.max_connections) return true;
    Link* victim = 2 * sessionless > open && idlest[1] != nullptr ? idlest[1] : idlest[0];
    if (victim != nullptr) victim->Close();
    return victim != nullptr;
  }

  void DoChores() {
    const SteadyTime now = std::chrono::steady_clock::now();
    const auto limit = core->is_short_of_memory() ? std::chrono::seconds(1) : options.stall_limit;
    for (const std::shared_ptr<Link>& link : AllLinks()) {
      if (now - link->last_active() < limit) continue;
      const ServerConnection::Status status = link->status();
      if (status.unsent != 0 || (status.in_request && status.calls == 0)) link->Close();
    }
    if (++chores_ % 4 == 0) core->Tick(now);
  }

  std::vector<std::shared_ptr<Link>> AllLinks() {
    std::vector<std::shared_ptr<Link>> all;
    const std::lock_guard lock(mutex_);
    all.reserve(links_.size());
    for (const auto& [address, link] : links_) all.push_back(link);
    return all;
  }

  std::mutex lifecycle_;
  bool used_ = false;
  internal::serving::TlsService tls_;
  internal::serving::Threads threads_;
  std::deque<internal::serving::Loop> loops_;
  uint64_t chores_ = 0;

  std::mutex accept_mutex_;
  std::optional<asio::posix::stream_descriptor> listener_;
  std::optional<asio::steady_timer> pause_;
  uint64_t accepted_ = 0;

  std::mutex mutex_;
  std::condition_variable link_ended_;
  std::map<Link*, std::shared_ptr<Link>> links_;
};

NfsServer::NfsServer(FileSystemRef files, ServerOptions options)
    : network_(std::make_unique<Network>(files, std::move(options))) {}

NfsServer::~NfsServer() { Stop(); }

int NfsServer::Run() {
  asio::signal_set signals(network_->signals, SIGINT, SIGTERM);
  if (!Start()) {
    std::fprintf(stderr, "nfsxdr: %s\n", Printable(error()).c_str());
    return 1;
  }
  const std::string& address = network_->options.address;
  const bool is_ipv6 = address.find(':') != std::string::npos;
  std::printf(is_ipv6 ? "listening on [%s]:%d\n" : "listening on %s:%d\n", address.c_str(), port());
  std::fflush(stdout);
  signals.async_wait([](asio::error_code, int) {});
  network_->signals.run();
  signals.clear();  // so that a second signal ends a stop that waits for the storage
  Stop();
  return 0;
}

bool NfsServer::Start() { return network_->Start(); }

void NfsServer::Stop() { network_->Stop(); }

const std::string& NfsServer::error() const { return network_->error; }

uint16_t NfsServer::port() const { return network_->port; }

ServerCounters NfsServer::counters() const {
  return network_->core ? network_->core->counters() : ServerCounters();
}

std::vector<ClientInfo> NfsServer::Clients() {
  return network_->core ? network_->core->Clients() : std::vector<ClientInfo>();
}

bool NfsServer::Evict(Clientid4 id) { return network_->core && network_->core->Evict(id); }

}  // namespace nfsxdr
