// The library's errors and the protocol's statuses as absl::Status.
#ifndef NFSXDR_INTEROP_STATUS_H_
#define NFSXDR_INTEROP_STATUS_H_

#include <optional>

#include "absl/status/status.h"
#include "nfsxdr/nfs4/calling/compound_reply.h"
#include "nfsxdr/nfs4/calling/decode_reply.h"
#include "nfsxdr/pnfs/layout_error.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/rpc/header.h"
#include "nfsxdr/xdr/error.h"

namespace nfsxdr {

// OK if there is no error. Otherwise the message is ToString(error), and the code is
// INVALID_ARGUMENT for bad data, RESOURCE_EXHAUSTED for lack of room, FAILED_PRECONDITION for
// misuse, and DATA_LOSS for a result that does not answer its request.
absl::Status ToStatus(const Error& error);

// OK if no rule is broken, and else INVALID_ARGUMENT, with ToString(error) as the message.
absl::Status ToStatus(const LayoutError& error);

// The nearest Abseil code, with the RFC's name as the message. Nfsstat4Of() gets the exact value
// back.
absl::Status ToStatus(Nfsstat4 status);

// For a Result: what is malformed in the reply, else the operation's status, else that of the
// failure that kept it from running.
absl::Status ToStatus(const OpStatus& result);

// OK if the procedure ran, and else why the server refused the call.
absl::Status ToStatus(const ReplyHeader& reply);

// What is malformed in the reply, else why the server refused the call, else the status of the
// first result that failed, else OK.
absl::Status ToStatus(const ReplyOutcome& outcome);

// The NFS status from which ToStatus() made `status`; kOk for OK, and nullopt for any other.
std::optional<Nfsstat4> Nfsstat4Of(const absl::Status& status);

}  // namespace nfsxdr

#endif  // NFSXDR_INTEROP_STATUS_H_
