#include "nfsxdr/remote/c.h"

#include <fcntl.h>

#include <algorithm>
#include <utility>

#include "nfsxdr/remote/internal/c_bridge.h"

using namespace nfsxdr;                      // NOLINT(google-build-using-namespace)
using namespace nfsxdr::internal::c_client;  // NOLINT(google-build-using-namespace)

struct nfsxdr_remote {
  RemoteClient object;
  SparseReadOptions reading;
};

struct nfsxdr_remote_file {
  RemoteFile object;
  SparseReadOptions reading;
};

namespace {

nfsxdr_remote* MakeClient(decltype(RemoteClient::Create) make, const char* url,
                          const nfsxdr_remote_options* options, nfsxdr_remote_error* error) {
  nfsxdr_remote* made = nullptr;
  Block(error, [&]() -> ClientError {
    const nfsxdr_remote_options given = options != nullptr ? *options : nfsxdr_remote_options{};
    if (std::ranges::any_of(given.reserved, [](uint64_t word) { return word != 0; })) {
      return {ClientError::Kind::kMisuse, "the options' reserved members are not zero"};
    }
    RemoteOptions chosen;
    if (given.timeout_ms != 0) chosen.timeout = std::chrono::milliseconds(given.timeout_ms);
    if (given.io_size != 0) chosen.session.io_size = given.io_size;
    if (given.max_unflushed != 0) chosen.max_unflushed = given.max_unflushed;
    chosen.session.slots = given.slots;
    if (given.tls_certificate != nullptr) chosen.tls.certificate = given.tls_certificate;
    if (given.tls_key != nullptr) chosen.tls.key = given.tls_key;
    if (given.tls_ca != nullptr) chosen.tls.ca = given.tls_ca;
    auto client = make(url, chosen);
    if (!client.ok()) return client.error();
    made =
        new nfsxdr_remote{*client, {.seek = !given.no_seek, .trust_seeks = given.trust_seeks != 0}};
    return {};
  });
  return made;
}

ClientOr<OpenMode> ModeOf(int flags, uint32_t permissions) {
  using Create = OpenMode::Create;
  if ((flags & ~(O_ACCMODE | O_CREAT | O_EXCL | O_TRUNC | O_NOFOLLOW | O_CLOEXEC)) != 0) {
    return ClientError{ClientError::Kind::kMisuse,
                       "only O_CREAT, O_EXCL, O_TRUNC, O_NOFOLLOW and O_CLOEXEC are supported"};
  }
  const Create create = (flags & O_EXCL) != 0 ? Create::kExclusive : Create::kIfMissing;
  return OpenMode{.read = (flags & O_ACCMODE) != O_WRONLY,
                  .write = (flags & O_ACCMODE) != O_RDONLY,
                  .create = (flags & O_CREAT) != 0 ? create : Create::kNever,
                  .permissions = permissions,
                  .follow = (flags & O_NOFOLLOW) == 0,
                  .truncate = (flags & O_TRUNC) != 0};
}

auto IntoFile(const nfsxdr_remote& client, nfsxdr_remote_file** file) {
  return [file, reading = client.reading](RemoteFile& opened) {
    *file = new nfsxdr_remote_file{std::move(opened), reading};
    return Stored();
  };
}

using VisitEntry = bool (*)(void* context, const char* name, const nfsxdr_remote_info* info);

bool Show(const RemoteEntry& entry, VisitEntry visit, void* context) {
  const nfsxdr_remote_info info = InfoForC(entry.info);
  return visit(context, entry.name.c_str(), entry.error.ok() ? &info : nullptr);
}

}  // namespace

nfsxdr_remote* nfsxdr_remote_connect(const char* url, const nfsxdr_remote_options* options,
                                     nfsxdr_remote_error* error) {
  return MakeClient(RemoteClient::Connect, url, options, error);
}
nfsxdr_remote* nfsxdr_remote_create(const char* url, const nfsxdr_remote_options* options,
                                    nfsxdr_remote_error* error) {
  return MakeClient(RemoteClient::Create, url, options, error);
}
void nfsxdr_remote_disconnect(nfsxdr_remote* client) { delete client; }

