#include "tests/check/faulty_wire.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <optional>
#include <utility>
#include <vector>

#include "nfsxdr/check/envelope.h"
#include "nfsxdr/walk/wire.h"
#include "tests/check/script.h"
#include "tests/support/require.h"
#include "tests/support/wire.h"

namespace nfsxdr::testing {
namespace {

constexpr size_t kReplyHeaderSize = 24;

sockaddr_in Loopback(uint16_t port) { return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}}; }

int WithoutDelay(int socket) {
  const int on = 1;
  setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return socket;
}

// Both sides send each message as one fragment.
std::optional<std::string> ReceiveMessage(int socket) {
  uint32_t mark = 0;
  if (recv(socket, &mark, sizeof mark, MSG_WAITALL) != sizeof mark) return std::nullopt;
  std::string message(ntohl(mark) & INT32_MAX, '\0');
  const ssize_t count = recv(socket, message.data(), message.size(), MSG_WAITALL);
  return std::cmp_equal(count, message.size()) ? std::optional(std::move(message)) : std::nullopt;
}

bool SendAll(int socket, const std::string& bytes) {
  return std::cmp_equal(send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL), bytes.size());
}

bool IsReply(const std::string& message) { return message[7] == 1; }

check::Compound ParseExchange(const std::string& call, const std::string& reply) {
  const std::optional<check::Envelope> envelope = check::Envelope::Of(internal::AsBytes(call));
  if (!envelope || !envelope->is_compound) return {};
  return check::Compound::Parse(
      envelope->Open(internal::AsBytes(call), envelope->call_header_size),
      reply.empty() ? check::Body() : envelope->Open(internal::AsBytes(reply), kReplyHeaderSize));
}

// Ends the reply with result `index`, which then has this status and body.
void EndWith(const check::Compound& compound, size_t index, Nfsstat4 status,
             const std::string& body, std::string& reply) {
  const std::string word = Words({static_cast<uint32_t>(status)});
  reply.replace(compound.reply_at, 4, word);
  reply.replace(compound.result_count_at, 4, Words({static_cast<uint32_t>(index + 1)}));
  reply.replace(compound.results[index].at, std::string::npos, word + body);
}

}  // namespace

FaultyWire::FaultyWire(uint16_t server_port, WireFault fault)
    : server_port_(server_port), fault_(fault), listener_(socket(AF_INET, SOCK_STREAM, 0)) {
  sockaddr_in address = Loopback(0);
  socklen_t size = sizeof address;
  NFSXDR_REQUIRE(bind(listener_, reinterpret_cast<sockaddr*>(&address), size) == 0 &&
                 listen(listener_, 8) == 0 &&
                 getsockname(listener_, reinterpret_cast<sockaddr*>(&address), &size) == 0);
  port_ = ntohs(address.sin_port);
  thread_ = std::thread([this] { Run(); });
}

std::string FaultyWire::Finish() {
  if (!thread_.joinable()) return {};
  is_ending_ = true;
  shutdown(listener_, SHUT_RDWR);
  thread_.join();
  close(listener_);
  return std::move(capture_);
}

void FaultyWire::Run() {
  while (!is_ending_ || !connections_.empty()) {
    std::vector<pollfd> ready = {{is_ending_ ? -1 : listener_, POLLIN, 0}};
    for (const Connection& connection : connections_) {
      ready.insert(ready.end(), {{connection.client, POLLIN, 0}, {connection.server, POLLIN, 0}});
    }
    poll(ready.data(), ready.size(), 100);
    const pollfd* pair = ready.data() + 1;
    connections_.remove_if([&](Connection& connection) {
      const bool lasts = (pair[0].revents == 0 || PassCall(connection)) &&
                         (pair[1].revents == 0 || PassReply(connection));
      pair += 2;
      if (lasts) return false;
      close(connection.client);
      close(connection.server);
      return true;
    });
    const int client = ready[0].revents != 0 ? accept(listener_, nullptr, nullptr) : -1;
    if (client < 0) continue;
    Connection& connection = connections_.emplace_back();
    connection.client = WithoutDelay(client);
    connection.server = WithoutDelay(socket(AF_INET, SOCK_STREAM, 0));
    const sockaddr_in address = Loopback(server_port_);
    NFSXDR_REQUIRE(connect(connection.server, reinterpret_cast<const sockaddr*>(&address),
                           sizeof address) == 0);
    connection.tcp.route.client = ++connection_count_;
    connection.tcp.Open();
  }
}

void FaultyWire::Capture(Connection& connection, int sender, const std::string& record) {
  if (capture_.size() > 96 << 20) return;
  connection.tcp.Send(sender, record, 60000);
  for (const Packet& packet : std::exchange(connection.tcp.packets, {})) {
    for (const std::string& piece : writer_.Records(packet)) capture_ += piece;
  }
}

