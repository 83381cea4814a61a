// An NFSv4.1 and 4.2 server for one directory. It is an example, and authenticates nobody.
#include <arpa/inet.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "examples/common/program.h"
#include "examples/server/server.h"
#include "nfsxdr/transfer/status.h"

namespace nfsxdr::server {
namespace {

using examples::CommandLine;

constexpr char kHelp[] =
    R"(usage: server --root=DIR [--port=N] [--listen=ADDR] [--threads=N] [--writable]

Serves DIR over NFSv4.1 and 4.2 until it is interrupted. It is an example with no
authentication: whoever can connect has the rights of the user who runs it, inside DIR.

  --port=N               the TCP port (2049); 0 picks one
  --listen=ADDR          the IPv4 or IPv6 address (127.0.0.1)
  --threads=N            how many threads serve connections (one a processor, up to 8)
  --writable             let clients change DIR
  --io=uring|preadv      how files are read (uring, where the kernel allows it)
  --read=copy|sendfile   how READ and READ_PLUS send data (copy); with sendfile,
                         truncating a file can send its readers wrong zeros
  --seeks=auto|trust|distrust  whether a hole that SEEK_DATA reports is believed
                         (auto: on file systems that are known to be right)
  --min-hole=BYTES       READ_PLUS sends shorter runs of zeros as data
  --pace=BITS_PER_SECOND the most that each connection sends
  --stripe-over=IPV4:PORT,...  hand out pNFS layouts over these data servers
  --stripe-unit=BYTES    their stripe unit, a multiple of 4096 (1M)
  --data-server          serve reads for an instance that has --stripe-over
)";

constexpr size_t kMaxDataServers = 64;
constexpr uint64_t kSlowestPace = 1'000'000;

absl::Status ParseDataServers(const std::string& list, std::vector<std::string>& addresses) {
  const std::vector<std::string> endpoints = absl::StrSplit(list, ',', absl::SkipEmpty());
  for (const std::string& endpoint : endpoints) {
    const auto [host, digits] =
        std::pair<std::string, std::string>(absl::StrSplit(endpoint, absl::MaxSplits(':', 1)));
    in_addr address = {};
    uint32_t port = 0;
    if (inet_pton(AF_INET, host.c_str(), &address) != 1 || !absl::SimpleAtoi(digits, &port) ||
        port == 0 || port > UINT16_MAX || addresses.size() == kMaxDataServers) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "--stripe-over takes up to %d of IPV4:PORT, and not \"%s\"", kMaxDataServers, endpoint));
    }
    addresses.push_back(absl::StrFormat("%s.%d.%d", host, port >> 8, port & 0xff));
  }
  return absl::OkStatus();
}

absl::Status ParseOptions(CommandLine& flags, Options& options) {
  options.port = 2049;
  options.threads = std::clamp(std::thread::hardware_concurrency(), 1U, 8U);
  std::string io, read, data_servers;
  flags.Text("--root", options.root);
  flags.Switch("--writable", options.writable);
  flags.Text("--listen", options.address);
  flags.Number("--port", options.port, 0, UINT16_MAX);
  flags.Number("--threads", options.threads, 1, 64);
  flags.Choice("--io", io, {"uring", "preadv"});
  flags.Choice("--read", read, {"copy", "sendfile"});
  flags.Seeks(options.trust_seeks);
  flags.Number("--min-hole", options.policy.min_hole, 1, UINT32_MAX);
  flags.Switch("--data-server", options.is_data_server);
  flags.Number("--stripe-unit", options.stripe_unit, 4096, 1 << 30);
  flags.Number("--pace", options.pace_bits_per_second, 0, UINT64_MAX);
  flags.Text("--stripe-over", data_servers);
  RETURN_IF_ERROR(flags.Parse({}));
  options.use_uring = io == "uring";
  options.read = read == "copy" ? Sending::kCopy : Sending::kSendfile;

  if (options.root.empty()) return absl::InvalidArgumentError("--root=DIR is missing");
  if (options.stripe_unit % 4096 != 0)
    return absl::InvalidArgumentError("--stripe-unit must be a multiple of 4096");
  if (options.pace_bits_per_second != 0 && options.pace_bits_per_second < kSlowestPace) {
    return absl::InvalidArgumentError(
        absl::StrFormat("--pace must be 0, or a number from %d up", kSlowestPace));
  }
  return ParseDataServers(data_servers, options.data_servers);
}

absl::Status Serve(CommandLine& flags) {
  Options options;
  RETURN_IF_ERROR(ParseOptions(flags, options));
  std::string error;
  const std::unique_ptr<Server> server = Server::Start(options, error);
  if (server == nullptr) return absl::UnavailableError(error);
  const bool is_ipv6 = absl::StrContains(options.address, ':');
  absl::PrintF("listening on %s:%d\n", is_ipv6 ? "[" + options.address + "]" : options.address,
               server->port());
  std::fflush(stdout);

  while (examples::CheckInterrupt().ok()) usleep(100'000);
  const Counters done = server->Stop();
  absl::PrintF(
      "served compounds=%d reads=%d read_pluses=%d read_bytes=%d sendfiles=%d written_bytes=%d "
      "layouts=%d\n",
      done.compounds, done.reads, done.read_pluses, done.read_bytes, done.sendfiles,
      done.written_bytes, done.layouts);
  std::fflush(stdout);
  return absl::OkStatus();
}

}  // namespace
}  // namespace nfsxdr::server

int main(int argc, char** argv) {
  return nfsxdr::examples::Main({"server", nfsxdr::server::kHelp, nfsxdr::server::Serve}, argc,
                                argv);
}
