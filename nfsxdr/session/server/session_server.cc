#include "nfsxdr/session/session_server.h"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <mutex>
#include <set>
#include <string>
#include <utility>

namespace nfsxdr {
namespace {

void ReportOnce(std::string_view line) {
  // Never destroyed, since threads may still serve while the program ends.
  static auto& printed = *new std::set<std::string, std::less<>>;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (!printed.contains(line))
    std::fprintf(stderr, "nfsxdr: %s\n", printed.emplace(line).first->c_str());
}

SessionServerOptions CompleteServerOptions(SessionServerOptions options) {
  if (!options.instance) options.instance = internal::Secrets().Next();
  if (!options.report) options.report = ReportOnce;
  if (options.owner.empty()) options.owner = "nfsxdr-" + std::to_string(*options.instance);
  options.owner.resize(std::min<size_t>(options.owner.size(), kNfs4OpaqueLimit));
  options.max_slots = std::max(options.max_slots, 1U);
  return options;
}

}  // namespace

SessionServer::SessionServer(SessionServerOptions options)
    : options_(CompleteServerOptions(std::move(options))),
      sessions_(options_),
      state_(options_, back_channels_),
      grace_(options_),
      clients_(options_, sessions_, state_, grace_, back_channels_),
      write_verifier_(std::bit_cast<Verifier4>(internal::Secrets().Next())),
      last_change_(internal::Secrets().Next() >> 2) {}

}  // namespace nfsxdr
