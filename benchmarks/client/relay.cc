// A TCP relay on loopback that makes a link slower.
//
// Usage: relay PORT SERVER_PORT ROUND_TRIP_MICROSECONDS MEGABITS_PER_SECOND. A rate of 0 is no
// limit.
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <deque>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;

struct Link {
  Clock::duration one_way;
  int64_t megabits;
};

struct Packet {
  Clock::time_point due;
  std::vector<char> bytes;
  ssize_t size = 0;  // not positive at the end
};

// One thread reads and one writes, so that the delay does not limit the throughput.
void Carry(int from, int to, Link link) {
  std::mutex mutex;
  std::condition_variable arrived;
  std::deque<Packet> packets;
  std::vector<std::vector<char>> spare;
  const std::jthread writer([&] {
    prctl(PR_SET_TIMERSLACK, 1);
    for (std::unique_lock lock(mutex);; packets.pop_front()) {
      arrived.wait(lock, [&] { return !packets.empty(); });
      Packet& packet = packets.front();
      if (packet.size <= 0) break;
      lock.unlock();
      std::this_thread::sleep_until(packet.due);
      send(to, packet.bytes.data(), packet.size, MSG_NOSIGNAL);
      lock.lock();
      spare.push_back(std::move(packet.bytes));
    }
    shutdown(to, SHUT_RDWR);
  });
  Clock::time_point link_is_free;
  std::vector<char> bytes;
  for (ssize_t size = 1; size > 0;) {
    bytes.resize(256 << 10);
    size = read(from, bytes.data(), bytes.size());
    link_is_free = std::max(link_is_free, Clock::now());
    if (link.megabits != 0) link_is_free += std::chrono::nanoseconds(size * 8000 / link.megabits);
    const std::lock_guard lock(mutex);
    packets.push_back({link_is_free + link.one_way, std::exchange(bytes, {}), size});
    if (!spare.empty()) {
      bytes = std::move(spare.back());
      spare.pop_back();
    }
    arrived.notify_one();
  }
}

int WithAddress(int (*use)(int, const sockaddr*, socklen_t), const char* port) {
  const sockaddr_in address = {AF_INET, htons(std::stoi(port)), {htonl(INADDR_LOOPBACK)}, {}};
  const int made = socket(AF_INET, SOCK_STREAM, 0);
  const int on = 1;
  setsockopt(made, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  if (use(made, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    std::perror(port);
  return made;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5) return 2;
  const Link link = {std::chrono::microseconds(std::stoi(argv[3]) / 2), std::stoi(argv[4])};
  const int listener = WithAddress(bind, argv[1]);
  listen(listener, 16);
  for (int client; (client = accept(listener, nullptr, nullptr)) >= 0;) {
    std::thread([=] {
      const int server = WithAddress(connect, argv[2]);
      std::thread calls(Carry, client, server, link);
      Carry(server, client, link);
      calls.join();
      close(client);
      close(server);
    }).detach();
  }
  return 1;
}
