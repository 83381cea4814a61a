// RdmaResponder: the server's side of one RPC-over-RDMA exchange (RFC 8166, RFC 8267).
#ifndef NFSXDR_RDMA_RESPONDER_H_
#define NFSXDR_RDMA_RESPONDER_H_

#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "nfsxdr/proto/rdma.h"
#include "nfsxdr/rdma/internal/function_ref.h"
#include "nfsxdr/rdma/internal/payloads.h"
#include "nfsxdr/rdma/limits.h"
#include "nfsxdr/rpc/screen.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {

// Settings for an RdmaResponder.
struct RdmaResponderOptions {
  // How many calls the requester may have in flight. 0 is sent as 1.
  uint32_t credit = 1;
  // The largest Send that the requester can receive.
  size_t inline_threshold = kDefaultInlineThreshold;
  // The most that read_size() may be, and so the memory that a call can ask for. More is refused.
  size_t max_read_size = 16 << 20;
};

// The server's side of one call over RDMA. Fetch reads(), call AssembleCall(), serve that call, and
// call EncodeReply(). It copies no payload, allocates nothing, and makes no verbs call. After any
// step fails, error() says why; unless verdict() is kDrop, send what EncodeRefusal() gives.
class RdmaResponder {
 public:
  // Checks the header of one received Send, which must stay unchanged until the reply is encoded.
  explicit RdmaResponder(const Bytes& received, const RdmaResponderOptions& options = {});

  // kServe while all is well; kRefuse after a failure; kDrop for a Send that gets no answer.
  CallVerdict verdict() const { return verdict_; }
  // Why the verdict is not kServe; ok() if it is.
  const Error& error() const { return error_; }
  // The call's RDMA header, as far as it decoded. It borrows the received Send.
  const RdmaHeader& header() const { return header_; }

  // What to fetch with RDMA Read. Empty unless the verdict is kServe.
  Chain<RdmaReadSegment> reads() const {
    return serving() ? chunks().reads : Chain<RdmaReadSegment>();
  }
  // The sum of the lengths of reads().
  size_t read_size() const { return serving() ? read_size_ : 0; }

  // Returns the RPC call. `fetched` holds the bytes of reads(), in their order. The result borrows
  // them, the received Send and `storage`, which needs an iovec for each piece of those two, and
  // four for each Read chunk. Returns nullopt unless each chunk is a payload of an NFS call, with
  // its stated length.
  std::optional<Bytes> AssembleCall(const Bytes& fetched, std::span<iovec> storage);

  // Encodes and finishes the Send for `reply`, an RPC message without a record mark, whose bytes
  // must stay until all is sent. If it succeeds, it calls `write(const RdmaSegment& to, const
  // Bytes& from)` for each RDMA Write to post before that Send. Returns false, and leaves `send` as
  // it was, if the requester's chunks are too small or `send` has no room.
  bool EncodeReply(const Bytes& reply, Encoder& send,
                   internal::FunctionRef<void, const RdmaSegment&, const Bytes&> write);

  // Encodes and finishes the Send that refuses the call: ERR_VERS, ERR_CHUNK or, for chunks that do
  // not match the arguments, GARBAGE_ARGS. Returns false if the verdict is not kRefuse, or `send`
  // has no room.
  bool EncodeRefusal(Encoder& send) const;

 private:
  bool serving() const { return verdict_ == CallVerdict::kServe; }
  const RdmaChunks& chunks() const { return *header_.body.if_chunks(); }
  Error CheckReads();
  Error MatchPayloads(const Bytes& call) const;
  // Returns error.ok().
  bool RefuseUnlessOk(const Error& error);
  RdmaHeader HeaderWith(const RdmaBody& body) const;

  RdmaResponderOptions options_;
  RdmaHeader header_;
  Bytes inline_bytes_;
  size_t read_size_ = 0;
  std::optional<internal::Binding> binding_;  // once the call is assembled
  CallVerdict verdict_ = CallVerdict::kServe;
  bool is_garbage_ = false;
  Error error_;
};

}  // namespace nfsxdr

#endif  // NFSXDR_RDMA_RESPONDER_H_
