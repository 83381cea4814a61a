// Builds the results of READ_PLUS and READ.
//
// Each form appends what follows an NFS4_OK status: a read_plus_res4 or a READ4resok. The result
// shrinks to what the buffer allows. If the status returned is not 0, nothing has been appended and
// the operation fails with that status; NFS4ERR_REP_TOO_BIG means that not one byte had room.
#ifndef NFSXDR_C_READ_H_
#define NFSXDR_C_READ_H_

#include "nfsxdr/c/base.h"
#include "nfsxdr/c/buffer.h"

#ifdef __cplusplus
extern "C" {
#endif

// Bits for nfsxdr_policy::flags.
enum {
  // Sends exactly one segment, even for no bytes, as some decoders demand.
  NFSXDR_POLICY_SINGLE_SEGMENT = 1,
  // Does not look for zeros in what was read.
  NFSXDR_POLICY_NO_ZERO_SCAN = 2,
  // Ends every hole with the request, as a pNFS data server must.
  NFSXDR_POLICY_CLIP_HOLES = 4,
  // nfsxdr_read_plus_from_fd() believes every hole that SEEK_DATA reports. By default it does so
  // only on file systems that are known to be right.
  NFSXDR_POLICY_TRUST_SEEKS = 8,
  // It believes none, and finds holes only by reading. This wins if both are set.
  NFSXDR_POLICY_DISTRUST_SEEKS = 16
};

// How a READ_PLUS result is split into data and holes. Zero selects a member's default, and a
// function that takes a policy accepts NULL for all of them.
typedef struct nfsxdr_policy {
  uint32_t min_hole;      // shorter runs of zeros are sent as data; by default 4096
  uint32_t max_segments;  // by default 512; when they run out, the rest is data
  uint32_t align;         // for O_DIRECT, slots are whole blocks of this power of two; by default 1
  uint32_t flags;         // NFSXDR_POLICY_*
  uint64_t reserved[4];   // must be zero
} nfsxdr_policy;

// What nfsxdr_memory_for_read() returns: sizes for the members of nfsxdr_memory.
typedef struct nfsxdr_read_memory {
  size_t scratch_size;       // in bytes
  size_t fragment_capacity;  // in iovecs
  size_t page_count;         // in pages of the size that was given
} nfsxdr_read_memory;

// Returns the free memory with which a result of `count` bytes is never shorter or less sparse than
// the policy allows. Add what the rest of the reply takes.
nfsxdr_read_memory nfsxdr_memory_for_read(uint32_t count, size_t page_size,
                                          const nfsxdr_policy* policy);

// Appends the body of a READ_PLUS result, read from `fd` into the buffer's pages. It blocks, and
// moves the descriptor's file position. Returns 0, or else the status with which to fail the
// operation, and then nothing is appended. NFS4ERR_REP_TOO_BIG means that not one byte had room.
nfsxdr_status nfsxdr_read_plus_from_fd(nfsxdr_buffer* buffer, uint64_t offset, uint32_t count,
                                       int fd, const nfsxdr_policy* policy);
// The same for READ.
nfsxdr_status nfsxdr_read_from_fd(nfsxdr_buffer* buffer, uint64_t offset, uint32_t count, int fd);

// A run of data or a hole, for nfsxdr_read_plus_from_memory().
typedef struct nfsxdr_segment {
  const void* data;  // NULL for a hole
  uint64_t length;   // in bytes
} nfsxdr_segment;

// Appends the body of a READ_PLUS result from `segments`, which hold the file from `offset` on.
// Data is cut to the request, the file and the room. It is borrowed, and must stay unchanged until
// the reply is sent; the array need not. It returns what nfsxdr_read_commit() would.
nfsxdr_status nfsxdr_read_plus_from_memory(nfsxdr_buffer* buffer, uint64_t offset, uint32_t count,
                                           uint64_t file_size, const nfsxdr_segment* segments,
                                           size_t segment_count);
// The same for READ, from data alone.
nfsxdr_status nfsxdr_read_from_memory(nfsxdr_buffer* buffer, uint64_t offset, uint32_t count,
                                      uint64_t file_size, const struct iovec* data,
                                      size_t data_count);

// A result whose data is read straight into the buffer's pages, by any means and in any order.
// Begin it, add the holes that are known, and reserve. Read into each slot and complete it, and
// then commit. Any other write to the buffer meanwhile fails the result. It must not be copied or
// moved, and needs no clean-up.
typedef struct nfsxdr_read {
  NFSXDR_OPAQUE(6144);
} nfsxdr_read;

// A read has at most NFSXDR_MAX_SLOTS slots. Past that, the rest of the range is read, and scanned
// for zeros.
enum { NFSXDR_MAX_SLOTS = 64 };

// A range of the file, and the pages to read it into. With an alignment it may start before the
// request, and end after the request or the file; the commit trims it.
typedef struct nfsxdr_slot {
  uint64_t offset;                // where in the file to read
  size_t size;                    // how many bytes to read
  const struct iovec* fragments;  // ready for preadv, and valid until the commit
  size_t fragment_count;          // in iovecs
} nfsxdr_slot;

// Starts the body of a READ_PLUS result in `buffer`, which is borrowed until the commit. Any
// failure is reported by the commit.
void nfsxdr_read_plus_begin(nfsxdr_read* read, nfsxdr_buffer* buffer, uint64_t offset,
                            uint32_t count, uint64_t file_size, const nfsxdr_policy* policy);
// The same for READ. Of the policy, it uses only `align`.
void nfsxdr_read_begin(nfsxdr_read* read, nfsxdr_buffer* buffer, uint64_t offset, uint32_t count,
                       uint64_t file_size, const nfsxdr_policy* policy);

// Says that a range reads as zeros, so that it need not be read. Give holes in ascending order.
// Returns false when there is no use in giving more: the request is covered, there is no room, the
// hole is empty or out of order, or this is a READ. That is no error; the rest is read.
bool nfsxdr_read_add_hole(nfsxdr_read* read, uint64_t offset, uint64_t length);

// Reserves pages for all that is not a known hole, and returns the number of slots to read into,
// which may be 0. No hole can be added after it.
size_t nfsxdr_read_reserve(nfsxdr_read* read);

// Returns slot `index`; all zero if there is no such slot.
nfsxdr_slot nfsxdr_read_slot(const nfsxdr_read* read, size_t index);

// Completes a slot whose first `bytes` are filled. As with read(2), zero means the end of the file.
// It touches only that slot, so any thread may call it, as long as that happens before the commit.
// A slot that is never completed counts as failed.
void nfsxdr_read_done(nfsxdr_read* read, size_t index, size_t bytes);
// The same, and says that the file ends after those bytes.
void nfsxdr_read_end_of_file(nfsxdr_read* read, size_t index, size_t bytes);
// Completes a slot whose read failed. The result then ends before it; `status` is the answer only
// if there is no earlier byte to send.
void nfsxdr_read_fail(nfsxdr_read* read, size_t index, nfsxdr_status status);

// Completes the result, which ends at the first slot that is short or failed. Call it once, when no
// read is running. Returns 0, or else the status with which to fail the operation, and then nothing
// is appended. NFS4ERR_REP_TOO_BIG means that not one byte had room, and NFS4ERR_SERVERFAULT a
// mistake, which nfsxdr_buffer_problem() names.
nfsxdr_status nfsxdr_read_commit(nfsxdr_read* read);

// Returns the status that answers a failed system call: 0 for 0, and NFS4ERR_IO if NFS has none for
// that errno.
nfsxdr_status nfsxdr_status_of_errno(int error);

#ifdef __cplusplus
}
#endif

#endif  // NFSXDR_C_READ_H_
