#include "nfsxdr/cli/command.h"

#include <cstdio>
#include <cstdlib>
#include <string>

#include "nfsxdr/xdr/printable.h"

namespace nfsxdr::cli {

void Write(std::string_view bytes) {
  if (bytes.empty()) return;
  if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size() ||
      std::fflush(stdout) != 0) {
    std::perror("nfsxdr: standard output");
    std::exit(kExitBadInput);
  }
}

void Complain(std::string_view message) {
  std::fprintf(stderr, "nfsxdr: %s\n", Printable(message).c_str());
}

int BadInput(const absl::Status& status) {
  Complain(std::string(status.message()));
  return kExitBadInput;
}

int UsageError(std::string_view message) {
  Complain(std::string(message) + " (see --help)");
  return kExitUsage;
}

}  // namespace nfsxdr::cli
