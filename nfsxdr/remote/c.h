// The client, for C99 and later. "nfsxdr/remote/remote_client.h" says more of each call.
//
// nfsxdr_remote_X() blocks, and returns false on failure. nfsxdr_remote_start_X() returns at once,
// with a number for nfsxdr_remote_cancel(), and `done` is called later: once, from
// nfsxdr_remote_service(). Until then it borrows the data of a write, and whatever it is to fill
// in. If `flags` are wrong or memory runs out, it calls `done` itself and returns 0.
//
// Any number of threads may use a client and its files. Link the shared library `remote-c`.
#ifndef NFSXDR_REMOTE_C_H_
#define NFSXDR_REMOTE_C_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// A session with one server, from nfsxdr_remote_connect().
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

// The end of a request. `error` is NULL if it succeeded, and valid only during this call. `count`
// is what the blocking form puts in `*count`, or else 0. It may make any call.
typedef void (*nfsxdr_remote_done)(void* context, size_t count, const nfsxdr_remote_error* error);

// Settings for a client. Zero selects a member's default, and NULL all of them.
typedef struct nfsxdr_remote_options {
  uint32_t timeout_ms;          // how long the server may keep silent; by default 30 s
  uint32_t io_size;             // the largest read or write in one call; by default 1 MiB
  uint32_t slots;               // the most calls in flight; by default 64
  bool no_seek;                 // reads use no SEEK
  uint64_t trust_seeks;         // if 1, holes that SEEK names are believed without proof
  uint64_t max_unflushed;       // bytes for copies of unstable writes; by default 64 MiB
  const char* tls_certificate;  // the path of the client's own, in PEM; by default none
  const char* tls_key;          // of its key
  const char* tls_ca;           // of the authorities for the server's; by default the system's
  uint64_t reserved[3];         // must be zero, or connecting fails with EINVAL
} nfsxdr_remote_options;

// The attributes of a file.
typedef struct nfsxdr_remote_info {
  uint32_t type;                  // an nfs_ftype4: 1 is a regular file, and 2 a directory
  uint32_t mode;                  // the permission bits
  uint64_t size;                  // in bytes
  uint64_t space_used;            // bytes of storage; `size` if the server does not say
  int64_t modified_seconds;       // when the data last changed, since 1970
  int64_t accessed_seconds;       // when it was last read
  int64_t changed_seconds;        // when the data or an attribute last changed
  uint32_t modified_nanoseconds;  // within that second
  uint32_t accessed_nanoseconds;  // likewise
  uint32_t changed_nanoseconds;   // likewise
  uint32_t links;                 // how many names it has
  uint32_t uid;                   // 65534 if the server gives a name and no number
  uint32_t gid;                   // likewise
  uint64_t id;                    // its inode number
  uint64_t file_system;           // within which `id` is unique
  uint32_t device_major;          // if it is a device
  uint32_t device_minor;          // likewise
} nfsxdr_remote_info;

// The bits of nfsxdr_remote_changes' `which`.
enum {
  NFSXDR_REMOTE_SET_SIZE = 1,       // use `size`
  NFSXDR_REMOTE_SET_MODE = 2,       // use `mode`
  NFSXDR_REMOTE_SET_UID = 4,        // use `uid`
  NFSXDR_REMOTE_SET_GID = 8,        // use `gid`
  NFSXDR_REMOTE_SET_ACCESSED = 16,  // use the time of access
  NFSXDR_REMOTE_SET_MODIFIED = 32,  // use the time of modification
  NFSXDR_REMOTE_NO_FOLLOW = 64      // change a symbolic link itself
};

// Attributes to set.
typedef struct nfsxdr_remote_changes {
  uint32_t which;                 // the members that count
  uint32_t mode;                  // the permission bits
  uint64_t size;                  // truncates or extends the file
  uint32_t uid;                   // the owner
  uint32_t gid;                   // the group
  int64_t accessed_seconds;       // since 1970
  int64_t modified_seconds;       // likewise
  uint32_t accessed_nanoseconds;  // UINT32_MAX makes the time the server's present
  uint32_t modified_nanoseconds;  // likewise
} nfsxdr_remote_changes;

