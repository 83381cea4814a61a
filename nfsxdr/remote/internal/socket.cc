#include "nfsxdr/remote/internal/socket.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <string>
#include <system_error>
#include <utility>

namespace nfsxdr::internal {
namespace {

// Many servers trust only ports below 1024. Without the privilege, or a free one, any port does.
void TryReservedPort(int socket, const addrinfo& server) {
  for (uint16_t port = 1023; port >= 665; --port) {
    sockaddr_in v4 = {};
    sockaddr_in6 v6 = {};
    v4.sin_family = v6.sin6_family = server.ai_family;
    v4.sin_port = v6.sin6_port = htons(port);
    const void* address = server.ai_family == AF_INET ? static_cast<void*>(&v4) : &v6;
    if (bind(socket, static_cast<const sockaddr*>(address), server.ai_addrlen) == 0) return;
    if (errno != EADDRINUSE) return;
  }
}

// Probes are what tells of a server that has come back from a crash, while a reply is awaited.
void SetSocketOptions(int socket) {
  const int on = 1;
  const int probe_seconds = 5;
  setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
  setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &probe_seconds, sizeof probe_seconds);
  setsockopt(socket, IPPROTO_TCP, TCP_KEEPINTVL, &probe_seconds, sizeof probe_seconds);
}

}  // namespace

ClientError ClientSocket::Connect(const NfsUrl& url, std::chrono::milliseconds timeout,
                                  const std::function<bool()>& give_up) {
  using Clock = std::chrono::steady_clock;
  addrinfo hints = {};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int error =
          getaddrinfo(url.host.c_str(), std::to_string(url.port).c_str(), &hints, &found)) {
    return {ClientError::Kind::kConnection,
            std::string("cannot find the host: ").append(gai_strerror(error))};
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> addresses(found, freeaddrinfo);

  int error = 0;
  for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
    fd_ = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (is_open()) {
      SetSocketOptions(fd_);
      TryReservedPort(fd_, *address);
    }
    error = is_open() && connect(fd_, address->ai_addr, address->ai_addrlen) == 0 ? 0 : errno;
    for (const auto deadline = Clock::now() + timeout; error == EINPROGRESS;) {
      if (Wait(/*to_write=*/true, deadline - Clock::now())) {
        socklen_t size = sizeof error;
        if (getsockopt(fd_, SOL_SOCKET, SO_ERROR, &error, &size) != 0) error = errno;
      } else if (Clock::now() >= deadline || give_up()) {
        error = ETIMEDOUT;
      }
    }
    if (error == 0) return {};
    Close();
  }
  return {ClientError::Kind::kConnection,
          "cannot connect: " + std::generic_category().message(error)};
}

void ClientSocket::Close() {
  if (is_open()) close(std::exchange(fd_, -1));
}

ssize_t ClientSocket::Send(const Bytes& bytes) const {
  iovec fragments[160];
  msghdr message = {};
  message.msg_iov = fragments;
  message.msg_iovlen = bytes.ToFragments(fragments).size();
  return sendmsg(fd_, &message, MSG_NOSIGNAL);
}

ssize_t ClientSocket::Receive(std::span<const iovec> buffers) const {
  return readv(fd_, buffers.data(), static_cast<int>(buffers.size()));
}

bool ClientSocket::Wait(bool to_write, std::chrono::steady_clock::duration limit) const {
  pollfd watched = {fd_, static_cast<short>(to_write ? POLLIN | POLLOUT : POLLIN), 0};
  const auto wait = std::chrono::ceil<std::chrono::milliseconds>(
      std::clamp<decltype(limit)>(limit, {}, std::chrono::milliseconds(200)));
  return poll(&watched, 1, static_cast<int>(wait.count())) > 0;
}

}  // namespace nfsxdr::internal
