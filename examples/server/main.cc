// An NFSv4.1 and 4.2 server for one directory. It is an example, and authenticates nobody.
#include <arpa/inet.h>

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/flags/usage.h"
#include "absl/flags/usage_config.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "examples/server/server.h"

ABSL_FLAG(std::string, root, "", "the directory to serve");
ABSL_FLAG(std::string, listen, "127.0.0.1", "the IPv4 or IPv6 address to listen on");
ABSL_FLAG(uint16_t, port, 2049, "the TCP port; 0 picks one");
ABSL_FLAG(uint32_t, threads, std::clamp(std::thread::hardware_concurrency(), 1U, 8U),
          "how many threads serve connections");
ABSL_FLAG(bool, writable, false, "let every client change the directory");
ABSL_FLAG(std::string, read, "copy", "how READ sends: copy or sendfile");
ABSL_FLAG(std::string, dense, "",
          "how READ_PLUS sends a file that seems to hold no zeros: sendfile, or copy, the default "
          "with --writable");
ABSL_FLAG(std::string, io, "uring",
          "how files are read: uring, where the kernel allows it, or preadv");
ABSL_FLAG(uint32_t, min_hole, nfsxdr::ReadPlusPolicy().min_hole,
          "READ_PLUS sends shorter runs of zeros as data");
ABSL_FLAG(uint64_t, pace, 0, "the most bits per second that a connection sends; 0 is no limit");
ABSL_FLAG(std::vector<std::string>, stripe_over, {},
          "hand out pNFS layouts over these data servers: IPV4:PORT,...");
ABSL_FLAG(uint32_t, stripe_unit, nfsxdr::server::Options().stripe_unit,
          "the stripe unit of the layouts, a multiple of 4096");
ABSL_FLAG(bool, data_server, false, "serve reads for an instance that has --stripe-over");

namespace nfsxdr::server {
namespace {

constexpr char kUsage[] = "--root=DIR [--port=N] [--listen=ADDR] [--threads=N] [--writable]";

void Require(bool condition, const std::string& otherwise) {
  if (condition) return;
  absl::FPrintF(stderr, "server: %s\n", otherwise);
  std::exit(2);
}

Sending ParseSending(const char* flag, const std::string& value) {
  Require(value == "copy" || value == "sendfile",
          absl::StrFormat("--%s is copy or sendfile, not \"%s\"", flag, value));
  return value == "copy" ? Sending::kCopy : Sending::kSendfile;
}

std::string UniversalAddress(const std::string& endpoint) {
  const size_t colon = endpoint.find(':');
  const std::string host = endpoint.substr(0, colon);
  in_addr address = {};
  uint32_t port = 0;
  Require(colon != endpoint.npos && inet_pton(AF_INET, host.c_str(), &address) == 1 &&
              absl::SimpleAtoi(endpoint.substr(colon + 1), &port) && port != 0 &&
              port <= UINT16_MAX,
          absl::StrFormat("--stripe-over takes IPV4:PORT, not \"%s\"", endpoint));
  return absl::StrFormat("%s.%d.%d", host, port >> 8, port & 0xff);
}

Options OptionsFromFlags() {
  Options options = {.root = absl::GetFlag(FLAGS_root),
                     .writable = absl::GetFlag(FLAGS_writable),
                     .address = absl::GetFlag(FLAGS_listen),
                     .port = absl::GetFlag(FLAGS_port),
                     .threads = absl::GetFlag(FLAGS_threads),
                     .pace_bits_per_second = absl::GetFlag(FLAGS_pace),
                     .use_uring = absl::GetFlag(FLAGS_io) == "uring",
                     .read = ParseSending("read", absl::GetFlag(FLAGS_read)),
                     .policy = {.min_hole = absl::GetFlag(FLAGS_min_hole)},
                     .is_data_server = absl::GetFlag(FLAGS_data_server),
                     .stripe_unit = absl::GetFlag(FLAGS_stripe_unit)};
  std::string dense = absl::GetFlag(FLAGS_dense);
  if (dense.empty()) dense = options.writable ? "copy" : "sendfile";
  options.dense_read_plus = ParseSending("dense", dense);
  for (const std::string& endpoint : absl::GetFlag(FLAGS_stripe_over)) {
    options.data_servers.push_back(UniversalAddress(endpoint));
  }
  Require(!options.root.empty(),
          absl::StrFormat("no directory to serve; usage: server %s", kUsage));
  Require(options.threads >= 1 && options.threads <= options.max_connections,
          absl::StrFormat("--threads is from 1 to %d", options.max_connections));
  Require(options.use_uring || absl::GetFlag(FLAGS_io) == "preadv", "--io is uring or preadv");
  Require(options.policy.min_hole != 0, "--min-hole is at least 1");
  Require(options.pace_bits_per_second == 0 || options.pace_bits_per_second >= 1'000'000,
          "--pace is 0, or at least 1000000");
  Require(options.stripe_unit != 0 && options.stripe_unit % 4096 == 0,
          "--stripe-unit is a multiple of 4096");
  Require(options.data_servers.size() <= 64, "--stripe-over takes at most 64 servers");
  return options;
}

void ParseCommandLine(std::span<char*> arguments) {
  // Abseil knows --min-hole only as --min_hole.
  for (char* argument : arguments) {
    if (absl::StartsWith(argument, "--"))
      std::replace(argument + 2, argument + std::strcspn(argument, "="), '-', '_');
  }
  absl::SetProgramUsageMessage(kUsage);
  absl::FlagsUsageConfig usage;
  usage.contains_help_flags = [](absl::string_view file) {
    return absl::EndsWith(file, "server/main.cc");
  };
  absl::SetFlagsUsageConfig(usage);
  const std::vector<char*> rest =
      absl::ParseCommandLine(static_cast<int>(arguments.size()), arguments.data());
  Require(rest.size() == 1,
          absl::StrFormat("unexpected argument \"%s\"; usage: server %s", rest.back(), kUsage));
}

int Serve(const Options& options) {
  // Blocked before any thread starts, so that only sigwait() takes them.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGINT);
  sigaddset(&stop_signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);

  std::string error;
  const std::unique_ptr<Server> server = Server::Start(options, error);
  if (server == nullptr) {
    absl::FPrintF(stderr, "server: %s\n", error);
    return 1;
  }
  const bool is_ipv6 = absl::StrContains(options.address, ':');
  absl::PrintF("listening on %s:%d\n", is_ipv6 ? "[" + options.address + "]" : options.address,
               server->port());
  std::fflush(stdout);

  int signal = 0;
  sigwait(&stop_signals, &signal);
  const Counters done = server->Stop();
  absl::PrintF(
      "served compounds=%d reads=%d read_pluses=%d read_bytes=%d sendfiles=%d written_bytes=%d "
      "layouts=%d\n",
      done.compounds, done.reads, done.read_pluses, done.read_bytes, done.sendfiles,
      done.written_bytes, done.layouts);
  return 0;
}

}  // namespace
}  // namespace nfsxdr::server

int main(int argc, char** argv) {
  nfsxdr::server::ParseCommandLine({argv, static_cast<size_t>(argc)});
  return nfsxdr::server::Serve(nfsxdr::server::OptionsFromFlags());
}
