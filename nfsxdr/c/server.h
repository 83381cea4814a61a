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

// One COMPOUND that is being answered. It must not be copied or moved, and needs no clean-up.
typedef struct nfsxdr_server {
  NFSXDR_OPAQUE(4096);
} nfsxdr_server;

// A received COMPOUND, and what the server allows.
typedef struct nfsxdr_request {
  const struct iovec* fragments;  // the message; it and the array are borrowed until the finish
  size_t fragment_count;          // in iovecs
  size_t start;  // where in them the COMPOUND4args starts; an error's offset counts from there
  // The versions from min_minor_version to max_minor_version are served. The library knows 0 to 2.
  uint32_t min_minor_version;
  uint32_t max_minor_version;
  // Bytes before and after the COMPOUND4args that a session's limits count: the RPC header, and
  // RPCSEC_GSS wrapping.
  uint32_t request_overhead;
  // The same for bytes of the reply that are not in its buffer.
  uint32_t reply_overhead;
  uint64_t reserved[4];  // must be zero
} nfsxdr_request;

// Reads the COMPOUND's header, and starts a COMPOUND4res in `reply`, which may hold an RPC header
// already. `reply` is borrowed until the finish. A malformed request is no failure here: it is
// answered with its error.
void nfsxdr_server_init(nfsxdr_server* server, const nfsxdr_request* request, nfsxdr_buffer* reply);

// Returns the request's minor version.
uint32_t nfsxdr_server_minor_version(const nfsxdr_server* server);

// Decodes the next operation, which is valid until the next call of this function. Returns NULL
// when the COMPOUND is over: all operations are answered, or one has failed.
const nfsxdr_op* nfsxdr_server_next(nfsxdr_server* server);

// For SEQUENCE, before the session's slot is changed: checks the request against `limits`, and
// limits the reply to what they allow. Returns 0, or the status to answer with.
nfsxdr_status nfsxdr_server_apply_limits(nfsxdr_server* server, const nfsxdr_session_limits* limits,
                                         bool cachethis);

// Whether a result of `size` bytes, opcode and status included, is sure to fit. The library has
// checked that for results of the usual size. If yours may be longer, ask before the operation
// takes effect.
bool nfsxdr_server_has_room(const nfsxdr_server* server, size_t size);

// Answers any operation with an error; if its result has a body for that error, an empty one is
// added. With 0, it answers one whose result is only a status, such as PUTFH or ALLOCATE, and any
// other gets NFS4ERR_SERVERFAULT.
void nfsxdr_server_reply_status(nfsxdr_server* server, nfsxdr_status status);

// Answers SEQUENCE with NFS4_OK and a copy of `*result`.
void nfsxdr_server_reply_sequence(nfsxdr_server* server, const nfsxdr_sequence_result* result);
// Answers WRITE with NFS4_OK. `committed` is a stable_how4; any other value gets
// NFS4ERR_SERVERFAULT.
void nfsxdr_server_reply_write(nfsxdr_server* server, uint32_t count, uint32_t committed,
                               const unsigned char writeverf[8]);
// Answers COMMIT with NFS4_OK.
void nfsxdr_server_reply_commit(nfsxdr_server* server, const unsigned char writeverf[8]);
// Answers SEEK with NFS4_OK.
void nfsxdr_server_reply_seek(nfsxdr_server* server, bool eof, uint64_t offset);

// Answers any operation with a copy of a whole nfs_resop4, opcode first, whatever its status. If
// that is not a valid result of this operation, the client gets NFS4ERR_SERVERFAULT and the caller
// an error. A result that does not fit is no error here: the client is told so.
nfsxdr_code nfsxdr_server_reply_raw(nfsxdr_server* server, const void* result, size_t size,
                                    nfsxdr_error* error);

// Starts a result that is written in place, as READ_PLUS is: appends the opcode and NFS4_OK, and
// returns the reply buffer. What you append by hand is not checked.
nfsxdr_buffer* nfsxdr_server_begin_result(nfsxdr_server* server);
// Ends that result, and keeps it if `status` is 0 and it had room. Otherwise it is removed, and the
// operation fails. No I/O into the result's pages may still be running.
void nfsxdr_server_end_result(nfsxdr_server* server, nfsxdr_status status);

// Answers SEQUENCE, and so the whole COMPOUND, with a copy of what nfsxdr_server_copy_reply()
// stored. Any operation but the first gets NFS4ERR_SERVERFAULT.
void nfsxdr_server_replay(nfsxdr_server* server, const void* stored, size_t size);

// Completes the COMPOUND, and returns its status. Then call nfsxdr_buffer_finish(), which fails if
// not even an error had room.
nfsxdr_status nfsxdr_server_finish(nfsxdr_server* server);

// After the finish: copies the COMPOUND4res to `storage`, for nfsxdr_server_replay(). Returns its
// size, or 0 if it is longer than `capacity`.
size_t nfsxdr_server_copy_reply(nfsxdr_server* server, void* storage, size_t capacity);

// Says where the request was malformed, if the library answered NFS4ERR_BADXDR for that. Returns
// NFSXDR_OK if it has decoded so far.
nfsxdr_code nfsxdr_server_request_error(const nfsxdr_server* server, nfsxdr_error* error);

#ifdef __cplusplus
}
#endif

#endif  // NFSXDR_C_SERVER_H_
