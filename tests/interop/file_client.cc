// Every call of the client's C form against a real server, beside a second client.
//
// Usage: file_client URL. The URL names a directory, in which it makes and removes "calls".
#include <fcntl.h>
#include <poll.h>
#include <sys/xattr.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "nfsxdr/remote/c.h"

namespace {

nfsxdr_remote_error error;

void Expect(bool holds, const char* what, int line) {
  if (holds) return;
  std::fprintf(stderr, "line %d: %s; the last error was: %s\n", line, what, error.text);
  std::exit(1);
}
#define EXPECT(...) Expect((__VA_ARGS__), #__VA_ARGS__, __LINE__)
#define REFUSED(expected, ...) EXPECT(!(__VA_ARGS__) && error.number == (expected))

// Whether the call worked. It may fail only if the server lacks it.
bool Has(bool worked, const char* what) {
  EXPECT(worked || error.number == ENOTSUP);
  if (!worked) std::printf("skipped, since the server has no %s\n", what);
  return worked;
}

nfsxdr_remote_file* Open(nfsxdr_remote* client, const char* path, int flags) {
  nfsxdr_remote_file* const file = nfsxdr_remote_open(client, path, flags, 0644, &error);
  EXPECT(file != nullptr);
  return file;
}

std::string Contents(nfsxdr_remote* client, const char* path) {
  nfsxdr_remote_file* const file = Open(client, path, O_RDONLY);
  std::string text(nfsxdr_remote_size(file) + 1, '?');
  size_t count = 0;
  EXPECT(nfsxdr_remote_read(file, 0, text.data(), text.size(), &count, &error));
  nfsxdr_remote_close(file);
  return text.substr(0, count);
}

void CheckNames(nfsxdr_remote* client) {
  EXPECT(nfsxdr_remote_mkdir(client, "calls/dir", 0750, &error));
  REFUSED(EEXIST, nfsxdr_remote_mkdir(client, "calls/dir", 0750, &error));
  nfsxdr_remote_file* const file = Open(client, "calls/dir/file", O_WRONLY | O_CREAT);
  EXPECT(nfsxdr_remote_write_unstable(file, 0, "text", 4, &error));
  EXPECT(nfsxdr_remote_close_checked(file, &error));
  REFUSED(ENOTEMPTY, nfsxdr_remote_remove(client, "calls/dir", &error));
  EXPECT(nfsxdr_remote_link(client, "calls/dir/file", "calls/hard", &error));
  EXPECT(nfsxdr_remote_symlink(client, "dir", "calls/to-dir", &error));
  EXPECT(nfsxdr_remote_symlink(client, "../to-dir/../to-dir/./file", "calls/dir/to-file", &error));
  EXPECT(nfsxdr_remote_symlink(client, "loop", "calls/loop", &error));
  EXPECT(Contents(client, "calls/to-dir/to-file") == "text");
  REFUSED(ELOOP, nfsxdr_remote_open(client, "calls/loop", O_RDONLY, 0, &error));
  REFUSED(ELOOP,
          nfsxdr_remote_open(client, "calls/to-dir/to-file", O_RDONLY | O_NOFOLLOW, 0, &error));
  REFUSED(EISDIR, nfsxdr_remote_open(client, "calls/to-dir", O_RDONLY, 0, &error));
  REFUSED(ENOTDIR, nfsxdr_remote_open(client, "calls/hard/x", O_RDONLY, 0, &error));
  char target[4];
  size_t count = 0;
  EXPECT(nfsxdr_remote_readlink(client, "calls/to-dir", target, 4, &count, &error) &&
         target == std::string("dir"));
  REFUSED(ERANGE, nfsxdr_remote_readlink(client, "calls/loop", target, 4, &count, &error));
  nfsxdr_remote_info info;
  EXPECT(nfsxdr_remote_stat(client, "calls/to-dir", &info, &error) && info.type == 2 &&
         (info.mode & 0777) == 0750);
  EXPECT(nfsxdr_remote_lstat(client, "calls/to-dir/to-file", &info, &error) && info.type == 5);
  EXPECT(nfsxdr_remote_rename(client, "calls/hard", "calls/to-dir/moved", &error));
  EXPECT(nfsxdr_remote_stat(client, "calls/dir/moved", &info, &error) && info.links == 2 &&
         info.id != 0);
  for (const char* path : {"dir/moved", "dir/to-file", "dir/file", "to-dir", "loop", "dir"}) {
    EXPECT(nfsxdr_remote_remove(client, (std::string("calls/") + path).c_str(), &error));
  }
}

void CheckAttributes(nfsxdr_remote* client) {
  nfsxdr_remote_close(Open(client, "calls/a", O_WRONLY | O_CREAT));
  const nfsxdr_remote_changes changes = {63, 0666, 5, 12, 34, 1000, 2000, 1, 2};
  nfsxdr_remote_info info;
  EXPECT(nfsxdr_remote_set_attributes(client, "calls/a", &changes, &error));
  EXPECT(nfsxdr_remote_stat(client, "calls/a", &info, &error));
  EXPECT(info.mode == 0666 && info.size == 5 && info.uid == 12 && info.gid == 34);
  EXPECT(info.accessed_seconds == 1000 && info.modified_seconds == 2000 &&
         info.changed_seconds > 2000);
  nfsxdr_remote_space_info space;
  EXPECT(nfsxdr_remote_space(client, "", &space, &error) && space.free_bytes != 0 &&
         space.free_bytes <= space.total_bytes);
  if (!Has(nfsxdr_remote_set_xattr(client, "calls/a", "key", "value", 5, 0, &error), "SETXATTR"))
    return;
  char text[16];
  size_t count = 0;
  REFUSED(EEXIST, nfsxdr_remote_set_xattr(client, "calls/a", "key", "", 0, XATTR_CREATE, &error));
  EXPECT(nfsxdr_remote_get_xattr(client, "calls/a", "key", text, 16, &count, &error) &&
         std::string(text, count) == "value");
  EXPECT(nfsxdr_remote_list_xattrs(client, "calls/a", text, 16, &count, &error) && count == 4 &&
         text == std::string("key"));
  EXPECT(nfsxdr_remote_remove_xattr(client, "calls/a", "key", &error));
  REFUSED(ENODATA, nfsxdr_remote_get_xattr(client, "calls/a", "key", text, 16, &count, &error));
}

void CheckData(nfsxdr_remote* client, nfsxdr_remote* other) {
  constexpr size_t kMiB = 1 << 20;
  nfsxdr_remote_file* const file = Open(client, "calls/a", O_RDWR | O_TRUNC);
  std::string model(3 * kMiB, 'x');
  // Started together, and so in order only because the client sees to it.
  int left = 4;
  const nfsxdr_remote_done done = [](void* to, size_t, const nfsxdr_remote_error* failure) {
    if (failure != nullptr) error = *failure;
    EXPECT(failure == nullptr);
    --*static_cast<int*>(to);
  };
  nfsxdr_remote_start_write_unstable(file, 0, model.data(), model.size(), done, &left);
  nfsxdr_remote_start_punch_hole(file, kMiB, kMiB, done, &left);
  nfsxdr_remote_start_write(file, 20 * kMiB, "end", 3, done, &left);
  nfsxdr_remote_start_flush(file, done, &left);
  for (pollfd watched = {nfsxdr_remote_fd(client), nfsxdr_remote_events(client), 0}; left != 0;) {
    poll(&watched, 1, nfsxdr_remote_timeout(client));
    nfsxdr_remote_service(client);
  }
  model.replace(kMiB, kMiB, kMiB, '\0').append(17 * kMiB, '\0').append("end");
  EXPECT(Contents(other, "calls/a") == model);
  nfsxdr_remote_extent extents[8];
  size_t count = 0;
  EXPECT(nfsxdr_remote_extents(file, 5, UINT64_MAX, extents, 8, &count, &error) && count == 5);
  EXPECT(extents[1].is_hole && extents[1].offset == kMiB && extents[1].length == kMiB &&
         extents[4].length == 3);

  nfsxdr_remote_file* const copy = Open(client, "calls/b", O_RDWR | O_CREAT | O_EXCL);
  EXPECT(nfsxdr_remote_write_unstable(copy, 10 * kMiB, "replaced", 8, &error));
  EXPECT(nfsxdr_remote_copy_range(copy, 0, file, 0, SIZE_MAX, &count, &error) &&
         count == model.size());
  EXPECT(Contents(other, "calls/b") == model);
  if (Has(nfsxdr_remote_clone_range(copy, kMiB, file, 0, kMiB, &error), "CLONE")) {
    EXPECT(Contents(other, "calls/b") == model.replace(kMiB, kMiB, kMiB, 'x'));
  }
  EXPECT(nfsxdr_remote_punch_hole(copy, 1, UINT64_MAX, &error));
  EXPECT(Contents(other, "calls/b") == "x" + std::string(model.size() - 1, '\0'));
  nfsxdr_remote_info info;
  EXPECT(nfsxdr_remote_truncate(copy, 0, &error) && nfsxdr_remote_allocate(copy, 0, kMiB, &error));
  EXPECT(nfsxdr_remote_fstat(copy, &info, &error) && info.size == kMiB && info.space_used >= kMiB);
  nfsxdr_remote_close(copy);
  nfsxdr_remote_close(file);
}

void CheckLocks(nfsxdr_remote* client, nfsxdr_remote* other) {
  nfsxdr_remote_file* const mine = Open(client, "calls/a", O_RDWR | O_TRUNC);
  nfsxdr_remote_file* const theirs = Open(other, "calls/a", O_RDWR);
  EXPECT(nfsxdr_remote_lock(mine, 0, 10, true, &error) &&
         nfsxdr_remote_lock(mine, 20, UINT64_MAX, false, &error));
  EXPECT(nfsxdr_remote_write_unstable(mine, 0, "locked", 6, &error) &&
         nfsxdr_remote_truncate(mine, 4, &error));
  REFUSED(EAGAIN, nfsxdr_remote_lock(theirs, 9, 1, false, &error));
  nfsxdr_remote_conflict conflict;
  EXPECT(nfsxdr_remote_test_lock(theirs, 5, 1, false, &conflict, &error) && conflict.length == 10 &&
         conflict.exclusive);
  EXPECT(nfsxdr_remote_test_lock(theirs, 25, 1, false, &conflict, &error) && conflict.length == 0);
  EXPECT(nfsxdr_remote_unlock(mine, 0, 10, &error) &&
         nfsxdr_remote_lock(theirs, 0, 10, true, &error));
  EXPECT(Contents(other, "calls/a") == "lock");
  EXPECT(nfsxdr_remote_close_checked(mine, &error) &&
         nfsxdr_remote_lock(theirs, 0, UINT64_MAX, true, &error));
  nfsxdr_remote_close(theirs);
}

}  // namespace

int main(int argc, char** argv) {
  EXPECT(argc == 2);
  nfsxdr_remote* const client =
      nfsxdr_remote_connect((argv[1] + std::string("?nconnect=3")).c_str(), nullptr, &error);
  nfsxdr_remote* const other = nfsxdr_remote_connect(argv[1], nullptr, &error);
  EXPECT(client != nullptr && other != nullptr &&
         nfsxdr_remote_mkdir(client, "calls", 0777, &error));
  CheckNames(client);
  CheckAttributes(client);
  CheckData(client, other);
  CheckLocks(client, other);
  for (const char* path : {"calls/a", "calls/b", "calls"})
    EXPECT(nfsxdr_remote_remove(client, path, &error));
  nfsxdr_remote_disconnect(other);
  nfsxdr_remote_disconnect(client);
}
