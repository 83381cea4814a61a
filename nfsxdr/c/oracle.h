// Judges the bytes that any encoder made for READ_PLUS or READ, and names the rule that they break.
// It is part of the test kit: link nfsxdr-testing-c, or the static nfsxdr-testing.
#ifndef NFSXDR_C_ORACLE_H_
#define NFSXDR_C_ORACLE_H_

#include "nfsxdr/c/base.h"

#ifdef __cplusplus
extern "C" {
#endif

// A file's content: `length` bytes from `offset` on, and zeros elsewhere.
typedef struct nfsxdr_file_image {
  uint64_t size;      // The file's size.
  uint64_t offset;    // Where `bytes` lies in the file.
  const void* bytes;  // The data, borrowed.
  size_t length;      // The number of bytes of data.
} nfsxdr_file_image;

// Values for nfsxdr_facts.flags.
enum {
  // Nothing was wrong with the file or its storage, so the only error accepted is NFS4ERR_NOTSUPP.
  NFSXDR_FORBID_ERROR = 1,
  // Rejects a success that has neither a byte nor eof, and an empty segment among others.
  NFSXDR_FORBID_EMPTY = 2
};

// What the server was asked, and what it had. By default all that the RFCs allow is accepted, which
// includes any error and a reply of no bytes. To test an encoder, set both flags.
typedef struct nfsxdr_facts {
  nfsxdr_file_image file;  // The file's content.
  uint64_t offset;         // Where the request starts.
  uint32_t count;          // The number of bytes requested.
  uint32_t flags;          // NFSXDR_FORBID_ERROR, NFSXDR_FORBID_EMPTY, both or 0.
  // The most bytes that the result may take, from its status on; 0 for any number.
  size_t budget;
  // If the file changed meanwhile: each byte, and eof, may come from either state.
  const nfsxdr_file_image* changed_file;
  // Set only by nfsxdr_scenario_facts(). It then stands for `file` and `changed_file`.
  const void* scenario_files;
  uint64_t reserved[3];  // Must be zero.
} nfsxdr_facts;

// The first fault that the oracle found, or what an accepted result said.
typedef struct nfsxdr_verdict {
  // The rule that is broken, in words and with its RFC section: a static string, or NULL.
  const char* rule;
  size_t wire_offset;      // Where the fault is in the bytes judged.
  uint64_t file_offset;    // Where the fault is in the file.
  nfsxdr_status status;    // The status of an accepted result.
  uint32_t bytes;          // How many of the requested bytes it covers.
  uint32_t data_segments;  // How many data segments it has.
  uint32_t hole_segments;  // How many holes it has.
  bool eof;                // Its eof flag.
  uint64_t reserved[4];    // Set to zero.
} nfsxdr_verdict;

// Returns whether `result_count` pieces hold a whole and right READ_PLUS4res, status first. Fills
// in `verdict` unless that is NULL. Any bytes are safe to give, and nothing is kept.
bool nfsxdr_judge_read_plus(const struct iovec* result, size_t result_count,
                            const nfsxdr_facts* facts, nfsxdr_verdict* verdict);
// The same for a READ4res.
bool nfsxdr_judge_read(const struct iovec* result, size_t result_count, const nfsxdr_facts* facts,
                       nfsxdr_verdict* verdict);

// The same for a COMPOUND4res that answers a request with this tag and one READ_PLUS or READ. The
// other operations may be SEQUENCE, PUTFH, PUTPUBFH, PUTROOTFH, LOOKUP, GETFH and GETATTR.
bool nfsxdr_judge_compound(const struct iovec* reply, size_t reply_count, const void* tag,
                           size_t tag_size, const nfsxdr_facts* facts, nfsxdr_verdict* verdict);

// The same for what a client made of a READ_PLUS4res: the bytes that it gave its caller, and its
// eof.
bool nfsxdr_judge_landing(const struct iovec* result, size_t result_count, const void* landed,
                          size_t landed_size, bool eof, const nfsxdr_facts* facts,
                          nfsxdr_verdict* verdict);

#ifdef __cplusplus
}
#endif

#endif  // NFSXDR_C_ORACLE_H_
