// One outgoing message in the caller's memory: reserve, attach, commit and truncate.
#ifndef NFSXDR_C_BUFFER_H_
#define NFSXDR_C_BUFFER_H_

#include "nfsxdr/c/base.h"

#ifdef __cplusplus
extern "C" {
#endif

// Borrowed, all of it, until the message has been sent. Nothing needs clearing first.
typedef struct nfsxdr_memory {
  // Holds the head, the tail, and the headers between payloads.
  void* scratch;
  size_t scratch_size;
  // Receives the message's descriptors. Size it by the transport's limit, such as IOV_MAX.
  struct iovec* fragments;
  size_t fragment_capacity;
  // Of any sizes. They hold reserved payloads, and all else once `scratch` is full.
  const struct iovec* pages;
  size_t page_count;
  size_t page_base;  // bytes at the start of `pages` to leave alone
  size_t limit;      // on the message's size; by default, and at most, 2^31 - 1
  uint64_t reserved[4];
} nfsxdr_memory;

// After an error every call does nothing, until nfsxdr_buffer_truncate() goes back to before it, so
// it is enough to check nfsxdr_buffer_finish(). No byte ever moves, and padding is always zero.
// It must not be copied or moved, and needs no clean-up.
typedef struct nfsxdr_buffer {
  NFSXDR_OPAQUE(2048);
} nfsxdr_buffer;

// Pages in the message that the caller is to fill, and then commit. It may be copied.
typedef struct nfsxdr_reservation {
  const struct iovec* fragments;  // valid until the commit
  size_t fragment_count;
  NFSXDR_OPAQUE(240);
} nfsxdr_reservation;

// A point to go back to. It may be copied; truncating to an earlier point ends its life.
typedef struct nfsxdr_mark {
  NFSXDR_OPAQUE(192);
} nfsxdr_mark;

// A finished message, ready for writev. No fragment is empty.
typedef struct nfsxdr_message {
  const struct iovec* fragments;
  size_t fragment_count;
  size_t size;
  uint64_t reserved[4];
} nfsxdr_message;

// Starts an empty message; also reuses a buffer. `*memory` itself need not outlive the call.
void nfsxdr_buffer_init(nfsxdr_buffer* buffer, const nfsxdr_memory* memory);

size_t nfsxdr_buffer_size(const nfsxdr_buffer* buffer);

// Each appends a big-endian integer, or a copy of bytes and their padding with no length word.
bool nfsxdr_buffer_put_u32(nfsxdr_buffer* buffer, uint32_t value);
bool nfsxdr_buffer_put_u64(nfsxdr_buffer* buffer, uint64_t value);
bool nfsxdr_buffer_put_bytes(nfsxdr_buffer* buffer, const void* bytes, size_t size);

// Appends borrowed bytes, which must stay unchanged until they are sent, and their padding.
bool nfsxdr_buffer_attach(nfsxdr_buffer* buffer, const struct iovec* fragments, size_t count);

// Appends `size` contiguous bytes, all zero, and their padding. They may be written until the
// message is sent, and have no particular alignment. NULL on failure, or if `size` is 0.
void* nfsxdr_buffer_reserve_space(nfsxdr_buffer* buffer, size_t size);

// Appends `size` bytes of the pages, and their padding. Each fragment starts at a multiple of
// `align`, a power of two or 0. Encoding may go on, with up to 64 reservations open.
bool nfsxdr_buffer_reserve_space_vec(nfsxdr_buffer* buffer, size_t size, size_t align,
                                     nfsxdr_reservation* reservation);

// Declares the first `used` bytes of a reservation filled. If that is not all of them, the rest and
// everything after the reservation leave the message, so no I/O may still target them. Returns
// false for a reservation that failed, left the message or is committed already.
bool nfsxdr_buffer_commit(nfsxdr_buffer* buffer, const nfsxdr_reservation* reservation,
                          size_t used);

void nfsxdr_buffer_mark(const nfsxdr_buffer* buffer, nfsxdr_mark* mark);

// Removes all that followed `mark`: bytes, reservations and any error. No I/O may still target the
// reservations.
void nfsxdr_buffer_truncate(nfsxdr_buffer* buffer, const nfsxdr_mark* mark);

// Fails after an error or with a reservation open, and then gives an empty message.
nfsxdr_code nfsxdr_buffer_finish(nfsxdr_buffer* buffer, nfsxdr_message* message,
                                 nfsxdr_error* error);

#ifdef __cplusplus
}
#endif

#endif  // NFSXDR_C_BUFFER_H_
