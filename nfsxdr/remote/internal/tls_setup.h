// Whether a client uses TLS, and the probe with which it asks for it (RFC 9289 §4.1).
#ifndef NFSXDR_REMOTE_INTERNAL_TLS_SETUP_H_
#define NFSXDR_REMOTE_INTERNAL_TLS_SETUP_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "nfsxdr/remote/internal/url.h"
#include "nfsxdr/rpc/record.h"
#include "nfsxdr/tls/internal/tls_stream.h"

namespace nfsxdr::internal::remote {

// What a connection must prove. Without `context` it is in clear text.
struct Security {
  std::shared_ptr<const TlsContext> context{};
  std::string host{};        // the name or address that the server's certificate must have
  uint32_t nfs_version = 4;  // for the probe
};

// What the URL and the options ask for together.
ClientOr<Security> SecurityOf(const NfsUrl& url, const TlsOptions& options);

class TlsProbeExchange {
 public:
  // Call it until it awaits nothing: then the server has invited the handshake.
  Awaits Advance(int socket, uint32_t nfs_version);
  const std::string& error() const { return error_; }

 private:
  Awaits Fail(std::string why);
  Awaits Judge();

  bool is_sent_ = false;
  RecordReader reader_{{.max_size = 1024, .max_fragments = 64}};
  std::vector<std::byte> reply_;
  std::string error_;
};

}  // namespace nfsxdr::internal::remote

#endif  // NFSXDR_REMOTE_INTERNAL_TLS_SETUP_H_
