// The library's errors and the protocol's statuses as absl::Status.
#ifndef NFSXDR_INTEROP_STATUS_H_
#define NFSXDR_INTEROP_STATUS_H_

#include <optional>

#include "absl/status/status.h"
#include "nfsxdr/nfs4/compound_reply.h"
#include "nfsxdr/nfs4/decode_reply.h"
#include "nfsxdr/pnfs/layout_error.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/rpc/header.h"
#include "nfsxdr/xdr/error.h"

namespace nfsxdr {

// The message is ToString(error). Bad data is INVALID_ARGUMENT, lack of room RESOURCE_EXHAUSTED,
// misuse FAILED_PRECONDITION, and a result that does not answer its request DATA_LOSS.
absl::Status ToStatus(const Error& error);

// INVALID_ARGUMENT, with ToString(error) as the message.
absl::Status ToStatus(const LayoutError& error);

// The nearest code, with the RFC's name as the message. Nfsstat4Of() gets the exact value back.
absl::Status ToStatus(Nfsstat4 status);

// For a Result<>: the fault in the reply, else the operation's status, else that of the failure
// that kept it from running.
absl::Status ToStatus(const OpStatus& result);

// OK if the procedure ran, and else why the server refused the call.
absl::Status ToStatus(const ReplyHeader& reply);

// The fault in the reply, else the server's refusal, else the first failure's status.
absl::Status ToStatus(const ReplyOutcome& outcome);

// The NFS status that `status` was made from, if it was. OK is NFS4_OK.
std::optional<Nfsstat4> Nfsstat4Of(const absl::Status& status);

}  // namespace nfsxdr

#endif  // NFSXDR_INTEROP_STATUS_H_
