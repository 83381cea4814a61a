#include "nfsxdr/session/session_server.h"

#include <algorithm>
#include <random>
#include <string>
#include <utility>

namespace nfsxdr {
namespace {

SessionServerOptions CompleteServerOptions(SessionServerOptions options) {
  if (!options.instance) {
    std::random_device entropy;
    options.instance = std::uniform_int_distribution<uint64_t>()(entropy);
  }
  if (options.owner.empty()) options.owner = "nfsxdr-" + std::to_string(*options.instance);
  options.owner.resize(std::min<size_t>(options.owner.size(), kNfs4OpaqueLimit));
  options.max_slots = std::max(options.max_slots, 1U);
  return options;
}

}  // namespace

SessionServer::SessionServer(SessionServerOptions options)
    : options_(CompleteServerOptions(std::move(options))),
      sessions_(options_),
      state_(options_),
      clients_(options_, sessions_, state_) {}

}  // namespace nfsxdr
