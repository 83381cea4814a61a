// Measures the directory server under load, with its clients in the same process.
//
//   bazel run -c opt //benchmarks/server:workloads --
//   threads|create|sequential|stale|slow|idle|deaf
//
// Each figure is a median of interleaved runs. Files go under TMPDIR.
#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <deque>
#include <fstream>
#include <functional>
#include <latch>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "nfsxdr/server/directory_file_system.h"
#include "nfsxdr/server/nfs_server.h"
#include "tests/server/memory_files.h"
#include "tests/server/test_client.h"
#include "tests/support/files.h"
#include "tests/support/shapes.h"

namespace nfsxdr::server {
namespace {

constexpr uint32_t kMiB = 1 << 20;

// The seconds until `work(0)` to `work(count - 1)`, each on its own thread, have all returned.
double TimeThreads(unsigned count, const std::function<void(unsigned)>& work) {
  const auto start = std::chrono::steady_clock::now();
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (unsigned i = 0; i < count; ++i) threads.emplace_back(work, i);
  threads.clear();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Prints `rate` for two settings, and the median and quartiles of the rounds' ratios.
void Compare(const char* title, const char* setting, unsigned first, unsigned second, int rounds,
             const std::function<double(unsigned)>& rate) {
  std::vector<double> before;
  std::vector<double> after;
  std::vector<double> ratios;
  for (int round = 0; round < rounds; ++round) {
    before.push_back(rate(first));
    after.push_back(rate(second));
    ratios.push_back(after.back() / before.back());
  }
  for (std::vector<double>* series : {&before, &after, &ratios}) std::ranges::sort(*series);
  const int middle = rounds / 2;
  std::printf("%-42s %s=%u: %9.0f   %s=%u: %9.0f   ratio %.2f (%.2f to %.2f)\n", title, setting,
              first, before[middle], setting, second, after[middle], ratios[middle],
              ratios[rounds / 4], ratios[rounds - 1 - rounds / 4]);
}

struct Running {
  explicit Running(const std::string& root, unsigned threads = 0)
      : files(root, {.writable = true}), server(files, {.port = 0, .threads = threads}) {
    const bool started = server.Start();
    Insist(started, server.error());
  }

  DirectoryFileSystem files;
  NfsServer server;
};

struct Direct {
  explicit Direct(const std::string& root) : files(root), core(files) {}

  DirectoryFileSystem files;
  ServerCore core;
};

// Left to itself, the scheduler may keep two new threads on one processor for much of a short
// spell.
void PinToProcessor(unsigned index) {
  cpu_set_t allowed;
  Insist(sched_getaffinity(0, sizeof allowed, &allowed) == 0, "finding the processors");
  unsigned to_pass = index % static_cast<unsigned>(CPU_COUNT(&allowed));
  int processor = 0;
  while (!CPU_ISSET(processor, &allowed) || to_pass-- != 0) ++processor;
  CPU_ZERO(&allowed);
  CPU_SET(processor, &allowed);
  Insist(sched_setaffinity(0, sizeof allowed, &allowed) == 0, "choosing a processor");
}

struct Arrangement {
  unsigned threads = 1;
  unsigned servers = 1;
  unsigned first_processor = 0;
};

// Calls a second, without sockets: each thread is a client with a file of its own. All run for the
// same time, so that none is left to finish alone.
template <class Args>
double CallRate(const Arrangement& setup, const Args& args) {
  constexpr std::chrono::duration<double> kSpell(0.1);
  constexpr int kBatch = 32;
  const testing::TempDirectory root;
  for (unsigned i = 0; i < setup.threads; ++i) {
    Insist(testing::MakeShape(root / std::to_string(i), *testing::FindShape("mixed-4d"), kMiB),
           "making a file");
  }
  std::deque<Direct> servers;
  while (servers.size() < setup.servers) servers.emplace_back(root.path());
  std::latch ready(setup.threads);
  std::atomic<double> total = 0;
  TimeThreads(setup.threads, [&](unsigned index) {
    PinToProcessor(setup.first_processor + index);
    DirectTransport transport(servers[index % setup.servers].core);
    TestClient client(transport);
    const std::string name = std::to_string(index);
    bool ok = client.Call(Putrootfh4Args{}, client.OpenArgs(name, kOpen4ShareAccessRead)).ok();
    const Putfh4Args file = {client.HandleOf(name)};
    ok &= client.Call(file, args).ok();
    ready.arrive_and_wait();
    const auto start = std::chrono::steady_clock::now();
    std::chrono::duration<double> taken{};
    int calls = 0;
    for (; taken < kSpell; calls += kBatch, taken = std::chrono::steady_clock::now() - start) {
      for (int i = 0; i < kBatch; ++i) ok &= client.Call(file, args).ok();
    }
    Insist(ok, "a call");
    total += calls / taken.count();
  });
  return total;
}

// A virtual machine's processors differ in speed, so one thread takes a turn on each of the two.
template <class Args>
void CompareThreads(const char* title, const Args& args) {
  Compare(title, "threads", 1, 2, 61, [&](unsigned threads) {
    return (CallRate({.threads = threads}, args) +
            CallRate({.threads = threads, .first_processor = threads % 2}, args)) /
           2;
  });
}

void Threads() {
  CompareThreads("SEQUENCE+PUTFH+GETFH, calls/s", Getfh4Args{});
  CompareThreads("SEQUENCE+PUTFH+READ_PLUS 64 KiB, calls/s", ReadPlus4Args{.count = 64 << 10});
  // Threads that share no server show what sharing one costs.
  Compare("GETFH on two threads, calls/s", "servers", 2, 1, 61, [](unsigned servers) {
    return CallRate({.threads = 2, .servers = servers}, Getfh4Args{});
  });
}

void Create() {
  constexpr unsigned kClients = 128;
  constexpr unsigned kFiles = 1024;
  Compare(
      "128 clients x 1024 creates, files/s", "threads", 1,
      std::max(std::thread::hardware_concurrency(), 2U), 3, [](unsigned threads) {
        const testing::TempDirectory root;
        const Running running(root.path(), threads);
        return kClients * kFiles / TimeThreads(kClients, [&](unsigned index) {
                 SocketTransport transport(running.server.port());
                 TestClient client(transport);
                 Insist(mkdir((root / std::to_string(index)).c_str(), 0755) == 0,
                        "making a directory");
                 const Putfh4Args directory = {client.HandleOf(std::to_string(index))};
                 for (unsigned i = 0; i < kFiles; ++i) {
                   const std::string name = std::to_string(i);
                   const Open4Args open =
                       client.OpenArgs(name, kOpen4ShareAccessWrite, Createhow4::Guarded({}));
                   Insist(
                       client.Call(directory, open, Close4Args{.open_stateid = {.seqid = 1}}).ok(),
                       "a create");
                 }
               });
      });
}

// One client's stream, dealt over eight connections, so that consecutive reads reach different
// threads.
void Sequential() {
  constexpr unsigned kConnections = 8;
  constexpr uint32_t kCount = 256 << 10;
  constexpr uint64_t kSize = uint64_t{1024} * kMiB;
  const testing::TempDirectory root;
  Insist(testing::MakeShape(root / "data", *testing::FindShape("data"), kSize), "making a file");
  const OwnedFd local(open((root / "data").c_str(), O_RDONLY));
  Insist(fsync(local.get()) == 0, "syncing");
  for (const bool cached : {true, false}) {
    Compare(cached ? "sequential READ, cached, MiB/s" : "sequential READ, uncached, MiB/s",
            "threads", 1, 8, 5, [&](unsigned threads) {
              if (!cached) posix_fadvise(local.get(), 0, 0, POSIX_FADV_DONTNEED);
              const Running running(root.path(), threads);
              SocketTransport first(running.server.port());
              TestClient owner(first);
              const Putfh4Args file = {owner.HandleOf("data")};
              std::atomic<uint64_t> next = 0;
              return static_cast<double>(kSize) / kMiB /
                     TimeThreads(kConnections, [&](unsigned index) {
                       SocketTransport transport(running.server.port());
                       TestClient client(transport, owner, index + 1);
                       for (uint64_t offset = next.fetch_add(kCount); offset < kSize;
                            offset = next.fetch_add(kCount)) {
                         const auto read = client.Call(file, Read4Args{{}, offset, kCount});
                         Insist(read.ok() && read->data.size() == kCount, "a read");
                       }
                     });
            });
  }
}

// Eight clients each ask 100 times for a file that was removed, while a ninth reads.
void Stale() {
  constexpr unsigned kAskers = 8;
  const testing::TempDirectory root;
  for (int i = 0; i < 200'000; ++i) {
    const std::string directory = root / std::to_string(i / 1000);
    if (i % 1000 == 0) Insist(mkdir(directory.c_str(), 0755) == 0, "making a directory");
    testing::WriteFileAt(directory + "/" + std::to_string(i), 0, "");
  }
  const Running running(root.path());
  SocketTransport first(running.server.port());
  TestClient reader(first);
  const Putfh4Args kept = {reader.HandleOf("0/0")};
  const Putfh4Args removed = {reader.HandleOf("0/1")};
  Insist(unlink((root / "0/1").c_str()) == 0, "removing a file");
  std::atomic<unsigned> asking = kAskers;
  std::chrono::duration<double, std::milli> longest{};
  const double seconds = TimeThreads(kAskers + 1, [&](unsigned index) {
    for (; index == kAskers && asking != 0; usleep(1000)) {
      const auto start = std::chrono::steady_clock::now();
      Insist(reader.Call(kept, Read4Args{.count = 1}).ok(), "a read");
      longest = std::max<decltype(longest)>(longest, std::chrono::steady_clock::now() - start);
    }
    if (index == kAskers) return;
    SocketTransport transport(running.server.port());
    TestClient client(transport);
    for (int stale = 0; stale < 100; usleep(1000))
      stale += client.Call(removed).status() == Nfsstat4::kStale ? 1 : 0;
    --asking;
  });
  std::printf(
      "800 stale handles among 200,000 files: %.2f s; the slowest read meanwhile: %.0f ms\n",
      seconds, longest.count());
}

// Each read blocks for 10 ms.
struct SlowFiles : MemoryFiles {
  void Read(const Caller& caller, FileId file, uint64_t offset, std::span<std::byte> into,
            Done<size_t> done) override {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    MemoryFiles::Read(caller, file, offset, into, std::move(done));
  }
};

// Each round has a new server, which must start its threads.
void Slow() {
  ChannelAttrs4 limits = TestClient::kAmple;
  limits.maxrequests = 64;
  std::vector<double> times;
  for (int round = 0; round < 9; ++round) {
    SlowFiles files;
    files.Add("file", std::string(4096, 'x'));
    NfsServer server(files, {.port = 0});
    Insist(server.Start(), "starting");
    SocketTransport transport(server.port());
    TestClient client(transport, limits);
    const Putfh4Args file = {client.HandleOf("file")};
    times.push_back(1000 * TimeThreads(1, [&](unsigned) {
                      client.Send(file, Read4Args{.count = 4096});
                      for (Slotid4 slot = 1; slot < limits.maxrequests; ++slot)
                        TestClient(transport, client, slot).Send(file, Read4Args{.count = 4096});
                      for (Slotid4 slot = 0; slot < limits.maxrequests; ++slot)
                        Insist(client.Receive<Putfh4Args, Read4Args>().ok(), "a read");
                    }));
  }
  std::ranges::sort(times);
  std::printf("64 reads on one connection that each block for 10 ms: %.1f ms (%.1f to %.1f)\n",
              times[times.size() / 2], times.front(), times.back());
}

double ResidentMiB() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * getpagesize() / kMiB;
}

// Each connection has read once. The clients' memory is counted too.
void Idle() {
  constexpr int kConnections = 2000;
  rlimit limit = {};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  Insist(setrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur > 4 * kConnections, "ulimit -n");
  const testing::TempDirectory root;
  testing::WriteFileAt(root / "file", 0, std::string(4096, 'x'));
  const Running running(root.path());
  std::deque<SocketTransport> transports;
  TestClient first(transports.emplace_back(running.server.port()));
  const Putfh4Args file = {first.HandleOf("file")};
  while (transports.size() < kConnections) {
    TestClient client(transports.emplace_back(running.server.port()), first, 1);
    client.sequence.sequenceid = transports.size() - 2;
    Insist(client.Call(file, Read4Args{.count = 4096}).ok(), "a read");
  }
  Insist(first.Call(file).ok(), "the oldest connection");
  std::printf("%d idle connections: %.0f MiB for the whole process\n", kConnections, ResidentMiB());
}

// Clients ask for 64 MiB each and read none of it, while another reads.
void Deaf() {
  const testing::TempDirectory root;
  testing::WriteFileAt(root / "file", 0, std::string(kMiB, 'x'));
  const Running running(root.path());
  SocketTransport transport(running.server.port());
  TestClient reader(transport);
  const Putfh4Args file = {reader.HandleOf("file")};
  std::deque<SocketTransport> deaf;
  for (const size_t count : {0, 1, 100, 400}) {
    while (deaf.size() < count) {
      TestClient client(deaf.emplace_back(running.server.port(), 4096));
      for (int i = 0; i < 64; ++i) client.Send(file, Read4Args{.count = kMiB});
    }
    const double resident = ResidentMiB();
    const double seconds = TimeThreads(1, [&](unsigned) {
      for (int i = 0; i < 2000; ++i)
        Insist(reader.Call(file, Read4Args{.count = 4096}).ok(), "a read");
    });
    std::printf("beside %zu clients that do not read: %.0f us a read, %.0f MiB\n", count,
                seconds * 1e6 / 2000, resident);
  }
}

}  // namespace
}  // namespace nfsxdr::server

int main(int argc, char** argv) {
  namespace server = nfsxdr::server;
  const std::pair<std::string_view, void (*)()> workloads[] = {
      {"threads", server::Threads}, {"create", server::Create}, {"sequential", server::Sequential},
      {"stale", server::Stale},     {"slow", server::Slow},     {"idle", server::Idle},
      {"deaf", server::Deaf}};
  for (const auto& [name, run] : workloads) {
    if (argc != 2 || name != argv[1]) continue;
    run();
    return 0;
  }
  std::fputs("usage: workloads threads|create|sequential|stale|slow|idle|deaf\n", stderr);
  return 2;
}