int nfsxdr_remote_fd(const nfsxdr_remote* client) { return client->object.fd(); }
short nfsxdr_remote_events(const nfsxdr_remote* client) { return client->object.events(); }
int nfsxdr_remote_timeout(const nfsxdr_remote* client) { return client->object.timeout(); }
void nfsxdr_remote_service(nfsxdr_remote* client) { client->object.Service(); }
void nfsxdr_remote_cancel(nfsxdr_remote* client, uint64_t request) {
  client->object.Cancel(request);
}
void nfsxdr_remote_set_deadline(nfsxdr_remote* client, uint64_t request, uint32_t milliseconds) {
  client->object.SetDeadline(request, std::chrono::milliseconds(milliseconds));
}

bool nfsxdr_remote_list(nfsxdr_remote* client, const char* path, VisitEntry visit, void* context,
                        nfsxdr_remote_error* error) {
  return Block(error, [&] {
    return client->object.List(
        path, [&](const RemoteEntry& entry) { return Show(entry, visit, context); });
  });
}
uint64_t nfsxdr_remote_start_list(nfsxdr_remote* client, const char* path, VisitEntry visit,
                                  nfsxdr_remote_done done, void* context) {
  const auto show_all = [=](const std::vector<RemoteEntry>& entries) {
    const bool all = std::ranges::all_of(
        entries, [&](const RemoteEntry& entry) { return Show(entry, visit, context); });
    return all ? Stored() : Stored{.number = ECANCELED, .text = "stopped by the caller"};
  };
  return Start(
      done, context, [&](auto then) { return client->object.StartList(path, then); }, show_all);
}

nfsxdr_remote_file* nfsxdr_remote_open(nfsxdr_remote* client, const char* path, int flags,
                                       uint32_t permissions, nfsxdr_remote_error* error) {
  nfsxdr_remote_file* made = nullptr;
  const auto open = [&]() -> ClientOr<RemoteFile> {
    const ClientOr<OpenMode> mode = ModeOf(flags, permissions);
    if (!mode.ok()) return mode.error();
    return client->object.Open(path, *mode);
  };
  Block(error, open, IntoFile(*client, &made));
  return made;
}
uint64_t nfsxdr_remote_start_open(nfsxdr_remote* client, const char* path, int flags,
                                  uint32_t permissions, nfsxdr_remote_file** file,
                                  nfsxdr_remote_done done, void* context) {
  const auto open = [&](auto then) {
    const ClientOr<OpenMode> mode = ModeOf(flags, permissions);
    if (mode.ok()) return client->object.StartOpen(path, *mode, then);
    then(ClientOr<RemoteFile>(mode.error()));
    return RequestId();
  };
  return Start(done, context, open, IntoFile(*client, file));
}

bool nfsxdr_remote_close_checked(nfsxdr_remote_file* file, nfsxdr_remote_error* error) {
  const std::unique_ptr<nfsxdr_remote_file> owned(file);
  return Block(error, [&] { return file->object.Close(); });
}
void nfsxdr_remote_start_close(nfsxdr_remote_file* file, nfsxdr_remote_done done, void* context) {
  const std::unique_ptr<nfsxdr_remote_file> owned(file);
  Start(done, context, [&](auto then) {
    file->object.StartClose(then);
    return RequestId();
  });
}
void nfsxdr_remote_close(nfsxdr_remote_file* file) { delete file; }

uint64_t nfsxdr_remote_size(const nfsxdr_remote_file* file) { return file->object.info().size; }

bool nfsxdr_remote_walk(nfsxdr_remote_file* file, uint64_t offset, uint64_t length,
                        bool (*visit)(void* context, uint64_t offset, size_t length,
                                      const void* data),
                        void* context, nfsxdr_remote_error* error) {
  return Block(error, [&] {
    return file->object.ForEachRun(
        [&](const Segment& run) {
          return visit(context, run.offset, run.length,
                       run.is_hole ? nullptr : (*run.data.chunks()).data());
        },
        {offset, length}, file->reading);
  });
}

bool nfsxdr_remote_write_sparse(nfsxdr_remote_file* file, uint64_t offset, const void* data,
                                size_t size, nfsxdr_remote_error* error) {
  return Block(error,
               [&] { return file->object.Write(offset, Bytes(data, size), {.holes = true}); });
}

