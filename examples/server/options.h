// What the user chooses, and the limits that bound the server's memory.
#ifndef EXAMPLES_SERVER_OPTIONS_H_
#define EXAMPLES_SERVER_OPTIONS_H_

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "nfsxdr/nfs4/read_plus_builder.h"

namespace nfsxdr::server {

enum class Sending : uint8_t { kCopy, kSendfile };

struct Options {
  std::string root{};
  bool writable = false;

  std::string address = "127.0.0.1";
  uint16_t port = 0;
  unsigned threads = 1;
  uint64_t pace_bits_per_second = 0;  // of each connection; 0 is no limit
  unsigned stall_seconds = 30;
  // Server::Start() lowers these to fit the limit on descriptors.
  unsigned max_connections = 256;
  unsigned max_threads = 128;  // the spare ones included
  unsigned max_open_files = 1 << 20;

  bool use_uring = true;
  // A truncation can zero pages that sendfile has already queued, so it is not the default.
  Sending read = Sending::kCopy;
  ReadPlusPolicy policy{};
  std::optional<bool> trust_seeks{};  // as in FileOptions

  // For pNFS: whether to honour another instance's stateids, and where to send clients for data.
  bool is_data_server = false;
  std::vector<std::string> data_servers{};  // universal addresses (RFC 5661 §3.3.9)
  uint32_t stripe_unit = 1 << 20;
};

inline constexpr uint32_t kMaxIoSize = 1 << 20;
inline constexpr uint32_t kMaxMessageSize = kMaxIoSize + (16 << 10);
inline constexpr std::chrono::seconds kLease{90};

}  // namespace nfsxdr::server

#endif  // EXAMPLES_SERVER_OPTIONS_H_
