// The settings, arguments and results of RemoteClient and RemoteFile.
#ifndef NFSXDR_REMOTE_REMOTE_TYPES_H_
#define NFSXDR_REMOTE_REMOTE_TYPES_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

// IWYU pragma: begin_exports
#include "nfsxdr/session/client_file.h"
#include "nfsxdr/session/sparse_reader.h"
#include "nfsxdr/session/sparse_writer.h"
#include "nfsxdr/tls/tls_options.h"
// IWYU pragma: end_exports

namespace nfsxdr {

// Settings for a RemoteClient.
struct RemoteOptions {
  // Settings for its session. Without a credential it uses AUTH_SYS, with this process's user and
  // groups or the URL's.
  ClientOptions session{};
  // How long the server may keep silent, or stay away after a connection has ended.
  std::chrono::milliseconds timeout = std::chrono::seconds(30);
  // If set, blocking calls ask it often. While it returns true, transfers and waits fail with
  // kCancelled; a call that the server answers within a second still works, so that you can clean
  // up. It must not use the client.
  std::function<bool()> interrupted{};

  // What `watch` is shown: kConnected for a new connection, with no bytes; kSent or kReceived for
  // the bytes that went or came on it.
  enum class Traffic : uint8_t { kConnected, kSent, kReceived };
  // If set, it sees all traffic in order, record marks included, and the client keeps to one
  // connection. The bytes are valid only during that call, and it must not use the client.
  std::function<void(Traffic, const Bytes&)> watch{};

  // The most memory, in bytes, for copies of writes that are not yet flushed. At half of that a
  // file is flushed in the background, and at all of it writes wait.
  uint64_t max_unflushed = 64 << 20;
  // Told of writes that were lost, if their file is destroyed without Close(). If it is not set,
  // a line goes to standard error.
  std::function<void(const ClientError&)> on_lost_writes{};

  // Certificates. With any of them, or with `xprtsec` in the URL, every connection uses TLS or
  // fails. `watch` sees what is inside it.
  TlsOptions tls{};
};

// Names a request that has been started, for Cancel() and SetDeadline(). It is never 0.
using RequestId = uint64_t;

// The callback of a request: it is given what the blocking call returns. It must not throw.
template <class Result = ClientError>
using OnDone = std::function<void(Result)>;

// One entry of a directory, as RemoteClient::List() shows it.
struct RemoteEntry {
  std::string name;   // as the server sent it: escape it before you print it
  FileInfo info;      // valid only if `error` is ok()
  ClientError error;  // why there is no `info`
};

// Attributes to set. Those without a value stay as they are.
struct FileChanges {
  // As a time, it stands for the server's present.
  static constexpr Nfstime4 kNow = {0, UINT32_MAX};

  std::optional<uint64_t> size{};         // truncates or extends the file
  std::optional<uint32_t> permissions{};  // the mode bits
  std::optional<std::string> owner{};     // a number in decimal, or user@domain
  std::optional<std::string> group{};     // likewise
  std::optional<Nfstime4> accessed{};     // when the data was last read
  std::optional<Nfstime4> modified{};     // when it last changed
};

// The room in a file system. What the server does not tell is 0.
struct RemoteSpace {
  uint64_t total_bytes = 0;      // its size
  uint64_t free_bytes = 0;       // what is not in use
  uint64_t available_bytes = 0;  // what this user may still take
  uint64_t total_files = 0;      // the same three for the number of files
  uint64_t free_files = 0;       // not in use
  uint64_t available_files = 0;  // for this user
  uint64_t max_name = 0;         // the longest name, in bytes
};

// A run of a file that is all data, or all hole.
struct RemoteExtent {
  FileRange range;       // never empty
  bool is_hole = false;  // data may hold zeros too
};

// A lock that is in the way of another.
struct LockConflict {
  FileRange range;                       // what it covers
  LockKind kind = LockKind::kExclusive;  // whether it is shared
};

}  // namespace nfsxdr

#endif  // NFSXDR_REMOTE_REMOTE_TYPES_H_
