// Service: what all threads of one server share. It knows nothing of sockets.
#ifndef EXAMPLES_SERVER_SERVICE_H_
#define EXAMPLES_SERVER_SERVICE_H_

#include <atomic>
#include <bit>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "examples/server/changes.h"
#include "examples/server/export.h"
#include "examples/server/open_file.h"
#include "examples/server/options.h"
#include "nfsxdr/session/session_server.h"

namespace nfsxdr::server {

class Service {
 public:
  // Null, with `error` set, if options.root cannot be served.
  static std::unique_ptr<Service> Create(const Options& options, std::string& error);

  Service(Options chosen, NodePtr root);

  // Call it once a second. Ends leases that have run out, and closes files that are not in use.
  void Tick(std::chrono::steady_clock::time_point now);

  uint64_t instance() const { return sessions.options().instance.value_or(0); }
  Verifier4 write_verifier() const { return std::bit_cast<Verifier4>(instance() + lost_writes); }

  const Options options;
  // Counts the times that unstable writes may have been lost, so that clients send them again.
  std::atomic<uint64_t> lost_writes = 0;
  alignas(64) std::atomic<size_t> open_files = 0;
  std::atomic<uint64_t> connections_made = 0;
  Export tree;
  Changes changes;
  SessionServer sessions;

 private:
  SessionServerOptions SessionOptions();

  std::mutex mutex_;
  std::vector<std::weak_ptr<RecentFiles>> recent_files_;  // one for each client
};

}  // namespace nfsxdr::server

#endif  // EXAMPLES_SERVER_SERVICE_H_
