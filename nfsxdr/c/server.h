// A server's COMPOUND loop. The reply is valid whatever the request and however little room there
// is.
//
// Call nfsxdr_server_next(), answer the operation once, and go on until it gives NULL; then call
// nfsxdr_server_finish(). The caller may pause, or change threads, at any point. The library itself
// answers a wrong minor version, illegal opcodes, bad XDR, operations out of place, and replies
// that would be too big. An operation that is left unanswered, or is given another operation's
// answer, fails with NFS4ERR_SERVERFAULT; nfsxdr_buffer_problem(), on the reply, says why.
#ifndef NFSXDR_C_SERVER_H_
#define NFSXDR_C_SERVER_H_

#include "nfsxdr/c/base.h"
#include "nfsxdr/c/buffer.h"
#include "nfsxdr/c/operations.h"

#ifdef __cplusplus
extern "C" {
#endif

// It must not be copied or moved, and needs no clean-up.
typedef struct nfsxdr_server {
  NFSXDR_OPAQUE(4096);
} nfsxdr_server;

// The bytes and the iovec array are borrowed until the COMPOUND is finished.
typedef struct nfsxdr_request {
  const struct iovec* fragments;
  size_t fragment_count;
  size_t start;  // where in them the COMPOUND4args starts; an error's offset counts from there
  // The minor versions that are served, both included. The library knows 0 to 2.
  uint32_t min_minor_version;
  uint32_t max_minor_version;
  // What a session's limits count besides the COMPOUND4args and the contents of the reply buffer:
  // RPC headers, and RPCSEC_GSS wrapping.
  uint32_t request_overhead;
  uint32_t reply_overhead;
  uint64_t reserved[4];
} nfsxdr_request;

// Appends a COMPOUND4res to `reply`, which may hold an RPC header already.
void nfsxdr_server_init(nfsxdr_server* server, const nfsxdr_request* request, nfsxdr_buffer* reply);

uint32_t nfsxdr_server_minor_version(const nfsxdr_server* server);

// The next operation, valid until the next call of this function; NULL when the COMPOUND is over.
const nfsxdr_op* nfsxdr_server_next(nfsxdr_server* server);

// Call it for SEQUENCE, before the slot is touched. Unless it returns 0, answer with that status.
nfsxdr_status nfsxdr_server_apply_limits(nfsxdr_server* server, const nfsxdr_session_limits* limits,
                                         bool cachethis);

// Whether a result of `size` bytes, opcode and status included, is sure to fit. The library allows
// for results of the usual size; ask before an operation whose result may be longer takes effect.
bool nfsxdr_server_has_room(const nfsxdr_server* server, size_t size);

// Answers any operation with an error, and the least body that its result needs for that error.
// With 0, answers one whose result is only a status, such as PUTFH or ALLOCATE.
void nfsxdr_server_reply_status(nfsxdr_server* server, nfsxdr_status status);

// Each answers its operation with NFS4_OK.
void nfsxdr_server_reply_sequence(nfsxdr_server* server, const nfsxdr_sequence_result* result);
void nfsxdr_server_reply_write(nfsxdr_server* server, uint32_t count, uint32_t committed,
                               const unsigned char writeverf[8]);
void nfsxdr_server_reply_commit(nfsxdr_server* server, const unsigned char writeverf[8]);
void nfsxdr_server_reply_seek(nfsxdr_server* server, bool eof, uint64_t offset);

// Answers any operation with a copy of a whole nfs_resop4, opcode first, whatever its status. If
// that is not a valid result of this operation, the client gets NFS4ERR_SERVERFAULT and the caller
// an error. A result that does not fit is no error here: the client is told so.
nfsxdr_code nfsxdr_server_reply_raw(nfsxdr_server* server, const void* result, size_t size,
                                    nfsxdr_error* error);

// Answers in place, as for READ_PLUS. Begin writes the opcode and NFS4_OK, and returns the reply
// buffer; what you append by hand is not checked. End keeps the result if `status` is 0 and it
// fitted, and otherwise fails the operation. No I/O may still target the result's pages.
nfsxdr_buffer* nfsxdr_server_begin_result(nfsxdr_server* server);
void nfsxdr_server_end_result(nfsxdr_server* server, nfsxdr_status status);

// Answers SEQUENCE, and so the COMPOUND, with a copy of what nfsxdr_server_copy_reply() stored.
void nfsxdr_server_replay(nfsxdr_server* server, const void* stored, size_t size);

// Completes the COMPOUND, and returns its status. Then call nfsxdr_buffer_finish(), which fails if
// not even an error had room.
nfsxdr_status nfsxdr_server_finish(nfsxdr_server* server);

// After the finish: copies the COMPOUND4res for a session slot. Returns its size, or 0 if it is
// longer than `capacity`.
size_t nfsxdr_server_copy_reply(nfsxdr_server* server, void* storage, size_t capacity);

// Why the library answered NFS4ERR_BADXDR; NFSXDR_OK if the request has decoded so far.
nfsxdr_code nfsxdr_server_request_error(const nfsxdr_server* server, nfsxdr_error* error);

#ifdef __cplusplus
}
#endif

#endif  // NFSXDR_C_SERVER_H_
