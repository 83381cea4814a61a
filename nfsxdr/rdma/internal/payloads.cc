#include "nfsxdr/rdma/internal/payloads.h"

#include <utility>

#include "nfsxdr/proto/nfs3.h"
#include "nfsxdr/rpc/credential.h"
#include "nfsxdr/rpc/header.h"

namespace nfsxdr::internal {
namespace {

// RFC 8166 §8.2.2.3: nothing is taken out of a body that is signed or wrapped.
bool IsUnprotected(const CallHeader& call) {
  RpcGssCredVers1T gss;
  return call.cred.flavor != AuthFlavor::kRpcsecGss ||
         (ParseCredential(call.cred, gss).ok() && gss.gss_proc == RpcGssProcT::kData &&
          gss.service == RpcGssServiceT::kNone);
}

template <class... Types>
bool SkipValues(Decoder& in) {
  const auto skip = [&](auto value) { return in.Get(value); };
  return (skip(Types{}) && ...);
}

// Reads up to the length of an NFSv3 message's payload. False if it has none.
bool SeekNfs3Payload(Binding binding, Decoder& in) {
  if (binding == Binding::kWrite3) {
    return SkipValues<CallHeader, NfsFh3, uint64_t, uint32_t, StableHow>(in);
  }
  if (binding == Binding::kSymlink3) return SkipValues<CallHeader, Diropargs3, Sattr3>(in);
  if (binding != Binding::kRead3 && binding != Binding::kReadlink3) return false;
  ReplyHeader reply;
  Nfsstat3 status{};
  return in.Get(reply) && reply.ok() && in.Get(status) && status == Nfsstat3::kOk &&
         SkipValues<PostOpAttr>(in) &&
         (binding == Binding::kReadlink3 || SkipValues<uint32_t, bool>(in));
}

}  // namespace

Binding BindingOf(const Bytes& call) {
  CallHeader header;
  if (!Decoder(call).Get(header) || header.prog != kNfs4Program ||
      (header.vers != kNfsV3 && header.vers != kNfsV4)) {
    return Binding::kNotNfs;
  }
  if (!IsUnprotected(header)) return Binding::kNone;
  if (header.vers == kNfsV4) {
    return header.proc == kNfsproc4Compound ? Binding::kCompound : Binding::kNone;
  }
  switch (header.proc) {
    case kNfsproc3Write:
      return Binding::kWrite3;
    case kNfsproc3Symlink:
      return Binding::kSymlink3;
    case kNfsproc3Read:
      return Binding::kRead3;
    case kNfsproc3Readlink:
      return Binding::kReadlink3;
    default:
      return Binding::kNone;
  }
}

PayloadWalk::PayloadWalk(Binding binding, const Bytes& message) {
  Decoder in(message);
  uint32_t length = 0;
  if (binding == Binding::kCompound) {
    compound_.emplace(message);
  } else if (SeekNfs3Payload(binding, in) && in.Get(length)) {
    only_ = {in.offset(), length};
  }
}

std::optional<Placeable> PayloadWalk::Next() {
  if (!compound_) return std::exchange(only_, std::nullopt);
  const std::optional<PayloadPosition> found = compound_->Next();
  if (!found) return std::nullopt;
  return Placeable{found->offset, found->length};
}

}  // namespace nfsxdr::internal
