// Why the library failed an operation, or sent less than was asked for.
#ifndef NFSXDR_C_PROBLEM_H_
#define NFSXDR_C_PROBLEM_H_

#include "nfsxdr/c/base.h"
#include "nfsxdr/c/buffer.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum nfsxdr_effect {
  NFSXDR_EFFECT_NONE = 0,
  NFSXDR_EFFECT_IGNORED = 1,      // a call that came too late has changed nothing
  NFSXDR_EFFECT_LESS_SPARSE = 2,  // zeros went out as data
  NFSXDR_EFFECT_SHORTENED = 3,    // the result is right, but ends early
  NFSXDR_EFFECT_FAILED = 4        // NFS4ERR_SERVERFAULT, or NFS4ERR_REP_TOO_BIG or its like
} nfsxdr_effect;

typedef enum nfsxdr_cause {
  NFSXDR_CAUSE_NONE = 0,
  // What ran out.
  NFSXDR_CAUSE_SIZE_LIMIT = 1,
  NFSXDR_CAUSE_MEMORY = 2,  // scratch memory, and then the pages that stand in for it
  NFSXDR_CAUSE_SCRATCH = 3,
  NFSXDR_CAUSE_PAGES = 4,
  NFSXDR_CAUSE_DESCRIPTORS = 5,
  NFSXDR_CAUSE_SLOTS = 7,
  NFSXDR_CAUSE_MAX_SEGMENTS = 8,
  // What the storage did.
  NFSXDR_CAUSE_SHORT_READ = 9,
  NFSXDR_CAUSE_FAILED_READ = 10,
  // The caller's mistakes. The text says which. Later versions may add causes.
  NFSXDR_CAUSE_MISTAKE = 11
} nfsxdr_cause;

typedef struct nfsxdr_problem {
  nfsxdr_effect effect;
  nfsxdr_cause cause;
  uint32_t opcode;  // 0 for the COMPOUND as a whole
  uint32_t index;   // of the operation in its COMPOUND
  char text[256];   // such as "READ_PLUS (operation 2) is short: the buffer's pages ran out"
} nfsxdr_problem;

// Whether a builder or a server has met a problem in this message. Describes the latest, or that
// there is none, unless `problem` is NULL.
bool nfsxdr_buffer_problem(const nfsxdr_buffer* buffer, nfsxdr_problem* problem);

#ifdef __cplusplus
}
#endif

#endif  // NFSXDR_C_PROBLEM_H_
