// Reads root/data over TLS, through NfsServer and RemoteClient, beside a bare OpenSSL stream that
// sends the same bytes from memory. See benchmarks/tls/run.
#include <netinet/in.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "nfsxdr/remote/remote_client.h"
#include "nfsxdr/server/directory_file_system.h"
#include "nfsxdr/server/nfs_server.h"

namespace nfsxdr::bench {
namespace {

constexpr size_t kRead = 1 << 20;
constexpr size_t kSize = 256 * kRead;
constexpr size_t kDepth = 4;

using Piece = std::span<std::byte>;
// Is shown each MiB that has arrived, with its offset.
using Sink = std::function<void(size_t, Piece)>;

void Need(bool holds, const std::string& what) {
  if (holds) return;
  std::fprintf(stderr, "versus_openssl: %s\n", what.c_str());
  std::_Exit(1);
}

template <class T>
T ValueOf(ClientOr<T> result) {
  Need(result.ok(), result.error().message);
  return *std::move(result);
}

// OpenSSL on its own sockets, set for speed: with read-ahead, and Nagle's algorithm.
class BareStream {
 public:
  BareStream() {
    sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    const int near = socket(AF_INET, SOCK_STREAM, 0);
    Need(bind(listener, generic, size) == 0 && listen(listener, 1) == 0 &&
             getsockname(listener, generic, &size) == 0 && connect(near, generic, size) == 0,
         "cannot connect");
    SSL_use_certificate_file(sender_.get(), "server.pem", SSL_FILETYPE_PEM);
    SSL_use_PrivateKey_file(sender_.get(), "server.key", SSL_FILETYPE_PEM);
    SSL_set_fd(sender_.get(), accept(listener, nullptr, nullptr));
    SSL_set_fd(receiver_.get(), near);
    SSL_set_read_ahead(receiver_.get(), 1);
    SSL_set_default_read_buffer_len(receiver_.get(), 256 << 10);
    const std::jthread other([&] { Need(SSL_accept(sender_.get()) == 1, "no handshake"); });
    Need(SSL_connect(receiver_.get()) == 1, "no handshake");
  }

  void Move(Piece data, Piece memory, const Sink& sink) {
    const std::jthread other([&] {
      for (size_t at = 0; at < kSize; at += kRead)
        Need(SSL_write(sender_.get(), &data[at], kRead) > 0, "cannot send");
    });
    for (size_t at = 0; at < kSize; at += kRead) {
      const Piece piece = memory.subspan(at % memory.size(), kRead);
      for (size_t filled = 0, count = 0; filled < kRead; filled += count)
        Need(SSL_read_ex(receiver_.get(), &piece[filled], kRead - filled, &count) == 1, "cut");
      sink(at, piece);
    }
  }

  const char* cipher() const { return SSL_get_cipher_name(receiver_.get()); }

 private:
  std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context_{SSL_CTX_new(TLS_method()), SSL_CTX_free};
  std::unique_ptr<SSL, void (*)(SSL*)> sender_{SSL_new(context_.get()), SSL_free};
  std::unique_ptr<SSL, void (*)(SSL*)> receiver_{SSL_new(context_.get()), SSL_free};
};

void ReadAll(RemoteClient& client, RemoteFile& file, Piece memory, const Sink& sink) {
  size_t next = 0;
  size_t arrived = 0;
  std::function<void(Piece)> start = [&](Piece piece) {
    if (next == kSize) return;
    file.StartRead(next, piece, [&, piece, at = next](ClientOr<size_t> count) {
      arrived += ValueOf(std::move(count));
      sink(at, piece);
      start(piece);
    });
    next += kRead;
  };
  for (size_t at = 0; at < memory.size(); at += kRead) start(memory.subspan(at, kRead));
  while (arrived < kSize) {
    pollfd watched = {client.fd(), client.events(), 0};
    poll(&watched, 1, client.timeout());
    client.Service();
  }
}

int Run(int rounds) {
  std::vector<std::byte> data(kSize);
  std::vector<std::byte> memory(kDepth * kRead);
  Need(std::ifstream("root/data").read(reinterpret_cast<char*>(data.data()), kSize).good(),
       "root/data is too short");
  DirectoryFileSystem directory("root");
  NfsServer server(directory, {.port = 0, .tls = {"server.pem", "server.key"}});
  Need(server.Start(), "cannot serve");
  RemoteClient client = ValueOf(
      RemoteClient::Connect("nfs://127.0.0.1:" + std::to_string(server.port()) + "/?xprtsec=tls",
                            {.tls = {.ca = "ca.pem"}}));
  RemoteFile file = ValueOf(client.Open("data"));
  BareStream bare;

  const auto seconds = [&](bool ours, const Sink& sink) {
    const auto start = std::chrono::steady_clock::now();
    ours ? ReadAll(client, file, memory, sink) : bare.Move(data, memory, sink);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  for (const bool ours : {true, false}) {
    seconds(ours, [&](size_t at, Piece piece) {
      Need(std::ranges::equal(piece, Piece(data).subspan(at, kRead)), "wrong bytes");
    });
  }
  std::vector<double> times[2];
  std::vector<double> ratios;
  for (int round = 0; round < rounds; ++round) {
    for (const int ours : {round % 2, 1 - round % 2})
      times[ours].push_back(seconds(ours == 1, [](size_t, Piece) {}));
    ratios.push_back(times[0].back() / times[1].back());
  }
  for (std::vector<double>* list : {&times[0], &times[1], &ratios}) std::ranges::sort(*list);
  std::printf(
      "reads of 1 MiB, %zu at a time: %.0f MB/s; a bare stream, %s: %.0f MB/s; ratio %.2f (%.2f to "
      "%.2f)\n",
      kDepth, kSize / 1e6 / times[1][rounds / 2], bare.cipher(), kSize / 1e6 / times[0][rounds / 2],
      ratios[rounds / 2], ratios[rounds / 4], ratios[rounds * 3 / 4]);
  return 0;
}

}  // namespace
}  // namespace nfsxdr::bench

int main(int argc, char** argv) {
  return nfsxdr::bench::Run(argc > 1 ? std::max(std::stoi(argv[1]), 1) : 21);
}
