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

// Bytes that stay outside memory until the transport sends them, with sendfile or the like.
struct ExternalPayload {
  int64_t handle = -1;  // the caller's: a file descriptor, an index, a key
  uint64_t offset = 0;
  uint32_t length = 0;
};

// Borrowed, all of it, until the message has been sent. Nothing needs clearing first.
struct XdrMemory {
  // Holds the head, the tail, and the headers between payloads.
  std::span<std::byte> scratch{};
  // Receives the message's descriptors. Size it by the transport's limit, such as IOV_MAX.
  std::span<iovec> fragments{};
  // Of any sizes. They hold reserved payloads, and all else once `scratch` is full.
  std::span<const iovec> pages{};
  // How many bytes at the start of `pages` to leave alone.
  size_t page_base = 0;
  // Receives the external payloads, if there are to be any.
  std::span<ExternalPayload> externals{};
};

// An Encoder fills it. It shows an empty message until Encoder::Finish() succeeds.
class XdrBuf {
 public:
  NFSXDR_INLINE explicit XdrBuf(const XdrMemory& memory) : memory_(memory) {}
  XdrBuf(const XdrBuf&) = delete;
  XdrBuf& operator=(const XdrBuf&) = delete;

  // The whole message, none of its fragments empty, ready for writev if externals() is empty.
  // A fragment whose iov_base is null stands for the next of externals().
  NFSXDR_INLINE std::span<const iovec> fragments() const {
    return memory_.fragments.first(message_.fragments);
  }
  std::span<const ExternalPayload> externals() const {
    return memory_.externals.first(message_.externals);
  }

  // The bytes to send, framing and external payloads included.
  NFSXDR_INLINE size_t size() const { return message_.size; }

  // fragments() in three parts: what precedes the first payload, all from there to the end of the
  // last payload, and what follows. A message without a payload is all head.
  std::span<const iovec> head() const { return fragments().first(message_.pages_begin); }
  std::span<const iovec> pages() const {
    return fragments().first(message_.pages_end).subspan(message_.pages_begin);
  }
  std::span<const iovec> tail() const { return fragments().subspan(message_.pages_end); }

  // The message, as far as it is in memory: up to the first external payload.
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

// An XdrBuf that carries its own scratch memory and descriptors.
template <size_t kScratchBytes, size_t kFragments = 8>
class InlineXdrBuf : public XdrBuf {
 public:
  NFSXDR_INLINE explicit InlineXdrBuf(std::span<const iovec> pages = {})  // NOLINT: stays unwritten
      : XdrBuf({.scratch = {scratch_, kScratchBytes},
                .fragments = {fragments_, kFragments},
                .pages = pages}) {}

 private:
  alignas(16) std::byte scratch_[kScratchBytes];
  iovec fragments_[kFragments];
};

}  // namespace nfsxdr

#endif  // NFSXDR_XDR_XDR_BUF_H_