bool nfsxdr_remote_stat(nfsxdr_remote* client, const char* path, nfsxdr_remote_info* info,
                        nfsxdr_remote_error* error) {
  return Block(error, [&] { return client->object.Stat(path, true); }, Into(info));
}
uint64_t nfsxdr_remote_start_stat(nfsxdr_remote* client, const char* path, nfsxdr_remote_info* info,
                                  nfsxdr_remote_done done, void* context) {
  return Start(
      done, context, [&](auto then) { return client->object.StartStat(path, true, then); },
      Into(info));
}

bool nfsxdr_remote_lstat(nfsxdr_remote* client, const char* path, nfsxdr_remote_info* info,
                         nfsxdr_remote_error* error) {
  return Block(error, [&] { return client->object.Stat(path, false); }, Into(info));
}
uint64_t nfsxdr_remote_start_lstat(nfsxdr_remote* client, const char* path,
                                   nfsxdr_remote_info* info, nfsxdr_remote_done done,
                                   void* context) {
  return Start(
      done, context, [&](auto then) { return client->object.StartStat(path, false, then); },
      Into(info));
}

bool nfsxdr_remote_set_attributes(nfsxdr_remote* client, const char* path,
                                  const nfsxdr_remote_changes* changes,
                                  nfsxdr_remote_error* error) {
  return Block(error, [&] {
    return client->object.SetAttributes(path, ChangesOf(*changes),
                                        (changes->which & NFSXDR_REMOTE_NO_FOLLOW) == 0);
  });
}
uint64_t nfsxdr_remote_start_set_attributes(nfsxdr_remote* client, const char* path,
                                            const nfsxdr_remote_changes* changes,
                                            nfsxdr_remote_done done, void* context) {
  return Start(done, context, [&](auto then) {
    return client->object.StartSetAttributes(path, ChangesOf(*changes),
                                             (changes->which & NFSXDR_REMOTE_NO_FOLLOW) == 0, then);
  });
}

bool nfsxdr_remote_space(nfsxdr_remote* client, const char* path, nfsxdr_remote_space_info* space,
                         nfsxdr_remote_error* error) {
  return Block(error, [&] { return client->object.Space(path); }, Into(space));
}
uint64_t nfsxdr_remote_start_space(nfsxdr_remote* client, const char* path,
                                   nfsxdr_remote_space_info* space, nfsxdr_remote_done done,
                                   void* context) {
  return Start(
      done, context, [&](auto then) { return client->object.StartSpace(path, then); }, Into(space));
}

bool nfsxdr_remote_mkdir(nfsxdr_remote* client, const char* path, uint32_t permissions,
                         nfsxdr_remote_error* error) {
  return Block(error, [&] { return client->object.MakeDirectory(path, permissions); });
}
uint64_t nfsxdr_remote_start_mkdir(nfsxdr_remote* client, const char* path, uint32_t permissions,
                                   nfsxdr_remote_done done, void* context) {
  return Start(done, context, [&](auto then) {
    return client->object.StartMakeDirectory(path, permissions, then);
  });
}

bool nfsxdr_remote_rename(nfsxdr_remote* client, const char* from, const char* to,
                          nfsxdr_remote_error* error) {
  return Block(error, [&] { return client->object.Rename(from, to); });
}
uint64_t nfsxdr_remote_start_rename(nfsxdr_remote* client, const char* from, const char* to,
                                    nfsxdr_remote_done done, void* context) {
  return Start(done, context,
               [&](auto then) { return client->object.StartRename(from, to, then); });
}

bool nfsxdr_remote_remove(nfsxdr_remote* client, const char* path, nfsxdr_remote_error* error) {
  return Block(error, [&] { return client->object.Remove(path); });
}
uint64_t nfsxdr_remote_start_remove(nfsxdr_remote* client, const char* path,
                                    nfsxdr_remote_done done, void* context) {
  return Start(done, context, [&](auto then) { return client->object.StartRemove(path, then); });
}

bool nfsxdr_remote_link(nfsxdr_remote* client, const char* existing, const char* path,
                        nfsxdr_remote_error* error) {
  return Block(error, [&] { return client->object.Link(existing, path); });
}
uint64_t nfsxdr_remote_start_link(nfsxdr_remote* client, const char* existing, const char* path,
                                  nfsxdr_remote_done done, void* context) {
  return Start(done, context,
               [&](auto then) { return client->object.StartLink(existing, path, then); });
}