// The room in a file system. What the server does not tell is 0.
typedef struct nfsxdr_remote_space_info {
  uint64_t total_bytes;      // its size
  uint64_t free_bytes;       // what is not in use
  uint64_t available_bytes;  // what this user may still take
  uint64_t total_files;      // the same three for the number of files
  uint64_t free_files;       // not in use
  uint64_t available_files;  // for this user
  uint64_t max_name;         // the longest name, in bytes
} nfsxdr_remote_space_info;

// A run of a file that is all data, or all hole.
typedef struct nfsxdr_remote_extent {
  uint64_t offset;  // of its first byte
  uint64_t length;  // never 0
  bool is_hole;     // data may hold zeros too
} nfsxdr_remote_extent;

// A lock that is in the way of another.
typedef struct nfsxdr_remote_conflict {
  uint64_t offset;  // of its first byte
  uint64_t length;  // 0 if there is no such lock
  bool exclusive;   // or else shared
} nfsxdr_remote_conflict;

// Connects to `url`, which is nfs://HOST[:PORT]/PATH, and makes a session. Every `path` below
// starts from that PATH, so "" is the URL itself. Returns a client for nfsxdr_remote_disconnect()
// to free, or NULL on failure.
nfsxdr_remote* nfsxdr_remote_connect(const char* url, const nfsxdr_remote_options* options,
                                     nfsxdr_remote_error* error);
// The same, but the first request connects. It blocks only to look up a HOST that is a name.
nfsxdr_remote* nfsxdr_remote_create(const char* url, const nfsxdr_remote_options* options,
                                    nfsxdr_remote_error* error);
// Frees a client; NULL is allowed. Its open files stay usable. The last of them all to go waits for
// every request, runs the callbacks that are left, and ends the session.
void nfsxdr_remote_disconnect(nfsxdr_remote* client);

// The descriptor for your loop to watch. It stays the same for the client's life.
int nfsxdr_remote_fd(const nfsxdr_remote* client);
// What to watch it for: always POLLIN.
short nfsxdr_remote_events(const nfsxdr_remote* client);
// The milliseconds until nfsxdr_remote_service() is due, or -1. The descriptor also becomes ready
// by then.
int nfsxdr_remote_timeout(const nfsxdr_remote* client);
// Sends, receives and runs the callbacks that are due. It never blocks.
void nfsxdr_remote_service(nfsxdr_remote* client);
// Ends a request with ECANCELED, unless it has ended already. It may have run in part or whole.
void nfsxdr_remote_cancel(nfsxdr_remote* client, uint64_t request);
// Has a request cancelled, with ETIMEDOUT, unless it ends within so many milliseconds from now.
void nfsxdr_remote_set_deadline(nfsxdr_remote* client, uint64_t request, uint32_t milliseconds);

// nfsxdr_remote_stat() and nfsxdr_remote_start_stat() set `*info` to the attributes of `path`.
bool nfsxdr_remote_stat(nfsxdr_remote* client, const char* path, nfsxdr_remote_info* info,
                        nfsxdr_remote_error* error);
uint64_t nfsxdr_remote_start_stat(nfsxdr_remote* client, const char* path, nfsxdr_remote_info* info,
                                  nfsxdr_remote_done done, void* context);
// nfsxdr_remote_lstat() and nfsxdr_remote_start_lstat() do so without following a symbolic link
// that `path` ends in.
bool nfsxdr_remote_lstat(nfsxdr_remote* client, const char* path, nfsxdr_remote_info* info,
                         nfsxdr_remote_error* error);
uint64_t nfsxdr_remote_start_lstat(nfsxdr_remote* client, const char* path,
                                   nfsxdr_remote_info* info, nfsxdr_remote_done done,
                                   void* context);
// nfsxdr_remote_set_attributes() and nfsxdr_remote_start_set_attributes() change the size, mode,
// owner or times of `path`.
bool nfsxdr_remote_set_attributes(nfsxdr_remote* client, const char* path,
                                  const nfsxdr_remote_changes* changes, nfsxdr_remote_error* error);
