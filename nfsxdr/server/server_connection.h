// ServerCore and ServerConnection: a whole server but for its sockets and threads.
#ifndef NFSXDR_SERVER_SERVER_CONNECTION_H_
#define NFSXDR_SERVER_SERVER_CONNECTION_H_

#include <sys/uio.h>

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "nfsxdr/server/file_system.h"     // IWYU pragma: export
#include "nfsxdr/server/server_options.h"  // IWYU pragma: export

namespace nfsxdr {

// What all connections of one server share: its FileSystem, clients and memory. It is thread-safe.
class ServerCore {
 public:
  // Reads the state directory, if there is one. Check error(). `files` must outlive this.
  explicit ServerCore(FileSystemRef files, ServerOptions options = {});
  // All its connections must be gone.
  ~ServerCore();

  // Why it cannot serve; empty if it can. If it cannot, each connection ends at once.
  const std::string& error() const;
  // Call it once a second. Ends leases that have run out, and frees memory that is not in use.
  void Tick(std::chrono::steady_clock::time_point now);
  // Whether a connection waits for memory. Then close those that have stalled.
  bool is_short_of_memory() const;
  // Passes a transport's line to the owner, through `sessions.report`.
  void Report(std::string_view line) const;

  // What it has done so far.
  ServerCounters counters() const;
  // The clients that have had a session, and have not ended.
  std::vector<ClientInfo> Clients();
  // Ends a client, with its opens and locks. False if there is none, or a call of its is running.
  bool Evict(Clientid4 id);

 private:
  friend class ServerConnection;
  struct Parts;

  std::unique_ptr<Parts> parts_;
};

// What a transport knows of the other end of a connection.
struct Peer {
  Trust trust = Trust::kNobody;  // how far its credentials are believed
  // Set it only if the transport handles ServerConnection::lent_reply(). It says whether the link
  // is slow now, as IsSlowLink() does.
  std::function<bool()> is_slow_link{};
};

// One connection, with no I/O in it: bytes come in, calls run side by side, and bytes go out. It
// holds no buffer while it is idle. Any threads may call it, but only one at a time may be between
// Input() and Received(), or between Output() and Sent(); and Close() not while one is.
class ServerConnection {
 public:
  // `wake` is called, on any thread, when there may be new work: have RunOne() and Input() tried
  // soon. It must not block, or call this object.
  ServerConnection(ServerCore& core, Peer peer, std::function<void()> wake);
  // Closes it, and waits for the calls that the storage still has.
  ~ServerConnection();

  // Where to receive. It is empty while enough is under way: then leave the bytes in the socket.
  std::span<std::byte> Input();
  // Says how many bytes were put there, which may be none. Each Input() that is not empty needs it.
  void Received(size_t count);

  // Runs one call until it has a reply or waits for the storage. False if none can run. It blocks
  // if the storage does, and meanwhile other threads can run the other calls.
  bool RunOne();

  // Sets the first elements of `pieces` to what is to be sent next, and returns those.
  std::span<iovec> Output(std::span<iovec> pieces);
  // If the next reply has external payloads, Output() is empty and this is the reply, for a
  // SendCursor. Otherwise it is null.
  const XdrBuf* lent_reply() const;
  // Says how many bytes of those have been sent; for a lent reply, all at once.
  void Sent(size_t count);

  // Says that the handshake which `wants_handshake` asked for is over. From here on, the bytes in
  // and out are those inside TLS, no reply is lent, and `trust` holds.
  void Secured(Trust trust);

  // Takes no more input. The calls that have arrived are still answered.
  void EndInput();
  // Drops all that has not started or been sent. Go on with RunOne() until `calls` is 0.
  void Close();

  // What a transport decides by.
  struct Status {
    bool wants_input = false;      // whether to wait for the socket to be readable
    bool can_run = false;          // whether RunOne() has work
    bool in_request = false;       // whether a request is partly here
    bool had_session = false;      // whether any call was in a session
    bool is_over = false;          // the peer sent what is no call, or all is done: close it
    bool wants_handshake = false;  // a client's probe for TLS has been answered
    size_t calls = 0;              // that have arrived and have no reply yet
    size_t unsent = 0;             // bytes
  };
  // The state at this moment.
  Status status() const;

 private:
  class State;

  std::unique_ptr<State> state_;
};

}  // namespace nfsxdr

#endif  // NFSXDR_SERVER_SERVER_CONNECTION_H_
