// ServeOptions: what a ServerCall accepts, and how large its replies may be.
#ifndef NFSXDR_NFS4_SERVING_SERVE_OPTIONS_H_
#define NFSXDR_NFS4_SERVING_SERVE_OPTIONS_H_

#include <cstddef>
#include <cstdint>

#include "nfsxdr/nfs4/serving/compound_server.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// Settings for a ServerCall.
struct ServeOptions {
  // A minor version outside min_minor_version to max_minor_version gets MINOR_VERS_MISMATCH. By
  // default all are served.
  uint32_t min_minor_version = 0;
  uint32_t max_minor_version = internal::kNewestMinorVersion;
  // The most bytes in a reply, without its record mark. A session's limits may lower it.
  size_t max_reply_size = internal::Output::kMaxSize;
  // Fills in the results whose write verifier is all zeros. If null, the process's does.
  WriteVerifier* write_verifier = nullptr;
};

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_SERVING_SERVE_OPTIONS_H_
