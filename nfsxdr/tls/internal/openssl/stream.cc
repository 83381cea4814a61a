#include "nfsxdr/tls/internal/openssl/stream.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <new>
#include <system_error>
#include <utility>

#include "nfsxdr/xdr/bytes.h"

namespace nfsxdr::internal {
namespace {

constexpr size_t kRecordSize = SSL3_RT_MAX_PLAIN_LENGTH;
// Enough to fill the kernel's largest segment, and little enough to stay in the cache.
constexpr size_t kMostEncrypted = 4 * kRecordSize;

OpenSslStream& StreamOf(BIO* bio) { return *static_cast<OpenSslStream*>(BIO_get_data(bio)); }

}  // namespace

std::string TakeOpenSslReason() {
  const auto code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::generic_category().message(ERR_GET_REASON(code));
  const char* reason = ERR_reason_error_string(code);
  return reason != nullptr ? reason : "an unknown error";
}

// OpenSSL's own BIO for sockets raises SIGPIPE, and sends each record by itself.
const BIO_METHOD* OpenSslStream::Method() {
  static const BIO_METHOD* const method = [] {
    BIO_METHOD* made = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "nfsxdr");
    if (made == nullptr) throw std::bad_alloc();
    BIO_meth_set_read(made, [](BIO* bio, char* into, int size) {
      return StreamOf(bio).ReadSocket(bio, into, size);
    });
    BIO_meth_set_write(made, [](BIO* bio, const char* data, int size) {
      std::vector<char>& unsent = StreamOf(bio).unsent_;
      try {
        unsent.insert(unsent.end(), data, data + size);
      } catch (const std::bad_alloc&) {
        return -1;
      }
      return size;
    });
    // NOLINTNEXTLINE(google-runtime-int)
    BIO_meth_set_ctrl(made, [](BIO* bio, int command, long, void*) -> long {
      return command == BIO_CTRL_FLUSH || (command == BIO_CTRL_EOF && StreamOf(bio).at_end_);
    });
    return made;
  }();
  return method;
}

OpenSslStream::OpenSslStream(SSL_CTX& context, int socket, std::string host)
    : socket_(socket), host_(std::move(host)), ssl_(SSL_new(&context), SSL_free) {
  BIO* bio = ssl_ != nullptr ? BIO_new(Method()) : nullptr;
  if (bio == nullptr) throw std::bad_alloc();
  BIO_set_data(bio, this);
  SSL_set_bio(ssl_.get(), bio, bio);
  if (SSL_is_server(ssl_.get()) != 0) {
    SSL_set_accept_state(ssl_.get());
    return;
  }
  SSL_set_connect_state(ssl_.get());
  X509_VERIFY_PARAM* wanted = SSL_get0_param(ssl_.get());
  // An address is not sent as the server's name (RFC 6066 §3).
  if (X509_VERIFY_PARAM_set1_ip_asc(wanted, host_.c_str()) != 1 &&
      (host_.empty() || X509_VERIFY_PARAM_set1_host(wanted, host_.data(), host_.size()) != 1 ||
       SSL_set_tlsext_host_name(ssl_.get(), host_.c_str()) != 1)) {
    errno_ = EPROTO;
    error_ = "no certificate can have this host's name";
  }
}

int OpenSslStream::ReadSocket(BIO* bio, char* into, int size) {
  BIO_clear_retry_flags(bio);
  const ssize_t count = may_read_ ? recv(socket_, into, size, 0) : -1;
  if (count < 0 && (!may_read_ || errno == EAGAIN || errno == EINTR)) {
    BIO_set_retry_read(bio);
  } else if (count < 0) {
    errno_ = errno;
  }
  at_end_ |= count == 0;
  may_read_ = count == size;
  return static_cast<int>(count);
}

