// RemoteClient and RemoteFile: a small blocking NFSv4.2 and 4.1 client, over TCP.
#ifndef NFSXDR_REMOTE_REMOTE_CLIENT_H_
#define NFSXDR_REMOTE_REMOTE_CLIENT_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

// IWYU pragma: begin_exports
#include "nfsxdr/session/client_file.h"
#include "nfsxdr/session/sparse_reader.h"
#include "nfsxdr/session/sparse_writer.h"
// IWYU pragma: end_exports

namespace nfsxdr {

namespace internal {
class RemoteLink;
}  // namespace internal

class RemoteFile;

// Settings for a RemoteClient.
struct RemoteOptions {
  // Settings for its session. Without a credential it uses AUTH_SYS, with this process's user and
  // groups or the URL's.
  ClientOptions session{};
  // How long the server may keep silent, or stay away after a connection has ended.
  std::chrono::milliseconds timeout = std::chrono::seconds(30);
  // If set, it is called often. While it returns true, transfers and waits fail with kCancelled; a
  // call that the server answers within a second still works, so that you can clean up.
  std::function<bool()> interrupted{};

  // What `watch` is shown: kConnected for a new connection, with no bytes; kSent or kReceived for
  // the bytes that went or came on it.
  enum class Traffic : uint8_t { kConnected, kSent, kReceived };
  // If set, it sees all traffic in order, record marks included. The bytes are valid only during
  // that call, and it must not use the client.
  std::function<void(Traffic, const Bytes&)> watch{};
};

// One entry of a directory, as RemoteClient::List() shows it.
struct RemoteEntry {
  std::string name;   // as the server sent it: escape it before you print it
  FileInfo info;      // valid only if `error` is ok()
  ClientError error;  // why there is no `info`
};

// A blocking NFSv4.2 and 4.1 client over TCP. Copies of a client, and its files, share one session,
// which ends with the last of them. One thread at a time may use them. Arguments are needed only
// during a call. A failure is returned as a ClientError, and the next call tries again from the
// start. A call that failed may have run, but does not run after a later one.
class RemoteClient {
 public:
  // Connects to `url`, which is nfs://HOST[:PORT]/PATH, and makes a session. After a `?` it may
  // have the options version=4, nfsport, uid and gid. Every `path` below starts from that PATH, so
  // "" is the URL itself, or from the server's root if it starts with a slash. Symbolic links are
  // not followed.
  static ClientOr<RemoteClient> Connect(std::string_view url, const RemoteOptions& options = {});

  // Opens the file at `path`, or creates it as `mode` says.
  ClientOr<RemoteFile> Open(std::string_view path, const OpenMode& mode = {});
  // Returns the attributes of the file or directory at `path`.
  ClientOr<FileInfo> Stat(std::string_view path);
  // Calls `visit` for each entry of a directory, once, in the server's order. If that returns false
  // it stops, with kCancelled.
  [[nodiscard]] ClientError List(std::string_view path,
                                 const std::function<bool(const RemoteEntry&)>& visit);
  // Renames `from`, and replaces any file at `to`. After kUncertain it may or may not have
  // happened.
  [[nodiscard]] ClientError Rename(std::string_view from, std::string_view to);
  // Removes a file, or an empty directory.
  [[nodiscard]] ClientError Remove(std::string_view path);

  // Returns the filehandle of `path`, for the PUTFH of a Call().
  ClientOr<NfsFh4> Find(std::string_view path);

  // What a successful operation returns: Getfh4Resok for Getfh4Args.
  template <class Args>
  using BodyOf = typename Result<typename internal::OpTraits<Args>::Res>::Ok;

  // Runs SEQUENCE and `operations` as one COMPOUND. Returns the body of each result, or the error
  // of the first that failed. The bodies borrow from the client until its next call.
  template <class... Args>
  ClientOr<std::tuple<BodyOf<Args>...>> Call(const Args&... operations);

  // Adds operations after SEQUENCE, as ClientCall::Encode() does. It is called again for each try.
  using Encode = std::function<void(ClientRequest&)>;
  // Runs a COMPOUND whose operations need an Encoder, or are known only at run time; else use
  // Call(). Returns the reply from just past its RPC header, valid until the client's next call.
  // Operations in it may have failed: read it with a CompoundReply.
  ClientOr<Bytes> Exchange(ClientCall::Effect effect, const Encode& encode);

