#include "nfsxdr/remote/internal/socket.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <random>
#include <string>
#include <system_error>
#include <utility>

#include "nfsxdr/xdr/printable.h"

namespace nfsxdr::internal::remote {
namespace {

bool BindPort(int socket, const addrinfo& server, uint16_t port) {
  sockaddr_in v4 = {};
  sockaddr_in6 v6 = {};
  v4.sin_family = v6.sin6_family = server.ai_family;
  v4.sin_port = v6.sin6_port = htons(port);
  const void* address = server.ai_family == AF_INET ? static_cast<void*>(&v4) : &v6;
  // There are few reserved ports, so connections to different servers share them.
  const int on = 1;
  setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  return bind(socket, static_cast<const sockaddr*>(address), server.ai_addrlen) == 0;
}

// Probes are what tells of a server that has come back from a crash, while a reply is awaited.
void SetSocketOptions(int socket) {
  const int on = 1;
  const int probe_seconds = 5;
  setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
  setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &probe_seconds, sizeof probe_seconds);
  setsockopt(socket, IPPROTO_TCP, TCP_KEEPINTVL, &probe_seconds, sizeof probe_seconds);
  // Closing resets the connection. That drops the unsent part of a call which was given up, and
  // frees the port at once.
  const linger reset = {.l_onoff = 1, .l_linger = 0};
  setsockopt(socket, SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
}

}  // namespace

ClientOr<Addresses> LookUpHost(const NfsUrl& url) {
  addrinfo hints = {};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  const int error = getaddrinfo(url.host.c_str(), std::to_string(url.port).c_str(), &hints, &found);
  if (error == 0) return Addresses(found, freeaddrinfo);
  return ClientError{ClientError::Kind::kConnection,
                     std::string("cannot find the host: ").append(gai_strerror(error))};
}

// With an `own_port` of 0, the system chooses one.
int ClientSocket::StartToConnect(const addrinfo& server, uint16_t own_port) {
  Close();
  fd_ = socket(server.ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (!is_open()) return errno;
  SetSocketOptions(fd_);
  has_reserved_port_ = own_port != 0;
  if (has_reserved_port_ && !BindPort(fd_, server, own_port)) return errno;
  return connect(fd_, server.ai_addr, server.ai_addrlen) == 0 || errno == EINPROGRESS ? 0 : errno;
}

// From a reserved port if this process may have one and one is free, and else from any.
int ClientSocket::StartToConnect(const addrinfo& server) {
  constexpr unsigned kFirstPort = 665;
  constexpr unsigned kPorts = 1024 - kFirstPort;
  const unsigned start = std::random_device()() % kPorts;
  for (unsigned tried = 0; tried < kPorts; ++tried) {
    const int error = StartToConnect(server, kFirstPort + (start + tried) % kPorts);
    if (error == EACCES || error == EPERM) break;
    if (error != EADDRINUSE && error != EADDRNOTAVAIL) return error;
  }
  return StartToConnect(server, 0);
}

int ClientSocket::ConnectError() const {
  int error = 0;
  socklen_t size = sizeof error;
  return getsockopt(fd_, SOL_SOCKET, SO_ERROR, &error, &size) == 0 ? error : errno;
}

Awaits ClientSocket::Secure() {
  if (!uses_tls()) return Awaits::kNothing;
  if (tls_ == nullptr) {
    const Awaits awaits = probe_.Advance(fd_, security_.nfs_version);
    if (awaits != Awaits::kNothing) return awaits;
    tls_ = security_.context->Start(fd_, security_.host);
  }
  return tls_->Handshake();
}

ClientError ClientSocket::Failure(const char* doing) const {
  const std::string& in_tls = tls_ != nullptr ? tls_->error() : probe_.error();
  return {ClientError::Kind::kConnection, in_tls.empty()
                                              ? doing + std::generic_category().message(errno)
                                              : "TLS failed: " + Printable(in_tls)};
}

void ClientSocket::Close() {
  tls_.reset();
  probe_ = {};
  if (is_open()) close(std::exchange(fd_, -1));
}

ssize_t ClientSocket::Send(const Bytes& bytes) const {
  iovec fragments[160];
  const size_t count = bytes.ToFragments(fragments).size();
  if (uses_tls()) return tls_->Send({fragments, count});
  msghdr message = {};
  message.msg_iov = fragments;
  message.msg_iovlen = count;
  return sendmsg(fd_, &message, MSG_NOSIGNAL);
}

ssize_t ClientSocket::Receive(std::span<const iovec> buffers, bool read_ahead_only) const {
  if (uses_tls()) return tls_->Receive(buffers, !read_ahead_only);
  return readv(fd_, buffers.data(), static_cast<int>(buffers.size()));
}

}  // namespace nfsxdr::internal::remote