uint64_t nfsxdr_remote_start_set_attributes(nfsxdr_remote* client, const char* path,
                                            const nfsxdr_remote_changes* changes,
                                            nfsxdr_remote_done done, void* context);
// nfsxdr_remote_space() and nfsxdr_remote_start_space() set `*space` to the room in the file system
// of `path`.
bool nfsxdr_remote_space(nfsxdr_remote* client, const char* path, nfsxdr_remote_space_info* space,
                         nfsxdr_remote_error* error);
uint64_t nfsxdr_remote_start_space(nfsxdr_remote* client, const char* path,
                                   nfsxdr_remote_space_info* space, nfsxdr_remote_done done,
                                   void* context);
// nfsxdr_remote_mkdir() and nfsxdr_remote_start_mkdir() make one directory. No umask applies.
bool nfsxdr_remote_mkdir(nfsxdr_remote* client, const char* path, uint32_t permissions,
                         nfsxdr_remote_error* error);
uint64_t nfsxdr_remote_start_mkdir(nfsxdr_remote* client, const char* path, uint32_t permissions,
                                   nfsxdr_remote_done done, void* context);
// nfsxdr_remote_rename() and nfsxdr_remote_start_rename() rename `from`, and replace any file at
// `to`.
bool nfsxdr_remote_rename(nfsxdr_remote* client, const char* from, const char* to,
                          nfsxdr_remote_error* error);
uint64_t nfsxdr_remote_start_rename(nfsxdr_remote* client, const char* from, const char* to,
                                    nfsxdr_remote_done done, void* context);
// nfsxdr_remote_remove() and nfsxdr_remote_start_remove() remove a file, a symbolic link or an
// empty directory.
bool nfsxdr_remote_remove(nfsxdr_remote* client, const char* path, nfsxdr_remote_error* error);
uint64_t nfsxdr_remote_start_remove(nfsxdr_remote* client, const char* path,
                                    nfsxdr_remote_done done, void* context);
// nfsxdr_remote_link() and nfsxdr_remote_start_link() give the file `existing` the further name
// `path`.
bool nfsxdr_remote_link(nfsxdr_remote* client, const char* existing, const char* path,
                        nfsxdr_remote_error* error);
uint64_t nfsxdr_remote_start_link(nfsxdr_remote* client, const char* existing, const char* path,
                                  nfsxdr_remote_done done, void* context);
// nfsxdr_remote_symlink() and nfsxdr_remote_start_symlink() make `path` a symbolic link that holds
// `target`.
bool nfsxdr_remote_symlink(nfsxdr_remote* client, const char* target, const char* path,
                           nfsxdr_remote_error* error);
uint64_t nfsxdr_remote_start_symlink(nfsxdr_remote* client, const char* target, const char* path,
                                     nfsxdr_remote_done done, void* context);
// nfsxdr_remote_readlink() and nfsxdr_remote_start_readlink() put what a symbolic link holds in
// `text`, with a zero byte after it, which the count leaves out. ERANGE if `size` is too small.
bool nfsxdr_remote_readlink(nfsxdr_remote* client, const char* path, char* text, size_t size,
                            size_t* count, nfsxdr_remote_error* error);
uint64_t nfsxdr_remote_start_readlink(nfsxdr_remote* client, const char* path, char* text,
                                      size_t size, nfsxdr_remote_done done, void* context);
// nfsxdr_remote_get_xattr() and nfsxdr_remote_start_get_xattr() put an extended attribute in
// `value`. `name` has no "user." before it. With a `size` of 0 they only count; ERANGE if another
// is too small.
bool nfsxdr_remote_get_xattr(nfsxdr_remote* client, const char* path, const char* name, void* value,
                             size_t size, size_t* count, nfsxdr_remote_error* error);
uint64_t nfsxdr_remote_start_get_xattr(nfsxdr_remote* client, const char* path, const char* name,
                                       void* value, size_t size, nfsxdr_remote_done done,
                                       void* context);
// nfsxdr_remote_set_xattr() and nfsxdr_remote_start_set_xattr() set one. `flags` is 0, XATTR_CREATE
// or XATTR_REPLACE.
bool nfsxdr_remote_set_xattr(nfsxdr_remote* client, const char* path, const char* name,
                             const void* value, size_t size, int flags, nfsxdr_remote_error* error);
