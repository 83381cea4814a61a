// Copies the data of a received READ_PLUS or READ result to the caller's memory, which is called
// landing it.
#ifndef NFSXDR_C_LANDING_H_
#define NFSXDR_C_LANDING_H_

#include "nfsxdr/c/base.h"

#ifdef __cplusplus
extern "C" {
#endif

// What was asked for, and where it is to go.
typedef struct nfsxdr_landing {
  uint64_t offset;  // that of the request
  uint32_t count;   // that of the request
  // At least `count` bytes of memory, whose first byte receives the one at `offset`.
  const struct iovec* destination;
  size_t destination_count;  // in iovecs
  // The first `hole_capacity` holes are listed here, clipped to the request, and their memory is
  // left untouched. All others are filled with zeros.
  nfsxdr_range* holes;
  size_t hole_capacity;  // 0 to have all holes filled
  // The file's size as the client knows it, by which nfsxdr_landed::use_read is decided.
  uint64_t file_size;
  uint64_t reserved[3];  // must be zero
} nfsxdr_landing;

// What a result held of the requested range.
typedef struct nfsxdr_landed {
  // How many bytes arrived, holes included. If 0 and not `eof`, asking again may not help.
  size_t bytes;
  // Whether the file ends after those bytes.
  bool eof;
  // Where to read next. It is past those bytes if the last hole goes on beyond the request.
  uint64_t next_offset;
  size_t hole_count;  // how many holes were listed in nfsxdr_landing::holes
  size_t end;         // where in the reply the result ends, and so the next one starts
  // Whether to ask again with READ, because READ_PLUS gave no bytes although the file has some, as
  // NFS-Ganesha 4.3 does. `eof` is then false.
  bool use_read;
  uint64_t reserved[3];  // for later versions
} nfsxdr_landed;

// Copies the data of a READ_PLUS result to the destination, and fills or lists its holes. The
// result starts `start` bytes into `reply`, just after its NFS4_OK status; an error's offset counts
// from there. Nothing is borrowed after the call.
//
// Returns NFSXDR_BAD_XDR for malformed bytes; NFSXDR_BAD_REPLY for a gap, an overlap, an end past
// 2^64, an unknown segment type or data outside the request; and NFSXDR_NO_ROOM if the destination
// is too short. The destination is then untouched, and `*landed` is all zero.
nfsxdr_code nfsxdr_land_read_plus(const struct iovec* reply, size_t reply_count, size_t start,
                                  const nfsxdr_landing* landing, nfsxdr_landed* landed,
                                  nfsxdr_error* error);
// The same for a READ result. More data than was asked for is NFSXDR_BAD_REPLY.
nfsxdr_code nfsxdr_land_read(const struct iovec* reply, size_t reply_count, size_t start,
                             const nfsxdr_landing* landing, nfsxdr_landed* landed,
                             nfsxdr_error* error);

#ifdef __cplusplus
}
#endif

#endif  // NFSXDR_C_LANDING_H_
