#include "nfsxdr/remote/internal/link.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <string>
#include <system_error>
#include <utility>

#include "nfsxdr/session/client/internal/setup.h"

namespace nfsxdr::internal {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;
using Traffic = RemoteOptions::Traffic;

// A program that is interrupted still cleans up on the server, but does not wait long for that.
constexpr milliseconds kTimeoutOnceInterrupted(1000);

ClientError SocketFailure(const char* doing) {
  return {ClientError::Kind::kConnection, doing + std::generic_category().message(errno)};
}

// The result borrows `storage`.
ClientOptions WithOwnIdentity(ClientOptions options, const NfsUrl& url,
                              CredentialStorage&& storage = {}) {
  if (options.credential.flavor == AuthFlavor::kNone) {
    utsname machine = {};
    uname(&machine);
    constexpr size_t kMaxGroups = 16;
    std::vector<uint32_t> groups(std::max(getgroups(0, nullptr), 0));
    const int count = getgroups(static_cast<int>(groups.size()), groups.data());
    groups.resize(std::min({static_cast<size_t>(std::max(count, 0)), groups.size(), kMaxGroups}));
    if (url.uid || url.gid) groups.clear();
    const AuthsysParms user = {.machinename = std::string_view(machine.nodename),
                               .uid = url.uid.value_or(geteuid()),
                               .gid = url.gid.value_or(getegid()),
                               .gids = groups};
    static_cast<void>(MakeCredential(user, storage, options.credential));  // all is within bounds
  }
  return options;
}

}  // namespace

RemoteLink::RemoteLink(NfsUrl server, const RemoteOptions& options)
    : url(std::move(server)),
      session(WithOwnIdentity(options.session, url)),
      reader(session),
      writer(session),
      options_(options) {}

// The server forgets the session anyway when its lease runs out. So one that has gone silent is
// tried again only for a call that could otherwise run after this client's end.
RemoteLink::~RemoteLink() {
  if (!connected() && !session.has_call_in_doubt()) return;
  options_.timeout = std::min(options_.timeout, 5 * kTimeoutOnceInterrupted);
  const ClientTime deadline = Clock::now() + options_.timeout;
  session.Close();
  DriveUntil([&] { return session.idle() || Clock::now() >= deadline; });
}

ClientError RemoteLink::Explain(ClientError error) const {
  // A refusal with no status is RPC's.
  if (error.kind == ClientError::Kind::kRefused && !socket_.has_reserved_port() &&
      (error.status == Nfsstat4::kAccess || error.status == Nfsstat4::kPerm ||
       error.message.ends_with(Name(AuthStat::kTooweak)))) {
    error.message += " (the server may require a port below 1024, and none could be had)";
  }
  return error;
}

ClientOr<Bytes> RemoteLink::Exchange(ClientCall::Effect effect,
                                     const RemoteClient::Encode& encode) {
  struct Call final : ClientCall {
    Call(const RemoteClient::Encode& encode, std::vector<std::byte>& body)
        : encode(encode), body(body) {}
    void Encode(ClientRequest& request) override { encode(request); }
    void OnReply(const ClientReply& reply) override {
      body.resize(reply.body().size());
      reply.body().CopyTo(body);
      outcome.emplace();
    }
    void OnFailure(const ClientError& error) override { outcome = error; }

    const RemoteClient::Encode& encode;
    std::vector<std::byte>& body;
    std::optional<ClientError> outcome;
  } call(encode, reply_);
  session.Submit(call, effect);
  DriveUntil([&] { return call.outcome.has_value(); });
  if (!call.outcome->ok()) return Explain(*call.outcome);
  return Bytes(reply_);
}

// A call that went into a connection that had ended long ago would count as one that may have run.
void RemoteLink::Begin() {
  if (socket_.is_open() && !session.awaits_reply()) Receive();
  active_at_ = Clock::now();
  if (lost_at_) lost_at_ = active_at_;
}

void RemoteLink::Send() {
  for (has_output_ = false; !has_output_;) {
    if (session.broken()) {
      socket_.Close();
      session.Disconnected();
    }
    const ClientTime now = Clock::now();
    const Bytes output = session.Output(now);
    if (output.empty()) return;
    const ssize_t count = socket_.is_open() ? socket_.Send(output) : 0;
    if (count > 0) {
      if (options_.watch) options_.watch(Traffic::kSent, output.Slice(0, count));
      session.Sent(count);
      active_at_ = now;
    } else if (count < 0 && errno != EAGAIN && errno != EINTR) {
      Lose(SocketFailure("cannot send: "));
    } else {
      has_output_ = true;
    }
  }
}

// Returns whether anything happened.
bool RemoteLink::Receive() {
  const std::span<const iovec> buffers = session.InputBuffers();
  const ssize_t count = socket_.Receive(buffers);
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return false;
  if (count > 0) {
    if (options_.watch) options_.watch(Traffic::kReceived, Bytes(buffers).Slice(0, count));
    active_at_ = Clock::now();
    session.Received(count, active_at_);
    if (session.replies_received() != replies_when_lost_) lost_at_.reset();
  } else {
    Lose(count < 0
             ? SocketFailure("no reply: ")
             : ClientError{ClientError::Kind::kConnection, "the server closed the connection"});
  }
  return true;
}

void RemoteLink::Wait() {
  if (socket_.is_open() && Receive()) return;
  const ClientTime now = Clock::now();
  const bool expects_traffic = has_output_ || session.awaits_reply();
  if (interrupted() &&
      (lost_at_ || !expects_traffic || now - active_at_ >= kTimeoutOnceInterrupted)) {
    return GiveUp(Interruption());
  }
  if (!socket_.is_open() && has_output_) return Connect(now);
  if (expects_traffic && now - active_at_ >= options_.timeout) {
    return GiveUp({ClientError::Kind::kConnection,
                   (has_output_ ? "cannot send: timed out after " : "no reply: timed out after ") +
                       DurationText(options_.timeout)});
  }
  const ClientTime until = expects_traffic ? active_at_ + options_.timeout : ClientTime::max();
  socket_.Wait(has_output_, (has_output_ ? until : std::min(until, session.wake_time())) - now);
}

void RemoteLink::Connect(ClientTime now) {
  if (lost_at_ && now - *lost_at_ >= options_.timeout) {
    return GiveUp(why_lost_.Within("gave up after " + DurationText(options_.timeout)));
  }
  if (lost_at_ && now < next_try_) {
    socket_.Wait(/*to_write=*/false, next_try_ - now);
    return;
  }
  const ClientError error = socket_.Connect(url, options_.timeout, [&] { return interrupted(); });
  if (error.ok() && options_.watch) options_.watch(Traffic::kConnected, {});
  active_at_ = Clock::now();
  if (!lost_at_) {
    if (!error.ok()) GiveUp(interrupted() ? Interruption() : error);
    return;
  }
  if (!error.ok()) why_lost_ = error.Within("the connection was lost");
  next_try_ = active_at_ + std::clamp<Clock::duration>((active_at_ - *lost_at_) / 2,
                                                       milliseconds(10), milliseconds(1000));
}

void RemoteLink::Lose(ClientError why) {
  socket_.Close();
  session.Disconnected();
  // What has never answered is no NFS server, or does not want this client.
  if (session.replies_received() == 0) return GiveUp(why);
  why_lost_ = std::move(why);
  replies_when_lost_ = session.replies_received();
  if (!lost_at_) next_try_ = *(lost_at_ = Clock::now());
}

void RemoteLink::GiveUp(const ClientError& why) {
  lost_at_.reset();
  session.Abort(why);
}

}  // namespace nfsxdr::internal
