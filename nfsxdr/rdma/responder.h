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

struct RdmaResponderOptions {
  // How many calls the requester may have in flight. 0 is sent as 1.
  uint32_t credit = 1;
  // The largest Send that the requester can receive.
  size_t inline_threshold = kDefaultInlineThreshold;
  // Bounds read_size(), and so the memory that a call can ask for.
  size_t max_read_size = 16 << 20;
};

// It copies no payload, and allocates nothing. After any step fails, verdict() is kRefuse, error()
// says why, and EncodeRefusal() gives what to send instead.
class RdmaResponder {
 public:
  // Checks the header of one received Send, which must stay unchanged until the reply is encoded.
  explicit RdmaResponder(const Bytes& received, const RdmaResponderOptions& options = {});

  CallVerdict verdict() const { return verdict_; }
  const Error& error() const { return error_; }
  const RdmaHeader& header() const { return header_; }

  // What to fetch with RDMA Read, and the sum of those lengths. Empty unless the verdict is kServe.
  Chain<RdmaReadSegment> reads() const {
    return serving() ? chunks().reads : Chain<RdmaReadSegment>();
  }
  size_t read_size() const { return serving() ? read_size_ : 0; }

  // The RPC call. `fetched` holds the bytes of reads(), in their order. The result borrows them,
  // the received Send and `storage`. That needs an iovec for each piece of those two, and four for
  // each Read chunk. Fails unless each chunk is a payload of an NFS call, with its stated length.
  std::optional<Bytes> AssembleCall(const Bytes& fetched, std::span<iovec> storage);

  // Encodes and finishes the Send for `reply`, an RPC message without a record mark, which `send`
  // borrows. Calls `write(const RdmaSegment& to, const Bytes& from)` for each RDMA Write to post
  // before that Send, and only if it succeeds. Fails, and leaves `send` as it was, if the
  // requester's chunks are too small or `send` has no room.
  bool EncodeReply(const Bytes& reply, Encoder& send,
                   internal::FunctionRef<void, const RdmaSegment&, const Bytes&> write);

  // Encodes and finishes ERR_VERS, ERR_CHUNK or, for chunks that do not match the arguments,
  // GARBAGE_ARGS. False unless the verdict is kRefuse.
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