uint64_t nfsxdr_remote_start_set_xattr(nfsxdr_remote* client, const char* path, const char* name,
                                       const void* value, size_t size, int flags,
                                       nfsxdr_remote_done done, void* context);
// nfsxdr_remote_list_xattrs() and nfsxdr_remote_start_list_xattrs() put their names in `names`,
// each with a zero byte after it. `size` is as for a value.
bool nfsxdr_remote_list_xattrs(nfsxdr_remote* client, const char* path, char* names, size_t size,
                               size_t* count, nfsxdr_remote_error* error);
uint64_t nfsxdr_remote_start_list_xattrs(nfsxdr_remote* client, const char* path, char* names,
                                         size_t size, nfsxdr_remote_done done, void* context);
// nfsxdr_remote_remove_xattr() and nfsxdr_remote_start_remove_xattr() remove one.
bool nfsxdr_remote_remove_xattr(nfsxdr_remote* client, const char* path, const char* name,
                                nfsxdr_remote_error* error);
uint64_t nfsxdr_remote_start_remove_xattr(nfsxdr_remote* client, const char* path, const char* name,
                                          nfsxdr_remote_done done, void* context);

// Calls `visit` for each entry of a directory. `name` and `info` are valid only during that call,
// and `info` is NULL if the server cannot give it. Returns false on failure, or if `visit` does.
bool nfsxdr_remote_list(nfsxdr_remote* client, const char* path,
                        bool (*visit)(void* context, const char* name,
                                      const nfsxdr_remote_info* info),
                        void* context, nfsxdr_remote_error* error);
// The same. `visit` is called for all entries just before `done`, with the same `context`.
uint64_t nfsxdr_remote_start_list(nfsxdr_remote* client, const char* path,
                                  bool (*visit)(void* context, const char* name,
                                                const nfsxdr_remote_info* info),
                                  nfsxdr_remote_done done, void* context);

// Opens a file, for nfsxdr_remote_close() to free. `flags` is O_RDONLY, O_WRONLY or O_RDWR, with
// any of O_CREAT, O_EXCL, O_TRUNC, O_NOFOLLOW and O_CLOEXEC; any other is EINVAL. No umask applies
// to `permissions`. Returns NULL on failure.
nfsxdr_remote_file* nfsxdr_remote_open(nfsxdr_remote* client, const char* path, int flags,
                                       uint32_t permissions, nfsxdr_remote_error* error);
// The same. It sets `*file` just before `done`, if it succeeds.
uint64_t nfsxdr_remote_start_open(nfsxdr_remote* client, const char* path, int flags,
                                  uint32_t permissions, nfsxdr_remote_file** file,
                                  nfsxdr_remote_done done, void* context);
// nfsxdr_remote_close_checked() and nfsxdr_remote_start_close() wait for the file's requests, and
// flush, unlock, close and free it. They fail only if writes may be lost, and free it even then.
bool nfsxdr_remote_close_checked(nfsxdr_remote_file* file, nfsxdr_remote_error* error);
void nfsxdr_remote_start_close(nfsxdr_remote_file* file, nfsxdr_remote_done done, void* context);
// The same, but NULL is allowed, and an error goes to standard error.
void nfsxdr_remote_close(nfsxdr_remote_file* file);

// Returns the file's size as of the open, and of this file's reads and writes since. It sends no
// call.
uint64_t nfsxdr_remote_size(const nfsxdr_remote_file* file);

// nfsxdr_remote_fstat() and nfsxdr_remote_start_fstat() set `*info` to the attributes that the file
// has now.
bool nfsxdr_remote_fstat(nfsxdr_remote_file* file, nfsxdr_remote_info* info,
                         nfsxdr_remote_error* error);
uint64_t nfsxdr_remote_start_fstat(nfsxdr_remote_file* file, nfsxdr_remote_info* info,
                                   nfsxdr_remote_done done, void* context);
