// RemoteClient and RemoteFile: an NFSv4.2 and 4.1 client over TCP, asynchronous or blocking.
#ifndef NFSXDR_REMOTE_REMOTE_CLIENT_H_
#define NFSXDR_REMOTE_REMOTE_CLIENT_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "nfsxdr/remote/remote_types.h"  // IWYU pragma: export

namespace nfsxdr {

namespace internal::remote {
class RemoteLink;
struct OpenFile;
}  // namespace internal::remote

class RemoteFile;

// An NFSv4.2 and 4.1 client over TCP. Copies of a client, and its files, share one session, and any
// number of threads may use them. A failure is a ClientError, and the next call tries again from
// the start. A request that failed may have run, but does not run after a later one.
//
// X() blocks. StartX() returns at once, and `done` is later called with the same result: once, from
// Service(). It copies its arguments, but for memory that is read into or written from, which it
// borrows until then. The last copy to be destroyed waits for all requests, and runs what callbacks
// are left, which must then not use the client.
class RemoteClient {
 public:
  // Connects to `url`, which is nfs://HOST[:PORT]/PATH, and makes a session. After a `?` it may
  // have the options version=4, nfsport, nconnect, xprtsec, pnfs, uid and gid. Every `path` below
  // starts from that PATH, so "" is the URL itself, or from the server's root if it starts with a
  // slash.
  static ClientOr<RemoteClient> Connect(std::string_view url, const RemoteOptions& options = {});
  // The same, but the first request connects. It blocks only to look up a HOST that is a name.
  static ClientOr<RemoteClient> Create(std::string_view url, const RemoteOptions& options = {});

  // The descriptor for your loop to watch. It stays the same for the client's life.
  int fd() const;
  // What to watch it for: always POLLIN.
  short events() const;
  // The milliseconds until Service() is due, or -1. The descriptor also becomes ready by then.
  int timeout() const;
  // Sends, receives and runs the callbacks that are due. It never blocks. A callback may make any
  // call.
  void Service();
  // Ends a request with kCancelled, at the next Service(), unless it has ended already. It may have
  // run in part or whole; later requests wait until it no longer can.
  void Cancel(RequestId request);
  // Has a request cancelled, with kTimedOut, unless it ends `within` that time from now.
  void SetDeadline(RequestId request, std::chrono::milliseconds within);

  // Open() and StartOpen() open the file at `path`, or create it as `mode` says.
  ClientOr<RemoteFile> Open(std::string_view path, const OpenMode& mode = {});
  RequestId StartOpen(std::string_view path, const OpenMode& mode,
                      OnDone<ClientOr<RemoteFile>> done);
  // Stat() and StartStat() give the attributes of `path`. Without `follow`, those of a symbolic
  // link that it ends in.
  ClientOr<FileInfo> Stat(std::string_view path, bool follow = true);
  RequestId StartStat(std::string_view path, bool follow, OnDone<ClientOr<FileInfo>> done);
  // SetAttributes() and StartSetAttributes() change the size, mode, owner or times of `path`.
  [[nodiscard]] ClientError SetAttributes(std::string_view path, const FileChanges& changes,
                                          bool follow = true);
  RequestId StartSetAttributes(std::string_view path, const FileChanges& changes, bool follow,
                               OnDone<> done);
  // Space() and StartSpace() give the room in the file system of `path`.
  ClientOr<RemoteSpace> Space(std::string_view path);
  RequestId StartSpace(std::string_view path, OnDone<ClientOr<RemoteSpace>> done);

