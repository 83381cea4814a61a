// RelayCall and RelayReply: pass a COMPOUND on, as a proxy does, and show each part of it to an
// editor on the way. Each operation is decoded once.
#ifndef NFSXDR_NFS4_CALLING_RELAY_H_
#define NFSXDR_NFS4_CALLING_RELAY_H_

#include <type_traits>

#include "nfsxdr/nfs4/calling/internal/relay_message.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/rpc/header.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// Encodes the call in `message`, which is one record without its marks, into `buf` as a record that
// is ready to send. On the way it calls `edit(CallHeader&)`, if the editor takes that, and
// `edit(NfsArgop4&)` for each operation. A NULL call is passed on too. File data is borrowed, so
// `message` must stay until the record is sent.
//
// If the call is malformed or has no room, it returns the error and `buf` is empty; `edit` has seen
// what came before the fault.
template <class Edit>
[[nodiscard]] Error RelayCall(const Bytes& message, XdrBuf& buf, Edit&& edit) {
  static_assert(std::is_invocable_v<Edit&, NfsArgop4&>, "A call's editor takes NfsArgop4&");
  return internal::Relay<internal::RelayedCall>(message, buf, edit);
}

// The same for a reply, with `edit(ReplyHeader&)` and `edit(NfsResop4&)`. The editor may not turn a
// success into a failure, or the reverse.
template <class Edit>
[[nodiscard]] Error RelayReply(const Bytes& message, XdrBuf& buf, Edit&& edit) {
  static_assert(std::is_invocable_v<Edit&, NfsResop4&>, "A reply's editor takes NfsResop4&");
  return internal::Relay<internal::RelayedReply>(message, buf, edit);
}

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_CALLING_RELAY_H_
