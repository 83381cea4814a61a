#include "nfsxdr/remote/c.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <new>
#include <utility>

#include "nfsxdr/remote/remote_client.h"

struct nfsxdr_remote {
  nfsxdr::RemoteClient client;
  nfsxdr::SparseReadOptions reading;
};

struct nfsxdr_remote_file {
  nfsxdr::RemoteFile file;
  nfsxdr::SparseReadOptions reading;
};

namespace nfsxdr {
namespace {

int ErrnoOf(const ClientError& error) {
  constexpr std::pair<Nfsstat4, int> kNumbers[] = {
      {Nfsstat4::kPerm, EPERM},     {Nfsstat4::kNoent, ENOENT},
      {Nfsstat4::kAccess, EACCES},  {Nfsstat4::kExist, EEXIST},
      {Nfsstat4::kNotdir, ENOTDIR}, {Nfsstat4::kIsdir, EISDIR},
      {Nfsstat4::kInval, EINVAL},   {Nfsstat4::kFbig, EFBIG},
      {Nfsstat4::kNospc, ENOSPC},   {Nfsstat4::kRofs, EROFS},
      {Nfsstat4::kDquot, EDQUOT},   {Nfsstat4::kNametoolong, ENAMETOOLONG},
      {Nfsstat4::kStale, ESTALE},   {Nfsstat4::kSymlink, ELOOP},
      {Nfsstat4::kOpenmode, EBADF}, {Nfsstat4::kNotsupp, ENOTSUP},
      {Nfsstat4::kDelay, EAGAIN},   {Nfsstat4::kGrace, EAGAIN}};
  if (error.kind == ClientError::Kind::kConnection) return ENOTCONN;
  if (error.kind == ClientError::Kind::kCancelled) return ECANCELED;
  if (error.kind == ClientError::Kind::kMisuse) return EINVAL;
  for (const auto& [status, number] : kNumbers) {
    if (status == error.status) return number;
  }
  return EIO;
}

// Runs `work`, which returns a ClientError. No exception may reach C.
template <class Work>
bool RunForC(nfsxdr_remote_error* to, Work work) {
  const auto report = [&](int number, Nfsstat4 status, const char* text) {
    if (to == nullptr) return;
    to->number = number;
    to->status = static_cast<uint32_t>(status);
    std::snprintf(to->text, sizeof to->text, "%s", text);
  };
  const auto run = [&] {
    const ClientError error = work();
    if (!error.ok()) report(ErrnoOf(error), error.status, error.message.c_str());
    return error.ok();
  };
#ifdef __cpp_exceptions
  try {
    return run();
  } catch (const std::bad_alloc&) {
    report(ENOMEM, Nfsstat4::kOk, "out of memory");
    return false;
  }
#else
  return run();
#endif
}

nfsxdr_remote_info InfoForC(const FileInfo& info) {
  return {.type = static_cast<uint32_t>(info.type),
          .mode = info.mode,
          .size = info.size,
          .space_used = info.space_used.value_or(info.size),
          .modified_seconds = info.modified.seconds,
          .reserved = {}};
}

}  // namespace
}  // namespace nfsxdr

using nfsxdr::ClientError;
using nfsxdr::RunForC;

nfsxdr_remote* nfsxdr_remote_connect(const char* url, const nfsxdr_remote_options* options,
                                     nfsxdr_remote_error* error) {
  nfsxdr_remote* made = nullptr;
  RunForC(error, [&]() -> ClientError {
    const nfsxdr_remote_options given = options != nullptr ? *options : nfsxdr_remote_options{};
    if (std::ranges::any_of(given.reserved, [](uint64_t word) { return word != 0; })) {
      return {ClientError::Kind::kMisuse, "the options' reserved members are not zero"};
    }
    nfsxdr::RemoteOptions chosen;
    if (given.timeout_ms != 0) chosen.timeout = std::chrono::milliseconds(given.timeout_ms);
    if (given.io_size != 0) chosen.session.io_size = given.io_size;
    if (given.slots != 0) chosen.session.slots = given.slots;
    auto client = nfsxdr::RemoteClient::Connect(url, chosen);
    if (!client.ok()) return client.error();
    made =
        new nfsxdr_remote{*client, {.seek = !given.no_seek, .trust_seeks = given.trust_seeks != 0}};
    return {};
  });
  return made;
}

