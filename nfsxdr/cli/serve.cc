#include "nfsxdr/cli/serve.h"

#include <arpa/inet.h>
#include <malloc.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "nfsxdr/cli/command.h"
#include "nfsxdr/server/directory_file_system.h"
#include "nfsxdr/server/nfs_server.h"

namespace nfsxdr::cli {
namespace {

// Returns what is wrong with the list.
std::string ParseDataServers(const std::string& list, std::vector<std::string>& addresses) {
  constexpr size_t kMaxDataServers = 64;
  const std::vector<std::string> endpoints = absl::StrSplit(list, ',', absl::SkipEmpty());
  for (const std::string& endpoint : endpoints) {
    const auto [host, digits] =
        std::pair<std::string, std::string>(absl::StrSplit(endpoint, absl::MaxSplits(':', 1)));
    in_addr address = {};
    uint32_t port = 0;
    if (inet_pton(AF_INET, host.c_str(), &address) != 1 || !absl::SimpleAtoi(digits, &port) ||
        port == 0 || port > UINT16_MAX || addresses.size() == kMaxDataServers) {
      return absl::StrFormat("--stripe-over takes up to %d of IPV4:PORT, and not \"%s\"",
                             kMaxDataServers, endpoint);
    }
    addresses.push_back(absl::StrFormat("%s.%d.%d", host, port >> 8, port & 0xff));
  }
  return "";
}

TrustPolicy TrustNamed(const std::string& name) {
  if (name == "nobody") return {Trust::kNobody, Trust::kNobody, Trust::kNobody};
  if (name == "remote-root") return {.remote = Trust::kAll};
  if (name == "any-port") return {.others = Trust::kAllButRoot};
  if (name == "everyone") return {Trust::kAll, Trust::kAll, Trust::kAll};
  return {};
}

bool LiesWithin(const std::string& path, const std::string& directory) {
  const auto resolved = [](const std::string& name) {
    std::error_code ignored;
    return (std::filesystem::weakly_canonical(std::filesystem::absolute(name, ignored), ignored) /
            "")
        .string();
  };
  return resolved(path).starts_with(resolved(directory));
}

void PrepareProcess(ServerOptions& options) {
  std::signal(SIGXFSZ, SIG_IGN);
  umask(0);  // clients apply their own
  rlimit limit = {};
  if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
  for (const auto kind : {RLIMIT_AS, RLIMIT_DATA}) {
    if (getrlimit(kind, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) continue;
    mallopt(M_ARENA_MAX, 1);  // or each thread's heap would reserve 64 MiB
    constexpr rlim_t kStackSize = 8 << 20;
    options.max_memory = std::clamp<rlim_t>(limit.rlim_cur / 4, 16 << 20, options.max_memory);
    options.max_threads = std::min<rlim_t>(limit.rlim_cur / 4 / kStackSize, options.max_threads);
    options.threads = std::min(options.threads, options.max_threads);
  }
}

}  // namespace

int Serve(const ServeFlags& flags) {
  constexpr uint64_t kSlowestPace = 1'000'000;
  if (flags.root.empty()) return UsageError("--root=DIR is missing");
  if (flags.stripe_unit % 4096 != 0) return UsageError("--stripe-unit must be a multiple of 4096");
  if (flags.pace != 0 && flags.pace < kSlowestPace)
    return UsageError(absl::StrFormat("--pace must be 0, or a number from %d up", kSlowestPace));
  if (!flags.state_dir.empty() && LiesWithin(flags.state_dir, flags.root))
    return UsageError("--state-dir must lie outside --root, where no client can reach it");
  if (!flags.tls.key.empty() && LiesWithin(flags.tls.key, flags.root))
    return UsageError("--tls-key must lie outside --root, where no client can reach it");
  if (flags.writable && !flags.tls.ca.empty() && LiesWithin(flags.tls.ca, flags.root))
    return UsageError("--tls-ca must lie outside a writable --root, where no client can reach it");
  ServerOptions options = {
      .address = flags.listen,
      .port = flags.port,
      .state_directory = flags.state_dir,
      .trust = TrustNamed(flags.trust),
      .tls = flags.tls,
      .allow_clear_text = flags.allow_clear_text,
      .threads = flags.threads,
      .pace_bits_per_second = flags.pace,
      .stripes = {.unit = flags.stripe_unit, .is_data_server = flags.data_server}};
  if (flags.min_hole != 0) options.read_plus.min_hole = flags.min_hole;
  const std::string wrong = ParseDataServers(flags.stripe_over, options.stripes.data_servers);
  if (!wrong.empty()) return UsageError(wrong);
  DirectoryOptions how = {.writable = flags.writable,
                          .use_uring = flags.io == "uring",
                          .zero_copy = flags.read == "sendfile"};
  if (flags.seeks != "auto") how.trust_seeks = flags.seeks == "trust";

  PrepareProcess(options);
  DirectoryFileSystem directory(flags.root, how);
  NfsServer server(directory, std::move(options));
  if (server.Run() != 0) return kExitBadInput;
  const ServerCounters done = server.counters();
  Write(absl::StrFormat(
      "served compounds=%d reads=%d read_pluses=%d read_bytes=%d sendfiles=%d written_bytes=%d "
      "layouts=%d\n",
      done.compounds, done.reads, done.read_pluses, done.read_bytes, done.sendfiles,
      done.written_bytes, done.layouts));
  return kExitOk;
}

}  // namespace nfsxdr::cli
