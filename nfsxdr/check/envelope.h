// What an RPC call's header says of the two messages' bodies.

#ifndef NFSXDR_CHECK_ENVELOPE_H_
#define NFSXDR_CHECK_ENVELOPE_H_

#include <cstddef>
#include <optional>
#include <span>

#include "nfsxdr/check/compound.h"
#include "nfsxdr/rpc/header.h"
#include "nfsxdr/schema/schema.h"

namespace nfsxdr::check {

struct Envelope {
  // Nothing if `call` does not start with a call's header.
  static std::optional<Envelope> Of(std::span<const std::byte> call);

  // The body of the call or its reply, given where the header ends. For a message that is cut
  // short, as much as there is.
  Body Open(std::span<const std::byte> message, size_t header_size) const;

  size_t call_header_size = 0;
  bool is_compound = false;
  bool is_callback = false;
  // It is an NFS call that may change a file, and that does not show which.
  bool changes_unseen = false;
  // Under RPCSEC_GSS.
  bool has_checksum = false;
  bool is_encrypted = false;
  // What the server sends: the results, or a callback's arguments. Null if void or unknown.
  const schema::Type* servers_type = nullptr;
};

}  // namespace nfsxdr::check

#endif  // NFSXDR_CHECK_ENVELOPE_H_