// nfsxdr_remote_fset_attributes() and nfsxdr_remote_start_fset_attributes() flush, and change the
// size, mode, owner or times.
bool nfsxdr_remote_fset_attributes(nfsxdr_remote_file* file, const nfsxdr_remote_changes* changes,
                                   nfsxdr_remote_error* error);
uint64_t nfsxdr_remote_start_fset_attributes(nfsxdr_remote_file* file,
                                             const nfsxdr_remote_changes* changes,
                                             nfsxdr_remote_done done, void* context);
// nfsxdr_remote_truncate() and nfsxdr_remote_start_truncate() change only the size.
bool nfsxdr_remote_truncate(nfsxdr_remote_file* file, uint64_t size, nfsxdr_remote_error* error);
uint64_t nfsxdr_remote_start_truncate(nfsxdr_remote_file* file, uint64_t size,
                                      nfsxdr_remote_done done, void* context);
// nfsxdr_remote_read() and nfsxdr_remote_start_read() read up to `size` bytes at `offset` into
// `memory`. The count is less only at the end of the file. After a failure `memory` may hold
// anything.
bool nfsxdr_remote_read(nfsxdr_remote_file* file, uint64_t offset, void* memory, size_t size,
                        size_t* count, nfsxdr_remote_error* error);
uint64_t nfsxdr_remote_start_read(nfsxdr_remote_file* file, uint64_t offset, void* memory,
                                  size_t size, nfsxdr_remote_done done, void* context);
// nfsxdr_remote_extents() and nfsxdr_remote_start_extents() put the first runs of data and holes of
// the range in `extents`, up to the end of the file, and count them.
bool nfsxdr_remote_extents(nfsxdr_remote_file* file, uint64_t offset, uint64_t length,
                           nfsxdr_remote_extent* extents, size_t most, size_t* count,
                           nfsxdr_remote_error* error);
uint64_t nfsxdr_remote_start_extents(nfsxdr_remote_file* file, uint64_t offset, uint64_t length,
                                     nfsxdr_remote_extent* extents, size_t most,
                                     nfsxdr_remote_done done, void* context);
// nfsxdr_remote_write() and nfsxdr_remote_start_write() write `data` at `offset`, as pwrite does,
// to stable storage. After a failure any part may have been written.
bool nfsxdr_remote_write(nfsxdr_remote_file* file, uint64_t offset, const void* data, size_t size,
                         nfsxdr_remote_error* error);
uint64_t nfsxdr_remote_start_write(nfsxdr_remote_file* file, uint64_t offset, const void* data,
                                   size_t size, nfsxdr_remote_done done, void* context);
// nfsxdr_remote_write_unstable() and nfsxdr_remote_start_write_unstable() end as soon as the server
// has the data. The client keeps a copy until it is flushed.
bool nfsxdr_remote_write_unstable(nfsxdr_remote_file* file, uint64_t offset, const void* data,
                                  size_t size, nfsxdr_remote_error* error);
uint64_t nfsxdr_remote_start_write_unstable(nfsxdr_remote_file* file, uint64_t offset,
                                            const void* data, size_t size, nfsxdr_remote_done done,
                                            void* context);
// nfsxdr_remote_flush() and nfsxdr_remote_start_flush() put the writes that were started before on
// stable storage. Once any is lost, every later flush fails.
bool nfsxdr_remote_flush(nfsxdr_remote_file* file, nfsxdr_remote_error* error);
uint64_t nfsxdr_remote_start_flush(nfsxdr_remote_file* file, nfsxdr_remote_done done,
                                   void* context);
// nfsxdr_remote_punch_hole() and nfsxdr_remote_start_punch_hole() make the range read as zeros, and
// free its storage.
bool nfsxdr_remote_punch_hole(nfsxdr_remote_file* file, uint64_t offset, uint64_t length,
                              nfsxdr_remote_error* error);
uint64_t nfsxdr_remote_start_punch_hole(nfsxdr_remote_file* file, uint64_t offset, uint64_t length,
                                        nfsxdr_remote_done done, void* context);
// nfsxdr_remote_allocate() and nfsxdr_remote_start_allocate() reserve storage for the range, and
// extend the file to its end.
bool nfsxdr_remote_allocate(nfsxdr_remote_file* file, uint64_t offset, uint64_t length,
                            nfsxdr_remote_error* error);
