// Loads certificates, and sets OpenSSL to the rules of RFC 9289 §5.
#include <openssl/err.h>
#include <openssl/x509v3.h>

#include <new>
#include <string_view>

#include "nfsxdr/tls/internal/openssl/stream.h"

namespace nfsxdr::internal {
namespace {

constexpr size_t kReadAhead = 66 << 10;  // four records
constexpr unsigned char kProtocols[] = {6, 's', 'u', 'n', 'r', 'p', 'c'};

// It is called only if the client names protocols. Linux names none.
int SelectProtocol(SSL* /*ssl*/, const unsigned char** chosen, unsigned char* chosen_size,
                   const unsigned char* offered, unsigned offered_size, void* /*unused*/) {
  return SSL_select_next_proto(const_cast<unsigned char**>(chosen), chosen_size, kProtocols,
                               sizeof kProtocols, offered, offered_size) == OPENSSL_NPN_NEGOTIATED
             ? SSL_TLSEXT_ERR_OK
             : SSL_TLSEXT_ERR_ALERT_FATAL;
}

bool HasKeyPurpose(X509* certificate, std::string_view wanted) {
  auto* purposes = static_cast<EXTENDED_KEY_USAGE*>(
      X509_get_ext_d2i(certificate, NID_ext_key_usage, nullptr, nullptr));
  bool found = false;
  for (int index = 0; index < sk_ASN1_OBJECT_num(purposes); ++index) {
    char text[32] = {};
    OBJ_obj2txt(text, sizeof text, sk_ASN1_OBJECT_value(purposes, index), /*no_name=*/1);
    found |= text == wanted;
  }
  EXTENDED_KEY_USAGE_free(purposes);
  return found;
}

// OpenSSL knows the key purposes of the web, and not id-kp-rpcTLSClient and id-kp-rpcTLSServer.
int AllowRpcPurposes(int is_valid, X509_STORE_CTX* store) {
  if (is_valid != 0 || X509_STORE_CTX_get_error(store) != X509_V_ERR_INVALID_PURPOSE)
    return is_valid;
  const auto* ssl =
      static_cast<SSL*>(X509_STORE_CTX_get_ex_data(store, SSL_get_ex_data_X509_STORE_CTX_idx()));
  if (!HasKeyPurpose(X509_STORE_CTX_get_current_cert(store),
                     SSL_is_server(ssl) != 0 ? "1.3.6.1.5.5.7.3.33" : "1.3.6.1.5.5.7.3.34")) {
    return 0;
  }
  X509_STORE_CTX_set_error(store, X509_V_OK);
  return 1;
}

class OpenSslContext final : public TlsContext {
 public:
  explicit OpenSslContext(Side side)
      : is_server_(side == Side::kServer),
        context_(SSL_CTX_new(is_server_ ? TLS_server_method() : TLS_client_method()),
                 SSL_CTX_free) {}

  // Returns what is wrong.
  std::string Configure(const TlsOptions& options) {
    SSL_CTX* context = context_.get();
    if (context == nullptr || SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) != 1)
      return "cannot set up TLS: " + TakeOpenSslReason();
    // Record marks show whether a message is whole.
    SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF);
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_read_ahead(context, 1);
    SSL_CTX_set_default_read_buffer_len(context, kReadAhead);
    // Linux takes no message of the handshake once its kernel has the connection.
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_set_alpn_select_cb(context, SelectProtocol, nullptr);
    if (SSL_CTX_set_alpn_protos(context, kProtocols, sizeof kProtocols) != 0)
      throw std::bad_alloc();
    X509_VERIFY_PARAM_set_hostflags(SSL_CTX_get0_param(context), X509_CHECK_FLAG_NO_WILDCARDS);
    const std::string wrong = LoadOwnCertificate(options);
    return wrong.empty() ? LoadAuthorities(options.ca) : wrong;
  }

  std::unique_ptr<TlsStream> Start(int socket, const std::string& host) const override {
    return std::make_unique<OpenSslStream>(*context_, socket, host);
  }

 private:
  static std::string CannotLoad(const char* what, const std::string& path) {
    const bool is_unreadable = ERR_SYSTEM_ERROR(ERR_peek_error());
    const std::string reason = TakeOpenSslReason();
    return std::string("cannot load the TLS ") + what + " from " + path + ": " +
           (is_unreadable ? reason : "it has none in PEM that can be used (" + reason + ")");
  }

  std::string LoadOwnCertificate(const TlsOptions& options) {
    if (!is_server_ && options.certificate.empty() && options.key.empty()) return "";
    if (options.certificate.empty() || options.key.empty())
      return "TLS needs both a certificate and its key";
    SSL_CTX* context = context_.get();
    // By default OpenSSL would ask at the terminal.
    bool has_passphrase = false;
    SSL_CTX_set_default_passwd_cb_userdata(context, &has_passphrase);
    SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void* asked) {
      *static_cast<bool*>(asked) = true;
      return -1;
    });
    if (SSL_CTX_use_PrivateKey_file(context, options.key.c_str(), SSL_FILETYPE_PEM) != 1) {
      return has_passphrase ? "the TLS key in " + options.key + " must not have a passphrase"
                            : CannotLoad("key", options.key);
    }
    if (SSL_CTX_use_certificate_chain_file(context, options.certificate.c_str()) != 1)
      return CannotLoad("certificate", options.certificate);
    SSL_CTX_set_default_passwd_cb(context, nullptr);
    SSL_CTX_set_default_passwd_cb_userdata(context, nullptr);
    if (SSL_CTX_check_private_key(context) != 1)
      return "the TLS key in " + options.key + " is not that of " + options.certificate;
    return "";
  }

  std::string LoadAuthorities(const std::string& path) {
    if (is_server_ && path.empty()) return "";
    SSL_CTX* context = context_.get();
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT,
                       AllowRpcPurposes);
    if (path.empty()) {
      return SSL_CTX_set_default_verify_paths(context) == 1
                 ? ""
                 : CannotLoad("authorities", "the system");
    }
    return SSL_CTX_load_verify_file(context, path.c_str()) == 1 ? ""
                                                                : CannotLoad("authorities", path);
  }

  const bool is_server_;
  const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context_;
};

}  // namespace

std::shared_ptr<const TlsContext> TlsContext::Load(Side side, const TlsOptions& options,
                                                   std::string& error) {
  ERR_clear_error();
  auto context = std::make_shared<OpenSslContext>(side);
  error = context->Configure(options);
  ERR_clear_error();
  return error.empty() ? context : nullptr;
}

}  // namespace nfsxdr::internal
