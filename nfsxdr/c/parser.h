// Lands a READ_PLUS or READ result while it arrives, so that its data can go from the socket
// straight into the caller's memory.
#ifndef NFSXDR_C_PARSER_H_
#define NFSXDR_C_PARSER_H_

#include "nfsxdr/c/base.h"
#include "nfsxdr/c/landing.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct nfsxdr_parser {
  NFSXDR_OPAQUE(1024);
} nfsxdr_parser;

// The input starts just after the result's NFS4_OK status, has no record marks, and may be cut
// anywhere. What `landing` points to is borrowed until the end. The checks are those of
// nfsxdr_land_read_plus(), but after an error the requested bytes of the destination may hold
// anything. Every error waits for nfsxdr_parser_finish().
void nfsxdr_parser_init_read_plus(nfsxdr_parser* parser, const nfsxdr_landing* landing);
void nfsxdr_parser_init_read(nfsxdr_parser* parser, const nfsxdr_landing* landing);

// At least this many more bytes belong to the result. Zero at its end, and after an error.
size_t nfsxdr_parser_wanted(const nfsxdr_parser* parser);

// For bytes that are in memory: copies their data, and fills or lists their holes. Returns how many
// it took, which is all of them unless the result has ended.
size_t nfsxdr_parser_feed(nfsxdr_parser* parser, const void* bytes, size_t size);

// To receive in place: describes where the next bytes belong, in at most `capacity` fragments, and
// returns how many those are. It is 0 while a header or padding comes next. Read into them, and
// tell nfsxdr_parser_received() how many bytes came.
size_t nfsxdr_parser_targets(const nfsxdr_parser* parser, struct iovec* to, size_t capacity);
void nfsxdr_parser_received(nfsxdr_parser* parser, size_t count);

// Fails if the result is faulty or has not ended. `landed->end` is the size of the result.
nfsxdr_code nfsxdr_parser_finish(const nfsxdr_parser* parser, nfsxdr_landed* landed,
                                 nfsxdr_error* error);

#ifdef __cplusplus
}
#endif

#endif  // NFSXDR_C_PARSER_H_