  // Calls `visit` for each entry of a directory, once, in the server's order. If that returns false
  // it stops, with kCancelled.
  [[nodiscard]] ClientError List(std::string_view path,
                                 const std::function<bool(const RemoteEntry&)>& visit);
  // The same, but it gives all entries together.
  RequestId StartList(std::string_view path, OnDone<ClientOr<std::vector<RemoteEntry>>> done);
  // MakeDirectory() and StartMakeDirectory() make one directory. No umask applies.
  [[nodiscard]] ClientError MakeDirectory(std::string_view path, uint32_t permissions = 0755);
  RequestId StartMakeDirectory(std::string_view path, uint32_t permissions, OnDone<> done);
  // Rename() and StartRename() rename `from`, and replace any file at `to`. After kUncertain it may
  // or may not have happened.
  [[nodiscard]] ClientError Rename(std::string_view from, std::string_view to);
  RequestId StartRename(std::string_view from, std::string_view to, OnDone<> done);
  // Remove() and StartRemove() remove a file, a symbolic link or an empty directory.
  [[nodiscard]] ClientError Remove(std::string_view path);
  RequestId StartRemove(std::string_view path, OnDone<> done);
  // Link() and StartLink() give the file `existing` the further name `path`.
  [[nodiscard]] ClientError Link(std::string_view existing, std::string_view path);
  RequestId StartLink(std::string_view existing, std::string_view path, OnDone<> done);
  // MakeSymlink() and StartMakeSymlink() make `path` a symbolic link that holds `target`.
  [[nodiscard]] ClientError MakeSymlink(std::string_view target, std::string_view path);
  RequestId StartMakeSymlink(std::string_view target, std::string_view path, OnDone<> done);
  // ReadLink() and StartReadLink() give what a symbolic link holds.
  ClientOr<std::string> ReadLink(std::string_view path);
  RequestId StartReadLink(std::string_view path, OnDone<ClientOr<std::string>> done);

  // GetXattr() and StartGetXattr() give an extended attribute. Its `name` has no "user." before it.
  ClientOr<std::string> GetXattr(std::string_view path, std::string_view name);
  RequestId StartGetXattr(std::string_view path, std::string_view name,
                          OnDone<ClientOr<std::string>> done);
  // SetXattr() and StartSetXattr() create or replace one, as `how` allows.
  [[nodiscard]] ClientError SetXattr(std::string_view path, std::string_view name,
                                     std::string_view value,
                                     SetxattrOption4 how = SetxattrOption4::kEither);
  RequestId StartSetXattr(std::string_view path, std::string_view name, std::string_view value,
                          SetxattrOption4 how, OnDone<> done);
  // ListXattrs() and StartListXattrs() give their names.
  ClientOr<std::vector<std::string>> ListXattrs(std::string_view path);
  RequestId StartListXattrs(std::string_view path, OnDone<ClientOr<std::vector<std::string>>> done);
  // RemoveXattr() and StartRemoveXattr() remove one.
  [[nodiscard]] ClientError RemoveXattr(std::string_view path, std::string_view name);
  RequestId StartRemoveXattr(std::string_view path, std::string_view name, OnDone<> done);

  // Returns the filehandle of `path`, for the PUTFH of a Call().
  ClientOr<NfsFh4> Find(std::string_view path);

  // What a successful operation returns: Getfh4Resok for Getfh4Args.
  template <class Args>
  using BodyOf = typename Result<typename internal::OpTraits<Args>::Res>::Ok;

  // Runs SEQUENCE and `operations` as one COMPOUND. Returns the body of each result, or the error
  // of the first that failed. The bodies borrow from the client until this thread's next call.
  template <class... Args>
  ClientOr<std::tuple<BodyOf<Args>...>> Call(const Args&... operations);

  // Adds operations after SEQUENCE, as ClientCall::Encode() does. It is called again for each try,
  // on any thread that drives the client, and must start no request.
  using Encode = std::function<void(ClientRequest&)>;
  // Runs a COMPOUND whose operations need an Encoder, or are known only at run time; else use
  // Call(). Returns the reply from just past its RPC header, valid until this thread's next call.
  // Operations in it may have failed: read it with a CompoundReply.
  ClientOr<Bytes> Exchange(ClientCall::Effect effect, const Encode& encode);

  // The URL's PATH, decoded: "/a/b", or "" for the root.
  const std::string& path() const;
  // The session underneath, for its limits and counters. Not while another thread uses the client,
  // as its own does while it holds a lock or a layout.
  const ClientSession& session() const;
  // Its traffic so far, and how layouts have served it. Any thread may ask.
  RemoteStats stats() const;
  // False after it has given up on the server, until a later call gets through.
  bool connected() const;

 private:
  friend class RemoteFile;

  explicit RemoteClient(std::shared_ptr<internal::remote::RemoteLink> link)
      : link_(std::move(link)) {}

  std::string Whole(std::string_view path) const;
  ClientError FailureOf(NfsOpnum4 operation, const OpStatus& result) const;

  std::shared_ptr<internal::remote::RemoteLink> link_;
};

// An open file of a RemoteClient, whose rules hold for its methods too. Changes to the same bytes
// take effect in the order in which they were started. A read sees those that have ended.
class RemoteFile {
 public:
  // Connects, and opens the file that `url` names.
  static ClientOr<RemoteFile> Open(std::string_view url, const OpenMode& mode = {},
                                   const RemoteOptions& options = {});