// Returns whether all is sent, and otherwise sets errno.
bool OpenSslStream::Flush() {
  if (unsent_.empty()) return true;
  const ssize_t count = send(socket_, unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
  if (count < 0) return false;
  unsent_.erase(unsent_.begin(), unsent_.begin() + count);
  errno = EAGAIN;
  return unsent_.empty();
}

// Records why OpenSSL's last call failed, sets errno, and returns -1.
int OpenSslStream::Fail() {
  if (errno_ == 0) {
    errno_ = EPROTO;
    const std::string other = SSL_is_server(ssl_.get()) != 0 ? "the client" : "the server";
    const auto verdict = SSL_get_verify_result(ssl_.get());
    const int reason = ERR_GET_REASON(ERR_peek_error());
    if (verdict == X509_V_ERR_HOSTNAME_MISMATCH || verdict == X509_V_ERR_IP_ADDRESS_MISMATCH) {
      error_ = other + "'s certificate is not for " + host_;
    } else if (verdict != X509_V_OK) {
      error_ = other + "'s certificate is refused: " + X509_verify_cert_error_string(verdict);
    } else if (reason == SSL_R_TLSV13_ALERT_CERTIFICATE_REQUIRED) {
      error_ = other + " requires a certificate";
    } else if (reason > SSL_AD_REASON_OFFSET) {
      error_ = other + " refuses: " + SSL_alert_desc_string_long(reason - SSL_AD_REASON_OFFSET);
    } else {
      error_ = at_end_ ? other + " closed the connection" : TakeOpenSslReason();
    }
    Flush();  // the alert that tells the other side why
  }
  ERR_clear_error();
  errno = errno_;
  return -1;
}

Awaits OpenSslStream::Handshake() {
  ERR_clear_error();
  may_read_ = true;
  const int result = errno_ == 0 ? SSL_do_handshake(ssl_.get()) : -1;
  if (errno_ != 0 || (result != 1 && SSL_get_error(ssl_.get(), result) != SSL_ERROR_WANT_READ)) {
    Fail();
    return Awaits::kFailed;
  }
  if (!Flush()) return errno == EAGAIN || errno == EINTR ? Awaits::kRoom : Awaits::kFailed;
  has_input_ = result == 1 && SSL_has_pending(ssl_.get()) != 0;
  return result == 1 ? Awaits::kNothing : Awaits::kInput;
}

ssize_t OpenSslStream::Encrypt(std::span<const iovec> pieces) {
  const Bytes all = Bytes(pieces).Slice(0, kMostEncrypted);
  unsent_.reserve(all.size() + kMostEncrypted / kRecordSize * SSL3_RT_MAX_ENCRYPTED_OVERHEAD);
  std::byte gathered[kRecordSize];
  for (Bytes rest = all; !rest.empty(); rest = rest.Slice(kRecordSize)) {
    const Bytes record = rest.Slice(0, kRecordSize);
    std::span<const std::byte> data = *record.chunks().begin();
    if (data.size() != record.size()) data = {gathered, record.CopyTo(gathered)};
    if (SSL_write(ssl_.get(), data.data(), static_cast<int>(data.size())) <= 0) return Fail();
  }
  return static_cast<ssize_t>(all.size());
}

// What is encrypted cannot be taken back. If the socket lacks room for it, all but the last byte
// counts as sent: so the caller is bound to its message, and comes again for the rest.
ssize_t OpenSslStream::Send(std::span<const iovec> pieces) {
  ERR_clear_error();
  if (errno_ != 0) return Fail();
  const ssize_t count = owes_byte_ ? 1 : Encrypt(pieces);
  if (count < 0) return count;
  owes_byte_ = !Flush();
  if (!owes_byte_) {
    unsent_ = std::vector<char>();
    return count;
  }
  if (errno == EAGAIN || errno == EINTR) return count > 1 ? count - 1 : -1;
  // A server that refuses a certificate says so after the client's handshake is over, and closes.
  const int cause = errno;
  std::byte first{};
  const iovec buffer = {&first, 1};
  Receive({&buffer, 1}, /*from_socket=*/true);
  if (errno_ == 0) errno_ = cause;
  return Fail();
}

ssize_t OpenSslStream::Receive(std::span<const iovec> buffers, bool from_socket) {
  ERR_clear_error();
  if (errno_ != 0) return Fail();
  may_read_ = from_socket;
  ssize_t total = 0;
  for (const iovec& buffer : buffers) {
    for (size_t filled = 0, count = 0; filled < buffer.iov_len; filled += count) {
      if (SSL_read_ex(ssl_.get(), static_cast<char*>(buffer.iov_base) + filled,
                      buffer.iov_len - filled, &count) == 1) {
        total += static_cast<ssize_t>(count);
        continue;
      }
      const int cause = SSL_get_error(ssl_.get(), 0);
      // An end or a failure that follows some data is left for the next call.
      has_input_ = cause != SSL_ERROR_WANT_READ && total != 0;
      errno = EAGAIN;
      if (cause == SSL_ERROR_ZERO_RETURN) return total;
      if (cause != SSL_ERROR_WANT_READ) Fail();
      return total != 0 ? total : -1;
    }
  }
  has_input_ = SSL_has_pending(ssl_.get()) != 0;
  return total;
}

void OpenSslStream::Shutdown() {
  if (errno_ != 0 || SSL_is_init_finished(ssl_.get()) == 0) return;
  SSL_shutdown(ssl_.get());
  ERR_clear_error();
  Flush();
}

}  // namespace nfsxdr::internal
