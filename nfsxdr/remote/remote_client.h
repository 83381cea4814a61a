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

struct RemoteOptions {
  // Without an owner it gets one of its own. Without a credential, AUTH_SYS for this process.
  ClientOptions session{};
  // How long the server may keep silent, or stay away after a connection has ended.
  std::chrono::milliseconds timeout = std::chrono::seconds(30);
  // If set, it is asked often. While it is true, transfers and waits fail with kCancelled; a call
  // that the server answers within a second still works, so that you can clean up.
  std::function<bool()> interrupted{};
};

struct RemoteEntry {
  std::string name;
  FileInfo info;
  ClientError error;  // why there is no `info`
};

// Copies of a client, and its files, share one session, which ends with the last of them. One
// thread at a time may use them. After any error the next call tries afresh.
class RemoteClient {
 public:
  // `url` is nfs://HOST[:PORT]/PATH. Every `path` below starts from that PATH, so "" is the URL
  // itself, or from the server's root if it starts with a slash. Symbolic links are not followed.
  static ClientOr<RemoteClient> Connect(std::string_view url, const RemoteOptions& options = {});

  ClientOr<RemoteFile> Open(std::string_view path, const OpenMode& mode = {});
  ClientOr<FileInfo> Stat(std::string_view path);
  // Shows each entry of a directory, in the server's order, until `visit` returns false.
  [[nodiscard]] ClientError List(std::string_view path,
                                 const std::function<bool(const RemoteEntry&)>& visit);
  // Replaces any file at `to`.
  [[nodiscard]] ClientError Rename(std::string_view from, std::string_view to);
  [[nodiscard]] ClientError Remove(std::string_view path);

  // For all other operations: Find() gives the filehandle to start from.
  ClientOr<NfsFh4> Find(std::string_view path);

  // What a successful operation returns: Getfh4Resok for Getfh4Args.
  template <class Args>
  using BodyOf = typename Result<typename internal::OpTraits<Args>::Res>::Ok;

  // Runs SEQUENCE and `operations`, all of which must succeed. The results borrow from the client
  // until its next call.
  template <class... Args>
  ClientOr<std::tuple<BodyOf<Args>...>> Call(const Args&... operations);

  // The same for operations that need an Encoder. Returns the reply, from past its RPC header.
  using Encode = std::function<void(CompoundClient&, Encoder&)>;
  ClientOr<Bytes> Exchange(ClientCall::Effect effect, const Encode& encode);

  // The URL's PATH, decoded: "/a/b", or "" for the root.
  const std::string& path() const;
  const ClientSession& session() const;
  // False after it has given up on the server, until a later call gets through.
  bool connected() const;

 private:
  friend class RemoteFile;

  explicit RemoteClient(std::shared_ptr<internal::RemoteLink> link) : link_(std::move(link)) {}

  static ClientError FailureOf(NfsOpnum4 operation, const OpStatus& result);

  std::shared_ptr<internal::RemoteLink> link_;
};

// An open file, which is closed when it is destroyed. Reads and writes do not allocate.
class RemoteFile {
 public:
  // Connects, and opens the file that `url` names.
  static ClientOr<RemoteFile> Open(std::string_view url, const OpenMode& mode = {},
                                   const RemoteOptions& options = {});

  RemoteFile(RemoteFile&&) noexcept = default;
  RemoteFile& operator=(RemoteFile&& other) noexcept;
  ~RemoteFile();

  // As pread(2), but short only at the end of the file.
  ClientOr<size_t> Read(uint64_t offset, std::span<std::byte> memory,
                        const SparseReadOptions& options = {});

  // Shows the data and holes of `range`, cut to info().size, as SparseReader::Next() gives them. If
  // `visit` returns false it stops, with kCancelled. `visit` may use the client, but not to read.
  [[nodiscard]] ClientError ForEachRun(const std::function<bool(const Segment&)>& visit,
                                       FileRange range = {0, UINT64_MAX},
                                       const SparseReadOptions& options = {});

  // Where the next data or hole starts, by SEEK; info().size if there is none.
  ClientOr<uint64_t> Seek(uint64_t offset, DataContent4 what);

  // After success all is on stable storage, so write large pieces. Zeros become holes.
  [[nodiscard]] ClientError Write(uint64_t offset, const Bytes& data,
                                  SparseWriteOptions options = {});
  // The same for the whole file, which becomes a copy of `source`, such as a FileSource.
  [[nodiscard]] ClientError CopyFrom(ReadSource& source, SparseWriteOptions options = {});

  [[nodiscard]] ClientError SetSize(uint64_t size);
  [[nodiscard]] ClientError SetPermissions(uint32_t permissions);

  // As of Open() or Refresh(). The size also follows this file's writes.
  const FileInfo& info() const { return file_->info(); }
  [[nodiscard]] ClientError Refresh();

  // Of the client's last read, and of its last write.
  const ReadStats& read_stats() const;
  const WriteStats& write_stats() const;

  // For other operations on this file: its client, and its filehandle and stateid.
  RemoteClient& client() { return client_; }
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
               [&](CompoundClient& compound, Encoder&) { (compound.Add(operations), ...); });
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
