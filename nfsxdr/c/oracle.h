// Judges the bytes that any encoder made for READ_PLUS or READ, and names the rule that they break.
// It is part of the test kit, and so of the library nfsxdr-testing.
#ifndef NFSXDR_C_ORACLE_H_
#define NFSXDR_C_ORACLE_H_

#include "nfsxdr/c/base.h"

#ifdef __cplusplus
extern "C" {
#endif

// A file's content: `length` bytes from `offset` on, and zeros elsewhere.
typedef struct nfsxdr_file_image {
  uint64_t size;
  uint64_t offset;
  const void* bytes;
  size_t length;
} nfsxdr_file_image;

enum {
  // Nothing was wrong with the file or its storage, so the only error accepted is NFS4ERR_NOTSUPP.
  NFSXDR_FORBID_ERROR = 1,
  // Rejects a success that has neither a byte nor eof, and an empty segment among others.
  NFSXDR_FORBID_EMPTY = 2
};

// What the server was asked, and what it had. By default all that the RFCs allow is accepted.
typedef struct nfsxdr_facts {
  nfsxdr_file_image file;
  uint64_t offset;
  uint32_t count;
  uint32_t flags;  // NFSXDR_FORBID_*
  size_t budget;   // the most bytes that the result may take, from its status on; 0 for any
  // If the file changed meanwhile: each byte, and eof, may come from either state.
  const nfsxdr_file_image* changed_file;
  uint64_t reserved[4];
} nfsxdr_facts;

typedef struct nfsxdr_verdict {
  // The rule that is broken, in words and with its RFC section: a static string, or NULL.
  const char* rule;
  // Where the fault is, in the bytes judged and in the file.
  size_t wire_offset;
  uint64_t file_offset;
  // What an accepted result said.
  nfsxdr_status status;
  uint32_t bytes;  // of the request
  uint32_t data_segments;
  uint32_t hole_segments;
  bool eof;
  uint64_t reserved[4];
} nfsxdr_verdict;

// Each takes a whole READ_PLUS4res or READ4res, status first, and returns whether it is right.
// `verdict` may be NULL.
bool nfsxdr_judge_read_plus(const struct iovec* result, size_t result_count,
                            const nfsxdr_facts* facts, nfsxdr_verdict* verdict);
bool nfsxdr_judge_read(const struct iovec* result, size_t result_count, const nfsxdr_facts* facts,
                       nfsxdr_verdict* verdict);

#ifdef __cplusplus
}
#endif

#endif  // NFSXDR_C_ORACLE_H_
