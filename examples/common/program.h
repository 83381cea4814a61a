// What surrounds an example's work: --help, signals, the error line and the exit status.
#ifndef EXAMPLES_COMMON_PROGRAM_H_
#define EXAMPLES_COMMON_PROGRAM_H_

#include "absl/status/status.h"
#include "nfsxdr/cli/internal/command_line.h"

namespace nfsxdr::examples {

using internal::CommandLine;

struct Program {
  const char* name;
  const char* help;
  absl::Status (*run)(CommandLine& command_line);
};

// Returns main()'s result. After an interrupt it lets `run` clean up, then dies of the signal.
int Main(const Program& program, int argc, char** argv);

// An error once SIGINT, SIGTERM or SIGHUP has arrived. Long loops poll it.
absl::Status CheckInterrupt();

}  // namespace nfsxdr::examples

#endif  // EXAMPLES_COMMON_PROGRAM_H_
