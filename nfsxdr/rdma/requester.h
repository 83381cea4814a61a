// RdmaRequester: the client's side of one RPC-over-RDMA exchange (RFC 8166, RFC 8267).
#ifndef NFSXDR_RDMA_REQUESTER_H_
#define NFSXDR_RDMA_REQUESTER_H_

#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "nfsxdr/proto/rdma.h"
#include "nfsxdr/rdma/internal/function_ref.h"
#include "nfsxdr/rdma/internal/payloads.h"
#include "nfsxdr/rdma/limits.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// Memory that the responder may write to.
struct RdmaBuffer {
  std::span<const RdmaSegment> segments{};  // its registrations, which cover it in order
  Bytes memory{};                           // where those bytes are in this process
};

// Settings for one call. All that they point to is borrowed until the reply is assembled.
struct RdmaRequesterOptions {
  // How many calls the requester would like to have in flight.
  uint32_t credit = 1;
  // The largest Send that the responder can receive.
  size_t inline_threshold = kDefaultInlineThreshold;
  // Buffers for the data of the call's READs and READLINKs, in order. One without segments asks for
  // that data in the Send.
  std::span<const RdmaBuffer> write_chunks{};
  // For the rest of the reply. Give one if that may not fit in a Send, as for READDIR or READ_PLUS.
  std::optional<RdmaBuffer> reply_chunk{};
};

// The client's side of one call over RDMA: EncodeCall(), and then AssembleReply(). It copies no
// payload, allocates nothing, and makes no verbs call.
class RdmaRequester {
 public:
  // Make one for each call, and keep it until the reply has come.
  explicit RdmaRequester(const RdmaRequesterOptions& options = {}) : options_(options) {}

  // Encodes and finishes the Send for `call`, an RPC message without a record mark, whose bytes
  // must stay until the reply has come. If it does not fit in a Send, its largest payload goes in a
  // Read chunk, or else all of it does. Returns false on failure, and error() says why.
  //
  // `RdmaSegment expose(const Bytes&)` registers the start of its argument, as much as it can, for
  // the responder to read. It is called again for the rest, at most 16 times in all. Length 0 is
  // failure.
  bool EncodeCall(const Bytes& call, Encoder& send,
                  internal::FunctionRef<RdmaSegment, const Bytes&> expose);

  // Returns the RPC reply, given the received Send that has this call's xid. Invalidate the
  // registrations first. The result borrows `received`, the chunks' memory and `storage`, which
  // needs an iovec for each piece of those two, and three for each Write chunk. Returns nullopt,
  // and error() says why, unless the chunks are those that were offered, and hold what the reply
  // states.
  std::optional<Bytes> AssembleReply(const Bytes& received, std::span<iovec> storage);

  // Why the latest step failed; ok() if it did not.
  const Error& error() const { return error_; }
  // The reply's RDMA header, after AssembleReply(). It has the credit and, if the responder refused
  // the call, `body.if_error()`.
  const RdmaHeader& reply_header() const { return reply_header_; }

 private:
  Error ReadReplyHeader(Decoder& decoder);
  Error Assemble(const Bytes& received, std::span<iovec> storage, Bytes& reply);

  RdmaRequesterOptions options_;
  uint32_t xid_ = 0;
  std::optional<internal::Binding> binding_;  // once the call is encoded
  RdmaHeader reply_header_;
  Error error_;
};

}  // namespace nfsxdr

#endif  // NFSXDR_RDMA_REQUESTER_H_