bool nfsxdr_remote_symlink(nfsxdr_remote* client, const char* target, const char* path,
                           nfsxdr_remote_error* error) {
  return Block(error, [&] { return client->object.MakeSymlink(target, path); });
}
uint64_t nfsxdr_remote_start_symlink(nfsxdr_remote* client, const char* target, const char* path,
                                     nfsxdr_remote_done done, void* context) {
  return Start(done, context,
               [&](auto then) { return client->object.StartMakeSymlink(target, path, then); });
}

bool nfsxdr_remote_readlink(nfsxdr_remote* client, const char* path, char* text, size_t size,
                            size_t* count, nfsxdr_remote_error* error) {
  return Block(error, [&] { return client->object.ReadLink(path); }, IntoText(text, size), count);
}
uint64_t nfsxdr_remote_start_readlink(nfsxdr_remote* client, const char* path, char* text,
                                      size_t size, nfsxdr_remote_done done, void* context) {
  return Start(
      done, context, [&](auto then) { return client->object.StartReadLink(path, then); },
      IntoText(text, size));
}

bool nfsxdr_remote_get_xattr(nfsxdr_remote* client, const char* path, const char* name, void* value,
                             size_t size, size_t* count, nfsxdr_remote_error* error) {
  return Block(
      error, [&] { return client->object.GetXattr(path, name); }, IntoBytes(value, size), count);
}
uint64_t nfsxdr_remote_start_get_xattr(nfsxdr_remote* client, const char* path, const char* name,
                                       void* value, size_t size, nfsxdr_remote_done done,
                                       void* context) {
  return Start(
      done, context, [&](auto then) { return client->object.StartGetXattr(path, name, then); },
      IntoBytes(value, size));
}

bool nfsxdr_remote_set_xattr(nfsxdr_remote* client, const char* path, const char* name,
                             const void* value, size_t size, int flags,
                             nfsxdr_remote_error* error) {
  return Block(error, [&] {
    return client->object.SetXattr(path, name, {static_cast<const char*>(value), size},
                                   static_cast<SetxattrOption4>(flags));
  });
}
uint64_t nfsxdr_remote_start_set_xattr(nfsxdr_remote* client, const char* path, const char* name,
                                       const void* value, size_t size, int flags,
                                       nfsxdr_remote_done done, void* context) {
  return Start(done, context, [&](auto then) {
    return client->object.StartSetXattr(path, name, {static_cast<const char*>(value), size},
                                        static_cast<SetxattrOption4>(flags), then);
  });
}

bool nfsxdr_remote_list_xattrs(nfsxdr_remote* client, const char* path, char* names, size_t size,
                               size_t* count, nfsxdr_remote_error* error) {
  return Block(
      error, [&] { return client->object.ListXattrs(path); }, IntoBytes(names, size), count);
}
uint64_t nfsxdr_remote_start_list_xattrs(nfsxdr_remote* client, const char* path, char* names,
                                         size_t size, nfsxdr_remote_done done, void* context) {
  return Start(
      done, context, [&](auto then) { return client->object.StartListXattrs(path, then); },
      IntoBytes(names, size));
}

bool nfsxdr_remote_remove_xattr(nfsxdr_remote* client, const char* path, const char* name,
                                nfsxdr_remote_error* error) {
  return Block(error, [&] { return client->object.RemoveXattr(path, name); });
}
uint64_t nfsxdr_remote_start_remove_xattr(nfsxdr_remote* client, const char* path, const char* name,
                                          nfsxdr_remote_done done, void* context) {
  return Start(done, context,
               [&](auto then) { return client->object.StartRemoveXattr(path, name, then); });
}

bool nfsxdr_remote_fstat(nfsxdr_remote_file* file, nfsxdr_remote_info* info,
                         nfsxdr_remote_error* error) {
  return Block(error, [&] { return file->object.Stat(); }, Into(info));
}
uint64_t nfsxdr_remote_start_fstat(nfsxdr_remote_file* file, nfsxdr_remote_info* info,
                                   nfsxdr_remote_done done, void* context) {
  return Start(done, context, [&](auto then) { return file->object.StartStat(then); }, Into(info));
}

