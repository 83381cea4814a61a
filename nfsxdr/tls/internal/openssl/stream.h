// OpenSslStream: a TlsStream that moves several records in each system call.
#ifndef NFSXDR_TLS_INTERNAL_OPENSSL_STREAM_H_
#define NFSXDR_TLS_INTERNAL_OPENSSL_STREAM_H_

#include <openssl/ssl.h>

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "nfsxdr/tls/internal/tls_stream.h"

namespace nfsxdr::internal {

// Empties this thread's queue of OpenSSL's errors, and gives the reason of the first.
std::string TakeOpenSslReason();

class OpenSslStream final : public TlsStream {
 public:
  OpenSslStream(SSL_CTX& context, int socket, std::string host);

  Awaits Handshake() override;
  ssize_t Send(std::span<const iovec> pieces) override;
  ssize_t Receive(std::span<const iovec> buffers, bool from_socket) override;
  bool has_input() const override { return has_input_; }
  void Shutdown() override;
  const std::string& error() const override { return error_; }

 private:
  static const BIO_METHOD* Method();
  int ReadSocket(BIO* bio, char* into, int size);
  bool Flush();
  ssize_t Encrypt(std::span<const iovec> pieces);
  int Fail();

  const int socket_;
  const std::string host_;
  const std::unique_ptr<SSL, void (*)(SSL*)> ssl_;
  std::vector<char> unsent_;
  bool owes_byte_ = false;  // the last byte in `unsent_` has not been counted as sent
  bool may_read_ = false;   // the socket is worth asking
  bool has_input_ = false;
  bool at_end_ = false;  // of the socket
  int errno_ = 0;        // once set, it stays
  std::string error_;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_TLS_INTERNAL_OPENSSL_STREAM_H_
