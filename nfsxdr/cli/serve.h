// The subcommand "serve", and its options.

#ifndef NFSXDR_CLI_SERVE_H_
#define NFSXDR_CLI_SERVE_H_

#include <cstdint>
#include <string>

#include "nfsxdr/tls/tls_options.h"

namespace nfsxdr::cli {

// Each member is the flag of its name.
struct ServeFlags {
  std::string root;
  std::string listen = "127.0.0.1";
  uint16_t port = 2049;
  unsigned threads = 0;
  bool writable = false;
  std::string state_dir;
  std::string trust = "default";
  TlsOptions tls;
  bool allow_clear_text = false;
  std::string io = "uring";
  std::string read = "copy";
  std::string seeks = "auto";
  uint32_t min_hole = 0;
  uint64_t pace = 0;
  std::string stripe_over;
  uint32_t stripe_unit = 1 << 20;
  bool data_server = false;
};

// Returns an exit code.
int Serve(const ServeFlags& flags);

}  // namespace nfsxdr::cli

#endif  // NFSXDR_CLI_SERVE_H_
