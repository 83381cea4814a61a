// What subcommands share: their arguments, their output and their exit codes.

#ifndef NFSXDR_CLI_COMMAND_H_
#define NFSXDR_CLI_COMMAND_H_

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace nfsxdr::cli {

inline constexpr int kExitOk = 0;
inline constexpr int kExitBadInput = 1;
inline constexpr int kExitUsage = 2;

struct Arguments {
  std::map<std::string, std::string, std::less<>> options;  // By name, without the dashes.
  std::vector<std::string> files;

  bool Has(std::string_view option) const { return options.contains(option); }
};

// Options and files may come in any order. A name in `known` that ends in "=" takes a value,
// as --name=VALUE or --name VALUE.
absl::StatusOr<Arguments> ParseArguments(std::span<const std::string_view> words,
                                         std::span<const std::string_view> known);

// Writes to standard output. If that fails, says so and ends the program.
void Write(std::string_view bytes);

// Writes one line to standard error, after all that Write() was given.
void Complain(std::string_view message);

// These complain, and return the exit code.
int BadInput(const absl::Status& status);
int UsageError(std::string_view message);

// The subcommands. Each returns an exit code.
int Decode(const Arguments& arguments);
int Encode(const Arguments& arguments);
int Map(const Arguments& arguments);

}  // namespace nfsxdr::cli

#endif  // NFSXDR_CLI_COMMAND_H_
