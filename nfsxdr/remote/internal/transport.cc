#include "nfsxdr/remote/internal/transport.h"

#include <algorithm>
#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

#include "nfsxdr/session/client/internal/setup.h"

namespace nfsxdr::internal::remote {
namespace {

using std::chrono::milliseconds;
using Traffic = RemoteOptions::Traffic;

}  // namespace

Transport::Transport(ClientSession& session, const RemoteOptions& options, Addresses server,
                     const Security& security, const EventSet& events)
    : session_(session),
      options_(options),
      server_(std::move(server)),
      address_(server_.get()),
      events_(events) {
  for (uint32_t index = 0; index < session.options().connections; ++index)
    lines_.emplace_back(security, index);
}

ClientError Transport::Explain(ClientError error) const {
  if (error.kind != ClientError::Kind::kRefused) return error;
  const ClientSocket& socket = lines_.front().socket;
  // A refusal with no status is RPC's.
  const bool is_too_weak = error.message.ends_with(Name(AuthStat::kTooweak));
  if ((is_too_weak || error.status == Nfsstat4::kWrongsec) && !socket.uses_tls())
    error.message += " (the server may require TLS: add ?xprtsec=tls to the URL)";
  if ((is_too_weak || error.status == Nfsstat4::kAccess || error.status == Nfsstat4::kPerm) &&
      !socket.has_reserved_port()) {
    error.message += " (the server may require a port below 1024, and none could be had)";
  }
  return error;
}

bool Transport::Expects(const Line& line) const {
  return line.socket.is_open() &&
         (line.connecting || line.blocked || session_.awaits_reply(line.index));
}

bool Transport::is_connecting() const { return std::ranges::any_of(lines_, &Line::connecting); }

bool Transport::MayBeStale(ClientTime now) const {
  return has_sockets() && now - lines_.front().active_at > milliseconds(1) &&
         !session_.awaits_reply();
}

ClientTime Transport::wake_time() const {
  if (!has_sockets()) return session_.idle() ? session_.wake_time() : next_try_;
  // While it connects, or has no room, only the sockets can get it further.
  ClientTime time =
      is_connecting() || lines_.front().blocked ? ClientTime::max() : session_.wake_time();
  for (const Line& line : lines_) {
    if (Expects(line)) time = std::min(time, line.active_at + options_.timeout);
  }
  return time;
}

// ---- Connecting ----

void Transport::Connect(ClientTime now) {
  if (!HasWork(now)) return lost_at_.reset();
  if (!lost_at_ && connected()) lost_at_ = now;
  // So that a renewal of the lease counts as work from here on.
  static_cast<void>(session_.Output(now));
  if (lost_at_ && now - *lost_at_ >= options_.timeout) {
    return GiveUp(why_lost_.Within("gave up after " + DurationText(options_.timeout)));
  }
  if (now < next_try_ || session_.idle()) return;
  for (Line& line : lines_) {
    int error = line.socket.StartToConnect(*address_);
    if (error == 0 &&
        !events_.Control(EPOLL_CTL_ADD, line.socket.fd(), EPOLLIN | EPOLLOUT, line.index))
      error = errno;
    if (error != 0) return ConnectFailed(error, now);
    line.connecting = line.blocked = line.watched_for_room = true;
    line.active_at = now;
  }
}

void Transport::ConnectFailed(int error, ClientTime now) {
  Close();
  address_ = address_->ai_next;
  if (address_ != nullptr) return;
  address_ = server_.get();
  const ClientError why = {ClientError::Kind::kConnection,
                           "cannot connect: " + std::generic_category().message(error)};
  if (!lost_at_) return GiveUp(why);
  why_lost_ = why.Within("the connection was lost");
  next_try_ = now + std::clamp<ClientTime::duration>((now - *lost_at_) / 2, milliseconds(10),
                                                     milliseconds(1000));
}

// The connections end together, which keeps the session's replays simple.
void Transport::Close() {
  for (Line& line : lines_) {
    // A child process may still have the socket, which would keep it in the set.
    if (line.socket.is_open()) events_.Control(EPOLL_CTL_DEL, line.socket.fd());
    line.socket.Close();
    line.connecting = line.blocked = false;
    line.gathered.clear();
  }
  if (session_.broken()) replies_when_given_up_ = session_.replies_received();
  session_.Disconnected();
}

void Transport::Lose(ClientError why, ClientTime now) {
  Close();
  // What has never answered is no NFS server, or does not want this client.
  if (session_.replies_received() == 0) return GiveUp(why);
  why_lost_ = std::move(why);
  replies_when_lost_ = session_.replies_received();
  const ClientTime since = lost_at_.value_or(now);
  next_try_ = now + std::min<ClientTime::duration>(
                        lost_at_ ? (now - since) / 2 + milliseconds(10) : milliseconds(0),
                        milliseconds(1000));
  lost_at_ = since;
}

void Transport::GiveUp(const ClientError& why) {
  lost_at_.reset();
  next_try_ = {};
  address_ = server_.get();
  session_.Abort(why);
  Close();
}

void Transport::Interrupt(ClientTime now) {
  // A program that is interrupted still cleans up on the server, but does not wait long for that.
  const auto may_answer = [&](const Line& line) {
    return Expects(line) && now - line.active_at < milliseconds(1000);
  };
  if (!session_.idle() && (lost_at_ || std::ranges::none_of(lines_, may_answer)))
    GiveUp(Interruption());
}

// ---- Receiving ----

void Transport::Receive(ClientTime now) {
  if (Line& only = lines_.front(); lines_.size() == 1 && !only.watched_for_room) {
    Ready(only, EPOLLIN, now);
  } else {
    epoll_event ready[ClientOptions::kMaxConnections + 1];
    const int count = epoll_wait(events_.fd(), ready, std::size(ready), 0);
    for (int index = 0; index < count; ++index) {
      const uint32_t tag = ready[index].data.u32;
      if (tag < lines_.size()) Ready(lines_[tag], ready[index].events, now);
    }
  }
  for (const Line& line : lines_) {
    if (now - line.active_at < options_.timeout || !Expects(line)) continue;
    if (line.connecting) return ConnectFailed(ETIMEDOUT, now);
    return GiveUp({ClientError::Kind::kConnection,
                   (line.blocked ? "cannot send: timed out after " : "no reply: timed out after ") +
                       DurationText(options_.timeout)});
  }
}

bool Transport::FinishConnecting(Line& line, ClientTime now) {
  if (const int error = line.socket.ConnectError()) {
    ConnectFailed(error, now);
    return false;
  }
  const Awaits awaits = line.socket.Secure();
  line.blocked = awaits == Awaits::kRoom;
  if (awaits == Awaits::kFailed) Lose(line.socket.Failure("cannot connect: "), now);
  if (awaits != Awaits::kNothing) return false;
  line.connecting = false;
  line.active_at = now;
  if (options_.watch) options_.watch(Traffic::kConnected, {});
  return true;
}

void Transport::Ready(Line& line, uint32_t events, ClientTime now) {
  if (!line.socket.is_open()) return;
  if (line.connecting && !FinishConnecting(line, now)) return;
  if ((events & EPOLLOUT) != 0) {
    line.blocked = false;
    line.active_at = now;
  }
  if ((events & ~EPOLLOUT) != 0) Read(line, now);
}

void Transport::Read(Line& line, ClientTime now) {
  // After this much, new calls go out before more is read.
  constexpr size_t kMostAtOnce = 256 << 10;
  for (size_t total = 0; total < kMostAtOnce || line.socket.has_read_ahead();) {
    const std::span<const iovec> buffers = session_.InputBuffers(line.index);
    const size_t room = Bytes(buffers).size();
    const ssize_t count = line.socket.Receive(buffers, total >= kMostAtOnce);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
    if (count < 0) return Lose(line.socket.Failure("no reply: "), now);
    if (count == 0)
      return Lose({ClientError::Kind::kConnection, "the server closed the connection"}, now);
    if (options_.watch) options_.watch(Traffic::kReceived, Bytes(buffers).Slice(0, count));
    line.active_at = now;
    session_.Received(count, now, line.index);
    if (session_.replies_received() != replies_when_lost_) lost_at_.reset();
    if (session_.broken()) return Close();
    if (static_cast<size_t>(count) < room && !line.socket.has_read_ahead()) return;
    total += count;
  }
}

// ---- Sending ----

void Transport::Send(ClientTime now) {
  // The connections take turns, a request each.
  for (size_t without = 0; without < lines_.size() && has_sockets() && !is_connecting();) {
    without = TakeOutput(lines_[next_line_], now) ? 0 : without + 1;
    next_line_ = (next_line_ + 1) % lines_.size();
  }
  if (session_.broken()) Close();
  for (Line& line : lines_) {
    WriteGathered(line, now);
    const bool wants_room = line.blocked;
    if (line.socket.is_open() && std::exchange(line.watched_for_room, wants_room) != wants_room) {
      events_.Control(EPOLL_CTL_MOD, line.socket.fd(), wants_room ? EPOLLIN | EPOLLOUT : EPOLLIN,
                      line.index);
    }
  }
  if (!has_sockets()) Connect(now);
}

// Returns whether there was any.
bool Transport::TakeOutput(Line& line, ClientTime now) {
  // A copy of this much costs less than a system call.
  constexpr size_t kShort = 9 << 10;
  constexpr size_t kMostGathered = 48 << 10;
  if (line.blocked) return false;
  const uint32_t index = line.index;
  // More requests must not put off the judgement of one that has no reply.
  if (!session_.awaits_reply(index)) line.active_at = now;
  const Bytes output = session_.Output(now, index);
  if (output.empty()) return false;
  if (output.size() <= kShort) {
    line.gathered.resize(line.gathered.size() + output.size());
    output.CopyTo(std::span(line.gathered).last(output.size()));
    session_.Sent(output.size(), index);
    if (line.gathered.size() >= kMostGathered) WriteGathered(line, now);
    return true;
  }
  WriteGathered(line, now);
  if (line.socket.is_open() && !line.blocked) session_.Sent(Write(line, output, now), index);
  return true;
}

void Transport::WriteGathered(Line& line, ClientTime now) {
  while (!line.gathered.empty() && !line.blocked) {
    const size_t count = Write(line, Bytes(line.gathered), now);
    line.gathered.erase(line.gathered.begin(),
                        line.gathered.begin() + static_cast<ptrdiff_t>(count));
  }
}

size_t Transport::Write(Line& line, const Bytes& bytes, ClientTime now) {
  const ssize_t count = line.socket.Send(bytes);
  if (count > 0) {
    if (options_.watch) options_.watch(Traffic::kSent, bytes.Slice(0, count));
    return count;
  }
  if (errno == EAGAIN || errno == EINTR) {
    line.blocked = true;
  } else {
    Lose(line.socket.Failure("cannot send: "), now);
  }
  return 0;
}

}  // namespace nfsxdr::internal::remote
