// What the owner of a server chooses and can observe, and the limits that bound it.
#ifndef NFSXDR_SERVER_SERVER_OPTIONS_H_
#define NFSXDR_SERVER_SERVER_OPTIONS_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "nfsxdr/nfsxdr.h"
#include "nfsxdr/session/server/server_options.h"  // IWYU pragma: export
#include "nfsxdr/tls/tls_options.h"                // IWYU pragma: export

namespace nfsxdr {

// How far a connection's claims of who calls are believed. AUTH_SYS proves nothing.
enum class Trust : uint8_t {
  kNobody,      // every caller is nobody
  kAllButRoot,  // callers are who they claim, but user and group 0 are nobody
  kAll,         // callers are who they claim
};

// Whom an NfsServer believes, by where a connection comes from.
struct TrustPolicy {
  // This machine: a port that needs root, or a socket of root or of the server's own user.
  Trust local = Trust::kAll;
  Trust remote = Trust::kAllButRoot;  // another machine, from a port below 1024
  Trust others = Trust::kNobody;      // anywhere else
};

// One finished operation, for ServerOptions::observe.
struct OperationEvent {
  NfsOpnum4 operation{};            // Name() spells it
  Nfsstat4 status{};                // its result
  std::chrono::nanoseconds time{};  // from its start to its result, waits included
  Clientid4 client = 0;             // 0 outside a session
  uint32_t uid = 0;                 // of the Caller
};

// What a server has done since it started.
struct ServerCounters {
  uint64_t compounds = 0;      // calls
  uint64_t reads = 0;          // READs that succeeded
  uint64_t read_pluses = 0;    // READ_PLUSes that succeeded
  uint64_t read_bytes = 0;     // the size of their results
  uint64_t sendfiles = 0;      // replies that left their data in the file
  uint64_t written_bytes = 0;  // by WRITE
  uint64_t layouts = 0;        // that were granted
};

// pNFS files layouts for reading, over other servers of the same FileSystem.
struct StripeOptions {
  std::vector<std::string> data_servers{};  // as universal addresses, such as "10.0.0.1.8.1"
  uint32_t unit = 1 << 20;                  // a multiple of 4096
  bool is_data_server = false;              // whether to serve reads under another's stateids
};

// Settings for an NfsServer. A ServerCore ignores those about sockets and threads.
struct ServerOptions {
  std::string address = "127.0.0.1";  // to listen on: IPv4 or IPv6, in numbers
  uint16_t port = 2049;               // 0 picks one
  // A directory for the list of clients, which is made if it is missing. With one, locks outlive a
  // restart. No two servers can share it.
  std::string state_directory{};
  TrustPolicy trust{};  // who may be whom
  // With a certificate and its key, the server offers TLS. With `ca` too, a client that uses TLS
  // must have a certificate, and is then trusted at least as `trust.remote`.
  TlsOptions tls{};
  bool allow_clear_text = false;  // with `tls`: whether files are served without it too

  unsigned threads = 0;        // that wait for sockets; 0 is one a processor, up to 8
  unsigned max_threads = 128;  // for storage that blocks; past it, calls wait their turn
  // Past it, or past a quarter of the limit on descriptors, a new connection takes the place of an
  // idle one. If none is idle it is closed.
  unsigned max_connections = 4096;
  unsigned max_calls_per_connection = 64;  // that run at once; the rest are not read yet
  // For requests and replies, half each. When it is used up, no more are read, and connections that
  // have stalled for a second are closed.
  size_t max_memory = size_t{512} << 20;
  // A connection is closed if a request or reply that is partly across does not move for so long.
  std::chrono::seconds stall_limit{30};
  uint64_t pace_bits_per_second = 0;  // the most that each connection sends; 0 is no limit

  ReadPlusPolicy read_plus{};  // how zeros become holes
  StripeOptions stripes{};     // none by default
  // The lease, the limits on clients, opens and locks, and where reports go. `roles` is set for
  // you, and with a state directory so are `owner` and all about grace.
  SessionServerOptions sessions{};
  // Is called after each operation, by any threads at once.
  std::function<void(const OperationEvent&)> observe{};
};

}  // namespace nfsxdr

#endif  // NFSXDR_SERVER_SERVER_OPTIONS_H_