  RemoteFile(RemoteFile&&) noexcept = default;
  // Closes this file, and takes over `other`, which may then only be destroyed or assigned to.
  RemoteFile& operator=(RemoteFile&& other) noexcept;
  // Does Close(), unless that has been started. Its error goes to RemoteOptions::on_lost_writes.
  ~RemoteFile();

  // Close() and StartClose() wait for the file's requests, flush, unlock and close it. They fail
  // only if writes may be lost, and the file is closed even then.
  [[nodiscard]] ClientError Close();
  void StartClose(OnDone<> done);

  // Read() and StartRead() read into `memory` from `offset` on; holes become zeros. They give how
  // many bytes that was, which is fewer than asked for only at the end of the file. After an error
  // `memory` may hold anything.
  ClientOr<size_t> Read(uint64_t offset, std::span<std::byte> memory,
                        const SparseReadOptions& options = {});
  RequestId StartRead(uint64_t offset, std::span<std::byte> memory, OnDone<ClientOr<size_t>> done,
                      const SparseReadOptions& options = {});

  // Calls `visit` for each run of data or hole in `range`, in order, up to where the file ends
  // now. A run's data is valid only during that call. If `visit` returns false it stops, with
  // kCancelled; if the file becomes shorter meanwhile, with kChanged. `visit` may use the client.
  [[nodiscard]] ClientError ForEachRun(const std::function<bool(const Segment&)>& visit,
                                       FileRange range = {0, UINT64_MAX},
                                       const SparseReadOptions& options = {});

  // Returns where the next data or hole starts, by SEEK; the file's size if there is none. Where a
  // hole cannot be proved, all counts as data, and read_stats().unproved says why.
  ClientOr<uint64_t> Seek(uint64_t offset, DataContent4 what,
                          const SparseReadOptions& options = {});
  // Extents() and StartExtents() give the first runs of data and holes in `range`, at `most` so
  // many, up to the file's end. Without SEEK, or without proof, all is data.
  ClientOr<std::vector<RemoteExtent>> Extents(FileRange range, size_t most = 1024,
                                              const SparseReadOptions& options = {});
  RequestId StartExtents(FileRange range, size_t most,
                         OnDone<ClientOr<std::vector<RemoteExtent>>> done,
                         const SparseReadOptions& options = {});

  // Write() and StartWrite() write `data` at `offset`, as pwrite does, and end when all is on
  // stable storage. After an error any part may have been written. With `options.holes`, zeros
  // become holes.
  [[nodiscard]] ClientError Write(uint64_t offset, const Bytes& data,
                                  SparseWriteOptions options = {});
  RequestId StartWrite(uint64_t offset, const Bytes& data, OnDone<> done);
  // WriteUnstable() and StartWriteUnstable() end as soon as the server has the data. The client
  // keeps a copy until it is flushed, and writes that again if the server restarts.
  [[nodiscard]] ClientError WriteUnstable(uint64_t offset, const Bytes& data);
  RequestId StartWriteUnstable(uint64_t offset, const Bytes& data, OnDone<> done);
  // Flush() and StartFlush() wait for the writes that were started before, and put them on stable
  // storage. Once any is lost, every later flush of this open fails, and so does Close().
  [[nodiscard]] ClientError Flush();
  RequestId StartFlush(OnDone<> done);
  // Makes the whole file a copy of `source`, such as a FileSource, with holes for its zeros.
  // `source` is read on any thread that drives the client.
  [[nodiscard]] ClientError CopyFrom(ReadSource& source, SparseWriteOptions options = {});

  // PunchHole() and StartPunchHole() make `range` read as zeros, and free its storage. The size
  // stays. This and the changes below are on stable storage when they end.
  [[nodiscard]] ClientError PunchHole(FileRange range);
  RequestId StartPunchHole(FileRange range, OnDone<> done);
  // Allocate() and StartAllocate() reserve storage for `range`, and extend the file to its end.
  [[nodiscard]] ClientError Allocate(FileRange range);
  RequestId StartAllocate(FileRange range, OnDone<> done);
  // CopyRange() and StartCopyRange() copy `range` of `from`, a file of the same client, to
  // `offset`. They give the count, which is less only at the end of `from`. If the server cannot
  // COPY, the data goes through the client, but not the holes.
  ClientOr<uint64_t> CopyRange(uint64_t offset, const RemoteFile& from, FileRange range);
  RequestId StartCopyRange(uint64_t offset, const RemoteFile& from, FileRange range,
                           OnDone<ClientOr<uint64_t>> done);
  // CloneRange() and StartCloneRange() do the same by sharing blocks, or fail.
  [[nodiscard]] ClientError CloneRange(uint64_t offset, const RemoteFile& from, FileRange range);
  RequestId StartCloneRange(uint64_t offset, const RemoteFile& from, FileRange range,
                            OnDone<> done);

