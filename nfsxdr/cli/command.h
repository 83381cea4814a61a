// What subcommands share: their output and their exit codes.

#ifndef NFSXDR_CLI_COMMAND_H_
#define NFSXDR_CLI_COMMAND_H_

#include <string_view>

#include "absl/status/status.h"
#include "nfsxdr/cli/internal/command_line.h"

namespace nfsxdr::cli {

inline constexpr int kExitOk = 0;
inline constexpr int kExitBadInput = 1;
inline constexpr int kExitUsage = 2;

using internal::CommandLine;

// Writes to standard output. If that fails, says so and ends the program.
void Write(std::string_view bytes);

// Writes one line to standard error, escaped, after all that Write() was given.
void Complain(std::string_view message);

// These complain, and return the exit code.
int BadInput(const absl::Status& status);
int UsageError(std::string_view message);
int UsageError(const absl::Status& status);

// The subcommands. Each returns an exit code.
int Check(CommandLine& line);
int Decode(CommandLine& line);
int Encode(CommandLine& line);
int Generate(CommandLine& line);
int Map(CommandLine& line);

}  // namespace nfsxdr::cli

#endif  // NFSXDR_CLI_COMMAND_H_
