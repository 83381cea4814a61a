// A pipelined load on one loopback connection, and the floor for it. benchmarks/server/run uses
// both.
//
//   load floor FILE                                     a server that checks nothing
//   load ROUNDS FLOOR_PORT OUR_PORT [GANESHA_PORT]      prints a table; each serves "data"
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <random>
#include <string>
#include <vector>

#include "nfsxdr/xdr/text.h"
#include "tests/server/test_client.h"

namespace nfsxdr::server {
namespace {

constexpr uint32_t kFileSize = 64 << 20;
constexpr uint32_t kMaxDepth = 32;
constexpr std::chrono::duration<double> kSpell(0.2);

uint32_t WordAt(const char* at) {
  uint32_t word = 0;
  std::memcpy(&word, at, sizeof word);
  return ntohl(word);
}

void PutWord(char* at, uint32_t value) {
  const uint32_t word = htonl(value);
  std::memcpy(at, &word, sizeof word);
}

// Receives once, and gives each whole record, with its mark, to `use`.
class Inbox {
 public:
  bool Receive(int socket, auto use) {
    const ssize_t count = recv(socket, &bytes_[size_], bytes_.size() - size_, 0);
    if (count <= 0) return false;
    size_ += count;
    size_t at = 0;
    for (size_t length = 0; size_ - at >= 4; at += length) {
      length = 4 + (WordAt(&bytes_[at]) & INT32_MAX);
      if (size_ - at < length) break;
      use(&bytes_[at], length);
    }
    std::memmove(bytes_.data(), bytes_.data() + at, size_ -= at);
    return true;
  }

