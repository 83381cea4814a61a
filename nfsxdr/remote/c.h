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

typedef struct nfsxdr_remote nfsxdr_remote;
typedef struct nfsxdr_remote_file nfsxdr_remote_file;

// A function that takes one accepts NULL, and fills it in only when it returns false or NULL.
typedef struct nfsxdr_remote_error {
  int number;       // the nearest errno; ECANCELED if a `visit` returned false
  uint32_t status;  // the server's nfsstat4, or 0 if the fault lies elsewhere
  char text[256];   // such as "OPEN: NFS4ERR_NOENT"; cut if longer
} nfsxdr_remote_error;

// Zero selects the default, and so does NULL for the whole.
typedef struct nfsxdr_remote_options {
  uint32_t timeout_ms;
  uint32_t io_size;
  uint32_t slots;
  uint64_t reserved[8];
} nfsxdr_remote_options;

typedef struct nfsxdr_remote_info {
  uint32_t type;  // an nfs_ftype4: 1 is a regular file, and 2 a directory
  uint32_t mode;
  uint64_t size;
  uint64_t space_used;
  int64_t modified_seconds;
  uint64_t reserved[8];
} nfsxdr_remote_info;

// `url` is nfs://HOST[:PORT]/PATH. Every `path` starts from it, so "" is the URL itself.
nfsxdr_remote* nfsxdr_remote_connect(const char* url, const nfsxdr_remote_options* options,
                                     nfsxdr_remote_error* error);
// Takes NULL too. Files that are open stay so, and the session ends with the last of them.
void nfsxdr_remote_disconnect(nfsxdr_remote* client);

bool nfsxdr_remote_stat(nfsxdr_remote* client, const char* path, nfsxdr_remote_info* info,
                        nfsxdr_remote_error* error);

// Calls `visit` for each entry of a directory. `info` is NULL if the server cannot give it.
bool nfsxdr_remote_list(nfsxdr_remote* client, const char* path,
                        bool (*visit)(void* context, const char* name,
                                      const nfsxdr_remote_info* info),
                        void* context, nfsxdr_remote_error* error);

// `flags` is O_RDONLY, O_WRONLY or O_RDWR, with any of O_CREAT, O_EXCL and O_TRUNC. Any other is
// EINVAL. No umask applies to `permissions`.
nfsxdr_remote_file* nfsxdr_remote_open(nfsxdr_remote* client, const char* path, int flags,
                                       uint32_t permissions, nfsxdr_remote_error* error);
// Takes NULL too. It cannot lose data, since every write has been committed.
void nfsxdr_remote_close(nfsxdr_remote_file* file);

// As of the open, and of this file's reads and writes since.
uint64_t nfsxdr_remote_size(const nfsxdr_remote_file* file);

// `*count` is less than `size` only at the end of the file.
bool nfsxdr_remote_read(nfsxdr_remote_file* file, uint64_t offset, void* memory, size_t size,
                        size_t* count, nfsxdr_remote_error* error);

// Calls `visit` for each run of the range, in order. `data` is NULL for a hole. A `length` of
// UINT64_MAX reaches to the end of the file.
bool nfsxdr_remote_walk(nfsxdr_remote_file* file, uint64_t offset, uint64_t length,
                        bool (*visit)(void* context, uint64_t offset, size_t length,
                                      const void* data),
                        void* context, nfsxdr_remote_error* error);

// After success all is on stable storage. Zeros become holes.
bool nfsxdr_remote_write(nfsxdr_remote_file* file, uint64_t offset, const void* data, size_t size,
                         nfsxdr_remote_error* error);

#ifdef __cplusplus
}
#endif

#endif  // NFSXDR_REMOTE_C_H_