uint64_t nfsxdr_remote_start_allocate(nfsxdr_remote_file* file, uint64_t offset, uint64_t length,
                                      nfsxdr_remote_done done, void* context);
// nfsxdr_remote_copy_range() and nfsxdr_remote_start_copy_range() copy a range of `from`, a file of
// the same client, to `offset`. The count is less only at the end of `from`.
bool nfsxdr_remote_copy_range(nfsxdr_remote_file* file, uint64_t offset,
                              const nfsxdr_remote_file* from, uint64_t from_offset, size_t length,
                              size_t* count, nfsxdr_remote_error* error);
uint64_t nfsxdr_remote_start_copy_range(nfsxdr_remote_file* file, uint64_t offset,
                                        const nfsxdr_remote_file* from, uint64_t from_offset,
                                        size_t length, nfsxdr_remote_done done, void* context);
// nfsxdr_remote_clone_range() and nfsxdr_remote_start_clone_range() do the same by sharing blocks,
// or fail.
bool nfsxdr_remote_clone_range(nfsxdr_remote_file* file, uint64_t offset,
                               const nfsxdr_remote_file* from, uint64_t from_offset,
                               uint64_t length, nfsxdr_remote_error* error);
uint64_t nfsxdr_remote_start_clone_range(nfsxdr_remote_file* file, uint64_t offset,
                                         const nfsxdr_remote_file* from, uint64_t from_offset,
                                         uint64_t length, nfsxdr_remote_done done, void* context);
// nfsxdr_remote_lock() and nfsxdr_remote_start_lock() lock the range; a `length` of UINT64_MAX
// reaches past any end. EAGAIN if the lock of another is in the way. If a lock is lost, I/O fails
// with EIO until all are unlocked.
bool nfsxdr_remote_lock(nfsxdr_remote_file* file, uint64_t offset, uint64_t length, bool exclusive,
                        nfsxdr_remote_error* error);
uint64_t nfsxdr_remote_start_lock(nfsxdr_remote_file* file, uint64_t offset, uint64_t length,
                                  bool exclusive, nfsxdr_remote_done done, void* context);
// nfsxdr_remote_unlock() and nfsxdr_remote_start_unlock() flush, and unlock the range even if that
// fails.
bool nfsxdr_remote_unlock(nfsxdr_remote_file* file, uint64_t offset, uint64_t length,
                          nfsxdr_remote_error* error);
uint64_t nfsxdr_remote_start_unlock(nfsxdr_remote_file* file, uint64_t offset, uint64_t length,
                                    nfsxdr_remote_done done, void* context);
// nfsxdr_remote_test_lock() and nfsxdr_remote_start_test_lock() set `*conflict` to a lock that
// would be in the way.
bool nfsxdr_remote_test_lock(nfsxdr_remote_file* file, uint64_t offset, uint64_t length,
                             bool exclusive, nfsxdr_remote_conflict* conflict,
                             nfsxdr_remote_error* error);
uint64_t nfsxdr_remote_start_test_lock(nfsxdr_remote_file* file, uint64_t offset, uint64_t length,
                                       bool exclusive, nfsxdr_remote_conflict* conflict,
                                       nfsxdr_remote_done done, void* context);

// Calls `visit` for each run of data or hole in the range, in order. `data` is NULL for a hole, and
// valid only during that call. A `length` of UINT64_MAX reaches to the end of the file. Returns
// false on failure, or if `visit` does.
bool nfsxdr_remote_walk(nfsxdr_remote_file* file, uint64_t offset, uint64_t length,
                        bool (*visit)(void* context, uint64_t offset, size_t length,
                                      const void* data),
                        void* context, nfsxdr_remote_error* error);

// As nfsxdr_remote_write(), but long runs of zeros become holes, which frees their storage.
bool nfsxdr_remote_write_sparse(nfsxdr_remote_file* file, uint64_t offset, const void* data,
                                size_t size, nfsxdr_remote_error* error);

#ifdef __cplusplus
}
#endif

#endif  // NFSXDR_REMOTE_C_H_
