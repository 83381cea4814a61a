// The nfsxdr command: finds the subcommand and runs it.

#include <algorithm>
#include <new>
#include <string>
#include <string_view>
#include <vector>

#include "nfsxdr/cli/command.h"
#include "nfsxdr/print/internal/escape.h"
#include "nfsxdr/version.h"

namespace nfsxdr::cli {
namespace {

constexpr std::string_view kHelp = R"(Usage:
  nfsxdr decode --type=NAME [--hex] [--json] FILE
      Prints one value of an NFSv4 or RPC type, such as COMPOUND4res or fattr4.
  nfsxdr decode --rpc [--hex] [--json] CALLS [REPLIES]
      Prints the record-marked streams of a connection, each call with its reply.
  nfsxdr encode --type=NAME [--hex] FILE
      Turns the JSON that decode prints back into the same bytes.
  nfsxdr map --layout=FILE --device=FILE[,FILE...] [--block-size=N] [--hex] [--json]
             --read=OFFSET:LENGTH | --write=OFFSET:LENGTH
      Prints the I/O plan for a pNFS layout4 and the device_addr4 of each device that it names.
      For block and SCSI layouts: --block-size (4096), --sector-size (512; for SCSI, any
      --block-size), --file-size, and --volume-sizes=BYTES,BYTES... by the volumes' indices.
  nfsxdr --version

A file may be "-", for standard input.
  --hex   The bytes are hex. decode also reads dumps from xxd, hexdump -C and Wireshark.
  --json  Prints JSON, which leaves nothing out.

Exit status: 0 on success, 1 for bad input, 2 for a wrong command line.
)";

struct Subcommand {
  std::string_view name;
  std::vector<std::string_view> options;
  int (*run)(const Arguments&);
};

int Run(const std::vector<std::string_view>& words) {
  const Subcommand subcommands[] = {
      {"decode", {"type=", "rpc", "hex", "json"}, Decode},
      {"encode", {"type=", "hex"}, Encode},
      {"map",
       {"layout=", "device=", "read=", "write=", "block-size=", "sector-size=", "file-size=",
        "volume-sizes=", "hex", "json"},
       Map},
  };
  if (words.empty()) return UsageError("a subcommand is missing");
  const auto has_option = [&, end = std::find(words.begin(), words.end(), "--")](const char* name) {
    return std::find(words.begin(), end, name) != end;
  };
  if (words[0] == "help" || has_option("--help") || has_option("-h")) {
    Write(kHelp);
    return kExitOk;
  }
  if (has_option("--version")) {
    Write("nfsxdr " NFSXDR_VERSION_STRING "\n");
    return kExitOk;
  }
  for (const Subcommand& subcommand : subcommands) {
    if (subcommand.name != words[0]) continue;
    const auto arguments = ParseArguments(std::span(words).subspan(1), subcommand.options);
    if (!arguments.ok()) return UsageError(std::string(arguments.status().message()));
    return subcommand.run(*arguments);
  }
  return UsageError(internal::QuoteStart(words[0]) + " is not a subcommand");
}

}  // namespace
}  // namespace nfsxdr::cli

int main(int argc, char** argv) {
  try {
    return nfsxdr::cli::Run({argv + std::min(argc, 1), argv + argc});
  } catch (const std::bad_alloc&) {
    nfsxdr::cli::Complain("out of memory");
    return nfsxdr::cli::kExitBadInput;
  }
}
