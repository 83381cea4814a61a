// A relay holds a REMOVE until it has timed out, and a new file has taken the name. Then it lets
// the call go on, which must remove nothing.
//
// Usage: late_call PORT TIMES    For a server on 127.0.0.1.
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <string>
#include <thread>

#include "nfsxdr/remote/remote_client.h"
#include "tests/support/require.h"

namespace nfsxdr {
namespace {

sockaddr_in Loopback(uint16_t port) { return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}}; }

// Carries one connection at a time.
class Relay {
 public:
  explicit Relay(uint16_t server_port) : server_port_(server_port) {
    sockaddr_in address = Loopback(0);
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    NFSXDR_REQUIRE(bind(listener_, generic, size) == 0 && listen(listener_, 4) == 0 &&
                   getsockname(listener_, generic, &size) == 0);
    port_ = ntohs(address.sin_port);
    thread_ = std::jthread([this] {
      for (int client = 0; (client = accept(listener_, nullptr, nullptr)) >= 0;) Carry(client);
    });
  }
  ~Relay() { shutdown(listener_, SHUT_RDWR); }

  std::string url() const { return "nfs://127.0.0.1:" + std::to_string(port_) + "/"; }
  void HoldNextCall() { holding_ = true; }

  // Sends the call on the connection that it was meant for, and waits for the server's answer.
  void Release() {
    const int server = held_for_.exchange(-1);
    NFSXDR_REQUIRE(server >= 0);
    char reply[4096];
    if (send(server, held_.data(), held_.size(), MSG_NOSIGNAL) > 0) {
      NFSXDR_REQUIRE(read(server, reply, sizeof reply) >= 0);
    }
    close(server);
  }

 private:
  void Carry(int client) {
    const int server = socket(AF_INET, SOCK_STREAM, 0);
    const sockaddr_in address = Loopback(server_port_);
    NFSXDR_REQUIRE(connect(server, reinterpret_cast<const sockaddr*>(&address), sizeof address) ==
                   0);
    bool holds = false;
    for (pollfd ends[] = {{client, POLLIN, 0}, {server, POLLIN, 0}}; poll(ends, 2, -1) > 0;) {
      const int from = ends[0].revents != 0 ? client : server;
      char bytes[4096];
      const ssize_t count = read(from, bytes, sizeof bytes);
      if (count <= 0) break;
      if (from == client && holding_.exchange(false)) {
        held_.assign(bytes, static_cast<size_t>(count));
        held_for_ = server;
        holds = true;
      } else {
        send(from == client ? server : client, bytes, static_cast<size_t>(count), MSG_NOSIGNAL);
      }
    }
    close(client);
    if (!holds) close(server);
  }

  uint16_t server_port_;
  uint16_t port_ = 0;
  int listener_ = socket(AF_INET, SOCK_STREAM, 0);
  std::atomic<bool> holding_ = false;
  std::string held_;
  std::atomic<int> held_for_ = -1;
  std::jthread thread_;
};

void Check(uint16_t port, int times) {
  Relay relay(port);
  bool impatient = false;
  auto client = RemoteClient::Connect(relay.url(), {.interrupted = [&] { return impatient; }});
  NFSXDR_REQUIRE_NO_FAULT(client.error().message);
  const auto root = client->Find("");
  NFSXDR_REQUIRE_NO_FAULT(root.error().message);
  const auto create = [&] {
    NFSXDR_REQUIRE_NO_FAULT(
        client->Open("late", {.create = OpenMode::Create::kExclusive}).error().message);
  };
  for (create(); times != 0; --times) {
    relay.HoldNextCall();
    impatient = true;  // so that it gives up after a second
    NFSXDR_REQUIRE(!client->Call(Putfh4Args{*root}, Remove4Args{"late"}).ok());
    impatient = false;
    NFSXDR_REQUIRE_NO_FAULT(client->Remove("late").message);
    create();
    relay.Release();
    NFSXDR_REQUIRE_NO_FAULT(client->Stat("late").error().message);
  }
  NFSXDR_REQUIRE_NO_FAULT(client->Remove("late").message);
}

}  // namespace
}  // namespace nfsxdr

int main(int argc, char** argv) {
  NFSXDR_REQUIRE(argc == 3);
  nfsxdr::Check(static_cast<uint16_t>(std::stoi(argv[1])), std::stoi(argv[2]));
}
