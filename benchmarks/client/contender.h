// Contender: a client, as the benchmark uses it. Any failure ends the program.
#ifndef BENCHMARKS_CLIENT_CONTENDER_H_
#define BENCHMARKS_CLIENT_CONTENDER_H_

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <memory>
#include <span>
#include <string>

namespace nfsxdr::bench {

inline void Need(bool holds, const std::string& what) {
  if (holds) return;
  std::fprintf(stderr, "versus_libnfs: %s\n", what.c_str());
  std::exit(1);
}

class Contender {
 public:
  virtual ~Contender() = default;

  // It has one file open at a time.
  virtual void Open(const std::string& name, bool write) = 0;
  virtual void Flush() = 0;
  virtual void Close() = 0;
  // Blocks, and returns the count.
  virtual size_t Read(uint64_t offset, std::span<std::byte> memory) = 0;

  // Each ends in one call of `ended`, from Poll(). Writes are unstable.
  virtual void StartRead(uint64_t offset, std::span<std::byte> memory) = 0;
  virtual void StartWrite(uint64_t offset, std::span<const std::byte> data) = 0;
  virtual void Poll() = 0;

  // Whether one Read() is its best way to read a large range.
  virtual bool splits_reads() const = 0;

  std::function<void(size_t count)> ended;
};

std::unique_ptr<Contender> ConnectOurs(const std::string& port);
// `library` is the path of libnfs 6, whose ABI this declares for itself.
std::unique_ptr<Contender> ConnectLibnfs(const std::string& library, const std::string& port);

}  // namespace nfsxdr::bench

#endif  // BENCHMARKS_CLIENT_CONTENDER_H_
