// XdrBuf: the caller's memory for one outgoing message, and the finished message in it.
#ifndef NFSXDR_XDR_XDR_BUF_H_
#define NFSXDR_XDR_XDR_BUF_H_

#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "nfsxdr/xdr/bytes.h"
#include "nfsxdr/xdr/internal/inlining.h"

namespace nfsxdr {

namespace internal {
class FlatRecord;
class Output;
}  // namespace internal

// A part of a message that is not in memory: the transport sends it with sendfile or the like.
struct ExternalPayload {
  int64_t handle = -1;  // what the transport reads from: a file descriptor, an index, a key
  uint64_t offset = 0;  // where the bytes start there
  uint32_t length = 0;  // how many there are
};

// The memory that an XdrBuf works in. The caller owns all of it, and must keep it until the message
// has been sent. Nothing needs clearing first.
struct XdrMemory {
  // Receives what is not a payload: the head, the tail, and the headers between payloads.
  std::span<std::byte> scratch{};
  // Receives the message's descriptors: one iovec for each piece. Size it by the transport's limit,
  // such as IOV_MAX.
  std::span<iovec> fragments{};
  // Buffers of any sizes. They receive reserved payloads, and all else once `scratch` is full.
  std::span<const iovec> pages{};
  // How many bytes at the start of `pages` to leave alone.
  size_t page_base = 0;
  // Receives the external payloads, if there are to be any.
  std::span<ExternalPayload> externals{};
};

// One outgoing message, in the caller's memory. An Encoder fills it, and it is empty until
// Encoder::Finish() succeeds. What its methods return is valid until the next message is begun.
class XdrBuf {
 public:
  // Borrows what `memory` points to. The struct itself is copied.
  NFSXDR_INLINE explicit XdrBuf(const XdrMemory& memory) : memory_(memory) {}
  XdrBuf(const XdrBuf&) = delete;
  XdrBuf& operator=(const XdrBuf&) = delete;

  // The whole message, ready for writev if externals() is empty. No fragment is empty. One whose
  // iov_base is null stands for the next of externals().
  std::span<const iovec> fragments() const { return memory_.fragments.first(message_.fragments); }
  // The payloads that are not in memory, in the order in which they are sent.
  std::span<const ExternalPayload> externals() const {
    return memory_.externals.first(message_.externals);
  }

  // How many bytes there are to send, with the record mark and the external payloads.
  size_t size() const { return message_.size; }

  // The fragments before the first payload. A message without a payload is all head.
  std::span<const iovec> head() const { return fragments().first(message_.pages_begin); }
  // The fragments from the first payload to the end of the last.
  std::span<const iovec> pages() const {
    return fragments().first(message_.pages_end).subspan(message_.pages_begin);
  }
  // The fragments after the last payload.
  std::span<const iovec> tail() const { return fragments().subspan(message_.pages_end); }

  // A view of the message, with its record mark if it has one. It stops at the first external
  // payload.
  Bytes bytes() const {
    size_t count = message_.externals == 0 ? message_.fragments : 0;
    while (count < message_.fragments && fragments()[count].iov_base != nullptr) ++count;
    return fragments().first(count);
  }

 private:
  friend class internal::FlatRecord;
  friend class internal::Output;

  struct Message {
    size_t size = 0;
    uint32_t fragments = 0;
    uint32_t externals = 0;
    uint32_t pages_begin = 0;
    uint32_t pages_end = 0;
  };

  XdrMemory memory_;
  Message message_;
};

// An XdrBuf that holds its own memory: `kScratchBytes` of scratch, and `kFragments` descriptors.
template <size_t kScratchBytes, size_t kFragments = 8>
class InlineXdrBuf : public XdrBuf {
 public:
  // Borrows `pages`, both the iovecs and their memory, until the message has been sent.
  explicit InlineXdrBuf(std::span<const iovec> pages = {})  // NOLINT: stays unwritten
      : XdrBuf({.scratch = {scratch_, kScratchBytes},
                .fragments = {fragments_, kFragments},
                .pages = pages}) {}

 private:
  alignas(16) std::byte scratch_[kScratchBytes];
  iovec fragments_[kFragments];
};

}  // namespace nfsxdr

#endif  // NFSXDR_XDR_XDR_BUF_H_
