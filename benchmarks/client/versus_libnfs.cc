// Times our client beside libnfs, in paired rounds, and checks every byte. Prints a Markdown table.
//
// Usage: versus_libnfs LIBNFS EXPORT ROUNDS PORT PORT_AT_2_MS PORT_AT_1_GBIT
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <numeric>
#include <random>
#include <vector>

#include "benchmarks/client/contender.h"

namespace nfsxdr::bench {
namespace {

constexpr size_t kKiB = 1024;
constexpr size_t kMiB = 1024 * kKiB;
constexpr size_t kFileSize = 64 * kMiB;

using Pair = std::array<std::unique_ptr<Contender>, 2>;  // ours first
using Work = std::function<double(Contender&)>;          // returns seconds

struct Pattern {
  size_t piece;
  size_t depth;
  size_t count;
  bool shuffled = false;
};

double SecondsOf(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

class Bench {
 public:
  Bench(std::string folder, int rounds) : folder_(std::move(folder)), rounds_(rounds) {
    std::ranges::generate(data_, [&] { return static_cast<std::byte>(random_() | 1); });
    Make("data", kFileSize, kFileSize, kFileSize);
    Make("written", kFileSize, kFileSize, kFileSize);
    Make("small", 4 * kKiB, 4 * kKiB, 4 * kKiB);
    Make("image", 60 * kMiB, kMiB, 10 * kMiB);
  }

  Work Reads(Pattern pattern) {
    return [=, this](Contender& client) {
      const size_t size = pattern.piece * pattern.count;
      std::memset(memory_.data(), 0, size);
      client.Open("data", false);
      const double seconds = SecondsOf([&] { Transfer(client, pattern, false); });
      client.Close();
      Need(std::memcmp(memory_.data(), data_.data(), size) == 0, "a read gives other bytes");
      return seconds;
    };
  }

  Work Writes(Pattern pattern) {
    return [=, this](Contender& client) {
      const size_t size = pattern.piece * pattern.count;
      std::memcpy(memory_.data(), data_.data(), size);
      for (size_t offset = 0; offset < size; offset += 512)
        memory_[offset] = static_cast<std::byte>(random_());
      client.Open("written", true);
      const double seconds = SecondsOf([&] {
        Transfer(client, pattern, true);
        client.Flush();
      });
      client.Close();
      Need(Holds("written", size), "a write leaves other bytes");
      return seconds;
    };
  }

  Work SmallFiles(int count) {
    return [=, this](Contender& client) {
      return SecondsOf([&] {
        for (int done = 0; done < count; ++done) {
          memory_[0] = {};
          client.Open("small", false);
          Need(client.Read(0, std::span(memory_).first(64 * kKiB)) == 4 * kKiB &&
                   std::memcmp(memory_.data(), data_.data(), 4 * kKiB) == 0,
               "a small file has other bytes");
          client.Close();
        }
      });
    };
  }

  Work Image() {
    return [this](Contender& client) {
      const std::span<std::byte> memory = std::span(memory_).first(60 * kMiB);
      std::ranges::fill(memory, std::byte{1});
      client.Open("image", false);
      const double seconds = SecondsOf([&] {
        client.splits_reads() ? static_cast<void>(client.Read(0, memory))
                              : Transfer(client, {kMiB, 8, 60}, false);
      });
      client.Close();
      Need(Holds("image", memory.size()), "the image has other bytes");
      return seconds;
    };
  }

  // The median of our time over theirs, and the quartiles. The first round only warms up.
  std::string Compare(const Pair& pair, const Work& work) const {
    std::vector<double> ratios;
    for (int round = 0; round <= rounds_; ++round) {
      double seconds[2];
      for (const int side : {round % 2, 1 - round % 2}) seconds[side] = work(*pair[side]);
      if (round != 0) ratios.push_back(seconds[0] / seconds[1]);
    }
    std::ranges::sort(ratios);
    const size_t last = ratios.size() - 1;
    char text[64];
    std::snprintf(text, sizeof text, "%.2f (%.2f to %.2f)", ratios[last / 2], ratios[last / 4],
                  ratios[last - last / 4]);
    return text;
  }

 private:
  // Of each `stride`, the first `run` bytes are data.
  void Make(const std::string& name, size_t size, size_t run, size_t stride) const {
    const int file = open((folder_ + "/" + name).c_str(), O_CREAT | O_WRONLY | O_TRUNC, 0666);
    for (size_t offset = 0; offset < size; offset += stride) {
      Need(pwrite(file, &data_[offset], run, static_cast<off_t>(offset)) ==
               static_cast<ssize_t>(run),
           "cannot write " + name);
    }
    Need(ftruncate(file, static_cast<off_t>(size)) == 0 && fsync(file) == 0 && close(file) == 0,
         "cannot make " + name);
  }

  bool Holds(const std::string& name, size_t size) {
    const int file = open((folder_ + "/" + name).c_str(), O_RDONLY);
    const bool whole = read(file, on_disk_.data(), size) == static_cast<ssize_t>(size);
    close(file);
    return whole && std::memcmp(on_disk_.data(), memory_.data(), size) == 0;
  }

  void Transfer(Contender& client, const Pattern& pattern, bool write) {
    std::vector<size_t> order(pattern.count);
    std::iota(order.begin(), order.end(), 0);
    if (pattern.shuffled) std::ranges::shuffle(order, std::mt19937(1));
    size_t started = 0;
    size_t ended = 0;
    const auto start = [&] {
      const size_t offset = order[started++] * pattern.piece;
      const std::span<std::byte> piece = std::span(memory_).subspan(offset, pattern.piece);
      write ? client.StartWrite(offset, piece) : client.StartRead(offset, piece);
    };
    client.ended = [&](size_t count) {
      if (count != pattern.piece) Need(false, "a transfer is short");
      ++ended;
      if (started < pattern.count) start();
    };
    while (started < std::min(pattern.depth, pattern.count)) start();
    while (ended < pattern.count) client.Poll();
  }

  std::string folder_;
  int rounds_;
  std::mt19937 random_{1};
  std::vector<std::byte> data_{kFileSize};
  std::vector<std::byte> memory_{kFileSize};
  std::vector<std::byte> on_disk_{kFileSize};
};

void Run(char** argv) {
  Bench bench(argv[2], std::max(std::stoi(argv[3]), 1));
  const auto connect = [&](const char* port) {
    return Pair{ConnectOurs(port), ConnectLibnfs(argv[1], port)};
  };
  const Pair near = connect(argv[4]);
  const Pair far = connect(argv[5]);
  const auto row = [&](const std::string& name, const Work& on_loopback, const Work& at_2_ms) {
    const std::string first = bench.Compare(near, on_loopback);
    std::printf("| %s | %s | %s |\n", name.c_str(), first.c_str(),
                bench.Compare(far, at_2_ms).c_str());
    std::fflush(stdout);
  };
  std::printf("| Our time over libnfs's | Loopback | 2 ms |\n|---|--:|--:|\n");
  const std::pair<const char*, Pattern> patterns[] = {
      {"64 KiB in order, 8 in flight", {64 * kKiB, 8, 1024}},
      {"1 MiB in order, 8 in flight", {kMiB, 8, 64}},
      {"4 KiB at random, 1 in flight", {4 * kKiB, 1, 1000, true}},
      {"4 KiB at random, 32 in flight", {4 * kKiB, 32, 3000, true}}};
  for (const auto& [name, pattern] : patterns) {
    Pattern shorter = pattern;
    shorter.count = std::min(pattern.count, 32 * pattern.depth);
    row(std::string("Read ") + name, bench.Reads(pattern), bench.Reads(shorter));
    row(std::string("Write ") + name + ", and flush", bench.Writes(pattern), bench.Writes(shorter));
  }
  row("Open, read and close a small file", bench.SmallFiles(100), bench.SmallFiles(8));
  std::printf("| Read an image that is one tenth data, at 1 Gb/s | %s | |\n",
              bench.Compare(connect(argv[6]), bench.Image()).c_str());
}

}  // namespace
}  // namespace nfsxdr::bench

int main(int argc, char** argv) {
  nfsxdr::bench::Need(argc == 7, "benchmarks/client/run gives the arguments");
  nfsxdr::bench::Run(argv);
}
