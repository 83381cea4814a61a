// EncodeCall: a whole COMPOUND call, from the record mark to the last operation.
#ifndef NFSXDR_NFS4_CALLING_ENCODE_CALL_H_
#define NFSXDR_NFS4_CALLING_ENCODE_CALL_H_

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "nfsxdr/nfs4/calling/compound_client.h"
#include "nfsxdr/nfs4/internal/op_rules.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/proto/nfs4_ops.h"
#include "nfsxdr/rpc/header.h"
#include "nfsxdr/rpc/record.h"
#include "nfsxdr/xdr/internal/flat_record.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// What EncodeCall() needs besides the operations.
struct CallOptions {
  uint32_t xid = 0;   // a number for this call, which the reply repeats
  OpaqueAuth cred{};  // from MakeCredential(); AUTH_NONE if empty
  uint32_t minor_version = internal::kNewestMinorVersion;  // 2 by default
  // The most bytes in the call, without its record mark: the session's maxrequestsize. A longer
  // call fails with kOverLimit.
  size_t max_size = internal::Output::kMaxSize;
};

namespace internal {

NFSXDR_INLINE CallHeader HeaderOf(const CallOptions& options) {
  return {.xid = options.xid,
          .prog = kNfs4Program,
          .vers = kNfsV4,
          .proc = kNfsproc4Compound,
          .cred = options.cred};
}

template <class... Args>
NFSXDR_INLINE bool TryFlatCall(XdrBuf& buf, const CallOptions& options, const Args&... operations) {
  constexpr uint64_t kLeast =
      kMinEncodedSize<CallHeader> + 12 + (0 + ... + (4 + kMinEncodedSize<Args>));
  constexpr bool kHasAnyPayload = (0 | ... | (Codec<Args>::kFlags & kHasPayload)) != 0;
  FlatRecord record(buf);
  OutWindow window;
  // A second WRITE, or one that may be late, is left to CompoundClient.
  if constexpr ((0 + ... + std::is_same_v<Args, Write4Args>) > 1) return false;
  [[maybe_unused]] const auto put = [&]<class One>(FlatWriter& out,
                                                   const One& args) NFSXDR_INLINE_LAMBDA {
    if (std::is_same_v<One, Write4Args> &&
        static_cast<size_t>(out.pos() - window.pos) + 4 + kMinEncodedSize<One> >
            kLastSafeWriteData) {
      return false;
    }
    return out.Put(nullptr, OpTraits<One>::kOpcode) && out.Put(nullptr, args);
  };
  const auto write = [&](FlatWriter& out) NFSXDR_INLINE_LAMBDA {
    // The tag is empty.
    return out.Claim(kLeast) && out.Put(nullptr, HeaderOf(options)) && out.Word(uint32_t{0}) &&
           out.Word(options.minor_version) && out.Word(uint32_t{sizeof...(Args)}) &&
           (... && put(out, operations));
  };
  using Written = std::conditional_t<kHasAnyPayload, Payload, uint32_t>;
  if (!record.Begin(Min(options.max_size, Output::kMaxSize), window) ||
      !record.TryFor<Written>(window, write))
    return false;
  record.Publish(window.pos);
  return true;
}

template <class... Args>
NFSXDR_COLD Error EncodeCallCarefully(XdrBuf& buf, const CallOptions& options,
                                      const Args&... operations) {
  Encoder encoder(buf);
  const Slot<uint32_t> mark = BeginRecord(encoder);
  encoder.SetLimit(options.max_size);
  WriterOf(encoder).Put(nullptr, HeaderOf(options));
  [[maybe_unused]] CompoundClient client(encoder, {.minor_version = options.minor_version});
  (client.Add(operations), ...);
  return FinishRecord(encoder, mark) ? Error() : encoder.error();
}

}  // namespace internal

// Encodes a whole COMPOUND call into `buf` as one record, ready to send. An operation without
// arguments is an empty struct, such as Getfh4Args{}. WRITE's data is borrowed until the call is
// sent, and all else is copied. If there is no room, or a value cannot be encoded, it returns the
// error and `buf` is empty. For operations that are known only at run time, use CompoundClient.
template <class... Args>
[[nodiscard]] NFSXDR_INLINE Error EncodeCall(XdrBuf& buf, const CallOptions& options,
                                             const Args&... operations) {
  constexpr bool kAreArguments = (... && internal::IsArguments<Args>);
  static_assert(kAreArguments,
                "EncodeCall() takes the arguments of operations, such as Putfh4Args{handle}");
  if constexpr (kAreArguments) {
    if (NFSXDR_LIKELY(internal::TryFlatCall(buf, options, operations...))) return {};
    return internal::FlatRecord::OnStandIn(buf, [&](XdrBuf& apart) NFSXDR_INLINE_LAMBDA {
      return internal::EncodeCallCarefully(apart, internal::Detached(options),
                                           internal::Detached(operations)...);
    });
  }
}

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_CALLING_ENCODE_CALL_H_
