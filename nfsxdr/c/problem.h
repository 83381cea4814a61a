// Why the library failed an operation, or sent less than was asked for.
#ifndef NFSXDR_C_PROBLEM_H_
#define NFSXDR_C_PROBLEM_H_

#include "nfsxdr/c/base.h"
#include "nfsxdr/c/buffer.h"

#ifdef __cplusplus
extern "C" {
#endif

// What the client saw of a problem.
typedef enum nfsxdr_effect {
  NFSXDR_EFFECT_NONE = 0,         // there was no problem
  NFSXDR_EFFECT_IGNORED = 1,      // nothing: an answer that came too late was ignored
  NFSXDR_EFFECT_LESS_SPARSE = 2,  // zeros went out as data
  NFSXDR_EFFECT_SHORTENED = 3,    // the result is right, but ends early
  NFSXDR_EFFECT_FAILED = 4        // NFS4ERR_SERVERFAULT, or NFS4ERR_REP_TOO_BIG or its like
} nfsxdr_effect;

// Why a problem happened. Later versions may add causes.
typedef enum nfsxdr_cause {
  NFSXDR_CAUSE_NONE = 0,          // there was no problem
  NFSXDR_CAUSE_SIZE_LIMIT = 1,    // the message reached its limit, or the session's
  NFSXDR_CAUSE_MEMORY = 2,        // scratch memory ran out, and then the pages too
  NFSXDR_CAUSE_SCRATCH = 3,       // scratch memory had no room for more segment headers
  NFSXDR_CAUSE_PAGES = 4,         // the pages ran out
  NFSXDR_CAUSE_DESCRIPTORS = 5,   // the iovecs of nfsxdr_memory::fragments ran out
  NFSXDR_CAUSE_SLOTS = 7,         // a read needed more than NFSXDR_MAX_SLOTS
  NFSXDR_CAUSE_MAX_SEGMENTS = 8,  // the policy allows no more segments
  NFSXDR_CAUSE_SHORT_READ = 9,    // a read was short, and did not say that the file ends
  NFSXDR_CAUSE_FAILED_READ = 10,  // a read failed
  NFSXDR_CAUSE_MISTAKE = 11       // the calling code made a mistake, which the text names
} nfsxdr_cause;

// Why the library failed an operation, or sent less than was asked for.
typedef struct nfsxdr_problem {
  nfsxdr_effect effect;  // what the client saw
  nfsxdr_cause cause;    // why
  uint32_t opcode;       // 0 for the COMPOUND as a whole
  uint32_t index;        // of the operation in its COMPOUND
  char text[256];        // such as "READ_PLUS (operation 2) is short: the buffer's pages ran out"
} nfsxdr_problem;

// Returns whether a read or a server has met a problem in this message. Unless `problem` is NULL,
// it describes the latest there, or that there is none.
bool nfsxdr_buffer_problem(const nfsxdr_buffer* buffer, nfsxdr_problem* problem);

#ifdef __cplusplus
}
#endif

#endif  // NFSXDR_C_PROBLEM_H_
