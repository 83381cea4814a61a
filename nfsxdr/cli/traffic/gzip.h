// Wireshark saves captures with gzip, and people send them so.

#ifndef NFSXDR_CLI_TRAFFIC_GZIP_H_
#define NFSXDR_CLI_TRAFFIC_GZIP_H_

#include <memory>

#include "nfsxdr/cli/source.h"

namespace nfsxdr::cli {

std::unique_ptr<Source> Gunzip(std::unique_ptr<Source> compressed);

}  // namespace nfsxdr::cli

#endif  // NFSXDR_CLI_TRAFFIC_GZIP_H_
