#include "tests/server/test_client.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "nfsxdr/xdr/text.h"

namespace nfsxdr::server {

namespace {

// The end of an io_uring interrupts the thread that made it, and a call with a time-out is not
// restarted.
ssize_t Recv(const OwnedFd& socket, void* target, size_t size, int flags) {
  return TEMP_FAILURE_RETRY(recv(socket.get(), target, size, flags));
}

}  // namespace

void Insist(bool condition, const std::string& what) {
  if (condition) return;
  std::fprintf(stderr, "failed: %s\n", what.c_str());
  std::abort();
}

void DirectTransport::Send(const Bytes& record) { unsent_ += ToString(record); }

void DirectTransport::Feed() {
  const std::span<std::byte> room = unsent_.empty() ? std::span<std::byte>() : connection.Input();
  if (room.empty()) return;
  const size_t count = Bytes(unsent_).CopyTo(room);
  connection.Received(count, now.value_or(std::chrono::steady_clock::now()));
  unsent_.erase(0, count);
}

Bytes DirectTransport::Receive() {
  received_.erase(0, std::exchange(returned_, 0));
  for (size_t before = SIZE_MAX; received_.empty() && before != unsent_.size();) {
    before = unsent_.size();
    Feed();
    while (connection.RunOne()) {
    }
    for (iovec room[8]; connection.status().unsent != 0;) {
      const std::string output = ToString(std::span<const iovec>(connection.Output(room)));
      received_ += output;
      connection.Sent(output.size());
    }
  }
  if (received_.empty()) return {};
  uint32_t mark = 0;
  std::memcpy(&mark, received_.data(), sizeof mark);
  returned_ = kRecordMarkSize + (ntohl(mark) & INT32_MAX);
  return Bytes(received_.data(), returned_).Slice(kRecordMarkSize);
}

SocketTransport::SocketTransport(uint16_t port, int receive_buffer_size)
    : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const timeval patience = {40, 0};
  const int on = 1;
  setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  if (receive_buffer_size != 0) {
    setsockopt(socket_.get(), SOL_SOCKET, SO_RCVBUF, &receive_buffer_size, sizeof(int));
  }
  const sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  Insist(connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0,
         "connecting");
}

void SocketTransport::Send(const Bytes& record) {
  for (const std::span<const std::byte> chunk : record.chunks()) {
    send(socket_.get(), chunk.data(), chunk.size(), MSG_NOSIGNAL);
  }
}

void SocketTransport::AwaitFirstByte() {
  char byte = 0;
  Insist(Recv(socket_, &byte, 1, MSG_PEEK) == 1, "waiting for a reply");
}

bool SocketTransport::ReceiveExactly(std::span<std::byte> target) {
  while (!target.empty()) {
    const ssize_t count = Recv(socket_, target.data(), target.size(), 0);
    Insist(count >= 0 || errno != EAGAIN, "waiting for the server");
    if (count <= 0) return false;
    target = target.subspan(static_cast<size_t>(count));
  }
  return true;
}

// The server sends each record as one fragment.
Bytes SocketTransport::Receive() {
  uint32_t mark = 0;
  if (!ReceiveExactly(std::as_writable_bytes(std::span(&mark, 1)))) return {};
  const size_t size = ntohl(mark) & INT32_MAX;
  if (size > buffer_.size()) buffer_.resize(size);
  return ReceiveExactly({buffer_.data(), size}) ? Bytes(buffer_.data(), size) : Bytes();
}

TestClient::TestClient(Transport& transport, const ChannelAttrs4& limits, std::string owner,
                       bool completes_reclaim)
    : transport_(transport) {
  Become(geteuid(), getegid());
  static std::atomic<int> clients_made = 0;
  if (owner.empty()) owner = "client " + std::to_string(++clients_made);
  const auto exchanged = CallWithoutSequence(ExchangeId4Args{.clientowner = {.ownerid = owner}});
  Insist(exchanged.ok(), "EXCHANGE_ID");
  clientid_ = exchanged->clientid;
  const uint32_t flags = transport.has_back_channel() ? kCreateSession4FlagConnBackChan : 0;
  const auto created = CallWithoutSequence(CreateSession4Args{.clientid = clientid_,
                                                              .sequence = exchanged->sequenceid,
                                                              .flags = flags,
                                                              .fore_chan_attrs = limits,
                                                              .back_chan_attrs = kAmple});
  Insist(created.ok() && created->flags == flags, "CREATE_SESSION");
  sequence.sessionid = created->sessionid;
  if (completes_reclaim) Insist(Call(ReclaimComplete4Args{}).ok(), "RECLAIM_COMPLETE");
}

TestClient::TestClient(Transport& transport, const TestClient& other, Slotid4 slot)
    : sequence({.sessionid = other.sequence.sessionid, .slotid = slot}),
      transport_(transport),
      clientid_(other.clientid_) {
  Become(geteuid(), getegid());
}

void TestClient::Become(uint32_t uid, uint32_t gid, std::span<const uint32_t> groups) {
  const AuthsysParms user = {.uid = uid, .gid = gid, .gids = groups};
  Insist(MakeCredential(user, credential_, header.cred).ok(), "making a credential");
}

NfsFh4 TestClient::HandleOf(const std::string& path) {
  const size_t slash = path.rfind('/');
  const std::string name = path.substr(slash + 1);
  const auto found =
      path.empty() ? Call(Putrootfh4Args{}, Getfh4Args{})
                   : Call(Putfh4Args{HandleOf(slash == path.npos ? "" : path.substr(0, slash))},
                          Lookup4Args{name}, Getfh4Args{});
  return found.ok() ? found->object : NfsFh4();
}

Open4Args TestClient::OpenArgs(const Bytes& name, uint32_t access,
                               const std::optional<Createhow4>& how) const {
  return {.share_access = access,
          .owner = {clientid_, "owner"},
          .openhow = how ? Openflag4::Create(*how) : Openflag4(),
          .claim = OpenClaim4::Null(name)};
}

void TestClient::SendRequest(bool encoded) {
  if (!encoded) Insist(false, "encoding a request");
  transport_.Send(request_.bytes());
}

// If there is no reply, every result is kBadxdr.
CompoundReply& TestClient::NextReply() {
  ReplyHeader answer;
  (void)decoder_.emplace(transport_.Receive()).Get(answer);
  return reply_.emplace(*decoder_);
}

}  // namespace nfsxdr::server
