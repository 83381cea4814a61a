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

// Where in a message one operation's file data or link text lies.
struct PayloadPosition {
  NfsOpnum4 op{};       // WRITE or CREATE in a call, READ or READLINK in a reply
  uint32_t op_index{};  // that operation's place in the COMPOUND, from 0
  size_t offset{};      // of the first byte, from the xid; a multiple of 4
  uint32_t length{};    // without padding, as the message claims it

  friend bool operator==(const PayloadPosition&, const PayloadPosition&) = default;
};

// Finds the items of a message that RPC-over-RDMA may place directly (RFC 8267 §6.1): the data of
// WRITE and READ, and the link text of CREATE and READLINK. READ_PLUS data is not among them.
class PayloadLocator {
 public:
  // Borrows `message`, which starts at the xid, for the locator's lifetime.
  explicit PayloadLocator(const Bytes& message);

  // Returns the next payload; nullopt at the end, or after an error(). Write chunks pair with a
  // reply's payloads in order, so a failed READ or READLINK counts as one of length 0.
  //
  // A payload is reported as soon as its length is known, and only the next call checks that its
  // bytes are there. So the first can be found even in a message from which it has been taken out.
  std::optional<PayloadPosition> Next();

  // What is malformed in the message, as far as it has been read; ok() if nothing is.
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

// FindPayloadInPrefix() looks at no more than this many bytes.
inline constexpr size_t kMaxPayloadPrefix = 4096;

// What FindPayloadInPrefix() found. If neither member is set, receive the message as usual: it has
// no such payload, or is malformed.
struct PrefixSearch {
  std::optional<PayloadPosition> payload{};  // if one was found
  // If not zero, ask again with at least this many more bytes. They all precede any payload.
  size_t bytes_needed = 0;
};

// Finds the first WRITE or READ payload in a message of which only `prefix`, from the xid on, has
// arrived. The position and length come from the peer: check them against the size of the record.
PrefixSearch FindPayloadInPrefix(const Bytes& prefix);

}  // namespace nfsxdr

#endif  // NFSXDR_NFS4_PAYLOAD_LOCATOR_H_
