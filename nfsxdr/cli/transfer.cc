#include "nfsxdr/cli/transfer.h"

#include <cstdio>

#include "nfsxdr/cli/command.h"
#include "nfsxdr/transfer/interrupt.h"
#include "nfsxdr/transfer/status.h"

namespace nfsxdr::cli {
namespace {

// After an interrupt it lets `work` clean up, and then dies of the signal.
int RunTransfer(absl::Status (*work)(const transfer::Options&), const transfer::Options& options) {
  if (options.url.empty()) return UsageError("URL is missing");
  transfer::CatchInterrupts();
  absl::Status status = work(options);
  if (std::fflush(stdout) != 0) status.Update(transfer::ErrnoError("standard output"));
  if (status.ok()) return kExitOk;
  const int code = BadInput(status);
  transfer::DieIfInterrupted();
  return code;
}

}  // namespace

int Get(const GetOptions& options) {
  if (!options.url.empty() && options.discard != options.path.empty()) {
    return UsageError(options.discard ? "--discard takes no DST" : "DST is missing");
  }
  return RunTransfer(transfer::Get, options);
}

int Put(const PutOptions& options) {
  return options.path.empty() ? UsageError("SRC is missing") : RunTransfer(transfer::Put, options);
}

int ListFiles(const ListOptions& options) { return RunTransfer(transfer::List, options); }
int Holes(const HolesOptions& options) { return RunTransfer(transfer::MapHoles, options); }

}  // namespace nfsxdr::cli
