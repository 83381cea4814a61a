// Finds zeros in the caller's own buffers, and sends them as holes.
#ifndef NFSXDR_C_ZEROS_H_
#define NFSXDR_C_ZEROS_H_

#include "nfsxdr/c/base.h"
#include "nfsxdr/c/buffer.h"
#include "nfsxdr/c/read.h"

#ifdef __cplusplus
extern "C" {
#endif

// Whether every byte is zero; true for no bytes too. It stops soon after the first that is not.
bool nfsxdr_is_all_zero(const void* data, size_t size);

// Finds the first run of at least `min_length` zeros (by default 4096) that starts at or after
// `from`. `data` holds a file from `offset` on; `from` and `*run` are in the file too. To go on,
// pass the end of the run as `from`. Returns false if there is none.
//
// It looks at blocks of `min_length` or 4096 bytes, whichever is less, that are aligned in the
// file. So a run starts and ends at the edge of a block, at `from`, or at the end of `data`.
bool nfsxdr_find_zeros(const struct iovec* data, size_t data_count, uint64_t offset, uint64_t from,
                       uint32_t min_length, nfsxdr_range* run);

// Appends the body of a READ_PLUS result from what a read at `offset` gave, with the runs of zeros
// as holes. `eof` says that the file ends where `data` does; its size need not be known. The other
// data is borrowed, and must stay unchanged until the reply is sent; the array `data` need not. It
// returns what nfsxdr_read_commit() would.
//
// If the size of each buffer but the last is a multiple of 4, so is that of each fragment it adds.
nfsxdr_status nfsxdr_read_plus_from_buffers(nfsxdr_buffer* buffer, uint64_t offset, uint32_t count,
                                            const struct iovec* data, size_t data_count, bool eof,
                                            const nfsxdr_policy* policy);

#ifdef __cplusplus
}
#endif

#endif  // NFSXDR_C_ZEROS_H_