bool nfsxdr_remote_fset_attributes(nfsxdr_remote_file* file, const nfsxdr_remote_changes* changes,
                                   nfsxdr_remote_error* error) {
  return Block(error, [&] { return file->object.SetAttributes(ChangesOf(*changes)); });
}
uint64_t nfsxdr_remote_start_fset_attributes(nfsxdr_remote_file* file,
                                             const nfsxdr_remote_changes* changes,
                                             nfsxdr_remote_done done, void* context) {
  return Start(done, context, [&](auto then) {
    return file->object.StartSetAttributes(ChangesOf(*changes), then);
  });
}

bool nfsxdr_remote_truncate(nfsxdr_remote_file* file, uint64_t size, nfsxdr_remote_error* error) {
  return Block(error, [&] { return file->object.SetAttributes(FileChanges{.size = size}); });
}
uint64_t nfsxdr_remote_start_truncate(nfsxdr_remote_file* file, uint64_t size,
                                      nfsxdr_remote_done done, void* context) {
  return Start(done, context, [&](auto then) {
    return file->object.StartSetAttributes(FileChanges{.size = size}, then);
  });
}

bool nfsxdr_remote_read(nfsxdr_remote_file* file, uint64_t offset, void* memory, size_t size,
                        size_t* count, nfsxdr_remote_error* error) {
  return Block(
      error,
      [&] {
        return file->object.Read(offset, {static_cast<std::byte*>(memory), size}, file->reading);
      },
      AsCount(), count);
}
uint64_t nfsxdr_remote_start_read(nfsxdr_remote_file* file, uint64_t offset, void* memory,
                                  size_t size, nfsxdr_remote_done done, void* context) {
  return Start(
      done, context,
      [&](auto then) {
        return file->object.StartRead(offset, {static_cast<std::byte*>(memory), size}, then,
                                      file->reading);
      },
      AsCount());
}

bool nfsxdr_remote_extents(nfsxdr_remote_file* file, uint64_t offset, uint64_t length,
                           nfsxdr_remote_extent* extents, size_t most, size_t* count,
                           nfsxdr_remote_error* error) {
  return Block(
      error, [&] { return file->object.Extents({offset, length}, most, file->reading); },
      Into(extents), count);
}
uint64_t nfsxdr_remote_start_extents(nfsxdr_remote_file* file, uint64_t offset, uint64_t length,
                                     nfsxdr_remote_extent* extents, size_t most,
                                     nfsxdr_remote_done done, void* context) {
  return Start(
      done, context,
      [&](auto then) {
        return file->object.StartExtents({offset, length}, most, then, file->reading);
      },
      Into(extents));
}

bool nfsxdr_remote_write(nfsxdr_remote_file* file, uint64_t offset, const void* data, size_t size,
                         nfsxdr_remote_error* error) {
  return Block(error, [&] { return file->object.Write(offset, Bytes(data, size)); });
}
uint64_t nfsxdr_remote_start_write(nfsxdr_remote_file* file, uint64_t offset, const void* data,
                                   size_t size, nfsxdr_remote_done done, void* context) {
  return Start(done, context,
               [&](auto then) { return file->object.StartWrite(offset, Bytes(data, size), then); });
}

bool nfsxdr_remote_write_unstable(nfsxdr_remote_file* file, uint64_t offset, const void* data,
                                  size_t size, nfsxdr_remote_error* error) {
  return Block(error, [&] { return file->object.WriteUnstable(offset, Bytes(data, size)); });
}
uint64_t nfsxdr_remote_start_write_unstable(nfsxdr_remote_file* file, uint64_t offset,
                                            const void* data, size_t size, nfsxdr_remote_done done,
                                            void* context) {
  return Start(done, context, [&](auto then) {
    return file->object.StartWriteUnstable(offset, Bytes(data, size), then);
  });
}

bool nfsxdr_remote_flush(nfsxdr_remote_file* file, nfsxdr_remote_error* error) {
  return Block(error, [&] { return file->object.Flush(); });
}
uint64_t nfsxdr_remote_start_flush(nfsxdr_remote_file* file, nfsxdr_remote_done done,
                                   void* context) {
  return Start(done, context, [&](auto then) { return file->object.StartFlush(then); });
}

