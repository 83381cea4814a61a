// ONC RPC (RFC 5531) without a transport: headers, credentials, GSS framing and record marks.
#ifndef NFSXDR_RPC_RPC_H_
#define NFSXDR_RPC_RPC_H_

// IWYU pragma: begin_exports
#include "nfsxdr/rpc/credential.h"
#include "nfsxdr/rpc/gss.h"
#include "nfsxdr/rpc/header.h"
#include "nfsxdr/rpc/record.h"
#include "nfsxdr/rpc/screen.h"
#include "nfsxdr/rpc/tls.h"
// IWYU pragma: end_exports

#endif  // NFSXDR_RPC_RPC_H_
