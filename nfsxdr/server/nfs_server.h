// NfsServer: serves a FileSystem over NFSv4.1 and 4.2 on TCP.
#ifndef NFSXDR_SERVER_NFS_SERVER_H_
#define NFSXDR_SERVER_NFS_SERVER_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "nfsxdr/server/file_system.h"     // IWYU pragma: export
#include "nfsxdr/server/server_options.h"  // IWYU pragma: export

namespace nfsxdr {

// The sockets and threads around a ServerCore. A call runs on the thread that received it. When one
// blocks, further threads take over the other calls and connections: within 2 ms if any call has
// blocked in the last two seconds, and else within 12.
class NfsServer {
 public:
  // Does nothing yet. `files` must outlive this.
  explicit NfsServer(FileSystemRef files, ServerOptions options = {});
  // Calls Stop().
  ~NfsServer();

  // For main(): starts, prints "listening on ADDRESS:PORT", and serves until SIGINT, SIGTERM or
  // Stop(). Returns 0; or 1, having said on stderr why it could not start.
  int Run();

  // Starts to serve in the background, once. If it cannot, it returns false and error() says why.
  [[nodiscard]] bool Start();
  // Takes no more calls, answers those that have arrived for up to 5 seconds, and closes all
  // connections. It returns when the storage has no call left. Any thread but the server's own may
  // call it.
  void Stop();

  // Why Start() failed.
  const std::string& error() const;
  // The port, after Start().
  uint16_t port() const;
  // What it has done so far. Any thread may call this and the next two, after Start().
  ServerCounters counters() const;
  // The clients that have had a session, and have not ended.
  std::vector<ClientInfo> Clients();
  // Ends a client, with its opens and locks. False if there is none, or a call of its is running.
  bool Evict(Clientid4 id);

 private:
  class Network;

  std::unique_ptr<Network> network_;
};

}  // namespace nfsxdr

#endif  // NFSXDR_SERVER_NFS_SERVER_H_
