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

using CredentialStorage = std::array<std::byte, kMaxAuthBodySize>;

// Encodes a credential into `storage` and points `cred` at it, for any number of calls.
// On failure neither changes.
[[nodiscard]] Error MakeCredential(const AuthsysParms& parms, CredentialStorage& storage,
                                   OpaqueAuth& cred);
[[nodiscard]] Error MakeCredential(const RpcGssCredVers1T& parms, CredentialStorage& storage,
                                   OpaqueAuth& cred);
[[nodiscard]] Error MakeCredential(const RpcGssCredT& parms, CredentialStorage& storage,
                                   OpaqueAuth& cred);

// Decodes the whole body of `cred`, which `parms` then borrows. Another flavour is kBadValue.
// An error's offset counts from the start of the body.
[[nodiscard]] Error ParseCredential(const OpaqueAuth& cred, AuthsysParms& parms);
// RPCSEC_GSS version 1 only. The procedure and the service must be of that version, except that a
// request to create a context may hold any service.
[[nodiscard]] Error ParseCredential(const OpaqueAuth& cred, RpcGssCredVers1T& parms);
// The same for versions 1 to 3, whose members are all in if_vers_1().
[[nodiscard]] Error ParseCredential(const OpaqueAuth& cred, RpcGssCredT& parms);

}  // namespace nfsxdr

#endif  // NFSXDR_RPC_CREDENTIAL_H_