void nfsxdr_remote_disconnect(nfsxdr_remote* client) { delete client; }

bool nfsxdr_remote_stat(nfsxdr_remote* client, const char* path, nfsxdr_remote_info* info,
                        nfsxdr_remote_error* error) {
  return RunForC(error, [&] {
    const auto found = client->client.Stat(path);
    if (found.ok()) *info = nfsxdr::InfoForC(*found);
    return found.error();
  });
}

bool nfsxdr_remote_list(nfsxdr_remote* client, const char* path,
                        bool (*visit)(void* context, const char* name,
                                      const nfsxdr_remote_info* info),
                        void* context, nfsxdr_remote_error* error) {
  return RunForC(error, [&] {
    return client->client.List(path, [&](const nfsxdr::RemoteEntry& entry) {
      const nfsxdr_remote_info info = nfsxdr::InfoForC(entry.info);
      return visit(context, entry.name.c_str(), entry.error.ok() ? &info : nullptr);
    });
  });
}

nfsxdr_remote_file* nfsxdr_remote_open(nfsxdr_remote* client, const char* path, int flags,
                                       uint32_t permissions, nfsxdr_remote_error* error) {
  using Create = nfsxdr::OpenMode::Create;
  nfsxdr_remote_file* made = nullptr;
  RunForC(error, [&]() -> ClientError {
    if ((flags & ~(O_ACCMODE | O_CREAT | O_EXCL | O_TRUNC)) != 0) {
      return {ClientError::Kind::kMisuse, "only O_CREAT, O_EXCL and O_TRUNC are supported"};
    }
    const Create create = (flags & O_EXCL) != 0 ? Create::kExclusive : Create::kIfMissing;
    auto file =
        client->client.Open(path, {.read = (flags & O_ACCMODE) != O_WRONLY,
                                   .write = (flags & O_ACCMODE) != O_RDONLY,
                                   .create = (flags & O_CREAT) != 0 ? create : Create::kNever,
                                   .permissions = permissions});
    if (!file.ok()) return file.error();
    ClientError truncated = (flags & O_TRUNC) != 0 ? file->SetSize(0) : ClientError();
    if (truncated.ok()) made = new nfsxdr_remote_file{*std::move(file), client->reading};
    return truncated;
  });
  return made;
}

void nfsxdr_remote_close(nfsxdr_remote_file* file) { delete file; }

uint64_t nfsxdr_remote_size(const nfsxdr_remote_file* file) { return file->file.info().size; }

bool nfsxdr_remote_read(nfsxdr_remote_file* file, uint64_t offset, void* memory, size_t size,
                        size_t* count, nfsxdr_remote_error* error) {
  return RunForC(error, [&] {
    const auto got =
        file->file.Read(offset, {static_cast<std::byte*>(memory), size}, file->reading);
    *count = got.ok() ? *got : 0;
    return got.error();
  });
}

bool nfsxdr_remote_walk(nfsxdr_remote_file* file, uint64_t offset, uint64_t length,
                        bool (*visit)(void* context, uint64_t offset, size_t length,
                                      const void* data),
                        void* context, nfsxdr_remote_error* error) {
  return RunForC(error, [&] {
    return file->file.ForEachRun(
        [&](const nfsxdr::Segment& run) {
          return visit(context, run.offset, run.length,
                       run.is_hole ? nullptr : (*run.data.chunks()).data());
        },
        {offset, length}, file->reading);
  });
}

bool nfsxdr_remote_write(nfsxdr_remote_file* file, uint64_t offset, const void* data, size_t size,
                         nfsxdr_remote_error* error) {
  return RunForC(error, [&] { return file->file.Write(offset, nfsxdr::Bytes(data, size)); });
}

bool nfsxdr_remote_write_sparse(nfsxdr_remote_file* file, uint64_t offset, const void* data,
                                size_t size, nfsxdr_remote_error* error) {
  return RunForC(
      error, [&] { return file->file.Write(offset, nfsxdr::Bytes(data, size), {.holes = true}); });
}
