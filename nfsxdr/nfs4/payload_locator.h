// Finds file data in an encoded RPC message, so that a transport can place it directly.
//
// A call has payloads only if it is an NFSv4 COMPOUND without RPCSEC_GSS integrity or privacy. A
// reply does not say what it answers: pass one only if its xid is that of such a call.
#ifndef NFSXDR_NFS4_PAYLOAD_LOCATOR_H_
#define NFSXDR_NFS4_PAYLOAD_LOCATOR_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

struct PayloadPosition {
  NfsOpnum4 op{};       // WRITE or CREATE in a call, READ or READLINK in a reply
  uint32_t op_index{};  // in the COMPOUND
  size_t offset{};      // of the first byte, from the xid; a multiple of 4
  uint32_t length{};    // without padding, as the message claims it

  friend bool operator==(const PayloadPosition&, const PayloadPosition&) = default;
};

// Walks the items that RPC-over-RDMA may place directly (RFC 8267 §6.1): the data of WRITE and
// READ, and the link text of CREATE and READLINK. READ_PLUS data is not among them.
class PayloadLocator {
 public:
  // `message` starts at the xid.
  explicit PayloadLocator(const Bytes& message);

  // The next payload; nothing at the end or after an error. Write chunks pair with a reply's
  // payloads in order, so a failed READ or READLINK counts as one of length 0.
  //
  // A payload is reported as soon as its length is known. Whether its bytes are there is checked by
  // the next call, so the first can be found in a message from which it has been taken out.
  std::optional<PayloadPosition> Next();

  const Error& error() const { return decoder_.error(); }

 private:
  bool OpenCall();
  bool OpenReply();
  std::optional<PayloadPosition> PeekPayload() const;
  bool SkipOperation();

  Decoder decoder_;
  bool is_call_ = false;
  bool reported_ = false;  // the payload of operation `index_`
  uint32_t index_ = 0;
  uint32_t count_ = 0;
};

// A payload that starts later than this is not looked for by FindPayloadInPrefix().
inline constexpr size_t kMaxPayloadPrefix = 4096;

// With neither member set, the message is to be received as usual: it has no such payload, or is
// malformed.
struct PrefixSearch {
  std::optional<PayloadPosition> payload{};
  // Ask again with at least this many more bytes. They all precede any payload.
  size_t bytes_needed = 0;
};

// Finds the first WRITE or READ payload, as PayloadLocator would, from the start of a message. The
// numbers come from the peer: check them against the size of the record.
PrefixSearch FindPayloadInPrefix(const Bytes& prefix);

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_PAYLOAD_LOCATOR_H_
