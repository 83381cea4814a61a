// rpcgen's types and xdr_* routines for spec/, under the RFCs' names and in the global
// namespace. RPC headers are libtirpc's own: xdr_callmsg and xdr_replymsg.

#ifndef NFSXDR_TESTS_REFERENCE_REFERENCE_H_
#define NFSXDR_TESTS_REFERENCE_REFERENCE_H_

#include "tests/reference/nfs4_rpcgen.h"  // IWYU pragma: export

#endif  // NFSXDR_TESTS_REFERENCE_REFERENCE_H_
