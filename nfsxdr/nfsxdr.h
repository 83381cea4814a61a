// The public core: the XDR runtime, the protocol's types, RPC, COMPOUND, and reading and writing.
#ifndef NFSXDR_NFSXDR_H_
#define NFSXDR_NFSXDR_H_

// IWYU pragma: begin_exports
#include "nfsxdr/nfs4/attributes.h"
#include "nfsxdr/nfs4/compound_client.h"
#include "nfsxdr/nfs4/compound_reply.h"
#include "nfsxdr/nfs4/compound_server.h"
#include "nfsxdr/nfs4/decode_reply.h"
#include "nfsxdr/nfs4/encode_call.h"
#include "nfsxdr/nfs4/filled_buffers.h"
#include "nfsxdr/nfs4/landing.h"
#include "nfsxdr/nfs4/listxattrs.h"
#include "nfsxdr/nfs4/payload_locator.h"
#include "nfsxdr/nfs4/problem.h"
#include "nfsxdr/nfs4/read_builder.h"
#include "nfsxdr/nfs4/read_parser.h"
#include "nfsxdr/nfs4/read_plus_builder.h"
#include "nfsxdr/nfs4/read_plus_reader.h"
#include "nfsxdr/nfs4/readdir.h"
#include "nfsxdr/nfs4/readdir_walk.h"
#include "nfsxdr/nfs4/relay.h"
#include "nfsxdr/nfs4/segment_walk.h"
#include "nfsxdr/nfs4/segment_writer.h"
#include "nfsxdr/nfs4/server_call.h"
#include "nfsxdr/nfs4/write_builder.h"
#include "nfsxdr/nfs4/zero_scan.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/proto/nfs4_ops.h"
#include "nfsxdr/rpc/rpc.h"
#include "nfsxdr/version.h"
#include "nfsxdr/xdr/xdr.h"
// IWYU pragma: end_exports

#endif  // NFSXDR_NFSXDR_H_
