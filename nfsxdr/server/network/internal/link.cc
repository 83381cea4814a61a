#include "nfsxdr/server/network/internal/link.h"

#include <sys/socket.h>

#include <algorithm>
#include <asio/post.hpp>
#include <cerrno>
#include <new>
#include <tuple>
#include <utility>

namespace nfsxdr::internal::serving {
namespace {

// Replies are gathered up to this size before they are sent.
constexpr size_t kSendBatch = 128 << 10;
// Then the loop's other connections have their turn.
constexpr std::chrono::milliseconds kTurn{1};

bool WouldBlock() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

bool Loop::Relieve() {
  return threads_.PostUrgently([this] {
    const uint64_t shift = ++shift_;
    while (shift_ == shift && io.run_one() != 0) {
    }
  });
}

Link::Link(ServerCore& core, Threads& threads, Loop& loop, const TlsService& tls, Trust trust,
           std::function<void(Link&)> on_end)
    : core_(core),
      threads_(threads),
      loop_(loop),
      tls_service_(tls),
      trust_(trust),
      on_end_(std::move(on_end)),
      socket_(loop.io),
      connection_(core,
                  {trust,
                   [this] {
                     const std::lock_guard lock(mutex_);
                     return IsSlowLink(socket_.native_handle());
                   }},
                  [this] { Wake(); }) {}

bool Link::Adopt(int socket) {
  const std::lock_guard lock(mutex_);
  asio::error_code error;
  if (socket_.assign(socket, error)) return false;
  Wait();
  return true;
}

void Link::Drain() {
  connection_.EndInput();
  Wake();
}

void Link::Close() {
  const std::lock_guard lock(mutex_);
  CloseLocked();
  Wake();
}

void Link::CloseLocked() {
  closed_ = true;
  lent_.reset();
  if (tls_ != nullptr) std::exchange(tls_, nullptr)->Shutdown();
  connection_.Close();
  asio::error_code ignored;
  std::ignore = socket_.close(ignored);
}

void Link::Wake() {
  if (woken_.exchange(true)) return;
  asio::post(loop_.io, [weak = weak_from_this()] {
    if (const std::shared_ptr<Link> link = weak.lock()) {
      link->woken_ = false;
      link->Dispatch();
    }
  });
}

void Link::Dispatch() {
  if (!loop_.is_wary()) return Pump(Runner::kLoop);
  threads_.Post([link = shared_from_this()] { link->Pump(Runner::kOther); });
}

void Link::Recruit() {
  if (recruiting_.exchange(true)) return;
  threads_.Post([link = shared_from_this()] {
    link->recruiting_ = false;
    link->Pump(Runner::kHelper);
  });
}

void Link::Pump(Runner runner) {
  std::atomic<bool> runs_loop = runner == Runner::kLoop;
  Threads::Watch watch(threads_, [this, &runs_loop] {
    loop_.BeWary();
    if (runs_loop.exchange(false)) loop_.Relieve();
    Recruit();
  });
  const SteadyTime end_of_turn = std::chrono::steady_clock::now() + kTurn;
  std::unique_lock lock(mutex_);
  try {
    bool may_have_more = Receive();
    Send();
    for (ServerConnection::Status now = status(); !closed_ || now.calls != 0; now = status()) {
      watch.Step();
      if (runner == Runner::kHelper) Wait();
      if (runner == Runner::kHelper && now.can_run) Recruit();
      lock.unlock();
      bool ran = false;
      while (connection_.RunOne()) {
        ran = true;
        watch.Step();
        if (runner == Runner::kHelper || status().unsent >= kSendBatch) break;
      }
      lock.lock();
      Send();
      now = status();
      if (!(ran && now.can_run) && !(may_have_more && now.wants_input)) break;
      if (std::chrono::steady_clock::now() >= end_of_turn) {
        Wake();
        break;
      }
      may_have_more = Receive();
    }
    Wait();
  } catch (const std::bad_alloc&) {
    if (!lock.owns_lock()) lock.lock();
    CloseLocked();
  }
  const ServerConnection::Status now = status();
  if (now.is_over) CloseLocked();
  lock.unlock();
  // Only this thread knows of work that its own last steps have made possible.
  if (now.can_run) Wake();
  if (now.is_over && status().calls == 0) on_end_(*this);
}

// Returns whether the socket may hold more.
bool Link::Receive() {
  const std::span<std::byte> room = connection_.Input();
  if (room.empty()) return true;
  const iovec buffer = {room.data(), room.size()};
  const ssize_t count = tls_ != nullptr
                            ? tls_->Receive({&buffer, 1}, /*from_socket=*/true)
                            : recv(socket_.native_handle(), room.data(), room.size(), 0);
  const bool failed = count < 0 && !WouldBlock();
  connection_.Received(count > 0 ? static_cast<size_t>(count) : 0);
  if (count > 0) last_active_.store(std::chrono::steady_clock::now(), std::memory_order_relaxed);
  if (count == 0) connection_.EndInput();
  if (failed) CloseLocked();
  return std::cmp_equal(count, room.size());
}

void Link::Send() {
  iovec room[UIO_MAXIOV];
  for (bool full = awaits_room_; !full && !closed_;) {
    size_t sent = 0;
    if (const std::span<iovec> pieces = connection_.Output(room); !pieces.empty()) {
      msghdr message = {};
      message.msg_iov = pieces.data();
      message.msg_iovlen = pieces.size();
      const ssize_t count = tls_ != nullptr
                                ? tls_->Send(pieces)
                                : sendmsg(socket_.native_handle(), &message, MSG_NOSIGNAL);
      full = count < 0;
      if (full && !WouldBlock()) return CloseLocked();
      if (!full) connection_.Sent(sent = static_cast<size_t>(count));
    } else if (const XdrBuf* reply = connection_.lent_reply()) {
      if (!lent_) lent_.emplace(*reply);
      const size_t before = lent_->left();
      const Sent result = lent_->SendTo(socket_.native_handle());
      sent = before - lent_->left();
      full = result == Sent::kBlocked;
      if (!full && result != Sent::kAll) return CloseLocked();
      if (!full) lent_.reset();
      if (!full) connection_.Sent(reply->size());
    } else {
      return;
    }
    if (sent != 0) last_active_.store(std::chrono::steady_clock::now(), std::memory_order_relaxed);
  }
}

Awaits Link::Handshake() {
  if (tls_ == nullptr) tls_ = tls_service_.context->Start(socket_.native_handle(), "");
  const Awaits awaits = tls_->Handshake();
  if (awaits == Awaits::kNothing) connection_.Secured(std::max(trust_, tls_service_.least_trust));
  if (awaits == Awaits::kFailed) {
    if (!tls_->error().empty()) core_.Report("TLS failed: " + tls_->error());
    CloseLocked();
  }
  return awaits;
}

void Link::Wait() {
  const bool shakes = !closed_ && tls_service_.context != nullptr && status().wants_handshake;
  const Awaits awaits_now = shakes ? Handshake() : Awaits::kNothing;
  if (closed_) return;
  const ServerConnection::Status now = status();
  const auto wait = [&](asio::posix::descriptor_base::wait_type what,
                        std::atomic<bool> Link::* awaits) {
    if ((this->*awaits).exchange(true)) return;
    socket_.async_wait(what, [weak = weak_from_this(), awaits](asio::error_code) {
      const std::shared_ptr<Link> link = weak.lock();
      if (link == nullptr) return;
      (*link).*awaits = false;
      link->Dispatch();
    });
  };
  if (now.wants_input && tls_ != nullptr && tls_->has_input()) {
    Wake();
  } else if (now.wants_input || awaits_now == Awaits::kInput) {
    wait(asio::posix::descriptor_base::wait_read, &Link::awaits_input_);
  }
  if (now.unsent != 0 || awaits_now == Awaits::kRoom)
    wait(asio::posix::descriptor_base::wait_write, &Link::awaits_room_);
}

}  // namespace nfsxdr::internal::serving
