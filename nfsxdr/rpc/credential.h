// The bodies of AUTH_SYS (RFC 5531 appendix A) and RPCSEC_GSS (RFC 2203 §5, RFC 7861) credentials.
//
// AUTH_SYS holds a machine name of at most 255 bytes and at most 16 extra groups.
// RPCSEC_GSS holds a context handle of at most 380 bytes.
#ifndef NFSXDR_RPC_CREDENTIAL_H_
#define NFSXDR_RPC_CREDENTIAL_H_

#include <array>
#include <cstddef>

#include "nfsxdr/proto/rpc.h"
#include "nfsxdr/rpc/header.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// Room for the body of any credential.
using CredentialStorage = std::array<std::byte, kMaxAuthBodySize>;

// Encodes `parms` into `storage`, and points `cred` at that. `cred` then serves for any number of
// calls while `storage` lives. If a field is over its bound, it returns the error and changes
// neither.
[[nodiscard]] Error MakeCredential(const AuthsysParms& parms, CredentialStorage& storage,
                                   OpaqueAuth& cred);
[[nodiscard]] Error MakeCredential(const RpcGssCredVers1T& parms, CredentialStorage& storage,
                                   OpaqueAuth& cred);
[[nodiscard]] Error MakeCredential(const RpcGssCredT& parms, CredentialStorage& storage,
                                   OpaqueAuth& cred);

// Decodes the body of an AUTH_SYS credential into `parms`, which borrows what `cred` does. Returns
// kBadValue for another flavour, or the error in the body, whose offset counts from the body's
// start.
[[nodiscard]] Error ParseCredential(const OpaqueAuth& cred, AuthsysParms& parms);
// The same for RPCSEC_GSS version 1; another version is kNoArm. A procedure or service that the
// version lacks is kBadEnum, but a request to create a context may hold any service.
[[nodiscard]] Error ParseCredential(const OpaqueAuth& cred, RpcGssCredVers1T& parms);
// The same for RPCSEC_GSS versions 1 to 3. `parms.if_vers_1()` gives the members for all three.
[[nodiscard]] Error ParseCredential(const OpaqueAuth& cred, RpcGssCredT& parms);

}  // namespace nfsxdr

#endif  // NFSXDR_RPC_CREDENTIAL_H_
