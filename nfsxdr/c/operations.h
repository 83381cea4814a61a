// The operations of the I/O path, as C structs. Fields have the names of RFC 7863, less prefixes.
#ifndef NFSXDR_C_OPERATIONS_H_
#define NFSXDR_C_OPERATIONS_H_

#include "nfsxdr/c/base.h"

// The opcodes whose arguments come decoded, in nfsxdr_op::args.
enum {
  NFSXDR_OP_COMMIT = 5,       // see args.commit
  NFSXDR_OP_PUTFH = 22,       // see args.putfh
  NFSXDR_OP_READ = 25,        // see args.read
  NFSXDR_OP_WRITE = 38,       // see args.write
  NFSXDR_OP_SEQUENCE = 53,    // see args.sequence
  NFSXDR_OP_ALLOCATE = 59,    // see args.allocate
  NFSXDR_OP_DEALLOCATE = 62,  // see args.allocate
  NFSXDR_OP_READ_PLUS = 68,   // see args.read
  NFSXDR_OP_SEEK = 69         // see args.seek
};

// A stateid4, which names an open, a lock or a delegation.
typedef struct nfsxdr_stateid {
  uint32_t seqid;           // counts the changes to that state
  unsigned char other[12];  // the server's name for it
} nfsxdr_stateid;

// The arguments of SEQUENCE.
typedef struct nfsxdr_sequence_args {
  unsigned char sessionid[16];  // from CREATE_SESSION
  uint32_t sequenceid;          // counts the requests on the slot
  uint32_t slotid;              // the session's slot that this request uses
  uint32_t highest_slotid;      // the highest that the client has in use
  bool cachethis;               // whether the reply must be kept for a retry
} nfsxdr_sequence_args;

// The arguments of PUTFH.
typedef struct nfsxdr_putfh_args {
  const unsigned char* object;  // the filehandle, valid as long as the nfsxdr_op is
  size_t size;                  // at most 128 bytes
} nfsxdr_putfh_args;

// The arguments of READ and READ_PLUS.
typedef struct nfsxdr_read_args {
  nfsxdr_stateid stateid;  // the state under which to read
  uint64_t offset;         // in the file
  uint32_t count;          // the most bytes wanted
} nfsxdr_read_args;

// The arguments of WRITE.
typedef struct nfsxdr_write_args {
  nfsxdr_stateid stateid;  // the state under which to write
  uint64_t offset;         // in the file
  uint32_t stable;         // a stable_how4
  nfsxdr_bytes data;       // borrowed from the request
} nfsxdr_write_args;

// The arguments of COMMIT.
typedef struct nfsxdr_commit_args {
  uint64_t offset;  // in the file
  uint32_t count;   // in bytes; 0 means up to the end of the file
} nfsxdr_commit_args;

// The arguments of SEEK.
typedef struct nfsxdr_seek_args {
  nfsxdr_stateid stateid;  // the state under which to read
  uint64_t offset;         // where to start looking
  uint32_t what;           // a data_content4: 0 for data, and 1 for a hole
} nfsxdr_seek_args;

// The arguments of ALLOCATE and DEALLOCATE.
typedef struct nfsxdr_allocate_args {
  nfsxdr_stateid stateid;  // the state under which to write
  uint64_t offset;         // in the file
  uint64_t length;         // in bytes
} nfsxdr_allocate_args;

// One operation of a request, from nfsxdr_server_next(). Only the library makes one, so that later
// versions can add to the union.
typedef struct nfsxdr_op {
  uint32_t code;   // an nfs_opnum4
  uint32_t index;  // its place in the COMPOUND, from 0
  // The whole nfs_argop4, opcode first, whatever the operation. It is known to be valid XDR.
  nfsxdr_bytes raw;
  // The decoded arguments, if `code` is one of NFSXDR_OP_*.
  union {
    nfsxdr_sequence_args sequence;  // SEQUENCE
    nfsxdr_putfh_args putfh;        // PUTFH
    nfsxdr_read_args read;          // READ and READ_PLUS
    nfsxdr_write_args write;        // WRITE
    nfsxdr_commit_args commit;      // COMMIT
    nfsxdr_seek_args seek;          // SEEK
    nfsxdr_allocate_args allocate;  // ALLOCATE and DEALLOCATE
  } args;
} nfsxdr_op;

// The result of a SEQUENCE that succeeds.
typedef struct nfsxdr_sequence_result {
  unsigned char sessionid[16];     // as in the request
  uint32_t sequenceid;             // as in the request
  uint32_t slotid;                 // as in the request
  uint32_t highest_slotid;         // the highest that the server accepts
  uint32_t target_highest_slotid;  // the highest that the server would like the client to use
  uint32_t status_flags;           // SEQ4_STATUS_* bits
} nfsxdr_sequence_result;

// The part of a session's channel_attrs4 that limits a COMPOUND. Zero is a limit like any other.
typedef struct nfsxdr_session_limits {
  uint32_t maxrequestsize;          // in bytes, with the RPC header
  uint32_t maxresponsesize;         // the same for the reply
  uint32_t maxresponsesize_cached;  // the same for a reply that must be kept
  uint32_t maxoperations;           // in one COMPOUND
} nfsxdr_session_limits;

#endif  // NFSXDR_C_OPERATIONS_H_
