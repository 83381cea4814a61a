// What the parts of the C API share: opaque storage, errors, and borrowed bytes.
//
// The API allocates nothing, calls nothing back and keeps no global state. Zero every struct that
// you fill in, as an initialiser does: zero selects the default, also in fields added later.
#ifndef NFSXDR_C_BASE_H_
#define NFSXDR_C_BASE_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/uio.h>

#ifdef __cplusplus
extern "C" {
#endif

// Internal. The library's part of an object. The size is part of the ABI, and leaves room to grow.
#define NFSXDR_OPAQUE(size)    \
  union {                      \
    unsigned char bytes[size]; \
    uint64_t align_word;       \
    void* align_pointer;       \
  } opaque

// Returns the NFSXDR_VERSION of the library that is linked, which may be newer than the headers.
int nfsxdr_version(void);

// A status for the peer: an nfsstat4, as numbered on the wire. 0 is NFS4_OK.
typedef uint32_t nfsxdr_status;

// Whether a function of this library succeeded, and if not, why. Later versions may add codes.
typedef enum nfsxdr_code {
  NFSXDR_OK = 0,         // success
  NFSXDR_BAD_XDR = 1,    // bytes that are not a valid encoding
  NFSXDR_BAD_REPLY = 2,  // valid XDR that does not answer the request
  NFSXDR_NO_ROOM = 3,    // the limit, the memory or the descriptors ran out
  NFSXDR_MISUSE = 4      // a call out of order, or an argument out of range
} nfsxdr_code;

// The details of a failure. A function that takes one accepts NULL, and fills it in only when it
// fails.
typedef struct nfsxdr_error {
  nfsxdr_code code;  // what the function returned
  size_t offset;     // where the faulty item starts
  char text[256];    // such as "offset 0, rpr_eof: 7 is not a bool"; cut if longer
} nfsxdr_error;

// A range of a file.
typedef struct nfsxdr_range {
  uint64_t offset;  // of the first byte
  uint64_t length;  // in bytes
} nfsxdr_range;

// A view of part of a received message, perhaps in several fragments. It may be copied, and is
// valid while the message and its iovec array are.
typedef struct nfsxdr_bytes {
  size_t size;  // in bytes
  NFSXDR_OPAQUE(56);
} nfsxdr_bytes;

// Copies as many of the bytes as fit in `capacity` to `to`, and returns how many that was.
size_t nfsxdr_bytes_copy(const nfsxdr_bytes* bytes, void* to, size_t capacity);

// Writes one iovec for each piece of the bytes to `to`, for pwritev and the like. Returns the
// number of pieces, which is at most the message's. If that is more than `capacity`, only the first
// were written.
size_t nfsxdr_bytes_fragments(const nfsxdr_bytes* bytes, struct iovec* to, size_t capacity);

#ifdef __cplusplus
}
#endif

#endif  // NFSXDR_C_BASE_H_