 private:
  std::vector<char> bytes_ = std::vector<char>(8 << 20);
  size_t size_ = 0;
};

// In a call of SEQUENCE, PUTFH and one more, where the first and the last operation start.
size_t SequenceIn(const char* call) { return 56 + WordAt(call + 32); }
size_t OperationIn(const char* call) {
  const size_t putfh = SequenceIn(call) + 36;
  return putfh + 8 + (WordAt(call + putfh + 4) + 3) / 4 * 4;
}

// For each batch one recv, at most one fdatasync and one send; for each call one pread or pwrite.
void ServeFloor(int socket, int file) {
  constexpr size_t kReplyHead = 160;
  static std::vector<char> out(4 << 20);
  static Inbox inbox;
  size_t made = 0;
  bool syncs = false;
  const auto flush = [&] {
    if (std::exchange(syncs, false)) fdatasync(file);
    if (made != 0) send(socket, out.data(), std::exchange(made, 0), MSG_NOSIGNAL);
  };
  const auto answer = [&](const char* call, size_t /*size*/) {
    const char* operation = call + OperationIn(call);
    const auto opcode = static_cast<NfsOpnum4>(WordAt(operation));
    char* reply = &out[made];
    size_t size = kReplyHead;
    std::memset(reply, 0, size);
    std::memcpy(reply + 4, call + 4, 4);
    if (opcode == NfsOpnum4::kWrite) {
      Insist(pwrite(file, operation + 36, WordAt(operation + 32), WordAt(operation + 24)) > 0,
             "writing");
      syncs |= WordAt(operation + 28) != 0;
    } else if (opcode != NfsOpnum4::kGetattr) {
      size += pread(file, reply + size, WordAt(operation + 28), WordAt(operation + 24));
    }
    PutWord(reply, 1U << 31 | (size - 4));
    made += size;
    if (made >= 256 << 10) flush();
  };
  while (inbox.Receive(socket, answer)) flush();
}

int RunFloor(const char* path) {
  const OwnedFd file(open(path, O_RDWR));
  const OwnedFd listener(socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  const int on = 1;
  setsockopt(listener.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  Insist(file.valid() && bind(listener.get(), generic, size) == 0 &&
             listen(listener.get(), 1) == 0 && getsockname(listener.get(), generic, &size) == 0,
         "starting the floor");
  std::printf("listening on 127.0.0.1:%d\n", ntohs(address.sin_port));
  std::fflush(stdout);
  ServeFloor(OwnedFd(accept(listener.get(), nullptr, nullptr)).get(), file.get());
  return 0;
}

struct Work {
  const char* name;
  NfsOpnum4 opcode;
  uint32_t size;
  uint32_t depth;
  StableHow4 stable = StableHow4::kUnstable;
};

class Load final : private Transport {
 public:
  // The floor has no sessions, and is sent the calls of `model`.
  explicit Load(uint16_t port, const Load* model = nullptr) : socket_(port) {
    if (model == nullptr) {
      ChannelAttrs4 limits = TestClient::kAmple;
      limits.maxrequests = kMaxDepth + 1;
      limits.maxresponsesize_cached = 4096;
      file_ = {owner_.emplace(socket_, limits).HandleOf("data")};
    }
    encoder_.emplace(static_cast<Transport&>(*this), model != nullptr ? *model->owner_ : *owner_,
                     0);
    if (model != nullptr) file_ = model->file_;
  }

  // Calls a second.
  double Rate(const Work& work) {
    Encode(work);
    std::string out;
    const auto queue = [&](uint32_t slot) {
      out += call_;
      char* call = &out[out.size() - call_.size()];
      PutWord(call + 4, ++calls_ << 8 | slot);
      PutWord(call + SequenceIn(call) + 20, ++sequences_[slot]);
      PutWord(call + SequenceIn(call) + 24, slot);
      PutWord(call + SequenceIn(call) + 28, kMaxDepth);
      if (work.size != 0)
        PutWord(call + OperationIn(call) + 24, random_() % (kFileSize / work.size) * work.size);
    };
    for (uint32_t slot = 1; slot <= work.depth; ++slot) queue(slot);
    const int fd = socket_.socket_fd();
    const size_t least = work.opcode == NfsOpnum4::kWrite ? 0 : work.size;
    const auto start = std::chrono::steady_clock::now();
    std::chrono::duration<double> taken{};
    size_t done = 0;
    size_t sent = 0;
    for (uint32_t waiting = work.depth; waiting != 0;) {
      if (sent < out.size())
        sent += std::max<ssize_t>(send(fd, &out[sent], out.size() - sent, MSG_DONTWAIT), 0);
      if (sent == out.size() || sent > 8 << 20) out.erase(0, std::exchange(sent, 0));
      pollfd ready = {fd, POLLIN | POLLOUT, 0};
      if (!out.empty() && poll(&ready, 1, 40'000) > 0 && (ready.revents & POLLIN) == 0) continue;
      const bool received = inbox_.Receive(fd, [&](const char* reply, size_t size) {
        if (WordAt(reply + 28) != 0 || size < least)
          Insist(false, std::string(work.name) + ": status " + std::to_string(WordAt(reply + 28)));
        ++done;
        taken < kSpell ? queue(WordAt(reply + 4) & 0xff) : static_cast<void>(--waiting);
      });
      if (!received) Insist(false, "the connection ended");
      taken = std::chrono::steady_clock::now() - start;
    }
    return static_cast<double>(done) / taken.count();
  }

 private:
  void Send(const Bytes& record) override { call_ = ToString(record); }
  Bytes Receive() override { return {}; }

  void Encode(const Work& work) {
    const std::string data(work.size, 'w');
    using enum Attr;
    const Bitmap of_linux = {kType,      kChange,     kSize,         kFsid,       kFileid,
                             kMode,      kNumlinks,   kOwner,        kOwnerGroup, kRawdev,
                             kSpaceUsed, kTimeAccess, kTimeMetadata, kTimeModify, kMountedOnFileid};
    if (work.opcode == NfsOpnum4::kGetattr) encoder_->Send(file_, Getattr4Args{of_linux});
    if (work.opcode == NfsOpnum4::kRead) encoder_->Send(file_, Read4Args{.count = work.size});
    if (work.opcode == NfsOpnum4::kReadPlus)
      encoder_->Send(file_, ReadPlus4Args{.count = work.size});
    if (work.opcode == NfsOpnum4::kWrite)
      encoder_->Send(file_, Write4Args{{}, 0, work.stable, data});
  }

  SocketTransport socket_;
  std::optional<TestClient> owner_;
  std::optional<TestClient> encoder_;
  Putfh4Args file_;
  std::string call_;
  Inbox inbox_;
  std::minstd_rand random_;
  uint32_t calls_ = 0;
  uint32_t sequences_[kMaxDepth + 1] = {};
};

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void PrintTable(int rounds, Load& floor, Load& ours, Load* ganesha) {
  using enum NfsOpnum4;
  const Work works[] = {{"GETATTR", kGetattr, 0, 32},
                        {"READ of 4 KiB", kRead, 4096, 32},
                        {"READ_PLUS of 4 KiB", kReadPlus, 4096, 32},
                        {"READ of 4 KiB", kRead, 4096, 1},
                        {"READ of 1 MiB", kRead, 1 << 20, 4},
                        {"READ_PLUS of 1 MiB", kReadPlus, 1 << 20, 4},
                        {"WRITE of 4 KiB, stable", kWrite, 4096, 32, StableHow4::kDataSync},
                        {"WRITE of 4 KiB, unstable", kWrite, 4096, 32},
                        {"WRITE of 1 MiB", kWrite, 1 << 20, 4}};
  std::puts(
      "| Work | Depth | Calls a second | Of the floor's speed | Times Ganesha's "
      "|\n|---|--:|--:|--:|--:|");
  for (const Work& work : works) {
    std::vector<double> rates;
    std::vector<double> over_floor;
    std::vector<double> over_ganesha;
    for (int round = 0; round < rounds; ++round) {
      const double before = floor.Rate(work);
      const double rate = rates.emplace_back(ours.Rate(work));
      over_floor.push_back(rate / before);
      // Its READ_PLUS sends no data.
      if (ganesha != nullptr && work.opcode != kReadPlus)
        over_ganesha.push_back(rate / ganesha->Rate(work));
    }
    std::printf("| %s | %u | %.0f | %.2f | ", work.name, work.depth, Median(rates),
                Median(over_floor));
    if (!over_ganesha.empty()) std::printf("%.1f ", Median(over_ganesha));
    std::puts("|");
    std::fflush(stdout);
  }
}

}  // namespace
}  // namespace nfsxdr::server

int main(int argc, char** argv) {
  using nfsxdr::server::Load;
  if (argc == 3 && std::strcmp(argv[1], "floor") == 0) return nfsxdr::server::RunFloor(argv[2]);
  if (argc < 4 || argc > 5 || std::stoi(argv[1]) < 1) {
    std::fputs("usage: load floor FILE | load ROUNDS FLOOR_PORT OUR_PORT [GANESHA_PORT]\n", stderr);
    return 2;
  }
  Load ours(std::stoi(argv[3]));
  Load floor(std::stoi(argv[2]), &ours);
  const auto ganesha = argc == 5 ? std::make_unique<Load>(std::stoi(argv[4])) : nullptr;
  nfsxdr::server::PrintTable(std::stoi(argv[1]), floor, ours, ganesha.get());
}
