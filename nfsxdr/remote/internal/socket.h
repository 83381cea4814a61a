// ClientSocket: a TCP connection that never blocks, but in Wait().
#ifndef NFSXDR_REMOTE_INTERNAL_SOCKET_H_
#define NFSXDR_REMOTE_INTERNAL_SOCKET_H_

#include <netdb.h>
#include <sys/types.h>
#include <sys/uio.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <span>

#include "nfsxdr/remote/internal/url.h"
#include "nfsxdr/xdr/bytes.h"

namespace nfsxdr::internal {

class ClientSocket {
 public:
  ClientSocket() = default;
  ClientSocket(const ClientSocket&) = delete;
  ClientSocket& operator=(const ClientSocket&) = delete;
  ~ClientSocket() { Close(); }

  // Tries each address of the host for up to `timeout`, while `give_up` is false.
  ClientError Connect(const NfsUrl& url, std::chrono::milliseconds timeout,
                      const std::function<bool()>& give_up);
  void Close();
  bool is_open() const { return fd_ >= 0; }
  // Whether the latest connection came from a port below 1024, which many servers require.
  bool has_reserved_port() const { return has_reserved_port_; }

  // As sendmsg(2) and readv(2).
  ssize_t Send(const Bytes& bytes) const;
  ssize_t Receive(std::span<const iovec> buffers) const;

  // Until it can be read, or written if asked; a signal comes; or a fifth of a second or `limit`
  // passes. Returns whether it is ready. A socket that is not open just sleeps.
  bool Wait(bool to_write, std::chrono::steady_clock::duration limit) const;

 private:
  int StartToConnect(const addrinfo& server, uint16_t own_port);
  int StartToConnect(const addrinfo& server);

  int fd_ = -1;
  bool has_reserved_port_ = false;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_REMOTE_INTERNAL_SOCKET_H_
