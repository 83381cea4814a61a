// One outgoing message in the caller's memory: reserve, attach, commit and truncate.
#ifndef NFSXDR_C_BUFFER_H_
#define NFSXDR_C_BUFFER_H_

#include "nfsxdr/c/base.h"

#ifdef __cplusplus
extern "C" {
#endif

// The memory that an nfsxdr_buffer works in. The caller owns all of it, and must keep it until the
// message has been sent. That memory needs no clearing first.
typedef struct nfsxdr_memory {
  // Receives what is not a payload: the head, the tail, and the headers between payloads.
  void* scratch;
  size_t scratch_size;  // in bytes
  // Receives the message's descriptors: one iovec for each piece.
  struct iovec* fragments;
  size_t fragment_capacity;  // size it by the transport's limit, such as IOV_MAX
  // Buffers of any sizes. They receive reserved payloads, and all else once `scratch` is full.
  const struct iovec* pages;
  size_t page_count;     // may be 0
  size_t page_base;      // bytes at the start of `pages` to leave alone
  size_t limit;          // on the message's size; by default, and at most, 2^31 - 1
  uint64_t reserved[4];  // must be zero
} nfsxdr_memory;

// One outgoing message; nfsxdr_buffer_init() starts it. It must not be copied or moved, and needs
// no clean-up. Bytes that have been written never move, and padding is always zero.
//
// After an error later calls write nothing, until nfsxdr_buffer_truncate() goes back to before it.
// So it is enough to check nfsxdr_buffer_finish(), which also says why.
typedef struct nfsxdr_buffer {
  NFSXDR_OPAQUE(2048);
} nfsxdr_buffer;

// Pages in the message that the caller fills, and then gives to nfsxdr_buffer_commit(). It may be
// copied.
typedef struct nfsxdr_reservation {
  const struct iovec* fragments;  // the memory to fill, valid until the commit
  size_t fragment_count;          // 0 if the reservation failed
  NFSXDR_OPAQUE(240);
} nfsxdr_reservation;

// A place in a message to go back to. It may be copied. Do not use it after the buffer has been
// truncated to an earlier place.
typedef struct nfsxdr_mark {
  NFSXDR_OPAQUE(192);
} nfsxdr_mark;

// A finished message, ready for writev. It points into the buffer's nfsxdr_memory, and to what was
// attached.
typedef struct nfsxdr_message {
  const struct iovec* fragments;  // none of them empty
  size_t fragment_count;          // 0 if the message failed
  size_t size;                    // in bytes
  uint64_t reserved[4];           // for later versions
} nfsxdr_message;

// Starts an empty message, in a new buffer or in place of an earlier one. It borrows what `memory`
// points to until the message has been sent; the struct itself is copied.
void nfsxdr_buffer_init(nfsxdr_buffer* buffer, const nfsxdr_memory* memory);

// Returns the bytes in the message so far.
size_t nfsxdr_buffer_size(const nfsxdr_buffer* buffer);

// Appends a 32-bit big-endian integer. Returns false if there is no room.
bool nfsxdr_buffer_put_u32(nfsxdr_buffer* buffer, uint32_t value);
// Appends a 64-bit big-endian integer. Returns false if there is no room.
bool nfsxdr_buffer_put_u64(nfsxdr_buffer* buffer, uint64_t value);
// Appends a copy of `bytes` and their padding, with no length word. Returns false if there is no
// room.
bool nfsxdr_buffer_put_bytes(nfsxdr_buffer* buffer, const void* bytes, size_t size);

// Appends bytes without a copy, and their padding, with no length word. They must stay unchanged
// until the message is sent; the array `fragments` need not. Returns false past the limit, or if
// the descriptors run out.
bool nfsxdr_buffer_attach(nfsxdr_buffer* buffer, const struct iovec* fragments, size_t count);

// Appends `size` contiguous bytes, all zero, and their padding. Returns them, to be written at any
// time before the message is sent; they have no particular alignment. Returns NULL if there is no
// room, or `size` is 0.
void* nfsxdr_buffer_reserve_space(nfsxdr_buffer* buffer, size_t size);

// Appends `size` bytes of the pages, and their padding, for the caller to fill and then commit.
// Each fragment starts at a multiple of `align`, a power of two or 0. Encoding may go on, with up
// to 64 reservations open. Returns false if there is no room.
bool nfsxdr_buffer_reserve_space_vec(nfsxdr_buffer* buffer, size_t size, size_t align,
                                     nfsxdr_reservation* reservation);

// Says that the first `used` bytes of a reservation are filled. If that is not all of them, the
// rest and everything after the reservation are removed from the message, so no I/O into them may
// still be running. Returns false if `used` is too large, or the reservation failed, was removed or
// is committed already.
bool nfsxdr_buffer_commit(nfsxdr_buffer* buffer, const nfsxdr_reservation* reservation,
                          size_t used);

// Sets `*mark` to the present end of the message, for nfsxdr_buffer_truncate().
void nfsxdr_buffer_mark(const nfsxdr_buffer* buffer, nfsxdr_mark* mark);

// Removes all that followed `mark`: bytes, reservations and any error. No I/O into those
// reservations may still be running.
void nfsxdr_buffer_truncate(nfsxdr_buffer* buffer, const nfsxdr_mark* mark);

// Ends the message, and describes it in `*message`. After an error, or while a reservation or a
// read is open, it returns NFSXDR_NO_ROOM or NFSXDR_MISUSE, and `*message` is empty.
nfsxdr_code nfsxdr_buffer_finish(nfsxdr_buffer* buffer, nfsxdr_message* message,
                                 nfsxdr_error* error);

#ifdef __cplusplus
}
#endif

#endif  // NFSXDR_C_BUFFER_H_
