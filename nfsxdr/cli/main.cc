// The nfsxdr command: parses its arguments, and runs a subcommand.

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <bit>
#include <charconv>
#include <functional>
#include <memory>
#include <new>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "nfsxdr/capture/input/source.h"
#include "nfsxdr/cli/command.h"
#include "nfsxdr/cli/serve.h"
#include "nfsxdr/cli/transfer.h"
#include "nfsxdr/pnfs/internal/segment_rules.h"
#include "nfsxdr/version.h"
#include "nfsxdr/walk/escape.h"

namespace nfsxdr::cli {
namespace {

constexpr std::string_view kHelp = R"(Usage:
  nfsxdr decode --type=NAME [--hex] [--json] FILE
      Prints one value of an NFS or RPC type, such as COMPOUND4res or fattr4.
  nfsxdr decode --rpc [--hex] [--json] CAPTURE | CALLS [REPLIES]
      Prints each call with its reply, from a pcap or pcapng file or from the record-marked
      streams of one connection. It names each loss, and goes on at the next message.
  nfsxdr check [--file=FILE] [--alone] [--ignore=RULE,...] [--hex] [--json] CAPTURE | CALLS REPLIES
  nfsxdr check [--file=FILE] [--ignore=...] [--timeout=SECONDS] [--json] nfs://HOST[:PORT]/PATH
      Prints each rule that a server breaks, in recorded traffic or while the file PATH is read.
      FILE is a copy of a file that is read. Exits with 1 for a broken rule, and 2 for no verdict.
      --alone says that nobody outside the traffic wrote to its files.
  nfsxdr check --write [--seed=N] [--steps=N] [--ignore=...] [--json] nfs://HOST[:PORT]/DIR
      Changes files in a folder of its own, from two clients, and holds the server to a model.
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
  nfsxdr serve --root=DIR [--writable] [--listen=ADDR] [--port=N] [--state-dir=DIR]
      Serves DIR over NFSv4.1 and 4.2 until it is interrupted: by default read-only, on
      127.0.0.1:2049. With --state-dir, locks outlive a restart, and clients get read delegations
      unless --no-delegations is given. Whose user ids are believed:
      --trust=default|remote-root|any-port|everyone|nobody. Tuning: --threads=N, --io=uring|preadv,
      --read=copy|sendfile (with which a truncation can send readers wrong zeros), --min-hole=BYTES,
      --seeks=auto|trust|distrust, --pace=BITS_PER_SECOND. For pNFS: --stripe-over=ADDR:PORT,...,
      --stripe-unit=BYTES, --data-server, --layout-locks=FILE.
  nfsxdr get [--op=auto|read_plus|seek|read] [--holes=skip|fill] [--in-place] URL DST | --discard URL
  nfsxdr put [--min-hole=BYTES] [--pack-writes] [--in-place] SRC URL
      Copy a file from or to a server, with its holes; it appears whole or not at all. SRC and DST
      may be pipes. A URL is nfs://HOST[:PORT]/PATH[?uid=N&gid=N&nconnect=N&pnfs=off&xprtsec=tls].
  nfsxdr holes [--op=seek|read_plus|read] URL
      Draws a file's data and holes. All three take --seeks=auto|trust|distrust, --requests=N (8),
      --rsize=BYTES or --wsize=BYTES (1M), --timeout=SECONDS (30) and --json.
  nfsxdr ls [--timeout=SECONDS] URL
      Lists a directory on a server.
  nfsxdr --version

TLS: serve takes --tls-cert=FILE --tls-key=FILE, and then refuses clear text unless it has
--allow-clear-text; with --tls-ca=FILE it requires certificates of clients. A client asks with
?xprtsec=tls in the URL, and --tls-ca=FILE unless the system trusts the server's certificate; or with
?xprtsec=mtls, --tls-cert=FILE and --tls-key=FILE.

A file may be "-", for standard input.
  --hex   The bytes are hex. decode also reads dumps from xxd, hexdump -C and Wireshark.
  --json  Prints JSON, which leaves nothing out.

Exit status: 0 on success, 1 for bad input, 2 for a wrong command line.
)";

// Decimal, or hex after "0x". K and M multiply by 2^10 and 2^20. CLI11 would read 010 as octal.
bool ParseNumber(std::string_view text, uint64_t& number) {
  const bool hex = text.starts_with("0x") || text.starts_with("0X");
  const int shift = text.ends_with('K') ? 10 : (text.ends_with('M') ? 20 : 0);
  const char* end = text.data() + text.size() - (shift != 0 ? 1 : 0);
  const auto result = std::from_chars(text.data() + (hex ? 2 : 0), end, number, hex ? 16 : 10);
  if (result.ec != std::errc() || result.ptr != end || number > UINT64_MAX >> shift) return false;
  number <<= shift;
  return true;
}

std::vector<std::string> Split(const std::string& text, char separator) {
  return absl::StrSplit(text, separator);
}

// `parse` stores the value, or returns false if it is not what `expected` says.
void AddValue(CLI::App& app, const std::string& name, const std::string& expected,
              const std::function<bool(const std::string&)>& parse) {
  app.add_option_function<std::string>(name, [=](const std::string& text) {
    if (text.empty() || text.starts_with("--")) throw CLI::ValidationError(name + " needs a value");
    if (parse(text)) return;
    throw CLI::ValidationError(name + " takes " + expected + ", not " + internal::QuoteStart(text));
  });
}

void AddText(CLI::App& app, const std::string& name, std::string& value) {
  AddValue(app, name, "", [&value](const std::string& text) { return !(value = text).empty(); });
}

template <class Integer>
void AddNumber(CLI::App& app, const std::string& name, Integer& value, uint64_t min, uint64_t max) {
  AddValue(app, name, absl::StrCat("a number from ", min, " to ", max),
           [=, &value](const std::string& text) {
             uint64_t number = 0;
             if (!ParseNumber(text, number) || number < min || number > max) return false;
             value = static_cast<Integer>(number);
             return true;
           });
}

// One option for each file, because CLI11 would split a list's value such as "[a,b]".
void AddFiles(CLI::App& app, std::vector<std::string>& files) {
  for (const char* name : {"FILE", "REPLIES"}) {
    app.add_option_function<std::string>(name,
                                         [&](const std::string& file) { files.push_back(file); });
  }
}

void AddTlsFlags(CLI::App& app, TlsOptions& options) {
  AddText(app, "--tls-cert", options.certificate);
  AddText(app, "--tls-key", options.key);
  AddText(app, "--tls-ca", options.ca);
}

void AddFlags(CLI::App& app, CheckOptions& options) {
  AddTlsFlags(app, options.tls);
  AddText(app, "--file", options.file);
  AddText(app, "--ignore", options.ignore);
  AddNumber(app, "--timeout", options.timeout_seconds, 1, 3600);
  app.add_flag("--alone", options.alone);
  app.add_flag("--write", options.write);
  AddNumber(app, "--seed", options.seed, 0, UINT32_MAX);
  AddNumber(app, "--steps", options.steps, 1, 1'000'000'000);
  app.add_flag("--hex", options.hex);
  app.add_flag("--json", options.json);
  AddFiles(app, options.inputs);
}

void AddFlags(CLI::App& app, DecodeOptions& options) {
  AddText(app, "--type", options.type);
  app.add_flag("--rpc", options.rpc)->excludes("--type");
  app.add_flag("--hex", options.hex);
  app.add_flag("--json", options.json);
  AddFiles(app, options.files);
}

void AddFlags(CLI::App& app, EncodeOptions& options) {
  AddText(app, "--type", options.type);
  app.add_flag("--hex", options.hex);
  app.add_option("FILE", options.file);
}

void AddFlags(CLI::App& app, GenerateOptions& options) {
  AddText(app, "--type", options.type);
  AddText(app, "--only", options.only);
  AddText(app, "--exclude", options.exclude);
  AddText(app, "--corpus", options.corpus);
  AddNumber(app, "--max-elements", options.values.max_elements, 0, 1024);
  AddNumber(app, "--max-bytes", options.values.max_bytes, 0, 1 << 20);
  AddNumber(app, "--minor-version", options.values.minor_version, 0, 2);
  app.add_flag("--any-compound", options.any_compound)->excludes("--minor-version");
  app.add_flag("--every-arm", options.every_arm);
  app.add_flag("--damaged", options.damaged);
  const std::vector<CLI::Option*> only_for_values = app.get_options();
  CLI::Option* scenarios = app.add_flag("--scenarios", options.scenarios);
  for (CLI::Option* option : only_for_values) scenarios->excludes(option);
  AddNumber(app, "--seed", options.seed, 0, UINT64_MAX);
  AddNumber(app, "--count", options.count, 0, 1'000'000'000);
}

void AddFlags(CLI::App& app, MapOptions& options) {
  const auto add_range = [&](const char* name, std::optional<FileRange>& range) {
    AddValue(app, name, "OFFSET:LENGTH, with a sum below 2^64", [&range](const std::string& text) {
      const std::vector<std::string> parts = Split(text, ':');
      return parts.size() == 2 && ParseNumber(parts[0], range.emplace().offset) &&
             ParseNumber(parts[1], range->length) && !internal::Overflows(*range);
    });
  };
  const auto add_unit = [&](const char* name, std::optional<uint32_t>& unit) {
    AddValue(app, name, "a power of two from 512 to 2^31", [&unit](const std::string& text) {
      uint64_t number = 0;
      if (!ParseNumber(text, number)) return false;
      unit = static_cast<uint32_t>(number);
      return std::has_single_bit(number) && *unit >= 512;
    });
  };
  AddText(app, "--layout", options.layout);
  AddValue(app, "--device", "", [&](const std::string& text) {
    // A file's own name may hold a comma.
    options.devices = access(text.c_str(), F_OK) == 0 ? std::vector{text} : Split(text, ',');
    return true;
  });
  add_range("--read", options.read);
  add_range("--write", options.write);
  add_unit("--block-size", options.block_size);
  add_unit("--sector-size", options.sector_size);
  AddNumber(app, "--file-size", options.file_size, 0, UINT64_MAX);
  AddValue(app, "--volume-sizes", "BYTES,BYTES... for each device, with / between devices",
           [&](const std::string& text) {
             for (const std::string& list : Split(text, '/')) {
               std::vector<uint64_t>& sizes = options.volume_sizes.emplace_back();
               for (const std::string& size : Split(list, ',')) {
                 if (!ParseNumber(size, sizes.emplace_back())) return false;
               }
             }
             return true;
           });
  app.add_flag("--hex", options.hex);
  app.add_flag("--json", options.json);
}

// The first of `choices` is the default.
void AddChoice(CLI::App& app, const std::string& name, std::string& value,
               const std::vector<std::string>& choices) {
  value = choices[0];
  AddValue(app, name, absl::StrJoin(choices, " or "), [&value, choices](const std::string& text) {
    return std::ranges::count(choices, value = text) != 0;
  });
}

// `size_flag` is null for a subcommand that moves no data.
void AddRemoteFlags(CLI::App& app, const char* size_flag, transfer::Options& options) {
  app.add_option("URL", options.url);
  AddNumber(app, "--timeout", options.timeout_seconds, 1, 86400);
  AddTlsFlags(app, options.tls);
  if (size_flag == nullptr) return;
  AddNumber(app, size_flag, options.io_size, 1, 8 << 20);
  AddNumber(app, "--requests", options.requests, 1, 64);
  AddChoice(app, "--seeks", options.seeks, {"auto", "trust", "distrust"});
  app.add_flag("--json", options.json);
}

void AddFlags(CLI::App& app, GetOptions& options) {
  AddRemoteFlags(app, "--rsize", options);
  app.add_option("DST", options.path);
  AddChoice(app, "--op", options.op, {"auto", "read_plus", "seek", "read"});
  AddChoice(app, "--holes", options.holes, {"skip", "fill"});
  app.add_flag("--in-place", options.in_place);
  app.add_flag("--discard", options.discard);
}

void AddFlags(CLI::App& app, PutOptions& options) {
  app.add_option("SRC", options.path);
  AddRemoteFlags(app, "--wsize", options);
  AddNumber(app, "--min-hole", options.min_hole, 4096, 8 << 20);
  app.add_flag("--in-place", options.in_place);
  app.add_flag("--pack-writes", options.pack_writes);
}

void AddFlags(CLI::App& app, ListOptions& options) { AddRemoteFlags(app, nullptr, options); }

void AddFlags(CLI::App& app, HolesOptions& options) {
  AddRemoteFlags(app, "--rsize", options);
  AddChoice(app, "--op", options.op, {"seek", "read_plus", "read"});
}

void AddFlags(CLI::App& app, ServeFlags& options) {
  AddText(app, "--root", options.root);
  AddText(app, "--listen", options.listen);
  AddNumber(app, "--port", options.port, 0, UINT16_MAX);
  AddNumber(app, "--threads", options.threads, 1, 64);
  app.add_flag("--writable", options.writable);
  AddText(app, "--state-dir", options.state_dir);
  AddChoice(app, "--trust", options.trust,
            {"default", "remote-root", "any-port", "everyone", "nobody"});
  AddTlsFlags(app, options.tls);
  app.add_flag("--allow-clear-text", options.allow_clear_text);
  AddChoice(app, "--io", options.io, {"uring", "preadv"});
  AddChoice(app, "--read", options.read, {"copy", "sendfile"});
  AddChoice(app, "--seeks", options.seeks, {"auto", "trust", "distrust"});
  AddNumber(app, "--min-hole", options.min_hole, 1, UINT32_MAX);
  AddNumber(app, "--pace", options.pace, 0, UINT64_MAX);
  AddText(app, "--stripe-over", options.stripe_over);
  AddNumber(app, "--stripe-unit", options.stripe_unit, 4096, 1 << 30);
  app.add_flag("--data-server", options.data_server);
  AddText(app, "--layout-locks", options.layout_locks);
  app.add_flag("--no-delegations", options.no_delegations);
}

// If the subcommand is chosen, `action` is set to what runs it.
template <class Options>
void AddSubcommand(CLI::App& app, const char* name, int (*run)(const Options&),
                   std::function<int()>& action) {
  const auto options = std::make_shared<Options>();
  CLI::App& subcommand = *app.add_subcommand(name);
  AddFlags(subcommand, *options);
  subcommand.callback([=, &action] { action = [=] { return run(*options); }; });
}

int Run(int argc, char** argv) {
  std::function<int()> action = [] { return UsageError("a subcommand is missing"); };
  bool help = false;
  bool version = false;
  CLI::App app("", "nfsxdr");
  app.set_help_flag();
  app.fallthrough()->require_subcommand(0, 1)->option_defaults()->disable_flag_override();
  app.add_flag("-h,--help", help);
  app.add_flag("--version", version);
  app.add_subcommand("help")->callback([&] { help = true; });
  AddSubcommand(app, "check", Check, action);
  AddSubcommand(app, "decode", Decode, action);
  AddSubcommand(app, "encode", Encode, action);
  AddSubcommand(app, "generate", Generate, action);
  AddSubcommand(app, "map", Map, action);
  AddSubcommand(app, "serve", Serve, action);
  AddSubcommand(app, "get", Get, action);
  AddSubcommand(app, "put", Put, action);
  AddSubcommand(app, "ls", ListFiles, action);
  AddSubcommand(app, "holes", Holes, action);
  for (const std::string_view word : std::span(argv, argc)) {
    // CLI11 would take the next word for the value.
    if (word.starts_with("--") && word.find('=') == word.size() - 1) {
      return UsageError(std::string(word) + " needs a value");
    }
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return UsageError(error.what());
  }
  if (help || version) {
    Write(help ? kHelp : "nfsxdr " NFSXDR_VERSION_STRING "\n");
    return kExitOk;
  }
  capture::ExitIfMappedFileShrinks(kExitBadInput);
  return action();
}

}  // namespace
}  // namespace nfsxdr::cli

int main(int argc, char** argv) {
  try {
    return nfsxdr::cli::Run(argc, argv);
  } catch (const std::bad_alloc&) {
    nfsxdr::cli::Complain("out of memory");
    return nfsxdr::cli::kExitBadInput;
  }
}
