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

// Memory that the responder may write, and its registration. The segments cover it in order.
struct RdmaBuffer {
  std::span<const RdmaSegment> segments{};
  Bytes memory{};
};

// All that it points to is borrowed until the reply is assembled.
struct RdmaRequesterOptions {
  // How many calls the requester would like to have in flight.
  uint32_t credit = 1;
  // The largest Send that the responder can receive.
  size_t inline_threshold = kDefaultInlineThreshold;
  // For the data of the call's READs and READLINKs, in order. One without segments means inline.
  std::span<const RdmaBuffer> write_chunks{};
  // For the rest of the reply. Give one if that may not fit in a Send, as for READDIR or READ_PLUS.
  std::optional<RdmaBuffer> reply_chunk{};
};

// It copies no payload, and allocates nothing. After a step fails, error() says why.
class RdmaRequester {
 public:
  explicit RdmaRequester(const RdmaRequesterOptions& options = {}) : options_(options) {}

  // Encodes and finishes the Send for `call`, an RPC message without a record mark, which `send`
  // borrows. If it does not fit, its largest payload goes in a Read chunk, or else all of it does.
  //
  // `RdmaSegment expose(const Bytes&)` registers the start of its argument, as much as it can, for
  // the responder to read. It is called again for the rest, at most 16 times. Length 0 is failure.
  bool EncodeCall(const Bytes& call, Encoder& send,
                  internal::FunctionRef<RdmaSegment, const Bytes&> expose);

  // The RPC reply, from the Send that has this call's xid. Invalidate the registrations first. The
  // result borrows `received`, the chunks' memory and `storage`. That needs an iovec for each piece
  // of those two, and three for each Write chunk. Fails unless the chunks are those that were
  // offered, and hold what the reply states.
  std::optional<Bytes> AssembleReply(const Bytes& received, std::span<iovec> storage);

  const Error& error() const { return error_; }
  // After AssembleReply(): for its credit and, if the responder refused the call, body.if_error().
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
