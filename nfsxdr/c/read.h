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

enum {
  // Always exactly one segment, even for no bytes, as some decoders demand.
  NFSXDR_POLICY_SINGLE_SEGMENT = 1,
  // Does not look for zeros in what was read.
  NFSXDR_POLICY_NO_ZERO_SCAN = 2,
  // Ends every hole with the request, as a pNFS data server must.
  NFSXDR_POLICY_CLIP_HOLES = 4,
  // Whether nfsxdr_read_plus_from_fd() believes a hole that SEEK_DATA reports. With neither, it
  // does
  // on file systems that are known to be right; with both, it does not.
  NFSXDR_POLICY_TRUST_SEEKS = 8,
  NFSXDR_POLICY_DISTRUST_SEEKS = 16
};

// A function that takes one accepts NULL for the defaults.
typedef struct nfsxdr_policy {
  uint32_t min_hole;      // shorter runs of zeros are sent as data; by default 4096
  uint32_t max_segments;  // the last one is data, and covers the rest; by default 512
  uint32_t align;         // for O_DIRECT, slots are whole blocks of this power of two; by default 1
  uint32_t flags;         // NFSXDR_POLICY_*
  uint64_t reserved[4];
} nfsxdr_policy;

// Sizes for the members of nfsxdr_memory.
typedef struct nfsxdr_read_memory {
  size_t scratch_size;
  size_t fragment_capacity;
  size_t page_count;
} nfsxdr_read_memory;

// With this much free, a result of `count` bytes is as long and as sparse as the policy allows. Add
// what the rest of the reply takes.
nfsxdr_read_memory nfsxdr_memory_for_read(uint32_t count, size_t page_size,
                                          const nfsxdr_policy* policy);

// From a file, blocking. The descriptor's file position moves.
nfsxdr_status nfsxdr_read_plus_from_fd(nfsxdr_buffer* buffer, uint64_t offset, uint32_t count,
                                       int fd, const nfsxdr_policy* policy);
nfsxdr_status nfsxdr_read_from_fd(nfsxdr_buffer* buffer, uint64_t offset, uint32_t count, int fd);

typedef struct nfsxdr_segment {
  const void* data;  // NULL for a hole
  uint64_t length;
} nfsxdr_segment;

// From memory that holds the file from `offset` on. Data is cut to the request and the file, and
// may be borrowed, so it must stay unchanged until the reply is sent.
nfsxdr_status nfsxdr_read_plus_from_memory(nfsxdr_buffer* buffer, uint64_t offset, uint32_t count,
                                           uint64_t file_size, const nfsxdr_segment* segments,
                                           size_t segment_count);
nfsxdr_status nfsxdr_read_from_memory(nfsxdr_buffer* buffer, uint64_t offset, uint32_t count,
                                      uint64_t file_size, const struct iovec* data,
                                      size_t data_count);

// A result whose data is read straight into the buffer's pages, by any means and in any order:
// begin; add the holes that are known; reserve; read into each slot and complete it; commit. It
// holds the buffer meanwhile: any other write fails the result. It must not be copied or moved, and
// needs no clean-up.
typedef struct nfsxdr_read {
  NFSXDR_OPAQUE(6144);
} nfsxdr_read;

// The most slots that a read has. Past that, the rest of the range is read, and scanned for zeros.
enum { NFSXDR_MAX_SLOTS = 64 };

// Pages, and the range of the file that is to be read into them. With an alignment it may start
// before the request, and end after the request or the file; the commit trims it.
typedef struct nfsxdr_slot {
  uint64_t offset;
  size_t size;
  const struct iovec* fragments;
  size_t fragment_count;
} nfsxdr_slot;

void nfsxdr_read_plus_begin(nfsxdr_read* read, nfsxdr_buffer* buffer, uint64_t offset,
                            uint32_t count, uint64_t file_size, const nfsxdr_policy* policy);
// Of the policy, READ uses only `align`.
void nfsxdr_read_begin(nfsxdr_read* read, nfsxdr_buffer* buffer, uint64_t offset, uint32_t count,
                       uint64_t file_size, const nfsxdr_policy* policy);

// Plans a range that reads as zeros. Give holes in ascending order. Returns false when it wants no
// more: the range is covered, there is no room, the hole is empty or out of order, or it is a READ.
bool nfsxdr_read_add_hole(nfsxdr_read* read, uint64_t offset, uint64_t length);

// Ends planning, and returns the number of slots, which may be 0.
size_t nfsxdr_read_reserve(nfsxdr_read* read);

// All zero if there is no such slot.
nfsxdr_slot nfsxdr_read_slot(const nfsxdr_read* read, size_t index);

// Each completes a slot. They touch only that slot, so any thread may call them, provided that it
// happens before the commit. A slot that is not completed counts as failed.
//
// The first `bytes` are filled. As with read(2), zero means the end of the file.
void nfsxdr_read_done(nfsxdr_read* read, size_t index, size_t bytes);
// The first `bytes` are filled, and the file ends there.
void nfsxdr_read_end_of_file(nfsxdr_read* read, size_t index, size_t bytes);
// Nothing is filled. The client hears `status` only if no earlier byte can be sent.
void nfsxdr_read_fail(nfsxdr_read* read, size_t index, nfsxdr_status status);

// Call it once, when no read is in flight. The result ends at the first short or failed slot.
nfsxdr_status nfsxdr_read_commit(nfsxdr_read* read);

// The status that answers a failed system call: 0 for 0, and NFS4ERR_IO if NFS has no word for it.
nfsxdr_status nfsxdr_status_of_errno(int error);

#ifdef __cplusplus
}
#endif

#endif  // NFSXDR_C_READ_H_
