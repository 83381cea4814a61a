// Stands in for the folder openssl/ in a build without TLS.
#include "nfsxdr/tls/internal/tls_stream.h"

namespace nfsxdr::internal {

std::shared_ptr<const TlsContext> TlsContext::Load(Side /*side*/, const TlsOptions& /*options*/,
                                                   std::string& error) {
  error =
      "this build of nfsxdr has no TLS: build it with -DNFSXDR_TLS=ON, or in Bazel with "
      "--define=nfsxdr_tls=true";
  return nullptr;
}

}  // namespace nfsxdr::internal
