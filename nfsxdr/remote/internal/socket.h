// ClientSocket: a TCP connection that never blocks, with TLS if that is asked for.
#ifndef NFSXDR_REMOTE_INTERNAL_SOCKET_H_
#define NFSXDR_REMOTE_INTERNAL_SOCKET_H_

#include <netdb.h>
#include <sys/types.h>
#include <sys/uio.h>

#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "nfsxdr/remote/internal/tls_setup.h"
#include "nfsxdr/remote/internal/url.h"
#include "nfsxdr/xdr/bytes.h"

namespace nfsxdr::internal::remote {

using Addresses = std::shared_ptr<const addrinfo>;

// It blocks while the name service answers, unless the host is an address already.
ClientOr<Addresses> LookUpHost(const NfsUrl& url);

class ClientSocket {
 public:
  explicit ClientSocket(Security security) : security_(std::move(security)) {}
  ClientSocket(const ClientSocket&) = delete;
  ClientSocket& operator=(const ClientSocket&) = delete;
  ~ClientSocket() { Close(); }

  // Returns an errno, or 0. Once the socket can be written, ConnectError() has the outcome.
  int StartToConnect(const addrinfo& server);
  int ConnectError() const;
  // After that, call it until it awaits nothing. Until then nothing can be sent or received.
  Awaits Secure();
  bool uses_tls() const { return security_.context != nullptr; }
  // The cause of the failure that has just happened, after the words `doing`.
  ClientError Failure(const char* doing) const;
  void Close();
  int fd() const { return fd_; }
  bool is_open() const { return fd_ >= 0; }
  // Whether the latest connection came from a port below 1024, which many servers require.
  bool has_reserved_port() const { return has_reserved_port_; }

  // As sendmsg(2): the next call must go on with the first byte that this one did not count.
  ssize_t Send(const Bytes& bytes) const;
  // As readv(2). With `read_ahead_only` it leaves the socket alone.
  ssize_t Receive(std::span<const iovec> buffers, bool read_ahead_only) const;
  // Whether to call Receive() again, although the socket may not be readable.
  bool has_read_ahead() const { return tls_ != nullptr && tls_->has_input(); }

 private:
  int StartToConnect(const addrinfo& server, uint16_t own_port);

  const Security security_;
  int fd_ = -1;
  TlsProbeExchange probe_;
  std::unique_ptr<TlsStream> tls_;
  bool has_reserved_port_ = false;
};

}  // namespace nfsxdr::internal::remote

#endif  // NFSXDR_REMOTE_INTERNAL_SOCKET_H_
