// overwrite [DIR]: overwrites a file through a block layout, on a disk image in DIR (/var/tmp) that
// is opened with O_DIRECT. Our plans take turns with a planner that always reads the blocks first.

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "benchmarks/pnfs/long_layout.h"

namespace nfsxdr::bench {
namespace {

constexpr uint64_t kBlock = 4096;
constexpr uint64_t kFileSize = 64 << 20;
constexpr uint64_t kWritesInRound = 100;
constexpr int kRounds = 11;

[[noreturn]] void Fail(const char* what) {
  std::fprintf(stderr, "overwrite: %s\n", what);
  std::exit(1);
}

class Client {
 public:
  Client(int disk, const BlockMap& map) : disk_(disk), tracker_(map) {}

  // Returns the bytes that it read.
  uint64_t Overwrite(FileRange range, std::byte value, bool always_read) {
    const uint64_t base = range.offset / kBlock * kBlock;
    const FileRange blocks{base, (range.end() - base + kBlock - 1) / kBlock * kBlock};
    uint64_t bytes_read = 0;
    if (always_read) {
      for (const IoStep& step : tracker_.PlanRead(blocks)) bytes_read += Transfer(step, base);
    }
    const std::span<const FileRange> cached(&blocks, always_read ? 1 : 0);
    bool merged = false;
    for (const IoStep& step :
         tracker_.PlanWrite(range, {.cached = cached, .whole_sectors = true})) {
      if (step.kind == StepKind::kRead) bytes_read += Transfer(step, base);
      if (step.kind != StepKind::kWrite) continue;
      if (!std::exchange(merged, true))
        std::fill_n(buffer_->bytes + (range.offset - base), range.length, value);
      Transfer(step, base);
    }
    tracker_.RecordWrite(range);
    std::fill_n(expected_.data() + range.offset, range.length, value);
    return bytes_read;
  }

  void CheckContents() {
    for (uint64_t base = 0; base < kFileSize; base += sizeof(Buffer)) {
      for (const IoStep& step : tracker_.PlanRead({base, sizeof(Buffer)})) Transfer(step, base);
      if (std::memcmp(buffer_->bytes, expected_.data() + base, sizeof(Buffer)) != 0)
        Fail("the file's bytes are wrong");
    }
  }

 private:
  struct alignas(kBlock) Buffer {
    std::byte bytes[1 << 20];
  };

  uint64_t Transfer(const IoStep& step, uint64_t base) {
    std::byte* at = buffer_->bytes + (step.range.offset - base);
    const auto offset = static_cast<off_t>(step.target_offset);
    const ssize_t count = step.kind == StepKind::kWrite
                              ? pwrite(disk_, at, step.range.length, offset)
                              : pread(disk_, at, step.range.length, offset);
    if (count != static_cast<ssize_t>(step.range.length))
      Fail(count < 0 ? std::strerror(errno) : "short I/O");
    return step.range.length;
  }

  int disk_;
  WriteTracker tracker_;
  std::unique_ptr<Buffer> buffer_ = std::make_unique<Buffer>();
  std::vector<std::byte> expected_ = std::vector<std::byte>(kFileSize);
};

void PrintRow(Client& client, uint64_t size, uint64_t skew) {
  std::vector<double> ratios;
  uint64_t bytes_read[2] = {};
  double seconds[2] = {};
  for (int round = 0; round < kRounds; ++round) {
    double taken[2];
    for (const int turn : {round % 2, 1 - round % 2}) {
      const auto start = std::chrono::steady_clock::now();
      for (uint64_t index = 0; index < kWritesInRound; ++index) {
        bytes_read[turn] += client.Overwrite(
            {index * size + skew, size}, static_cast<std::byte>(index + round + turn), turn == 1);
      }
      seconds[turn] += taken[turn] =
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }
    ratios.push_back(taken[1] / taken[0]);
  }
  client.CheckContents();
  if (skew == 0 && bytes_read[0] != 0) Fail("an aligned overwrite read from the disk");
  std::sort(ratios.begin(), ratios.end());
  constexpr double kWrites = kRounds * kWritesInRound;
  const double mebibytes = kWrites * static_cast<double>(size) / (1 << 20);
  std::printf("%4.0f KiB %-9s %10.0f %8.1f %12.0f %8.1f %7.2f (%.2f to %.2f)\n",
              static_cast<double>(size) / 1024, skew == 0 ? "aligned" : "unaligned",
              static_cast<double>(bytes_read[0]) / kWrites, mebibytes / seconds[0],
              static_cast<double>(bytes_read[1]) / kWrites, mebibytes / seconds[1],
              ratios[kRounds / 2], ratios[kRounds / 4], ratios[kRounds - 1 - kRounds / 4]);
}

void Run(const std::string& directory) {
  std::string path = directory + "/nfsxdr-overwrite-XXXXXX";
  const int disk = mkstemp(path.data());
  if (disk < 0 || unlink(path.c_str()) != 0)
    Fail((directory + ": " + std::strerror(errno)).c_str());
  if (fcntl(disk, F_SETFL, O_DIRECT) != 0) Fail("this file system does not support O_DIRECT");
  // The file's second half comes first on the disk.
  const BlockExtent extents[] = {
      {.file_offset = 0, .length = kFileSize / 2, .storage_offset = kFileSize / 2},
      {.file_offset = kFileSize / 2, .length = kFileSize / 2}};
  const std::vector<std::byte> wire = EncodeLayout(extents);
  Client client(disk, *MapOf(wire, {.block_size = kBlock, .sector_size = kBlock}));
  for (uint64_t offset = 0; offset < kFileSize; offset += 1 << 20)
    client.Overwrite({offset, 1 << 20}, std::byte{0xaa}, false);
  if (fsync(disk) != 0) Fail(std::strerror(errno));

  std::puts("                   our plans            always read first     their time over ours");
  std::puts("write              bytes read    MiB/s   bytes read    MiB/s  median (quartiles)");
  for (const uint64_t skew : {0, 1000}) {
    for (const uint64_t size : {4 << 10, 32 << 10, 512 << 10}) PrintRow(client, size, skew);
  }
  close(disk);
}

}  // namespace
}  // namespace nfsxdr::bench

int main(int argc, char** argv) { nfsxdr::bench::Run(argc > 1 ? argv[1] : "/var/tmp"); }
