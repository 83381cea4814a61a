// ClientReply: the reply that a ClientSession shows to a ClientCall.
#ifndef NFSXDR_SESSION_CLIENT_CLIENT_REPLY_H_
#define NFSXDR_SESSION_CLIENT_CLIENT_REPLY_H_

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "nfsxdr/nfs4/calling/decode_reply.h"    // IWYU pragma: export
#include "nfsxdr/nfs4/reads/read_plus_reader.h"  // IWYU pragma: export
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// The reply that ClientCall::OnReply() is shown. It borrows the session's memory, as does all that
// is decoded from it, until that returns. RPC has accepted the call, and SEQUENCE has succeeded.
class ClientReply {
 public:
  // As DecodeReply(), for the results that follow SEQUENCE. Returns how the call ended, in which
  // SEQUENCE counts among the successes().
  template <class... Results>
  [[nodiscard]] NFSXDR_INLINE ReplyOutcome Decode(Results&&... results) const {
    using internal::ReplyAccess;
    constexpr bool kAreResults =
        sizeof...(Results) != 0 &&
        (... && (internal::IsResult<std::remove_reference_t<Results>> ||
                 internal::IsResultReader<std::remove_reference_t<Results>>));
    static_assert(kAreResults,
                  "Decode() takes whole results that it can write to, such as Getfh4Res");
    if constexpr (kAreResults) {
      return ReplyAccess::DecodeAfterSequence(message_, xid_, results_, flat_count_, results...);
    }
  }

  // All that follows the RPC header: for a Decoder and a CompoundReply, in which SEQUENCE is
  // result 0.
  Bytes body() const { return message_.Slice(body_offset_); }

 private:
  friend class ClientSession;

  NFSXDR_INLINE ClientReply(const Bytes& message, uint32_t xid, size_t body_offset,
                            const std::byte* results, uint32_t flat_count)
      : message_(message),
        results_(results),
        body_offset_(body_offset),
        xid_(xid),
        flat_count_(flat_count) {}

  Bytes message_;
  const std::byte* results_;  // in the message's first fragment
  size_t body_offset_;
  uint32_t xid_;
  uint32_t flat_count_;  // of all results, if the one after SEQUENCE is at `results_`; else zero
};

}  // namespace nfsxdr

#endif  // NFSXDR_SESSION_CLIENT_CLIENT_REPLY_H_
