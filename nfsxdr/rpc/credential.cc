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

Error ErrorIn(const char* field, ErrorCode code, size_t offset, uint32_t value) {
  Error error(code, offset, value);
  error.Within(field);
  return error;
}

Error CheckAgainstVersion(const RpcGssCredT& cred) {
  constexpr RpcGssProcT kLastProcedures[] = {RpcGssProcT::kDestroy, RpcGssProcT::kBindChannel,
                                             RpcGssProcT::kList};
  const auto& [procedure, seq_num, service, handle] = *cred.if_vers_1();
  if (procedure > kLastProcedures[cred.version() - 1]) {
    return ErrorIn("gss_proc", ErrorCode::kBadEnum, 4, static_cast<uint32_t>(procedure));
  }
  // RFC 2203 §5.2.2: these have no service.
  if (procedure == RpcGssProcT::kInit || procedure == RpcGssProcT::kContinueInit) return {};
  if (!IsDeclared(service) ||
      (service == RpcGssServiceT::kChannelProt && cred.version() == kRpcsecGssVers1)) {
    return ErrorIn("service", ErrorCode::kBadEnum, 12, static_cast<uint32_t>(service));
  }
  return {};
}

template <class Body>
Error Parse(AuthFlavor flavor, const OpaqueAuth& cred, Body& body) {
  if (cred.flavor != flavor) {
    return ErrorIn("flavor", ErrorCode::kBadValue, 0, static_cast<uint32_t>(cred.flavor));
  }
  Decoder decoder(cred.body);
  return decoder.Get(body) && decoder.Finish() ? Error() : decoder.error();
}

}  // namespace

Error MakeCredential(const AuthsysParms& parms, CredentialStorage& storage, OpaqueAuth& cred) {
  return Make(AuthFlavor::kSys, parms, storage, cred);
}

Error MakeCredential(const RpcGssCredVers1T& parms, CredentialStorage& storage, OpaqueAuth& cred) {
  return MakeCredential(RpcGssCredT::RpcsecGssVers1(parms), storage, cred);
}

Error MakeCredential(const RpcGssCredT& parms, CredentialStorage& storage, OpaqueAuth& cred) {
  return Make(AuthFlavor::kRpcsecGss, parms, storage, cred);
}

Error ParseCredential(const OpaqueAuth& cred, AuthsysParms& parms) {
  return Parse(AuthFlavor::kSys, cred, parms);
}

Error ParseCredential(const OpaqueAuth& cred, RpcGssCredVers1T& parms) {
  RpcGssCredT versioned;
  const Error error = ParseCredential(cred, versioned);
  if (!error.ok()) return error;
  if (versioned.version() != kRpcsecGssVers1) {
    return ErrorIn("version", ErrorCode::kNoArm, 0, versioned.version());
  }
  parms = *versioned.if_vers_1();
  return {};
}

Error ParseCredential(const OpaqueAuth& cred, RpcGssCredT& parms) {
  const Error error = Parse(AuthFlavor::kRpcsecGss, cred, parms);
  return error.ok() ? CheckAgainstVersion(parms) : error;
}

}  // namespace nfsxdr
