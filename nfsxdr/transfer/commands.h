// The work of `nfsxdr get`, `put`, `ls` and `holes`.
#ifndef NFSXDR_TRANSFER_COMMANDS_H_
#define NFSXDR_TRANSFER_COMMANDS_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "nfsxdr/tls/tls_options.h"

namespace nfsxdr::transfer {

// Each member is the flag or operand of its name. A command heeds those that it has.
struct Options {
  std::string url;
  std::string path;  // SRC or DST
  std::string op;
  std::string holes;
  std::string seeks;
  uint32_t timeout_seconds = 30;
  uint32_t io_size = 1 << 20;  // --rsize or --wsize
  uint32_t requests = 8;
  uint32_t min_hole = 64 << 10;
  TlsOptions tls;
  bool in_place = false;
  bool discard = false;
  bool pack_writes = false;
  bool json = false;
};

absl::Status Get(const Options& options);
absl::Status Put(const Options& options);
absl::Status List(const Options& options);
absl::Status MapHoles(const Options& options);

}  // namespace nfsxdr::transfer

#endif  // NFSXDR_TRANSFER_COMMANDS_H_