bool nfsxdr_remote_punch_hole(nfsxdr_remote_file* file, uint64_t offset, uint64_t length,
                              nfsxdr_remote_error* error) {
  return Block(error, [&] { return file->object.PunchHole({offset, length}); });
}
uint64_t nfsxdr_remote_start_punch_hole(nfsxdr_remote_file* file, uint64_t offset, uint64_t length,
                                        nfsxdr_remote_done done, void* context) {
  return Start(done, context,
               [&](auto then) { return file->object.StartPunchHole({offset, length}, then); });
}

bool nfsxdr_remote_allocate(nfsxdr_remote_file* file, uint64_t offset, uint64_t length,
                            nfsxdr_remote_error* error) {
  return Block(error, [&] { return file->object.Allocate({offset, length}); });
}
uint64_t nfsxdr_remote_start_allocate(nfsxdr_remote_file* file, uint64_t offset, uint64_t length,
                                      nfsxdr_remote_done done, void* context) {
  return Start(done, context,
               [&](auto then) { return file->object.StartAllocate({offset, length}, then); });
}

bool nfsxdr_remote_copy_range(nfsxdr_remote_file* file, uint64_t offset,
                              const nfsxdr_remote_file* from, uint64_t from_offset, size_t length,
                              size_t* count, nfsxdr_remote_error* error) {
  return Block(
      error, [&] { return file->object.CopyRange(offset, from->object, {from_offset, length}); },
      AsCount(), count);
}
uint64_t nfsxdr_remote_start_copy_range(nfsxdr_remote_file* file, uint64_t offset,
                                        const nfsxdr_remote_file* from, uint64_t from_offset,
                                        size_t length, nfsxdr_remote_done done, void* context) {
  return Start(
      done, context,
      [&](auto then) {
        return file->object.StartCopyRange(offset, from->object, {from_offset, length}, then);
      },
      AsCount());
}

bool nfsxdr_remote_clone_range(nfsxdr_remote_file* file, uint64_t offset,
                               const nfsxdr_remote_file* from, uint64_t from_offset,
                               uint64_t length, nfsxdr_remote_error* error) {
  return Block(
      error, [&] { return file->object.CloneRange(offset, from->object, {from_offset, length}); });
}
uint64_t nfsxdr_remote_start_clone_range(nfsxdr_remote_file* file, uint64_t offset,
                                         const nfsxdr_remote_file* from, uint64_t from_offset,
                                         uint64_t length, nfsxdr_remote_done done, void* context) {
  return Start(done, context, [&](auto then) {
    return file->object.StartCloneRange(offset, from->object, {from_offset, length}, then);
  });
}

bool nfsxdr_remote_lock(nfsxdr_remote_file* file, uint64_t offset, uint64_t length, bool exclusive,
                        nfsxdr_remote_error* error) {
  return Block(error, [&] { return file->object.Lock({offset, length}, KindOf(exclusive)); });
}
uint64_t nfsxdr_remote_start_lock(nfsxdr_remote_file* file, uint64_t offset, uint64_t length,
                                  bool exclusive, nfsxdr_remote_done done, void* context) {
  return Start(done, context, [&](auto then) {
    return file->object.StartLock({offset, length}, KindOf(exclusive), then);
  });
}

bool nfsxdr_remote_unlock(nfsxdr_remote_file* file, uint64_t offset, uint64_t length,
                          nfsxdr_remote_error* error) {
  return Block(error, [&] { return file->object.Unlock({offset, length}); });
}
uint64_t nfsxdr_remote_start_unlock(nfsxdr_remote_file* file, uint64_t offset, uint64_t length,
                                    nfsxdr_remote_done done, void* context) {
  return Start(done, context,
               [&](auto then) { return file->object.StartUnlock({offset, length}, then); });
}

bool nfsxdr_remote_test_lock(nfsxdr_remote_file* file, uint64_t offset, uint64_t length,
                             bool exclusive, nfsxdr_remote_conflict* conflict,
                             nfsxdr_remote_error* error) {
  return Block(
      error, [&] { return file->object.TestLock({offset, length}, KindOf(exclusive)); },
      Into(conflict));
}
uint64_t nfsxdr_remote_start_test_lock(nfsxdr_remote_file* file, uint64_t offset, uint64_t length,
                                       bool exclusive, nfsxdr_remote_conflict* conflict,
                                       nfsxdr_remote_done done, void* context) {
  return Start(
      done, context,
      [&](auto then) {
        return file->object.StartTestLock({offset, length}, KindOf(exclusive), then);
      },
      Into(conflict));
}
