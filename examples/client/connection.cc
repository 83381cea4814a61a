#include "examples/client/connection.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cerrno>
#include <memory>

#include "absl/strings/str_cat.h"
#include "examples/common/program.h"
#include "examples/common/status.h"
#include "nfsxdr/interop/status.h"

namespace nfsxdr::examples {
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

}  // namespace

absl::StatusOr<Connection> Connection::Open(const std::string& host, uint16_t port,
                                            absl::Duration timeout, size_t max_record) {
  addrinfo hints = {};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), absl::StrCat(port).c_str(), &hints, &found)) {
    return absl::UnavailableError(absl::StrCat("cannot find the host: ", gai_strerror(error)));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> addresses(found, freeaddrinfo);

  Connection connection(timeout, max_record);
  absl::Status failure;
  for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
    connection.socket_ = Descriptor(socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (const int fd = connection.socket_.get(); fd >= 0) {
      const int on = 1;
      setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
      connection.ApplyTimeout();
      TryReservedPort(fd, *address);
      if (connect(fd, address->ai_addr, address->ai_addrlen) == 0) return connection;
    }
    failure = connection.SocketError("cannot connect");
    RETURN_IF_ERROR(CheckInterrupt());
  }
  return failure;
}

absl::Status Connection::Send(std::span<const iovec> record) {
  for (Bytes rest = record; !rest.empty();) {
    HurryIfInterrupted();
    iovec batch[16];
    msghdr message = {};
    message.msg_iov = batch;
    message.msg_iovlen = rest.ToFragments(batch).size();
    const ssize_t count = sendmsg(socket_.get(), &message, MSG_NOSIGNAL);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return SocketError("cannot send");
    bytes_sent_ += count;
    rest = rest.Slice(count);
  }
  return absl::OkStatus();
}

absl::StatusOr<Bytes> Connection::Receive() {
  while (reader_.ok()) {
    HurryIfInterrupted();
    std::span<std::byte> target = reader_.mark_buffer();
    if (target.empty()) {
      target = std::span(record_).first(reader_.record_size()).last(reader_.wanted());
    }
    const ssize_t count = recv(socket_.get(), target.data(), target.size(), MSG_WAITALL);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return SocketError("no reply");
    if (count == 0) return absl::UnavailableError("the server closed the connection");
    if (reader_.Received(count)) return Bytes(record_.data(), reader_.record_size());
  }
  return Within("bad RPC record", ToStatus(reader_.error()));
}

void Connection::ApplyTimeout() {
  const timeval limit = absl::ToTimeval(timeout_);
  setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
  setsockopt(socket_.get(), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
}

// An interrupted program still cleans up on the server, but does not wait long for a silent one.
void Connection::HurryIfInterrupted() {
  if (CheckInterrupt().ok() || timeout_ <= absl::Seconds(1)) return;
  timeout_ = absl::Seconds(1);
  ApplyTimeout();
}

absl::Status Connection::SocketError(const char* doing) const {
  if (errno != EAGAIN && errno != EINPROGRESS) return ErrnoError(doing);
  RETURN_IF_ERROR(CheckInterrupt());
  return absl::DeadlineExceededError(
      absl::StrCat(doing, ": timed out after ", absl::FormatDuration(timeout_)));
}

}  // namespace nfsxdr::examples