  // The URL's PATH, decoded: "/a/b", or "" for the root.
  const std::string& path() const;
  // The session underneath, for its limits and counters.
  const ClientSession& session() const;
  // False after it has given up on the server, until a later call gets through.
  bool connected() const;

 private:
  friend class RemoteFile;

  explicit RemoteClient(std::shared_ptr<internal::RemoteLink> link) : link_(std::move(link)) {}

  ClientError FailureOf(NfsOpnum4 operation, const OpStatus& result) const;

  std::shared_ptr<internal::RemoteLink> link_;
};

// An open file of a RemoteClient, which is closed when it is destroyed. Its methods block, and need
// their arguments only during the call. Reads and writes do not allocate.
class RemoteFile {
 public:
  // Connects, and opens the file that `url` names.
  static ClientOr<RemoteFile> Open(std::string_view url, const OpenMode& mode = {},
                                   const RemoteOptions& options = {});

  RemoteFile(RemoteFile&&) noexcept = default;
  // Closes this file, and takes over `other`, which may then only be destroyed or assigned to.
  RemoteFile& operator=(RemoteFile&& other) noexcept;
  ~RemoteFile();

  // Reads into `memory` from `offset` on; holes become zeros. Returns how many bytes that was,
  // which is fewer than asked for only at the end of the file. After an error `memory` may hold
  // anything.
  ClientOr<size_t> Read(uint64_t offset, std::span<std::byte> memory,
                        const SparseReadOptions& options = {});

  // Calls `visit` for each run of data or hole in `range`, in order, up to where the file ends
  // now. A run's data is valid only during that call. If `visit` returns false it stops, with
  // kCancelled; if the file becomes shorter meanwhile, with kChanged. `visit` may use the client,
  // but not to read.
  [[nodiscard]] ClientError ForEachRun(const std::function<bool(const Segment&)>& visit,
                                       FileRange range = {0, UINT64_MAX},
                                       const SparseReadOptions& options = {});

  // Returns where the next data or hole starts, by SEEK; the file's size if there is none. Where a
  // hole cannot be proved, all counts as data, and read_stats().unproved says why.
  ClientOr<uint64_t> Seek(uint64_t offset, DataContent4 what,
                          const SparseReadOptions& options = {});

  // Writes `data` at `offset`, as pwrite does; with `options.holes`, its zeros become holes. It
  // waits until all is on stable storage, so write large pieces. After an error any part may have
  // been written.
  [[nodiscard]] ClientError Write(uint64_t offset, const Bytes& data,
                                  SparseWriteOptions options = {});
  // The same for the whole file, which becomes a copy of `source`, such as a FileSource, with holes
  // for its zeros.
  [[nodiscard]] ClientError CopyFrom(ReadSource& source, SparseWriteOptions options = {});

  // Truncates or extends the file, and then does Refresh().
  [[nodiscard]] ClientError SetSize(uint64_t size);
  // Sets the file's mode bits.
  [[nodiscard]] ClientError SetPermissions(uint32_t permissions);

  // The attributes as of Open(), Refresh() or a read that asked for them. The size also follows
  // this file's writes. No other call relies on them.
  const FileInfo& info() const { return file_->info(); }
  // Gets info() again from the server.
  [[nodiscard]] ClientError Refresh();

  // How the client's last read or Seek() went, of whichever file.
  const ReadStats& read_stats() const;
  // The same for its last write.
  const WriteStats& write_stats() const;

  // The file's client, for other operations.
  RemoteClient& client() { return client_; }
  // The file's filehandle and stateid, for other operations.
  const ClientFile& state() const { return *file_; }

 private:
  friend class RemoteClient;

  explicit RemoteFile(RemoteClient client);

  ClientError SetAttributes(const Attributes& attributes);
  ClientError FinishRead();
  ClientError FinishWrite(bool started);

  RemoteClient client_;
  std::unique_ptr<ClientFile> file_;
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
