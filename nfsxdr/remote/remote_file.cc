#include <cstdio>
#include <optional>
#include <string>
#include <utility>

#include "nfsxdr/remote/internal/link.h"
#include "nfsxdr/remote/internal/operations.h"
#include "nfsxdr/remote/internal/pnfs/layout_io.h"
#include "nfsxdr/remote/remote_client.h"

namespace nfsxdr {

namespace remote = internal::remote;
namespace op = remote::op;

namespace {

template <class Reader>
ClientError ShowRuns(remote::RemoteLink& link, remote::RemoteLink::Lock& lock, Reader& reader,
                     const std::function<bool(const Segment&)>& visit) {
  const std::function<bool()> can_go_on = [&] { return reader.has_runs() || !reader.busy(); };
  const std::function<void()> interrupt = [&] { reader.Cancel(remote::Interruption()); };
  const std::function<void()> stop = [&] {
    if (!lock) lock.lock();
    if (!reader.busy()) return;
    reader.Cancel({ClientError::Kind::kCancelled, "stopped by the caller"});
    link.Await(lock, can_go_on);
  };
  // Also if `visit` throws, no read may stay in flight.
  struct Ending {
    ~Ending() { stop(); }
    const std::function<void()>& stop;
  } ending = {stop};

  while (reader.busy()) {
    if (link.interrupted()) interrupt();
    const std::optional<Segment> run = reader.Next();
    if (!run) {
      link.Await(lock, can_go_on, interrupt);
      continue;
    }
    link.Changed();
    lock.unlock();
    const bool goes_on = visit(*run);
    lock.lock();
    if (!goes_on) stop();
  }
  link.engine.read_stats = reader.stats();
  return link.transport.Explain(reader.error());
}

}  // namespace

ClientOr<RemoteFile> RemoteFile::Open(std::string_view url, const OpenMode& mode,
                                      const RemoteOptions& options) {
  ClientOr<RemoteClient> client = RemoteClient::Create(url, options);
  if (!client.ok()) return client.error();
  return client->Open("", mode);
}

RemoteFile::RemoteFile(RemoteClient client, std::shared_ptr<remote::OpenFile> file)
    : client_(std::move(client)), file_(std::move(file)) {}

RemoteFile& RemoteFile::operator=(RemoteFile&& other) noexcept {
  RemoteFile taken(std::move(other));
  std::swap(client_, taken.client_);
  std::swap(file_, taken.file_);
  return *this;
}

RemoteFile::~RemoteFile() {
  if (file_ == nullptr) return;
  auto lock = link().Acquire();
  const bool must_close = !file_->close_was_asked;
  lock.unlock();
  if (const ClientError error = must_close ? Close() : ClientError(); !error.ok()) {
    if (link().options.on_lost_writes) {
      link().options.on_lost_writes(error);
    } else {
      std::fprintf(stderr, "nfsxdr: closing a file: %s\n", error.message.c_str());
    }
  }
  lock.lock();
  file_.reset();
}

// A server that has been given up is not waited for all over again, unless there is data for it.
ClientError RemoteFile::Close() {
  auto lock = link().Acquire();
  file_->close_was_asked = true;
  const bool asks_server = link().transport.connected();
  lock.unlock();
  return link().Run(op::Close(file_, asks_server));
}

void RemoteFile::StartClose(OnDone<> done) {
  const auto lock = link().Acquire();
  file_->close_was_asked = true;
  link().Start(op::Close(file_), std::move(done));
}

ClientError RemoteFile::ForEachRun(const std::function<bool(const Segment&)>& visit,
                                   FileRange range, const SparseReadOptions& options) {
  const ClientOr<size_t> window = link().Run(op::PrepareToWalk(file_, range));
  if (!window.ok()) return window.error();
  remote::Engine& engine = link().engine;
  auto lock = link().Acquire();
  if (*window != 0) {
    remote::LayoutWalk walk(file_, range, options, *window);
    return ShowRuns(link(), lock, walk, visit);
  }
  const remote::Lease<SparseReader> reader(engine.walkers, engine.session);
  static_cast<void>(reader->Start(file_->state, range, options));  // it is idle
  return ShowRuns(link(), lock, *reader, visit);
}

ClientOr<uint64_t> RemoteFile::Seek(uint64_t offset, DataContent4 what,
                                    const SparseReadOptions& options) {
  return link().Run(op::Seek(file_, offset, what, options.trust_seeks));
}

ClientError RemoteFile::Write(uint64_t offset, const Bytes& data, SparseWriteOptions options) {
  return link().Run(op::WriteBorrowed(file_, offset, data, nullptr, std::move(options)),
                    /*is_transfer=*/true);
}
RequestId RemoteFile::StartWrite(uint64_t offset, const Bytes& data, OnDone<> done) {
  return link().Start(op::Write(file_, offset, data, /*stable=*/true), std::move(done));
}

ClientError RemoteFile::CopyFrom(ReadSource& source, SparseWriteOptions options) {
  return link().Run(op::WriteBorrowed(file_, 0, {}, &source, std::move(options)),
                    /*is_transfer=*/true);
}

ClientOr<size_t> RemoteFile::Read(uint64_t offset, std::span<std::byte> memory,
                                  const SparseReadOptions& options) {
  return link().Run(op::Read(file_, offset, memory, options), /*is_transfer=*/true);
}
RequestId RemoteFile::StartRead(uint64_t offset, std::span<std::byte> memory,
                                OnDone<ClientOr<size_t>> done, const SparseReadOptions& options) {
  return link().Start(op::Read(file_, offset, memory, options), std::move(done));
}

ClientOr<std::vector<RemoteExtent>> RemoteFile::Extents(FileRange range, size_t most,
                                                        const SparseReadOptions& options) {
  return link().Run(op::Extents(file_, range, most, options), /*is_transfer=*/true);
}
RequestId RemoteFile::StartExtents(FileRange range, size_t most,
                                   OnDone<ClientOr<std::vector<RemoteExtent>>> done,
                                   const SparseReadOptions& options) {
  return link().Start(op::Extents(file_, range, most, options), std::move(done));
}

ClientError RemoteFile::WriteUnstable(uint64_t offset, const Bytes& data) {
  return link().Run(op::Write(file_, offset, data, /*stable=*/false), /*is_transfer=*/true);
}
RequestId RemoteFile::StartWriteUnstable(uint64_t offset, const Bytes& data, OnDone<> done) {
  return link().Start(op::Write(file_, offset, data, /*stable=*/false), std::move(done));
}

ClientError RemoteFile::Flush() { return link().Run(op::Flush(file_)); }
RequestId RemoteFile::StartFlush(OnDone<> done) {
  return link().Start(op::Flush(file_), std::move(done));
}

ClientError RemoteFile::PunchHole(FileRange range) {
  return link().Run(op::PunchHole(file_, range));
}
RequestId RemoteFile::StartPunchHole(FileRange range, OnDone<> done) {
  return link().Start(op::PunchHole(file_, range), std::move(done));
}

ClientError RemoteFile::Allocate(FileRange range) { return link().Run(op::Allocate(file_, range)); }
RequestId RemoteFile::StartAllocate(FileRange range, OnDone<> done) {
  return link().Start(op::Allocate(file_, range), std::move(done));
}

ClientOr<uint64_t> RemoteFile::CopyRange(uint64_t offset, const RemoteFile& from, FileRange range) {
  return link().Run(op::CopyRange(file_, offset, SourceFor(from), range), /*is_transfer=*/true);
}
RequestId RemoteFile::StartCopyRange(uint64_t offset, const RemoteFile& from, FileRange range,
                                     OnDone<ClientOr<uint64_t>> done) {
  return link().Start(op::CopyRange(file_, offset, SourceFor(from), range), std::move(done));
}

ClientError RemoteFile::CloneRange(uint64_t offset, const RemoteFile& from, FileRange range) {
  return link().Run(op::CloneRange(file_, offset, SourceFor(from), range));
}
RequestId RemoteFile::StartCloneRange(uint64_t offset, const RemoteFile& from, FileRange range,
                                      OnDone<> done) {
  return link().Start(op::CloneRange(file_, offset, SourceFor(from), range), std::move(done));
}

ClientError RemoteFile::SetAttributes(const FileChanges& changes) {
  return link().Run(op::SetAttributes(file_, changes));
}
RequestId RemoteFile::StartSetAttributes(const FileChanges& changes, OnDone<> done) {
  return link().Start(op::SetAttributes(file_, changes), std::move(done));
}

ClientError RemoteFile::Lock(FileRange range, LockKind kind) {
  link().KeepLease();
  return link().Run(op::Lock(file_, range, kind));
}
RequestId RemoteFile::StartLock(FileRange range, LockKind kind, OnDone<> done) {
  link().KeepLease();
  return link().Start(op::Lock(file_, range, kind), std::move(done));
}

ClientError RemoteFile::Unlock(FileRange range) { return link().Run(op::Unlock(file_, range)); }
RequestId RemoteFile::StartUnlock(FileRange range, OnDone<> done) {
  return link().Start(op::Unlock(file_, range), std::move(done));
}

ClientOr<std::optional<LockConflict>> RemoteFile::TestLock(FileRange range, LockKind kind) {
  return link().Run(op::TestLock(file_, range, kind));
}
RequestId RemoteFile::StartTestLock(FileRange range, LockKind kind,
                                    OnDone<ClientOr<std::optional<LockConflict>>> done) {
  return link().Start(op::TestLock(file_, range, kind), std::move(done));
}

ClientOr<FileInfo> RemoteFile::Stat() { return link().Run(op::Refresh(file_)); }
RequestId RemoteFile::StartStat(OnDone<ClientOr<FileInfo>> done) {
  return link().Start(op::Refresh(file_), std::move(done));
}

ClientError RemoteFile::SetSize(uint64_t size) {
  const ClientError error = SetAttributes({.size = size});
  return error.ok() ? Refresh() : error;
}

ClientError RemoteFile::SetPermissions(uint32_t permissions) {
  return SetAttributes({.permissions = permissions});
}

FileInfo RemoteFile::info() const {
  const auto lock = link().Acquire();
  return file_->state.info();
}

ReadStats RemoteFile::read_stats() const {
  const auto lock = link().Acquire();
  return link().engine.read_stats;
}

WriteStats RemoteFile::write_stats() const {
  const auto lock = link().Acquire();
  return link().engine.write_stats;
}

const ClientFile& RemoteFile::state() const { return file_->state; }

std::shared_ptr<remote::OpenFile> RemoteFile::SourceFor(const RemoteFile& from) const {
  return from.client_.link_ == client_.link_ ? from.file_ : nullptr;
}

}  // namespace nfsxdr
