// Lands a received READ_PLUS or READ result in the caller's memory, with one copy.
#ifndef NFSXDR_C_LANDING_H_
#define NFSXDR_C_LANDING_H_

#include "nfsxdr/c/base.h"

#ifdef __cplusplus
extern "C" {
#endif

// What was asked for, and where it is to go.
typedef struct nfsxdr_landing {
  uint64_t offset;
  uint32_t count;
  // Stands for the request, and must hold at least `count` bytes.
  const struct iovec* destination;
  size_t destination_count;
  // The first `hole_capacity` holes are listed here, clipped to the request, and their memory is
  // left untouched. All others are filled with zeros.
  nfsxdr_range* holes;
  size_t hole_capacity;
  // The size that the client knows, for `use_read`.
  uint64_t file_size;
  uint64_t reserved[3];
} nfsxdr_landing;

typedef struct nfsxdr_landed {
  // How much of the request was answered. If 0 and not `eof`, asking again may not help.
  size_t bytes;
  // Whether the file ends after those bytes.
  bool eof;
  // Where to read next. All from the end of `bytes` up to here is a hole.
  uint64_t next_offset;
  size_t hole_count;  // of those that are listed
  size_t end;         // where in the reply the result ends, and so the next one starts
  // READ_PLUS gave no bytes although the file has some, as NFS-Ganesha 4.3 does: ask with READ.
  // `eof` is then false.
  bool use_read;
  uint64_t reserved[3];
} nfsxdr_landed;

// The result starts `start` bytes into `reply`, just after its NFS4_OK status; an error's offset
// counts from there. Gaps, overlaps, ends past 2^64, unknown segment types and data outside the
// request are refused. After an error the destination is untouched, and `*landed` is all zero.
nfsxdr_code nfsxdr_land_read_plus(const struct iovec* reply, size_t reply_count, size_t start,
                                  const nfsxdr_landing* landing, nfsxdr_landed* landed,
                                  nfsxdr_error* error);
nfsxdr_code nfsxdr_land_read(const struct iovec* reply, size_t reply_count, size_t start,
                             const nfsxdr_landing* landing, nfsxdr_landed* landed,
                             nfsxdr_error* error);

#ifdef __cplusplus
}
#endif

#endif  // NFSXDR_C_LANDING_H_