  // SetAttributes() and StartSetAttributes() flush, and change the size, mode, owner or times.
  [[nodiscard]] ClientError SetAttributes(const FileChanges& changes);
  RequestId StartSetAttributes(const FileChanges& changes, OnDone<> done);
  // Truncates or extends the file, and then does Refresh().
  [[nodiscard]] ClientError SetSize(uint64_t size);
  // Sets the file's mode bits.
  [[nodiscard]] ClientError SetPermissions(uint32_t permissions);

  // Lock() and StartLock() lock `range` for this open, in place of any lock that it has there. A
  // length of UINT64_MAX reaches past any end. They do not wait for another's lock, but fail with
  // NFS4ERR_DENIED. If a lock is lost, I/O fails with kLockLost until all are unlocked.
  [[nodiscard]] ClientError Lock(FileRange range, LockKind kind = LockKind::kExclusive);
  RequestId StartLock(FileRange range, LockKind kind, OnDone<> done);
  // Unlock() and StartUnlock() flush, and unlock `range` even if that fails.
  [[nodiscard]] ClientError Unlock(FileRange range);
  RequestId StartUnlock(FileRange range, OnDone<> done);
  // TestLock() and StartTestLock() give a lock of another's that Lock() would meet, if any.
  ClientOr<std::optional<LockConflict>> TestLock(FileRange range,
                                                 LockKind kind = LockKind::kExclusive);
  RequestId StartTestLock(FileRange range, LockKind kind,
                          OnDone<ClientOr<std::optional<LockConflict>>> done);

  // The attributes as of Open(), Stat() or a read that asked for them. The size also follows this
  // file's writes. No other call relies on them.
  FileInfo info() const;
  // Stat() and StartStat() get the attributes from the server.
  ClientOr<FileInfo> Stat();
  RequestId StartStat(OnDone<ClientOr<FileInfo>> done);
  // Does Stat(), only to bring info() up to date.
  [[nodiscard]] ClientError Refresh() { return Stat().error(); }

  // How the client's last read or Seek() went, of whichever file.
  ReadStats read_stats() const;
  // The same for its last Write() or CopyFrom().
  WriteStats write_stats() const;

  // The file's client, for other operations.
  RemoteClient& client() { return client_; }
  // The file's filehandle and stateid, for other operations. With several threads, use it only
  // within an encoder.
  const ClientFile& state() const;

 private:
  friend class RemoteClient;

  RemoteFile(RemoteClient client, std::shared_ptr<internal::remote::OpenFile> file);

  internal::remote::RemoteLink& link() const { return *client_.link_; }
  // Null for a file of another client.
  std::shared_ptr<internal::remote::OpenFile> SourceFor(const RemoteFile& from) const;

  RemoteClient client_;
  std::shared_ptr<internal::remote::OpenFile> file_;
};

template <class... Args>
ClientOr<std::tuple<RemoteClient::BodyOf<Args>...>> RemoteClient::Call(const Args&... operations) {
  using Effect = ClientCall::Effect;
  const bool only_reads =
      ((ClientCall::EffectOf(internal::OpTraits<Args>::kOpcode) == Effect::kNone) && ...);
  const ClientOr<Bytes> reply =
      Exchange(only_reads ? Effect::kNone : Effect::kOnce,
               [&](ClientRequest& request) { request.Add(operations...); });
  if (!reply.ok()) return reply.error();
  Decoder decoder(*reply);
  CompoundReply results(decoder);
  ClientError error;
  uint32_t index = 0;
  const auto take = [&]<class Op>(const Op&) {
    const auto result = results.Get(OpHandle<Op>{++index});
    if (result.ok()) return *result;
    if (error.ok()) error = FailureOf(internal::OpTraits<Op>::kOpcode, result);
    return BodyOf<Op>();
  };
  std::tuple<BodyOf<Args>...> bodies{take(operations)...};
  if (!error.ok()) return error;
  return bodies;
}

}  // namespace nfsxdr

#endif  // NFSXDR_REMOTE_REMOTE_CLIENT_H_
