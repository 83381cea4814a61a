#include "nfsxdr/transfer/interrupt.h"

#include <csignal>
#include <initializer_list>

namespace nfsxdr::transfer {
namespace {

volatile std::sig_atomic_t interrupt = 0;

}  // namespace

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

absl::Status CheckInterrupt() {
  return interrupt != 0 ? absl::CancelledError("interrupted") : absl::OkStatus();
}

void DieIfInterrupted() {
  if (interrupt != 0) std::raise(interrupt);
}

}  // namespace nfsxdr::transfer
