// The blocking client, for C99 and later. "nfsxdr/remote/remote_client.h" says what each call does.
//
// Unlike the codec's C API it allocates, and needs the C++ runtime: link the part `remote`.
// One thread at a time may use a client and its files.
#ifndef NFSXDR_REMOTE_C_H_
#define NFSXDR_REMOTE_C_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// A session with one server, from nfsxdr_remote_connect(). One thread at a time may use it and its
// files.
typedef struct nfsxdr_remote nfsxdr_remote;
// An open file, from nfsxdr_remote_open().
typedef struct nfsxdr_remote_file nfsxdr_remote_file;

// Why a call failed. A function that takes one accepts NULL, and fills it in only when it returns
// false or NULL.
typedef struct nfsxdr_remote_error {
  int number;       // the nearest errno; ECANCELED if a `visit` returned false
  uint32_t status;  // the server's nfsstat4, or 0 if the fault lies elsewhere
  char text[256];   // such as "OPEN: NFS4ERR_NOENT"; cut if longer
} nfsxdr_remote_error;

// Settings for a client. Zero selects a member's default, and NULL all of them.
typedef struct nfsxdr_remote_options {
  uint32_t timeout_ms;   // how long the server may keep silent; by default 30 s
  uint32_t io_size;      // the largest read or write in one call; by default 1 MiB
  uint32_t slots;        // the most calls in flight; by default 8
  bool no_seek;          // reads use no SEEK
  uint64_t trust_seeks;  // if 1, holes that SEEK names are believed without proof
  uint64_t reserved[7];  // must be zero, or connecting fails with EINVAL
} nfsxdr_remote_options;

// The attributes of a file.
typedef struct nfsxdr_remote_info {
  uint32_t type;             // an nfs_ftype4: 1 is a regular file, and 2 a directory
  uint32_t mode;             // the permission bits
  uint64_t size;             // in bytes
  uint64_t space_used;       // bytes of storage; `size` if the server does not say
  int64_t modified_seconds;  // when the data last changed, since 1970
  uint64_t reserved[8];      // for later versions
} nfsxdr_remote_info;

// Connects to `url`, which is nfs://HOST[:PORT]/PATH, and makes a session. Every `path` below
// starts from that PATH, so "" is the URL itself. Returns a client for nfsxdr_remote_disconnect()
// to free, or NULL on failure.
nfsxdr_remote* nfsxdr_remote_connect(const char* url, const nfsxdr_remote_options* options,
                                     nfsxdr_remote_error* error);
// Frees a client; NULL is allowed. Its open files stay usable, and the session ends with the last
// of them.
void nfsxdr_remote_disconnect(nfsxdr_remote* client);

// Sets `*info` to the attributes of `path`. Returns false on failure.
bool nfsxdr_remote_stat(nfsxdr_remote* client, const char* path, nfsxdr_remote_info* info,
                        nfsxdr_remote_error* error);

// Calls `visit` for each entry of a directory. `name` and `info` are valid only during that call,
// and `info` is NULL if the server cannot give it. Returns false on failure, or if `visit` does.
bool nfsxdr_remote_list(nfsxdr_remote* client, const char* path,
                        bool (*visit)(void* context, const char* name,
                                      const nfsxdr_remote_info* info),
                        void* context, nfsxdr_remote_error* error);

// Opens a file, for nfsxdr_remote_close() to free. `flags` is O_RDONLY, O_WRONLY or O_RDWR, with
// any of O_CREAT, O_EXCL and O_TRUNC; any other is EINVAL. No umask applies to `permissions`.
// Returns NULL on failure.
nfsxdr_remote_file* nfsxdr_remote_open(nfsxdr_remote* client, const char* path, int flags,
                                       uint32_t permissions, nfsxdr_remote_error* error);
// Closes and frees a file; NULL is allowed. It cannot lose data, since every write has been
// committed.
void nfsxdr_remote_close(nfsxdr_remote_file* file);

// Returns the file's size as of the open, and of this file's reads and writes since. It sends no
// call.
uint64_t nfsxdr_remote_size(const nfsxdr_remote_file* file);

// Reads up to `size` bytes at `offset` into `memory`, and sets `*count`, which is less only at the
// end of the file. Returns false on failure, and `memory` may then hold anything.
bool nfsxdr_remote_read(nfsxdr_remote_file* file, uint64_t offset, void* memory, size_t size,
                        size_t* count, nfsxdr_remote_error* error);

// Calls `visit` for each run of data or hole in the range, in order. `data` is NULL for a hole, and
// valid only during that call. A `length` of UINT64_MAX reaches to the end of the file. Returns
// false on failure, or if `visit` does.
bool nfsxdr_remote_walk(nfsxdr_remote_file* file, uint64_t offset, uint64_t length,
                        bool (*visit)(void* context, uint64_t offset, size_t length,
                                      const void* data),
                        void* context, nfsxdr_remote_error* error);

// Writes `data` at `offset`, as pwrite does. After true, all of it is on stable storage. After
// false, any part may have been written.
bool nfsxdr_remote_write(nfsxdr_remote_file* file, uint64_t offset, const void* data, size_t size,
                         nfsxdr_remote_error* error);
// The same, but long runs of zeros become holes, which frees their storage.
bool nfsxdr_remote_write_sparse(nfsxdr_remote_file* file, uint64_t offset, const void* data,
                                size_t size, nfsxdr_remote_error* error);

#ifdef __cplusplus
}
#endif

#endif  // NFSXDR_REMOTE_C_H_