bool FaultyWire::PassCall(Connection& connection) {
  std::optional<std::string> call = ReceiveMessage(connection.client);
  if (!call) return false;
  Capture(connection, 0, script::Record(*call));
  if (IsReply(*call)) return SendAll(connection.server, script::Record(*call));
  connection.call = *call;
  SpoilCall(*call);
  return SendAll(connection.server, script::Record(*call));
}

void FaultyWire::SpoilCall(std::string& call) const {
  if (fault_ != WireFault::kShortWrites) return;
  const check::Compound compound = ParseExchange(call, "");
  for (const NfsArgop4& operation : compound.operations) {
    const auto* write = operation.if_write();
    constexpr uint32_t kMost = 10000;
    if (write != nullptr && write->data.size() > kMost) {
      const size_t at = internal::AsText(check::InPlace(write->data)).data() - call.data();
      call.erase(at + kMost, (write->data.size() + 3) / 4 * 4 - kMost);
      call.replace(at - 4, 4, Words({kMost}));
      return;
    }
  }
}

bool FaultyWire::PassReply(Connection& connection) {
  std::optional<std::string> reply = ReceiveMessage(connection.server);
  if (!reply) return false;
  if (!IsReply(*reply)) {
    Capture(connection, 1, script::Record(*reply));
    return SendAll(connection.client, script::Record(*reply));
  }
  const std::string original = *reply;
  const check::Compound compound = ParseExchange(connection.call, original);
  SpoilReply(compound, *reply);
  Capture(connection, 1, script::Record(*reply));
  const bool loses = fault_ == WireFault::kLosesOneReply || fault_ == WireFault::kRetryRunsAgain;
  if (loses && lost_xid_.empty() && compound.results.size() > 2 &&
      compound.results[2].value.resop() == NfsOpnum4::kOpen) {
    lost_xid_ = reply->substr(0, 4);
    return false;
  }
  return SendAll(connection.client, script::Record(*reply));
}

void FaultyWire::SpoilReply(const check::Compound& compound, std::string& reply) {
  for (size_t i = 2; i < compound.answered(); ++i) {
    const check::OpResult& result = compound.results[i];
    const NfsOpnum4 opcode = result.value.resop();
    const size_t end = result.at + result.bytes.size();
    const bool makes = opcode == NfsOpnum4::kCreate || opcode == NfsOpnum4::kOpen;
    if (fault_ == WireFault::kTakesAnyName && opcode == NfsOpnum4::kCreate &&
        (result.status == Nfsstat4::kBadname || result.status == Nfsstat4::kBadchar ||
         result.status == Nfsstat4::kInval)) {
      return EndWith(compound, i, Nfsstat4::kOk, Words({1, 0, 1, 0, 2, 0}), reply);
    }
    if (!result.ok()) return;
    const bool is_write = opcode == NfsOpnum4::kWrite;
    const bool is_commit = opcode == NfsOpnum4::kCommit;
    const size_t verifier_at = end - (opcode == NfsOpnum4::kCopy ? 16 : 8);
    const bool has_verifier = is_write || is_commit || opcode == NfsOpnum4::kCopy;
    commits_ += is_commit ? 1 : 0;
    switch (fault_) {
      case WireFault::kCommitVerifierIsZero:
        if (is_commit) reply.replace(verifier_at, 8, script::Hyper(0));
        break;
      case WireFault::kVerifierNeverStays:
        if (has_verifier) reply.replace(verifier_at, 8, script::Hyper(commits_ + 1));
        break;
      case WireFault::kVerifierChangesOnce:
        if (has_verifier && has_seen_unstable_write_)
          reply.replace(verifier_at, 8, script::Hyper(7));
        has_seen_unstable_write_ |= is_write && reply[result.body_at() + 7] == 0;
        break;
      case WireFault::kCreateKeepsDirectoryHandle:
      case WireFault::kOpenKeepsDirectoryHandle:
        if (makes && i + 1 < compound.answered() &&
            (opcode == NfsOpnum4::kOpen) == (fault_ == WireFault::kOpenKeepsDirectoryHandle)) {
          const check::OpResult& getfh = compound.results[i + 1];
          const NfsFh4& directory = compound.operations[1].if_putfh()->object;
          reply.replace(getfh.body_at(), getfh.body_size(),
                        script::Opaque(std::string(internal::AsText(directory.span()))));
        }
        break;
      case WireFault::kWriteCountTooHigh:
        if (is_write) reply[result.body_at() + 3] |= 1;
        break;
      case WireFault::kWritesNothing:
        if (is_write) reply.replace(result.body_at(), 4, Words({0}));
        break;
      case WireFault::kWriteLessStable:
        if (is_write) reply[result.body_at() + 7] = 0;
        break;
      case WireFault::kRetryRunsAgain:
        if (makes && reply.starts_with(lost_xid_) && !lost_xid_.empty()) {
          return EndWith(compound, i, Nfsstat4::kExist, "", reply);
        }
        break;
      default:
        break;
    }
  }
}

}  // namespace nfsxdr::testing
