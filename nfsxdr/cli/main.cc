// The nfsxdr command: finds the subcommand and runs it.

#include <new>
#include <string>
#include <string_view>

#include "nfsxdr/cli/command.h"
#include "nfsxdr/cli/source.h"
#include "nfsxdr/print/internal/escape.h"
#include "nfsxdr/version.h"

namespace nfsxdr::cli {
namespace {

constexpr std::string_view kHelp = R"(Usage:
  nfsxdr decode --type=NAME [--hex] [--json] FILE
      Prints one value of an NFS or RPC type, such as COMPOUND4res or fattr4.
  nfsxdr decode --rpc [--hex] [--json] CAPTURE | CALLS [REPLIES]
      Prints each call with its reply, from a pcap or pcapng file or from the record-marked
      streams of one connection. It names each loss, and goes on at the next message.
  nfsxdr check [--file=FILE] [--ignore=RULE[,RULE...]] [--hex] [--json] CAPTURE | CALLS REPLIES
  nfsxdr check [--file=FILE] [--ignore=...] [--timeout=SECONDS] [--json] nfs://HOST[:PORT]/PATH
      Prints each rule that a server breaks, in recorded traffic or while the file PATH is read.
      FILE is a copy of a file that is read. Exits with 1 for a broken rule, and 2 for no verdict.
  nfsxdr encode --type=NAME [--hex] FILE
      Turns the JSON that decode prints back into the same bytes.
  nfsxdr generate --type=NAME [--seed=N] [--count=N] [--damaged] [--corpus=FOLDER]
      Prints test vectors, one JSON object a line, or writes them as a fuzzer's seeds. To choose
      them: --every-arm, --only=ARM,..., --exclude=ARM,..., --max-elements=N, --max-bytes=N, and
      for COMPOUNDs --minor-version=N or --any-compound.
  nfsxdr generate --scenarios [--seed=N] [--count=N]
      Prints sparse files, each with a READ_PLUS, a valid result, and the bytes that it stands for.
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

int Run(CommandLine line) {
  const auto print = [](std::string_view text) {
    Write(text);
    return kExitOk;
  };
  if (line.Switch("--help") || line.Switch("-h")) return print(kHelp);
  if (line.Switch("--version")) return print("nfsxdr " NFSXDR_VERSION_STRING "\n");
  const std::string subcommand = line.Operand("a subcommand");
  ExitIfMappedFileShrinks(kExitBadInput);
  if (subcommand == "check") return Check(line);
  if (subcommand == "decode") return Decode(line);
  if (subcommand == "encode") return Encode(line);
  if (subcommand == "generate") return Generate(line);
  if (subcommand == "map") return Map(line);
  if (subcommand == "help") return print(kHelp);
  if (subcommand.empty()) return UsageError(line.Finish());
  return UsageError(internal::QuoteStart(subcommand) + " is not a subcommand");
}

}  // namespace
}  // namespace nfsxdr::cli

int main(int argc, char** argv) {
  try {
    return nfsxdr::cli::Run({argc, argv, nfsxdr::cli::CommandLine::Repeats::kRefused});
  } catch (const std::bad_alloc&) {
    nfsxdr::cli::Complain("out of memory");
    return nfsxdr::cli::kExitBadInput;
  }
}
