#include "examples/common/program.h"

#include <csignal>
#include <cstdio>
#include <new>

#include "absl/strings/str_format.h"
#include "examples/common/status.h"
#include "nfsxdr/xdr/printable.h"

namespace nfsxdr::examples {
namespace {

volatile std::sig_atomic_t interrupt = 0;

void CatchInterrupts() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action = {};
    sigaction(number, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;  // as under nohup
    action.sa_handler = [](int caught) { interrupt = caught; };
    action.sa_flags = SA_RESETHAND;  // a second one ends the program at once
    sigaction(number, &action, nullptr);
  }
  // A write past the file size limit then fails like any other.
  std::signal(SIGXFSZ, SIG_IGN);
}

}  // namespace

int Main(const Program& program, int argc, char** argv) {
  CommandLine command_line(argc, argv);
  if (command_line.Switch("--help") || command_line.Switch("-h")) {
    std::fputs(program.help, stdout);
    return 0;
  }
  CatchInterrupts();
  absl::Status status;
  try {
    status = program.run(command_line);
  } catch (const std::bad_alloc&) {
    status = absl::ResourceExhaustedError("out of memory");
  }
  if (std::fflush(stdout) != 0) status.Update(ErrnoError("standard output"));
  if (status.ok()) return 0;
  absl::FPrintF(stderr, "%s: %s\n", program.name, Printable(std::string(status.message())));
  if (interrupt != 0) std::raise(interrupt);
  return 1;
}

absl::Status CheckInterrupt() {
  return interrupt != 0 ? absl::CancelledError("interrupted") : absl::OkStatus();
}

}  // namespace nfsxdr::examples
