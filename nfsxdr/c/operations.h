// The operations of the I/O path, as C structs. Fields have the names of RFC 7863, less prefixes.
#ifndef NFSXDR_C_OPERATIONS_H_
#define NFSXDR_C_OPERATIONS_H_

#include "nfsxdr/c/base.h"

// The opcodes whose arguments come typed.
enum {
  NFSXDR_OP_COMMIT = 5,
  NFSXDR_OP_PUTFH = 22,
  NFSXDR_OP_READ = 25,
  NFSXDR_OP_WRITE = 38,
  NFSXDR_OP_SEQUENCE = 53,
  NFSXDR_OP_ALLOCATE = 59,
  NFSXDR_OP_DEALLOCATE = 62,
  NFSXDR_OP_READ_PLUS = 68,
  NFSXDR_OP_SEEK = 69
};

typedef struct nfsxdr_stateid {
  uint32_t seqid;
  unsigned char other[12];
} nfsxdr_stateid;

typedef struct nfsxdr_sequence_args {
  unsigned char sessionid[16];
  uint32_t sequenceid;
  uint32_t slotid;
  uint32_t highest_slotid;
  bool cachethis;
} nfsxdr_sequence_args;

typedef struct nfsxdr_putfh_args {
  const unsigned char* object;  // at most 128 bytes; valid as long as the nfsxdr_op is
  size_t size;
} nfsxdr_putfh_args;

typedef struct nfsxdr_read_args {
  nfsxdr_stateid stateid;
  uint64_t offset;
  uint32_t count;
} nfsxdr_read_args;

typedef struct nfsxdr_write_args {
  nfsxdr_stateid stateid;
  uint64_t offset;
  uint32_t stable;  // a stable_how4
  nfsxdr_bytes data;
} nfsxdr_write_args;

typedef struct nfsxdr_commit_args {
  uint64_t offset;
  uint32_t count;
} nfsxdr_commit_args;

typedef struct nfsxdr_seek_args {
  nfsxdr_stateid stateid;
  uint64_t offset;
  uint32_t what;  // a data_content4
} nfsxdr_seek_args;

typedef struct nfsxdr_allocate_args {
  nfsxdr_stateid stateid;
  uint64_t offset;
  uint64_t length;
} nfsxdr_allocate_args;

// Only the library makes one, so that later versions can add to the union.
typedef struct nfsxdr_op {
  uint32_t code;   // an nfs_opnum4
  uint32_t index;  // in the COMPOUND
  // The whole nfs_argop4, opcode first, whatever the operation. It is known to be valid XDR.
  nfsxdr_bytes raw;
  union {
    nfsxdr_sequence_args sequence;
    nfsxdr_putfh_args putfh;
    nfsxdr_read_args read;  // READ and READ_PLUS
    nfsxdr_write_args write;
    nfsxdr_commit_args commit;
    nfsxdr_seek_args seek;
    nfsxdr_allocate_args allocate;  // ALLOCATE and DEALLOCATE
  } args;
} nfsxdr_op;

typedef struct nfsxdr_sequence_result {
  unsigned char sessionid[16];
  uint32_t sequenceid;
  uint32_t slotid;
  uint32_t highest_slotid;
  uint32_t target_highest_slotid;
  uint32_t status_flags;
} nfsxdr_sequence_result;

// The part of a session's channel_attrs4 that limits a COMPOUND. Zero is a limit like any other.
typedef struct nfsxdr_session_limits {
  uint32_t maxrequestsize;
  uint32_t maxresponsesize;
  uint32_t maxresponsesize_cached;
  uint32_t maxoperations;
} nfsxdr_session_limits;

#endif  // NFSXDR_C_OPERATIONS_H_
