// TlsContext and TlsStream: TLS 1.3 on sockets that never block. They show nothing of OpenSSL, so
// that the server and the client compile the same with and without it.
#ifndef NFSXDR_TLS_INTERNAL_TLS_STREAM_H_
#define NFSXDR_TLS_INTERNAL_TLS_STREAM_H_

#include <sys/types.h>
#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "nfsxdr/tls/tls_options.h"

namespace nfsxdr::internal {

// What setting up a connection waits for.
enum class Awaits : uint8_t { kNothing, kInput, kRoom, kFailed };

// One connection, for one thread at a time. It borrows its socket.
class TlsStream {
 public:
  virtual ~TlsStream() = default;

  // Call it until it awaits nothing, before all else.
  virtual Awaits Handshake() = 0;
  // As sendmsg(2). The next call must go on with the first byte that this one did not count.
  virtual ssize_t Send(std::span<const iovec> pieces) = 0;
  // As readv(2). Without `from_socket` it gives only what it has read ahead.
  virtual ssize_t Receive(std::span<const iovec> buffers, bool from_socket) = 0;
  // Whether Receive() may have more, although the socket is not readable.
  virtual bool has_input() const = 0;
  // Tells the other side that no more will come, if the socket has room.
  virtual void Shutdown() = 0;
  // Why the last call failed, if the cause lies in TLS. Then errno is EPROTO.
  virtual const std::string& error() const = 0;
};

// Certificates that have been loaded. It is thread-safe.
class TlsContext {
 public:
  enum class Side : uint8_t { kServer, kClient };

  // Null if it fails, and then `error` names the file and the cause.
  static std::shared_ptr<const TlsContext> Load(Side side, const TlsOptions& options,
                                                std::string& error);
  virtual ~TlsContext() = default;

  // A client gives the name or address that the server's certificate must have. The stream does not
  // borrow this object. It throws std::bad_alloc if memory runs out.
  virtual std::unique_ptr<TlsStream> Start(int socket, const std::string& host) const = 0;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_TLS_INTERNAL_TLS_STREAM_H_
