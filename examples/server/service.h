// Service: what all threads of one server share. It knows nothing of sockets.
#ifndef EXAMPLES_SERVER_SERVICE_H_
#define EXAMPLES_SERVER_SERVICE_H_

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "examples/server/export.h"
#include "examples/server/options.h"
#include "examples/server/registry.h"

namespace nfsxdr::server {

struct Service {
  // Null, with `error` set, if options.root cannot be served.
  static std::unique_ptr<Service> Create(const Options& options, std::string& error);

  Service(Options chosen, NodePtr root, uint64_t random);

  Verifier4 write_verifier() const { return std::bit_cast<Verifier4>(write_epoch.load()); }

  const Options options;
  // Tells clients that two instances share no state, even if they share files.
  const std::string identity;
  // Changes when unstable writes may have been lost, so that clients send them again.
  std::atomic<uint64_t> write_epoch;
  alignas(64) std::atomic<size_t> open_files = 0;
  Export tree;
  Registry registry;
};

}  // namespace nfsxdr::server

#endif  // EXAMPLES_SERVER_SERVICE_H_
