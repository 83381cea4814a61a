// Lands a READ_PLUS or READ result while it arrives, so that its data can go from the socket
// straight into the caller's memory.
#ifndef NFSXDR_C_PARSER_H_
#define NFSXDR_C_PARSER_H_

#include "nfsxdr/c/base.h"
#include "nfsxdr/c/landing.h"

#ifdef __cplusplus
extern "C" {
#endif

// Follows one READ_PLUS or READ result while it arrives. It needs no clean-up. Every error is
// reported by nfsxdr_parser_finish().
typedef struct nfsxdr_parser {
  NFSXDR_OPAQUE(1024);
} nfsxdr_parser;

// Starts on a READ_PLUS result. The input starts just after the result's NFS4_OK status, has no
// record marks, and may be cut anywhere. What `landing` points to is borrowed until the finish. The
// checks are those of nfsxdr_land_read_plus(), but after an error the requested bytes of the
// destination may hold anything.
void nfsxdr_parser_init_read_plus(nfsxdr_parser* parser, const nfsxdr_landing* landing);
// The same for a READ result.
void nfsxdr_parser_init_read(nfsxdr_parser* parser, const nfsxdr_landing* landing);

// Returns the least number of bytes that the result still needs. Zero at its end, and after an
// error.
size_t nfsxdr_parser_wanted(const nfsxdr_parser* parser);

// Takes bytes that are in memory: copies their data, and fills or lists their holes. Returns how
// many it took, which is all of them unless the result has ended or is faulty.
size_t nfsxdr_parser_feed(nfsxdr_parser* parser, const void* bytes, size_t size);

// To receive in place: writes where the next bytes belong to at most `capacity` iovecs, and returns
// how many it wrote. Read into them, and call nfsxdr_parser_received(). It returns 0 while a header
// or padding comes next, which must go through nfsxdr_parser_feed().
size_t nfsxdr_parser_targets(const nfsxdr_parser* parser, struct iovec* to, size_t capacity);
// Reports that `count` bytes have been read into the targets. More than they hold is NFSXDR_MISUSE.
void nfsxdr_parser_received(nfsxdr_parser* parser, size_t count);

// Describes the result in `*landed`, whose `end` is the result's size. It fails as
// nfsxdr_land_read_plus() does, and with NFSXDR_BAD_XDR if the result has not ended.
nfsxdr_code nfsxdr_parser_finish(const nfsxdr_parser* parser, nfsxdr_landed* landed,
                                 nfsxdr_error* error);

#ifdef __cplusplus
}
#endif

#endif  // NFSXDR_C_PARSER_H_
