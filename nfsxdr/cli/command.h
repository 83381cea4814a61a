// The subcommands and their options, and what they share: their output and their exit codes.

#ifndef NFSXDR_CLI_COMMAND_H_
#define NFSXDR_CLI_COMMAND_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "nfsxdr/capture/input/input.h"
#include "nfsxdr/nfs4/file_range.h"
#include "nfsxdr/testing/arbitrary.h"
#include "nfsxdr/tls/tls_options.h"

namespace nfsxdr::cli {

inline constexpr int kExitOk = 0;
inline constexpr int kExitBadInput = 1;
inline constexpr int kExitUsage = 2;

// Writes to standard output. If that fails, says so and ends the program.
void Write(std::string_view bytes);

// Writes one line to standard error, escaped, after all that Write() was given.
void Complain(std::string_view message);

// These complain, and return the exit code.
int BadInput(const absl::Status& status);
int UsageError(std::string_view message);

// Each member of these options is the flag of its name. Text is empty if its flag is absent.
struct FormatOptions {
  capture::InputFormat input_format() const {
    return hex ? capture::InputFormat::kHex : capture::InputFormat::kBinary;
  }

  bool hex = false;
  bool json = false;
};

struct CheckOptions : FormatOptions {
  std::string file;
  std::string ignore;
  uint32_t timeout_seconds = 30;
  bool alone = false;
  bool write = false;
  std::optional<uint32_t> seed;
  std::optional<uint32_t> steps;
  TlsOptions tls;
  std::vector<std::string> inputs;
};

struct DecodeOptions : FormatOptions {
  std::string type;
  bool rpc = false;
  std::vector<std::string> files;
};

struct EncodeOptions {
  std::string type;
  bool hex = false;
  std::string file;
};

struct GenerateOptions {
  std::string type;
  std::string only;
  std::string exclude;
  std::string corpus;
  uint64_t seed = 1;
  std::optional<uint32_t> count;
  bool any_compound = false;
  bool every_arm = false;
  bool damaged = false;
  bool scenarios = false;
  testing::ArbitraryOptions values;
};

struct MapOptions : FormatOptions {
  std::string layout;
  std::vector<std::string> devices;
  std::vector<std::vector<uint64_t>> volume_sizes;  // for each device, if given
  std::optional<FileRange> read;
  std::optional<FileRange> write;
  std::optional<uint32_t> block_size;
  std::optional<uint32_t> sector_size;
  uint64_t file_size = UINT64_MAX;
};

// Each returns an exit code.
int Check(const CheckOptions& options);
int Decode(const DecodeOptions& options);
int Encode(const EncodeOptions& options);
int Generate(const GenerateOptions& options);
int Map(const MapOptions& options);

}  // namespace nfsxdr::cli

#endif  // NFSXDR_CLI_COMMAND_H_
