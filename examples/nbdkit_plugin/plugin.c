// An nbdkit plug-in that serves a file on an NFS server as a disk:
//
//   nbdkit -U disk.sock ./nbdkit-nfsxdr-plugin.so nfs://HOST/PATH
//
// nbdkit calls it from many threads, and their blocking calls overlap on the wire.
#define _POSIX_C_SOURCE 200809L
#define NBDKIT_API_VERSION 2
#define THREAD_MODEL NBDKIT_THREAD_MODEL_PARALLEL

#include <errno.h>
#include <fcntl.h>
#include <nbdkit-plugin.h>
#include <string.h>

#include "nfsxdr/remote/c.h"

static const char* url;
// One for all connections, so that a flush on any covers the writes of all.
static nfsxdr_remote* client;

static int outcome(bool ok, const nfsxdr_remote_error* error) {
  if (ok) return 0;
  if (error->number != ENOTSUP) nbdkit_error("%s: %s", url, error->text);
  nbdkit_set_error(error->number);
  return -1;
}

static int disk_config(const char* key, const char* value) {
  if (strcmp(key, "url") != 0) {
    nbdkit_error("unknown parameter %s", key);
    return -1;
  }
  url = value;
  return 0;
}

// Shows a wrong URL before nbdkit goes to the background. A client does not outlive that fork.
static int disk_get_ready(void) {
  if (url == NULL) {
    nbdkit_error("url=nfs://HOST[:PORT]/PATH is missing");
    return -1;
  }
  nfsxdr_remote_error error;
  nfsxdr_remote_info info;
  nfsxdr_remote* trial = nfsxdr_remote_create(url, NULL, &error);
  const bool ok = trial != NULL && nfsxdr_remote_stat(trial, "", &info, &error);
  nfsxdr_remote_disconnect(trial);
  return outcome(ok, &error);
}

static int disk_after_fork(void) {
  nfsxdr_remote_error error;
  client = nfsxdr_remote_create(url, NULL, &error);
  return outcome(client != NULL, &error);
}

static void disk_cleanup(void) { nfsxdr_remote_disconnect(client); }

static void* disk_open(int readonly) {
  nfsxdr_remote_error error;
  nfsxdr_remote_file* file =
      nfsxdr_remote_open(client, "", readonly ? O_RDONLY : O_RDWR, 0, &error);
  outcome(file != NULL, &error);
  return file;
}

static void disk_close(void* file) {
  nfsxdr_remote_error error;
  outcome(nfsxdr_remote_close_checked(file, &error), &error);
}

static int64_t disk_get_size(void* file) { return (int64_t)nfsxdr_remote_size(file); }

static int disk_can(void* file) {
  (void)file;
  return 1;
}

static int disk_can_fua(void* file) {
  (void)file;
  return NBDKIT_FUA_NATIVE;
}

static int disk_pread(void* file, void* memory, uint32_t size, uint64_t offset, uint32_t flags) {
  (void)flags;
  nfsxdr_remote_error error;
  size_t count = 0;
  if (!nfsxdr_remote_read(file, offset, memory, size, &count, &error))
    return outcome(false, &error);
  const nfsxdr_remote_error cut_short = {EIO, 0, "the file has become shorter"};
  return outcome(count == size, &cut_short);
}

static int disk_pwrite(void* file, const void* data, uint32_t size, uint64_t offset,
                       uint32_t flags) {
  nfsxdr_remote_error error;
  const bool ok = (flags & NBDKIT_FLAG_FUA) != 0
                      ? nfsxdr_remote_write(file, offset, data, size, &error)
                      : nfsxdr_remote_write_unstable(file, offset, data, size, &error);
  return outcome(ok, &error);
}

static int disk_flush(void* file, uint32_t flags) {
  (void)flags;
  nfsxdr_remote_error error;
  return outcome(nfsxdr_remote_flush(file, &error), &error);
}

// A trim is only a hint.
static int disk_trim(void* file, uint32_t size, uint64_t offset, uint32_t flags) {
  (void)flags;
  nfsxdr_remote_error error;
  return outcome(nfsxdr_remote_punch_hole(file, offset, size, &error) || error.number == ENOTSUP,
                 &error);
}

// After ENOTSUP, nbdkit writes the zeros.
static int disk_zero(void* file, uint32_t size, uint64_t offset, uint32_t flags) {
  nfsxdr_remote_error error;
  return outcome(nfsxdr_remote_punch_hole(file, offset, size, &error) &&
                     ((flags & NBDKIT_FLAG_MAY_TRIM) != 0 ||
                      nfsxdr_remote_allocate(file, offset, size, &error)),
                 &error);
}

static int disk_extents(void* file, uint32_t size, uint64_t offset, uint32_t flags,
                        struct nbdkit_extents* to) {
  enum { kMost = 64 };
  nfsxdr_remote_error error;
  nfsxdr_remote_extent runs[kMost];
  size_t count = 0;
  const size_t most = (flags & NBDKIT_FLAG_REQ_ONE) != 0 ? 1 : kMost;
  if (!nfsxdr_remote_extents(file, offset, size, runs, most, &count, &error))
    return outcome(false, &error);
  for (size_t i = 0; i < count; ++i) {
    const uint32_t type = runs[i].is_hole ? NBDKIT_EXTENT_HOLE | NBDKIT_EXTENT_ZERO : 0;
    if (nbdkit_add_extent(to, runs[i].offset, runs[i].length, type) != 0) return -1;
  }
  return 0;
}

static struct nbdkit_plugin plugin = {
    .name = "nfsxdr",
    .config_help = "url=nfs://HOST[:PORT]/PATH  (required) The disk image.",
    .magic_config_key = "url",
    .config = disk_config,
    .get_ready = disk_get_ready,
    .after_fork = disk_after_fork,
    .cleanup = disk_cleanup,
    .open = disk_open,
    .close = disk_close,
    .get_size = disk_get_size,
    .can_multi_conn = disk_can,
    .can_fua = disk_can_fua,
    .pread = disk_pread,
    .pwrite = disk_pwrite,
    .flush = disk_flush,
    .trim = disk_trim,
    .zero = disk_zero,
    .extents = disk_extents,
};

NBDKIT_REGISTER_PLUGIN(plugin)
