// TlsOptions: the certificates of a server or a client that uses RPC with TLS (RFC 9289).
#ifndef NFSXDR_TLS_TLS_OPTIONS_H_
#define NFSXDR_TLS_TLS_OPTIONS_H_

#include <string>

namespace nfsxdr {

// The paths of PEM files, which are read once, at the start. Setting any turns TLS on. In a build
// without NFSXDR_TLS that is an error.
struct TlsOptions {
  // Whether none is set.
  bool empty() const { return certificate.empty() && key.empty() && ca.empty(); }

  std::string certificate{};  // one's own, followed by any intermediate ones
  std::string key{};          // its private key, without a passphrase
  // The authorities that the other side's certificate must come from. Without it a client uses the
  // system's, and a server asks for no certificate.
  std::string ca{};
};

}  // namespace nfsxdr

#endif  // NFSXDR_TLS_TLS_OPTIONS_H_
