// Loop and Link: a thread that waits for sockets, and one socket with its ServerConnection.
#ifndef NFSXDR_SERVER_NETWORK_INTERNAL_LINK_H_
#define NFSXDR_SERVER_NETWORK_INTERNAL_LINK_H_

#include <asio/executor_work_guard.hpp>
#include <asio/io_context.hpp>
#include <asio/posix/stream_descriptor.hpp>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "nfsxdr/posix/send_cursor.h"
#include "nfsxdr/server/network/internal/threads.h"
#include "nfsxdr/server/server_connection.h"
#include "nfsxdr/tls/internal/tls_stream.h"

namespace nfsxdr::internal::serving {

// One thread at a time runs it, so that a call costs no change of thread. If that thread blocks,
// another takes its place.
class Loop {
 public:
  explicit Loop(Threads& threads) : threads_(threads) {}

  // Has a new thread run it. False if there is none to spare.
  bool Relieve();
  // Whether work should go to other threads, because some has blocked lately.
  bool is_wary() const {
    return threads_.is_full() || std::chrono::steady_clock::now() < wary_until_.load();
  }
  void BeWary() { wary_until_ = std::chrono::steady_clock::now() + std::chrono::milliseconds(20); }

  asio::io_context io;

 private:
  Threads& threads_;
  asio::executor_work_guard<asio::io_context::executor_type> work_ = asio::make_work_guard(io);
  std::atomic<uint64_t> shift_ = 0;
  std::atomic<SteadyTime> wary_until_{};
};

// What all links of a server that has TLS share.
struct TlsService {
  std::shared_ptr<const TlsContext> context{};
  Trust least_trust = Trust::kNobody;  // in a client that has finished the handshake
};

// Thread-safe.
class Link : public std::enable_shared_from_this<Link> {
 public:
  // `on_end` is called when the socket is closed and no call is left, perhaps more than once.
  Link(ServerCore& core, Threads& threads, Loop& loop, const TlsService& tls, Trust trust,
       std::function<void(Link&)> on_end);

  // Takes the socket, unless it returns false.
  bool Adopt(int socket);
  // Closes once the calls that have arrived are answered.
  void Drain();
  void Close();

  ServerConnection::Status status() const { return connection_.status(); }
  SteadyTime last_active() const { return last_active_; }
  bool is_closed() const { return closed_; }

 private:
  enum class Runner : uint8_t {
    kLoop,
    kOther,
    kHelper,  // comes because a call blocks, and brings another for the next call
  };

  void Wake();
  void Dispatch();
  void Pump(Runner runner);
  void Recruit();
  // These need `mutex_`.
  bool Receive();
  void Send();
  void Wait();
  Awaits Handshake();
  void CloseLocked();

  ServerCore& core_;
  Threads& threads_;
  Loop& loop_;
  const TlsService& tls_service_;
  const Trust trust_;
  const std::function<void(Link&)> on_end_;
  std::atomic<bool> woken_ = false;
  std::atomic<bool> recruiting_ = false;
  std::atomic<bool> awaits_input_ = false;
  std::atomic<bool> awaits_room_ = false;
  std::atomic<bool> closed_ = false;
  std::atomic<SteadyTime> last_active_ = std::chrono::steady_clock::now();

  std::mutex mutex_;
  asio::posix::stream_descriptor socket_;
  std::unique_ptr<TlsStream> tls_;
  std::optional<SendCursor> lent_;
  ServerConnection connection_;  // last, since it may call Wake() until it is gone
};

}  // namespace nfsxdr::internal::serving

#endif  // NFSXDR_SERVER_NETWORK_INTERNAL_LINK_H_
