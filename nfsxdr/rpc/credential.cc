#include "nfsxdr/rpc/credential.h"

#include <cstdint>

namespace nfsxdr {
namespace {

template <class Body>
Error Make(AuthFlavor flavor, const Body& body, CredentialStorage& storage, OpaqueAuth& cred) {
  // Not straight into `storage`: `body` may borrow from it, and a failure must leave it whole.
  InlineXdrBuf<kMaxAuthBodySize, 1> buf;
  Encoder encoder(buf);
  encoder.SetLimit(kMaxAuthBodySize);
  encoder.Put(body);
  if (!encoder.Finish()) return encoder.error();
  cred = {.flavor = flavor, .body = Bytes(storage.data(), buf.bytes().CopyTo(storage))};
  return {};
}

template <class Body>
Error Parse(AuthFlavor flavor, const OpaqueAuth& cred, Body& body) {
  if (cred.flavor != flavor) {
    Error error(ErrorCode::kBadValue, 0, static_cast<uint32_t>(cred.flavor));
    error.Within("flavor");
    return error;
  }
  Decoder decoder(cred.body);
  return decoder.Get(body) && decoder.Finish() ? Error() : decoder.error();
}

}  // namespace

Error MakeCredential(const AuthsysParms& parms, CredentialStorage& storage, OpaqueAuth& cred) {
  return Make(AuthFlavor::kSys, parms, storage, cred);
}

Error MakeCredential(const RpcGssCredVers1T& parms, CredentialStorage& storage, OpaqueAuth& cred) {
  return Make(AuthFlavor::kRpcsecGss, RpcGssCredT::RpcsecGssVers1(parms), storage, cred);
}

Error ParseCredential(const OpaqueAuth& cred, AuthsysParms& parms) {
  return Parse(AuthFlavor::kSys, cred, parms);
}

Error ParseCredential(const OpaqueAuth& cred, RpcGssCredVers1T& parms) {
  RpcGssCredT versioned;
  const Error error = Parse(AuthFlavor::kRpcsecGss, cred, versioned);
  if (error.ok()) parms = *versioned.if_vers_1();
  return error;
}

}  // namespace nfsxdr
