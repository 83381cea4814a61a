// What both sides of RPC-over-RDMA do with chunk lists, and with the pieces of a message.
#ifndef NFSXDR_RDMA_INTERNAL_CHUNKS_H_
#define NFSXDR_RDMA_INTERNAL_CHUNKS_H_

#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "nfsxdr/proto/rdma.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::internal {

// An error about the member `field` of a header, or about its element `index`.
Error ChunkError(const char* field, ErrorCode code, uint64_t value);
Error ChunkError(const char* field, size_t index, ErrorCode code, uint64_t value);

uint64_t LengthOf(const RdmaSegments& segments);

// The limits on counts, and that no segment wraps around.
Error CheckChunkBounds(const RdmaChunks& chunks);

// The bytes of an RDMA_MSG or RDMA_NOMSG header with these chunks.
size_t HeaderSizeOf(const RdmaChunks& chunks);

// Encodes a header and the borrowed pieces that follow it, and finishes the message.
Error FinishSend(Encoder& send, const RdmaHeader& header, std::span<const Bytes> pieces);

// Describes a message, piece by piece, in the caller's iovecs.
class MessageJoiner {
 public:
  // `reduced` is the message without the payloads that are to be inserted.
  MessageJoiner(const Bytes& reduced, std::span<iovec> storage)
      : rest_(reduced), storage_(storage) {}

  // Adds a payload and its padding at `position` in the whole message. False if that is before the
  // end of the last one, or past the end of the message.
  bool Insert(uint64_t position, const Bytes& payload);

  // The message with the payloads so far. It is valid until the next call.
  Bytes Whole();

  // Whether `storage` has been long enough.
  Error error() const;

 private:
  void Append(const Bytes& bytes);

  Bytes rest_;
  std::span<iovec> storage_;
  size_t count_ = 0;  // of fragments before `rest_`, even past the end of `storage_`
  size_t most_needed_ = 0;
  uint64_t size_ = 0;
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_RDMA_INTERNAL_CHUNKS_H_
