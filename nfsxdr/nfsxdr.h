// The public core: the XDR runtime, the protocol's types, RPC, COMPOUND, and reading and writing.
#ifndef NFSXDR_NFSXDR_H_
#define NFSXDR_NFSXDR_H_

// IWYU pragma: begin_exports
#include "nfsxdr/nfs4/attributes.h"
#include "nfsxdr/nfs4/calling/compound_client.h"
#include "nfsxdr/nfs4/calling/compound_reply.h"
#include "nfsxdr/nfs4/calling/decode_reply.h"
#include "nfsxdr/nfs4/calling/encode_call.h"
#include "nfsxdr/nfs4/calling/readdir_walk.h"
#include "nfsxdr/nfs4/calling/relay.h"
#include "nfsxdr/nfs4/listxattrs.h"
#include "nfsxdr/nfs4/payload_locator.h"
#include "nfsxdr/nfs4/problem.h"
#include "nfsxdr/nfs4/read_builder.h"
#include "nfsxdr/nfs4/read_parser.h"
#include "nfsxdr/nfs4/read_plus_builder.h"
#include "nfsxdr/nfs4/readdir.h"
#include "nfsxdr/nfs4/reads/filled_buffers.h"
#include "nfsxdr/nfs4/reads/landing.h"
#include "nfsxdr/nfs4/reads/read_plus_reader.h"
#include "nfsxdr/nfs4/reads/segment_walk.h"
#include "nfsxdr/nfs4/reads/segment_writer.h"
#include "nfsxdr/nfs4/reads/write_builder.h"
#include "nfsxdr/nfs4/server_call.h"
#include "nfsxdr/nfs4/serving/compound_server.h"
#include "nfsxdr/nfs4/zero_scan.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/proto/nfs4_ops.h"
#include "nfsxdr/rpc/rpc.h"
#include "nfsxdr/version.h"
#include "nfsxdr/xdr/xdr.h"
// IWYU pragma: end_exports

#endif  // NFSXDR_NFSXDR_H_
