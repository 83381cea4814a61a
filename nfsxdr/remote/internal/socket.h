// ClientSocket: a TCP connection that never blocks.
#ifndef NFSXDR_REMOTE_INTERNAL_SOCKET_H_
#define NFSXDR_REMOTE_INTERNAL_SOCKET_H_

#include <netdb.h>
#include <sys/types.h>
#include <sys/uio.h>

#include <cstdint>
#include <memory>
#include <span>

#include "nfsxdr/remote/internal/url.h"
#include "nfsxdr/xdr/bytes.h"

namespace nfsxdr::internal::remote {

using Addresses = std::shared_ptr<const addrinfo>;

// It blocks while the name service answers, unless the host is an address already.
ClientOr<Addresses> LookUpHost(const NfsUrl& url);

class ClientSocket {
 public:
  ClientSocket() = default;
  ClientSocket(const ClientSocket&) = delete;
  ClientSocket& operator=(const ClientSocket&) = delete;
  ~ClientSocket() { Close(); }

  // Returns an errno, or 0. Once the socket can be written, ConnectError() has the outcome.
  int StartToConnect(const addrinfo& server);
  int ConnectError() const;
  void Close();
  int fd() const { return fd_; }
  bool is_open() const { return fd_ >= 0; }
  // Whether the latest connection came from a port below 1024, which many servers require.
  bool has_reserved_port() const { return has_reserved_port_; }

  // As sendmsg(2) and readv(2).
  ssize_t Send(const Bytes& bytes) const;
  ssize_t Receive(std::span<const iovec> buffers) const;

 private:
  int StartToConnect(const addrinfo& server, uint16_t own_port);

  int fd_ = -1;
  bool has_reserved_port_ = false;
};

}  // namespace nfsxdr::internal::remote

#endif  // NFSXDR_REMOTE_INTERNAL_SOCKET_H_
