// Linux's own calls and replies, from tests/captures, and our two ways through them.
#ifndef BENCHMARKS_CODEC_LINUX_TRAFFIC_H_
#define BENCHMARKS_CODEC_LINUX_TRAFFIC_H_

#include <cstddef>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "nfsxdr/nfsxdr.h"

namespace nfsxdr::bench {

// A COMPOUND and its reply, without their marks.
struct LinuxExchange {
  std::span<const std::byte> call;
  std::span<const std::byte> reply;
  // The reply's results, with their lists as arrays, as a server has them.
  std::vector<NfsResop4> results;
};

class LinuxTraffic {
 public:
  // Reads PATH.calls and PATH.replies. There are no exchanges if it cannot.
  explicit LinuxTraffic(const std::string& path);

  const std::vector<LinuxExchange>& exchanges() const { return exchanges_; }

 private:
  template <class T, class List>
  void MakeArray(List& list, std::deque<std::vector<T>>& arrays);

  std::string calls_;
  std::string replies_;
  std::deque<std::vector<Entry4>> entries_;
  std::deque<std::vector<ReadPlusContent>> segments_;
  std::vector<LinuxExchange> exchanges_;
};

// A server for all operations, whose handlers answer with `results` in turn.
bool ServeWithResults(const Bytes& call, const NfsResop4* results, XdrBuf& reply);

// A proxy that looks at each operation, or each result.
bool ProxyCall(const Bytes& call, XdrBuf& out);
bool ProxyReply(const Bytes& reply, XdrBuf& out);

// Stands in for code that reads all of `value`.
template <class T>
void Use(const T& value) {
  asm volatile("" : : "r"(&value) : "memory");
}

}  // namespace nfsxdr::bench

#endif  // BENCHMARKS_CODEC_LINUX_TRAFFIC_H_
